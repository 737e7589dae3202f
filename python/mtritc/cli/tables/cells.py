"""A column as the file holds it, and the text of one cell."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any

from mtritc._util.types import Array

_MISSING = frozenset({"", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "\\n"})
_DASHES = frozenset({"-", "--", "–", "—", ".", "none"})
_INVISIBLE = re.compile(r"[\x00\u00ad\u200b\u200e\u200f\u2060\ufeff]")


class TableError(ValueError):
    """The file cannot be read as asked. The message says why."""


class StrayCell(TableError):
    """A cell is not of its column's kind."""


class LazyCells(Sequence[Any]):
    """Cells that are made when they are first looked at."""

    def __init__(self, make: Callable[[], list[Any]]) -> None:
        self._cells = cache(make)

    def __getitem__(self, index: Any) -> Any:
        return self._cells()[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._cells())

    def __len__(self) -> int:
        return len(self._cells())


@dataclass(frozen=True, eq=False)
class Column:
    """Some cells of one column, and the number that a spreadsheet shows for each one's row."""

    name: str
    cells: Sequence[Any]
    rows: Sequence[int]
    numbers: Array | None = None  # if every cell is a plain number with a decimal point, or missing
    parts: tuple["Column", ...] = ()  # if it was joined from several

    @classmethod
    def joined(cls, parts: Sequence["Column"], rows: Sequence[int]) -> "Column":
        """The parts, one after another."""
        cells = LazyCells(lambda: [cell for part in parts for cell in part.cells])
        return cls(parts[0].name, cells, rows, parts=tuple(parts))

    def error(self, cell: object, problem: str, fix: str = "") -> TableError:
        """The error for the first place where `cell` stands. With no `fix`, it is a stray."""
        row = self.rows[self.cells.index(cell)]
        message = f"Row {row}, column {self.name!r}: {text(cell)[:60]!r} {problem}"
        return TableError(f"{message} {fix}") if fix else StrayCell(message)


def text(cell: object) -> str:
    """The cell as a CSV file would hold it."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return "" if cell != cell else repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return "" if cell is None else str(cell)


def tidy(cell: object) -> str:
    """The text, without the differences in spaces and accents that nobody can see."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text(cell))).split())


def fold(cell: object) -> str:
    """The text, without differences in letter case or character width either."""
    return unicodedata.normalize("NFKC", tidy(cell)).casefold()


def is_missing(folded: str, *, label: bool = False) -> bool:
    """Whether the text stands for an unknown value. "None" and dashes can be labels."""
    return folded in _MISSING or (not label and folded in _DASHES)
