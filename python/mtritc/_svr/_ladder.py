"""The order in which SVRCV visits its settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mtritc._validation import check_number

_WORTH_A_STEP = 1e-3  # of the score. Smaller gains would lead a search to ever larger, slower C.


@dataclass
class Ladder:
    """One parameter's values, in order. It remembers where the next walk should start.

    An exhaustive ladder is walked from end to end, in turn up and down, so each setting is next to
    the one before. Any other is climbed from its last best rung for as long as the score rises.
    """

    values: Sequence[float]
    exhaustive: bool
    start: int = 0

    def walk(self, score: Callable[[float], float]) -> float:
        """Calls `score` on some of the values, and returns the best that it gave."""
        if self.exhaustive:
            best = max([score(value) for value in self.values])
            self.values = self.values[::-1]
            return best
        first = self.start
        best = score(self.values[first])
        for step in (1, -1):
            while 0 <= self.start + step < len(self.values):
                tried = score(self.values[self.start + step])
                if not tried > best + _WORTH_A_STEP * abs(best):
                    break
                best, self.start = tried, self.start + step
            if self.start != first:
                break
        return best


def ladder(
    name: str,
    given: ArrayLike | None,
    middle: float,
    ratio: float,
    rungs: range,
    *,
    zero: bool = False,
) -> Ladder:
    """The user's values, or else middle · ratioᵏ for k in `rungs`."""
    if given is None:
        return Ladder([middle * ratio**k for k in rungs], False, rungs.index(0))
    listed = np.ravel(np.asarray(given, dtype=object))
    if listed.size == 0:
        raise ValueError(f"{name} must not be empty. None lets the search choose.")
    return Ladder(sorted({check_number(f"Each of {name}", v, zero=zero) for v in listed}), True)


def search(ladders: Sequence[Ladder], score: Callable[..., float], *chosen: float) -> float:
    """Walks nested ladders, so an outer value is judged by the best inner values for it."""
    if not ladders:
        return score(*chosen)
    return ladders[0].walk(lambda value: search(ladders[1:], score, *chosen, value))
