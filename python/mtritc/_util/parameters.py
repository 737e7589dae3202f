"""Checks of an estimator's parameters, with errors that name them."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np


def check_number(name: str, value: object, *, zero: bool = False) -> float:
    """`value` as a float. It must be positive, or zero if `zero`, and far from overflowing."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else np.nan
    if not (0 <= number <= 1e50 if zero else 1e-50 <= number <= 1e50):
        least = "0" if zero else "1e-50"
        raise ValueError(f"{name} must be a number from {least} to 1e50, not {value!r}.")
    return number


def check_count(name: str, value: object, *, least: int = 1) -> int:
    """`value` as an int of at least `least`, capped at what a C int holds."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return min(int(value), 2**31 - 1)


def check_seed(random_state: Any) -> int:
    """A `random_state` parameter as a number. Only a generator or None is drawn from."""
    if isinstance(random_state, int) and 0 <= random_state < 2**32:
        return random_state
    from sklearn.utils import check_random_state  # slow to import, and the command line spares it

    return int(check_random_state(random_state).randint(2**31))


def check_choice(name: str, value: Any, choices: Collection[object]) -> None:
    """Raises unless `value` is one of `choices`."""
    if np.ndim(value) > 0 or value not in tuple(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
