"""What an estimator declares in order to be tuned by PathSearchCV."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

from mtritc._solve.rows import Predictor


@dataclass(frozen=True)
class Axis:
    """A parameter that is searched on the log grid start · factorⁿ, for |n| ≤ max_steps."""

    start: float
    factor: float
    max_steps: int = 24
    zero: bool = False  # 0 is a candidate too, and the search starts there
    coupling: float = 0.0  # how many steps the best penalty is likely to move, for a step of this
    stride: int = 2  # steps at a time. With two, the step in between is tried last.
    probes: tuple[int, ...] = ()  # steps to try beyond where the score stops improving

    def value(self, step: int | None) -> float:
        """The parameter at a step of the grid, where None stands for zero."""
        if step is None:
            return 0.0
        return min(max(float(f"{self.start * self.factor**step:.4g}"), 1e-50), 1e50)


@runtime_checkable
class Tunable(Protocol):
    """An estimator whose candidates can share a kernel matrix, and a path of penalties on it.

    `rows` is what `read_rows` gave, or some of it: `Rows`, or on Dask `PartitionedRows`.
    """

    path_parameter: ClassVar[str]  # its axis runs from weak penalties to strong ones

    def read_rows(self, X: Any, y: Any, sample_weight: Any) -> Any:
        """`fit`'s arguments, checked."""

    def search_axes(self, rows: Any) -> dict[str, Axis]:
        """The parameters that can be searched adaptively, the most important first."""

    def path_solver(self, rows: Any) -> Any:
        """All that the candidates with this one's kernel can share."""

    def path_point(self, solver: Any, tolerance_factor: float) -> Any:
        """What that solver needs to know of this candidate."""

    def fit_path(self, solver: Any, points: Sequence[Any]) -> Iterator[tuple[list[int], Predictor]]:
        """Positions in `points`, with their models. A point that cannot be fitted is left out."""
