"""Each solver gives the dense one's predictions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from estimators import each, takes
from problems import examples, problems

KERNELS = st.sampled_from(["rbf", "laplacian", "matern", "polynomial", "linear"])


def with_settings(model, **settings):
    """A clone with those of the settings that it takes, or that the model in a search takes."""
    prefix = "estimator__" if takes("estimator")(model) else ""
    given = {prefix + name: value for name, value in settings.items()}
    return clone(model).set_params(**{k: v for k, v in given.items() if k in model.get_params()})


@each(lambda model: {"solver", "estimator__solver"} & set(model.get_params()))
@pytest.mark.parametrize("solver", ["auto", "lanczos", "nystrom"])  # every row is a landmark
@examples(6)
@given(problem=problems((20, 250), (1, 6), (1, 18)), kernel=KERNELS)
def test_against_the_direct_solver(model, solver, problem, kernel):
    if takes("gammas")(model) and kernel == "linear":
        model = with_settings(model, gammas=None)
    found, expected = (
        problem.predictions(with_settings(model, solver=name, kernel=kernel, tol=1e-6))
        for name in (solver, "direct")
    )
    problem.assert_close(found, expected, within=1e-4)


@each(takes("cache_size"))
@examples(4)
@given(problem=problems(rows=(100, 250)), cache_size=st.floats(0.01, 0.1))
def test_a_recomputed_kernel_against_a_stored_one(model, problem, cache_size):
    found = problem.predictions(with_settings(model, cache_size=cache_size))
    problem.assert_close(found, problem.predictions(model))
