"""What the three support vector estimators share: their fitted attributes and their warnings."""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from mtritc._core import core
from mtritc._estimators.base import KernelRegressor
from mtritc._estimators.svr.rows import DistinctRows
from mtritc._model.form import Component, FittedForm
from mtritc._model.terms import Terms
from mtritc._util.memory import available_bytes
from mtritc._util.parameters import check_number

_SMALL_CACHE = 2**28  # bytes. It is taken on trust: asking the system takes as long as a small fit.


def cache_bytes(cache_size: float | None) -> float:
    """`cache_size` is in MiB, and None is a third of the free memory."""
    if cache_size is None:
        return available_bytes() / 3
    wanted = check_number("cache_size", cache_size) * 2**20
    return wanted if wanted <= _SMALL_CACHE else min(wanted, available_bytes())


class SupportVectorRegressor(KernelRegressor):
    """A subclass's `fit` hands its solution to `_keep_solution`."""

    tol: float

    def _keep_solution(self, rows: DistinctRows, terms: Terms, fit: core.svr.Fit) -> None:
        beta = rows.share_out(fit.beta)
        self.support_ = np.flatnonzero(beta.any(axis=0)).astype(np.int32)
        self.dual_coef_, self.intercept_ = beta[:, self.support_], np.array(fit.intercept)
        self.n_support_ = np.array([len(self.support_)], np.int32)
        self.shape_fit_ = (len(rows.given.X), self.n_features_in_)
        self.fit_status_ = int(fit.stop != core.svr.Stop.converged)
        self.n_iter_ = max(fit.iterations)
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
