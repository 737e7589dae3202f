"""Dates, as seconds since 1970 in UTC. The order of day and month is never guessed."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mtritc._frames.cells import Cells, Spelling, fold, text
from mtritc._util.types import Array

ORDERS = ("dmy", "mdy", "ymd")
USUAL_YEAR = 2018  # two-digit years nearest to it run from 1969 to 2068, as in POSIX
_YEARS_APART = 5  # years of a plan follow each other no further apart than this
_YEARS_AHEAD = 30  # a run that goes on for longer is one of births, a century earlier
_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=UTC)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>[1-9]\d{3})"
_ANY_YEAR = r"(?P<year>[1-9]\d{3}|\d\d)"
_NEAR_YEAR = r"(?P<year>(?:1[6-9]|2[01])\d\d)"  # without a day, other years are more likely codes
_MONTH_NUMBER, _QUARTER = r"(?P<month>0[1-9]|1[0-2])", r"q(?P<quarter>[1-4])"
_CLOCK = (
    r"(?=\d+:|(?:0?[1-9]|1[0-2]) ?[ap]\.?m)(?P<hours>\d+)"
    r"(?::(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-6]\d))?(?P<fraction>[.,]\d+)?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?"
    r"(?: ?(?:z|utc|gmt)?(?:(?P<east>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?)"
)
# 08:00-09:00 is a time slot, not a time with its zone.
_DURATION = re.compile(rf"(?!\d+:\d\d ?-)(?:(?P<days>-?\d+) days?,? \+?)?(?P<minus>-)?{_CLOCK}")
_ISO = re.compile(r"\d{4}-")
_FROM_CLOCK = re.compile(r"[ Tt,]+\d+:\d.*")
_DATES = [
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{day}(?:(?:t|,? ){_CLOCK})?")
    for day in (
        rf"{_YEAR}(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?(?P<day>\d\d?)\.?",
        rf"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?{_ANY_YEAR}",
        rf"{_DAY}[-./ ]*{_MONTH}[-,/ ]*{_ANY_YEAR}",
        rf"{_MONTH}[- ]{_DAY},? {_ANY_YEAR}",
        rf"{_MONTH}[- ]{_YEAR}",
        rf"{_YEAR}[-/ ]{_MONTH}[-/ ]{_DAY}",
        rf"{_YEAR}[年년] ?(?P<month>\d\d?)[月월](?: ?(?P<day>\d\d?)[日일])?",
        rf"{_NEAR_YEAR}(?:[-/m]{_MONTH_NUMBER}|[- ]?{_QUARTER})",
        rf"(?:{_MONTH_NUMBER}[-/]|{_QUARTER}[-/ ]){_NEAR_YEAR}",
    )
]


class Written(NamedTuple):
    """A date as text. `fields` are the year, month and day, or else as they stand if `open`."""

    fields: tuple[int, int, int]
    seconds: float  # since midnight in UTC
    open: bool
    dotted: bool

    def parts(self, order: str) -> tuple[int, int, int]:
        """The year, which may have two digits, the month and the day."""
        year, month, day = (order.index(part) for part in "ymd") if self.open else (0, 1, 2)
        return self.fields[year], self.fields[month], self.fields[day]

    def value(self, order: str, near: int = USUAL_YEAR) -> float | None:
        """The moment, if the calendar has it. A two-digit year is the one nearest to `near`."""
        year, month, day = self.parts(order)
        year = year if year > 99 else near - 49 + (year - near + 49) % 100
        with suppress(ValueError):
            return (datetime(year, month, day) - _EPOCH).total_seconds() + self.seconds
        return None


def written(cell: object) -> Written | None:
    """The parts of a cell that is spelled like a date."""
    word = fold(cell) if isinstance(cell, str) else ""
    match = next(filter(None, (pattern.fullmatch(word) for pattern in _DATES)), None)
    if match is None or int(match["hours"] or 0) > 24:
        return None
    parts, year, seconds = match.groupdict(), int(match["year"]), _seconds(match)
    if "first" in parts:
        fields = int(parts["first"]), int(parts["second"]), year
        return Written(fields, seconds, True, parts["mark"] == ".")
    if "name" in parts:
        month = _MONTHS.index(parts["name"]) + 1
    else:
        month = int(parts["month"] or 3 * int(parts["quarter"]) - 2)
    return Written((year, month, int(parts.get("day") or 1)), seconds, False, False)


def is_date(cell: object) -> bool:
    """Whether the cell is a date in any order."""
    if parts := written(cell):
        return not parts.open or any(parts.value(order) is not None for order in ORDERS)
    return isinstance(cell, date | np.datetime64 | pd.Period)


def is_season(word: str) -> bool:
    """Whether it names two years in a row, as 2011-12 does."""
    years = re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", word)
    return years is not None and (int(years[2]) - int(years[1])) % 100 == 1


def is_clock(cell: object) -> bool:
    """Whether the cell is a time of day or a duration."""
    if isinstance(cell, str):
        return _DURATION.fullmatch(fold(cell)) is not None
    return isinstance(cell, time | timedelta | np.timedelta64)


def _seconds(clock: re.Match[str], minutes_first: bool = False) -> float:
    hours, minutes = int(clock["hours"] or 0), int(clock["minutes"] or 0)
    if clock["half"]:
        hours = hours % 12 + 12 * (clock["half"] == "p")
    fraction = float((clock["fraction"] or "0").replace(",", "."))
    if clock["seconds"] is None and not clock["half"] and (minutes_first or clock["fraction"]):
        return 60 * hours + minutes + fraction
    zone = 3600 * int(clock["zone_hours"] or 0) + 60 * int(clock["zone_minutes"] or 0)
    seconds = 3600 * hours + 60 * minutes + int(clock["seconds"] or 0) + fraction
    return seconds - (zone if clock["east"] == "+" else -zone)


def _moment(cell: Any) -> float | None:
    """The value of a typed date or of ISO text, which need no order."""
    if isinstance(cell, str):
        if cell[4:5] != "-":
            return None
        try:
            cell = datetime.fromisoformat(cell)
        except ValueError:
            return None
    elif isinstance(cell, pd.Period):
        cell = cell.asfreq("s", "start").ordinal * np.timedelta64(1, "s") + np.datetime64(0, "s")
    if isinstance(cell, np.datetime64 | pd.Timestamp):
        return pd.Timestamp(cell).timestamp()
    if isinstance(cell, datetime):
        return (cell - (_UTC_EPOCH if cell.tzinfo else _EPOCH)).total_seconds()
    return (cell - _EPOCH.date()).total_seconds() if isinstance(cell, date) else None


def _spelled(cells: Cells) -> list[Written]:
    """The different days that are written, without their times, other than in ISO's form."""
    days = {_FROM_CLOCK.sub("", word) for word in cells.words if not _ISO.match(word)}
    return list(filter(None, map(written, days)))


def settle_order(columns: Sequence[Cells], usual: str | None) -> str | None:
    """The one order that the most dates of all the columns allow, or else the `usual` one."""
    dates = [d for cells in columns for d in _spelled(cells) if d.open]
    fits = {order: sum(d.value(order) is not None for d in dates) for order in ORDERS}
    orders = [order for order in ORDERS if fits[order] == max(fits.values())]
    if not dates or usual in orders:
        return usual if dates else None
    # Most dates such as 15/01/24 could have the year first, but would then be decades apart.
    firsts, _, lasts = zip(*(d.fields for d in dates), strict=True)
    years_last = max(lasts) - min(lasts) <= max(firsts) - min(firsts) and max(lasts) > 1
    if "ymd" in orders[1:] and years_last:
        orders.remove("ymd")
    if orders == ["dmy", "mdy"] and all(d.dotted for d in dates):
        return "dmy"
    return orders[0] if len(orders) == 1 else None


def learn_year(cells: Cells, spelling: Spelling) -> int:
    """The middle of a column's years. Two digits are past years, unless they run on from today."""
    years = {d.parts(spelling.order or "dmy")[0] for d in _spelled(cells)}
    if short := [year for year in years if year < 100]:
        now, reach = date.today().year, 0
        for ahead in sorted((year - now) % 100 for year in short):
            reach = ahead if ahead <= reach + _YEARS_APART else reach
        latest = now + (reach if reach <= _YEARS_AHEAD else 0)
        full = [latest - (latest - year) % 100 for year in short]
        return (min(full) + max(full)) // 2
    seconds = read_dates(cells.sample, USUAL_YEAR, spelling)
    return 1970 + round((np.nanmin(seconds) + np.nanmax(seconds)) / 2 / (365.2425 * 86400))


def read_dates(cells: Cells, near: int, spelling: Spelling) -> Array:
    """The moments, with NaN for a missing one."""
    if cells.values.dtype.kind == "M":
        moments = cells.values
        if np.datetime_data(moments.dtype)[0] in "YM":
            moments = moments.astype("datetime64[D]")
        return (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")

    def read(cell: object) -> float:
        if (moment := _moment(cell)) is not None:
            return moment
        if spelling.is_missing(text(cell)):
            return math.nan
        if (parts := written(cell)) is None:
            raise cells.error(cell, "is not a date such as 2024-01-31")
        values = {o: parts.value(o, near) for o in ([spelling.order] if spelling.order else ORDERS)}
        readings = {value for value in values.values() if value is not None}
        if len(readings) > 1:
            options = " or ".join(f"--dates {o}" for o in values if values[o] is not None)
            raise cells.error(cell, "could have its parts in another order", f"Give {options}.")
        if not readings:
            order = f" in the order {spelling.order}" if parts.open and spelling.order else ""
            raise cells.error(cell, f"is not a date of the calendar{order}")
        return readings.pop()

    return cells.spread([read(cell) for cell in cells.distinct])


def learn_clock(cells: Cells) -> str:
    """What 12:30 is in this column: "h:m", or "m:s" where some cell cannot be a time of day."""
    clocks = {word: clock for word in cells.words if (clock := _DURATION.fullmatch(fold(word)))}
    short = {word: clock for word, clock in clocks.items() if clock["seconds"] is None}
    if any(int(clock["hours"]) > 24 or clock["fraction"] for clock in short.values()):
        return "m:s"
    if 0 < len(short) < len(clocks) and not any(clock["half"] for clock in short.values()):
        raise cells.error(next(iter(short)), "could be hours and minutes, or minutes and seconds")
    return "h:m"


def read_clocks(cells: Cells, unit: str, spelling: Spelling) -> Array:
    """Durations, and times since midnight, in seconds."""
    if cells.values.dtype.kind == "m":
        return cells.values / np.timedelta64(1, "s")

    def read(cell: object) -> float:
        if isinstance(cell, timedelta | np.timedelta64):
            return pd.Timedelta(cell).total_seconds()
        if clock := _DURATION.fullmatch(fold(cell)):
            seconds = _seconds(clock, unit == "m:s") * (-1 if clock["minus"] else 1)
            return 86400 * int(clock["days"] or 0) + seconds
        if spelling.is_missing(text(cell)):
            return math.nan
        raise cells.error(cell, "is not a time such as 12:30:00")

    return cells.spread([read(cell) for cell in cells.distinct])
