"""Gaussian process regression."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from mtritc._estimators.posterior import PosteriorMixin
from mtritc._frames.validation import Data, check_fit_data, check_predict_data
from mtritc._gp.plain import default_terms, fit_plain
from mtritc._model.gp.form import ProcessForm
from mtritc._solve.distinct import distinct_rows
from mtritc._solve.training import Training
from mtritc._util.parameters import check_choice, check_count, check_number, check_seed
from mtritc._util.progress import progress_bar
from mtritc._util.threads import serial_blas
from mtritc._util.types import Array
from mtritc.kernels import RBF, Kernel
from mtritc.kernels._named import as_kernel, is_precomputed
from mtritc.kernels._public import public_kernel


class GaussianProcess(PosteriorMixin, BaseEstimator):
    """A Gaussian process that learns its kernel and its noise by the marginal likelihood.

    All the targets share them. Deviations, covariances and samples are those of new measurements,
    noise included.

    Parameters
    ----------
    kernel : mtritc.kernels.Kernel, str or None
        Where the learning starts. Each term's weight, each gamma and each coef0 is learned, and a
        gamma that is a list gives one length scale for each feature. Of a `Custom` or `Precomputed`
        kernel, only the weight is. None is an RBF plus a Matérn-3/2 kernel, which share one length
        scale for each feature.
    noise : float or None
        The variance of a row whose weight is 1, in the kernel's units. None learns it, down to
        interpolation, and 0 interpolates. No jitter is needed.
    max_iter : int
        The most L-BFGS steps. With 0, the kernel is used as it is given, and a noise of None is a
        tenth of the targets' variance.
    standardize : bool
        Z-score X and y on the training rows, and predict in y's units. If False, the prior's mean
        is zero.
    random_state : int, RandomState or None
        Seeds the Lanczos start, past 6,000 rows.
    verbose : bool
        Show progress on stderr.

    Attributes
    ----------
    kernel_ : mtritc.kernels.Kernel
        The learned kernel, as a sum of scaled products, in standardised units. `MTRITC` takes it as
        it is, and `SVR` after a StandardScaler.
    noise_ : float
        In the same units.
    log_marginal_likelihood_value_ : float
        Of the standardised targets, summed over them. Past 6,000 rows it is estimated on regions.
    n_iter_ : int
    """

    form_: ProcessForm

    def __init__(
        self,
        kernel: Any = None,
        *,
        noise: float | None = None,
        max_iter: int = 200,
        standardize: bool = True,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.noise = noise
        self.max_iter = max_iter
        self.standardize = standardize
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "GaussianProcess":
        """Fits y, a vector or a matrix in which NaN marks an unknown cell, to X.

        A row's noise is divided by its weight. Where the noise is learned, rows that are equal in
        everything count as one heavier row, and not as proof that there is no noise.
        """
        self.__dict__.pop("form_", None)
        check_choice("standardize", self.standardize, (True, False))
        steps = check_count("max_iter", self.max_iter, least=0)
        noise = None if self.noise is None else check_number("noise", self.noise, zero=True)
        seed, kernel = check_seed(self.random_state), self._kernel()
        data = check_fit_data(self, X, y, sample_weight, missing_targets=True)
        if np.count_nonzero(data.weights) < 2 and (self.standardize or steps > 0):
            raise ValueError(
                "GaussianProcess needs at least 2 rows to learn a scale, not 1 sample."
            )
        if noise is None and steps > 0:
            data = _without_copies(data)
        training = Training(data, kernel or RBF(), self.standardize)
        columns = training.columns
        terms = kernel.terms(columns) if kernel else default_terms(columns.deviations)
        with serial_blas(), progress_bar(self.verbose, "GaussianProcess", " steps") as advance:
            fit = fit_plain(training, terms, noise, steps, kernel is None, seed, advance)
        self.kernel_ = public_kernel(fit.prior.terms, data.X.shape[1])
        self.noise_, self.n_iter_ = fit.prior.noise.level, fit.steps
        self.log_marginal_likelihood_value_ = fit.log_likelihood
        self.target_names_, self.form_ = data.target_names, fit.form
        return self

    def _kernel(self) -> Kernel | None:
        if is_precomputed(self.kernel):
            raise ValueError(
                'GaussianProcess cannot take kernel="precomputed", since a variance needs the '
                "kernel between each new row and itself. Use mtritc.kernels.Precomputed."
            )
        return None if self.kernel is None else as_kernel(self.kernel)

    def _form_and_rows(self, X: ArrayLike) -> tuple[ProcessForm, Array]:
        check_is_fitted(self)
        return self.form_, check_predict_data(self, X)

    def __sklearn_is_fitted__(self) -> bool:
        return "form_" in vars(self)


def _without_copies(data: Data) -> Data:
    """Each distinct row once, in sorted order. A row with the usual number of copies weighs 1."""
    data = data.rows(np.flatnonzero(data.weights))
    first, kind = distinct_rows(np.column_stack([data.X, data.Y]))
    weights = np.bincount(kind, data.weights) * (len(first) / len(kind))
    return replace(data.rows(first), weights=weights.astype(float))
