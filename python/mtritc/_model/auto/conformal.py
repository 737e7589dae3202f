"""Intervals: quantiles of the held-out residuals over the posterior deviation, each tail by itself.

Everything here is in the targets' standard units.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from statistics import NormalDist

import numpy as np

from mtritc._model.gp.prior import Prior
from mtritc._model.neighbors import Neighbors, known_mean
from mtritc._util.caching import PicklesFields
from mtritc._util.types import Array, Indices, Mask

NEIGHBORS = 20
_DIVISIONS = np.array([0.5, 0.25, 0.75, 0.1, 0.9])  # the low tail's share of the misses
_CLEARLY_SHORTER = 1.05  # by less, the shortest may be so by chance, and would cover too little


@dataclass(frozen=True, eq=False)
class LocalError(PicklesFields):
    """How much larger than its posterior deviation a row's error is likely to be.

    It is a function of the prediction, times what that left at the nearest held-out rows.
    """

    knots: Array  # knots × targets: predictions, in order
    factors: Array  # at the knots
    metric: Prior  # whose kernel says which rows are near
    rows: Array  # held-out ones, before the feature map
    errors: Array  # theirs, over their deviation and their factor. NaN where unknown.
    trust: Array  # for each target, from 0 to 1: the neighbours' weight, against a flat 1

    def __call__(self, rows: Array, mean: Array) -> Array:
        factors = self.by_prediction(mean)
        if self.trust.any():
            factors *= 1 + self.trust * (self.nearby(rows) - 1)
        return factors

    def by_prediction(self, mean: Array) -> Array:
        """The first part."""
        return np.column_stack(list(map(np.interp, mean.T, self.knots.T, self.factors.T)))

    def nearby(self, rows: Array, units: Indices | None = None) -> Array:
        """The mean of the nearest `errors`. `units` is that of `Neighbors.nearest`."""
        Z, count = self.metric.feature_map.apply(rows), min(NEIGHBORS, len(self.rows))
        nearest, distances = self._neighbors.nearest(Z, count, units)
        sums, counts = np.zeros((len(rows), self.errors.shape[1])), np.zeros((len(rows), 1))
        for neighbors, found in zip(nearest.T, np.isfinite(distances).T[..., None], strict=True):
            errors = self.errors[neighbors]
            known = found & ~np.isnan(errors) if self._has_gaps else found
            np.add(sums, errors, out=sums, where=known)
            counts = counts + known
        return np.divide(sums, counts, out=np.ones_like(sums), where=counts > 0)

    @cached_property
    def _has_gaps(self) -> bool:
        return bool(np.isnan(self.errors).any())

    @cached_property
    def _neighbors(self) -> Neighbors:
        return Neighbors(self.metric.terms, self.metric.feature_map.apply(self.rows))


@dataclass(frozen=True, eq=False)
class Conformal:
    """A score is a residual over √variance and over the local factor.

    The scores say nothing of variances beyond those that the held-out rows had. What a row has in
    excess of those counts for at least its face value, so that no interval stays narrow in a hole.
    """

    scores: Array  # held-out rows × targets, with NaN where a target was unknown
    local: LocalError
    scatter: Array  # for each target, the variance among repeats, which were merged for the fit
    seen: Array  # for each target, about the largest variance of a held-out row

    def deviation(self, rows: Array, mean: Array, variance: Array) -> Array:
        """The standard deviation of a new measurement."""
        multiplier = np.sqrt(known_mean(self.scores**2, 1.0)) * self.local(rows, mean)
        return self._reach(variance, multiplier, 1.0)

    def interval(self, rows: Array, mean: Array, variance: Array, tails: "Tails") -> Array:
        """Rows × targets × 2: the low and high ends."""
        factors = self.local(rows, mean)
        below = self._reach(variance, -tails.low * factors, tails.normal)
        above = self._reach(variance, tails.high * factors, tails.normal)
        return np.stack([mean - below, mean + above], axis=-1)

    def tails(self, coverage: float, joint: bool, varying: Mask) -> "Tails":
        """The scores between which `coverage` of new ones lie. `varying` marks the real targets."""
        check_coverage(coverage)
        scores = np.where(varying, self.scores, 0)
        low, high = _quantiles(scores, coverage)
        single = coverage
        if joint:
            low, high, single = _together(scores, coverage, int(varying.sum()))
        if np.isinf(high[varying]).any():
            warn_too_few(coverage, np.count_nonzero(~np.isnan(scores), axis=0).min())
        return Tails(
            np.where(varying, low, 0),
            np.where(varying, high, 0),
            NormalDist().inv_cdf((1 + single) / 2),
        )

    def _reach(self, variance: Array, multiplier: Array, normal: float) -> Array:
        variance = variance + self.scatter
        excess = np.maximum(variance - self.seen, 0)
        lacking = np.maximum(normal**2 - multiplier**2, 0)
        return np.sqrt(multiplier**2 * variance + lacking * excess)


@dataclass(frozen=True, eq=False)
class Tails:
    """For each target, a score of at most 0 and one of at least 0, and a normal law's own."""

    low: Array
    high: Array
    normal: float


def check_coverage(coverage: object) -> None:
    """Raises unless it is a share."""
    if not (isinstance(coverage, Real) and 0 < float(coverage) < 1):
        raise ValueError(f"coverage must be between 0 and 1, such as 0.9, not {coverage!r}.")


def warn_too_few(coverage: float, count: int) -> None:
    """Says why the bounds are infinite."""
    warnings.warn(
        f"An interval of {coverage} needs {np.ceil(coverage / (1 - coverage) - 1e-9):.0f} held-out "
        f"values of a target, and one has {count}, so its bounds are infinite. Ask for a lower "
        "share, or fit on more rows.",
        stacklevel=6,
    )


def _upper(scores: Array, share: float) -> Array:
    """For each column of n values, that of rank (n + 1) · share, or ∞ if that is beyond them."""
    ordered, counts = np.sort(scores, axis=0), np.count_nonzero(~np.isnan(scores), axis=0)
    ranks = (counts + 1) * share * (1 - 1e-12)
    place = np.clip(ranks, 1, np.maximum(counts, 1)) - 1
    ends = [
        np.take_along_axis(ordered, f(place).astype(int)[None], 0)[0] for f in (np.floor, np.ceil)
    ]
    return np.where(ranks > counts, np.inf, ends[0] + place % 1 * (ends[1] - ends[0]))


def _quantiles(scores: Array, coverage: float) -> tuple[Array, Array]:
    """Half the misses in each tail, unless the scores are so skewed that another division makes the
    interval clearly shorter. Where they are too few for either, the tails are pooled."""
    ordered = np.sort(-scores, axis=0), np.sort(scores, axis=0)
    lows, highs = (
        np.maximum([_upper(tail, 1 - (1 - coverage) * share) for share in shares], 0)
        for tail, shares in zip(ordered, (_DIVISIONS, 1 - _DIVISIONS), strict=True)
    )
    best = ((lows + highs) * np.where(_DIVISIONS == 0.5, 1, _CLEARLY_SHORTER)[:, None]).argmin(
        axis=0
    )
    low, high = (np.take_along_axis(ends, best[None], 0)[0] for ends in (lows, highs))
    pooled = _upper(np.abs(scores), coverage)
    return -np.where(np.isinf(low), pooled, low), np.where(np.isinf(high), pooled, high)


def _together(scores: Array, coverage: float, targets: int) -> tuple[Array, Array, float]:
    """Stretches each target's interval until a row's scores all lie inside, and gives the coverage
    that each would then have if the targets were independent."""
    single = coverage ** (1 / max(targets, 1))
    low, high = _quantiles(scores, coverage)
    complete = scores[~np.isnan(scores).any(axis=1)]
    if 2 * len(complete) < len(scores) or np.isinf(high).any():
        return *_quantiles(scores, single), single
    # A tail that is next to nothing, as above a floor, must not set the stretch for all.
    least = (high - low) / 10 + 1e-300
    low, high = np.minimum(low, -least), np.maximum(high, least)
    stretch = _upper(
        np.maximum(complete / low, complete / high).max(axis=1, keepdims=True), coverage
    )
    return low * stretch, high * stretch, single
