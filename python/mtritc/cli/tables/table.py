"""An open file's header, and its rows in chunks."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from mtritc.cli.tables.cells import Column, TableError, fold, tidy
from mtritc.cli.tables.header import HEAD_ROWS, Row, find_header, is_blank

CHUNK_CELLS = 200_000
MAX_COLUMNS = 100_000
_TOTAL = re.compile(r"(grand )?(totals?|totale|totaal|sum|summe|gesamt|mean|average|合计|总计):?")


@dataclass(frozen=True)
class Table:
    """Each chunk has one Column for each of `names`. The chunks can be taken once."""

    names: list[str]
    chunks: Iterator[list[Column]]
    place: str = ""  # where in the file the table was found, if not at its top
    separator: str | None = None
    unnamed: frozenset[int] = frozenset()  # these are called "column 3" and so on
    row_labels: frozenset[int] = frozenset()  # those of them that pandas or R wrote as an index
    categories: frozenset[int] = frozenset()  # the file says that these hold categories

    def whole(self) -> list[Column]:
        """All the rows, as one chunk."""
        chunks = list(self.chunks) or [[Column(name, [], []) for name in self.names]]
        rows = [row for chunk in chunks for row in chunk[0].rows]
        return [Column.joined(parts, rows) for parts in zip(*chunks, strict=True)]


def chunk_rows(columns: int) -> int:
    """How many rows to take at once."""
    return min(max(CHUNK_CELLS // max(columns, 1), 64), 10_000)


def filled_rows(rows: Iterable[Sequence[Any]]) -> Iterator[Row]:
    """The rows that are not empty, with their numbers."""
    return ((number, cells) for number, cells in enumerate(rows, 1) if not is_blank(cells))


def from_rows(
    rows: Iterator[Row],
    wanted: Collection[str],
    place: str = "",
    separator: str | None = None,
    shortcut: Callable[[list[str]], Iterable[list[Column]]] = lambda names: (),
) -> Table:
    """The table among `rows`, whose header probably has the `wanted` names.

    Once the first rows are read, `shortcut` may take chunks of those that follow, but not the last.
    """
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        raise TableError("The file is empty.")
    position, _ = find_header(head, wanted)
    number, cells = head[position]
    if len(cells) > MAX_COLUMNS:
        raise TableError(f"Row {number} has {len(cells):,} columns. The limit is {MAX_COLUMNS:,}.")
    unnamed = frozenset(j for j, cell in enumerate(cells) if not tidy(cell))
    names = [tidy(cell) or f"column {j + 1}" for j, cell in enumerate(cells)]
    named = 1 + max(set(range(len(names))) - unnamed, default=0)
    chunks = _chunks(head[position + 1 :], shortcut(names), rows, names, named)
    places = [place, f"header in row {number}" if position else ""]
    return Table(names, chunks, ", ".join(filter(None, places)), separator, unnamed, unnamed & {0})


def _chunks(
    top: list[Row],
    middle: Iterable[list[Column]],
    rows: Iterator[Row],
    names: list[str],
    named: int,
) -> Iterator[list[Column]]:
    def columns(batch: list[Row]) -> list[Column]:
        numbers = [number for number, _ in batch]
        even = [row[1] if len(row[1]) == len(names) else _even(row, names, named) for row in batch]
        return [Column(*pair, numbers) for pair in zip(names, zip(*even, strict=True), strict=True)]

    for chunk in middle:
        if top:
            yield columns(top)
            top = []
        yield chunk
    size, rest = chunk_rows(len(names)), chain(top, rows)
    batch = list(islice(rest, size))
    while batch:
        following = list(islice(rest, size))
        if not following:
            _refuse_totals(batch)
        yield columns(batch)
        batch = following


def _even(row: Row, names: list[str], named: int) -> list[Any]:
    """The row at the header's width. Only empty cells outside the named columns may differ."""
    number, cells = row
    if len(cells) < named or not is_blank(cells[len(names) :]):
        raise TableError(
            f"Row {number}, which starts with {tidy(cells[0])[:40]!r}, has {len(cells)} "
            f"field{'s' * (len(cells) != 1)}, but the header has {named}."
        )
    return [*cells, *[""] * (len(names) - len(cells))][: len(names)]


def _refuse_totals(rows: Sequence[Row]) -> None:
    for number, cells in rows[1:][-3:]:
        j, label = next(((j, tidy(cell)) for j, cell in enumerate(cells) if tidy(cell)), (0, ""))
        if _TOTAL.fullmatch(fold(label)):
            alike = sum(fold(other[j]) == fold(label) for _, other in rows if j < len(other))
            if alike == 1:
                fix = "Delete it or, if it is data, move it up."
                raise TableError(f"Row {number} ({label!r}) seems to sum up the others. {fix}")
