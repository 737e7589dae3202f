"""Partial least squares, the usual baseline for spectra and other collinear columns.

scikit-learn's takes no weights and no gaps in y, and needs a fit for each number of components.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from mtritc._model.scaling import Scaling
from mtritc._tuning.replicates import own_groups
from mtritc._tuning.splits import splits_for
from mtritc._util.types import Array, Indices

_MOST_COMPONENTS = 30
_SOLVED = 1e-8  # of the first covariance. Beyond that, a further component is made of rounding.
_HIGH_INFLATION = 10  # the customary limit: the other columns explain 90% of this one's variance
_JITTER = 1e-8  # gives exactly dependent columns a finite inflation


def is_collinear(X: pd.DataFrame) -> bool:
    """Whether half the numeric columns or more have a high variance inflation factor."""
    numbers = X.select_dtypes("number", exclude="timedelta")
    cells = numbers.loc[:, numbers.nunique() > 1].to_numpy(float)
    rows, columns = cells.shape
    if columns < 2 or columns >= rows:
        return columns >= 2
    Z = np.nan_to_num(Scaling.standard(cells, np.ones(rows)).apply(cells))
    inflation = np.linalg.inv(np.corrcoef(Z.T) + _JITTER * np.eye(columns)).diagonal()
    return bool(np.mean(inflation > _HIGH_INFLATION) >= 0.5)


def pls_path(X: Array, Y: Array, weights: Array) -> Iterator[tuple[Array, Array]]:
    """Each target's PLS1 coefficients and intercept, with 0, 1, 2… components.

    `weights` has the shape of Y, and is 0 where a target is unknown.
    """
    weights = weights / np.maximum(weights.sum(axis=0), np.finfo(float).tiny)

    def inner(A: Array, B: Array | float) -> Array:
        return (weights * A * B).sum(axis=0)

    x_mean, y_mean = X.T @ weights, inner(Y, 1)
    coef, residual = np.zeros_like(x_mean), Y - y_mean
    negligible = _SOLVED * np.linalg.norm(X.T @ (weights * residual), axis=0)
    components: list[tuple[Array, Array]] = []
    while True:
        yield coef, y_mean - (x_mean * coef).sum(axis=0)
        direction = X.T @ (weights * residual)  # each column's covariance with what is left
        unsolved = np.linalg.norm(direction, axis=0) > negligible
        score = X @ direction - (x_mean * direction).sum(axis=0)
        for earlier_direction, earlier_score in components:
            overlap = inner(score, earlier_score)
            direction -= overlap * earlier_direction
            score -= overlap * earlier_score
        length = np.sqrt(inner(score, score))
        length[~unsolved | (length < _SOLVED * np.linalg.norm(direction, axis=0))] = np.inf
        direction, score = direction / length, score / length
        components.append((direction, score))
        loading = inner(residual, score)
        coef, residual = coef + loading * direction, residual - loading * score


class PLS(BaseEstimator):
    """PLS1 on z-scores. Cross-validation gives each target its number of components."""

    def __init__(self, cv: Any = 5, random_state: int = 0, verbose: bool = False) -> None:
        self.cv = cv
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Array,
        y: pd.DataFrame,
        sample_weight: pd.Series | None = None,
        groups: Indices | None = None,
    ) -> "PLS":
        """Fits every known value of y."""
        Y = y.to_numpy()
        if groups is None and isinstance(self.cv, int):
            groups = own_groups(X, Y, self.cv)
        by_row = np.ones(len(X)) if sample_weight is None else sample_weight.to_numpy()
        weights = by_row[:, None] / by_row.max() * ~np.isnan(Y)
        self.inputs_, self.outputs_ = Scaling.standard(X, by_row), Scaling.standard(Y, by_row)
        X, Y = self.inputs_.apply(X), np.nan_to_num(self.outputs_.apply(Y))

        errors = np.zeros((_MOST_COMPONENTS + 1, Y.shape[1]))
        for train, test in splits_for(self.cv, X, Y, groups, self.random_state):
            path = pls_path(X[train], Y[train], weights[train])
            for k, (coef, intercept) in enumerate(islice(path, len(errors))):
                errors[k] += (weights[test] * (X[test] @ coef + intercept - Y[test]) ** 2).sum(0)

        counts, targets = errors.argmin(axis=0), np.arange(Y.shape[1])
        coefs, intercepts = zip(*islice(pls_path(X, Y, weights), counts.max() + 1), strict=True)
        self.coef_ = np.array(coefs)[counts, :, targets].T
        self.intercept_ = np.array(intercepts)[counts, targets]
        return self

    def predict(self, X: Array) -> Array:
        """A column for each target."""
        return self.outputs_.invert(self.inputs_.apply(X) @ self.coef_ + self.intercept_)
