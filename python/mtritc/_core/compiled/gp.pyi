"""The Gaussian process. The headers under cpp/gp/ give the contracts."""

from collections.abc import Callable, Sequence

from mtritc._core.compiled import Gram, Term
from mtritc._util.types import Array

class Layer: ...

def warp(first: int, knots: Array, means: Array, /) -> Layer: ...
def dense(first: int, inputs: int, outputs: int, rectified: bool, /) -> Layer: ...

class FeatureMap:
    def __init__(self, inputs: int, layers: Sequence[Layer], /) -> None: ...
    def forward(self, parameters: Array, X: Array, /) -> Array: ...

class Parameterization:
    def __init__(
        self,
        origin: Array,
        positive: Sequence[bool],
        link_values: Sequence[int],
        link_parameters: Sequence[int],
        link_coefficients: Array,
        precision: Array,
        /,
    ) -> None: ...
    def values(self, theta: Array, /) -> Array: ...

class Block:
    def __init__(self, rows: Sequence[int], targets: Sequence[int], power: float, /) -> None: ...

class Lbfgs:
    def __init__(self, blocks: Sequence[Block], steps: int, tolerance: float, /) -> None: ...

class Adam:
    def __init__(
        self,
        pools: Sequence[Block],
        steps: int,
        rates: Array,
        near_rows: int,
        random_rows: int,
        seed: int,
        /,
    ) -> None: ...

class Objective:
    def __init__(
        self,
        terms: Sequence[Term],
        ties: Sequence[int],
        map: FeatureMap,
        noise_features: Sequence[int],
        parameters: Parameterization,
        X: Array,
        Y: Array,
        weights: Array,
        nu: float,
    ) -> None: ...
    def __call__(self, theta: Array, blocks: Sequence[Block], /) -> tuple[float, Array]: ...

def descend(
    tasks: Sequence[tuple[Objective, Array, Sequence[Lbfgs | Adam]]],
    progress: Callable[[int], object] | None,
    /,
) -> list[tuple[Array, float, int]]: ...

class Conditioned:
    coef: Array
    squares: Array
    log_determinant: float
    residuals: Array
    variances: Array

def condition(
    gram: Gram, noises: Array, Y: Array, bounds: Sequence[int], /
) -> list[Conditioned]: ...
def expansion_gradient(gram: Gram, Z: Array, coef: Array, X: Array, /) -> Array: ...

class Posterior:
    floor: float
    def __init__(self, gram: Gram, noise: Array, /) -> None: ...
    def explained(self, gram: Gram, X: Array, /) -> Array: ...
    def whitened(self, gram: Gram, X: Array, /) -> Array: ...
    def complete(self, Y: Array, omega: Array, /) -> Array: ...
