"""How hard each of a member's targets is shrunk.

A member has been solved at each rung of a ladder of noises, and any penalty is a mixture of those:

- "ridge" gives a target one rung;
- "latent" is MTR-ITC's. It turns the targets to the axes of their fits, and gives an axis whose fit
  has the squared size s² a ridge in proportion to s^(−4/3). So a weak axis vanishes, and each
  target borrows from those that share its strong ones.
"""

from dataclasses import dataclass

import numpy as np

from mtritc._auto.weights import Judge
from mtritc._util.types import Array, Indices

PENALTIES = ("ridge", "latent")
_VANISHING = 10.0  # times the ladder's top: an axis with such a ridge is left out


@dataclass(frozen=True, eq=False)
class Shrinkage:
    """The fit is Σ over the rungs of that rung's fit times its matrix."""

    matrices: Array  # rungs × targets × targets
    shares: Array  # PENALTIES × targets

    def apply(self, rungs: Array) -> Array:
        """From rungs × rows × targets, of predictions or of coefficients."""
        return np.sum(rungs @ self.matrices, axis=0)


def fitted_axes(fits: Array) -> tuple[Array, Array]:
    """The squared sizes of the fits along their principal axes, descending, and those axes."""
    squares, axes = np.linalg.eigh(fits.T @ fits / len(fits))
    return np.maximum(squares[::-1], 0), axes[:, ::-1]


def choose_shrinkage(
    predictions: Array, ladder: tuple[float, ...], columns: Indices, judge: Judge, latent: bool
) -> Shrinkage:
    """`predictions` is rungs × held-out rows × columns, and may hold several ladders in turn."""
    rungs, _, targets = predictions.shape
    candidates = [predictions, np.zeros_like(predictions[:1])]  # the last is the mean
    turned = np.empty((0, rungs, targets, targets))
    if latent and targets > 1:
        squares, axes = fitted_axes(predictions[ladder.index(1.0)])
        growth = -2 / 3 * np.log(np.maximum(squares / (squares[0] or 1), 1e-30))
        steps = np.log([*ladder, _VANISHING * ladder[-1]])
        strengths = [steps[0] - np.log(_VANISHING), *steps[:-2]]
        # Strengths × rungs × axes: each axis's ridge, interpolated between two rungs.
        hats = np.array(
            [
                [np.interp(s + growth, steps, rung) for rung in np.eye(len(steps))[:-1]]
                for s in strengths
            ]
        )
        hats = np.kron(np.eye(rungs // len(ladder))[..., None], hats)
        turned = (axes * hats[:, :, None, :]) @ axes.T
        candidates.append(np.array([np.sum(predictions @ matrices, axis=0) for matrices in turned]))
    stacked = np.concatenate(candidates)
    weights = judge.choose(judge.unbiased(stacked, columns), columns)
    plain, shared = weights[: rungs + 1], weights[rungs + 1 :]
    matrices = plain[:rungs, None, :] * np.eye(targets) + np.einsum("crpq,cq->rpq", turned, shared)
    return Shrinkage(matrices, np.array([plain.sum(axis=0), shared.sum(axis=0)]))
