import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import MultiTaskLasso

from mtritc import RobustMTFL


def planted(rng, rows, features):
    """Five targets on the first three features, but for the last target, which uses them all."""
    X, W = rng.normal(size=(rows, features)), np.zeros((features, 5))
    W[:3] = rng.uniform(1, 2, (3, 5))
    W[:, -1] = rng.uniform(1, 2, features)
    return X, X @ W + 0.1 * rng.normal(size=(rows, 5))


@pytest.mark.parametrize("shape", [(40, 8), (12, 25)])
@pytest.mark.parametrize(("alpha", "outlier_alpha"), [(5, 10), (0.1, 0.2), (50, 3)])
def test_it_reaches_the_convex_optimum(rng, shape, alpha, outlier_alpha):
    X, Y = planted(rng, *shape)
    X[:, 1], X[:, 2] = X[:, 0], 30 * X[:, 2]
    weights = rng.uniform(0.5, 2, len(X))
    shared, outliers = cp.Variable((shape[1], 5)), cp.Variable((shape[1], 5))
    objective = cp.sum_squares(np.diag(weights**0.5) @ (X @ (shared + outliers) - Y))
    objective += alpha * cp.sum(cp.norm(shared, axis=1))
    objective += outlier_alpha * cp.sum(cp.norm(outliers, axis=0))
    best = cp.Problem(cp.Minimize(objective)).solve(cp.CLARABEL)

    for tol in (1e-2, 1e-8):
        model = RobustMTFL(alpha, outlier_alpha, standardize=False, tol=tol).fit(X, Y, weights)
        shared.value, outliers.value = model.shared_coef_.T, model.outlier_coef_.T
        assert model.objective_ == pytest.approx(objective.value)
        assert objective.value == pytest.approx(best, rel=model.optimality_ + 1e-7)
        assert model.optimality_ <= tol


def test_without_outliers_it_is_the_multi_task_lasso(rng):
    X, Y = planted(rng, 50, 10)
    ours = RobustMTFL(40, 1e9, standardize=False, tol=1e-10).fit(X, Y)
    theirs = MultiTaskLasso(40 / (2 * len(X)), fit_intercept=False, tol=1e-12).fit(X, Y)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)


def test_it_finds_the_shared_features_and_the_outlier(rng):
    model = RobustMTFL(30, 90, standardize=False).fit(*planted(rng, 200, 30))
    assert_array_equal(np.flatnonzero(model.shared_coef_.any(axis=0)), [0, 1, 2])
    assert_array_equal(np.flatnonzero(model.outlier_coef_.any(axis=1)), [4])


def test_coef_is_in_the_datas_units(rng):
    X, Y = planted(rng, 50, 6)
    X, Y = X * [1, 10, 0.1, 0, 1, 1] + 7, 100 * Y - 3
    model = RobustMTFL().fit(X, Y)
    assert_allclose(X @ model.coef_.T + model.intercept_, model.predict(X))


def test_strong_penalties_leave_the_mean(rng):
    X, Y = planted(rng, 50, 6)
    assert_allclose(RobustMTFL(1e9, 1e9).fit(X, Y).predict(X[:1])[0], Y.mean(axis=0))
