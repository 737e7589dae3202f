import dask
import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import block_diag, lstsq
from sklearn.base import clone
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

import mtritc
from mtritc import MKRR, MTRITC, PathSearchCV, reference
from mtritc._core import core
from mtritc._model.terms import Factor, gram, single, squared_distance
from mtritc._solve import path
from oracles import dense_parts, smooth_problem

X, Y, NEW = smooth_problem(1700, 3, 4)
GRAPHS = {"lambda3": 0.05, "lambda4": 0.2}

# Few narrow landmarks do not span a constant, and they seldom reach the tail where these targets
# are large. So the best intercept is far from the targets' mean.
BOWL = 10 + Y + np.outer(np.square(X).sum(axis=1), [1, -2, 0.5, 0])
FEW = {"gamma": 0.5, "solver": "nystrom", "n_landmarks": 30}
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, len(X))


def scaled(model, rows):
    return (rows - model.x_mean_) / model.x_scale_


def landmark_features(model, *tables):
    """k(rows, landmarks) for each table, in a basis that is orthonormal in the kernel's space."""
    C = model.centers_
    values, vectors = np.linalg.eigh(reference.rbf_kernel(C, C, model.gamma))
    V = vectors[:, values > 1e-13] / np.sqrt(values[values > 1e-13])
    return [reference.rbf_kernel(rows, C, model.gamma) @ V for rows in tables]


def on_dask(model, rows, *others):
    with dask.config.set(scheduler="synchronous"):
        return clone(model).fit(da.from_array(rows, (700, -1)), *others)


@pytest.mark.parametrize("gamma", [0.01, 0.3, 5.0])  # from a nearly singular K to a nearly diagonal
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_with_every_row_a_landmark_it_equals_the_direct_solver(rng, gamma, gaps):
    rows = np.vstack([X[:300], X[:40]])  # some landmarks repeat
    targets = np.where(rng.random((340, 4)) < gaps, np.nan, Y[:340])
    weights = rng.uniform(0.5, 2, 340)
    exact, landmarks = (
        MTRITC(1.0, **GRAPHS, gamma=gamma, solver=solver).fit(rows, targets, weights)
        for solver in ("direct", "nystrom")
    )
    assert_allclose(landmarks.predict(NEW), exact.predict(NEW), atol=1e-6)
    assert landmarks.objective_ == pytest.approx(exact.objective_)


@pytest.mark.parametrize("gamma", [0.05, 2.0])
def test_it_minimises_the_objective_over_the_landmarks_span(gamma):
    settings = {"gamma": gamma, "standardize": False, "solver": "nystrom", "n_landmarks": 110}
    model = MTRITC(10.0, **GRAPHS, **settings).fit(X, Y)
    U, P = model.structure_, dense_parts(model, X, Y)[1]
    assert model.latent_coef_.shape == (model.rank_, 110)

    features, new = landmark_features(model, X, NEW)
    H = features.T @ (features + P @ features)
    Z = [np.linalg.solve(u @ u * H + 10 * np.eye(len(H)), features.T @ Y @ u) for u in U.T]
    assert_allclose(model.predict(NEW), new @ np.transpose(Z) @ U.T, atol=1e-5)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["even", "weighted"])
@pytest.mark.parametrize(
    ("gamma", "landmarks", "alpha"),  # the last two have more large pivots than one tile holds
    [(0.5, 30, 1.0), (3.0, 100, 1e-6), (0.5, 200, 1e-3), (0.3, 300, 1e-2)],
)
def test_a_ridge_equals_scikit_learns_on_the_same_landmarks(gamma, landmarks, alpha, weights):
    model = MKRR(alpha, gamma=gamma, solver="nystrom", n_landmarks=landmarks).fit(X, BOWL, weights)
    features = Nystroem(gamma=gamma, n_components=landmarks).fit(model.centers_).transform
    ridge = Ridge(alpha, solver="svd").fit(features(scaled(model, X)), BOWL, weights)
    expected = ridge.predict(features(scaled(model, NEW)))
    assert_allclose(model.predict(NEW), expected, atol=1e-4)
    assert_allclose(model.y_mean_, ridge.intercept_, atol=1e-4)
    assert_allclose(on_dask(model, X, BOWL, weights).predict(NEW), expected, atol=1e-4)


@pytest.mark.parametrize("gaps", [0, 0.3])
@pytest.mark.parametrize(("target_graph", "lambda4"), [("shifted", 0.2), ("cosine", 1e-4)])
def test_the_intercept_minimises_the_objective_with_both_graphs(rng, target_graph, lambda4, gaps):
    rows, w = X[:600], WEIGHTS[:600]
    known = ~((BOWL[:600] > np.median(BOWL, axis=0)) & (rng.random((600, 4)) < 2 * gaps))
    targets = np.where(known, BOWL[:600], np.nan)
    graphs = {"lambda3": 0.05, "lambda4": lambda4, "target_graph": target_graph}
    model = MTRITC(3.0, **graphs, **FEW, tol=1e-6).fit(rows, targets, w)

    # For the fitted U, the objective is quadratic in Z and the intercept b together.
    cell_weights = w[:, None] * known
    mean = np.nansum(cell_weights * targets, axis=0) / cell_weights.sum(axis=0)
    T = np.nan_to_num(targets - mean) / model.y_scale_
    P = reference.graph_penalty(scaled(model, rows), T, 0.05, lambda4, 5, target_graph)
    U, features = (
        model.structure_,
        landmark_features(model, scaled(model, rows), scaled(model, NEW)),
    )
    old, new = (
        np.array(
            [
                np.hstack([np.kron(u, A), np.outer(np.ones(len(A)), e)])
                for u, e in zip(U, np.eye(4), strict=True)
            ]
        )
        for A in features
    )
    H = sum(A.T @ (c[:, None] * A + P @ A) for A, c in zip(old, cell_weights.T, strict=True))
    H += block_diag(3.0 * np.eye(len(H) - 4), np.zeros((4, 4)))
    right = np.einsum("qij,iq->j", old, cell_weights * T)
    best = np.linalg.solve(H, right)
    assert np.abs(best[-4:]).max() > 0.3
    assert_allclose(model.predict(NEW), (new @ best).T * model.y_scale_ + mean, atol=1e-4)
    minimum = np.sum(cell_weights * T**2) - right @ best + np.linalg.norm(U, axis=0).sum()
    assert model.objective_ == pytest.approx(minimum)


def test_each_penalty_of_a_search_has_its_own_intercept():
    grid, settings = {"alpha": [0.1, 30.0, 1000.0]}, {"cv": KFold(2), "scoring": "r2"}
    found, expected = (
        search(MKRR(**FEW), grid, **settings).fit(X, BOWL).cv_results_["mean_test_score"]
        for search in (PathSearchCV, GridSearchCV)
    )
    assert_allclose(found, expected, rtol=1e-9)


def test_a_saved_model_keeps_its_intercept(tmp_path):
    model = MTRITC(1.0, **FEW).fit(X, BOWL)
    mtritc.save(model, tmp_path / "bowl.model")
    assert_array_equal(mtritc.load(tmp_path / "bowl.model").predict(NEW), model.predict(NEW))


@pytest.mark.parametrize("gamma", [1e-9, 1e-20])
def test_a_kernel_that_is_nearly_constant_leaves_the_mean(gamma):
    model = MKRR(10.0, **FEW | {"gamma": gamma}).fit(X, BOWL)
    for fitted in (model, on_dask(model, X, BOWL)):
        assert_allclose(fitted.predict(NEW) - BOWL.mean(axis=0), 0, atol=1e-4)


def test_a_weak_ridge_on_nearly_dependent_landmarks_equals_least_squares():
    model = MKRR(1e-8, gamma=0.1, solver="nystrom", n_landmarks=120).fit(X, Y)
    rows, C = scaled(model, X), model.centers_
    values, vectors = np.linalg.eigh(reference.rbf_kernel(C, C, 0.1))
    assert values[0] < 1e-11 * values[-1]
    design = np.column_stack([reference.rbf_kernel(rows, C, 0.1), np.ones(len(X))])
    root = np.column_stack([(vectors * np.sqrt(1e-8 * values.clip(0))).T, np.zeros(120)])
    coef = lstsq(np.vstack([design, root]), np.vstack([Y, np.zeros((120, 4))]))[0]
    assert_allclose(model.predict(X), design @ coef, atol=1e-5)


def test_the_number_of_threads_changes_no_bit():
    model, fits = MTRITC(1.0, **GRAPHS, **FEW | {"n_landmarks": 200}), []
    for threads in (1, 3):
        with threadpool_limits(threads, "openmp"):
            fits.append(model.fit(X, BOWL).predict(NEW))
    assert_array_equal(*fits)


def test_auto_says_when_only_landmarks_are_left_to_it(monkeypatch):
    monkeypatch.setattr(path, "EXACT_ROWS", 1000)
    with pytest.warns(UserWarning, match="approximation on 150 landmarks"):
        model = MTRITC(n_landmarks=150, kernel="polynomial").fit(X, Y)
    assert model.solver_ == "nystrom"
    assert MKRR().fit(X[:1000], Y[:1000]).solver_ == "lanczos"


def test_sums_over_partitions_give_the_same_fit():
    settings = {"gamma": 0.3, "standardize": False, "solver": "nystrom", "n_landmarks": 60}
    model = MTRITC(10.0, lambda3=0, lambda4=0.5, **settings).fit(X, Y)
    landmarks = gram(
        single(Factor("squared_euclidean", "exponential", (0, 1, 2), 0.3)), model.centers_
    )
    kind = core.TargetGraph.shifted
    totals = core.TargetTotals(len(Y), core.target_graph_factor(Y, kind, len(Y)).sum(axis=0))
    factor, parts = core.landmark_factor(landmarks), []
    for rows, targets in zip(np.split(X, [1, 500]), np.split(Y, [1, 500]), strict=True):
        graph = core.Graph(np.empty((len(rows), 0), np.intp))
        M = core.LossOperator(np.ones(len(rows)), graph, 0, targets, kind, 0.5, totals)
        parts.append(core.partition_sums(landmarks, factor, rows, M, targets))
    sums = tuple(sum(part) for part in zip(*parts, strict=True))
    (fit,) = core.fit_sums(
        landmarks,
        factor,
        sums,
        [core.Penalty(10, 1, 0)],
        path.Options().compiled("nystrom", *Y.shape),
    )
    assert_allclose(landmarks.matrix(NEW) @ fit.B @ fit.U.T, model.predict(NEW), atol=1e-8)


@pytest.mark.parametrize(("features", "least"), [(2, 0.999), (10, 0.97)])
def test_the_approximate_neighbours_are_nearly_all_right(rng, features, least):
    rows = rng.normal(size=(13_000, features))
    distances = gram(squared_distance(tuple(range(features))), rows)
    found = core.approximate_neighbors(distances, 5, False, 12, 0)
    true = NearestNeighbors(n_neighbors=6).fit(rows).kneighbors(rows[:1000])[1][:, 1:]
    assert np.mean((found[:1000, :, None] == true[:, None, :]).any(axis=1)) >= least
    assert np.all(np.diff(np.sort(np.column_stack([found, range(len(rows))]))) > 0)
    assert_array_equal(core.approximate_neighbors(distances, 5, False, 12, 0), found)
