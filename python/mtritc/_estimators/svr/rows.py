"""The training rows as the dual sees them."""

from dataclasses import replace

import numpy as np

from mtritc._frames.validation import Data
from mtritc._solve.distinct import distinct_rows
from mtritc._solve.training import Training
from mtritc._util.types import Array, Indices
from mtritc.kernels import Kernel


class DistinctRows(Training):
    """The distinct rows (x, y) that have weight, sorted, each with the sum of its copies' weights.

    Copies would only make the dual singular. Without them, and in a fixed order, a weight of 2 is
    exactly a repeated row, and the order of the user's rows does not matter.
    """

    def __init__(self, data: Data, kernel: Kernel, standardize: bool) -> None:
        kept = np.flatnonzero(data.weights)
        self.given = data
        self.position = np.zeros(len(data.X), np.intp)  # of each given row that has weight
        first, self.position[kept] = distinct_rows(np.hstack([data.X, data.Y])[kept])
        weights = np.asarray(np.bincount(self.position, data.weights), float)
        distinct = replace(data.rows(kept[first]), weights=weights)
        super().__init__(distinct, kernel, standardize)

    def weights_of(self, rows: Indices) -> Array:
        """The weight of each distinct row among some of the given rows."""
        sums = np.bincount(self.position[rows], self.given.weights[rows], len(self.X))
        return np.asarray(sums, float)

    def share_out(self, beta: Array) -> Array:
        """β (targets × distinct rows) on the given rows: copies share it by their weights."""
        return beta[:, self.position] * (self.given.weights / self.weights[self.position])
