"""Threads and instruction sets change no prediction beyond `tol`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from estimators import each
from instruction_sets import running_on
from mtritc._core import SUPPORTED
from problems import Problem, examples, problems


@each()
@examples(2)
@given(problem=problems(rows=(400, 500), targets=(2, 3)), threads=st.integers(2, 3))
def test_threads(model, problem, threads):
    """Smaller problems are not divided among threads."""
    with threadpool_limits(1):
        expected = problem.predictions(model)
    with threadpool_limits(threads, "openmp"):
        problem.assert_close(problem.predictions(model), expected)


@pytest.mark.skipif(len(SUPPORTED) < 2, reason="this machine runs only the baseline module")
@each()
@examples(5)
@given(problem=problems(features=(1, 20), targets=(1, 5)))
def test_instruction_sets(model, problem):
    with running_on(SUPPORTED[0]):
        expected = problem.predictions(model)
    for isa in SUPPORTED[1:]:
        with running_on(isa):
            problem.assert_close(problem.predictions(model), expected)


@each()
@pytest.mark.parametrize("isa", SUPPORTED)
def test_a_fit_leaves_the_x87_registers_usable(model, isa):
    """One stray MMX instruction makes the next long double a NaN, in NumPy or in OpenBLAS."""
    with running_on(isa):
        Problem(rows=30, features=2, targets=2, seed=0).predictions(model)
    assert np.longdouble(1) + np.longdouble(2) == 3
