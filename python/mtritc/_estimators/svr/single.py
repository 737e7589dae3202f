"""SVR, with the interface of scikit-learn's."""

from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike
from sklearn.utils import Tags, gen_batches

from mtritc._core import core
from mtritc._estimators.svr.base import SupportVectorRegressor, cache_bytes
from mtritc._estimators.svr.rows import DistinctRows
from mtritc._frames.sources import as_dense
from mtritc._model.terms import Factor, gram, single
from mtritc._util.parameters import check_choice, check_number
from mtritc._util.progress import progress_bar
from mtritc._util.types import Array
from mtritc.kernels import Kernel
from mtritc.kernels._named import as_kernel, has_gamma

_BATCH_CELLS = 2**22  # of a sparse X that are made dense at a time, to predict


def _check_whole(name: str, value: object, least: int, most: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return min(int(value), most)


@dataclass(eq=False, repr=False)
class SVR(SupportVectorRegressor):
    """ε-insensitive support vector regression: a faster `sklearn.svm.SVR` that takes a 2-D y.

    Like that one, it does not standardise X or y.

    Parameters
    ----------
    kernel : str, mtritc.kernels.Kernel or callable
        "rbf", "linear", "poly" or "polynomial", "sigmoid", "laplacian", "matern", "precomputed",
        a kernel object, or a function of two matrices.
    degree : int
        Of "poly".
    gamma : float, "scale" or "auto"
        Of a kernel given by name. "scale" is 1 / (n_features · X.var()), and "auto" 1 / n_features.
    coef0 : float
        The constant in "poly" and "sigmoid".
    tol : float
        The largest violation of optimality that may be left, in y's units, as in libsvm.
    C : float
        The bound on each row's dual coefficient, before `sample_weight` multiplies it.
    epsilon : float
        Errors up to this size cost nothing.
    shrinking : bool
        Has no effect. The solver always sets settled rows aside.
    cache_size : float
        The MiB of kernel values that may be held at one time.
    verbose : bool
        Show progress on stderr.
    max_iter : int
        The most pair steps for each target. -1 allows 10⁷ + 1000 N.

    Attributes
    ----------
    support_, support_vectors_, n_support_ : ndarray
        The rows that any target uses.
    dual_coef_ : ndarray (n_targets, n_support_vectors)
    intercept_ : ndarray (n_targets,)
    coef_ : ndarray (n_targets, n_features)
        With `kernel="linear"`.
    kernel_ : mtritc.kernels.Kernel
        The kernel, with its gamma settled.
    fit_status_ : int
        0 if `tol` was reached, and otherwise 1.
    n_iter_ : int
        The pair steps of the target that took most.
    shape_fit_ : tuple
        The shape of X.
    """

    _: KW_ONLY
    kernel: Any = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    tol: float = 1e-3
    C: float = 1.0
    epsilon: float = 0.1
    shrinking: bool = True
    cache_size: float = 200
    verbose: bool = False
    max_iter: int = -1

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "SVR":
        """Fits y, a vector or a matrix, to X. A sparse X is made dense."""
        C = check_number("C", 1e50 if np.array_equal(self.C, np.inf) else self.C)
        epsilon = check_number("epsilon", self.epsilon, zero=True)
        check_choice("shrinking", self.shrinking, (True, False))
        options = core.svr.PathOptions(
            check_number("tol", self.tol),
            _check_whole("max_iter", self.max_iter, -1, 2**62),
            cache_bytes(self.cache_size),
        )
        data, kernel = self._read(as_dense(X), y, sample_weight)
        rows = DistinctRows(data, kernel, standardize=False)
        terms = kernel.terms(rows.columns)
        if has_gamma(self.kernel):
            terms = single(self._as_in_libsvm(terms[0].factors[0], data.X))
        path = core.svr.SvrPath(gram(terms, rows.X), rows.Y, rows.weights[None], options, False)
        with progress_bar(self.verbose, "SVR", " rounds") as advance:
            (fit,) = path.solve(C, epsilon, advance)
        self._keep_solution(rows, terms, fit)
        return self

    def predict(self, X: Any) -> Array:
        """The targets for the rows of X, in y's shape."""
        predict = super().predict
        if not scipy.sparse.issparse(X) or X.ndim != 2 or 0 in X.shape:
            return predict(as_dense(X))
        X, step = X.tocsr(), max(1, _BATCH_CELLS // X.shape[1])
        return np.concatenate(
            [predict(X[rows].toarray()) for rows in gen_batches(X.shape[0], step)]
        )

    @property
    def coef_(self) -> Array:
        """The weight of each feature, with the linear kernel."""
        if not (isinstance(self.kernel, str) and self.kernel == "linear"):
            raise AttributeError("coef_ is only available when using a linear kernel")
        return self.dual_coef_ @ self.support_vectors_

    def _kernel(self) -> Kernel:
        if isinstance(self.kernel, str):
            return as_kernel(self.kernel, 1.0, indefinite=True)  # `_as_in_libsvm` sets its gamma
        return as_kernel(self.kernel, self.gamma if isinstance(self.kernel, Kernel) else "scale")

    def _as_in_libsvm(self, factor: Factor, X: Array) -> Factor:
        """With gamma, coef0 and degree, which here need not meet Mercer's condition."""
        if not (isinstance(self.coef0, Real) and np.isfinite(float(self.coef0))):
            raise ValueError(f"coef0 must be a finite number, not {self.coef0!r}.")
        if isinstance(self.gamma, str):
            check_choice("gamma", self.gamma, ("scale", "auto"))
            with np.errstate(over="ignore", invalid="ignore"):
                variance = float(X.var()) if self.gamma == "scale" else 1.0
            if not np.isfinite(variance):
                raise ValueError("The features are too large to square. Scale them.")
            gamma = 1 / (X.shape[1] * variance) if variance > 1e-300 else 1.0
        else:
            gamma = check_number("gamma", self.gamma, zero=True)
        degree = _check_whole("degree", self.degree, 0, 2**31 - 1)
        return replace(factor, gamma=gamma, coef0=float(self.coef0), degree=degree)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
