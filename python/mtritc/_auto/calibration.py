"""What the held-out rows say of the blend: its bias, and how far its errors reach."""

from dataclasses import replace

import numpy as np

from mtritc._auto import constants
from mtritc._auto.sample import Sample, Table, group_means
from mtritc._model.auto.conformal import Conformal, LocalError
from mtritc._model.auto.repeats import Repeats, fingerprints
from mtritc._model.gp.prior import Prior
from mtritc._model.neighbors import known_mean
from mtritc._model.scaling import Scaling
from mtritc._util.types import Array, Indices


def find_bounds(Y: Array, errors: Array) -> Array:
    """2 × targets: the floor and the ceiling where values pile up on them, and otherwise ±∞.

    `errors` is each target's held-out error, over its deviation. A target with few values that is
    predicted exactly owes its ties to a grid, and may well pass them between the levels.
    """
    bounds = np.full((2, Y.shape[1]), [[-np.inf], [np.inf]])
    ends = np.array([np.nanmin(Y, axis=0), np.nanmax(Y, axis=0)])
    piles = (ends[:, None] == Y).sum(axis=1)
    least = np.maximum(constants.LEAST_PILE, constants.PILE_SHARE * (~np.isnan(Y)).sum(axis=0))
    for end, q in np.argwhere(piles >= least):
        counts = np.unique(Y[~np.isnan(Y[:, q]), q], return_counts=True)[1]
        gridded = errors[q] < constants.EXACT_ERROR and np.median(counts) > 1
        if piles[end, q] >= constants.PILE_HEIGHT * counts[1:-1].max(initial=0) and not gridded:
            bounds[end, q] = ends[end, q]
    return bounds


def without_bias(outputs: Scaling, Y: Array, mean: Array, weights: Array, bounds: Array) -> Scaling:
    """`outputs`, stretched and shifted so that the held-out predictions have the targets' mean.

    Y and `mean` are in standard units. Fits that discount outliers fall short of a skewed target,
    and most where it is large, so a stretch is applied as far as it is more than chance.
    """
    w = ~np.isnan(Y) * weights[:, None]
    w, Y = w / np.maximum(w.sum(axis=0), 1e-300), np.nan_to_num(Y)
    centred = mean - (w * mean).sum(axis=0)
    residuals = Y - mean - (w * (Y - mean)).sum(axis=0)
    spread = (w * centred**2).sum(axis=0) + 1e-12
    slope = (w * centred * residuals).sum(axis=0) / spread
    uncertainty = np.square(w * centred * (residuals - slope * centred)).sum(axis=0) / spread**2
    stretch = 1 + np.clip(slope - uncertainty / np.maximum(slope, 1e-12), 0, constants.MOST_STRETCH)

    limits = (bounds - outputs.mean) / np.where(outputs.scale > 0, outputs.scale, 1)
    shift = np.zeros(Y.shape[1])
    for _ in range(constants.SHIFT_ROUNDS):  # a bound passes on only a part of each shift
        shift += (w * (Y - np.clip(stretch * mean + shift, *limits))).sum(axis=0)
    return Scaling(outputs.mean + shift * outputs.scale, stretch * outputs.scale)


def calibrate(
    sample: Sample,
    rows: Indices,
    Y: Array,
    mean: Array,
    variance: Array,
    scatter: Array,
    metric: Prior,
) -> Conformal:
    """From held-out measurements Y, with the sample's row, mean and variance of each."""
    variance = variance + scatter + constants.LEAST_VARIANCE
    scores = (Y - mean) / np.sqrt(variance)
    errors = np.abs(scores) / np.maximum(known_mean(np.abs(scores), 1.0), 1e-300)

    # A factor for each run of predictions, drawn towards 1, and for each row without its own error.
    order = np.argsort(np.round(mean, 9), axis=0, kind="stable")
    ends = np.unique(np.round(len(mean) * np.array(constants.PREDICTION_RUNS)).astype(int))
    knots, factors, own = [], [], np.zeros_like(mean)
    for run in np.split(order, ends[1:-1]):
        inside = np.take_along_axis(errors, run, 0)
        count = np.count_nonzero(~np.isnan(inside), axis=0) + constants.FLAT_ROWS
        knots.append(np.take_along_axis(mean, run, 0).mean(axis=0))
        factors.append((np.nansum(inside, axis=0) + constants.FLAT_ROWS) / count)
        others = (count * factors[-1] - np.nan_to_num(inside)) / (count - 1)
        np.put_along_axis(own, run, others / factors[-1], 0)
    local = LocalError(
        np.array(knots), np.array(factors), metric, sample.X[rows], errors, np.zeros(Y.shape[1])
    )
    factor = own * local.by_prediction(mean)

    # The neighbours are trusted as far as makes the errors likely, under Laplace's law.
    local = replace(local, errors=errors / factor)
    nearby = local.nearby(sample.X[rows], sample.units[rows])
    trusts = np.array(constants.NEIGHBOR_TRUSTS)
    sizes = 1 + trusts[:, None, None] * (nearby - 1)
    losses = np.nansum(np.log(sizes) + local.errors / sizes, axis=1)
    trust = trusts[np.argmin(losses + losses.mean(axis=1, keepdims=True), axis=0)]
    factor *= 1 + trust * (nearby - 1)
    seen = np.quantile(variance, constants.SEEN_QUANTILE, axis=0)
    return Conformal(
        scores / factor, replace(local, trust=trust), scatter + constants.LEAST_VARIANCE, seen
    )


def find_repeats(table: Table, sample: Sample, Y: Array, errors: Array) -> Repeats | None:
    """Y is the table's targets, and `errors` their held-out mean squares, in standard units."""
    features = sample.features
    columns = np.unique(np.concatenate([features.sources, features.coded]))
    keys, kind = np.unique(fingerprints(table.cells[:, columns]), return_inverse=True)
    if table.groups is not None or len(Y) - len(keys) < max(
        constants.LEAST_PILE, constants.REPEATED_SHARE * len(Y)
    ):
        return None
    means = group_means(Y, kind, table.weights)
    freedom = (~np.isnan(Y)).sum(axis=0) - (~np.isnan(means)).sum(axis=0)
    within = np.nansum((Y - means[kind]) ** 2, axis=0) / np.maximum(freedom, 1)
    shares = 1 - within / np.maximum(errors, 1e-300)
    shares = np.where(
        (shares > constants.LEAST_SHARED_ERROR) & (freedom >= constants.LEAST_PILE), shares, 0
    )
    return Repeats(columns, keys, means, shares) if shares.any() else None
