"""Held-out predictions for many candidates on one split."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np

from mtritc._core import core
from mtritc._estimators.baselines.warm import WarmRegressor
from mtritc._estimators.latent import LatentRegressor
from mtritc._frames.validation import Data
from mtritc._solve.path import Options, PathSolver, Penalty, Solved
from mtritc._solve.training import Training
from mtritc._util.types import Array, Indices
from mtritc.kernels import Kernel

Tunable: TypeAlias = LatentRegressor | WarmRegressor

_LEAST_RIDGE = 1e-7  # an adaptive search stops here, since float64 could not refit much weaker ones
_KEEP_ROWS = 2500  # up to this size, every fold keeps its kernel matrix between calls


def _kernel_key(model: Tunable) -> object:
    """Equal for candidates that can share a kernel matrix."""
    params = vars(model)
    landmarks = params.get("n_landmarks")
    return model.standardize, id(params.get("kernel")), repr(params.get("gamma")), landmarks


class Fold:
    """Candidates that stand next to each other and have the same kernel share one solver.

    `slack` multiplies their tolerance. With `keep`, the last solver lasts until the next call.
    """

    def __init__(self, slack: float, keep: bool) -> None:
        self._slack, self._keep = slack, keep
        self._solvers: dict[object, Any] = {}

    def predict(self, models: Sequence[Any]) -> Iterator[Array | None]:
        """Each model's predictions in order, or None where it has no minimum, or is too weak."""
        for key, group in groupby(models, key=_kernel_key):
            alike = list(group)
            if key not in self._solvers:
                self._solvers.clear()  # free the last matrix first
                self._solvers[key] = self._set_up(alike[0])
            yield from self._predict(self._solvers[key], alike)
        if not self._keep:
            self._solvers.clear()

    def _set_up(self, model: Any) -> Any:
        raise NotImplementedError

    def _predict(self, solver: Any, models: list[Any]) -> Iterator[Array | None]:
        raise NotImplementedError


class LatentFold(Fold):
    """For the estimators on the shared solver, where one basis serves a whole path of penalties."""

    def _predict(self, solver: Any, models: list[LatentRegressor]) -> Iterator[Array | None]:
        for (graphs, _), group in groupby(
            models, key=lambda model: (model._graphs(), replace(model._options(), seed=0))
        ):
            path = list(group)
            penalties = [model._penalty(solver.training) for model in path]
            try:
                solved = solver.fit(penalties, graphs, self._options(path[0]))
            except core.IndefiniteLoss:
                yield from [None] * len(path)
            else:
                yield from self._held_out(solver, solved, penalties)

    def _options(self, model: LatentRegressor) -> Options:
        options = model._options()
        return replace(options, tol=self._slack * options.tol)

    def _held_out(
        self, solver: Any, solved: Solved, penalties: list[Penalty]
    ) -> Iterator[Array | None]:
        raise NotImplementedError


class RowFold(Fold):
    """A split of rows that are in memory. The scaling comes from its training rows alone."""

    def __init__(
        self, data: Data, kernel: Kernel, train: Indices, test: Indices, slack: float
    ) -> None:
        super().__init__(slack, keep=len(train) <= _KEEP_ROWS)
        self._train, self._X_test, self._kernel = data.rows(train), data.X[test], kernel
        self._all_rows = int(np.count_nonzero(data.weights))
        Y = self._train.Y
        Y[:, np.isnan(Y[self._train.weights > 0]).all(axis=0)] = 0  # such a target is not scored

    def _kernel_of(self, model: Tunable) -> Kernel:
        return self._kernel if model._is_precomputed() else model._kernel()


class WarmFold(RowFold):
    """For the rivals whose solver starts each fit from the one before."""

    def _set_up(self, model: WarmRegressor) -> Any:
        return model._set_up(self._train, self._kernel_of(model))

    def _predict(self, solver: Any, models: list[WarmRegressor]) -> Iterator[Array]:
        training, terms, compiled = solver
        for model in models:
            model._solve(compiled, training, self._slack)
            yield model._form(compiled, training, terms).predict(self._X_test)


class PathFold(RowFold, LatentFold):
    """The distances and neighbours are computed once, and serve every kernel."""

    def __init__(
        self, data: Data, kernel: Kernel, train: Indices, test: Indices, slack: float
    ) -> None:
        super().__init__(data, kernel, train, test, slack)
        self._trainings: dict[bool, Training] = {}

    def _set_up(self, model: LatentRegressor) -> PathSolver:
        if model.standardize not in self._trainings:
            training = Training(self._train, self._kernel, model.standardize)
            self._trainings[model.standardize] = training
        training = self._trainings[model.standardize]
        return PathSolver(training, self._kernel_of(model).terms(training.columns))

    def _options(self, model: LatentRegressor) -> Options:
        return super()._options(model).for_part_of(self._all_rows)

    def _held_out(
        self, solver: PathSolver, solved: Solved, penalties: list[Penalty]
    ) -> Iterator[Array | None]:
        form = solver.training.form(solver.terms, solved.coef(), centers=solved.centers)
        latent = form.in_batches(
            form.components[0].latent, self._X_test, form.components[0].coef.shape[1]
        )
        for fit, penalty, targets in zip(
            solved.fits, penalties, solved.targets(latent), strict=True
        ):
            longest = np.square(fit.U).sum(axis=0).max(initial=0)  # it has the weakest ridge
            beyond = (
                self._slack > 1 and penalty.lambda1 < _LEAST_RIDGE * longest * solver.ridge_unit
            )
            yield None if beyond else form.outputs.invert(targets)
