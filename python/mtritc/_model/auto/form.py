"""Everything that AutoMTR predicts by. Each method takes the result of `inputs.schema.read`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mtritc._model.auto.conformal import NEIGHBORS, Conformal, check_coverage
from mtritc._model.auto.domain import Domain
from mtritc._model.auto.features import Features
from mtritc._model.auto.repeats import Repeats
from mtritc._model.form import in_batches
from mtritc._model.gp.form import ProcessForm
from mtritc._model.scaling import Scaling
from mtritc._util.types import Array, Mask

# The step of a central difference, in deviations of the column. Rounding and curvature then each
# cost about 1e-6 of a slope, even where the model interpolates.
_STEP = 1e-4


@dataclass(frozen=True, eq=False)
class AutoForm:
    """The members' weighted sum, kept within the targets' bounds."""

    processes: ProcessForm
    bounds: Array  # 2 × targets: the floors and the ceilings, in the user's units, or ±∞
    conformal: Conformal
    domain: Domain
    repeats: Repeats | None

    @property
    def inputs(self) -> Features:
        """What takes the table's cells to the members."""
        assert isinstance(self.processes.inputs, Features)
        return self.processes.inputs

    @property
    def outputs(self) -> Scaling:
        """What takes the members' sum to the user's units."""
        return self.processes.outputs

    def predict(self, X: Array) -> Array:
        """The targets."""

        def targets(cells: Array) -> Array:
            mean = self.processes.mean(self.inputs.apply(cells))
            return self._bounded(self._remembered(cells, mean))

        return self.processes.shaped(self._in_batches(targets, X))

    def predict_std(self, X: Array) -> tuple[Array, Array]:
        """The targets, and the standard deviations of new measurements of them."""
        targets, deviations = self.predict_with(X, std=True)
        return targets, deviations

    def predict_interval(self, X: Array, coverage: float, joint: bool) -> tuple[Array, Array]:
        """The low and high ends."""
        check_coverage(coverage)
        _, low, high = self.predict_with(X, coverage=coverage, joint=joint)
        return low, high

    def predict_with(
        self, X: Array, std: bool = False, coverage: float | None = None, joint: bool = False
    ) -> list[Array]:
        """In one pass: the targets, their deviations if `std`, and both ends for a `coverage`."""
        if coverage is not None:
            tails = self.conformal.tails(coverage, joint, self.outputs.scale > 0)
            unbounded = np.isinf(tails.high)
            low, high = np.where(unbounded, 0, [tails.low, tails.high])
            tails = replace(tails, low=low, high=high)

        def parts(cells: Array) -> Array:
            rows, mean, variance = self._moments(cells)
            remembered = self._remembered(cells, mean)
            found = [self._bounded(remembered)]
            if std:
                found.append(self.outputs.scale * self.conformal.deviation(rows, mean, variance))
            if coverage is not None:
                ends = self.conformal.interval(rows, mean, variance, tails)
                found += [self._bounded(ends[..., end] + (remembered - mean)) for end in (0, 1)]
            return np.stack(found, axis=-1)

        result = self._in_batches(parts, X, 1 + std + 2 * (coverage is not None))
        if coverage is not None:
            result[:, unbounded, -2:] = self.bounds.T[unbounded]
        return list(np.moveaxis(self.processes.shaped(result), -1, 0))

    def predict_gradient(self, X: Array) -> Array:
        """Rows × targets × columns. It is NaN for a blank cell, and a column that is no number."""
        inputs, targets = self.inputs, len(self.outputs.mean)
        numeric = np.array([column.kind == "number" for column in inputs.schema.columns])
        result = np.zeros((len(X), targets, X.shape[1]))
        measures = np.flatnonzero(numeric[inputs.sources])

        def slopes(pairs: Array) -> Array:
            """For (row, measure) pairs. The step is taken in z-scores, so no offset rounds it."""
            row, measure = pairs.T.astype(np.intp)
            moved = np.tile(inputs.apply(X[row[0] : row[-1] + 1])[row - row[0]], (2, 1, 1))
            moved[:, np.arange(len(row)), measure] += [[_STEP], [-_STEP]]
            above, below = (self._bounded(self.processes.mean(rows)) for rows in moved)
            return (above - below) / (2 * _STEP * inputs.scaling.scale[measure, None])

        pairs = np.column_stack(
            [np.repeat(np.arange(len(X)), len(measures)), np.tile(measures, len(X))]
        )
        found = self._in_batches(slopes, pairs).reshape(len(X), len(measures), targets)
        result[:, :, inputs.sources[measures]] = found.transpose(0, 2, 1)
        return np.where((numeric & ~np.isnan(X))[:, None], result, np.nan)

    def in_domain(self, X: Array) -> Mask:
        """One boolean for each row."""
        inside = in_batches(lambda cells: self.domain.contains(self.inputs.apply(cells)), X, ())
        return inside.astype(bool) & ~self.inputs.has_third_label(X)

    def _moments(self, cells: Array) -> tuple[Array, Array, Array]:
        """The rows, and the targets' mean and variance. That allows for what a blank might hold."""
        rows = self.inputs.apply(cells)
        mean, variance = self.processes.moments(rows)
        which, draws = self.inputs.alternatives(cells, rows)
        for draw in draws if len(which) else ():
            variance[which] += (self.processes.mean(draw) - mean[which]) ** 2 / len(draws)
        return rows, mean, variance

    def _remembered(self, cells: Array, mean: Array) -> Array:
        return mean if self.repeats is None else self.repeats.adjust(cells, mean)

    def _bounded(self, standardized: Array) -> Array:
        return np.clip(self.outputs.invert(standardized), *self.bounds)

    def _in_batches(self, function: Callable[[Array], Array], X: Array, *axes: int) -> Array:
        targets = len(self.outputs.mean)
        width = max(self.processes.width, targets * (NEIGHBORS if axes else 1))
        return in_batches(function, X, (targets, *axes), width)
