import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

from mtritc import MSVR
from oracles import smooth_problem

RAW = {"gamma": 0.5, "standardize": False}


@pytest.mark.parametrize(
    ("rows", "targets", "C", "epsilon"),
    [(30, 3, 1.0, 0.3), (30, 3, 1e3, 1.0), (30, 1, 50.0, 0.3), (150, 2, 10.0, 0.5)],
)
def test_it_reaches_the_convex_optimum(rng, rows, targets, C, epsilon):
    X, Y, _ = smooth_problem(rows, targets=targets)
    Y, weights = Y + 5, rng.uniform(0.5, 2, rows)
    K = rbf_kernel(X, gamma=0.5)
    root = np.linalg.cholesky(K)
    W, intercept = cp.Variable(Y.shape), cp.Variable((1, targets))
    fit = root @ W + np.ones((rows, 1)) @ intercept
    loss = weights @ cp.square(cp.pos(cp.norm(Y - fit, axis=1) - epsilon))
    problem = cp.Problem(cp.Minimize(cp.sum_squares(W) / 2 + C * loss))
    problem.solve(cp.CLARABEL)

    model = MSVR(C, epsilon, tol=1e-6, **RAW).fit(X, Y, weights)
    assert model.objective_ == pytest.approx(problem.value, rel=1e-6)
    assert_allclose(model.predict(X), fit.value, atol=2e-3)
    assert_allclose(K @ model.dual_coef_.T + model.intercept_, model.predict(X))
    assert_array_equal(
        model.support_, np.flatnonzero(np.linalg.norm(model.dual_coef_, axis=0) > 1e-3)
    )


@pytest.mark.parametrize("C", [0.01, 1.0, 100.0])
@pytest.mark.parametrize("copies", [1, 3])
def test_without_a_tube_it_is_least_squares_to_within_tol(C, copies):
    X, Y, X_test = smooth_problem(600)
    X = np.tile(X[: 600 // copies], (copies, 1))  # equal rows make K singular
    system = np.pad(rbf_kernel(X, gamma=0.5) + np.eye(600) / (2 * C), (0, 1), constant_values=1)
    system[-1, -1] = 0
    solution = np.linalg.solve(system, np.vstack([Y, np.zeros(3)]))
    expected = rbf_kernel(X_test, X, gamma=0.5) @ solution[:-1] + solution[-1]
    model = MSVR(C, 0, **RAW).fit(X, Y)
    assert_allclose(model.predict(X_test), expected, rtol=0, atol=model.tol * Y.std())


def test_a_tube_that_holds_every_row_predicts_the_mean():
    X, Y, X_test = smooth_problem()
    model = MSVR(epsilon=100).fit(X, Y)
    assert model.support_.size == 0
    assert_allclose(model.predict(X_test) - Y.mean(axis=0), 0, atol=1e-12)


def test_max_iter_is_obeyed():
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert MSVR(100, 0.5, max_iter=2).fit(*smooth_problem()[:2]).n_iter_ == 2
