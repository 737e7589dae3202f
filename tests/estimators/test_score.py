"""`score` leaves unknown targets out."""

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV

import mtritc
from estimators import each
from mtritc._estimators.base import KernelRegressor
from oracles import smooth_problem

X, Y, _ = smooth_problem(60, 3, 3)
GAPPY = np.where(np.random.default_rng(0).random(Y.shape) < 0.3, np.nan, Y)


def r2(Y, predicted, weights):
    weights = weights[:, None] * ~np.isnan(Y)
    mean = np.nansum(weights * Y, axis=0) / weights.sum(axis=0)
    error, spread = (np.nansum(weights * (Y - guess) ** 2, axis=0) for guess in (predicted, mean))
    return np.mean(1 - error / spread)


@each(lambda model: isinstance(model, KernelRegressor))
def test_fitted_and_loaded_models_score_the_known_cells(model, rng, tmp_path):
    weights = rng.random(len(X))
    expected = r2(GAPPY, model.fit(X, Y).predict(X), weights)
    mtritc.save(model, tmp_path / "model")
    for scored in (model, mtritc.load(tmp_path / "model")):
        assert scored.score(X, GAPPY, weights) == pytest.approx(expected)


def test_a_target_with_nothing_known_is_left_out():
    model = mtritc.MKRR().fit(X, Y)
    expected = r2(Y[:, 1:], model.predict(X)[:, 1:], np.ones(len(X)))
    assert model.score(X, Y * [np.nan, 1, 1]) == pytest.approx(expected)
    with pytest.raises(ValueError, match="nothing to score"):
        model.score(X, Y * np.nan)
    with pytest.raises(ValueError, match="shape"):
        model.score(X, GAPPY[:, :2])


def test_a_grid_search_runs_on_unknown_targets():
    search = GridSearchCV(mtritc.MKRR(), {"alpha": [1e4, 0.1]}, error_score="raise").fit(X, GAPPY)
    assert search.best_params_ == {"alpha": 0.1}
