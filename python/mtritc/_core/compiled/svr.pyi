"""cpp/svr/path.hpp and cpp/svr/folds.hpp give the contracts."""

from collections.abc import Callable, Sequence
from enum import Enum

from mtritc._core.compiled import Gram
from mtritc._util.types import Array

class Stop(Enum):
    converged = ...
    precision_limit = ...
    iteration_limit = ...

class PathOptions:
    def __init__(self, tol: float, max_iter: int, cache_bytes: float) -> None: ...

class Fit:
    beta: Array
    intercept: Array
    predictions: Array
    iterations: list[int]
    stop: Stop
    kernel_weights: Array
    gap: float

class SvrPath:
    def __init__(
        self, gram: Gram, Y: Array, weights: Array, options: PathOptions, reused: bool
    ) -> None: ...
    def solve(
        self, C: float, epsilon: float, progress: Callable[[int], object] | None = None
    ) -> list[Fit]: ...

class MultipleKernelPath:
    def __init__(
        self, grams: Sequence[Gram], Y: Array, weights: Array, options: PathOptions, normalize: bool
    ) -> None: ...
    def solve(
        self, C: float, epsilon: float, progress: Callable[[int], object] | None = None
    ) -> list[Fit]: ...
    def kernel_scales(self) -> Array: ...
