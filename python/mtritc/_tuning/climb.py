"""The adaptive search: one axis at a time, with the whole penalty path at each point."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from mtritc._estimators.axes import Axis

Params: TypeAlias = dict[str, Any]
Point: TypeAlias = dict[str, int | None]

_WORTHWHILE = 2e-4  # a relative gain below this does not justify another step
_PATIENCE = 6  # steps at its last slope, within which a path must be able to reach the best


def _beats(score: float, other: float) -> bool:
    return score > other + (_WORTHWHILE * abs(other) if math.isfinite(other) else 0)


class Climb:
    """Maximises `score` over `axes`, trying each of the `listed` settings at every point.

    `score` takes many candidates at once, and gives −inf to those that cannot be fitted. Those that
    differ only on the `path` axis cost little more than the weakest of them.
    """

    def __init__(
        self,
        axes: Mapping[str, Axis],
        path: str,
        listed: Sequence[Params],
        score: Callable[[list[Params]], list[float]],
    ) -> None:
        self._axes = {name: axis for name, axis in axes.items() if name != path}
        self._path = (path, axes[path]) if path in axes else None
        self._listed, self._score = listed, score
        self._point: Point = {name: None if a.zero else 0 for name, a in self._axes.items()}
        self._seen: dict[tuple[int | None, ...], float] = {}
        self._best, self._strength = -math.inf, 0

    def run(self) -> None:
        """Goes along each axis, and then again along those that a later move may have unsettled."""
        self._try(self._point)
        stale: list[str] = []
        for position, name in enumerate(self._axes):
            before = self._best
            self._follow(name)
            if self._probe(name):
                self._follow(name)
            if self._best > before + 10 * _WORTHWHILE * abs(before):
                stale = list(self._axes)[:position]
        for name in stale:
            if self._point[name] is not None and not self._walk(name, -1):
                self._walk(name, 1)

    def _follow(self, name: str) -> None:
        if self._point[name] is None and not any(self._try({name: step}) for step in (0, -2)):
            return
        if not self._walk(name, -2):
            self._walk(name, 2)
        here = self._point[name] or 0
        if not self._axes[name].zero:  # halve the step, towards the better side
            self._try(
                {name: max((here - 1, here + 1), key=lambda n: self._known(name, 2 * n - here))}
            )

    def _probe(self, name: str) -> bool:
        """Whether one of the axis's far points is better. Its path starts afresh."""
        far = [step for step in self._axes[name].probes if step > (self._point[name] or 0) + 2]
        return sum(self._try({name: step}, strength=0) for step in far) > 0

    def _walk(self, name: str, stride: int) -> bool:
        moved = False
        while self._try({name: (self._point[name] or 0) + stride}):
            moved = True
        return moved

    def _known(self, name: str, step: int) -> float:
        return self._seen.get(tuple({**self._point, name: step}.values()), -math.inf)

    def _try(self, move: Point, strength: int | None = None) -> bool:
        """Scores the point that `move` leads to, and goes there if it is clearly better."""
        point = {**self._point, **move}
        key = tuple(point.values())
        if key in self._seen or any(abs(point[n] or 0) > a.reach for n, a in self._axes.items()):
            return False
        drag = sum(
            a.drags * ((point[n] or 0) - (self._point[n] or 0)) for n, a in self._axes.items()
        )
        params = {name: axis.value(point[name]) for name, axis in self._axes.items()}
        margin = 1 if self._seen and drag == 0 else 2  # the weakest penalty sets the cost
        guess = self._strength + round(drag) if strength is None else strength
        self._seen[key], strength = self._along_path(params, guess, margin)
        if not _beats(self._seen[key], self._best):
            return False
        self._point, self._best, self._strength = point, self._seen[key], strength
        return True

    def _along_path(self, params: Params, guess: int, margin: int) -> tuple[float, int]:
        """The best score and its step on the path, from a window that grows past a sloping edge."""
        if self._path is None:
            return max(self._score([params | listed for listed in self._listed])), 0
        name, axis = self._path
        found: dict[int, float] = {}
        guess = max(-axis.reach + 2, min(guess, axis.reach - 3))
        window = range(guess - margin, guess + 4)
        while steps := [step for step in window if abs(step) <= axis.reach]:
            cells = [
                {name: axis.value(n)} | params | listed for n in steps for listed in self._listed
            ]
            scores, width = self._score(cells), len(self._listed)
            found |= {n: max(scores[i * width : (i + 1) * width]) for i, n in enumerate(steps)}
            low, high, top = min(found), max(found), max(found.values())
            flat = math.isfinite(top) and top == min(found.values())  # all predict the mean
            if flat or self._promises([found[n] for n in range(low, high + 1)]):
                window = range(low - 1 - margin, low)
            elif self._promises([found[n] for n in range(high, low - 1, -1)]):
                window = range(high + 1, high + 5)
            else:
                break
        best = min(found, key=lambda step: (-found[step], abs(step - guess)))
        return found[best], best

    def _promises(self, scores: Sequence[float]) -> bool:
        """Whether the path, from the edge at `scores[0]` inwards, is worth following outwards.

        Weak penalties cost the most, so one that is levelling off far below the best is left.
        """
        edge, inner, innermost = scores[:3]
        if edge < max(scores) or not _beats(edge, inner):
            return False
        levelling = edge - inner < inner - innermost
        return not (levelling and edge + _PATIENCE * (edge - inner) < self._best)
