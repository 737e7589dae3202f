"""Decides whether a column holds numbers, dates, labels or identifiers, and reads it as that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from mtritc._frames import dates, numbers
from mtritc._frames.cells import Cells, Spelling, fold, narrow, text
from mtritc._frames.labels import Matcher, learn_labels
from mtritc._frames.summaries import find_summaries
from mtritc._util.types import Array, Indices

Kind: TypeAlias = Literal["number", "date", "label", "identifier", "empty"]

CLOCKS = ("h:m", "m:s")  # the units of a column of times, which are read as seconds
ANY_UNIT = "any unit"  # of a model that did not record whether a column held times
_SAMPLE = 120  # different cells that are enough to tell a column's kind
_NEARLY_ALL = 0.9  # labels of even two rows each stay far below this share of different cells
_FEW_REMARKS = 20  # fewer filled cells than this, in a mostly empty column, are not identifiers
_LEVELS = 8  # so few different cells, each of them repeated, may be the levels of a factor
_THINGS = (
    "sample|specimen|proben?|record|row|line|serial|item|case|patient|subject|obs|lab|test|run|"
    "entry|order|customer|user"
)
_ID_NAME = re.compile(rf"(.* |{_THINGS})?id|id .*|unnamed 0")
_COUNTER_NAME = re.compile(rf"(({_THINGS}|s|sl|sr|lfd) ?)?(n[or°]|num|number|#|index|idx)|row")


@dataclass(frozen=True)
class Column:
    """What was decided about one column."""

    kind: Kind
    labels: tuple[str, ...] = ()
    unit: str = ""  # the text round its numbers, or one of CLOCKS
    year: int = dates.USUAL_YEAR  # a two-digit year is the one nearest to this

    def read(self, cells: Cells, spelling: Spelling) -> Array:
        """Each cell's number, seconds since 1970, or label's position. NaN if there is none."""
        if self.kind == "label":
            return self._matcher.positions(cells, spelling)
        if not self.is_feature:
            return np.full(len(cells.values), np.nan)
        if self.unit in CLOCKS or (self.unit == ANY_UNIT and _guess(cells, spelling).unit):
            return dates.read_clocks(cells, self.unit, spelling)
        if self.kind == "date":
            return dates.read_dates(cells, self.year, spelling)
        return numbers.read_numbers(cells, self.unit.removeprefix(ANY_UNIT), spelling)

    @property
    def is_feature(self) -> bool:
        """Whether a model can learn from it."""
        return self.kind not in ("identifier", "empty")

    @property
    def takes_numbers(self) -> bool:
        """Whether `read` leaves an array of numbers as it is."""
        return self.kind == "number" and self.unit not in CLOCKS

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.labels)


def decide(
    table: Sequence[Cells], given: Spelling, *, identifiers: bool = True, strict: bool = True
) -> tuple[list[Column], Spelling]:
    """The columns of a table, and its spelling: what was `given`, and what the cells show.

    Labels that may or may not be the same are refused if `strict`, and otherwise kept apart.
    """
    guesses = [_guess(cells, given) for cells in table]
    spelling = settle(guesses, table, given, Spelling())
    return [
        Column("identifier")
        if identifiers and _names_rows(guess, cells, spelling)
        else _complete(guess, cells, spelling, strict)
        for guess, cells in zip(guesses, table, strict=True)
    ], spelling


def as_numbers(cells: Cells, spelling: Spelling) -> Column:
    """The column, for cells that must be numbers."""
    return _complete(Column("number", unit=_guess(cells, spelling).unit), cells, spelling)


def summary_rows(table: Sequence[Cells], given: Spelling) -> tuple[Indices, Spelling]:
    """The rows that sum up others, whatever stray cells they hold, and the table's spelling."""
    guesses = [_guess(cells, given) for cells in table]
    spelling = settle(guesses, table, given, Spelling())
    numeric = [cells for guess, cells in zip(guesses, table, strict=True) if guess.takes_numbers]
    values = [numbers.read_numbers(cells, "", spelling, lenient=True) for cells in numeric]
    return find_summaries(values), spelling


def settle(
    columns: Sequence[Column], table: Sequence[Cells], given: Spelling, usual: Spelling
) -> Spelling:
    """`given`, with the decimal mark and date order that the cells show, or else the `usual` ones.

    Each stays open if no cell needs it, so that later rows can still show it.
    """
    texts = [(c, cells) for c, cells in zip(columns, table, strict=True) if not cells.typed]
    figures = [cell for column, cells in texts if column.takes_numbers for cell in cells.distinct]
    if given.decimal is None and any(numbers.marked(figures)):
        given = replace(given, decimal=numbers.shown_mark(numbers.marked(figures)) or usual.decimal)
    if given.order is None and (days := [cells for c, cells in texts if c.kind == "date"]):
        given = replace(given, order=dates.settle_order(days, usual.order))
    return given


def _guess(cells: Cells, spelling: Spelling) -> Column:
    """The kind of at least half of the cells, or of the different ones. The rest are strays."""
    if cells.typed and not cells.categorical:
        if np.isnan(cells.values[0]) and np.isnan(cells.values).all():
            return Column("empty")
        kind = cells.values.dtype.kind
        return Column("date" if kind == "M" else "number", unit="h:m" * (kind == "m"))
    cells = cells.sample
    counts = cells.counts
    order = np.argsort(-counts, kind="stable")
    sample = dict.fromkeys([*order[: _SAMPLE // 2], *order[:: 1 + len(order) // (_SAMPLE // 2)]])
    known = [k for k in sample if not spelling.is_missing(text(cells.distinct[k]))]
    found = [cells.distinct[k] for k in known]
    if not found:
        return Column("empty")

    def mostly(passed: Sequence[bool | None]) -> bool:
        votes = {k: vote for k, vote in zip(known, passed, strict=True) if vote is not None}
        weights = counts[list(votes)]
        ayes = list(votes.values())
        return 2 * sum(ayes) >= len(ayes) or 2 * weights[ayes].sum() >= weights.sum()

    if cells.categorical:
        return Column("label")
    words = list(map(text, found))
    if all(fold(word) in numbers.TRUTH for word in words):
        return Column("number")
    if mostly(list(map(dates.is_date, found))):
        return Column("label" if all(map(dates.is_season, words)) else "date")
    clocks = list(map(dates.is_clock, found))
    factor = len(known) <= _LEVELS and counts[known].min() > 1 and not all(clocks)
    if factor and numbers.are_classes(words):
        return Column("label")  # such as 5 mg, 10 mg and placebo
    if mostly(clocks):
        return Column("number", unit="h:m")
    return Column("number" if mostly(numbers.meant_as_numbers(words)) else "label")


def _complete(guess: Column, cells: Cells, spelling: Spelling, strict: bool = True) -> Column:
    if guess.kind == "label":
        return Column("label", learn_labels(cells, spelling, strict))
    if guess.kind == "date":
        return Column("date", year=dates.learn_year(cells, spelling))
    if guess.unit:
        return Column("number", unit=dates.learn_clock(cells))
    return Column(guess.kind, unit=numbers.learn_unit(cells, spelling))


def _all_differ(cells: Cells, spelling: Spelling) -> bool:
    counts = cells.counts
    gaps = [k for k in np.flatnonzero(counts > 1) if spelling.is_missing(text(cells.distinct[k]))]
    different, filled = len(counts) - len(gaps), counts.sum() - counts[gaps].sum()
    enough = filled > max(2, min(len(cells.values) / 2, _FEW_REMARKS))
    return bool(enough and different >= _NEARLY_ALL * filled)


def _names_rows(guess: Column, cells: Cells, spelling: Spelling) -> bool:
    if guess.kind == "label":
        return not cells.categorical and _all_differ(cells.sample, spelling)
    return guess.takes_numbers and numbers_rows(cells, spelling)


def numbers_rows(cells: Cells, spelling: Spelling) -> bool:
    """Whether nearly every row has a whole number of its own, under a name such as ID.

    A counter under any other name may be a day or a dose. NO may be a gas, so it must count too.
    """
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\s_.:-]+", " ", narrow(cells.name)).strip().lower()
    named = _ID_NAME.fullmatch(words)
    if not (named or _COUNTER_NAME.fullmatch(words)) or not _all_differ(cells, spelling):
        return False
    values = numbers.read_numbers(cells, "", spelling, lenient=True)
    values = values[np.isfinite(values)]
    if not len(values) or (values % 1).any():
        return False
    counts = np.ptp(values) < 2 * len(values) or (np.diff(values) > 0).all()
    return bool(named or counts or cells.name != "NO")
