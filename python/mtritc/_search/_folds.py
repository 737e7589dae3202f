"""Held-out predictions for many candidates on one split."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import _safe_indexing

from mtritc._base import KernelRegressor
from mtritc._isa import core
from mtritc._latent import LatentRegressor
from mtritc._path import EXACT_ROWS, Graphs, Options, PathSolver
from mtritc._training import Training
from mtritc._types import Array, Indices
from mtritc._validation import Data
from mtritc.kernels import Kernel

_LEAST_RIDGE = 1e-7  # an adaptive search stops here, since float64 could not refit much weaker ones
_KEEP_ROWS = 2500  # up to this size, every fold keeps its kernel matrix between calls


class RefitFold:
    """For any of our estimators: one fit for each candidate, on the user's own X."""

    def __init__(self, X: Any, data: Data, train: Indices, test: Indices, pairwise: bool) -> None:
        if pairwise:
            self._X, self._X_test = (np.asarray(X)[np.ix_(rows, train)] for rows in (train, test))
        else:
            table = X if hasattr(X, "columns") else data.X
            self._X, self._X_test = (_safe_indexing(table, rows) for rows in (train, test))
        self._train = data.rows(train)

    def predict(self, models: Sequence[KernelRegressor]) -> Iterator[Array | None]:
        """Each model's predictions, in order."""
        weights = self._train.weights
        extra = {} if np.all(weights == 1) else {"sample_weight": weights}
        for model in models:
            with warnings.catch_warnings():
                warnings.simplefilter(
                    "ignore", ConvergenceWarning
                )  # the refit warns, if it matters
                fitted = clone(model).fit(self._X, self._train.Y, **extra)
            yield fitted.predict(self._X_test)


class PathFold:
    """For the estimators on the shared solver.

    The scaling, distances and neighbours are computed once, from the training rows alone. A kernel
    matrix serves all the graph weights, and a basis all the penalties.
    """

    def __init__(
        self, data: Data, kernel: Kernel, train: Indices, test: Indices, slack: float
    ) -> None:
        self._train, self._X_test, self._kernel = data.rows(train), data.X[test], kernel
        self._train.Y[:, np.isnan(self._train.Y[self._train.weights > 0]).all(axis=0)] = (
            0  # unscored
        )
        self._all_rows = np.count_nonzero(data.weights)
        self._slack = slack  # multiplies the tolerance
        self._trainings: dict[bool, Training] = {}
        self._solver: tuple[object, PathSolver] | None = None

    def predict(self, models: Sequence[LatentRegressor]) -> Iterator[Array | None]:
        """Each model's predictions in order, or None where it has no minimum, or is too weak.

        Models share work when they stand next to each other.
        """
        for (kernel_key, graphs, _), group in groupby(models, key=self._path_key):
            path = list(group)
            options = path[0]._options()
            if options.solver == "auto" and self._all_rows > EXACT_ROWS:  # as the refit will
                options = replace(options, solver="nystrom")
            solver = self._path_solver(kernel_key, path[0])
            penalties = [model._penalty(solver.training) for model in path]
            try:
                fits = solver.fit(
                    penalties, graphs, replace(options, tol=self._slack * options.tol)
                )
            except core.IndefiniteLoss:
                yield from [None] * len(path)
                continue
            coef = np.hstack([fit.B for fit in fits])
            form = solver.training.form(solver.terms, coef, centers=solver.centers(options))
            ends = np.cumsum([fit.U.shape[1] for fit in fits])
            latent = form.in_batches(form.components[0].latent, self._X_test, int(ends[-1]))
            parts = np.split(latent, ends[:-1], axis=1)
            for fit, penalty, columns in zip(fits, penalties, parts, strict=True):
                beyond = self._slack > 1 and solver.weakest_ridge(fit, penalty) < _LEAST_RIDGE
                predictions = form.outputs.invert(np.einsum("ik,qk->iq", columns, fit.U))
                yield None if beyond else predictions
        if len(self._train.X) > _KEEP_ROWS:
            self._solver = None

    @staticmethod
    def _path_key(model: LatentRegressor) -> tuple[object, Graphs, Options]:
        kernel = model.standardize, id(model.kernel), np.asarray(model.gamma).tolist()
        return kernel, model._graphs(), replace(model._options(), seed=0)

    def _path_solver(self, key: object, model: LatentRegressor) -> PathSolver:
        if self._solver is None or self._solver[0] != key:
            self._solver = None  # free the last matrix first
            if model.standardize not in self._trainings:
                training = Training(self._train, self._kernel, model.standardize)
                self._trainings[model.standardize] = training
            training = self._trainings[model.standardize]
            kernel = self._kernel if model._is_precomputed() else model._kernel()
            self._solver = key, PathSolver(training, kernel.terms(training.columns))
        return self._solver[1]
