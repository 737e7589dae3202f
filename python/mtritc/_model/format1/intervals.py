"""Conformal intervals, scaled by the errors of the nearest calibration rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtritc._model.auto.conformal import check_coverage, warn_too_few
from mtritc._model.form import FittedForm
from mtritc._model.neighbors import Neighbors, known_mean
from mtritc._model.terms import Terms
from mtritc._util.types import Array

# These are part of the format.
_NEIGHBORS = 20
_FLOOR, _DISTANCE_WEIGHT = 0.02, 0.2


@dataclass(frozen=True, eq=False)
class Calibration:
    """An interval is a row's scale times a quantile of the scores: see docs/model-file.md."""

    terms: Terms  # the kernel whose distance is used
    rows: Array
    errors: Array  # rows × targets, in standard units; NaN where the target was unknown
    usual_distance: float  # the mean one from a calibration row to its neighbours
    scores: Array  # the errors over their scales, each column in order, with NaN last

    def interval(self, form: FittedForm, cells: Array, coverage: float) -> tuple[Array, Array]:
        """The low and high ends about `form.predict(cells)`."""
        check_coverage(coverage)
        middle, units = form.predict(cells), form.outputs.scale
        units = units * np.where(units > 0, self._multipliers(coverage), 0)
        radius = (units * form.in_batches(self._scales, cells, len(units))).reshape(middle.shape)
        return middle - radius, middle + radius

    def _multipliers(self, coverage: float) -> Array:
        """For each target, the ⌈(n + 1) · coverage⌉-th of its n scores, or ∞ if there is none."""
        counts = np.count_nonzero(~np.isnan(self.scores), axis=0)
        ranks = np.ceil((counts + 1) * coverage * (1 - 1e-12)).astype(np.intp)
        if (ranks > counts).any():
            warn_too_few(coverage, counts.min())
        chosen = self.scores[np.minimum(ranks, counts) - 1, np.arange(len(counts))]
        return np.where(ranks > counts, np.inf, chosen)

    def _scales(self, X: Array) -> Array:
        nearest, distances = self._neighbors.nearest(X, max(1, min(_NEIGHBORS, len(self.rows) - 1)))
        usual = known_mean(self.errors, 0.0)
        local = known_mean(self.errors[nearest.T], usual)
        remoteness = distances.mean(axis=1, keepdims=True) / self.usual_distance
        return np.sqrt(
            local**2 + np.maximum(usual, 1e-12) ** 2 * (_FLOOR + _DISTANCE_WEIGHT * remoteness**2)
        )

    @cached_property
    def _neighbors(self) -> Neighbors:
        return Neighbors(self.terms, self.rows)
