"""Whether a row is like the training rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtritc._model.auto.normal import Normal
from mtritc._model.neighbors import Neighbors
from mtritc._model.terms import Factor, single
from mtritc._util.caching import PicklesFields
from mtritc._util.types import Array, Indices

_MISSES = 0.01 / 3  # for each of the three tests, among rows drawn like the training rows
_RARELY_NEW = 0.003  # where more rows than this have a label of their own, a new one is ordinary
_MOST_ROWS = 2000  # that a new row is compared with
_TAIL = 5  # the largest scores, whose spacing carries a limit beyond the few rows that there are


@dataclass(frozen=True, eq=False)
class Domain(PicklesFields):
    """A row is outside if it is too far by any of three tests, or has a surprising new label.

    The tests are the Mahalanobis distance, for a row that breaks the columns' relations; the
    distance to the nearest row, for a hole; and how far any one cell lies beyond its column's
    range.
    """

    columns: Indices  # the features that are tested
    normal: Normal
    rows: Array
    ranges: Array  # 2 × columns
    limits: Array  # one for each test
    closed: Indices  # the features whose labels have nearly all been seen
    labels: tuple[Array, ...]  # and their codes

    @classmethod
    def learn(cls, X: Array, columns: Indices, codes: Indices, units: Indices) -> "Domain":
        """The limits come from the training rows, each tested without its unit."""
        A = X[:, columns]
        chosen = np.unique(units, return_index=True)[1]
        if len(chosen) < _TAIL**2:  # a few large groups: their rows are what varies
            chosen = np.arange(len(X))
        normal, distances = Normal.learn(A[chosen])
        sample = A[chosen[:: -(-len(chosen) // _MOST_ROWS)]]
        gaps = _euclidean(sample).nearest(sample, 1, np.arange(len(sample)))[1][:, 0]

        ordered = np.sort(A[chosen], axis=0)
        inner = ordered[[1, -2]] if len(ordered) > 2 else ordered[[0, -1]]
        beyond = _beyond(A[chosen], inner, ordered[-1] - ordered[0])
        limits = np.array([_limit(scores) for scores in (distances, gaps, beyond)])

        seen = {j: np.unique(X[:, j], return_counts=True) for j in codes}
        closed = [j for j, (_, n) in seen.items() if np.sum(n == 1) <= _RARELY_NEW * len(X)]
        ranges, labels = np.array([A.min(axis=0), A.max(axis=0)]), tuple(seen[j][0] for j in closed)
        return cls(columns, normal, sample, ranges, limits, np.array(closed, np.intp), labels)

    def contains(self, X: Array) -> Array:
        """One boolean for each row."""
        A = X[:, self.columns]
        inside = _beyond(A, self.ranges, self.ranges[1] - self.ranges[0]) <= self.limits[2]
        inside &= self.normal.distances(A) <= self.limits[0]
        inside &= self._neighbors.nearest(A, 1)[1][:, 0] <= self.limits[1]
        for j, labels in zip(self.closed, self.labels, strict=True):
            inside &= np.isin(X[:, j], labels)
        return inside

    @cached_property
    def _neighbors(self) -> Neighbors:
        return _euclidean(self.rows)


def _euclidean(rows: Array) -> Neighbors:
    return Neighbors(single(Factor("dot", "identity", tuple(range(rows.shape[1])))), rows)


def _beyond(A: Array, ends: Array, widths: Array) -> Array:
    """How far each row's worst cell lies outside the ends, as a share of its column's width."""
    outside = np.maximum(ends[0] - A, A - ends[1]) / np.where(widths > 0, widths, np.inf)
    return outside.max(axis=1, initial=0)


def _limit(scores: Array) -> float:
    """The score that a share _MISSES of new rows exceed, taking the tail as exponential."""
    ordered = np.sort(scores[np.isfinite(scores)])[::-1]
    expected = _MISSES * (len(ordered) + 1)
    if len(ordered) < 2:
        return float(ordered.sum())
    if expected >= 1:
        limit = np.interp(expected, np.arange(1, len(ordered) + 1), ordered)
    else:
        top = ordered[: _TAIL + 1]
        limit = top[0] - np.log(expected) * np.median(-np.diff(top) * np.arange(1, len(top)))
    return float(limit) * (1 + 1e-6) + 1e-6  # on a grid every score is the same, but for rounding
