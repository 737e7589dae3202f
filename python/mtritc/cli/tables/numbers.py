"""Numbers, with a decimal point or comma, and with or without marks between thousands."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from mtritc._util.types import Array
from mtritc.cli.tables.cells import Column, fold, is_missing, text

_OTHER = {".": ",", ",": "."}
_SPELLING = {
    mark: re.compile(
        rf"[-+]?(?:[1-9]\d{{0,2}}(?P<group>[ '’{other}])(?:\d{{2,3}}(?P=group))*\d{{3}}|\d*)"
        rf"(?:[{mark}]\d*)?(?:e[-+]?\d+)?"
    )
    for mark, other in _OTHER.items()
}
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")
_CURRENCY = re.compile(r" ?([$€£¥₹]) ?")
_TRUTH = {"true": 1.0, "false": 0.0}
# A number, a bound or a quantity with a unit: whatever it is, it was not meant as a label.
_QUANTITY = re.compile(
    r"[^\w\s]{0,2} ?(?:\d[\d., '’]*(?:e[-+]?\d+)?(?:[^\w\s]{1,2}[cf]?| [^\d\s]\S{0,6})?"
    r"|\d+[.,]\d+[^\d\s]\S{0,6})"
)


def looks_numeric(cell: object) -> bool:
    """Whether the cell is a number or nearly one, such as "<0.5" or "12 kg"."""
    return _QUANTITY.fullmatch(fold(cell)) is not None


def _parse(folded: str, mark: str) -> float | None:
    if folded.lstrip("+-") in ("inf", "infinity"):
        return math.inf
    plain = _CURRENCY.sub("", folded, count=1).replace("−", "-").replace("–", "-")
    if negative := _NEGATIVE.fullmatch(plain):
        plain = "-" + (negative[1] or negative[2])
    if spelling := _SPELLING[mark].fullmatch(plain):
        with suppress(ValueError):
            return float(plain.replace(spelling["group"] or "", "").replace(mark, "."))
    return None


class Numbers:
    """Reads the numbers of one file, which has one decimal mark throughout.

    Unless `mark` is given, it is taken from the cells that can be read in only one way. Without
    such a cell, 1,234 is ambiguous, and so is 1.234 unless `point_is_usual`.
    """

    def __init__(self, mark: str | None, point_is_usual: bool) -> None:
        self.mark = mark
        self._point_is_usual = point_is_usual

    def settle(self, cells: Iterable[object]) -> None:
        """Chooses the decimal mark, if it is still open and these cells tell."""
        if self.mark is not None:
            return
        votes: Counter[str] = Counter()
        for cell in cells:
            if isinstance(cell, str) and ("." in cell or "," in cell or not cell.isascii()):
                folded = fold(cell)
                marks = [mark for mark in _OTHER if _parse(folded, mark) is not None]
                votes.update(marks if len(marks) == 1 else ())
                if votes.total() == 200:
                    break
        self.mark = max(_OTHER, key=votes.__getitem__) if votes else None

    def read(self, column: Column) -> Array:
        """The values, with NaN for a missing one. A column of true and false is 1 and 0."""
        parts = column.parts or (column,)
        parsed = [part.numbers if self.mark != "," else None for part in parts]
        others = [part for part, numbers in zip(parts, parsed, strict=True) if numbers is None]
        known = np.concatenate([[], *(numbers for numbers in parsed if numbers is not None)])
        if self.mark is None and (np.modf(np.abs(known))[0] > 0).any():
            self.mark = "."
        values = known
        if others:
            rest = Column.joined(others, [row for part in others for row in part.rows])
            is_rest = np.repeat([n is None for n in parsed], [len(part.rows) for part in parts])
            values = np.empty(len(is_rest))
            values[~is_rest], values[is_rest] = known, self._text(rest, bool(np.isnan(known).all()))
        for row in np.flatnonzero(np.isinf(values))[:1]:
            raise column.error(column.cells[row], "is not a finite number.")
        return values

    def _text(self, column: Column, may_be_truth: bool) -> Array:
        values = self._plain(column)
        if values is None:
            self.settle(column.cells)
            values = self._spelled(column, may_be_truth)
        return values

    def _plain(self, column: Column) -> Array | None:
        """The values at `float`'s speed, if nothing in the column needs a closer look."""
        cells = list(column.cells)
        try:
            joined = "".join(cells)
        except TypeError:  # a workbook's or a Parquet file's cells have types of their own
            typed = set(map(type, cells)) <= {float, int, type(None)}
            return np.array(cells, np.float64) if typed else None
        forbidden = "_.," if self.mark is None else "_" + _OTHER[self.mark]
        if any(character in joined for character in forbidden):
            return None
        if self.mark == ",":
            cells = [cell.replace(",", ".") for cell in cells]
        if not all(cells):
            cells = [cell or "nan" for cell in cells]
        try:
            return np.fromiter(map(float, cells), np.float64, len(cells))
        except ValueError:
            return None

    def _spelled(self, column: Column, may_be_truth: bool) -> Array:
        # Text is the key, because True and 1.0 would be one.
        distinct = {cell if type(cell) is float else text(cell): cell for cell in column.cells}
        folded = {key: fold(key) for key in distinct if isinstance(key, str)}
        known = {key: word for key, word in folded.items() if not is_missing(word)}
        values = dict.fromkeys(folded, math.nan)
        if may_be_truth and len(folded) == len(distinct) and set(known.values()) <= set(_TRUTH):
            values.update({key: _TRUTH[word] for key, word in known.items()})
        else:
            currencies: set[str] = set()
            for key, word in known.items():
                values[key] = self._value(column, distinct[key], word)
                currencies.update(_CURRENCY.findall(word))
                if len(currencies) > 1:
                    raise column.error(distinct[key], "is in another currency than those above.")
        return np.array([c if type(c) is float else values[text(c)] for c in column.cells])

    def _value(self, column: Column, cell: object, folded: str) -> float:
        mark = (self.mark if isinstance(cell, str) else ".") or "."
        value = _parse(folded, mark)
        if value is None:
            if _parse(folded, _OTHER[mark]) is None:
                raise column.error(cell, "is not a number.")
            raise column.error(cell, f"is not a number, since the decimal mark here is {mark!r}.")
        if self.mark is None and isinstance(cell, str):
            other = _parse(folded, ",")
            if other != value and ("," in folded or not self._point_is_usual):
                fix = "Give --decimal point or --decimal comma."
                raise column.error(cell, f"could be {value:g} or {other:g}.", fix)
            self.mark = "." if other != value else None
        return value
