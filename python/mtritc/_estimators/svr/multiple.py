"""Support vector regression that learns the weights of several kernels."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mtritc._core import core
from mtritc._estimators.svr.bank import Bank, KernelList
from mtritc._estimators.svr.base import SupportVectorRegressor, cache_bytes
from mtritc._estimators.svr.rows import DistinctRows
from mtritc._util.parameters import check_choice, check_count, check_number
from mtritc._util.progress import progress_bar
from mtritc.kernels import Kernel

MAX_WEIGHT_STEPS = 300


class BankRegressor(SupportVectorRegressor):
    """An estimator that can end in a multiple-kernel model."""

    verbose: bool

    def _fit_bank(
        self,
        rows: DistinctRows,
        bank: Bank,
        options: core.svr.PathOptions,
        C: float,
        epsilon: float,
    ) -> None:
        path = bank.path(rows.weights[None], options)
        with progress_bar(self.verbose, type(self).__name__, " rounds") as advance:
            (fit,) = path.solve(C, epsilon, advance)
        self.kernels_, self.kernel_scales_ = bank.kernels, np.array(path.kernel_scales())
        self.kernel_weights_, self.duality_gap_ = np.array(fit.kernel_weights), fit.gap
        self._keep_solution(rows, bank.combine(self.kernel_weights_ * self.kernel_scales_), fit)


@dataclass(eq=False, repr=False)
class MultipleKernelSVR(BankRegressor):
    """SVR on the kernel Σ dₘ Kₘ, where the weights d ≥ 0, Σ d = 1 are learned with it.

    Most weights end at exactly 0, so with one kernel for each feature or source they select among
    them. Several targets share the weights.

    Parameters
    ----------
    kernels : list or None
        Objects from `mtritc.kernels`, names or functions. None builds a bank of kernels on all the
        features at several widths, and of smooth ones on single features.
    C : float
        The bound on each row's dual coefficient, before `sample_weight` multiplies it.
    epsilon : float
        Errors up to this size cost nothing. With `standardize`, it is in standard deviations.
    tol : float
        The relative duality gap at which to stop.
    standardize : bool
        Z-score X and y on the training rows, and predict in y's units.
    normalize_kernels : bool
        Scale each kernel to unit variance in its feature space, so that the weights can be
        compared.
    cache_size : float or None
        The MiB of kernel values that may be held; the others are computed again. None is a third of
        the free memory.
    max_iter : int
        The most values of d to try.
    verbose : bool
        Show progress on stderr.

    Attributes
    ----------
    kernels_, kernel_weights_
        The base kernels, and d.
    kernel_scales_ : ndarray
        What each base kernel was multiplied by. It is 0 for a constant one.
    kernel_ : mtritc.kernels.Kernel
        Their weighted sum.
    duality_gap_ : float
        A bound on the relative distance of the objective from its minimum.
    x_mean_, x_scale_, y_mean_, y_scale_ : ndarray
        The standardisation.
    support_, support_vectors_, dual_coef_, intercept_, n_support_, fit_status_, shape_fit_
        As in `SVR`, in standardised units.
    n_iter_ : int
        The number of values of d that were tried.
    """

    kernels: Sequence[Any] | None = None
    _: KW_ONLY
    C: float = 1.0
    epsilon: float = 0.1
    tol: float = 1e-3
    standardize: bool = True
    normalize_kernels: bool = True
    cache_size: float | None = None
    max_iter: int = MAX_WEIGHT_STEPS
    verbose: bool = False

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "MultipleKernelSVR":
        """Fits y, a vector or a matrix, to X."""
        C, epsilon = check_number("C", self.C), check_number("epsilon", self.epsilon, zero=True)
        check_choice("standardize", self.standardize, (True, False))
        check_choice("normalize_kernels", self.normalize_kernels, (True, False))
        options = core.svr.PathOptions(
            check_number("tol", self.tol),
            check_count("max_iter", self.max_iter),
            cache_bytes(self.cache_size),
        )
        data, kernels = self._read(X, y, sample_weight)
        assert isinstance(kernels, KernelList)
        rows = DistinctRows(data, kernels, self.standardize)
        self._fit_bank(rows, Bank(kernels, rows, bool(self.normalize_kernels)), options, C, epsilon)
        return self

    def _kernel(self) -> Kernel:
        return KernelList(self.kernels)
