"""Support vector regression that finds its own C, ε and gamma."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import ParameterGrid

from mtritc._core import core
from mtritc._estimators.svr.bank import Bank, KernelList
from mtritc._estimators.svr.base import cache_bytes
from mtritc._estimators.svr.multiple import MAX_WEIGHT_STEPS, BankRegressor
from mtritc._estimators.svr.rows import DistinctRows
from mtritc._estimators.tunable import Axis
from mtritc._model.terms import Terms
from mtritc._solve.rows import Rows
from mtritc._tuning.coordinate import WARM_STARTS, CoordinateSearch, Params
from mtritc._tuning.fold import Fold, make_folds
from mtritc._tuning.results import Results
from mtritc._util.parameters import check_choice, check_count, check_number
from mtritc._util.progress import progress_bar
from mtritc._util.types import Array
from mtritc.kernels import Kernel
from mtritc.kernels._columns import Columns
from mtritc.kernels._named import as_kernel, has_gamma

_Path: TypeAlias = "core.svr.SvrPath | core.svr.MultipleKernelPath"
_MakePath: TypeAlias = Callable[[float | None, Array], _Path]  # from gamma and the folds' weights

_BANK_TOLERANCE_FACTOR = 10  # in the folds, held-out errors settle long before the gap does
_C_STEPS_A_DOUBLING = 0.5  # how far the best C falls when gamma doubles


@dataclass(eq=False, repr=False)
class SVRCV(BankRegressor):
    """Support vector regression with C, ε and gamma chosen by cross-validation, then refitted.

    All the folds, targets and settings at one gamma share one kernel matrix, and each solve starts
    from the one before.

    Parameters
    ----------
    Cs, epsilons, gammas : list of float, or None
        A list is tried in full. None is searched adaptively, for as long as the score improves.
        With `standardize`, they apply to z-scores.
    kernel : str, mtritc.kernels.Kernel or callable
        A name, "precomputed", a kernel object or a function. Only "rbf", "laplacian", "matern" and
        "poly" have a gamma to tune.
    kernels : list, "auto" or None
        A bank as for `MultipleKernelSVR`, or "auto" for its default one. With it, that model is
        tuned, and `kernel` and `gammas` must be left alone.
    cv : int, splitter or list of splits
        A number gives shuffled folds, which keep `groups` or replicates whole.
    scoring : str, scorer or None
        As in scikit-learn. None is minus `mtritc.metrics.arrmse`.
    tol : float
        As in `SVR`, or with `kernels` as in `MultipleKernelSVR`.
    standardize : bool
        Z-score X and y, once, on all the rows given to `fit`.
    cache_size : float or None
        The MiB of kernel values that may be held. None is a third of the free memory.
    max_iter : int or None
        As in `SVR` or `MultipleKernelSVR`. None is that estimator's default.
    random_state : int, RandomState or None
        Seeds the shuffle.
    verbose : bool
        Show progress on stderr.

    Attributes
    ----------
    best_params_, best_score_, best_index_, cv_results_, n_splits_
        As in `GridSearchCV`. The attributes of `SVR` or `MultipleKernelSVR` are here too, from the
        refit on all the rows.
    """

    _: KW_ONLY
    Cs: ArrayLike | None = None
    epsilons: ArrayLike | None = None
    gammas: ArrayLike | None = None
    kernel: Any = "rbf"
    kernels: Sequence[Any] | str | None = None
    cv: Any = 5
    scoring: Any = None
    tol: float = 1e-3
    standardize: bool = True
    cache_size: float | None = None
    max_iter: int | None = None
    random_state: Any = 0
    verbose: bool = False

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> "SVRCV":
        """Tunes and fits. The rows of each of `groups` stay in one fold."""
        check_choice("standardize", self.standardize, (True, False))
        if self.gammas is not None and not (self.kernels is None and has_gamma(self.kernel)):
            raise ValueError("gammas needs a kernel that is given by name, and is not 'linear'.")
        if self.kernels is not None and not (isinstance(self.kernel, str) and self.kernel == "rbf"):
            raise ValueError("Give either kernel or kernels, not both.")
        for name in ("kernels_", "kernel_weights_", "kernel_scales_", "duality_gap_"):
            self.__dict__.pop(name, None)  # from an earlier fit with a bank
        data, kernel = self._read(X, y, sample_weight)
        rows = DistinctRows(data, kernel, self.standardize)
        folds = make_folds(Rows(data, kernel), self.cv, groups, self.scoring, self.random_state)

        if isinstance(kernel, KernelList):
            bank, rough = Bank(kernel, rows, normalize=True), self._options(_BANK_TOLERANCE_FACTOR)
            self._tune(rows, folds, {}, lambda _, weights: bank.path(weights, rough))
            self._fit_bank(rows, bank, self._options(), **self.best_params_)
        else:
            self._fit_single(rows, folds, kernel.terms(rows.columns))
        return self

    def _fit_single(self, rows: DistinctRows, folds: list[Fold], default: Terms) -> None:
        def terms(gamma: float | None) -> Terms:
            return default if gamma is None else as_kernel(self.kernel, gamma).terms(rows.columns)

        def path(gamma: float | None, weights: Array, reused: bool = True) -> core.svr.SvrPath:
            gram = rows.gram(terms(gamma))
            return core.svr.SvrPath(gram, rows.Y, weights, self._options(), reused)

        self._tune(rows, folds, self._kernel_axes(rows), path)
        best = self.best_params_
        refit = path(best.get("gamma"), rows.weights[None], reused=False)
        (fit,) = refit.solve(best["C"], best["epsilon"])
        self._keep_solution(rows, terms(best.get("gamma")), fit)

    def _tune(
        self, rows: DistinctRows, folds: list[Fold], axes: dict[str, Axis], make_path: _MakePath
    ) -> None:
        """Sets `cv_results_`, and the best of them."""
        deviation = float(Columns(rows.Y, rows.weights).deviations.mean()) or 1.0
        # A long stride to a wide kernel would call for a huge C, which takes longest to solve.
        axes = {
            name: replace(axis, coupling=_C_STEPS_A_DOUBLING, stride=1)
            for name, axis in axes.items()
        }
        usual_C = deviation / float(np.median(rows.weights))  # a weight multiplies C
        axes |= {"C": Axis(usual_C, 1 / 3, 8), "epsilon": Axis(0.1 * deviation, 3.0, 4, stride=1)}
        given = {"gamma": self.gammas, "C": self.Cs, "epsilon": self.epsilons}
        lists = {name: _checked(name, v) for name, v in given.items() if v is not None}
        axes = {name: axis for name, axis in axes.items() if name not in lists}
        # The best C differs by far between gammas, so each listed one has a search of its own.
        widths = [{"gamma": [gamma]} for gamma in lists.pop("gamma", [])] or [{}]
        with progress_bar(self.verbose, "SVRCV", " settings") as advance:
            results = Results(_CrossValidation(rows, folds, make_path, advance))
            for width in widths:
                listed = list(ParameterGrid(lists | width))
                CoordinateSearch(axes, "C", listed, results.score, WARM_STARTS).run()
        self.__dict__.update(results.attributes(results.ranking()[0]))

    def _options(self, tolerance_factor: float = 1) -> core.svr.PathOptions:
        max_iter = -1 if self.kernels is None else MAX_WEIGHT_STEPS
        if self.max_iter is not None:
            max_iter = check_count("max_iter", self.max_iter)
        tol = tolerance_factor * check_number("tol", self.tol)
        return core.svr.PathOptions(tol, max_iter, cache_bytes(self.cache_size))

    def _kernel(self) -> Kernel:
        if self.kernels is None:
            return as_kernel(self.kernel)
        automatic = isinstance(self.kernels, str) and self.kernels == "auto"
        return KernelList(None if automatic else self.kernels)


def _checked(name: str, given: ArrayLike) -> list[float]:
    listed = np.ravel(np.asarray(given, dtype=object))
    if listed.size == 0:
        raise ValueError(f"{name}s must not be empty. None lets the search choose.")
    return sorted({check_number(f"Each of {name}s", v, zero=name == "epsilon") for v in listed})


class _CrossValidation:
    """Solves all the folds at once: a fold is a row of weights, with 0 on its test rows."""

    def __init__(
        self,
        rows: DistinctRows,
        folds: list[Fold],
        make_path: _MakePath,
        advance: Callable[[int], object],
    ) -> None:
        self._rows, self._folds, self._make_path, self._advance = rows, folds, make_path, advance
        self._weights = np.array([rows.weights_of(fold.split.train) for fold in folds])
        self._paths: dict[float | None, _Path] = {}

    def __call__(self, candidates: list[Params]) -> Array:
        """C rises, and ε goes up and down in turn, so each solve starts next to the one before."""
        Cs = sorted({params["C"] for params in candidates})
        places = [(p["C"], p["epsilon"] * (-1) ** Cs.index(p["C"])) for p in candidates]
        scores = np.empty((len(candidates), len(self._folds)))
        for i in sorted(range(len(candidates)), key=places.__getitem__):
            scores[i] = self._scores(**candidates[i])
            self._advance(1)
        return scores

    def _scores(self, C: float, epsilon: float, gamma: float | None = None) -> list[float]:
        if gamma not in self._paths:
            self._paths.clear()  # free the last matrix first
            self._paths[gamma] = self._make_path(gamma, self._weights)
        return list(map(self._score, self._folds, self._paths[gamma].solve(C, epsilon)))

    def _score(self, fold: Fold, fit: core.svr.Fit) -> float:
        """The test rows' predictions come with the solution."""
        held_out = fit.predictions.T[self._rows.position[fold.split.test]]
        return fold.score(lambda X: [self._rows.outputs.invert(held_out)])[0]
