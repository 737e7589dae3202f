"""Training rows in memory. mtritc._dask.rows has the same for partitions."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from mtritc._core import core
from mtritc._frames.validation import Data
from mtritc._model.form import FittedForm
from mtritc._solve.path import Options, PathSolver
from mtritc._solve.training import Training
from mtritc._util.types import Array, Indices
from mtritc.kernels import Kernel

Predictor: TypeAlias = Callable[[Array], Iterable[Array]]  # X to several models' targets


def predict_alone(form: FittedForm, X: Array) -> list[Array]:
    """With `form` bound, the Predictor of that one model."""
    return [form.predict(X).reshape(len(X), -1)]


@dataclass(frozen=True, eq=False)
class PathForm:
    """A Predictor. `form` has all the fits' B side by side, so one pass over the kernel serves."""

    form: FittedForm
    structures: Sequence[Array]
    intercepts: Sequence[Array]

    @classmethod
    def of(cls, form: FittedForm, fits: Collection[core.Fit]) -> "PathForm":
        """For the fits whose B are in `form`."""
        return cls(form, [np.array(fit.U) for fit in fits], [fit.intercept for fit in fits])

    def __call__(self, X: Array) -> Iterator[Array]:
        (component,) = self.form.components
        latent = self.form.in_batches(component.latent, X, component.coef.shape[1])
        ends = np.cumsum([U.shape[1] for U in self.structures])
        parts = np.split(latent, ends[:-1], axis=1)
        for columns, U, intercept in zip(parts, self.structures, self.intercepts, strict=True):
            yield self.form.outputs.invert(core.row_products(columns, U) + intercept)


@dataclass(frozen=True, eq=False)
class Rows:
    """Checked data. Its scaling, distances and neighbours are computed once, for every kernel."""

    data: Data
    kernel: Kernel
    stands_for: int = 0  # in a fold, how many rows the final fit will have
    _trainings: dict[bool, Training] = field(default_factory=dict)

    def select(self, numbers: Indices) -> "Rows":
        """A fold's training rows. A target that is unknown in them all is 0, and is not scored."""
        part = self.data.rows(numbers)
        Y = np.where(np.isnan(part.Y[part.weights > 0]).all(axis=0), 0.0, part.Y)
        return Rows(replace(part, Y=Y), self.kernel, int(np.count_nonzero(self.data.weights)))

    def training(self, standardize: bool, options: Options | None = None) -> Training:
        """As the solvers see them. Only partitions need the `options`, to fetch their landmarks."""
        if standardize not in self._trainings:
            self._trainings[standardize] = Training(self.data, self.kernel, standardize)
            self._trainings[standardize].stands_for = self.stands_for
        return self._trainings[standardize]

    def path_solver(self, kernel: Kernel, standardize: bool, options: Options) -> PathSolver:
        """The shared solver, on this kernel."""
        training = self.training(standardize)
        return PathSolver(training, kernel.terms(training.columns))
