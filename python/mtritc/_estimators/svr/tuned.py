"""Support vector regression that finds its own C, ε and gamma."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mtritc._core import core
from mtritc._estimators.svr.bank import Bank, KernelList
from mtritc._estimators.svr.base import cache_bytes
from mtritc._estimators.svr.folds import Folds
from mtritc._estimators.svr.ladder import Ladder, ladder, search
from mtritc._estimators.svr.multiple import MAX_WEIGHT_STEPS, BankRegressor
from mtritc._estimators.svr.rows import DistinctRows
from mtritc._model.terms import Terms
from mtritc._util.parameters import check_choice, check_count, check_number
from mtritc._util.progress import progress_bar
from mtritc._util.types import Array
from mtritc.kernels import Kernel
from mtritc.kernels._columns import Columns
from mtritc.kernels._named import WITH_GAMMA, as_kernel

_Path: TypeAlias = "core.svr.SvrPath | core.svr.MultipleKernelPath"


class SVRCV(BankRegressor):
    """Support vector regression with C, ε and gamma chosen by cross-validation, then refitted.

    All the folds, targets and settings at one gamma share one kernel matrix, and each solve starts
    from the one before.

    Parameters
    ----------
    Cs, epsilons, gammas : the values to try. A list is tried in full. None walks a geometric
        ladder for as long as the score improves. With `standardize`, they apply to z-scores.
    kernel : a name, "precomputed", a function or an object from `mtritc.kernels`. Only "rbf",
        "laplacian", "matern" and "poly" have a gamma to tune.
    kernels : a bank as for `MultipleKernelSVR`, or "auto" for its default one. With it, that model
        is tuned, and `kernel` and `gammas` must be left alone.
    cv : a number of shuffled folds, a scikit-learn splitter, or a list of (train, test) rows.
    scoring : a scikit-learn scorer or its name. None is minus the aRRMSE.
    tol : as in `SVR`, or with `kernels` as in `MultipleKernelSVR`.
    standardize : z-scores X and y, once, on all the rows given to `fit`.
    cache_size : the MiB of kernel values that may be held. None is a third of the free memory.
    max_iter : as in `SVR` or `MultipleKernelSVR`. None is that estimator's default.
    random_state : shuffles the folds when `cv` is a number.
    verbose : shows a progress bar.

    Attributes
    ----------
    best_params_, best_score_, best_index_, cv_results_, n_splits_ : as in `GridSearchCV`.
    The others are those of `SVR` or `MultipleKernelSVR`, from the refit on all rows.
    """

    def __init__(
        self,
        *,
        Cs: ArrayLike | None = None,
        epsilons: ArrayLike | None = None,
        gammas: ArrayLike | None = None,
        kernel: Any = "rbf",
        kernels: Sequence[Any] | str | None = None,
        cv: Any = 5,
        scoring: Any = None,
        tol: float = 1e-3,
        standardize: bool = True,
        cache_size: float | None = None,
        max_iter: int | None = None,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.Cs = Cs
        self.epsilons = epsilons
        self.gammas = gammas
        self.kernel = kernel
        self.kernels = kernels
        self.cv = cv
        self.scoring = scoring
        self.tol = tol
        self.standardize = standardize
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> "SVRCV":
        """Tunes and fits. `groups` is for a splitter that needs it."""
        check_choice("standardize", self.standardize, (True, False))
        if self.gammas is not None and not self._tunes_gamma():
            raise ValueError(f"gammas needs a kernel among {', '.join(map(repr, WITH_GAMMA))}.")
        if self.kernels is not None and not (isinstance(self.kernel, str) and self.kernel == "rbf"):
            raise ValueError("Give either kernel or kernels, not both.")
        for name in ("kernels_", "kernel_weights_", "kernel_scales_", "duality_gap_"):
            self.__dict__.pop(name, None)  # from an earlier fit with a bank
        data, kernel = self._read(X, y, sample_weight)
        rows = DistinctRows(data, kernel, self.standardize)
        folds = Folds(rows, self.cv, groups, self.scoring, self.random_state)

        if isinstance(kernel, KernelList):
            self._fit_multiple(rows, folds, Bank(kernel, rows, normalize=True))
        else:
            self._fit_single(rows, folds, kernel.terms(rows.columns))
        return self

    def _fit_multiple(self, rows: DistinctRows, folds: Folds, bank: Bank) -> None:
        options = self._options(looser=10)  # held-out errors settle long before the gap does
        self._tune(rows, folds, None, lambda _: bank.path(folds.weights, options))
        self._fit_bank(rows, bank, self._options(), **self.best_params_)

    def _fit_single(self, rows: DistinctRows, folds: Folds, default: Terms) -> None:
        def terms(gamma: float | None) -> Terms:
            return default if gamma is None else as_kernel(self.kernel, gamma).terms(rows.columns)

        def path(gamma: float | None, weights: Array, reused: bool) -> core.svr.SvrPath:
            gram = rows.gram(terms(gamma))
            return core.svr.SvrPath(gram, rows.Y, weights, self._options(), reused)

        gammas = None
        if self._tunes_gamma():
            gammas = ladder("gammas", self.gammas, default[0].factors[0].gamma, 2, range(-12, 9))
        self._tune(rows, folds, gammas, lambda gamma: path(gamma, folds.weights, reused=True))
        best = self.best_params_
        refit = path(best.get("gamma"), rows.weights[None], reused=False)
        (fit,) = refit.solve(best["C"], best["epsilon"])
        self._keep_solution(rows, terms(best.get("gamma")), fit)

    def _tune(
        self,
        rows: DistinctRows,
        folds: Folds,
        gammas: Ladder | None,
        make_path: Callable[[float | None], _Path],
    ) -> None:
        """Sets `cv_results_`, and the best of them."""
        spread = float(Columns(rows.Y, rows.weights).deviations.mean()) or 1.0
        Cs = ladder("Cs", self.Cs, spread, 3, range(-6, 9))
        epsilons = ladder("epsilons", self.epsilons, 0.1 * spread, 3, range(-4, 3), zero=True)
        paths: dict[float, _Path] = {}
        with progress_bar(self.verbose, "SVRCV", " settings") as advance:

            def score(gamma: float, C: float, epsilon: float) -> float:
                width = {} if gammas is None else {"gamma": gamma}
                if gamma not in paths:
                    paths.clear()  # free the last matrix first
                    paths[gamma] = make_path(width.get("gamma"))
                fits = paths[gamma].solve(C, epsilon)
                advance(1)
                return folds.score({"C": C, "epsilon": epsilon} | width, fits)

            search(gammas or Ladder([0], True), Cs, epsilons, score)
        self.cv_results_, self.n_splits_ = folds.table(), len(folds.weights)
        self.best_index_ = int(np.argmin(self.cv_results_["rank_test_score"]))
        self.best_params_: dict[str, float] = self.cv_results_["params"][self.best_index_]
        self.best_score_ = float(self.cv_results_["mean_test_score"][self.best_index_])

    def _options(self, looser: float = 1) -> core.svr.PathOptions:
        max_iter = -1 if self.kernels is None else MAX_WEIGHT_STEPS
        if self.max_iter is not None:
            max_iter = check_count("max_iter", self.max_iter)
        tol = looser * check_number("tol", self.tol)
        return core.svr.PathOptions(tol, max_iter, cache_bytes(self.cache_size))

    def _tunes_gamma(self) -> bool:
        return self.kernels is None and isinstance(self.kernel, str) and self.kernel in WITH_GAMMA

    def _kernel(self) -> Kernel:
        if self.kernels is None:
            return as_kernel(self.kernel)
        automatic = isinstance(self.kernels, str) and self.kernels == "auto"
        return KernelList(None if automatic else self.kernels)
