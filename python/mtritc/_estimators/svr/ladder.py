"""The order in which SVRCV visits its settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from mtritc._util.parameters import check_number

_WORTH_A_STEP = 1e-3  # of the score. Smaller gains would lead a search to ever larger, slower C.


def _gains(score: float, best: float) -> bool:
    return score > best + _WORTH_A_STEP * abs(best)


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
                if not _gains(tried, best):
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
        values = [float(f"{middle * ratio**k:.6g}") for k in rungs]  # readable in best_params_
        return Ladder(values, False, rungs.index(0))
    listed = np.ravel(np.asarray(given, dtype=object))
    if listed.size == 0:
        raise ValueError(f"{name} must not be empty. None lets the search choose.")
    values = sorted({check_number(f"Each of {name}", v, zero=zero) for v in listed})
    return Ladder(values, True, len(values) // 2)


def search(
    gammas: Ladder, Cs: Ladder, epsilons: Ladder, score: Callable[[float, float, float], float]
) -> None:
    """Calls `score(gamma, C, epsilon)` once for each setting that it visits.

    The best C moves with gamma, so each gamma is judged by a walk in C. The best ε hardly moves
    with either, so unless it is listed it takes turns with those two.
    """
    seen: dict[tuple[float, float, float], float] = {}

    def visit(*setting: float) -> float:
        gamma, C, epsilon = setting
        if setting not in seen:
            seen[gamma, C, epsilon] = score(gamma, C, epsilon)
        return seen[gamma, C, epsilon]

    def nested(inner: Ladder) -> None:
        gammas.walk(lambda gamma: Cs.walk(lambda C: inner.walk(partial(visit, gamma, C))))

    def climb() -> None:
        if epsilons.exhaustive:
            return nested(epsilons)
        held = None
        while held != epsilons.start:
            held = epsilons.start
            epsilon = epsilons.values[held]
            nested(Ladder([epsilon], True))
            gamma, C, _ = max((s for s in seen if s[2] == epsilon), key=seen.__getitem__)
            epsilons.walk(partial(visit, gamma, C))

    starts = gammas.start, Cs.start, epsilons.start
    usual = Cs.values[Cs.start], epsilons.values[epsilons.start]
    climb()
    if gammas.exhaustive:
        return
    # Detail finer than the kernel looks like noise, and leaves the score no slope to climb.
    best = max(seen.values())
    narrower = range(max(starts[0], gammas.start) + 2, len(gammas.values), 2)
    probes = {rung: visit(gammas.values[rung], *usual) for rung in narrower}
    if any(_gains(probe, best) for probe in probes.values()):
        gammas.start, Cs.start, epsilons.start = max(probes, key=probes.__getitem__), *starts[1:]
        climb()
