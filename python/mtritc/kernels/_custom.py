"""A user's own kernel, as a function or as a matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from mtritc._model.terms import Factor, Terms, single
from mtritc._util.types import Array, Indices
from mtritc.kernels._base import Kernel
from mtritc.kernels._columns import Columns, Features, column_indices

_ROUNDING = 1e-6  # a matrix that was computed in float32 passes
_MATRIX_SAMPLE = 1000  # rows that are tested for semi-definiteness, which takes cubic time
_FUNCTION_SAMPLE = 200  # fewer, since a user's function may be slow
_STRIP = 256  # rows compared with their transpose at a time, so that K is not copied


def _spread_rows(count: int, most: int) -> Indices:
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)


def check_mercer(K: Array, what: str) -> None:
    """Raises unless K is square, finite, symmetric and, on a sample of rows, semi-definite."""
    if K.ndim != 2 or K.shape[0] != K.shape[1]:
        raise ValueError(f"{what} must be square, but its shape is {K.shape}.")
    size = max(K.max(), -K.min())
    if not np.isfinite(size):
        raise ValueError(f"{what} contains NaN or infinity.")
    for first in range(0, len(K), _STRIP):
        strip = slice(first, first + _STRIP)
        if np.abs(K[strip, first:] - K[first:, strip].T).max() > 10 * _ROUNDING * size:
            raise ValueError(f"{what} is not symmetric.")
    rows = _spread_rows(len(K), _MATRIX_SAMPLE)
    sample = K[np.ix_(rows, rows)]
    sample.flat[:: len(rows) + 1] += _ROUNDING * size * np.sqrt(len(rows)) + 1e-300
    if scipy.linalg.lapack.dpotrf(sample, overwrite_a=True)[1] != 0:
        raise ValueError(f"{what} is not positive semi-definite, so it breaks Mercer's condition.")


@dataclass(frozen=True)
class _Checked:
    function: Callable[[Array, Array], ArrayLike]

    def __call__(self, X: Array, Z: Array) -> Array:
        K = np.ascontiguousarray(self.function(X, Z), dtype=np.float64)
        if K.shape != (len(X), len(Z)):
            raise ValueError(
                f"The kernel function must return a matrix of shape {(len(X), len(Z))}, "
                f"with one value for each pair of rows, but it returned {K.shape}."
            )
        if not np.isfinite(K).all():
            raise ValueError("The kernel function returned NaN or infinity.")
        return K


class Custom(Kernel):
    """`function(X, Z)`, which returns the matrix between the rows of X and those of Z."""

    def __init__(
        self, function: Callable[[Array, Array], ArrayLike], features: Features = None
    ) -> None:
        self.function = function
        self.features = features

    def terms(self, data: Columns) -> Terms:
        features, function = data.select(self.features), _Checked(self.function)
        sample = data.X[_spread_rows(len(data.X), _FUNCTION_SAMPLE)][:, list(features)]
        check_mercer(function(sample, sample), "The kernel function's matrix")
        return single(Factor("table", "identity", features, function=function))


class Precomputed(Kernel):
    """Values from a square `matrix` over all the objects that will be fitted or predicted.

    The column `feature` of X holds each row's index into the matrix, so it follows the rows through
    any split. That column is not standardised, and other kernels leave it out.
    """

    def __init__(self, matrix: ArrayLike, feature: int | str = 0) -> None:
        self.matrix = matrix
        self.feature = feature

    def __sklearn_clone__(self) -> "Precomputed":
        return Precomputed(self.matrix, self.feature)  # without a copy of the matrix

    def reserved(self, count: int, names: Sequence[str] | None) -> frozenset[int]:
        return frozenset(column_indices(self.feature, count, names))

    def terms(self, data: Columns) -> Terms:
        table = np.ascontiguousarray(self.matrix, dtype=np.float64)
        check_mercer(table, "The precomputed kernel matrix")
        return single(Factor("table", "identity", data.select(self.feature), table=table))
