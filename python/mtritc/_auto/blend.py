"""Weights for candidate models, from their errors on held-out rows."""

import numpy as np

from mtritc._util.types import Array

_RESAMPLES = 100


def resample(weights: Array, seed: int) -> Array:
    """Resamples × rows: the Bayesian bootstrap of rows with these weights."""
    return weights * np.random.default_rng(seed).exponential(size=(_RESAMPLES, len(weights)))


def bagged_choice(predictions: Array, Y: Array, resamples: Array) -> Array:
    """Candidates × targets: how often each candidate is the best, over resamples of the rows.

    A clear winner takes all, and near ties are averaged, which is steadier than picking one. A
    target's score is half its own log error and half the mean of all, since related targets tend
    to want the same model. `predictions` is candidates × rows × targets. NaN in Y is not scored.
    """
    errors = [resamples @ np.nan_to_num((candidate - Y) ** 2) for candidate in predictions]
    scores = np.log(np.array(errors) + 1e-100)
    scores += scores.mean(axis=2, keepdims=True)
    # Candidates that differ only by rounding tie, and the first of them wins.
    winners = (scores <= scores.min(axis=0) + 1e-9).argmax(axis=0)
    return np.mean(winners == np.arange(len(predictions))[:, None, None], axis=1)


def blend_pair(first: Array, second: Array, Y: Array, resamples: Array) -> Array:
    """For each target, the share of `first` in a blend of two models' predictions."""
    shares = np.array([0.5, 0.25, 0.75, 0.0, 1.0])
    blends = second + shares[:, None, None] * (first - second)
    return np.einsum("c,cq->q", shares, bagged_choice(blends, Y, resamples))
