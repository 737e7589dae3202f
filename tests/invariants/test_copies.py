"""A model that is saved and loaded predicts the same bits."""

from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pandas import DataFrame
from sklearn.base import clone

import mtritc
from estimators import each
from problems import examples, problems


@each()
@examples(5)
@given(
    problem=problems(features=(1, 6), targets=(1, 5)),
    names=st.none() | st.lists(st.text(max_size=8), min_size=11, max_size=11, unique=True),
    dtype=st.sampled_from(["float64", "float32"]),
    flat=st.booleans(),
)
def test_save_and_load(model, tmp_path, problem, names, dtype, flat):
    X, Y, new = (A.astype(dtype) for A in (problem.X, problem.Y, problem.new))
    if names:
        X, new = (DataFrame(A, columns=names[: problem.features]) for A in (X, new))
        Y = DataFrame(Y, columns=names[-problem.targets :])
    fitted = clone(model).fit(X, problem.Y[:, 0] if flat else Y)
    mtritc.save(fitted, tmp_path / "model")
    found = mtritc.load(tmp_path / "model").predict(new)
    assert_array_equal(found, fitted.predict(new), strict=True)
