"""SVR against libsvm, through scikit-learn."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.datasets import make_friedman1
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import laplacian_kernel, pairwise_kernels, rbf_kernel
from threadpoolctl import threadpool_limits

from mtritc import SVR, kernels


def friedman(rows, features=6):
    X, y = make_friedman1(rows, features, noise=1.0, random_state=0)
    return (X - 0.5) * np.sqrt(12), (y - y.mean()) / y.std()


def dual_objective(model, K, y):
    """From the fitted attributes alone."""
    beta, K = model.dual_coef_[0], K[np.ix_(model.support_, model.support_)]
    return y[model.support_] @ beta - model.epsilon * np.abs(beta).sum() - beta @ K @ beta / 2


def violation(model, X, y):
    """libsvm's stopping measure, from the predictions."""
    beta = np.zeros(len(y))
    beta[model.support_] = model.dual_coef_[0]
    error = y - model.predict(X)
    rise = error - np.where(beta < 0, -model.epsilon, model.epsilon)
    fall = error - np.where(beta > 0, model.epsilon, -model.epsilon)
    return rise[beta < model.C].max() - fall[beta > -model.C].min()


KERNELS = {
    "rbf": {"gamma": 0.2},
    "linear": {},
    "poly": {"gamma": 0.2, "degree": 3, "coef0": 0.5},
    "sigmoid": {"gamma": 0.01, "coef0": -0.5},
    "precomputed": {},
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("C", [0.1, 3.0])
@pytest.mark.parametrize("kernel", KERNELS)
def test_it_reaches_libsvms_objective_and_predictions(kernel, C, weighted, rng):
    X, y = friedman(700)
    if kernel == "precomputed":
        X = laplacian_kernel(X, X[:500])
    train, y = X[:500], y[:500]
    weights = rng.uniform(0.1, 3, 500) if weighted else None
    settings = {"kernel": kernel, "C": C, **KERNELS[kernel]}
    ours = SVR(**settings).fit(train, y, weights)
    theirs = svm.SVR(**settings, tol=1e-5).fit(train, y, weights)

    K = pairwise_kernels(train, metric=kernel, **KERNELS[kernel])
    assert dual_objective(ours, K, y) == pytest.approx(dual_objective(theirs, K, y), rel=1e-5)
    assert_allclose(ours.predict(X), theirs.predict(X), atol=3e-3)


@pytest.mark.parametrize("cache_size", [0.01, 1, 200, 5000])
def test_the_cache_does_not_change_the_answer(cache_size):
    X, y = friedman(2500)
    model = SVR(C=3, cache_size=cache_size).fit(X, y)
    assert violation(model, X, y) < 1.01e-3
    assert abs(model.dual_coef_.sum()) < 1e-9


def test_more_rows_than_a_32_bit_square_holds(rng):
    X = rng.uniform(-3, 3, (47_000, 2))
    y = np.sin(X[:, 0]) * X[:, 1] + rng.normal(0, 0.1, len(X))
    model = SVR(epsilon=0.3, gamma=1.0).fit(X, y)
    assert violation(model, X, y) < 1.01e-3


def test_it_has_scikit_learns_parameters_and_attributes():
    assert SVR().get_params() == svm.SVR().get_params()
    X, y = friedman(80)
    ours, theirs = (kind(kernel="linear", tol=1e-7).fit(X, y) for kind in (SVR, svm.SVR))
    for name in ["support_", "support_vectors_", "n_support_", "shape_fit_", "fit_status_"]:
        assert_array_equal(getattr(ours, name), getattr(theirs, name), strict=True)
    for name in ["dual_coef_", "intercept_", "coef_"]:
        assert getattr(ours, name).shape == getattr(theirs, name).shape
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-3)
    assert not hasattr(SVR().fit(X, y), "coef_")


@pytest.mark.parametrize(
    "settings",
    [
        {"gamma": "scale"},
        {"gamma": "auto"},
        {"gamma": 0.0},
        {"epsilon": 0.0},
        {"kernel": "poly", "degree": 0},
        {"kernel": rbf_kernel, "gamma": 5.0},
        {"C": np.inf, "gamma": 0.5},
    ],
)
def test_settings_mean_what_they_do_in_scikit_learn(settings):
    X, y = friedman(101)
    X = X * np.arange(1, 7) + np.arange(6)
    ours, theirs = (kind(tol=1e-6, **settings).fit(X, y) for kind in (SVR, svm.SVR))
    assert_allclose(ours.predict(X + 0.1), theirs.predict(X + 0.1), atol=1e-4)


def test_a_composed_kernel_matches_its_matrix():
    X, y = friedman(200)
    kernel = kernels.RBF(0.3, [0, 1]) * kernels.Laplacian(0.2, [2]) + 0.1 * kernels.Linear()
    K = rbf_kernel(X[:, :2], gamma=0.3) * laplacian_kernel(X[:, [2]], gamma=0.2) + 0.1 * X @ X.T
    ours = SVR(kernel=kernel, tol=1e-6).fit(X, y)
    theirs = svm.SVR(kernel="precomputed", tol=1e-6).fit(K, y)
    assert_allclose(ours.predict(X), theirs.predict(K), atol=1e-4)


@pytest.mark.parametrize("cache_size", [0.2, 200])
def test_several_targets_are_fitted_as_if_alone(cache_size):
    X, y = friedman(400)
    Y = np.column_stack([y, np.sin(X[:, 5]) + 100, np.ones(400)])
    model = SVR(C=2, tol=1e-5, cache_size=cache_size).fit(X, Y)
    alone = np.column_stack([svm.SVR(C=2, tol=1e-5).fit(X, t).predict(X) for t in Y.T])
    assert_allclose(model.predict(X), alone, atol=1e-4)
    rebuilt = model.kernel_(X, model.support_vectors_) @ model.dual_coef_.T + model.intercept_
    assert_allclose(rebuilt, alone, atol=1e-4)


def test_support_numbers_the_given_rows_and_copies_share_their_bound(rng):
    X, y = friedman(60)
    X, y, weights = np.tile(X, (2, 1)), np.tile(y, 2), rng.integers(0, 3, 120)
    model = SVR(gamma=0.2, tol=1e-6).fit(X, y, weights)
    assert_array_equal(model.support_vectors_, X[model.support_])
    assert (np.abs(model.dual_coef_[0]) <= weights[model.support_] + 1e-12).all()
    repeated = svm.SVR(gamma=0.2, tol=1e-6).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(model.predict(X), repeated.predict(X), atol=1e-4)


def test_a_sparse_matrix_gives_the_dense_answer():
    X, y = friedman(100)
    X[X < 0.5] = 0
    sparse = scipy.sparse.csr_array(X)
    assert_allclose(SVR().fit(sparse, y).predict(sparse), svm.SVR().fit(X, y).predict(X), atol=3e-3)


def test_a_tolerance_beyond_float32_is_met():
    X, y = friedman(300)
    assert violation(SVR(C=10, tol=1e-10).fit(X, y), X, y) < 1.1e-10


def test_a_nearly_singular_problem_takes_few_steps():
    X, y = friedman(500)
    X *= [30, 10, 1, 1, 0.1, 0.1]
    model = SVR(kernel="linear", C=100, max_iter=2_000_000).fit(X, y)
    assert violation(model, X, y) < 1.01e-3


def test_the_answer_is_the_same_on_any_number_of_threads():
    X, y = friedman(4200)
    with threadpool_limits(1):
        one = SVR().fit(X, y)
    with threadpool_limits(3):
        several = SVR().fit(X, y)
    assert_allclose(several.predict(X[:200]), one.predict(X[:200]), atol=3e-3)


def test_max_iter_is_obeyed():
    X, y = friedman(300)
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        model = SVR(max_iter=7).fit(X, y)
    assert (model.n_iter_, model.fit_status_) == (7, 1)


@pytest.mark.parametrize("settings", [{"C": 1e30}, {"tol": 1e-30}])
def test_what_float64_cannot_solve_ends_with_a_warning(settings):
    X, y = friedman(100)
    X[50:] = X[:50]
    with pytest.warns(ConvergenceWarning):
        model = SVR(**settings).fit(X, y)
    assert np.isfinite(model.predict(X)).all()


def test_a_wide_tube_leaves_only_the_intercept():
    X, y = friedman(50)
    model = SVR(epsilon=10).fit(X, y)
    assert model.dual_coef_.shape == (1, 0)
    assert_allclose(model.predict(X), (y.max() + y.min()) / 2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"C": 0}, "C must"),
        ({"epsilon": -1}, "epsilon must"),
        ({"gamma": "wide"}, "gamma must"),
        ({"kernel": "gaussian"}, "kernel must"),
        ({"degree": 1.5}, "degree must"),
        ({"coef0": np.nan}, "coef0 must"),
        ({"cache_size": 0}, "cache_size must"),
        ({"max_iter": -2}, "max_iter must"),
        ({"kernel": "poly", "gamma": 100.0, "degree": 200}, "too large"),
        ({"kernel": lambda X, Z: -X @ Z.T}, "Mercer"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        SVR(**settings).fit(*friedman(30))


def test_polynomial_is_another_name_for_poly(rng):
    X, y = rng.normal(size=(40, 3)), rng.normal(size=40)
    expected = svm.SVR(kernel="poly", coef0=1, tol=1e-6).fit(X, y).predict(X)
    ours = SVR(kernel="polynomial", coef0=1, tol=1e-6).fit(X, y)
    assert_allclose(ours.predict(X), expected, atol=1e-3)
