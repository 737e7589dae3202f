"""MSVR's and RobustMTFL's solvers. The headers under cpp/baselines/ give the contracts."""

from collections.abc import Callable

from mtritc._core.compiled import Gram
from mtritc._util.types import Array

class Summary:
    objective: float
    error: float
    iterations: int
    converged: bool

class _Solver:
    def solve(
        self,
        first: float,
        second: float,
        tolerance: float,
        max_iterations: int,
        progress: Callable[[int], object] | None,
        /,
    ) -> Summary: ...

class Msvr(_Solver):
    def __init__(self, gram: Gram, bytes: float, Y: Array, weights: Array) -> None: ...
    def coefficients(self) -> Array: ...
    def intercept(self) -> Array: ...
    def residuals(self) -> Array: ...

class Mtfl(_Solver):
    def __init__(self, X: Array, Y: Array, weights: Array) -> None: ...
    def shared(self) -> Array: ...
    def outliers(self) -> Array: ...
