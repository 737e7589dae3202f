"""Both solvers reach the lowest minimum of eq. (16) that a dense search can find."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.kernel_ridge import KernelRidge

from mtritc import MKRR, MTRITC, reference
from oracles import EigenProblem, dense_objective, dense_parts, smooth_problem
from real_data import SMALL

pytestmark = pytest.mark.filterwarnings("ignore:Every latent direction vanished")


def check_optimum(X, Y, X_test, penalties, **params):
    model = MTRITC(gamma=1 / X.shape[1], standardize=False, **params)
    K, P = dense_parts(model, X, Y)
    oracle = EigenProblem(K, Y, P)
    for lambda1 in penalties:
        best = oracle.best_over_ranks(lambda1, 1.0, model.n_latent)
        if model.n_latent is None:
            best = min(best, oracle.best_from_random(lambda1, 1.0))
        predictions = []
        for solver in ("direct", "lanczos"):
            model.set_params(lambda1=lambda1, solver=solver).fit(X, Y)
            objective, history = dense_objective(model, K, Y, P), model.history_["objective"]
            assert objective <= best + 1e-5 * abs(best), (lambda1, solver)
            assert model.objective_ == pytest.approx(objective, rel=1e-7)
            assert history[-1] == pytest.approx(objective, rel=1e-4)
            assert np.all(np.diff(history) <= 1e-9 * np.sum(Y**2))
            assert model.optimality_ <= model.tol
            predictions.append(model.predict(X_test))
        assert_allclose(*predictions, atol=1e-3, rtol=0, err_msg=f"{lambda1=}")


@pytest.mark.parametrize("graph", ["shifted", "cosine"])
@pytest.mark.parametrize("name", SMALL)
@pytest.mark.slow
def test_real_data(real_data, name, graph):
    rows = int(0.9 * len(real_data.frames(name)[0]))
    X, Y, X_test, _ = real_data.standardized_split(name, rows)
    lambda4 = 0.1 if graph == "shifted" else 0.3 / rows
    penalties = (1e-3, 1.0, 1e2, 1e3, 1e5)
    check_optimum(X, Y, X_test, penalties, lambda3=0.01, lambda4=lambda4, target_graph=graph)


@pytest.mark.parametrize("targets", [1, 5, 11, 40])
@pytest.mark.parametrize("lambdas", [(0, 0), (0.05, 0.3), (30, 10)])
@pytest.mark.slow
def test_generated_data(targets, lambdas):
    problem = smooth_problem(90, 4, targets)
    check_optimum(*problem, (1e-2, 10.0, 1e3), lambda3=lambdas[0], lambda4=lambdas[1])


@pytest.mark.parametrize("n_latent", [1, 2, 4])
def test_a_cap_on_the_rank_keeps_the_best_directions(n_latent):
    X, Y, X_test = smooth_problem(targets=7)
    check_optimum(X, Y, X_test, (0.1, 10.0), n_latent=n_latent)
    assert MTRITC(0.1, n_latent=n_latent).fit(X, Y).rank_ == n_latent


@pytest.mark.parametrize("graph", ["shifted", "cosine"])
def test_the_papers_algorithm_gets_no_lower_and_stays_at_our_answer(graph):
    X, Y, _ = smooth_problem(50)
    model = MTRITC(
        2.0, 0.7, 0.05, 0.005, gamma=0.3, standardize=False, target_graph=graph, tol=1e-8
    )
    K, P = dense_parts(model.fit(X, Y), X, Y)
    runs = [reference.fit(K, Y, P, 2.0, 0.7, max_iter=60, random_state=seed) for seed in range(3)]
    assert all(np.all(np.diff(run.history) < 1e-8) for run in runs)
    assert dense_objective(model, K, Y, P) <= min(run.history[-1] for run in runs)

    A, U = model.latent_coef_, model.structure_
    assert_allclose(reference.solve_latent(K, Y, P, U, 2.0) @ K, A @ K, atol=1e-7)
    assert_allclose(reference.solve_structure(K, Y, P, A, U, 0.7), U, atol=1e-5)


@pytest.mark.parametrize("lambda1", [1e-3, 1e3])  # the first needs float64, and the second does not
def test_lanczos_predictions_are_within_tol(lambda1):
    X, Y, X_test = smooth_problem(1300, 3, 2, held_out=1000)
    exact = MTRITC(lambda1, solver="direct", tol=1e-6).fit(X, Y).predict(X_test)
    for tol in (1e-2, 5e-4):
        model = MTRITC(lambda1, solver="lanczos", tol=tol).fit(X, Y)
        assert np.abs((model.predict(X_test) - exact) / Y.std(axis=0)).max() < 2 * tol


@pytest.mark.parametrize("alpha", [3e-3, 3e-2])
def test_a_wide_kernel_on_thousands_of_rows_is_within_tol(alpha):
    X, Y, X_test = smooth_problem(2500, 6, 2, noise=0.5, held_out=1000)
    exact = KernelRidge(alpha, kernel="rbf", gamma=0.04).fit(X, Y).predict(X_test)
    model = MKRR(alpha, gamma=0.04, standardize=False, solver="lanczos").fit(X, Y)
    assert np.abs((model.predict(X_test) - exact) / Y.std(axis=0)).max() < model.tol


@pytest.mark.parametrize(("rows", "targets"), [(130, 110), (60, 300)])
@pytest.mark.parametrize("lambda1", [30.0, 3000.0])
def test_a_hundred_targets_and_more(rows, targets, lambda1):
    X, Y, _ = smooth_problem(rows, 4, targets)
    model = MTRITC(lambda1, gamma=0.25, standardize=False).fit(X, Y)
    K, P = dense_parts(model, X, Y)
    oracle = EigenProblem(K, Y, P)
    gains = oracle.R.T @ (oracle.R / (oracle.h[:, None] + 1))
    directions = np.linalg.eigh(gains)[1][:, ::-1] * np.sqrt(lambda1)
    best = min(oracle.minimum(directions[:, :rank], lambda1, 1.0) for rank in (3, 6, 12, 24, 48))
    assert dense_objective(model, K, Y, P) <= best * (1 + 1e-4)
    assert model.optimality_ <= model.tol


@pytest.mark.slow
@pytest.mark.parametrize("lambda1", [1e-2, 1.0, 1e2])
def test_float32_does_not_bias_the_ridges_of_a_wide_kernel(real_data, lambda1):
    X, Y, X_test, _ = real_data.standardized_split("gas_turbine", 3000)
    found, expected = (
        MTRITC(lambda1, gamma=0.01, solver=name).fit(X, Y).predict(X_test)
        for name in ("lanczos", "direct")
    )
    assert_allclose(found, expected, atol=1e-3, rtol=0)
