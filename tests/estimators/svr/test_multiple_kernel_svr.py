"""MultipleKernelSVR against cvxpy and libsvm."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import svm
from sklearn.datasets import make_friedman1
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel

from mtritc import MultipleKernelSVR
from mtritc.kernels import RBF, Custom, Laplacian, Linear, Precomputed

BANK = [RBF(0.5, [0, 1]), RBF(0.1), Laplacian(0.3, [2]), Linear(), RBF(1.0, [4])]


def matrices(X):
    """BANK, by scikit-learn."""
    return [
        rbf_kernel(X[:, :2], gamma=0.5),
        rbf_kernel(X, gamma=0.1),
        laplacian_kernel(X[:, [2]], gamma=0.3),
        X @ X.T,
        rbf_kernel(X[:, [4]], gamma=1.0),
    ]


def problem(rows, targets=1):
    X, y = make_friedman1(rows, 5, noise=1.0, random_state=1)
    X = (X - 0.5) * np.sqrt(12)
    return X, np.column_stack([(y - y.mean()) / y.std(), np.abs(X[:, 2])])[:, :targets]


def objectives(model, X, Y, Ks, weights):
    """The primal and the dual value, from the fitted attributes alone."""
    beta = np.zeros_like(Y)
    beta[model.support_] = model.dual_coef_.T
    q = np.array([np.sum(beta * (K @ beta)) for K in Ks])
    loss = weights @ np.maximum(np.abs(Y - model.predict(X)) - model.epsilon, 0).sum(axis=1)
    primal = model.kernel_weights_ @ q / 2 + model.C * loss
    return primal, np.sum(Y * beta) - model.epsilon * np.abs(beta).sum() - q.max() / 2


@pytest.mark.parametrize(
    ("targets", "C", "normalize", "cache_size"),
    [(1, 0.3, False, None), (1, 10.0, True, None), (2, 1.0, True, None), (2, 1.0, False, 1e-3)],
)
def test_the_optimum_is_cvxpys(targets, C, normalize, cache_size, rng):
    cp = pytest.importorskip("cvxpy")
    X, Y = problem(50, targets)
    weights = rng.uniform(0.5, 2, 50)
    shares = weights / weights.sum()
    Ks = [K / (shares @ np.diag(K) - shares @ K @ shares) if normalize else K for K in matrices(X)]

    beta, level = cp.Variable(Y.shape), cp.Variable()
    roots = [V[:, s > 1e-10] * np.sqrt(s[s > 1e-10]) for s, V in map(np.linalg.eigh, Ks)]
    bounds = [cp.sum_squares(root.T @ beta) / 2 <= level for root in roots]
    gain = cp.sum(cp.multiply(Y, beta)) - 0.1 * cp.sum(cp.abs(beta)) - level
    box = [cp.sum(beta, axis=0) == 0, cp.abs(beta) <= C * np.outer(weights, np.ones(targets))]
    optimum = cp.Problem(cp.Maximize(gain), bounds + box).solve(solver="CLARABEL")

    model = MultipleKernelSVR(
        BANK, C=C, tol=2e-5, standardize=False, normalize_kernels=normalize, cache_size=cache_size
    ).fit(X, Y, weights)
    assert objectives(model, X, Y, Ks, weights) == pytest.approx((optimum, optimum), rel=3e-5)
    assert_allclose(model.kernel_weights_, np.ravel([b.dual_value for b in bounds]), atol=1e-3)


@pytest.mark.parametrize("cache_size", [0.5, 12, None])  # nothing, some and all of the bank stored
def test_the_reported_gap_is_the_true_one(cache_size):
    X, Y = problem(700)
    model = MultipleKernelSVR(BANK, tol=1e-2, standardize=False, cache_size=cache_size).fit(X, Y)
    Ks = [K / (np.diag(K).mean() - K.mean()) for K in matrices(X)]
    primal, dual = objectives(model, X, Y, Ks, np.ones(700))
    assert model.duality_gap_ == pytest.approx((primal - dual) / primal, abs=1e-5)
    assert model.duality_gap_ <= 1e-2
    assert model.kernel_weights_.min() >= 0
    assert model.kernel_weights_.sum() == pytest.approx(1)
    assert model.n_iter_ <= 20


def test_one_kernel_is_plain_svr():
    X, Y = problem(200)
    model = MultipleKernelSVR([RBF(0.2)], tol=1e-5, standardize=False, normalize_kernels=False)
    expected = svm.SVR(gamma=0.2, tol=1e-6).fit(X, Y[:, 0]).predict(X)
    assert_allclose(model.fit(X, Y[:, 0]).predict(X), expected, atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("gamma", ["scale", 0.25])
def test_friedmans_five_real_features_get_the_five_largest_weights(gamma, seed):
    X, y = make_friedman1(500, 30, noise=1.0, random_state=seed)
    model = MultipleKernelSVR([RBF(gamma, [j]) for j in range(30)]).fit(X, y)
    assert set(np.argsort(model.kernel_weights_)[-5:]) == set(range(5))


def test_the_default_bank_beats_one_kernel_among_noise_features():
    X, y = make_friedman1(1000, 30, noise=1.0, random_state=0)
    model = MultipleKernelSVR().fit(X[:400], y[:400])
    single = svm.SVR(C=30, gamma=0.1).fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > single.score(X[400:], y[400:]) + 0.1


def test_predictions_follow_the_formula_in_the_docs():
    X, Y = problem(120, 2)
    X, Y = 3 * X + 7, Y * [10, 0.1] + 5
    model = MultipleKernelSVR().fit(X, Y)
    Z = (X - model.x_mean_) / model.x_scale_
    parts = zip(model.kernels_, model.kernel_weights_ * model.kernel_scales_, strict=True)
    K = sum(weight * kernel(Z, model.support_vectors_) for kernel, weight in parts)
    assert_allclose(model.kernel_(Z, model.support_vectors_), K, atol=1e-10)
    rebuilt = model.y_mean_ + model.y_scale_ * (K @ model.dual_coef_.T + model.intercept_)
    assert_allclose(model.predict(X), rebuilt, atol=1e-8)


def test_a_function_and_a_matrix_join_a_bank():
    X, Y = problem(150)
    settings = {"tol": 1e-4, "standardize": False}
    expected = MultipleKernelSVR(BANK[:3], **settings).fit(X[:100], Y[:100])
    table = pd.DataFrame(X, columns=list("abcde")).assign(row=np.arange(150))
    bank = [
        Custom(lambda A, B: rbf_kernel(A, B, gamma=0.5), ["a", "b"]),
        RBF(0.1),
        Precomputed(matrices(X)[2], "row"),
    ]
    model = MultipleKernelSVR(bank, **settings).fit(table[:100], Y[:100])
    assert_allclose(model.kernel_weights_, expected.kernel_weights_, atol=1e-3)
    assert_allclose(model.predict(table[100:]), expected.predict(X[100:]), atol=3e-3)


def test_a_kernel_on_a_constant_column_gets_no_weight():
    X, Y = problem(80)
    X[:, 4] = 3
    model = MultipleKernelSVR(BANK).fit(X, Y)
    assert (model.kernel_weights_[4], model.kernel_scales_[4]) == (0, 0)


def test_max_iter_is_obeyed_and_the_gap_says_how_far_it_got():
    X, Y = problem(100)
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        model = MultipleKernelSVR(BANK, max_iter=2, tol=1e-5).fit(X, Y)
    assert model.n_iter_ == 2
    assert model.duality_gap_ > 1e-5


@pytest.mark.parametrize(
    ("bank", "message"),
    [
        ([], "list of one or more"),
        (RBF(), "list of one or more"),
        ([np.eye(30)], "Precomputed"),
        ([RBF(), lambda A, B: -rbf_kernel(A, B)], "Mercer"),
        ([RBF(features=[9])], "feature 9"),
    ],
)
def test_a_bad_bank_is_named(bank, message):
    with pytest.raises(ValueError, match=message):
        MultipleKernelSVR(bank).fit(*problem(30))
