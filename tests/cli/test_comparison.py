"""Whether a difference is more than noise, and what is said about the winner."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict

from mtritc.cli.report.comparison import Comparison, Trial
from mtritc.cli.report.verdict import featured, verdict


def comparison(y, predictions, folds=5, weights=1.0, interval=None):
    """The folds are in order, so the held-out rows are too."""
    Y, splits = pd.DataFrame(y), list(KFold(folds).split(y))
    ends = interval and tuple(map(pd.DataFrame, interval))
    trials = {name: Trial(pd.DataFrame(p), interval=ends) for name, p in predictions.items()}
    return Comparison("", Y, pd.Series(weights, Y.index), splits, trials, {})


def with_errors(folds=5, **sizes):
    """Models whose relative errors are about these."""
    rng = np.random.default_rng(0)
    y = rng.normal(size=400)
    return comparison(y, {n: y + rng.normal(0, size, 400) for n, size in sizes.items()}, folds)


def test_the_margin_is_that_of_the_corrected_t_test_on_the_folds_own_errors(rng):
    """The two agree as the folds grow, since the ratio of sums is then nearly linear in each."""
    y = rng.normal(size=50_000)
    one, other = y + rng.normal(0, 0.5, len(y)), y + rng.normal(0, 0.4, len(y))
    rmse = [np.sqrt(np.mean(miss.reshape(5, -1) ** 2, axis=1)) for miss in (one - y, other - y, y)]
    differences = (rmse[0] - rmse[1]) / rmse[2]
    margin = stats.t.ppf(0.975, 4) * np.sqrt((1 / 5 + 1 / 4) * differences.var(ddof=1))
    gap = comparison(y, {"svr": one, "auto": other}).gap("svr", "auto")
    assert_allclose([gap.size, gap.margin], [differences.mean(), margin], rtol=0.02)


@pytest.mark.slow
def test_equal_models_seldom_differ_by_more_than_noise_and_unequal_ones_do(rng):
    def differ(slopes):
        X = rng.normal(size=(100, 2))
        y = X @ slopes + rng.normal(0, 0.5, 100)
        fits = [cross_val_predict(LinearRegression(), x[:, None], y) for x in X.T]
        found = comparison(y, dict(zip(("svr", "auto"), fits, strict=True)))
        return found.gap(found.ranking.index[1], found.best).is_real

    assert sum(differ([1, 1]) for _ in range(60)) <= 3
    assert sum(differ([2, 1]) for _ in range(20)) >= 16


def test_bias_and_coverage_are_weighted_and_leave_out_what_is_unknown():
    y = np.array([1, 2, 3, 4, np.nan, 6])
    predicted, low, high = np.full(6, 4.0), np.full(6, 2.5), np.array([4.5] * 5 + [np.inf])
    found = comparison(y, {"auto": predicted}, 2, [1.0, 1, 1, 5, 1, 2], (low, high))
    assert_allclose(found.bias("auto"), (3 + 2 + 1 + 0 - 2 * 2) / 10)
    assert_allclose(found.coverage("auto").iloc[0], [(1 + 5) / 8, 2])


@pytest.mark.parametrize(
    ("sizes", "words", "model"),
    [
        (
            {"svr": 0.2, "linear": 0.5},
            "more than noise. Fit it with `mtritc fit --model svr`",
            "svr",
        ),
        ({"mkrr": 0.5, "svr": 0.5, "okl": 0.9}, "Its lead over MKRR may be noise.", "svr"),
        ({"svr": 0.5, "forest": 0.5}, "cannot fit. Use SVR, which may be as good", "svr"),
        ({"forest": 0.2, "svr": 0.5}, "`ExtraTreesRegressor`. The best for a model file", "forest"),
        ({"pls": 0.2, "svr": 2}, "No other model that was compared is worth saving", "pls"),
        ({"linear": 0.2}, "For a model file, first compare with `--models auto`", "linear"),
        ({"svr": 1.5}, "No model predicts better than always guessing the mean", "svr"),
        ({"svr": 0.98}, "No model clearly beats the mean", "svr"),
    ],
)
def test_the_verdict_says_what_to_use(sizes, words, model):
    found = with_errors(**sizes)
    assert words in " ".join(verdict(found))
    assert featured(found) == model


def test_a_wide_margin_does_not_make_a_far_worse_model_as_good():
    found = with_errors(2, forest=0.3, svr=0.5)
    found.trials["svr"].predicted.iloc[:200] += 0.5
    assert not found.gap("svr", "forest").is_real
    assert "as good" not in " ".join(verdict(found))
