"""The scikit-learn models that `mtritc evaluate` puts beside ours."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from mtritc._model.scaling import Scaling
from mtritc._util.types import Array


class Baseline(BaseEstimator):
    """A scikit-learn regressor on z-scores. With gaps in y, each target gets its own."""

    def __init__(self, model: Any, random_state: int = 0, verbose: bool = False) -> None:
        self.model = model
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Array, y: pd.DataFrame, sample_weight: pd.Series | None = None) -> "Baseline":
        """Fits every known value of y."""
        model = clone(self.model)
        if "random_state" in model.get_params():
            model.set_params(random_state=self.random_state)
        weights = np.ones(len(X)) if sample_weight is None else sample_weight.to_numpy()
        weights = weights / weights.mean()  # the ridge's penalties suit weights of about 1
        self.inputs_ = Scaling.standard(X, weights)
        self.outputs_ = Scaling.standard(y.to_numpy(), weights)
        X, Y = self.inputs_.apply(X), self.outputs_.apply(y.to_numpy())
        if Y.shape[1] > 1 and not np.isnan(Y).any():
            self.models_ = [model.fit(X, Y, weights)]
        else:
            pairs = zip(Y.T, ~np.isnan(Y.T), strict=True)
            self.models_ = [clone(model).fit(X[k], t[k], weights[k]) for t, k in pairs]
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
