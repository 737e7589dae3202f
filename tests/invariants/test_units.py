"""A column's unit and origin change nothing but that column's own numbers."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from estimators import each, standardizes
from mtritc import SVR
from problems import examples, problems

EXPONENTS, OFFSETS = st.integers(1, 150), st.integers(1, 7)


def measures(rng, columns, exponent, offset):
    """Units up to 10^±exponent, and origins up to 10^offset of those units from zero."""
    unit = 10.0 ** rng.uniform(-exponent, exponent, columns)
    return unit, unit * rng.uniform(-1, 1, columns) * 10.0**offset


@each(standardizes)
@examples(5)
@given(problem=problems(features=(1, 6), targets=(1, 5)), exponent=EXPONENTS, offset=OFFSETS)
def test_each_feature_and_target_has_its_own(model, problem, exponent, offset):
    rng = np.random.default_rng(problem.seed)
    x_unit, x_origin = measures(rng, problem.features, exponent, offset)
    y_unit, y_origin = measures(rng, problem.targets, exponent, offset)
    x_unit *= rng.choice([-1, 1], problem.features)
    changed = clone(model).fit(problem.X * x_unit + x_origin, problem.Y * y_unit + y_origin)
    found = (changed.predict(problem.new * x_unit + x_origin) - y_origin) / y_unit
    problem.assert_close(found, problem.predictions(model))


@examples(15)
@given(problem=problems(), exponent=st.integers(1, 30), offset=OFFSETS)
def test_svr_takes_one_for_all_the_features_and_has_its_settings_in_ys(problem, exponent, offset):
    rng = np.random.default_rng(problem.seed)
    (x_unit, y_unit), (x_origin, y_origin) = measures(rng, 2, exponent, offset)
    changed = SVR(C=y_unit, epsilon=0.1 * y_unit, tol=1e-5 * y_unit)
    changed.fit(problem.X * x_unit + x_origin, problem.Y * y_unit + y_origin)
    found = (changed.predict(problem.new * x_unit + x_origin) - y_origin) / y_unit
    problem.assert_close(found, problem.predictions(SVR(tol=1e-5)))
