"""Conformal prediction intervals, scaled by how much the model knows near each row."""

import warnings
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from mtritc._core import core
from mtritc._model.form import FittedForm
from mtritc._model.terms import Terms, gram
from mtritc._util.types import Array, Indices

_NEIGHBORS = 20
_BATCH = 192  # rows: a tile for each of two threads, and their distances stay in the cache


@dataclass(frozen=True, eq=False)
class Calibration:
    """The held-out rows, with the sizes of their residuals in standard units.

    A row's scale grows with the residuals of its nearest anchors, and with its distance from them.
    An interval is that scale times a quantile of the anchors' own residuals over their scales.
    """

    terms: Terms  # the kernel whose distance is used
    anchors: Array
    errors: Array  # anchors × targets; NaN where the target was unknown
    reach: float  # the mean distance from an anchor to its neighbours
    scores: Array  # the errors over their scales, each column in order, with NaN last

    @classmethod
    def learn(cls, terms: Terms, anchors: Array, residuals: Array) -> "Calibration":
        """From the residuals that the anchors had when they were held out."""
        errors = np.abs(residuals)
        draft = cls(terms, anchors, errors, 1.0, errors)
        local, distances = draft._surroundings(anchors, leave_out=True)
        draft = replace(draft, reach=max(float(distances.mean()), 1e-6))
        return replace(draft, scores=np.sort(errors / draft._scale(local, distances), axis=0))

    def interval(self, form: FittedForm, codes: Array, coverage: float) -> tuple[Array, Array]:
        """The low and high ends about `form.predict(codes)`."""
        middle = form.predict(codes)
        radius = self.radius(form, codes, coverage).reshape(middle.shape)
        return middle - radius, middle + radius

    def radius(self, form: FittedForm, codes: Array, coverage: float) -> Array:
        """Rows × targets: half of each interval's width."""
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise ValueError(f"coverage must be between 0 and 1, such as 0.9, not {coverage!r}.")
        units = form.outputs.scale
        units = units * np.where(units > 0, self._multipliers(coverage), 0)
        return units * form.in_batches(self._scales, codes, len(units))

    def _multipliers(self, coverage: float) -> Array:
        """For each target, the ⌈(n + 1) · coverage⌉-th of its n scores, or ∞ if there is none."""
        counts = np.count_nonzero(~np.isnan(self.scores), axis=0)
        ranks = np.ceil((counts + 1) * coverage * (1 - 1e-12)).astype(np.intp)
        if (ranks > counts).any():
            warnings.warn(
                f"An interval of {coverage} needs {np.ceil(coverage / (1 - coverage) - 1e-9):.0f} "
                f"held-out values of a target, and one has {counts.min()}, so its bounds are "
                "infinite. Ask for a lower share, or fit on more rows.",
                stacklevel=5,
            )
        chosen = self.scores[np.minimum(ranks, counts) - 1, np.arange(len(counts))]
        return np.where(ranks > counts, np.inf, chosen)

    def _scales(self, X: Array) -> Array:
        """Rows × targets, for rows as the kernel sees them."""
        return self._scale(*self._surroundings(X, leave_out=False))

    def _scale(self, local: Array, distances: Array) -> Array:
        usual = np.maximum(self._usual, 1e-12)
        return np.sqrt(local**2 + usual**2 * (0.02 + 0.2 * (distances[:, None] / self.reach) ** 2))

    def _surroundings(self, X: Array, leave_out: bool) -> tuple[Array, Array]:
        """The mean error of each row's nearest anchors, and their mean distance from it."""
        (kernel, halves), own = self._kernel, gram(self.terms, X).diagonal()
        count = max(1, min(_NEIGHBORS, len(self.anchors) - 1))
        local, distances = np.empty((len(X), self.errors.shape[1])), np.empty(len(X))
        for first in range(0, len(X), _BATCH):
            batch = slice(first, first + _BATCH)
            # The squared distance is k(x, x) + 2 · gap, so the gaps alone order the anchors.
            gaps = kernel.matrix(X[batch])
            np.subtract(halves, gaps, out=gaps)
            if leave_out and len(X) > 1:
                np.fill_diagonal(gaps[:, batch], np.inf)
            nearest = _smallest(gaps, count)
            squares = own[batch, None] + 2 * np.take_along_axis(gaps, nearest, 1)
            local[batch] = _known_mean(self.errors[nearest.T], self._usual)
            distances[batch] = np.sqrt(np.maximum(squares, 0)).mean(axis=1)
        return local, distances

    @cached_property
    def _kernel(self) -> tuple[core.Gram, Array]:
        """The compiled kernel on the anchors, and k(z, z) / 2 for each."""
        kernel = gram(self.terms, self.anchors)
        return kernel, kernel.diagonal() / 2

    @cached_property
    def _usual(self) -> Array:
        return _known_mean(self.errors, 0.0)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def _smallest(A: Array, count: int) -> Indices:
    """The columns of each row's `count` smallest values. Ties go to the earlier column."""
    limit = np.partition(A, count - 1)[:, [count - 1]]
    chosen = ~(limit < A)  # NaN, from an overflow, counts as a tie
    if np.count_nonzero(chosen) > count * len(A):
        below = limit > A
        room = count - np.count_nonzero(below, axis=1, keepdims=True)
        chosen &= below | (np.cumsum(chosen & ~below, axis=1, dtype=np.int32) <= room)
    return np.flatnonzero(chosen).reshape(len(A), count) % A.shape[1]


def _known_mean(A: Array, default: Array | float) -> Array:
    """The mean along the first axis of what is not NaN, or `default` where all is."""
    counts = np.count_nonzero(~np.isnan(A), axis=0)
    return np.where(counts > 0, np.nansum(A, axis=0) / np.maximum(counts, 1), default)
