"""Numbers as people write them: with either decimal mark, grouped thousands, and a unit."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from numbers import Real
from typing import NamedTuple

import numpy as np

from mtritc._frames.cells import Cells, Spelling, fold, narrow
from mtritc._util.types import Array

NUMBER_TYPES = (float, int, Real, Decimal, np.bool_)
_OTHER = {".": ",", ",": "."}
_DIGITS = {
    mark: re.compile(
        rf"(?:[1-9]\d{{0,2}}(?P<group>[ '’{other}])(?:\d{{2,3}}(?P=group))*\d{{3}}|\d*)"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in _OTHER.items()
}
_QUANTITY = re.compile(
    r"(?P<bound>[<>≤≥]=?)? ?(?P<before>\D{0,12}?)"
    r"(?P<digits>(?:(?<!\w)[.,])?\d(?:[.,'’ ]?\d)*(?:[.,](?!\w))?(?:[eE][-+]?\d+)?)"
    r"(?P<uncertainty> ?(?:±|\+/?-) ?\d[\d.,]*(?:[eE][-+]?\d+)?| ?\(\d[\d.,]*\))?"
    # A unit may hold an exponent, as m3 and cm-1 do.
    r"(?P<after>-|(?![-._,:/]|\W*\d)\D{0,16}(?:(?<=[^\W\d])\^?-?\d(?!\d)\D{0,8}){0,2}|/\D{1,16})"
)
_RAISED = re.compile(r"(?<=[0-9])(?=[⁻¹²³⁰⁴-⁹])")
_POWER = re.compile(r"(?<=\d)(?: ?[x×·*] ?10\^|[dD](?=[-+]\d))")  # 2 × 10^3, and Fortran's 2D+03
_MINUS = str.maketrans("−–—", "---")
TRUTH = {"true": 1.0, "false": 0.0}
_BELOW_LIMIT = {"half": 0.5, "zero": 0.0, "limit": 1.0}
_VOTES = 50  # cells that are enough to tell the decimal mark
_NEARLY_ALL = 0.8  # of the numbers with text round them: a text that so many share is a unit


class Quantity(NamedTuple):
    """The parts of a cell such as "<0.5 mg", "$ (1,200.00)" or "5.2 ± 0.3"."""

    digits: str
    sign: int = 1
    before: str = ""
    after: str = ""
    bound: str = ""
    uncertain: bool = False

    @property
    def unit(self) -> str:
        """The text round the number, on whichever side."""
        return (self.before + self.after).replace(" ", "")

    def is_in(self, unit: str) -> bool:
        """Whether it has this unit, or its singular as 1 day has, or needs none."""
        if not self.unit:
            return not unit or bool(self.bound) or not self.digits.strip("0.,")
        singular = self.digits == "1" and len(self.unit) > 2 and self.unit == unit[:-1]
        return self.unit == unit or (singular and unit[-1].islower())

    def value(self, mark: str) -> float | None:
        """The number, if it can be written so with this decimal mark."""
        if (spelled := _DIGITS[mark].fullmatch(self.digits)) is None:
            return None
        return self.sign * float(self.digits.replace(spelled["group"] or "", "").replace(mark, "."))


def split(word: str) -> Quantity | None:
    """The cell's parts, if it holds one number."""
    raised = _RAISED.sub("^", word)  # `narrow` would turn 10³ into 103
    plain = _POWER.sub("e", narrow(raised).translate(_MINUS))
    if "-" in plain and is_currency(unit := plain.replace("-", "", 1).strip()):
        return Quantity("0", before=unit)  # an accountant's zero
    if (parts := _QUANTITY.fullmatch(plain)) is None:
        return None
    before, after, sign = parts["before"], parts["after"], 1
    if "(" in before and ")" in after:
        before, after, sign = before.replace("(", "", 1), after.replace(")", "", 1), -1
    elif after == "-":
        after, sign = "", -1
    elif signed := re.fullmatch(r"([-+])(.*)|(.*(?<!\w))([-+]) ?", before):
        before, sign = signed[2] or signed[3] or "", -1 if "-" in (signed[1], signed[4]) else 1
    bound, uncertain = parts["bound"] or "", bool(parts["uncertainty"])
    quantity = Quantity(parts["digits"], sign, before, after, bound, uncertain)
    return None if quantity.value(".") is None and quantity.value(",") is None else quantity


def is_currency(unit: str) -> bool:
    """Whether it is a sign such as $ or R$."""
    return 0 < len(unit) < 4 and unicodedata.category(unit[-1]) == "Sc"


def is_number(cell: object) -> bool:
    """Whether the cell is a number, or a limit, with no letters round it."""
    if not isinstance(cell, str):
        return isinstance(cell, NUMBER_TYPES)
    quantity = split(cell)
    return quantity is not None and not any(map(str.isalpha, quantity.unit))


def meant_as_numbers(words: Sequence[str]) -> list[bool | None]:
    """For each of a column's different cells, whether it is a quantity rather than a label.

    A limit gives None, since "<18" may as well stand among classes.
    """
    parts = [split(word) for word in words]
    by_unit = defaultdict(list)
    for quantity in filter(None, parts):
        by_unit[quantity.unit].append(quantity)
    dressed = sum(len(some) for unit, some in by_unit.items() if unit)
    units = {
        unit
        for unit, some in by_unit.items()
        if _is_unit(some, len(some) >= max(_NEARLY_ALL * dressed, min(2, len(words))))
    }
    return [False if q is None else None if q.bound else q.unit in units for q in parts]


def are_classes(words: Sequence[str]) -> bool:
    """Whether a factor's few levels are neither mostly bare numbers nor all in one unit."""
    parts = [q for q in map(split, words) if q and not q.before.isalpha()]  # v1.1 is a code
    if len(parts) == 2 and all(q.bound and q.digits == parts[0].digits for q in parts):
        return True  # <50 and >50
    if 2 * sum(not q.unit for q in parts) >= len(words):
        return False
    return len(parts) < len(words) or not any(all(q.is_in(p.unit) for q in parts) for p in parts)


def _is_unit(sharing: list[Quantity], usual: bool) -> bool:
    """Whether the text that these cells share is a unit. It is `usual` if few have another."""
    before, after, shared = sharing[0].before, sharing[0].after, len(sharing) > 1
    decimals = any(re.search(r"[.,'’]\d", quantity.digits) for quantity in sharing)
    if re.search(r"[\w#]", before) and not is_currency(before.strip()):
        # s17, Site 12 and codes such as E11.9 and I10.1 are labels.
        return decimals and (usual or (shared and before.endswith(" ")))
    if not re.search(r"\w", after):
        return True
    if any(re.match(r"0\d", quantity.digits) for quantity in sharing):  # 007A is a code
        return False
    # Beside other suffixes, 1A and 4th are labels, while 250mg is a quantity in another unit.
    like_unit = re.match(r"\W|(?!th)[a-zμ]\w", after)
    return usual or (len(after.split()) == 1 and (decimals or bool(shared and like_unit)))


def learn_unit(cells: Cells, spelling: Spelling) -> str:
    """The text round a column's numbers. Only zero, a limit or money may go without it."""
    if cells.typed or _plain(cells, ".") is not None or _plain(cells, ",") is not None:
        return ""
    found = {word: split(word) for word in cells.words if not spelling.is_missing(word)}
    parts: dict[object, Quantity] = {w: q for w, q in found.items() if q and q.digits.strip("0.,")}
    parts |= {c: Quantity(str(c)) for c in cells.distinct if isinstance(c, NUMBER_TYPES) and c != 0}
    units = Counter(quantity.unit for quantity in parts.values() if not quantity.bound)
    commonest = max(units, key=lambda unit: (units[unit], len(unit)), default="")
    unit = next(filter(is_currency, units), commonest)
    if units[""] and unit and not is_currency(unit):
        bare = next(cell for cell, quantity in parts.items() if not quantity.unit + quantity.bound)
        raise cells.error(bare, f"lacks the others' unit {unit!r}")
    return unit


def marked(cells: Iterable[object]) -> Iterable[Quantity]:
    """The numbers among the cells that are written with a point or a comma."""
    words = (c for c in cells if isinstance(c, str) and ("." in c or "," in c or not c.isascii()))
    return (q for q in map(split, words) if q and re.search("[.,]", q.digits))


def shown_mark(quantities: Iterable[Quantity]) -> str | None:
    """The decimal mark of most of the numbers that can be read in only one way."""
    readings = ([mark for mark in _OTHER if q.value(mark) is not None] for q in quantities)
    votes = Counter(islice((marks[0] for marks in readings if len(marks) == 1), _VOTES))
    return max(_OTHER, key=votes.__getitem__) if votes else None


def read_numbers(cells: Cells, unit: str, spelling: Spelling, *, lenient: bool = False) -> Array:
    """The values, with NaN for a missing one, and if `lenient` for one that cannot be read."""
    if cells.values.dtype.kind in "biuf":
        values = cells.values.astype(np.float64, copy=False)
    elif (plain := _plain(cells, spelling.decimal)) is not None:
        values = cells.spread(plain)
    else:
        values = cells.spread(_spelled(cells, unit, spelling, lenient))
    for sentinel in filter(None, map(split, spelling.missing)):
        if not sentinel.unit + sentinel.bound:
            values = np.where(values == sentinel.value(spelling.decimal or "."), np.nan, values)
    return values


def _plain(cells: Cells, mark: str | None) -> list[float] | None:
    """The values at `float`'s speed, if nothing in the column needs a closer look."""
    words = cells.distinct
    if set(map(type, words)) <= {float, int}:
        return words
    with suppress(TypeError, ValueError):
        joined = "".join(words)
        if not any(character in joined for character in "_" + _OTHER.get(mark or "", ".,")):
            return [float(word.replace(",", ".") or "nan") for word in words]
    return None


def _spelled(cells: Cells, unit: str, spelling: Spelling, lenient: bool) -> list[float]:
    known = [c for c in cells.distinct if not (isinstance(c, str) and spelling.is_missing(c))]
    if all(fold(cell) in TRUTH for cell in known):
        return [TRUTH.get(fold(cell), math.nan) for cell in cells.distinct]
    values = {}
    for cell in known:
        quantity = split(cell) if isinstance(cell, str) else None
        if quantity and (lenient or (not unit and is_currency(quantity.unit))):
            unit = quantity.unit
        typed = isinstance(cell, NUMBER_TYPES)
        value = float(cell) if typed else _value(quantity, unit, spelling, cells.point_is_usual)
        if isinstance(value, float):
            values[cell] = value
        elif not lenient:
            raise cells.error(cell, *value)
    return [values.get(cell, math.nan) for cell in cells.distinct]


def _value(
    quantity: Quantity | None, unit: str, spelling: Spelling, point_is_usual: bool
) -> float | tuple[str, str]:
    """The number, or else the problem and the option that solves it."""
    if quantity is None or (quantity.unit and not unit):
        return "is not a number", "Mend the cell or, if it means no value, give it in --missing."
    if quantity.unit and not quantity.is_in(unit):
        return f"is in another unit than the column's {unit!r}", ""
    value = quantity.value(spelling.decimal or ".")
    if value is None:
        return f"is not a number, since the decimal mark here is {spelling.decimal or '.'!r}", ""
    if spelling.decimal is None and ("," in quantity.digits or not point_is_usual):
        other = quantity.value(",")
        if other not in (None, value):
            return f"could be {value:g} or {other:g}", "Give --decimal point or --decimal comma."
    if quantity.uncertain and not spelling.drop_uncertainty:
        return "is a value with its uncertainty", "Give --drop-uncertainty to read the value alone."
    if not quantity.bound:
        return value
    if spelling.limits is None:
        return "is a limit, not a value", "Give --limits half, zero, limit or missing to read it."
    if spelling.limits == "missing":
        return math.nan
    return value * (_BELOW_LIMIT[spelling.limits] if quantity.bound[0] in "<≤" and value > 0 else 1)
