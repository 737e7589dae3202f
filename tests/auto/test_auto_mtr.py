"""AutoMTR on problems whose truth is planted."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info

from mtritc import AutoMTR
from mtritc.metrics import arrmse


def shop(rows, seed):
    """A raw table, its targets, and those targets without their noise of 0.2."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        rng.normal(size=(rows, 5)), columns=["price", "junk1", "junk2", "junk3", "age"]
    )
    X["region"] = rng.choice(["north", "south", "west"], rows)
    X["open"] = rng.random(rows) < 0.5
    X["same"] = 7.0
    X.loc[rng.random(rows) < 0.2, "junk1"] = np.nan
    demand = np.sin(2 * X["price"]) + 1.5 * (X["region"] == "south")
    upkeep = np.abs(X["age"]) + X["open"]
    truth = pd.DataFrame({"sales": demand, "visits": demand, "cost": upkeep, "loss": -upkeep})
    return X, truth + 0.2 * rng.normal(size=truth.shape), truth


@pytest.fixture(scope="module")
def model():
    return AutoMTR().fit(*shop(250, 0)[:2])


def test_it_recovers_a_planted_function_from_a_raw_table(model):
    X, _, truth = shop(500, 1)
    assert np.sqrt(np.mean((model.predict(X) - truth.to_numpy()) ** 2)) < 0.12


def test_the_importances_name_the_features_that_matter(model):
    importances = model.feature_importances_
    assert set(importances.nlargest(4).index) == {"price", "age", "region", "open"}
    assert importances[["junk1", "junk2", "junk3"]].sum() < 0.05
    assert importances["same"] == 0
    assert importances.sum() == pytest.approx(1)


def test_the_structure_groups_related_targets(model):
    U = model.structure_.div(np.linalg.norm(model.structure_, axis=1), axis=0)
    assert U.loc["sales"] @ U.loc["visits"] > 0.9
    assert U.loc["cost"] @ U.loc["loss"] < -0.9
    assert abs(U.loc["sales"] @ U.loc["cost"]) < 0.3
    assert_allclose(model.blend_.sum(axis=1), 1)


def test_the_kernel_weights_find_a_linear_truth(rng):
    X = rng.normal(size=(120, 6))
    weights = AutoMTR().fit(X, X @ rng.normal(size=6) + 0.3 * rng.normal(size=120)).kernel_weights_
    assert weights.filter(like=" linear").sum() > 0.8
    assert weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_cover_new_rows(model, coverage):
    X, Y, _ = shop(2000, 1)
    low, high = model.predict_interval(X, coverage)
    assert np.mean((low <= Y) & (high >= Y)) == pytest.approx(coverage, abs=0.04)


def test_intervals_widen_with_the_noise_and_away_from_the_data(rng):
    x = rng.uniform(-1, 1, 300)
    y = np.sin(3 * x) + np.where(x > 0, 0.4, 0.05) * rng.normal(size=300)
    low, high = AutoMTR().fit(x[:, None], y).predict_interval([[-0.5], [0.5], [-5.0]])
    quiet, noisy, far = high - low
    assert noisy > 2 * quiet
    assert far > 3 * quiet


def test_a_coverage_beyond_the_data_is_infinite(model):
    with pytest.warns(UserWarning, match="needs 999 held-out values"):
        low, high = model.predict_interval(shop(3, 1)[0], 0.999)
    assert np.isneginf(low).all()
    assert np.isposinf(high).all()


@pytest.mark.parametrize("coverage", [0, 1, 90, "0.9", np.nan])
def test_a_bad_coverage_is_refused(model, coverage):
    with pytest.raises(ValueError, match="coverage must be between 0 and 1"):
        model.predict_interval(shop(3, 1)[0], coverage)


def test_a_new_category_and_new_gaps_give_finite_answers(model):
    X = shop(5, 1)[0].assign(region="east", price=np.nan)
    assert np.isfinite([model.predict(X), *model.predict_interval(X)]).all()


def test_a_rarely_known_target_learns_from_its_twin():
    X, Y, _ = shop(200, 0)
    Y.loc[20:, "visits"] = np.nan
    Y.loc[190:] = np.nan
    new, _, truth = shop(500, 1)
    together = AutoMTR().fit(X, Y).predict(new)[:, 1]
    alone = AutoMTR().fit(X[:20], Y["visits"][:20]).predict(new)
    assert arrmse(truth["visits"], together) < 0.5 * arrmse(truth["visits"], alone)


def test_a_target_with_no_known_value_is_named():
    X, Y, _ = shop(20, 0)
    with pytest.raises(ValueError, match="no known value in column 'cost'"):
        AutoMTR().fit(X, Y.assign(cost=np.nan))


def test_a_target_with_one_or_two_known_values_fits():
    X, Y, _ = shop(30, 0)
    Y.loc[1:, "cost"] = Y.loc[2:, "loss"] = np.nan
    predictions = AutoMTR().fit(X, Y).predict(X)
    assert_array_equal(predictions[:, 2], Y["cost"][0])
    assert np.isfinite(predictions).all()


def test_outliers_count_in_the_mean_but_do_not_bend_the_function():
    X, Y, _ = shop(250, 0)
    Y.loc[:4] += 30
    new, _, truth = shop(500, 1)
    errors = AutoMTR().fit(X, Y).predict(new) - truth.to_numpy()
    assert_allclose(errors.mean(axis=0), 30 * 5 / 250, atol=0.1)
    assert errors.std(axis=0).max() < 0.4


@pytest.mark.slow
def test_a_large_table_is_fitted_region_by_region(rng):
    X = rng.uniform(-1, 1, (7000, 2))
    truth = np.sin(3 * X[:, 0]) * X[:, 1]
    y = truth + 0.3 * rng.normal(size=len(X))
    model = AutoMTR(max_iter=10).fit(X[:5000], y[:5000])
    assert model.solver_ == "regions"
    assert np.std(model.predict(X[5000:]) - truth[5000:]) < 0.04
    low, high = model.predict_interval(X[5000:])
    assert np.mean((low <= y[5000:]) & (y[5000:] <= high)) == pytest.approx(0.9, abs=0.03)


def test_joint_intervals_cover_whole_rows(model):
    X, Y, _ = shop(2000, 1)
    low, high = model.predict_interval(X, 0.8, joint=True)
    assert ((low <= Y) & (high >= Y)).all(axis=1).mean() == pytest.approx(0.8, abs=0.07)


def test_the_deviation_is_that_of_a_new_measurement(model):
    X, Y, _ = shop(2000, 1)
    mean, deviation = model.predict(X, return_std=True)
    assert_array_equal(mean, model.predict(X))
    assert np.std((Y.to_numpy() - mean) / deviation) == pytest.approx(1, abs=0.15)


def test_the_gradient_is_in_the_users_units_and_unknown_where_there_is_no_number(rng):
    X = pd.DataFrame({"mm": rng.uniform(0, 2000, 200), "kg": rng.uniform(1e6, 1e6 + 1, 200)})
    X = X.assign(same=1.0, site=rng.choice(list("abc"), 200))
    Y = np.column_stack([np.sin(X.mm / 500) + X.kg, 1e3 * (X.kg - 1e6) ** 2])
    new = X[:20].assign(mm=np.linspace(200, 1800, 20), kg=1e6 + 0.5)
    gradient = AutoMTR().fit(X, Y).predict_gradient(new)
    assert gradient.shape == (20, 2, 4)
    assert_allclose(gradient[:, 0, 0], np.cos(new.mm / 500) / 500, atol=2e-5)
    assert_allclose(gradient[:, :, 1], np.tile([1, 1e3], (20, 1)), rtol=0.01)
    assert not gradient[..., 2].any()
    assert np.isnan(gradient[..., 3]).all()


def test_weights_say_which_rows_to_trust_and_zero_drops_a_row(rng):
    X, precise = rng.uniform(-1, 1, (200, 2)), np.arange(200) < 50
    truth = np.sin(3 * X[:, 0]) + X[:, 1]
    y = truth + np.where(precise, 0.02, 1.0) * rng.normal(size=200)
    quick = AutoMTR(effort="quick")
    plain = np.std(quick.fit(X, y).predict(X) - truth)
    assert np.std(quick.fit(X, y, np.where(precise, 2500, 1)).predict(X) - truth) < plain / 3
    dropped = quick.fit(X[precise], y[precise]).predict(X)
    assert_array_equal(quick.fit(X, y, 1.0 * precise).predict(X), dropped)


def test_a_warm_start_takes_fewer_steps_to_as_good_a_model():
    X, Y, _ = shop(300, 0)
    new, noisy, truth = shop(1000, 1)
    cold, warm = AutoMTR().fit(X, Y), AutoMTR(warm_start=True).fit(X[:280], Y[:280]).fit(X, Y)
    assert warm.n_iter_ < cold.n_iter_ / 2
    assert arrmse(truth, warm.predict(new)) < 1.15 * arrmse(truth, cold.predict(new))
    low, high = warm.predict_interval(new)
    assert np.mean((low <= noisy) & (high >= noisy)) == pytest.approx(0.9, abs=0.04)
    fewer = X.drop(columns="age")
    assert_array_equal(warm.fit(fewer, Y).predict(fewer), cold.fit(fewer, Y).predict(fewer))


def test_groups_and_time_are_routed_as_metadata(rng):
    X, y, groups = rng.normal(size=(40, 2)), rng.normal(size=40), np.arange(40) // 4
    expected = AutoMTR(effort="quick").fit(X, y, groups=groups, time=np.arange(40)).predict(X)
    with config_context(enable_metadata_routing=True):
        asking = AutoMTR(effort="quick").set_fit_request(groups=True, time=True)
        routed = make_pipeline(asking).fit(X, y, groups=groups, time=np.arange(40))
    assert_array_equal(routed.predict(X), expected)


def test_time_may_be_numbers_dates_or_text(rng):
    X, y, days = rng.normal(size=(40, 2)), rng.normal(size=40), rng.permutation(40)
    dates = pd.Timestamp("2024-12-15") + pd.to_timedelta(days, "D")
    first, *others = (
        AutoMTR(effort="quick").fit(X, y, time=time).predict_interval(X, 0.5)
        for time in (days, dates, dates.to_numpy(), list(dates.strftime("%d/%m/%Y")))
    )
    assert_array_equal(others, [first] * 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"groups": [1, 2]}, "groups needs one value for each of 20 rows"),
        ({"groups": [None] + ["a"] * 19}, "groups has no value in row 0"),
        ({"time": ["early", "late"] * 10}, "time must hold numbers or dates"),
        ({"time": [1.0] * 19 + [np.nan]}, "time has no value in row 19"),
    ],
)
def test_bad_groups_or_times_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        AutoMTR().fit(*shop(20, 0)[:2], **arguments)


def test_learned_maps_find_a_direction_that_no_column_has(rng):
    X = rng.normal(size=(1300, 8))
    y = np.sin(X.sum(axis=1)) + 0.05 * rng.normal(size=1300)
    normal, quick = (
        arrmse(y[300:], AutoMTR(effort=effort).fit(X[:300], y[:300]).predict(X[300:]))
        for effort in ("normal", "quick")
    )
    assert normal < 0.2 < 0.5 < quick


def test_overlapping_fits_agree_and_leave_the_thread_pools_as_they_were():
    X, Y, _ = shop(40, 0)
    before = threadpool_info()
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: AutoMTR().fit(X, Y).predict(X), range(3))
    assert_allclose(others, [first, first], atol=1e-6)
    assert threadpool_info() == before


def test_progress_goes_to_stderr(capsys):
    AutoMTR(verbose=True).fit(*shop(20, 0)[:2])
    output = capsys.readouterr()
    assert "AutoMTR" in output.err
    assert not output.out


@pytest.mark.slow
def test_it_beats_a_forest_on_real_data(real_data):
    X, Y, new, truth = real_data.standardized_split("atp7d", 220)
    forest = ExtraTreesRegressor(50, max_features=0.5, random_state=0).fit(X, Y)
    assert arrmse(truth, AutoMTR().fit(X, Y).predict(new)) < arrmse(truth, forest.predict(new))


def test_a_linear_effect_counts_as_much_as_a_wiggly_one_of_the_same_variance(rng):
    X = rng.uniform(-1, 1, size=(300, 3))
    effects = np.column_stack([X[:, 0], np.sin(3 * np.pi * X[:, 1])])
    Y = effects / effects.std(axis=0) + 0.05 * rng.normal(size=effects.shape)
    assert AutoMTR().fit(X, Y).feature_importances_.tolist() == pytest.approx(
        [0.5, 0.5, 0], abs=0.1
    )
