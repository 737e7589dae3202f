"""A loaded model in scikit-learn's tools."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import mtritc

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(-1, 1, (60, 3)), columns=["dose", "heat", "idle"])
Y = pd.DataFrame({"u": 3 * X.dose + X.heat, "v": X.heat - 2 * X.dose})
MIXED = X.assign(idle=RNG.choice(["p", "q"], 60))
CASES = {
    "AutoMTR": (mtritc.AutoMTR(effort="quick"), MIXED),
    "GaussianProcess": (mtritc.GaussianProcess(), X),
    "MKRR on an array": (mtritc.MKRR(alpha=1e-3), X.to_numpy()),
}


@pytest.fixture(scope="module", params=CASES)
def case(request, tmp_path_factory):
    model, features = CASES[request.param]
    path = tmp_path_factory.mktemp("models") / "m"
    mtritc.save(model.fit(features, Y), path)
    return mtritc.load(path), features


def test_partial_dependence_finds_the_planted_slopes(case):
    found = partial_dependence(*case, [0], grid_resolution=5)
    slopes = np.polyfit(found.grid_values[0], found.average.T, 1)[0]
    assert_allclose(slopes, [3, -2], rtol=0.1)


def test_permutation_importance_finds_the_planted_order(case):
    dose, heat, idle = permutation_importance(*case, Y, random_state=0).importances_mean
    assert dose > heat > 0.1
    assert abs(idle) < 0.01


def test_it_refuses_a_fit_unless_it_is_frozen(case):
    model, features = case
    with pytest.raises(TypeError, match="cannot be fitted again"):
        model.fit(features, Y)
    pipeline = make_pipeline(FunctionTransformer(), FrozenEstimator(model)).fit(features, -Y)
    assert_array_equal(pipeline.predict(features), model.predict(features))
