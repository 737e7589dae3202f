"""The cycles in a date, which is given in seconds since 1970."""

from collections.abc import Callable

import numpy as np

from mtritc._util.types import Array

_DAY = 86_400.0
_PERIODS = {"day": _DAY, "week": 7 * _DAY, "year": 365.2425 * _DAY}
_FIRST_WEEKDAY = 3  # 1970 began on a Thursday, and Monday is 0
_SATURDAY = 5

# A cycle is told from a trend once the dates span this many periods.
_LEAST_PERIODS = {"day": 2.0, "week": 2.0, "year": 1.1}


def weekday(seconds: Array) -> Array:
    """From 0 for Monday to 6."""
    return (seconds // _DAY + _FIRST_WEEKDAY) % 7


def _wave(function: Callable[[Array], Array], period: float) -> Callable[[Array], Array]:
    # Rounding keeps a wave constant where it should be, as the day's is for dates without a time.
    return lambda seconds: np.round(function(2 * np.pi * (seconds % period) / period), 12)


VIEWS: dict[str, Callable[[Array], Array]] = {
    "weekend": lambda seconds: np.clip(weekday(seconds) - (_SATURDAY - 1), 0, 1),
    **{f"{f.__name__} {n}": _wave(f, p) for n, p in _PERIODS.items() for f in (np.sin, np.cos)},
}


def views_of(seconds: Array) -> list[str]:
    """The names of the views that these dates span enough to learn."""
    span = np.nanmax(seconds) - np.nanmin(seconds)
    cycles = [name for name, period in _PERIODS.items() if span >= _LEAST_PERIODS[name] * period]
    waves = [f"{wave} {cycle}" for cycle in cycles for wave in ("sin", "cos")]
    return waves + ["weekend"] * ("week" in cycles)
