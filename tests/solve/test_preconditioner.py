"""Each form of Davidson's preconditioner, and the care for rounding, against dense answers."""

from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from mtritc import MKRR, MTRITC
from mtritc._solve import path
from mtritc.kernels import Polynomial
from oracles import dense_parts, dense_predictions, smooth_problem

PLAIN = {"standardize": False, "solver": "lanczos"}


class Route(NamedTuple):
    rank: int
    woodbury: bool
    entry_bytes: int
    basis_size: int


@pytest.fixture
def routes(monkeypatch):
    """How each call to the solver got its answer."""
    calls, fit = [], path.core.fit_path

    def recorded(workspace, *args):
        fits = fit(workspace, *args)
        calls.append(Route(*workspace.preconditioner, fits[0].basis_size))
        return fits

    monkeypatch.setattr(path.core, "fit_path", recorded)
    return calls


def assert_is_kernel_ridge(X, Y, new, ridge, gamma, weights=None):
    found = MKRR(ridge, gamma=gamma, **PLAIN).fit(X, Y, weights).predict(new)
    peer = KernelRidge(alpha=ridge, kernel="rbf", gamma=gamma).fit(X, Y, weights)
    assert_allclose(found, peer.predict(new), atol=1e-3, rtol=0)


def assert_solves(model, X, Y, new):
    model.fit(X, Y)
    expected = dense_predictions(X, Y, new, model, model.structure_, model.lambda1)
    assert_allclose(model.predict(new), expected, atol=2 * model.tol * Y.std(), rtol=0)


@pytest.mark.parametrize("rows", ["as drawn", "sorted", "repeated", "weighted"])
def test_a_smooth_kernel_takes_few_pivots(routes, rows):
    X, Y, new = smooth_problem(2500, 4, 2)
    if rows == "sorted":
        order = np.argsort(X[:, 0])
        X, Y = X[order], Y[order]
    elif rows == "repeated":
        X[1250:] = X[:1250]
    weights = np.geomspace(0.1, 10, len(X)) if rows == "weighted" else None
    assert_is_kernel_ridge(X, Y, new, 1e-3, 0.25, weights)
    assert routes[0].woodbury
    assert routes[0].rank < len(X) / 2
    assert routes[0].basis_size < 80


def walk(rows, features, targets):
    """A slow path through many dimensions, so that each row has a few close neighbours."""
    rng = np.random.default_rng(0)
    X = np.cumsum(rng.normal(size=(rows + 40, features)), axis=0)
    X = rng.permutation(X / X.std(axis=0))
    Y = np.sin(X @ rng.normal(size=(features, targets)))
    return X[:rows], Y[:rows] + 0.1 * rng.normal(size=(rows, targets)), X[rows:]


def test_a_narrow_kernel_leans_on_the_neighbours(routes):
    X, Y, new = walk(3000, 20, 8)
    assert_is_kernel_ridge(X, Y, new, 0.01, 1.0)
    assert not routes[0].woodbury
    assert 0 < routes[0].rank <= len(X) / 2
    assert routes[0].basis_size < 200


def test_it_leans_on_the_graph_where_there_is_one(routes):
    X, Y, new = walk(3000, 20, 3)
    assert_solves(MTRITC(1.0, gamma=1.0, **PLAIN), X, Y, new)
    assert not routes[0].woodbury
    assert 0 < routes[0].rank <= len(X) / 2


def test_a_whole_factor_lends_its_pivots_to_far_stronger_ridges(routes):
    X, Y, new = smooth_problem(2200, 12, 3, noise=0.3)
    assert_solves(MTRITC(1.0, gamma=0.03, **PLAIN), X, Y * [1, 0.1, 0.02], new)
    assert routes[0].woodbury
    assert routes[0].rank == len(X)


@pytest.mark.parametrize("ridge", [1e-3, 1e-4])
def test_refinement_keeps_the_kernel_in_float32(routes, ridge):
    X, Y, new = smooth_problem(2100, 8, 2, noise=0.5)
    assert_is_kernel_ridge(X, Y, new, ridge, 0.1)
    assert routes[0].entry_bytes == 4


def test_the_sample_of_rows_does_not_miss_a_few_huge_ones():
    """Their kernel values dwarf the rest, and so does the rounding of those."""
    X, Y, new = smooth_problem(1500, 6, 2)
    X[[7, 333, 1201]] *= 6
    model = MKRR(0.1, kernel=Polynomial(0.2), **PLAIN)
    peer = KernelRidge(alpha=0.1, kernel="polynomial", degree=3, gamma=0.2, coef0=1)
    assert_allclose(model.fit(X, Y).predict(new), peer.fit(X, Y).predict(new), atol=1e-3, rtol=0)


def test_the_objective_is_right_without_a_product_with_the_exact_kernel():
    X, Y, _ = smooth_problem(1500, 8, 3)
    model = MTRITC(100.0, gamma=0.1, **PLAIN).fit(X, Y)
    K, P = dense_parts(model, X, Y)
    B, U = model.latent_coef_.T, model.structure_
    F = K @ B @ U.T
    penalties = 100 * np.trace(B.T @ K @ B) + np.linalg.norm(U, axis=0).sum() + np.vdot(F, P @ F)
    assert model.objective_ == pytest.approx(np.square(Y - F).sum() + penalties, rel=1e-6)


def test_with_little_room_the_factor_stops_early(routes, monkeypatch):
    X, Y, new = smooth_problem(2000, 6, 2)
    assert_is_kernel_ridge(X, Y, new, 1e-3, 0.1)
    monkeypatch.setattr(path, "available_bytes", lambda: 27e6)  # K takes 9e6 of the 16e6 for both
    assert_is_kernel_ridge(X, Y, new, 1e-3, 0.1)
    assert 0 < routes[1].rank < routes[0].rank == len(X)


def test_an_indefinite_kernel_is_refused_at_a_weak_ridge():
    X, Y, _ = smooth_problem(2500, 4, 2)
    K = rbf_kernel(X, gamma=0.25) - 0.01 * rbf_kernel(X, gamma=2.0)
    with pytest.raises(ValueError, match="not positive semi-definite"):
        MKRR(1e-3, kernel="precomputed", **PLAIN).fit(K, Y)
