"""SVRCV against GridSearchCV."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import svm
from sklearn.datasets import make_friedman1
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold

from mtritc import SVRCV, MultipleKernelSVR
from mtritc.kernels import RBF, Linear
from oracles import smooth_problem

FOLDS = KFold(3, shuffle=True, random_state=0)
SAME = {"cv": FOLDS, "scoring": "neg_mean_squared_error"}


@pytest.fixture
def data():
    X, y = make_friedman1(240, 6, noise=1.0, random_state=0)
    return (X - 0.5) * np.sqrt(12), (y - y.mean()) / y.std()


def by_setting(search):
    results = search.cv_results_
    pairs = zip(results["params"], results["mean_test_score"], strict=True)
    return {tuple(sorted(params.items())): score for params, score in pairs}


def lists(grid):
    return {f"{name}s": values for name, values in grid.items()}


@pytest.mark.parametrize("cache_size", [None, 0.05])
def test_it_scores_a_grid_as_grid_search_does(data, cache_size):
    grid = {"C": [0.3, 3.0, 30.0], "epsilon": [0.0, 0.2], "gamma": [0.03, 0.3]}
    theirs = GridSearchCV(svm.SVR(), grid, **SAME).fit(*data)
    ours = SVRCV(**lists(grid), **SAME, standardize=False, cache_size=cache_size).fit(*data)
    assert by_setting(ours) == pytest.approx(by_setting(theirs), rel=2e-3)
    assert ours.best_params_ == theirs.best_params_
    assert_allclose(ours.predict(data[0]), theirs.predict(data[0]), atol=5e-3)


def test_it_takes_groups_and_a_precomputed_kernel(data):
    K, y, groups = rbf_kernel(data[0]), data[1], np.arange(240) // 10
    common = {"cv": GroupKFold(3), "scoring": "r2"}
    grid = {"C": [1.0, 10.0], "epsilon": [0.1]}
    theirs = GridSearchCV(svm.SVR(kernel="precomputed"), grid, **common).fit(K, y, groups=groups)
    ours = SVRCV(**lists(grid), kernel="precomputed", standardize=False, **common)
    assert by_setting(ours.fit(K, y, groups=groups)) == pytest.approx(by_setting(theirs), rel=1e-3)


def test_the_adaptive_search_does_as_well_as_a_wide_grid_with_fewer_settings(data):
    grid = SVRCV(
        Cs=np.logspace(-1, 3, 7), epsilons=[0.01, 0.1, 0.3], gammas=np.logspace(-3, 0, 7), cv=FOLDS
    ).fit(*data)
    adaptive = SVRCV(cv=FOLDS).fit(*data)
    assert adaptive.best_score_ > 1.02 * grid.best_score_
    assert len(adaptive.cv_results_["params"]) < len(grid.cv_results_["params"])


@pytest.mark.parametrize(("features", "frequency", "slope"), [(1, 20, 0), (1, 20, 1), (2, 6, 0)])
def test_the_adaptive_search_finds_detail_finer_than_its_first_kernel(
    rng, features, frequency, slope
):
    X = rng.uniform(-2, 2, (1000, features))
    truth = np.sin(frequency * X).prod(axis=1) + slope * X[:, 0]
    model = SVRCV().fit(X[:400], truth[:400] + rng.normal(0, 0.1, 400))
    assert model.score(X[400:], truth[400:]) > 0.85


def test_with_a_bank_it_scores_as_separate_fits_do(data):
    X, y = data
    Y = np.column_stack([y, np.cos(X[:, 0]) + y / 4])
    bank = [RBF(0.3, [0, 1]), RBF(0.3, [2]), Linear(), RBF(0.1)]
    grid = {"C": [0.3, 3.0], "epsilon": [0.05, 0.2]}
    separate = MultipleKernelSVR(bank, standardize=False)
    theirs = GridSearchCV(separate, grid, **SAME).fit(X, Y)
    ours = SVRCV(**lists(grid), kernels=bank, **SAME, standardize=False).fit(X, Y)
    assert by_setting(ours) == pytest.approx(by_setting(theirs), rel=0.02)
    refit = separate.set_params(**ours.best_params_).fit(X, Y)
    assert_allclose(ours.kernel_weights_, refit.kernel_weights_, atol=1e-3)


def test_held_out_targets_do_not_reach_their_folds_model(data):
    X, y = data
    seen = []

    def record(model, X, y):
        seen.append(model.predict(X))
        return 0.0

    split = [(np.arange(180), np.arange(180, 240))]
    search = SVRCV(Cs=1, epsilons=0.1, kernels="auto", cv=split, scoring=record, standardize=False)
    search.fit(X, y).fit(X, np.r_[y[:180], y[180:][::-1]])
    assert_allclose(seen[0], seen[1], atol=1e-8)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"Cs": []}, "Cs must not be empty"),
        ({"epsilons": [0.1, -1]}, "Each of epsilons"),
        ({"kernel": "linear", "gammas": [1]}, "gammas needs"),
        ({"kernels": "auto", "gammas": [1]}, "gammas needs"),
        ({"kernel": "linear", "kernels": "auto"}, "not both"),
        ({"kernels": "all"}, "kernels must"),
    ],
)
def test_a_bad_setting_is_named(data, settings, message):
    with pytest.raises(ValueError, match=message):
        SVRCV(**settings).fit(*data)


@pytest.mark.parametrize("seed", [12, 35, 44, 59])
def test_where_no_row_is_free_rounding_does_not_move_the_intercept(seed):
    rows, targets, _ = smooth_problem(29, 1, 1, seed=seed)
    search = SVRCV(cv=2, Cs=2.0 ** np.arange(-5, 2), epsilons=[0.1], gammas=[0.5])
    fits = (search.fit(unit * rows + 1, unit * targets) for unit in (1, 3, 7, 11))
    scores = [fit.cv_results_["mean_test_score"] for fit in fits]
    assert np.ptp(scores, axis=0).max() < 3e-3
