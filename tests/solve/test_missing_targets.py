import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mtritc import MTRITC, MTRITCCV, reference
from mtritc.metrics import arrmse
from oracles import dense_parts, smooth_problem


def hide(Y, share=0.3):
    return np.where(np.random.default_rng(1).random(Y.shape) < share, np.nan, Y)


@pytest.mark.parametrize("solver", ["direct", "lanczos"])
@pytest.mark.parametrize(("lambda1", "lambda3"), [(1e-3, 0), (1, 0.05), (100, 0.05)])
def test_both_steps_of_the_masked_objective_are_solved(solver, lambda1, lambda3):
    X, Y, new = smooth_problem(70, 3, 4)
    Y = hide(Y)
    Y[:4] = np.nan  # these rows still shape the graph
    model = MTRITC(lambda1, 1, lambda3, 0.1, gamma=0.4, standardize=False, solver=solver).fit(X, Y)
    K, P = dense_parts(model, X, Y)
    U, known, filled = model.structure_, ~np.isnan(Y), np.nan_to_num(Y)
    M = [np.diag(1.0 * column) + P for column in known.T]  # one for each target

    system = sum(np.kron(Mq @ K, np.outer(u, u)) for Mq, u in zip(M, U, strict=True))
    B = np.linalg.solve(system + lambda1 * np.eye(len(system)), (filled @ U).ravel()).reshape(
        len(X), -1
    )
    assert_allclose(model.predict(new), reference.rbf_kernel(new, X, 0.4) @ B @ U.T, atol=1e-3)

    L, lengths = K @ B, np.linalg.norm(U, axis=0)
    for Mq, y, u in zip(M, filled.T, U, strict=True):
        assert_allclose((L.T @ Mq @ L + np.diag(0.5 / lengths)) @ u, L.T @ y, rtol=1e-3, atol=1e-3)
    F = L @ U.T
    objective = (
        np.nansum((Y - F) ** 2) + np.sum(F * (P @ F)) + lambda1 * np.sum(B * L) + lengths.sum()
    )
    assert model.objective_ == pytest.approx(objective, rel=1e-5)
    assert np.all(np.diff(model.history_["objective"]) <= 1e-6 * objective)


def test_known_targets_inform_an_unknown_one():
    X, Y, _ = smooth_problem(400, 4, 8, noise=0.1)
    sparse = Y[:300].copy()
    sparse[30:, 0] = np.nan
    together = MTRITCCV(cv=3, lambda3s=[0], lambda4s=[0]).fit(X[:300], sparse).predict(X[300:])
    alone = MTRITCCV(cv=3).fit(X[:30], Y[:30, 0]).predict(X[300:])
    assert arrmse(Y[300:, 0], together[:, 0]) < 0.7 * arrmse(Y[300:, 0], alone)


def test_a_target_with_no_known_value_is_named():
    X, Y, _ = smooth_problem()
    frame = pd.DataFrame(Y, columns=["Cd", "Co", "Cu"]).assign(Co=np.nan)
    for model in (MTRITC(), MTRITCCV()):
        with pytest.raises(ValueError, match="no known value in column 'Co'"):
            model.fit(X, frame)


def test_a_target_known_in_one_row_survives_the_folds_that_lack_it():
    X, Y, new = smooth_problem(60)
    Y[1:, 2] = np.nan
    assert_allclose(MTRITCCV(cv=3, gammas=[0.2]).fit(X, Y).predict(new)[:, 2], Y[0, 2])
