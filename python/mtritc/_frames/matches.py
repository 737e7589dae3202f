"""How likely a row of data is to equal a statistic of other rows by chance."""

import math

import numpy as np
from numpy.typing import NDArray

from mtritc._util.types import Array, Indices

MOST = 0.75  # of a row's cells must match: a ratio or a year may stand among sums
POSSIBLE = 0.05  # the chance below which a match is evidence: one in all the statistics tried
_SYMMETRIC = 0.003  # of its range: a column whose mean is this near its middle is laid out round it
_SUM, _MEAN, _MIN, _LOWER, _MEDIAN, _UPPER, _MAX = range(7)  # the measures of spread follow


class Block:
    """Some rows of data, with NaN for their gaps, and their statistics."""

    def __init__(self, values: Array) -> None:
        self._values = values
        self._count = n = np.count_nonzero(~np.isnan(values), axis=0)
        total = np.nansum(values, axis=0)
        self.mean = mean = total / n
        variance = np.nansum((values - mean) ** 2, axis=0) / np.maximum(n - 1, 1)
        self.deviation = sd = np.sqrt(variance)
        ordered, places = np.sort(values, axis=0), np.linspace(0, 1, 5)[:, None] * (n - 1)
        low = np.take_along_axis(ordered, np.floor(places).astype(int), 0)
        high = np.take_along_axis(ordered, np.ceil(places).astype(int), 0)
        quartiles = low + places % 1 * (high - low)
        spreads = [sd, sd * np.sqrt(1 - 1 / n), sd / np.sqrt(n), variance, 100 * sd / mean]
        self._statistics = np.array([total, mean, *quartiles, *spreads, high[-1] - low[0], n])
        self._slack = np.tile(_rounding(values) / np.sqrt(n), (len(self._statistics), 1))
        self._slack[_SUM] *= n

    def chance(self, row: Array) -> float:
        """How likely a row of data is to match as well as this one. Infinite if it does not."""
        return self.chances(row[None])[0]

    def chances(self, rows: Array) -> list[float]:
        """The same, for several."""
        steps, result = _steps(rows), [math.inf] * len(rows)
        hits = np.abs(rows[:, None] - self._statistics) <= 0.501 * steps[:, None] + self._slack
        either = hits.copy()
        either[:, _SUM] |= hits[:, _MEAN]  # a row of totals has the mean of what does not add up
        needed = np.maximum(1, MOST * np.sum(~np.isnan(rows), axis=1, keepdims=True))
        for i, s in np.argwhere(either.sum(axis=2) >= needed).tolist():
            result[i] = min(result[i], self._chance(rows[i], steps[i], s, hits[i, s]))
        return result

    def _chance(self, row: Array, steps: Array, statistic: int, hits: NDArray[np.bool_]) -> float:
        tolerance = np.maximum(steps / 2, np.abs(row - self._statistics[statistic]))
        near = np.abs(self._values - row) <= tolerance
        if near[:, hits].all(axis=1).any():  # it repeats a row of data
            return 1.0
        low, high, alike = self._statistics[_MIN], self._statistics[_MAX], near.sum(axis=0)
        # A normal density is 1 / (2.5 σ) at its peak.
        chances = 2 * tolerance / np.maximum(2.5 * self.deviation, np.abs(row - self.mean))
        chances = np.fmin(1, np.maximum(chances, alike / self._count))
        off_centre = np.abs(row - (low + high) / 2)
        chances /= np.where(off_centre - tolerance > high - low, self._count, 1)
        if _MIN <= statistic <= _MAX:
            chances[alike > 2] = 1  # a design's levels recur, and its corners take the extreme ones
        if statistic in (_MEAN, _MEDIAN):
            # A design's centre is the mean of its factors, and of a target that is linear in them.
            central = np.fmin(1, 3 * tolerance / off_centre)
            skew = np.abs(self._statistics[statistic] - (low + high) / 2)
            if np.sum(skew[hits] <= _SYMMETRIC * (high - low)[hits]) >= min(2, hits.sum() / 2):
                chances = np.maximum(chances, central)
        chance = float(np.prod(chances[hits] ** (1 / self._twins(hits))))
        # A mixture's centroid has the same share of components that have the same range.
        shares = np.array([row, low, high]).T[hits]
        centroid = statistic in (_MEAN, _MEDIAN) and len(np.unique(shares, axis=0)) < len(shares)
        # Where one factor is varied at a time, the base case is the median.
        base = statistic == _MEDIAN and (2 * alike > self._count).any()
        # Quartiles never stand alone, and in a series such as 1, 2, 3 one row is the sum of two.
        if centroid or base or statistic in (_LOWER, _UPPER) or len(self._values) < 3:
            return max(chance, POSSIBLE / 4)
        # Where the columns rise together from zero, some early row is near any measure of spread.
        return math.sqrt(chance) if statistic > _MAX else chance

    def _twins(self, columns: NDArray[np.bool_]) -> Array:
        """For each column, how many are linear in it. Together they are one piece of evidence."""
        scores = np.nan_to_num((self._values - self.mean) / self.deviation)[:, columns]
        correlations = np.abs(scores.T @ scores) / (len(scores) - 1)
        return np.maximum(1, np.sum(correlations > 0.999, axis=0) * (len(scores) > 2))


def near_sums(values: Array, sums: Array, counts: Array) -> Indices:
    """The rows that are near their `sums`, or the means of those, in most columns."""
    rows, rounding = np.arange(len(values)), _rounding(values)
    misses = np.zeros(len(rows), np.int8)
    for j in reversed(range(values.shape[1])):
        value, total, n = (part[rows, j] for part in (values, sums, counts))
        step = _steps(value)
        off = np.abs(value - total) > step + rounding[j] * np.sqrt(n)
        misses += off & (np.abs(value - total / n) > step + rounding[j])
        kept = misses <= (1 - MOST) * values.shape[1]
        rows, misses = rows[kept], misses[kept]
        if not len(rows):
            break
    return rows[~np.isnan(values[rows]).all(axis=1)]


def _steps(values: Array) -> Array:
    """The size of each value's last digit. Of a tiny or a round value, three digits are trusted."""
    steps = np.minimum(1e-5, 1e-2 * np.abs(values))
    for decimals in range(4, -1, -1):
        steps[values.round(decimals) == values] = 10.0**-decimals
    step = 10.0
    while (rounder := (np.abs(values) >= 100 * step) & (steps == step / 10)).any():
        steps[rounder & (np.rint(values / step) * step == values)] = step
        step *= 10
    return steps


def _rounding(values: Array) -> Array:
    """For each column, how far its values may have been rounded after they were summed."""
    finest = np.fmin.reduce(_steps(values[:100]), axis=0, initial=1)
    return np.where(finest < 1, finest, 0)
