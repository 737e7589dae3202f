"""A column as it was given, and the text of one cell."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mtritc._util.types import Array, Indices

_MISSING = frozenset({"", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "\\n"})
_DASHES = frozenset({"-", "--", "–", "—", ".", "none"})
_NAMES = ("Na", "Nan")
_INVISIBLE = re.compile(r"[\x00\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_SAMPLE_ROOTS = 15  # if a tenth of n cells repeat others, 15 √n of them hold 22 pairs or more


class TableWarning(UserWarning):
    """A table was read, in a way that its owner should know of."""


class CellError(ValueError):
    """A cell cannot be read for certain. `option` is the command line's way to settle it."""

    def __init__(self, row: int, name: str | int, cell: str, problem: str, option: str) -> None:
        super().__init__(row, name, cell, problem, option)

    def __str__(self) -> str:
        row, name, cell, problem, _ = self.args
        fix = "Mend the cell, or convert the column to the dtype that it should have."
        return f"X has {cell!r} in column {name!r}, row {row}, which {problem}. {fix}"


@dataclass(frozen=True)
class Spelling:
    """How one table writes its cells. None is for what is not known."""

    decimal: str | None = None  # "." or ","
    order: str | None = None  # "dmy", "mdy" or "ymd"
    missing: tuple[str, ...] = ()  # words or numbers for an unknown value, beside the usual ones
    limits: str | None = None  # what <0.01 becomes: "half", "zero", "limit" or "missing"
    drop_uncertainty: bool = False  # 5.2 ± 0.3 is 5.2

    def is_missing(self, word: str, *, label: bool = False) -> bool:
        """Whether the text stands for an unknown value. Sodium, "None" and dashes can be labels."""
        if label and tidy(word) in _NAMES and tidy(word) not in self.missing:
            return False
        folded = fold(word)
        return folded in self._words or (not label and folded in _DASHES)

    @cached_property
    def _words(self) -> frozenset[str]:
        return _MISSING.union(map(fold, self.missing))


@dataclass(frozen=True, eq=False)
class Cells:
    """Some cells of one column: an array of numbers, of dates, of durations or of any objects."""

    name: str | int  # its position, if it has no name
    values: NDArray[Any]  # or, for the text of a file, pandas' array of strings
    rows: Sequence[int] | Indices  # how a message refers to each
    categorical: bool = False  # its source says that it holds labels
    point_is_usual: bool = True  # 1.234 is a fraction unless the table shows otherwise

    @property
    def typed(self) -> bool:
        """Whether there is no text to interpret."""
        return self.values.dtype.kind in "biufMm"

    @property
    def objects(self) -> list[Any]:
        """The cells as Python's or pandas' objects, whose text is the usual one."""
        return (pd.Index(self.values) if self.typed else self.values).tolist()

    @cached_property
    def _factorized(self) -> tuple[Indices, list[Any]]:
        try:
            codes, distinct = pd.factorize(self.values)
        except TypeError as error:
            raise TypeError(
                f"X has a cell in column {self.name!r} that cannot be read ({error}): each "
                "argument must be a string or a real number."
            ) from None
        return codes, (pd.Index(distinct) if self.typed else distinct).tolist()

    @property
    def distinct(self) -> list[Any]:
        """The different cells, in the order in which they first stand, without None and NaN."""
        return self._factorized[1]

    @property
    def words(self) -> list[str]:
        """Those of `distinct` that are text."""
        return [] if self.typed else [cell for cell in self.distinct if isinstance(cell, str)]

    @cached_property
    def counts(self) -> Indices:
        """How often each of `distinct` stands."""
        return np.bincount(self._factorized[0] + 1, minlength=1)[1:]

    @cached_property
    def sample(self) -> "Cells":
        """Some rows, if they all differ, which spares a count of the rest. Otherwise all."""
        size = _SAMPLE_ROOTS * math.isqrt(len(self.values))
        if self.typed or 4 * size > len(self.values):
            return self
        rows = np.sort(np.random.default_rng(0).choice(len(self.values), size, replace=False))
        some = replace(self, values=self.values[rows], rows=[self.rows[i] for i in rows.tolist()])
        return some if len(some.distinct) == size else self

    def spread(self, values: Sequence[float] | Array) -> Array:
        """From a value for each of `distinct` to one for each row."""
        return np.append(np.asarray(values, float), np.nan)[self._factorized[0]]

    def take(self, rows: NDArray[Any]) -> "Cells":
        """The rows of a mask."""
        if rows.all():
            return self
        return replace(self, values=self.values[rows], rows=np.asarray(self.rows)[rows])

    def error(self, cell: object, problem: str, option: str = "") -> CellError:
        """The error for the first place of `cell`, which is one of `distinct`."""
        row = self.rows[int(np.argmax(self._factorized[0] == self.distinct.index(cell)))]
        return CellError(int(row), self.name, text(cell)[:60], problem, option)


def text(cell: object) -> str:
    """The cell as a CSV file would hold it. 2.0 is 2, since a gap turns integers to floats."""
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(cell).removesuffix(".0")
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    return str(cell)


def tidy(cell: object) -> str:
    """The text, without the differences in spaces and accents that nobody can see."""
    word = text(cell)
    if not (word.isascii() and word.isprintable()):
        word = unicodedata.normalize("NFC", _INVISIBLE.sub("", word))
    return " ".join(word.split())


def narrow(cell: object) -> str:
    """The text, without differences in character width either."""
    return unicodedata.normalize("NFKC", tidy(cell))


def fold(cell: object) -> str:
    """The text, without differences in letter case either."""
    return narrow(cell).casefold()
