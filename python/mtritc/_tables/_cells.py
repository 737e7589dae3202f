"""A column as the file holds it, and the text of one cell."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

_MISSING = frozenset({"", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "\\n"})
_DASHES = frozenset({"-", "--", "–", "—", ".", "none"})
_INVISIBLE = re.compile(r"[\x00\u00ad\u200b\u200e\u200f\u2060\ufeff]")


class TableError(ValueError):
    """The file cannot be read as asked. The message says why."""


class StrayCell(TableError):
    """A cell is not of its column's kind."""


@dataclass(frozen=True)
class Column:
    """Some cells of one column, and the number that a spreadsheet shows for each one's row."""

    name: str
    cells: Sequence[Any]
    rows: Sequence[int]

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
