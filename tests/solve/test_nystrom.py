import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import NearestNeighbors

from mtritc import MKRR, MTRITC, MTRITCCV, reference
from mtritc._core import core
from mtritc._model.terms import Factor, gram, single, squared_distance
from mtritc._solve import path
from oracles import dense_parts, smooth_problem

X, Y, NEW = smooth_problem(1700, 3, 4)
GRAPHS = {"lambda3": 0.05, "lambda4": 0.2}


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
    C, U, P = model.centers_, model.structure_, dense_parts(model, X, Y)[1]
    assert model.latent_coef_.shape == (model.rank_, 110)

    values, vectors = np.linalg.eigh(reference.rbf_kernel(C, C, gamma))
    V = vectors[:, values > 1e-13] / np.sqrt(values[values > 1e-13])
    features, new = (reference.rbf_kernel(rows, C, gamma) @ V for rows in (X, NEW))
    H = features.T @ (features + P @ features)
    Z = [np.linalg.solve(u @ u * H + 10 * np.eye(len(H)), features.T @ Y @ u) for u in U.T]
    assert_allclose(model.predict(NEW), new @ np.transpose(Z) @ U.T, atol=1e-5)


def test_auto_says_when_it_approximates(monkeypatch):
    monkeypatch.setattr(path, "EXACT_ROWS", 1000)
    for model in (MTRITC(n_landmarks=150), MTRITCCV(n_landmarks=150, cv=3, gammas=[0.3])):
        with pytest.warns(UserWarning, match="approximation on 150 landmarks"):
            model.fit(X, Y)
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
        landmarks, factor, sums, [core.Penalty(10, 1, 0)], path.Options().compiled("nystrom", 4)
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
