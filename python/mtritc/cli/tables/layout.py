"""Tells a table's header and rows from the titles, units and notes round them."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from mtritc._frames.cells import Spelling, fold, tidy
from mtritc._frames.numbers import is_number, split
from mtritc.cli.tables.table import Table, TableError

Row: TypeAlias = tuple[int, Sequence[Any]]  # its number, and its cells

HEAD_ROWS = 100  # the header is one of these first rows
MAX_COLUMNS = 100_000
_UNIT_ROWS = 3  # a logger may write units, methods and descriptions
_PROSE = re.compile(r"^[*#†]|:( |$)|\S+ \S+ \S+")


def name_key(name: object) -> str:
    """What is left of a name without its letter case, spaces and underscores."""
    return re.sub(r"[ _]", "", fold(name))


def is_blank(cells: Iterable[Any]) -> bool:
    """Whether a row holds nothing but spaces."""
    return not any(map(tidy, cells))


def filled_rows(rows: Iterable[Sequence[Any]]) -> Iterator[Row]:
    """The rows that are not empty, with their numbers."""
    return ((number, cells) for number, cells in enumerate(rows, 1) if not is_blank(cells))


def find_header(head: Sequence[Row], wanted: Collection[str]) -> tuple[int, int]:
    """The position in `head` of the header, and how many of the `wanted` names it has.

    It is the first row with the most of those names, or failing that, the first well-filled one.
    """
    keys = {key for key in map(name_key, wanted) if re.search(r"[^\d.,-]", key)}
    filled = [sum(cell != "" for cell in cells) for _, cells in head]
    most = max(filled)
    scores = []
    for position, (_, cells) in enumerate(head):
        words = (c for c in cells if keys and isinstance(c, str) and c.strip("0123456789.,- "))
        found = len(keys.intersection(map(name_key, words)))
        scores.append((found, filled[position] > max(most / 2, min(2, most - 1)), -position))
        if scores[-1][:2] == (len(keys), True):
            break
    found, _, position = max(scores)
    return -position, found


def lay_out(
    head: Sequence[Row], wanted: Collection[str], *, decimal_commas_split: bool = False
) -> tuple[Table, int]:
    """The table that starts among these rows, and the number of the last row above its data."""
    if not head:
        raise TableError("The file is empty.")
    position, _ = find_header(head, wanted)
    (number, header), body = head[position], [cells for _, cells in head[position + 1 :]]
    if len(header) > MAX_COLUMNS:
        raise TableError(f"Row {number} has {len(header):,} columns. The limit is {MAX_COLUMNS:,}.")
    if _has_row_names(len(header), body, decimal_commas_split):
        header = ["", *header]
    units = 0
    while units < min(_UNIT_ROWS, len(body)) and _holds_units(body[units], body[units + 1 :]):
        units += 1
    unnamed = frozenset(j for j, cell in enumerate(header) if not tidy(cell))
    table = Table(
        [tidy(cell) or f"column {j + 1}" for j, cell in enumerate(header)],
        place=f"header in row {number}" if position else "",
        unnamed=unnamed,
        index=unnamed & {0},
        head=body[units:],
        skipped=[f"row {n} (units)" for n, _ in head[position + 1 :][:units]],
    )
    return table, head[position + units][0]


def _has_row_names(width: int, body: Sequence[Sequence[Any]], decimal_commas_split: bool) -> bool:
    """Whether each row starts with a name of its own, over which R writes no header."""
    rows = [cells for cells in body if len(cells) >= width]
    if {len(cells) for cells in rows} != {width + 1} or is_blank(cells[-1] for cells in rows):
        return False
    names = [cells[0] for cells in rows]
    # An unquoted 6,55 in every row makes one field too many as well.
    counted = all(name.isdecimal() for name in names) and names == sorted(names, key=int)
    return len(set(names)) == len(names) and (counted or not decimal_commas_split)


def _holds_units(row: Sequence[Any], below: Sequence[Sequence[Any]]) -> bool:
    """Whether the row has no numbers, but words of its own over columns of numbers."""
    if any(is_number(cell) and tidy(cell) != "1" for cell in row):
        return False
    if len(filled := list(filter(None, map(tidy, row)))) > 1 and set(filled) == {"-"}:
        return True  # no column has a dimension
    words = []
    for j, cell in enumerate(row):
        column = [cells[j] for cells in below if j < len(cells) and tidy(cells[j])]
        numeric = 2 * sum(map(is_number, column[:10])) > len(column[:10])
        if numeric and not Spelling().is_missing(tidy(cell)) and not is_number(cell):
            if cell in column or ((quantity := split(tidy(cell))) and quantity.bound):
                return False  # a lab's word for missing, or a limit
            words.append(tidy(cell))
    plainly = any(word[0] in "[(%°" or "/" in word for word in words)
    alone = words == filled and not tidy(row[0])  # a first cell may be the row's name
    return plainly or alone or len(words) > 1


def split_notes(rows: Sequence[Row], table: Table) -> int:
    """How many of the table's last `rows` are data. Those below are recorded as notes."""
    width, end = len(table.names), len(rows)
    sparse = [sum(cell != "" for cell in cells) <= width / 2 for _, cells in rows]
    ragged = [not named_width(table) <= len(cells) <= width for _, cells in rows]
    starts = [next(filter(None, map(tidy, cells))) for _, cells in rows]
    for i in reversed(range(len(rows))):
        if is_number(starts[i]) or not (sparse[i] or ragged[i]):
            break
        set_apart = i > 0 and rows[i][0] > rows[i - 1][0] + 1
        prose, wordy = _PROSE.search(starts[i]), not any(map(is_number, rows[i][1]))
        if (set_apart and (prose or wordy or ragged[i])) or (
            end == i + 1 and wordy and (prose or ragged[i])
        ):
            end = i
    table.skipped.extend(f"the note {start[:40]!r}" for start in starts[end:])
    return end


def named_width(table: Table) -> int:
    """The fewest fields that a row may have."""
    return 1 + max(set(range(len(table.names))) - table.unnamed, default=0)
