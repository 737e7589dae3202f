"""What the three support vector estimators share: their fitted attributes and their warnings."""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from mtritc._core import core
from mtritc._estimators.base import KernelRegressor
from mtritc._estimators.svr.rows import DistinctRows
from mtritc._model.form import Component, FittedForm
from mtritc._model.terms import Terms
from mtritc._util.memory import available_bytes
from mtritc._util.parameters import check_number
from mtritc.kernels import Kernel
from mtritc.kernels._columns import Columns


class Settled(Kernel):
    """A kernel whose widths and columns were settled on the training rows."""

    def __init__(self, settled: Terms) -> None:
        self.settled = settled

    def terms(self, data: Columns) -> Terms:
        return self.settled


def cache_bytes(cache_size: float | None) -> float:
    """`cache_size` is in MiB, and None is a third of the free memory."""
    if cache_size is None:
        return available_bytes() / 3
    wanted = check_number("cache_size", cache_size) * 2**20
    return wanted if wanted <= 2**28 else min(wanted, available_bytes())


class SupportVectorRegressor(KernelRegressor):
    """A subclass's `fit` hands its solution to `_keep_solution`."""

    tol: float

    @property
    def kernel_(self) -> Kernel:
        """The fitted kernel, to be called on rows in the units of `support_vectors_`."""
        check_is_fitted(self)
        if self._is_precomputed():
            raise AttributeError("There is no kernel_ with a precomputed kernel.")
        return Settled(self.form_.components[0].terms)

    def _keep_solution(self, rows: DistinctRows, terms: Terms, fit: core.svr.Fit) -> None:
        beta = rows.spread(fit.beta)
        self.support_ = np.flatnonzero(beta.any(axis=0)).astype(np.int32)
        self.dual_coef_, self.intercept_ = beta[:, self.support_], np.array(fit.intercept)
        self.n_support_ = np.array([len(self.support_)], np.int32)
        self.shape_fit_ = (len(rows.given.X), self.n_features_in_)
        self.fit_status_ = int(fit.stop != core.svr.Stop.converged)
        self.n_iter_ = max(fit.iterations)
        self.x_mean_, self.x_scale_ = rows.inputs.mean, rows.inputs.scale
        self.y_mean_, self.y_scale_ = rows.outputs.mean, rows.outputs.scale

        centers = rows.X[rows.position[self.support_]]
        self.support_vectors_ = np.empty((0, 0)) if self._is_precomputed() else centers
        component = Component(terms, centers, self.dual_coef_.T)
        outputs = replace(rows.outputs, mean=rows.outputs.invert(self.intercept_))
        self._keep(FittedForm(rows.inputs, (component,), outputs, rows.flat))
        if fit.stop != core.svr.Stop.converged:
            reason = (
                "it ran out of iterations. Raise max_iter"
                if fit.stop == core.svr.Stop.iteration_limit
                else "rounding errors are larger than that. Raise tol"
            )
            warnings.warn(
                f"{type(self).__name__} did not reach tol={self.tol}: {reason}, lower C, or scale "
                "the data.",
                ConvergenceWarning,
                stacklevel=3,
            )
