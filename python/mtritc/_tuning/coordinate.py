"""The adaptive search: a coordinate search on log grids, with a path of penalties at each point."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from mtritc._estimators.tunable import Axis

Params: TypeAlias = dict[str, Any]
Point: TypeAlias = dict[str, int | None]

_TIE = 1e-6  # scores that differ by less than this share differ by the solvers' rounding
_PATIENCE = 6  # steps at its last slope, within which a path must be able to reach the best
_UNSETTLING = 10  # an axis that gains this many least gains may have moved the best on earlier ones


def ties(scores: Any, best: float) -> Any:
    """Which scores are as good as `best`. On a plateau, rounding must not choose the model."""
    return scores >= best - _TIE * abs(best)


@dataclass(frozen=True)
class Pace:
    """How many penalties to try at once, which depends on what one more costs."""

    weaker: int  # steps below the guess, where the guess is rough. Otherwise there is one.
    stronger: int  # steps above it
    least_gain: float  # relative to the score. A smaller one does not justify another step.
    screens: bool = False  # an uncoupled move or a probe must first win at one penalty


# The weakest penalty sets the cost, and the others are nearly free.
SHARED_BASIS = Pace(weaker=2, stronger=3, least_gain=2e-4)
# Each penalty is a solve of its own, and ever weaker ones would take ever longer.
WARM_STARTS = Pace(weaker=1, stronger=1, least_gain=1e-3, screens=True)


class CoordinateSearch:
    """Maximises `score` over `axes`, trying each of the `listed` settings at every point.

    `score` takes many candidates at once, and gives −inf to those that cannot be fitted. The axis
    named `path`, if there is one, is searched at every point of the others.
    """

    def __init__(
        self,
        axes: Mapping[str, Axis],
        path: str,
        listed: Sequence[Params],
        score: Callable[[list[Params]], list[float]],
        pace: Pace = SHARED_BASIS,
    ) -> None:
        self._axes = {name: axis for name, axis in axes.items() if name != path}
        self._path = (path, axes[path]) if path in axes else None
        self._listed, self._score, self._pace = listed, score, pace
        self._point: Point = {name: None if a.zero else 0 for name, a in self._axes.items()}
        self._seen: dict[tuple[int | None, ...], float] = {}
        self._best, self._penalty = -math.inf, 0

    def run(self) -> None:
        """Goes along each axis, and then again along those that a later move may have unsettled."""
        self._try(self._point)
        unsettled: list[str] = []
        for position, name in enumerate(self._axes):
            before = self._best
            self._line_search(name)
            if self._probe(name):
                self._line_search(name)
            if self._beats(self._best, before, _UNSETTLING):
                unsettled = list(self._axes)[:position]
        for name in unsettled:
            if self._point[name] is not None and not self._walk(name, -1):
                self._walk(name, 1)

    def _beats(self, score: float, other: float, gains: float = 1) -> bool:
        margin = gains * self._pace.least_gain * abs(other) if math.isfinite(other) else 0
        return score > other + margin

    def _line_search(self, name: str) -> None:
        axis, stride = self._axes[name], self._axes[name].stride
        if self._point[name] is None and not self._try({name: 0}):
            return
        if not self._walk(name, -stride):
            self._walk(name, stride)
        here = self._point[name] or 0
        if stride > 1 and not axis.zero:  # halve the stride, towards the better side
            side = max((-1, 1), key=lambda sign: self._known(name, here + sign * stride))
            self._try({name: here + side})

    def _probe(self, name: str) -> bool:
        """Whether one of the axis's far points is better. Its path starts afresh."""
        axis = self._axes[name]
        far = [step for step in axis.probes if step > (self._point[name] or 0) + axis.stride]
        return sum(self._try({name: step}, guess=0) for step in far) > 0

    def _walk(self, name: str, stride: int) -> bool:
        moved = False
        while self._try({name: (self._point[name] or 0) + stride}):
            moved = True
        return moved

    def _known(self, name: str, step: int) -> float:
        return self._seen.get(tuple({**self._point, name: step}.values()), -math.inf)

    def _try(self, move: Point, guess: int | None = None) -> bool:
        """Scores the point that `move` leads to, and goes there if it is clearly better."""
        point, axes = {**self._point, **move}, self._axes.items()
        key = tuple(point.values())
        if key in self._seen or any(abs(point[n] or 0) > axis.max_steps for n, axis in axes):
            return False
        shift = sum(axis.coupling * ((point[n] or 0) - (self._point[n] or 0)) for n, axis in axes)
        self._seen[key], penalty = self._along_path(
            {name: axis.value(point[name]) for name, axis in axes},
            self._penalty + round(shift) if guess is None else guess,
            1 if self._seen and shift == 0 else self._pace.weaker,
            self._pace.screens and bool(self._seen) and (shift == 0 or guess is not None),
        )
        if not self._beats(self._seen[key], self._best):
            return False
        self._point, self._best, self._penalty = point, self._seen[key], penalty
        return True

    def _along_path(
        self, params: Params, guess: int, weaker: int, screen: bool
    ) -> tuple[float, int]:
        """The best score and its step on the path, from a window that grows past a sloping edge."""
        if self._path is None:
            return max(self._score([params | listed for listed in self._listed])), 0
        (name, axis), stronger = self._path, self._pace.stronger
        guess = max(weaker - axis.max_steps, min(guess, axis.max_steps - stronger))

        def score(steps: Sequence[int]) -> dict[int, float]:
            cells = [{name: axis.value(n)} | params | each for n in steps for each in self._listed]
            scores, width = self._score(cells), len(self._listed)
            return {n: max(scores[i * width : (i + 1) * width]) for i, n in enumerate(steps)}

        found = score([guess]) if screen else {}
        if found and not self._beats(found[guess], self._best):
            return found[guess], guess
        window = range(guess - weaker, guess + stronger + 1)
        while steps := [n for n in window if abs(n) <= axis.max_steps and n not in found]:
            found |= score(steps)
            low, high, top = min(found), max(found), max(found.values())
            flat = math.isfinite(top) and top == min(found.values())  # all predict the mean
            if flat or self._promises([found[n] for n in range(low, high + 1)]):
                window = range(low - min(weaker + 1, stronger), low)
            elif self._promises([found[n] for n in range(high, low - 1, -1)]):
                window = range(high + 1, high + stronger + 1)
            else:
                break
        top = max(found.values())
        best = min((n for n in found if ties(found[n], top)), key=lambda n: abs(n - guess))
        return found[best], best

    def _promises(self, scores: Sequence[float]) -> bool:
        """Whether the path, from the edge at `scores[0]` inwards, is worth following outwards.

        Weak penalties cost the most, so one that is levelling off far below the best is left.
        """
        edge, inner, innermost = scores[:3]
        if edge < max(scores) or not self._beats(edge, inner):
            return False
        levelling = edge - inner < inner - innermost
        return not (levelling and edge + _PATIENCE * (edge - inner) < self._best)
