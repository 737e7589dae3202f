import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import friedmanchisquare

from mtritc.stats import friedman, summarize
from paper_published import TABLE_2


def test_the_papers_ranks_and_critical_difference():
    test = friedman(TABLE_2)
    assert_allclose(test.ranks, [5.7, 5.2, 4.0, 6.4, 1.9, 3.1, 1.7])
    assert test.critical_difference == pytest.approx(2.55, abs=0.005)


def test_the_statistic_is_scipys_with_ties(rng):
    errors = rng.integers(4, size=(12, 5))
    test = friedman(errors)
    assert_allclose((test.statistic, test.pvalue), tuple(friedmanchisquare(*errors.T)))


def test_two_models_give_the_sign_test():
    assert friedman([[1, 2]] * 8 + [[2, 1]] * 2).statistic == pytest.approx((8 - 2) ** 2 / 10)


def test_equal_models_do_not_differ():
    assert friedman(np.ones((4, 3))).pvalue == 1


@pytest.mark.parametrize(
    ("errors", "alpha", "message"),
    [
        ([[1, 2, 3]], 0.05, "at least 2 data sets"),
        (pd.DataFrame({"a": [1, 2], "b": [1, None]}, ["x", "y"]), 0.05, "'b' has no error.*'y'"),
        (np.eye(3), 5, "alpha"),
    ],
)
def test_bad_input_is_named(errors, alpha, message):
    with pytest.raises(ValueError, match=message):
        friedman(errors, alpha=alpha)


def test_the_summary_weighs_folds_equally_and_hides_a_partial_failure():
    results = pd.DataFrame(
        {
            "dataset": "d",
            "model": ["z"] * 4 + ["a"] * 4,
            "fold": [0, 0, 1, 1] * 2,
            "rrmse": [0.2, 0.4, 0.7, np.nan, 0.1, 0.1, np.nan, np.nan],
            "error": [None] * 6 + ["failed"] * 2,
        }
    )
    table = summarize(results)
    assert list(table.columns) == ["z", "a"]
    assert_allclose(table, [[0.5, np.nan]])
