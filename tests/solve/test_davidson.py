"""Weak ridges and many targets, which Davidson's method solves, against dense answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_ridge import KernelRidge
from threadpoolctl import threadpool_limits

from mtritc import MKRR, MTRITC, MTRITCCV, reference
from mtritc._solve import path
from oracles import EigenProblem, dense_parts, dense_predictions, smooth_problem

PLAIN = {"gamma": 0.1, "standardize": False, "solver": "lanczos"}


@pytest.fixture
def solved(monkeypatch):
    """The compiled fits of every call to the solver."""
    calls, fit = [], path.PathSolver.fit

    def recorded(*args, **options):
        result = fit(*args, **options)
        calls.append(result.fits)
        return result

    monkeypatch.setattr(path.PathSolver, "fit", recorded)
    return calls


def assert_solves(model, X, Y, new):
    expected = dense_predictions(X, Y, new, model, model.structure_, model.lambda1)
    assert_allclose(model.predict(new), expected, atol=2 * model.tol * Y.std(), rtol=0)


@pytest.mark.parametrize("rows", [768, 801])  # whole tiles, and not
@pytest.mark.parametrize("ridge", [1e-3, 1e-4, 1e-7])  # float32, refined, and float64
def test_a_weak_ridge_takes_a_small_basis(solved, rows, ridge):
    X, Y, new = smooth_problem(rows, 8, 3)
    found = MKRR(ridge, **PLAIN).fit(X, Y).predict(new)
    expected = KernelRidge(alpha=ridge, kernel="rbf", gamma=0.1).fit(X, Y).predict(new)
    assert_allclose(found, expected, atol=1e-3, rtol=0)
    assert solved[0][0].basis_size < 200


@pytest.mark.parametrize("lambdas", [(0, 0), (0.03, 0.1), (1, 1)])
@pytest.mark.parametrize("tol", [5e-4, 1e-6])
def test_weak_ridges_with_graphs(solved, lambdas, tol):
    X, Y, new = smooth_problem(600, 8, 3, noise=0.05)
    model = MTRITC(1e-3, 1.0, *lambdas, tol=tol, **PLAIN).fit(X, Y)
    assert solved[0][0].basis_size < 300
    assert_solves(model, X, Y, new)
    K, P = dense_parts(model, X, Y)
    best = EigenProblem(K, Y, P)
    assert model.objective_ == pytest.approx(best.best_over_ranks(1e-3, 1.0), rel=1e-5)


@pytest.mark.parametrize("gamma", [0.7, 1.5])
def test_rounding_does_not_bias_the_ridges_on_a_kernel_of_low_rank(gamma):
    """Noise in the kernel's null space makes B huge, and with it the rounding of BᵀKB."""
    X, Y, new = smooth_problem(900, 2, 12, noise=2.0)
    found, expected = (
        MTRITC(3.0, gamma=gamma, lambda3=0, lambda4=1.0, solver=name).fit(X, Y).predict(new)
        for name in ("lanczos", "direct")
    )
    assert_allclose(found, expected, atol=1e-3, rtol=0)


def test_repeated_rows_equal_targets_and_uneven_weights():
    X, Y, new = smooth_problem(700, 8, 3)
    X[350:], Y[:, 2] = X[:350], Y[:, 0]
    weights = np.geomspace(1e-2, 1e2, len(X))
    found = MKRR(1e-3, **PLAIN).fit(X, Y, weights).predict(new)
    peer = KernelRidge(alpha=1e-3, kernel="rbf", gamma=0.1).fit(X, Y, weights)
    assert_allclose(found, peer.predict(new), atol=1e-3, rtol=0)


@pytest.mark.slow
@pytest.mark.parametrize("cap", [None, 2])
def test_many_targets_take_a_basis_that_follows_the_rank(solved, cap):
    X, Y, new = smooth_problem(700, 4, 300, noise=0.5)
    model = MTRITC(3e4, n_latent=cap, **PLAIN).fit(X, Y)
    assert model.rank_ <= (cap or 6)
    assert solved[0][0].basis_size < Y.shape[1]
    assert_solves(model, X, Y, new)
    K, P = dense_parts(model, X, Y)
    best = EigenProblem(K, Y, P).best_over_ranks(3e4, 1.0, cap or 7)
    assert model.objective_ == pytest.approx(best, rel=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("case", ["high rank", "no noise", "repeated rows", "linear", "only noise"])
@pytest.mark.filterwarnings("ignore:Every latent direction vanished")
def test_many_targets_where_the_small_basis_fails_or_is_empty(case):
    X, Y, new = smooth_problem(660, 4, 60, noise=0 if case == "no noise" else 0.3)
    options = {"lambda1": 1e-3 if case in ("high rank", "no noise") else 1e3}
    if case == "repeated rows":
        X, options["gamma"] = X[np.arange(len(X)) % 90], 30.0
    elif case == "linear":
        options["kernel"] = "linear"
    elif case == "only noise":
        Y, options["lambda1"] = np.random.default_rng(1).normal(size=Y.shape), 1e7
    found, expected = (MTRITC(solver=name, **options).fit(X, Y) for name in ("auto", "direct"))
    assert found.objective_ == pytest.approx(expected.objective_, rel=1e-5)
    assert_allclose(found.predict(new), expected.predict(new), atol=2e-3, rtol=0)


@pytest.mark.slow
@pytest.mark.parametrize(("kept", "targets", "lambda1"), [(1400, 2, 1e-6), (900, 80, 1e4)])
def test_every_fit_of_a_path_is_solved(solved, kept, targets, lambda1):
    X, Y, new = smooth_problem(kept + 100, 8, targets, noise=0.1)
    model, lambda1s = MTRITC(**PLAIN), lambda1 * 10.0 ** np.arange(4)
    rows = np.arange(len(X))
    lists = {"lambda3s": [model.lambda3], "lambda4s": [model.lambda4], "gammas": [0.1]}
    split = [(rows[:kept], rows[kept:])]
    MTRITCCV(lambda1s=lambda1s, cv=split, standardize=False, **lists).fit(X, Y)
    assert solved[0][0].basis_size < 450
    for fit, penalty in zip(solved[0], lambda1s, strict=True):
        found = reference.rbf_kernel(new, X[:kept], 0.1) @ fit.B @ fit.U.T
        expected = dense_predictions(X[:kept], Y[:kept], new, model, fit.U, penalty)
        assert_allclose(found, expected, atol=1e-3 * Y.std(), rtol=0)


@pytest.mark.parametrize(("targets", "lambda1"), [(3, 1e-3), (50, 1e4)])
def test_two_runs_have_the_same_bits(targets, lambda1):
    X, Y, new = smooth_problem(1500, 8, targets, noise=0.1)
    with threadpool_limits(2, "openmp"):
        runs = [MTRITC(lambda1, **PLAIN).fit(X, Y).predict(new) for _ in range(2)]
    assert_array_equal(*runs)


def test_the_factor_is_made_only_if_there_is_room(solved, monkeypatch):
    X, Y, _ = smooth_problem(1600, 8, 2)
    model = MKRR(1e-4, **PLAIN)
    model.fit(X, Y)
    monkeypatch.setattr(path, "available_bytes", lambda: 16e6)  # K and its factor take 11e6
    with pytest.warns(ConvergenceWarning, match="memory ran out"):
        model.fit(X, Y)
    assert solved[0][0].basis_size < 100 < solved[1][0].basis_size
