"""Standardisation of features and targets."""

from dataclasses import dataclass

import numpy as np

from mtritc._core import core
from mtritc._util.types import Array


@dataclass(frozen=True, eq=False)
class Scaling:
    """(A − mean) / scale by column. A column that was constant has scale 0, and becomes 0."""

    mean: Array
    scale: Array

    @classmethod
    def identity(cls, columns: int) -> "Scaling":
        """The scaling that changes nothing."""
        return cls(np.zeros(columns), np.ones(columns))

    @classmethod
    def standard(cls, A: Array, weights: Array) -> "Scaling":
        """Weighted z-scores of the cells that are not NaN. Every column needs one."""
        return cls(*core.column_statistics(A, weights))

    def apply(self, A: Array) -> Array:
        """To standard units, as float64 in C order."""
        result = np.subtract(A, self.mean, order="C")
        result /= np.where(self.scale > 0, self.scale, np.inf)
        return result

    def invert(self, A: Array) -> Array:
        """Back to the user's units."""
        return A * self.scale + self.mean
