"""Dates and times of day. The order of day and month is never guessed."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

import numpy as np
from dateutil import parser
from numpy.typing import NDArray

from mtritc.cli.tables.cells import Column, fold, is_missing

_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?))?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"[12]\d{3}"
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?({_YEAR}|\d\d)(?!\d)")
_DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?:{_YEAR}[-/.]\d\d?[-/.]\d\d?|{_YEAR}-(?:0\d|1[0-2])|{_YEAR_LAST.pattern}"
    rf"|{_DAY}[-. ]+{_MONTH}[-, ]+(?:\d\d){{1,2}}|{_MONTH}[- ](?:{_DAY},? )?{_YEAR})"
    rf"(?:(?:t|,? ){_CLOCK})?|{_CLOCK}"
)
_EPOCH = datetime(1970, 1, 1)


def looks_like_date(cell: object) -> bool:
    """Whether the cell is a date or a time of day, in one of the usual spellings."""
    return _DATE.fullmatch(fold(cell)) is not None


class Dates:
    """Reads the dates of one file. `order` is "dmy" or "mdy", or None to take it from the cells."""

    def __init__(self, order: str | None) -> None:
        self.order = order

    def read(self, column: Column) -> NDArray[np.datetime64]:
        """The moments, with NaT for a missing one. Those with a time zone are taken to UTC."""
        folded = {cell: fold(cell) for cell in column.cells}
        for parts in filter(None, map(_YEAR_LAST.match, folded.values())):
            if self.order is None and max(int(parts[1]), int(parts[3])) > 12:
                self.order = "dmy" if int(parts[1]) > 12 else "mdy"
        clocks = [cell for cell, word in folded.items() if re.fullmatch(_CLOCK, word)]
        if 0 < len(clocks) < sum(not is_missing(word) for word in folded.values()):
            raise column.error(clocks[0], "is a time of day, among cells that are not.")
        moments = {
            cell: None if is_missing(word) else self._moment(column, cell, word)
            for cell, word in folded.items()
        }
        return np.array([moments[cell] for cell in column.cells], "datetime64[us]")

    def _moment(self, column: Column, cell: object, folded: str) -> datetime:
        if not isinstance(cell, date) and not _DATE.fullmatch(folded):
            raise column.error(cell, "is not a date. Write it as 2024-01-31.")
        if parts := _YEAR_LAST.search(folded) if not re.match(_YEAR, folded) else None:
            first, separator, second, year = parts.groups()
            order = self.order or ("dmy" if separator == "." or first == second else None)
            if order is None:
                fix = "Give --dates dmy or --dates mdy."
                raise column.error(cell, "could have its day or its month first.", fix)
            self.order = self.order if first == second else order
            day, month = (first, second) if order == "dmy" else (second, first)
            if len(year) == 2:
                year = str(datetime.strptime(year, "%y").year)
            folded = f"{year}-{month:0>2}-{day:0>2}{folded[parts.end() :]}"
        moment = _parse(folded.upper())
        if moment is None:
            raise column.error(cell, "is not a date of the calendar.")
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def _parse(spelling: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(spelling)
    if re.match(r"\d{4}\D(1[3-9]|[2-9]\d)", spelling):  # dateutil would swap day and month
        return None
    with suppress(ValueError, OverflowError):
        return parser.parse(spelling, default=_EPOCH)
    return None
