"""Landmarks under regions, on tables that are made large by lowering the limits."""

import _thread
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.kernel_ridge import KernelRidge

import mtritc
from mtritc import MKRR, MTRITC, MTRITCCV, AutoMTR, GaussianProcess
from mtritc._auto import constants
from mtritc._gp import detail, large, plain
from mtritc._solve import path


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    limits = {
        path: {"EXACT_ROWS": 900, "_DIRECT_ROWS_WITH_GAPS": 900},
        plain: {"EXACT_ROWS": 900, "_FACTORED_ROWS": 500, "_REGION_ROWS": 300},
        large: {"_LANDMARKS": 40, "_CHUNK_ROWS": 700},
        detail: {
            "_LEAST_REGION": 300,
            "_MOST_REGION": 300,
            "_LEARNING_BLOCKS": (6, 200),
            "_TESTING_BLOCKS": (5, 300),
        },
        constants: {
            "EXACT_ROWS": 600,
            "REGION_ROWS": 500,
            "SMALL_ROWS": 500,
            "MEDIUM_ROWS": 600,
            "WHOLE_ROWS": 1500,
            "RACED_ROWS": {"quick": 1200},
        },
    }
    for module, values in limits.items():
        for name, value in values.items():
            monkeypatch.setattr(module, name, value)


def rippled(X):
    """A broad shape, and ripples that are finer than 40 landmarks can follow."""
    ripples = np.sin(14 * X[:, 0]) * np.sin(11 * X[:, 1])
    return np.column_stack([X[:, 0] ** 2 + 0.4 * ripples, X[:, 1] - 0.3 * ripples])


def table(rows, truth=rippled, noise=0.05, seed=0):
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (rows, 2))
    return X, truth(X) + noise * random.normal(size=truth(X).shape)


NEW = table(1500, seed=1)[0]
MODELS = {
    "MTRITC": lambda: MTRITC(n_landmarks=40),
    "MKRR": lambda: MKRR(0.01, n_landmarks=40),
    "GaussianProcess": lambda: GaussianProcess(max_iter=15),
    "AutoMTR": lambda: AutoMTR(effort="quick", max_iter=15),
}


def error(model, truth=rippled):
    return np.sqrt(np.mean((model.predict(NEW) - truth(NEW)) ** 2))


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_more_rows_give_less_error_and_the_file_holds_it_all(name, tmp_path):
    models = [MODELS[name]().fit(*table(rows)) for rows in (1000, 3000, 9000)]
    errors = list(map(error, models))
    assert errors[0] > errors[1] > errors[2]
    assert errors[2] < 0.03  # the ripples' own size is 0.17, and the noise 0.05
    mtritc.save(models[1], tmp_path / "model")
    assert_array_equal(mtritc.load(tmp_path / "model").predict(NEW), models[1].predict(NEW))


def test_noise_gets_no_detail():
    def plane(X):
        return X @ [[1.0, 0.5], [-1.0, 2.0]]

    X, Y = table(3000, plane, noise=0.5)
    model = MTRITC(n_landmarks=40).fit(X, Y)
    assert model.solver_ == "regions"
    assert error(model, plane) < 1.1 * error(
        MTRITC(n_landmarks=40, solver="nystrom").fit(X, Y), plane
    )


def test_a_strong_penalty_holds_for_the_detail_too():
    X, Y = table(2000)
    exact = KernelRidge(3000.0, kernel="rbf", gamma=1.0).fit(X, Y).predict(NEW)
    model = MKRR(3000.0, gamma=1.0, standardize=False, n_landmarks=40).fit(X, Y)
    assert np.abs(model.predict(NEW) - exact).max() < 0.05 < np.abs(exact - rippled(NEW)).mean() / 4


def test_the_latent_variables_include_the_detail():
    model = MTRITC(solver="regions", n_landmarks=40).fit(*table(800))
    assert model.form_.detail is not None
    rebuilt = model.transform(NEW) @ model.structure_.T * model.y_scale_ + model.y_mean_
    assert_allclose(rebuilt, model.predict(NEW), atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["MTRITC", "GaussianProcess", "AutoMTR"])
def test_unknown_targets_and_rows_of_no_weight(name):
    X, Y = table(5000)
    Y[::3, 0] = np.nan
    Y[1::10], weights = 50.0, np.arange(len(X)) % 10 != 1
    assert error(MODELS[name]().fit(X, Y, weights)) < 0.1


@pytest.mark.slow
def test_a_search_refits_by_regions():
    search = MTRITCCV(n_landmarks=40, cv=2, gammas=[0.5], lambda3s=[0.0], lambda4s=[0.0])
    landmarks = MTRITC(n_landmarks=40, solver="nystrom").fit(*table(3000))
    assert error(search.fit(*table(3000))) < 0.6 * error(landmarks)


@pytest.mark.slow
def test_the_gradient_includes_the_detail():
    model, rows, step = MODELS["GaussianProcess"]().fit(*table(2000)), NEW[:20], [1e-6, 0]
    slopes = (model.predict(rows + step) - model.predict(rows - step)) / 2e-6
    assert_allclose(model.predict_gradient(rows)[:, :, 0], slopes, atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["plain", "groups", "time"])
def test_intervals_cover_after_the_members_are_extended_to_all_rows(kind):
    """The rows that were not raced must not give away their group's effect, or the future."""
    random, (X, Y), (new, truth) = np.random.default_rng(2), table(6000), table(3000, seed=3)
    known, order = {}, np.arange(len(X))
    if kind == "groups":  # sites, whose rows lie close together and share an effect
        known = {"groups": order // 20}
        X = np.repeat(X[::20], 20, axis=0) + 0.003 * random.normal(size=X.shape)
        Y = rippled(X) + 0.05 * random.normal(size=Y.shape)
        Y += np.repeat(0.3 * random.normal(size=(300, 2)), 20, axis=0)
        truth += 0.3 * random.normal(size=truth.shape)
    elif kind == "time":
        known = {"time": order}
    low, high = MODELS["AutoMTR"]().fit(X, Y, **known).predict_interval(new, 0.9)
    assert 0.83 < np.mean((low <= truth) & (truth <= high)) < 0.96


@pytest.mark.slow
@pytest.mark.parametrize("name", ["MTRITC", "GaussianProcess", "AutoMTR"])
def test_the_bar_shows_the_time_left(name, capsys):
    MODELS[name]().set_params(verbose=True).fit(*table(2000))
    last = capsys.readouterr().err.split("\r")[-1]
    assert "100%" in last
    assert "left" in last


@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_among_the_regions_leaves_no_model(monkeypatch):
    def interrupted(*arguments):
        threading.Timer(0, _thread.interrupt_main).start()
        return cut(*arguments)

    cut, model = detail.cut_regions, MTRITC(n_landmarks=40)
    monkeypatch.setattr(detail, "cut_regions", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*table(20_000))
    assert not hasattr(model, "form_")


def stretched(A, factor):
    return factor * (A + 3)


HARD = {
    "huge and tiny units": (lambda X: stretched(X, [1e150, 1e-150]), lambda Y: stretched(Y, 1e100)),
    "constant columns": (lambda X: np.c_[X, X[:, 0] * 0], lambda Y: np.c_[Y, Y[:, 0] * 0 + 7]),
    "copies of columns": (lambda X: np.tile(X, 3), lambda Y: np.tile(Y, 20)),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["MTRITC", "GaussianProcess", "AutoMTR"])
@pytest.mark.parametrize("kind", HARD)
def test_hard_tables_keep_their_detail(name, kind):
    (X, Y), (of_x, of_y) = table(4000), HARD[kind]
    truth, predicted = of_y(rippled(NEW)), MODELS[name]().fit(of_x(X), of_y(Y)).predict(of_x(NEW))
    unit = np.abs(truth).max(axis=0)
    errors = np.sqrt(np.mean(((predicted - truth) / unit) ** 2, axis=0))
    assert (errors <= 0.25 * (truth / unit).std(axis=0)).all()  # landmarks alone leave up to 0.55


@pytest.mark.slow
@pytest.mark.parametrize("name", ["MKRR", "GaussianProcess", "AutoMTR"])
def test_features_that_never_vary_give_the_mean(name):
    Y = table(2000)[1]
    predicted = MODELS[name]().fit(np.ones((len(Y), 2)), Y).predict(np.ones((1, 2)))
    assert_allclose(predicted[0], Y.mean(axis=0), atol=0.05)  # 4 standard errors


@pytest.mark.slow
@pytest.mark.parametrize("name", ["MTRITC", "GaussianProcess", "AutoMTR"])
def test_a_grid_whose_points_are_repeated(name):
    X, noise = table(4000, np.zeros_like)
    X = np.round(X * 12) / 12
    predicted = MODELS[name]().fit(X, rippled(X) + noise).predict(X[:500])
    assert np.sqrt(np.mean((predicted - rippled(X[:500])) ** 2)) < 0.03
