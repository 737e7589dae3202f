import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from mtritc import MKRR, MMR, MSLR, MTRITC, OKL
from oracles import smooth_problem

RAW = {"gamma": 0.3, "standardize": False}


@pytest.mark.parametrize("alpha", [1e-3, 1.0])
@pytest.mark.parametrize(("solver", "error"), [("direct", 1e-9), ("lanczos", 1e-3)])
def test_mkrr_is_kernel_ridge(rng, alpha, solver, error):
    X, Y, X_test = smooth_problem()
    weights = rng.uniform(0.5, 2, len(X))
    ours = MKRR(alpha, solver=solver, **RAW).fit(X, Y, weights)
    theirs = KernelRidge(alpha, kernel="rbf", gamma=0.3).fit(X, Y, weights)
    assert_allclose(ours.predict(X_test), theirs.predict(X_test), rtol=0, atol=error)


def test_mslr_is_mtritc_without_graphs_and_mmr_without_frobenius():
    X, Y, X_test = smooth_problem()
    expected = MSLR(30, 2).fit(X, Y).predict(X_test)
    for model in (MTRITC(30, 2, 0, 0), MMR(30 / len(X), 2 / len(X), 0)):
        assert_allclose(model.fit(X, Y).predict(X_test), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("alpha", [0.05, 2.0])
def test_okl_reaches_the_nuclear_norm_optimum(alpha):
    X, Y, _ = smooth_problem(rows=20, targets=4)
    root = np.linalg.cholesky(rbf_kernel(X, gamma=0.3))
    W = cp.Variable(Y.shape)
    problem = cp.Problem(cp.Minimize(cp.sum_squares(Y - root @ W) + 2 * alpha * cp.normNuc(W)))
    problem.solve(cp.CLARABEL)

    model = OKL(alpha, tol=1e-6, **RAW).fit(X, Y)
    assert model.objective_ == pytest.approx(problem.value, rel=1e-6)
    assert_allclose(model.predict(X), root @ W.value, atol=1e-3)
    assert model.rank_ == np.linalg.matrix_rank(W.value, tol=1e-4)


@pytest.mark.parametrize("penalties", [(0.01, 0.01, 0.001), (0.1, 0.05, 0.1), (0.02, 0, 0.02)])
def test_no_general_optimiser_gets_below_mmr(rng, penalties):
    X, Y, _ = smooth_problem(rows=20)
    root = np.linalg.cholesky(rbf_kernel(X, gamma=0.3))
    alpha, nuclear, frobenius = penalties

    def objective(Z, U):
        """The value, and its gradient in Z = rootᵀB and U."""
        left, values, right = np.linalg.svd(U, full_matrices=False)
        E = root @ Z @ U.T - Y
        value = np.sum(E**2) / len(Y) + alpha * np.sum(Z**2)
        value += nuclear * values.sum() + frobenius * np.sum(U**2)
        pull = 2 * root.T @ E / len(Y)
        in_u = pull.T @ Z + nuclear * left @ right + 2 * frobenius * U
        return value, np.vstack([pull @ U + 2 * alpha * Z, in_u]).ravel()

    def from_random_start(rank):
        def flat(x):
            return objective(*np.split(x.reshape(-1, rank), [len(Y)]))

        return minimize(flat, rng.normal(size=23 * rank), jac=True, method="L-BFGS-B").fun

    model = MMR(*penalties, tol=1e-6, **RAW).fit(X, Y)
    ours = objective(root.T @ model.latent_coef_.T, model.structure_)[0]
    best = min(from_random_start(rank) for rank in (1, 2, 3, 3))
    assert best * (1 - 1e-3) < ours <= best * (1 + 1e-9)
    assert model.objective_ == pytest.approx(len(Y) * ours)


def test_mmr_needs_a_penalty_on_the_structure():
    with pytest.raises(ValueError, match="nuclear or frobenius must be positive"):
        MMR(nuclear=0, frobenius=0).fit(*smooth_problem()[:2])
