"""The compiled Gaussian process, against dense NumPy and finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_t

from mtritc._auto.blocks import local_blocks
from mtritc._auto.completion import complete
from mtritc._auto.family import LAPLACIAN, LINEAR, MATERN32, MATERN52, RBF, Family
from mtritc._auto.process import Blocks
from mtritc._model.terms import evaluate

PARTS = (LAPLACIAN, MATERN32, MATERN52, RBF, LINEAR, LINEAR._replace(selective=False))


def problem(rng, rows, features, hidden, parts=PARTS):
    """Blocks, a family, and a random θ."""
    X = rng.normal(size=(rows, 2 * features))
    X[-1] = X[0]
    Y = np.sin(X[:, :3]) + 0.3 * rng.normal(size=(rows, 3))
    Y[:, 1:][rng.random((rows, 2)) < hidden] = np.nan
    family = Family(parts, X)
    theta = 0.4 * rng.normal(size=len(family.precision))
    return Blocks(X, Y, rng.uniform(0.5, 2, rows)), family, theta


def covariance(blocks, kernel):
    return evaluate(kernel.terms(), blocks.X) + 1 + np.diag(kernel.noise * blocks.spread)


@pytest.mark.parametrize(
    ("rows", "features", "hidden", "parts"),
    [(101, 3, 0.0, PARTS), (101, 3, 0.3, PARTS), (30, 19, 0.0, PARTS), (750, 2, 0.0, (RBF,))],
)
def test_the_gradient_agrees_with_finite_differences(rng, rows, features, hidden, parts):
    blocks, family, theta = problem(rng, rows, features, hidden, parts)

    def value(at):
        return blocks.objective(at, family, 0.7)[0]

    numeric = [(value(theta + h) - value(theta - h)) / 2e-5 for h in 1e-5 * np.eye(len(theta))]
    assert_allclose(blocks.objective(theta, family, 0.7)[1], numeric, rtol=1e-6, atol=1e-6)


def test_the_gradient_follows_the_noise_floor(rng):
    blocks, family, theta = problem(rng, 12, 2, 0.0, (RBF, LINEAR))
    theta[4] = -16
    step = 1e-3 * rng.normal(size=len(theta))
    ahead, behind = (blocks.objective(theta + h, family, 1)[0] for h in (step, -step))
    assert blocks.objective(theta, family, 1)[1] @ step == pytest.approx((ahead - behind) / 2, 1e-3)


def test_the_evidence_is_that_of_a_student_t_process(rng):
    blocks, family, theta = problem(rng, 110, 3, 0.3)

    def expected(at):
        C, total = covariance(blocks, family.kernel(at)), 0.5 * family.precision @ at**2
        for y in blocks.Y.T:
            known = ~np.isnan(y)
            total -= multivariate_t(shape=C[np.ix_(known, known)], df=4).logpdf(y[known])
        return total

    found = blocks.objective(theta, family, 1)[0] - blocks.objective(0 * theta, family, 1)[0]
    assert found == pytest.approx(expected(theta) - expected(0 * theta), rel=1e-9)


def test_leave_one_out_equals_refitting(rng):
    blocks, family, theta = problem(rng, 60, 3, 0.3)
    kernel = family.kernel(theta)
    C, y = covariance(blocks, kernel), blocks.Y[:, 1]
    known = np.flatnonzero(~np.isnan(y))
    expected = np.full(len(y), np.nan)
    for row in known:
        rest = known[known != row]
        expected[row] = y[row] - C[row, rest] @ np.linalg.solve(C[np.ix_(rest, rest)], y[rest])
    assert_allclose(blocks.leave_one_out(kernel)[0][:, 1], expected, atol=1e-10)


def test_completion_is_the_conditional_mean_given_its_own_rows(rng):
    blocks, family, theta = problem(rng, 70, 3, 0.3)
    kernel, rows = family.kernel(theta), np.arange(10, 70)
    between = np.array([[1, 0.8, 0.3], [0.8, 2, -0.2], [0.3, -0.2, 0.5]])
    joint = np.kron(covariance(blocks, kernel)[10:, 10:], between)
    cells = blocks.Y[rows].ravel()
    known = ~np.isnan(cells)
    expected = joint[:, known] @ np.linalg.solve(joint[np.ix_(known, known)], cells[known])
    assert_allclose(complete(blocks, kernel, between, rows).ravel(), expected, atol=1e-4)


def test_blocks_keep_clusters_together(rng):
    cluster = rng.permutation(np.repeat([0, 1, 2], 40))
    X = rng.normal(size=(120, 4)) + 30 * cluster[:, None]
    found = {frozenset(block) for block in local_blocks(X, np.arange(120), 50)}
    assert found == {frozenset(np.flatnonzero(cluster == k)) for k in range(3)}
