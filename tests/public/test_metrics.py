import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score

from mtritc.metrics import arrmse, rrmse


def test_rrmse_is_the_root_of_one_minus_r2(rng):
    true, predicted, weights = rng.normal(size=(30, 3)), rng.normal(size=(30, 3)), rng.random(30)
    r2 = r2_score(true, predicted, sample_weight=weights, multioutput="raw_values")
    assert_allclose(rrmse(true, predicted, sample_weight=weights), np.sqrt(1 - r2))


def test_the_training_mean_sets_the_denominator():
    assert arrmse([3, 4], [[3], [3]], train_mean=0) == pytest.approx(1 / 5)


def test_constant_targets_and_unknown_cells_are_left_out():
    true = [[0.1, 1, np.nan], [0.1, 3, np.nan], [0.1, np.nan, np.nan]]
    assert_allclose(rrmse(true, np.full((3, 3), 2.0)), [np.nan, 1, np.nan])
    assert arrmse(true, np.full((3, 3), 2.0)) == pytest.approx(1)
    assert np.isnan(arrmse([1, 1], [1, 2]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [1]), "shape"),
        (([1, 2], [1, np.nan]), "NaN"),
        (([1, 2], [1, 2], [0, 0]), "train_mean"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        arrmse(*arguments)
