"""The scikit-learn models that `mtritc evaluate` puts beside ours."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin, clone

from mtritc._model.scaling import Scaling
from mtritc._util.types import Array


class Baseline(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A scikit-learn regressor on z-scores. With gaps in y, each target gets its own."""

    def __init__(self, model: Any, random_state: int = 0, verbose: bool = False) -> None:
        self.model = model
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Array, y: pd.DataFrame) -> "Baseline":
        """Fits every known value of y."""
        model, ones = clone(self.model), np.ones(len(X))
        if "random_state" in model.get_params():
            model.set_params(random_state=self.random_state)
        self.inputs_, self.outputs_ = (
            Scaling.standard(X, ones),
            Scaling.standard(y.to_numpy(), ones),
        )
        X, Y = self.inputs_.apply(X), self.outputs_.apply(y.to_numpy())
        if Y.shape[1] > 1 and not np.isnan(Y).any():
            self.models_ = [model.fit(X, Y)]
        else:
            self.models_ = [clone(model).fit(X[~np.isnan(t)], t[~np.isnan(t)]) for t in Y.T]
        return self

    def predict(self, X: Array) -> Array:
        """A column for each target."""
        rows = self.inputs_.apply(X)
        return self.outputs_.invert(
            np.column_stack([model.predict(rows) for model in self.models_])
        )


def forest() -> Baseline:
    """Extremely randomised trees."""
    from sklearn.ensemble import ExtraTreesRegressor

    return Baseline(ExtraTreesRegressor(n_jobs=-1))


def linear() -> Baseline:
    """Ridge regression, with a penalty for each target."""
    from sklearn.linear_model import RidgeCV

    return Baseline(RidgeCV(np.logspace(-3, 6, 19), alpha_per_target=True))
