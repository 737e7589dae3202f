"""The nearest of some rows, by a kernel's own distance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtritc._core import core
from mtritc._model.terms import Terms, diagonal, gram
from mtritc._util.caching import PicklesFields
from mtritc._util.types import Array, Indices

_BATCH = 192  # rows: a tile for each of two threads, and their distances stay in the cache


@dataclass(frozen=True, eq=False)
class Neighbors(PicklesFields):
    """The squared distance is k(x, x) + k(z, z) − 2 k(x, z). Ties go to the earlier of `rows`."""

    terms: Terms
    rows: Array

    def nearest(self, X: Array, count: int, units: Indices | None = None) -> tuple[Indices, Array]:
        """The positions of each row's `count` nearest, in no order, and their distances.

        With `units`, X is `rows` itself, and rows of the same unit are infinitely far apart.
        """
        (kernel, halves), own = self._kernel, diagonal(self.terms, X)
        positions, squares = np.empty((len(X), count), np.intp), np.empty((len(X), count))
        for first in range(0, len(X), _BATCH):
            batch = slice(first, first + _BATCH)
            # The squared distance is k(x, x) + 2 · gap, so the gaps alone give the order.
            gaps = kernel.matrix(X[batch])
            np.subtract(halves, gaps, out=gaps)
            if units is not None:
                gaps[units[batch, None] == units] = np.inf
            positions[batch] = _smallest(gaps, count)
            squares[batch] = own[batch, None] + 2 * np.take_along_axis(gaps, positions[batch], 1)
        return positions, np.sqrt(np.maximum(squares, 0))

    @cached_property
    def _kernel(self) -> tuple[core.Gram, Array]:
        """The compiled kernel on the rows, and k(z, z) / 2 for each."""
        kernel = gram(self.terms, self.rows)
        return kernel, kernel.diagonal() / 2


def known_mean(A: Array, default: Array | float) -> Array:
    """The mean along the first axis of what is not NaN, or `default` where all is."""
    counts = np.count_nonzero(~np.isnan(A), axis=0)
    return np.where(counts > 0, np.nansum(A, axis=0) / np.maximum(counts, 1), default)


def _smallest(A: Array, count: int) -> Indices:
    """The columns of each row's `count` smallest values. Ties go to the earlier column."""
    limit = np.partition(A, count - 1)[:, [count - 1]]
    chosen = ~(limit < A)  # NaN, from an overflow, counts as a tie
    if np.count_nonzero(chosen) > count * len(A):
        below = limit > A
        room = count - np.count_nonzero(below, axis=1, keepdims=True)
        chosen &= below | (np.cumsum(chosen & ~below, axis=1, dtype=np.int32) <= room)
    return np.flatnonzero(chosen).reshape(len(A), count) % A.shape[1]
