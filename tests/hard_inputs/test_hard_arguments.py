"""No argument crashes the interpreter, and no fit leaks. CI runs this under the sanitizers too."""

import contextlib
import gc
import os
import re
import warnings

import numpy as np
import psutil
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from sklearn.base import clone

from estimators import each
from mtritc import MTRITC, SVR, ops
from oracles import smooth_problem

ODD = [
    0,
    1,
    -1,
    2,
    97,
    2**31,
    2**70,
    0.5,
    1e-320,
    1e-45,
    1e45,
    1e308,
    np.inf,
    np.nan,
    None,
    "x",
    [],
]
CELLS = st.sampled_from([0.0, 1.0, -1.0, 0.1, 3.0, 1e-200, 1e200, -1e308]) | st.floats(-5, 5)
MATRICES = arrays(
    float, array_shapes(min_dims=1, max_dims=2, min_side=0, max_side=4), elements=CELLS
)


@contextlib.contextmanager
def a_result_or_a_clear_error(valid, naming=""):
    """What is `valid` must give a result. Any other error must match the pattern `naming`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            yield
        except (ValueError, TypeError, MemoryError) as error:
            if valid or not re.search(naming, str(error)):
                raise


def ordinary(*matrices):
    sizes = np.abs(np.concatenate([A.ravel() for A in matrices]))
    moderate = np.all((sizes == 0) | ((sizes > 1e-6) & (sizes <= 5)))
    return moderate and all(A.ndim == 2 and A.size for A in matrices)


@settings(max_examples=200)
@given(MATRICES, MATRICES, MATRICES, st.sampled_from(ODD))
@example(np.eye(3), np.ones((2, 3)), np.ones((2, 2)), 2)
def test_ops(A, B, C, number):
    valid = ordinary(A, B, C) and number in (1, 2, 97)
    with a_result_or_a_clear_error(valid and A.shape[1] == B.shape[1]):
        K = ops.rbf_kernel(A, B, gamma=number)
        assert np.all((K >= 0) & (K <= 1))
    with a_result_or_a_clear_error(valid):
        assert not ops.knn_graph(A, number).diagonal().any()
    with a_result_or_a_clear_error(valid):
        U = np.resize(B, (A.shape[-1], 2))
        assert np.isfinite(ops.solve_latent(A @ A.T, A, U, number)).all()
    with a_result_or_a_clear_error(valid):
        U = np.resize(C, (A.shape[-1], A.shape[-1]))
        assert np.isfinite(ops.solve_structure(A @ A.T, A, A, U, number)).all()


@each()
@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_estimators(model, data):
    rows, features, targets = (data.draw(st.integers(1, most)) for most in (12, 3, 3))
    cells = data.draw(st.sampled_from([CELLS, st.sampled_from([0.0, 1.0, -1.0, 0.1, 3.0])]))
    X, Y = (data.draw(arrays(float, (rows, cols), elements=cells)) for cols in (features, targets))
    model = clone(model)
    if "standardize" in model.get_params():
        model.set_params(standardize=data.draw(st.booleans()))
    with a_result_or_a_clear_error(valid=rows >= 4 and ordinary(X, Y)):
        assert np.isfinite(model.fit(X, Y).predict(X)).all()


# Errors about these are scikit-learn's or NumPy's, in their own words.
PASSED_ON = {"cv", "scoring", "random_state", "param_grid"}


@each()
@pytest.mark.slow
def test_odd_parameters(model):
    X, Y, new = smooth_problem(12, 2, 2, held_out=2)
    for name, usual in model.get_params(deep=False).items():
        for value in [] if name in ("verbose", "estimator") else [usual, *ODD]:
            naming = "" if name in PASSED_ON else f"{name.removesuffix('s')}|Use solver="
            with a_result_or_a_clear_error(value is usual, naming):
                fitted = clone(model).set_params(**{name: value}).fit(X, Y)
                assert np.isfinite(fitted.predict(new)).all(), (name, value)


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer holds on to freed memory")
@pytest.mark.parametrize("estimator", [MTRITC(1), MTRITC(1, solver="lanczos"), SVR()], ids=repr)
@pytest.mark.slow
def test_a_thousand_fits_leak_nothing(estimator):
    X, Y, new = smooth_problem(60, 20, 3)

    def memory_after(fits):
        for _ in range(fits):
            estimator.fit(X, Y).predict(new)
        gc.collect()
        return psutil.Process().memory_info().rss

    before = memory_after(100)
    assert memory_after(1000) - before < 1000 * X.nbytes / 5
