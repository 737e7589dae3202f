"""How the columns of a table vary together, as one normal distribution."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mtritc._util.types import Array, Indices, Mask

_RIDGES = 10.0 ** np.arange(-9, 0.5, 0.5)  # in the columns' standard units
_MOST_CELLS = 1_000_000  # that it is learned on, since the decomposition is cubic in the short side
_LEAST_ROWS = 300
_FILLING_ROUNDS = 2


@dataclass(frozen=True, eq=False)
class Normal:
    """Its covariance is axes · diag(variances) · axesᵀ + ridge · I, with the largest axis first."""

    mean: Array
    axes: Array  # columns × axes, orthonormal
    variances: Array
    ridge: float

    @classmethod
    def learn(cls, A: Array) -> tuple["Normal", Array]:
        """From standardised columns, where NaN is blank. Also the `distances` of some rows, each
        taken without that row. The ridge is the one that makes those rows the most likely.
        """
        A = A[:: -(-len(A) // max(_LEAST_ROWS, _MOST_CELLS // max(A.shape[1], 1)))]
        found = cls._of_complete(np.nan_to_num(A))
        for _ in range(_FILLING_ROUNDS if np.isnan(A).any() else 0):
            found = cls._of_complete(found[0].fill(A))
        return found

    @classmethod
    def _of_complete(cls, A: Array) -> tuple["Normal", Array]:
        (rows, columns), mean = A.shape, A.mean(axis=0)
        left, singular, right = np.linalg.svd(A - mean, full_matrices=False)
        variances, squares = singular**2 / rows, left**2
        # By Sherman and Morrison, leaving out a row divides its distance by 1 − its leverage.
        leverages = squares @ (variances[:, None] / (variances[:, None] + _RIDGES))
        rest = np.maximum(1 - 1 / rows - leverages, 1e-15)
        distances = rows * leverages / rest
        volumes = np.log(variances[:, None] + _RIDGES).sum(axis=0)
        volumes += (columns - len(variances)) * np.log(_RIDGES) + np.log(rest).mean(axis=0)
        best = np.argmin(volumes + distances.mean(axis=0))
        return cls(mean, right.T.copy(), variances, float(_RIDGES[best])), distances[:, best]

    def distances(self, A: Array) -> Array:
        """Each row's squared Mahalanobis distance."""
        centred = A - self.mean
        along = centred @ self.axes
        across = np.square(centred - along @ self.axes.T).sum(axis=1)
        return np.square(along) @ (1 / (self.variances + self.ridge)) + across / self.ridge

    def fill(self, A: Array) -> Array:
        """A, with each NaN at its mean given the rest of its row."""
        result = A.copy()
        for rows, blank, precision in self._patterns(np.isnan(A)):
            along = np.nan_to_num(A[rows] - self.mean) @ self.axes
            pull = (along * self._shrinkage) @ self.axes[blank].T / self.ridge
            result[np.ix_(rows, blank)] = self.mean[blank] + np.linalg.solve(precision, pull.T).T
        return result

    def scatter(self, blanks: Mask, signs: Array) -> Array:
        """Draws × rows × columns: moves of the blank cells, with the covariance that `fill` leaves.

        `signs` is draws × columns, of ±1.
        """
        result = np.zeros((len(signs), *blanks.shape))
        for rows, blank, precision in self._patterns(blanks):
            values, vectors = np.linalg.eigh(precision)
            root = (vectors / np.sqrt(np.abs(values))) @ vectors.T
            result[:, rows[:, None], blank] = (signs[:, : len(blank)] @ root)[:, None]
        return result

    @property
    def _shrinkage(self) -> Array:
        return self.variances / (self.variances + self.ridge)

    def _patterns(self, blanks: Mask) -> Iterator[tuple[Indices, Indices, Array]]:
        """The rows that have the same blank columns, those columns, and their precision matrix."""
        groups: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(blanks.any(axis=1)).tolist():
            groups.setdefault(blanks[row].tobytes(), []).append(row)
        for rows in groups.values():
            blank = np.flatnonzero(blanks[rows[0]])
            explained = (self.axes[blank] * self._shrinkage) @ self.axes[blank].T
            yield np.array(rows), blank, (np.eye(len(blank)) - explained) / self.ridge
