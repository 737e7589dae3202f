"""Weights for candidates, from their errors on held-out rows.

Each is the mean of what many resamples of those rows choose. So a clear winner takes all, and near
ties are averaged, which is steadier than picking one. Related targets tend to want the same, so
each target's choice rests half on its own errors and half on those of all.
"""

from dataclasses import dataclass

import numpy as np

from mtritc._auto import constants
from mtritc._model.neighbors import known_mean
from mtritc._util.types import Array, Indices, Mask

_TIE = 1e-9  # candidates that differ only by rounding tie, and the first of them wins


@dataclass(frozen=True, eq=False)
class Judge:
    """Held-out targets, where NaN is not scored, and resamples × rows of weights for them."""

    Y: Array
    resamples: Array
    recentred: bool  # the final model will have its mean error taken out

    @classmethod
    def of(cls, Y: Array, weights: Array, units: Indices, recentred: bool, seed: int) -> "Judge":
        """By the Bayesian bootstrap of the units, or of the rows if the units are very few."""
        units = np.unique(units, return_inverse=True)[1]
        if units.max() < constants.LEAST_RESAMPLED:
            units = np.arange(len(units))
        draws = np.random.default_rng(seed).exponential(size=(constants.RESAMPLES, units.max() + 1))
        return cls(Y, weights * draws[:, units], recentred)

    def unbiased(self, predictions: Array, columns: Indices) -> Array:
        """The predictions as the final model would give them. Their last two axes are Y's."""
        if not self.recentred:
            return predictions
        return (
            predictions
            + known_mean(np.moveaxis(self.Y[:, columns] - predictions, -2, 0), 0.0)[..., None, :]
        )

    def choose(self, predictions: Array, columns: Indices) -> Array:
        """Candidates × columns: how often each is the best. `predictions` has rows between."""
        errors = self.resamples @ np.nan_to_num((predictions - self.Y[:, columns]) ** 2)
        scores = np.log(errors + 1e-100)
        scores += scores.mean(axis=2, keepdims=True)
        winners = (scores <= scores.min(axis=0) + _TIE).argmax(axis=0)
        return np.mean(winners == np.arange(len(predictions))[:, None, None], axis=1)

    def combine(self, residuals: Array, present: Mask) -> Array:
        """Candidates × targets: the weights of the best mixture, by Caruana's greedy selection.

        `residuals` is candidates × rows × targets, and `present` says which candidates a target
        has.
        """
        count, _, targets = residuals.shape
        products = np.empty((len(self.resamples), targets, count, count))
        for first in range(count):
            for second in range(first + 1):
                sums = self.resamples @ (residuals[first] * residuals[second])
                products[..., first, second] = products[..., second, first] = sums
        own = np.einsum("rqcc->rqc", products)
        products /= np.where(present.T, own, np.inf).min(axis=2)[..., None, None] + 1e-100
        pairs = present.T[:, :, None] & present.T[:, None, :]
        for pattern in np.unique(present, axis=1).T:
            alike = (pattern == present.T).all(axis=1)
            products[:, alike] += products[:, alike].mean(axis=1, keepdims=True)
        products *= pairs
        own = np.where(present.T, np.einsum("rqcc->rqc", products), np.inf)
        counts, overlap = np.zeros((2, *own.shape))
        for _ in range(constants.GREEDY_STEPS):
            growth = 2 * overlap + own  # of the squared sum of the residuals chosen so far
            best = (growth <= growth.min(axis=2, keepdims=True) + _TIE).argmax(axis=2)[..., None]
            counts += best == np.arange(count)
            overlap += np.take_along_axis(products, best[..., None], axis=2)[:, :, 0]
        return counts.mean(axis=0).T / constants.GREEDY_STEPS
