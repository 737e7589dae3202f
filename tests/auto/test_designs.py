"""AutoMTR on the ways in which real tables are not independent draws. Each truth is planted."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression

from mtritc import AutoMTR
from mtritc.metrics import arrmse

pytestmark = pytest.mark.filterwarnings("ignore:Most labels")


@pytest.fixture(params=["quick", pytest.param("normal", marks=pytest.mark.slow)])
def auto(request):
    return AutoMTR(effort=request.param)


def covered(model, X, Y):
    low, high = model.predict_interval(X)
    return np.mean((low <= Y) & (high >= Y))


def width(model, X):
    low, high = model.predict_interval(X)
    return np.mean(high - low)


def test_targets_that_depend_on_different_features(auto, rng):
    X = rng.uniform(-1, 1, (700, 8))
    truth = np.cos(2.5 * X[:, :4] + 1) * np.exp(X[:, 4:])
    Y = truth + 0.02 * rng.normal(size=truth.shape)
    alone = [auto.fit(X[:200], y[:200]).predict(X[200:]) for y in Y.T]
    together = arrmse(truth[200:], auto.fit(X[:200], Y[:200]).predict(X[200:]))
    assert together < 1.25 * arrmse(truth[200:], np.transpose(alone))


@pytest.mark.parametrize("noise", [0, 0.01])
def test_between_the_levels_of_a_factorial_design(auto, rng, noise):
    def response(X):
        return (X[:, 0] - 0.3) ** 2 + X[:, 1] * X[:, 2] - 0.5 * X[:, 2] ** 2

    X = np.array(list(itertools.product(np.linspace(0, 1, 5), repeat=3)))
    new = rng.random((400, 3))
    auto.fit(X, response(X) + noise * rng.normal(size=len(X)))
    assert arrmse(response(new), auto.predict(new)) < 0.01 + 2 * noise
    assert covered(auto, new, response(new) + noise * rng.normal(size=400)) > 0.85


def test_the_least_value_on_a_grid_is_no_floor(auto):
    X = np.array(list(itertools.product([-3.0, -1, 1, 3], repeat=3)))
    assert auto.fit(X, (X**2).sum(axis=1)).predict([[0, 0, 0]]) == pytest.approx(0, abs=0.3)


def test_a_mostly_zero_target_keeps_its_mean_and_its_floor(auto, rng):
    X = rng.random((3000, 3))
    y = 5 + rng.exponential(1 + 4 * X[:, 1]) * (rng.random(3000) < 0.3 * X[:, 0])
    auto.fit(X[:600], y[:600])
    assert np.mean(auto.predict(X[600:]) - 5) == pytest.approx(np.mean(y[:600] - 5), rel=0.1)
    assert auto.predict_interval(X[600:])[0].min() == 5
    assert 0.85 < covered(auto, X[600:], y[600:]) < 0.97


def test_a_ceiling_is_not_passed(auto, rng):
    X = rng.normal(size=(600, 2))
    y = np.minimum(X.sum(axis=1) + 0.2 * rng.normal(size=600), 1)
    auto.fit(X[:200], y[:200])
    assert auto.predict(X[200:]).max() == auto.predict_interval(X[200:])[1].max() == 1


def test_repeating_every_row_changes_nothing_for_new_rows(auto, rng):
    X = rng.normal(size=(500, 3))
    y = np.tanh(X[:, 0]) * X[:, 1] + 0.4 * rng.normal(size=500)
    once = arrmse(y[100:], auto.fit(X[:100], y[:100]).predict(X[100:]))
    auto.fit(np.repeat(X[:100], 3, axis=0), np.repeat(y[:100], 3))
    assert arrmse(y[100:], auto.predict(X[100:])) == pytest.approx(once, rel=0.03)
    assert 0.8 < covered(auto, X[100:], y[100:]) < 0.98
    assert auto.predict(X[:100]) == pytest.approx(y[:100])  # every repeat agreed with these


@pytest.mark.parametrize("said", [False, True])
def test_replicates_of_a_sample(auto, rng, said):
    samples, sample = rng.normal(size=(700, 4)), np.repeat(np.arange(100), 3)
    y = samples[:, 0] * samples[:, 1] + 0.6 * rng.normal(size=700)
    X = samples[sample] + 0.01 * rng.normal(size=(300, 4))
    auto.fit(X, y[sample] + 0.02 * rng.normal(size=300), groups=sample if said else None)
    assert 0.8 < covered(auto, samples[100:], y[100:]) < 0.98
    assert np.std(auto.predict(samples[100:]) - y[100:]) < 0.8


def test_batches_share_an_effect_that_a_new_batch_does_not(auto, rng):
    batch = np.arange(1500) // 10
    X = np.column_stack([rng.normal(size=1500), rng.normal(size=(150, 2))[batch]])
    y = 2 * X[:, 0] + rng.normal(size=150)[batch] + 0.3 * rng.normal(size=1500)
    auto.fit(X[:300], y[:300], groups=batch[:300])
    assert 0.78 < covered(auto, X[300:], y[300:]) < 0.99


def test_spectra(auto, rng):
    """Small peaks, which are the targets, under large ones and a sloping baseline."""
    at = np.linspace(0, 1, 200)
    peaks = np.exp(-(((at - rng.random((12, 1))) / 0.05) ** 2)) * np.geomspace(1, 0.01, 12)[:, None]
    amounts = rng.normal(size=(260, 12))
    X = (
        amounts @ peaks
        + rng.normal(size=(260, 2)) @ [at, at**0]
        + 1e-3 * rng.normal(size=(260, 200))
    )
    Y = amounts[:, -2:] + 0.05 * rng.normal(size=(260, 2))
    best = min(
        arrmse(Y[60:], PLSRegression(count).fit(X[:60], Y[:60]).predict(X[60:]))
        for count in range(10, 20)
    )
    assert arrmse(Y[60:], auto.fit(X[:60], Y[:60]).predict(X[60:])) < 1.1 * best
    assert auto.in_domain(X[60:]).mean() > 0.9
    assert not auto.in_domain(X[60:] + 0.05 * np.sin(40 * at)).any()  # another instrument


def test_intervals_widen_in_a_hole_and_beyond_the_data(auto, rng):
    def wave(X):
        return np.sin(7 * X[:, 0] + 3 * X[:, 1]) + np.cos(8 * X[:, 1] * X[:, 0])

    X, hole = rng.random((200, 2)), rng.uniform(0.4, 0.6, (100, 2))
    X = X[np.abs(X - 0.5).max(axis=1) > 0.3]
    auto.fit(X, wave(X))
    assert width(auto, X) < width(auto, hole) / 3 < width(auto, hole + 1)
    assert covered(auto, hole, wave(hole)) > 0.6
    assert not auto.in_domain(np.vstack([hole, hole + 1])).any()


def test_a_blank_is_filled_from_other_columns_or_else_widens_the_interval(auto, rng):
    X = pd.DataFrame(rng.normal(size=(700, 2)), columns=["size", "alone"])
    X["twin"] = X["size"] + 0.05 * rng.normal(size=700)
    y = X["size"] + X["twin"] + X["alone"] + 0.2 * rng.normal(size=700)
    auto.fit(X[:200], y[:200])
    assert np.std(auto.predict(X[200:].assign(size=np.nan)) - y[200:]) < 0.24
    for column in X:
        assert 0.83 < covered(auto, X[200:].assign(**{column: np.nan}), y[200:]) < 0.97


def test_the_domain_holds_ordinary_rows_and_no_sentinel_or_new_label(auto, rng):
    X = pd.DataFrame(rng.gamma(2, size=(2300, 4))).add_prefix("x")
    X = X.assign(kind=rng.choice(list("abc"), 2300), side=rng.choice(["left", "right"], 2300))
    auto.fit(X[:300], X.x0[:300] + rng.normal(size=300))
    assert auto.in_domain(X[300:]).mean() > 0.97
    assert not auto.in_domain(X[300:].assign(x3=-999)).any()
    assert not auto.in_domain(X[300:].assign(kind="d")).any()
    assert not auto.in_domain(X[300:].assign(side="middle")).any()


def test_hundreds_of_labels_are_all_used_and_a_new_one_is_uncertain(auto, rng):
    effects, label = rng.normal(size=450), np.r_[np.arange(750) % 150, np.arange(150, 450)]
    X = pd.DataFrame({"x": rng.normal(size=1050), "farm": [f"farm {i}" for i in label]})
    y = X.x + effects[label] + 0.1 * rng.normal(size=1050)
    auto.fit(X[:600], y[:600])
    assert np.std(auto.predict(X[600:750]) - y[600:750]) < 0.14  # 0.1 · √(1 + ¼) at best
    assert 0.8 < covered(auto, X[750:], y[750:]) < 0.98


def test_the_weekday_and_the_season_are_learned_for_later_rows(auto, rng):
    days = pd.date_range("2021-03-01", periods=1000, freq="D")
    truth = np.cos(2 * np.pi * days.day_of_year / 365.25) + (days.day_of_week == 2)
    X, y = pd.DataFrame({"day": days}), np.array(truth + 0.1 * rng.normal(size=1000))
    auto.fit(X[:800], y[:800], time=days[:800])
    assert np.std(auto.predict(X[800:]) - truth[800:]) < 0.07
    assert covered(auto, X[800:], y[800:]) > 0.8
    assert auto.in_domain(X[800:]).mean() > 0.9


def test_time_makes_the_intervals_allow_for_drift(auto, rng):
    covers = []
    for _ in range(6):
        X = np.column_stack([rng.normal(size=220), np.arange(220)])
        y = X[:, 0] + np.cumsum(0.3 * rng.normal(size=220))
        covers.append(covered(auto.fit(X[:200], y[:200], time=X[:200, 1]), X[200:], y[200:]))
    assert np.mean(covers) > 0.75


def test_a_curve_goes_through_a_few_directions_and_keeps_unrelated_ones_apart(auto, rng):
    X, at = rng.random((400, 4)), np.linspace(0, 1, 300)
    first = np.exp(-(((at - X[:, :1]) / 0.4) ** 2)) * (1 + X[:, 1:2])
    Y = np.hstack([first, np.sin(4 * X[:, 2:3] * at + 2 * X[:, 3:])])
    auto.fit(X[:100], Y[:100])
    assert arrmse(Y[100:], auto.predict(X[100:])) < 0.01
    assert auto.form_.processes.directions.loadings.shape[1] < 30
    assert covered(auto, X[100:], Y[100:]) > 0.8


def test_constant_targets_leave_tables_that_can_be_read(auto, rng):
    auto.fit(rng.normal(size=(20, 2)), np.full((20, 2), 3.0))
    assert np.all(np.array(auto.predict_interval([[0.0, 0.0]])) == 3)
    assert auto.blend_.shape == auto.structure_.shape == (2, 0)
    assert auto.kernel_weights_.empty
    assert not auto.feature_importances_.any()
