"""Processes between the user's features and targets, for GaussianProcess and AutoMTR."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from mtritc._core import core
from mtritc._model.form import InputTransform, in_batches
from mtritc._model.gp.process import Process
from mtritc._model.scaling import Scaling
from mtritc._model.terms import has_function
from mtritc._util.memory import available_bytes
from mtritc._util.types import Array, Indices

_COVARIANCE_COPIES = 4  # rows × rows matrices that are alive beside the result
_SURELY_FITS = 1e8  # bytes. For less, asking the system would take longer than the work.


@dataclass(frozen=True, eq=False)
class Member:
    """The average of some processes, as a part of some latent variables."""

    processes: tuple[Process, ...]
    columns: Indices  # the latent variables that its outputs are
    shares: Array  # its weight in each. A variable's shares sum to 1, or to 0 if it is constant.
    doubts: Array  # its weight in their variances, which is at least its share
    scales: Array  # for each, what the processes' variance is multiplied by
    consulted: int = 1  # how many of the processes, from the first, give the variance

    def mean(self, X: Array) -> Array:
        """Rows × `columns`."""
        return self.average(Process.mean, X)

    def variance(self, X: Array) -> Array:
        """Rows × `columns`."""
        variances = [process.variance(X) for process in self.processes[: self.consulted]]
        return reduce(np.add, variances)[:, None] / len(variances) * self.scales

    def average(self, method: Callable[[Process, Array], Array], X: Array) -> Array:
        """Of what `method` gives for each process."""
        return reduce(np.add, (method(process, X) for process in self.processes)) / len(
            self.processes
        )


@dataclass(frozen=True, eq=False)
class Directions:
    """Many standardised targets as a few latent variables: Y ≈ latent · loadingsᵀ."""

    loadings: Array  # targets × latent variables
    leftover: Array  # the variance of each target that the directions leave out

    def means(self, latent: Array) -> Array:
        """The targets."""
        return core.row_products(latent, self.loadings)

    def variances(self, latent: Array) -> Array:
        """Those of the targets, from those of independent latent variables."""
        return core.row_products(latent, self.loadings**2) + self.leftover


def mix(members: list[tuple[Member, Array, Array]], shape: tuple[int, int]) -> tuple[Array, Array]:
    """The mean and variance of a mixture, from each member's. Disagreement adds to the variance."""
    mean, variance = np.zeros(shape), np.zeros(shape)
    for member, own, _ in members:
        mean[:, member.columns] += member.shares * own
    for member, own, uncertainty in members:
        disagreement = (own - mean[:, member.columns]) ** 2
        variance[:, member.columns] += member.doubts * (uncertainty + disagreement)
    return mean, variance


@dataclass(frozen=True, eq=False)
class ProcessForm:
    """inputs → members → directions → outputs. Without directions, each target is a variable."""

    inputs: InputTransform
    members: tuple[Member, ...]
    directions: Directions | None
    outputs: Scaling
    flat: bool = False  # predictions are a vector

    def predict(self, X: Array) -> Array:
        """The targets, in the user's units."""
        return self.shaped(self._of_rows(lambda rows: self.outputs.invert(self.mean(rows)), X))

    def predict_std(self, X: Array) -> tuple[Array, Array]:
        """The targets, and the standard deviations of new measurements of them."""

        def both(rows: Array) -> Array:
            mean, variance = self.moments(rows)
            return np.stack([self.outputs.invert(mean), self.outputs.scale * variance**0.5], -1)

        result = self.shaped(self._of_rows(both, X, 2))
        return result[..., 0], result[..., 1]

    def predict_cov(self, X: Array) -> Array:
        """Rows × rows × targets: the covariances of new measurements, or one target's matrix."""
        targets = len(self.outputs.scale)
        parts = self.latent_covariances(X, targets)
        result = np.zeros((len(X), len(X), targets))
        for covariance, loadings in parts:
            result += covariance[..., None] * np.square(loadings).sum(axis=1)
        result[np.diag_indices(len(X))] += self.leftover**2
        return result[..., 0] if targets == 1 else result

    def predict_gradient(self, X: Array) -> Array:
        """Rows × targets × features, in the user's units."""
        assert isinstance(self.inputs, Scaling)
        per_unit = np.outer(
            self.outputs.scale, 1 / np.where(self.inputs.scale > 0, self.inputs.scale, np.inf)
        )

        def gradient(rows: Array) -> Array:
            latent = np.zeros((len(rows), self._latent, X.shape[1]))
            for member in self.members:
                slopes = member.average(Process.gradient, rows)
                latent[:, member.columns] += member.shares[:, None] * slopes
            return per_unit * (self.directions.loadings @ latent if self.directions else latent)

        return self._of_rows(gradient, X, X.shape[1])

    def latent_covariances(self, X: Array, copies: int = 0) -> list[tuple[Array, Array]]:
        """Each member's covariance between the rows, and how the targets load on its outputs.

        The loadings are in the user's units, for outputs with just that covariance. The caller
        needs room for `copies` more such matrices.
        """
        needed = 8 * len(X) ** 2 * (len(self.members) + 2 * copies + _COVARIANCE_COPIES)
        if needed > _SURELY_FITS and needed > available_bytes():
            raise MemoryError(
                f"The covariances between {len(X):,} rows need {needed / 1e9:.1f} GB. Ask for "
                "fewer rows, or for their deviations alone."
            )
        rows, loadings = self.inputs.apply(X), np.eye(self._latent)
        if self.directions:
            loadings = self.directions.loadings
        return [
            (
                m.average(Process.covariance, rows),
                self.outputs.scale[:, None] * loadings[:, m.columns] * np.sqrt(m.shares * m.scales),
            )
            for m in self.members
        ]

    @property
    def leftover(self) -> Array:
        """The standard deviation of what no member models of each target, in the user's units."""
        return self.outputs.scale * np.sqrt(self.directions.leftover if self.directions else 0)

    def mean(self, rows: Array) -> Array:
        """The standardised targets, for rows that have been through `inputs`."""
        latent = np.zeros((len(rows), self._latent))
        for member in self.members:
            if member.shares.any():
                latent[:, member.columns] += member.shares * member.mean(rows)
        return self.directions.means(latent) if self.directions else latent

    def moments(self, rows: Array) -> tuple[Array, Array]:
        """The same, and their variances."""
        parts = [(member, member.mean(rows), member.variance(rows)) for member in self.members]
        mean, variance = mix(parts, (len(rows), self._latent))
        if self.directions:
            return self.directions.means(mean), self.directions.variances(variance)
        return mean, variance

    def shaped(self, targets: Array) -> Array:
        """Without the axis of the targets, if y had none."""
        return targets[:, 0] if self.flat else targets

    @cached_property
    def width(self) -> int:
        """The most numbers that a process holds for each row that it predicts."""
        processes = [process for member in self.members for process in member.processes]
        tabulated = [len(p.rows) for p in processes if has_function(p.prior.terms)]
        return max([0, *tabulated, *(p.prior.feature_map.width for p in processes)])

    @property
    def _latent(self) -> int:
        return self.directions.loadings.shape[1] if self.directions else len(self.outputs.mean)

    def _of_rows(self, function: Callable[[Array], Array], X: Array, *axes: int) -> Array:
        shape = (len(self.outputs.mean), *axes)
        return in_batches(lambda rows: function(self.inputs.apply(rows)), X, shape, self.width)
