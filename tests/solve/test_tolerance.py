"""Where the structure is ill-determined, a fit still ends within `tol` of the minimum."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mtritc import MTRITC, reference
from oracles import EigenProblem, dense_parts, smooth_problem


def one_target_fit(X, y, gamma, ridge):
    """A model without graphs whose minimum has this ridge, and its coefficients by LAPACK."""
    K = reference.rbf_kernel(X, X, gamma)
    b = np.linalg.solve(K + ridge * np.eye(len(X)), y)
    lambda1 = 4 * ridge**3 * (b @ K @ b) ** 2
    return MTRITC(lambda1, 1.0, 0, 0, gamma=gamma, standardize=False).fit(X, y), b


@pytest.mark.parametrize(("features", "gamma", "ridge"), [(3, 0.2, 1e-6), (4, 0.1, 1e-7)])
def test_far_predictions_at_a_weak_ridge(features, gamma, ridge):
    X, Y, new = smooth_problem(200, features, 1, noise=0.3, held_out=300)
    model, b = one_target_fit(X, Y[:, 0], gamma, ridge)
    expected = reference.rbf_kernel(new, X, gamma) @ b
    assert_allclose(model.predict(new), expected, atol=model.tol * Y.std(), rtol=0)


def test_float32_does_not_move_the_ridge():
    X, Y, _ = smooth_problem(900, 2, 1, held_out=300)
    model, _ = one_target_fit(X, Y[:, 0] / Y.std(), 0.03, 0.03)
    assert model.lambda1 / np.sum(model.structure_**2) == pytest.approx(0.03, rel=model.tol / 2)


def low_rank_problem(seed, rows):
    """Standardised X and Y, and new rows. Y has 40 to 200 targets, of low rank plus noise."""
    rng = np.random.default_rng(seed)
    count, targets = rng.integers(700, 1000), rng.choice([40, 60, 90, 130, 200])
    features, rank = rng.choice([3, 6, 12, 30]), rng.integers(2, 16)
    X = rng.normal(size=(count + 200, features))
    angles = X @ rng.normal(size=(features, rank)) * rng.choice([1, 2]) / np.sqrt(features)
    latent = np.sin(angles + rng.normal(size=rank)) * rng.choice([1, 0.75]) ** np.arange(rank)
    Y = latent @ rng.normal(size=(rank, targets))
    Y = Y / Y.std() + rng.choice([0.1, 0.4, 1, 2]) * rng.normal(size=Y.shape)
    X, Y = ((A - A[:rows].mean(axis=0)) / A[:rows].std(axis=0) for A in (X, Y))
    return X[:rows], Y[:rows], X[count:]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "rows", "gamma", "lambda1"),
    [
        pytest.param(1036, 700, 1.0, 9341.0, id="a direction barely pays"),
        pytest.param(2042, 700, 1 / 12, 64233.0, id="two ranks nearly tie"),
        pytest.param(2119, 700, 0.025, 1809.0, id="a near tie leads to a lower rank"),
        pytest.param(47, 729, 1 / 12, 73204.5, id="two directions nearly tie"),
    ],
)
def test_many_targets_reach_the_lowest_minimum(seed, rows, gamma, lambda1):
    X, Y, new = low_rank_problem(seed, rows)
    model = MTRITC(lambda1, gamma=gamma).fit(X, Y)
    direct = MTRITC(lambda1, gamma=gamma, solver="direct", tol=1e-6).fit(X, Y)
    assert_allclose(model.predict(new), direct.predict(new), atol=model.tol, rtol=0)

    K, P = dense_parts(model, X, Y)
    dense, U = EigenProblem(K, Y, P), direct.structure_
    nearby = [dense.minimum(U[:, : U.shape[1] - fewer], lambda1, 1.0) for fewer in range(3)]
    assert model.objective_ == pytest.approx(min(nearby), rel=1e-7)
