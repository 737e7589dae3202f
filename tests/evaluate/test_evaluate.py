import json
import os

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mtritc import evaluate
from mtritc._core import core
from mtritc.datasets import Dataset

FOLDS = KFold(3, shuffle=True, random_state=0)


@pytest.fixture
def data(rng):
    X = rng.normal(size=(30, 3))
    return X, X[:, :2] * [1, 50] + rng.normal(size=(30, 2))


def test_the_errors_are_equation_25_on_the_protocols_folds(data):
    X, Y = data
    named = Dataset(X, pd.DataFrame(Y, columns=["a", "b"]), folds=3, name="toy")
    results = evaluate([Ridge(), DummyRegressor()], named).set_index(["dataset", "model"])
    predicted, mean = (cross_val_predict(m, X, Y, cv=FOLDS) for m in (Ridge(), DummyRegressor()))
    expected = [
        np.linalg.norm((Y - predicted)[test], axis=0) / np.linalg.norm((Y - mean)[test], axis=0)
        for _, test in FOLDS.split(X)
    ]
    assert_allclose(results["rrmse"], [*np.ravel(expected), *np.ones(6)])
    assert list(results.index.unique()) == [("toy", "Ridge"), ("toy", "DummyRegressor")]
    assert list(results["target"]) == ["a", "b"] * 6
    assert (results["seconds"] > 0).all()


def out_of_fold(model, data):
    predictions = evaluate(model, data, cv=3, return_predictions=True)[1]
    return predictions.pivot(index="row", columns="target", values="predicted")


def test_a_single_target_model_is_fitted_to_each_target(data):
    X, Y = data
    expected = [cross_val_predict(BayesianRidge(), X, y, cv=FOLDS) for y in Y.T]
    assert_allclose(out_of_fold(BayesianRidge(), data).T, expected)
    assert_allclose(out_of_fold(BayesianRidge(), (X, Y[:, 0]))[0], expected[0])


def test_a_precomputed_kernel_is_split_on_both_axes(data):
    X, Y = data
    expected = cross_val_predict(KernelRidge(), X, Y, cv=FOLDS)
    assert_allclose(out_of_fold(KernelRidge(kernel="precomputed"), (X @ X.T, Y)), expected)


ALONE_AND_PIPED = pytest.mark.parametrize(
    "wrap", [lambda model: model, lambda model: make_pipeline(StandardScaler(), model)]
)


@ALONE_AND_PIPED
def test_a_search_is_tuned_on_whole_groups(rng, wrap):
    """Each row has four copies. A fold that parted them would favour one neighbour."""
    X, y, groups = (
        A.repeat(5, axis=0) for A in (rng.random((60, 2)), rng.random(60), np.arange(60))
    )
    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 100]}, cv=GroupKFold(3))
    assert set(evaluate(wrap(search), (X, y, groups), cv=3)["params"]) == {'{"n_neighbors": 100}'}


@ALONE_AND_PIPED
def test_groups_stay_whole_and_reach_the_model(data, wrap):
    class Grouped(DummyRegressor):
        def fit(self, X, y, groups=None):
            self.best_params_ = {"groups": len(set(groups))}
            return super().fit(X, y)

    groups = np.arange(30) // 5
    results, predictions = evaluate(wrap(Grouped()), (*data, groups), cv=3, return_predictions=True)
    assert (predictions.groupby(groups[predictions["row"]])["fold"].nunique() == 1).all()
    assert set(results["params"]) == {'{"groups": 4}'}


@pytest.mark.parametrize("form", [lambda cv, X: cv, lambda cv, X: cv.split(X)])
def test_any_splitter_serves_every_data_set(data, form):
    cv = form(TimeSeriesSplit(2), data[0])
    predictions = evaluate(Ridge(), {"a": data, "b": data}, cv=cv, return_predictions=True)[1]
    assert list(predictions["row"][::2]) == [*range(10, 30)] * 2


def test_a_search_is_tuned_on_the_training_rows_alone(data):
    X, Y = data
    search = GridSearchCV(Ridge(), {"alpha": np.array([0.01, 1e4])}, cv=2)
    Y[20:] *= -100  # these test rows would favour the strong penalty
    results = evaluate(search, (X, Y), cv=[(np.arange(20), np.arange(20, 30))])
    assert json.loads(results["params"][0]) == {"alpha": 0.01}


def test_a_failure_is_recorded_and_the_rest_is_kept(data):
    with pytest.warns(FitFailedWarning, match="3 of 6 folds failed.*'bad'"):
        results = evaluate({"bad": Ridge(-1), "good": Ridge()}, data, cv=3).set_index("model")
    assert results.loc["bad", "error"].str.contains("alpha").all()
    assert list(results["rrmse"].notna()) == [False] * 6 + [True] * 6


@pytest.mark.slow
def test_workers_share_the_cores_and_a_crash_loses_only_its_fold(data, monkeypatch):
    class Probe(DummyRegressor):
        def fit(self, X, y):
            if self.constant:
                os._exit(1)
            from mtritc._core import core

            self.best_params_ = {"threads": core.thread_count()}
            return super().fit(X, y)

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    models, cv = {"probe": Probe(), "crash": Probe(constant=1)}, [next(FOLDS.split(data[0]))]
    with pytest.warns(FitFailedWarning, match="1 of 2.*crashed"):
        results = evaluate(models, data, cv=cv, n_jobs=2)
    share = max(1, joblib.cpu_count() // 2) if core.has_openmp else 1
    assert json.loads(results["params"][0]) == {"threads": share}


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"models": [Ridge(), Ridge(2)]}, ValueError, "same name"),
        ({"models": Ridge}, TypeError, "estimator instance"),
        ({"models": {}}, ValueError, "no models"),
        ({"datasets": np.ones((4, 2))}, TypeError, r"tuple \(X, y\)"),
        ({"datasets": {"d": (np.eye(3), [1, 2])}}, ValueError, "'d'.*inconsistent"),
        ({"datasets": (np.eye(2), pd.DataFrame({"y": ["a", "b"]}))}, ValueError, "'y' is not num"),
        ({"cv": []}, ValueError, "at least one split"),
    ],
)
def test_bad_arguments_are_named(data, change, error, message):
    with pytest.raises(error, match=message):
        evaluate(**{"models": Ridge(), "datasets": data} | change)
