"""The four compiled steps against SciPy and scikit-learn, on every instruction set."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import kneighbors_graph
from threadpoolctl import threadpool_limits

from instruction_sets import running_on
from mtritc import _core, ops, reference


@pytest.fixture(params=_core.SUPPORTED, autouse=True)
def isa(request):
    with running_on(request.param):
        yield request.param


def test_the_environment_can_force_an_instruction_set(isa):
    code = "from mtritc._core import core; print(core.__name__)"
    environment = os.environ | {"MTRITC_ISA": isa}
    chosen = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert chosen.strip() == f"mtritc._core_{isa}"


@pytest.mark.parametrize("shape", [(1, 1), (7, 3), (96, 8), (97, 61), (301, 500)])
def test_rbf_kernel(rng, shape):
    X, Z = rng.normal(size=shape), rng.normal(size=(130, shape[1]))
    gamma = 2 / shape[1]
    assert_allclose(ops.rbf_kernel(X, gamma=gamma), rbf_kernel(X, gamma=gamma), rtol=1e-10)
    assert_allclose(ops.rbf_kernel(X, Z, gamma=gamma), rbf_kernel(X, Z, gamma=gamma), rtol=1e-10)


def test_exp_is_accurate_over_its_whole_range():
    X = np.sqrt(np.r_[np.linspace(0, 750, 20001), 1e300])[:, None]
    values = ops.rbf_kernel(X, [[0.0]], gamma=1)
    assert_allclose(values, np.exp(-(X**2)), rtol=1e-15, atol=1e-307)


@pytest.mark.parametrize(("dtype", "offset"), [(np.float64, 2.0**40), (np.float32, 2.0**14)])
def test_an_offset_changes_no_bit(rng, dtype, offset):
    X = (rng.integers(-512, 512, size=(150, 3)) / 256).astype(dtype)
    moved = X + dtype(offset)
    assert_array_equal(ops.rbf_kernel(moved, gamma=0.7), ops.rbf_kernel(X, gamma=0.7))
    assert_array_equal(ops.knn_graph(moved, 4).toarray(), ops.knn_graph(X, 4).toarray())


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_neighbours_in_units_whose_squares_are_out_of_range(rng, unit):
    X = rng.normal(size=(40, 2))
    assert_array_equal(ops.knn_graph(unit * X, 3).toarray(), reference.instance_graph(X, 3))


def test_far_clusters_keep_their_own_distances(rng):
    X = rng.normal(size=(60, 2)) + 1e9 * rng.integers(3, size=(60, 1))
    assert_allclose(ops.rbf_kernel(X, gamma=1), np.exp(-cdist(X, X, "sqeuclidean")), atol=1e-14)


@pytest.mark.parametrize("features", [23, 24, 200])
@pytest.mark.parametrize("spread", [0, 1e-4, 0.1])
def test_near_rows_keep_their_distances_among_many_features(rng, features, spread):
    X = rng.normal(size=(40, features))[rng.integers(40, size=230)]
    X += spread * rng.normal(size=X.shape)
    gamma = 1 / (features * max(spread, 1e-4) ** 2)  # only the near pairs count
    expected = np.exp(-gamma * cdist(X, X, "sqeuclidean"))
    assert_allclose(ops.rbf_kernel(X, gamma=gamma), expected, atol=1e-11, rtol=0)
    assert_allclose(ops.rbf_kernel(X[:75], X, gamma=gamma), expected[:75], atol=1e-11, rtol=0)


@pytest.mark.parametrize(
    ("shape", "k"), [((2, 1), 1), ((50, 2), 49), ((97, 8), 5), ((1100, 61), 15), ((300, 400), 70)]
)
def test_knn_graph(rng, shape, k):
    X = rng.normal(size=shape)
    directed = kneighbors_graph(X, k)
    assert_array_equal(ops.knn_graph(X, k).toarray(), directed.maximum(directed.T).toarray())


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_ties_go_to_the_lower_index_in_any_units(rng, threads):
    X = rng.integers(3, size=(700, 4)).astype(float)
    with threadpool_limits(threads):
        graph = ops.knn_graph(0.1 * X + 0.7, 12)
    assert_array_equal(graph.toarray(), reference.instance_graph(X, 12))


def reduced_problem(rng, m, targets, rank):
    features = rng.normal(size=(m + 3, m))
    return features.T @ features, rng.normal(size=(m, targets)), rng.normal(size=(targets, rank))


SHAPES = [(1, 1, 1), (2, 3, 2), (17, 4, 4), (18, 5, 2), (49, 20, 17), (250, 90, 70)]


@pytest.mark.parametrize("shape", SHAPES)
def test_solve_structure(rng, shape):
    H, R, U = reduced_problem(rng, *shape)
    Z = rng.normal(size=(shape[0], shape[2]))
    D = np.diag(0.5 / np.sqrt((U**2).sum(axis=0) + 1e-12))
    expected = scipy.linalg.solve(Z.T @ H @ Z + 0.3 * D, Z.T @ R).T
    assert_close(ops.solve_structure(H, R, Z, U, 0.3), expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_solve_latent(rng, shape):
    H, R, U = reduced_problem(rng, *shape)
    inverse = np.linalg.inv(U.T @ U)
    expected = scipy.linalg.solve_sylvester(H, 0.3 * inverse, R @ U @ inverse)
    assert_close(ops.solve_latent(H, R, U, 0.3), expected)


@pytest.mark.parametrize("m", [40, 1530])
def test_solve_latent_when_columns_of_u_vanish_or_repeat(rng, m):
    H, R, U = reduced_problem(rng, m, 5, 4)
    U[:, 1], U[:, 3] = 0, U[:, 0]
    Z = ops.solve_latent(H, R, U, 0.3)
    assert_close(H @ Z @ U.T @ U + 0.3 * Z, R @ U)


def assert_close(actual, expected):
    assert np.linalg.norm(actual - expected) <= 1e-10 * np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.rbf_kernel([[1, np.nan]], gamma=1), "NaN in column 1"),
        (lambda: ops.rbf_kernel([[1, 2]], [[1]], gamma=1), "2 features, but Z has 1"),
        (lambda: ops.rbf_kernel([[1]], gamma=-1), "gamma"),
        (lambda: ops.knn_graph([[1], [2]], 0), "n_neighbors"),
        (lambda: ops.solve_latent(np.eye(2), np.ones((3, 1)), [[1]], 1), "shapes"),
        (lambda: ops.solve_latent(-np.eye(2), np.ones((2, 1)), [[1]], 1), "semi-definite"),
        (lambda: ops.solve_latent([[1, 2], [0, 1]], np.ones((2, 1)), [[1]], 1), "symmetric"),
        (lambda: ops.solve_structure([[1]], [[1]], [[1]], [[1, 2]], 1), "shapes"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
