"""Designed experiments. Held-out rows lie on the levels, and say nothing of what is between."""

import numpy as np

from mtritc._auto import constants
from mtritc._auto.sample import Sample
from mtritc._util.types import Array


def fewest_levels(sample: Sample) -> int | None:
    """Of any factor, if most numbers with more than two values are factors, and otherwise None.

    A factor takes a few levels, about equally often.
    """
    measures = sample.X[:, sample.features.plain.start : len(sample.features.views)]
    counts = [np.unique(column, return_counts=True)[1] for column in measures.T]
    counts = [n for n in counts if len(n) > 2]
    most = min(constants.MOST_LEVELS, len(measures) / 2)
    levels = [len(n) for n in counts if len(n) <= most and n.min() >= constants.BALANCE * n.max()]
    return min(levels) if len(levels) >= max(1, constants.DESIGNED_SHARE * len(counts)) else None


def settle_ties(weights: Array, residuals: Array, likelihoods: Array) -> Array:
    """Gives each target to the most likely of the members that tie with their blend on the grid.

    The arrays are members × targets, with rows between those in `residuals`. A learned map can bend
    freely between the levels, so such a member's likelihood is −∞, like that of an absent one.
    """
    errors = np.sqrt(np.mean(residuals**2, axis=1))
    blended = np.sqrt(np.mean(np.einsum("mrq,mq->rq", residuals, weights) ** 2, axis=0))
    tied = errors <= np.maximum(constants.TIE_RATIO * blended, constants.TIE_ERROR)
    scores = np.where(tied, likelihoods, -np.inf)
    winners = scores.argmax(axis=0) == np.arange(len(weights))[:, None]
    return np.where(np.isfinite(scores.max(axis=0)), winners, weights)


def doubt(levels: int) -> float:
    """The least weight of the rough member in the variance, though it may have none in the mean.

    No likelihood can see a function that is zero on all the levels, so a smooth process is too sure
    between them. As in numerical interpolation, its error is put at a share of its difference from
    an interpolant of low order, and that share falls with each further level.
    """
    return constants.LEVEL_DOUBT ** (levels - 2)
