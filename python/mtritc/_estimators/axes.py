"""How an estimator tells PathSearchCV what to search."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Axis:
    """A parameter that is searched on the lattice start · factorⁿ, for |n| ≤ reach.

    An estimator's `_search_axes(training)` gives one for each parameter, the most important first.
    The one that its `_strength` names is searched along a path, for each value of the others.
    """

    start: float
    factor: float
    reach: int = 24
    zero: bool = False  # 0 is a candidate too, and the search starts there
    drags: float = 0.0  # how many steps the best strength is likely to move, for each step of this
    probes: tuple[int, ...] = ()  # points to try beyond where the score stops improving

    def value(self, step: int | None) -> float:
        """The parameter at a lattice point, where None stands for zero."""
        if step is None:
            return 0.0
        return min(max(float(f"{self.start * self.factor**step:.4g}"), 1e-50), 1e50)
