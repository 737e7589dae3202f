"""Nyström's method as a sum over partitions: cpp/fit/sums.hpp, on Dask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator

from mtritc._core import core
from mtritc._dask.collections import blocks
from mtritc._dask.partitions import Partitions
from mtritc._dask.training import PartitionedTraining
from mtritc._frames.validation import Data
from mtritc._model.scaling import Scaling
from mtritc._model.terms import Terms, gram, gram_for_rows
from mtritc._solve.path import Graphs, Options, Penalty, Solved, choose_solver
from mtritc._solve.training import Training
from mtritc._util.memory import available_bytes
from mtritc._util.types import Array, Indices
from mtritc.kernels import Kernel, Precomputed

_Sums: TypeAlias = tuple[Array | float, ...]  # only the core reads them


@dataclass(frozen=True, eq=False)
class PartitionedRows:
    """As Rows. A fold's scaling, landmarks and graphs come from its own partitions alone."""

    partitions: Partitions
    kernel: Kernel
    count: int  # of X's partitions, with the empty ones
    _trainings: dict[tuple[bool, int], PartitionedTraining] = field(default_factory=dict)

    @classmethod
    def read(
        cls, owner: BaseEstimator, X: Any, y: Any, weights: Any, kernel: Kernel | None, solver: str
    ) -> "PartitionedRows":
        """Records the features on `owner`. No `kernel` means that X holds its values."""
        if solver in ("direct", "lanczos", "regions"):
            raise ValueError(
                f"solver={solver!r} needs all the rows in memory. On Dask, choose 'nystrom'."
            )
        if kernel is None or _has_table(kernel):
            raise ValueError("A precomputed kernel spans all the rows, so Dask cannot use it.")
        return cls(Partitions.read(owner, X, y, weights), kernel, len(blocks(X)))

    def select(self, numbers: Indices) -> "PartitionedRows":
        """Some of the partitions."""
        return PartitionedRows(self.partitions.select(numbers), self.kernel, self.count)

    def training(self, standardize: bool, options: Options) -> PartitionedTraining:
        """One draw of the landmarks serves all candidates."""
        key = standardize, options.n_landmarks
        if key not in self._trainings:
            self._trainings[key] = PartitionedTraining(
                self.partitions, self.kernel, key[0], options
            )
        return self._trainings[key]

    def path_solver(self, kernel: Kernel, standardize: bool, options: Options) -> "PartitionedPath":
        """The shared solver, on this kernel."""
        training = self.training(standardize, options)
        return PartitionedPath(training, kernel.terms(training.columns))


def _has_table(kernel: Kernel) -> bool:
    return isinstance(kernel, Precomputed) or any(map(_has_table, kernel.parts()))


@dataclass(frozen=True, eq=False)
class _PartitionSums:
    """All that a worker needs, beside its rows. The neighbours are found among those alone."""

    inputs: Scaling
    outputs: Scaling
    kernel: Kernel
    terms: Terms
    landmarks: Array
    factor: tuple[Array, list[int]]
    graphs: Graphs
    rows: int
    factor_sum: Array

    def __call__(self, data: Data) -> _Sums:
        scaled = replace(data, X=self.inputs.apply(data.X), Y=self.outputs.apply(data.Y))
        own = Training(scaled, self.kernel, standardize=False)
        totals = core.TargetTotals(self.rows, self.factor_sum)
        loss = self.graphs.loss(own, self.terms, exact=False, totals=totals)
        landmarks, X = gram_for_rows(self.terms, self.landmarks, own.X)
        return core.partition_sums(landmarks, self.factor, X, loss, own.Y)


class PartitionedPath:
    """As PathSolver. The sums for the last graphs are kept, so more penalties cost no pass."""

    def __init__(self, training: PartitionedTraining, terms: Terms) -> None:
        self.training, self.terms = training, terms
        count, targets = training.Y.shape
        choose_solver(
            Options("nystrom", n_landmarks=count), count, targets, False, available_bytes()
        )
        self._landmarks = gram(terms, training.X)
        self.ridge_unit = self._landmarks.diagonal().mean() * training.weights[0]
        self._factor = core.landmark_factor(self._landmarks)  # the one that every worker gets
        self._sums: dict[Graphs, _Sums] = {}

    def exact_workspace(self, options: Options) -> None:
        """There is none: no process holds all the rows."""

    def fit(
        self,
        penalties: Sequence[Penalty],
        graphs: Graphs,
        options: Options,
        progress: Callable[[int], object] | None = None,
    ) -> Solved:
        """One fit for each penalty. As in memory, each row is a step."""
        training = self.training
        if graphs not in self._sums:
            job = _PartitionSums(
                training.inputs,
                training.outputs,
                training.kernel,
                self.terms,
                training.X,
                self._factor,
                graphs,
                len(training.weights),
                np.asarray(training.factor_sums[graphs.target_graph]),
            )
            self._sums = {graphs: training.partitions.sum(job)}
        if progress is not None:
            progress(len(training.weights))
        compiled = [core.Penalty(*penalty) for penalty in penalties]
        settings = options.compiled("nystrom", len(training.weights), training.Y.shape[1])
        fits = core.fit_sums(self._landmarks, self._factor, self._sums[graphs], compiled, settings)
        return Solved(fits, "nystrom")
