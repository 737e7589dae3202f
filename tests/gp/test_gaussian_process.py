"""GaussianProcess against scikit-learn's, and on planted problems."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as theirs
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mtritc import MTRITC, SVR, GaussianProcess
from mtritc._gp import plain
from mtritc.kernels import RBF, Custom, Laplacian, Linear, Matern, Polynomial, Precomputed
from mtritc.metrics import arrmse
from oracles import smooth_problem

X, Y, NEW = smooth_problem(130, 3, 2, held_out=25)
LENGTHS = np.array([0.7, 1.5, 3.0])
PAIRS = {
    "rbf": (2.0 * RBF(0.5 / LENGTHS**2), 2.0 * theirs.RBF(LENGTHS)),
    **{nu: (Matern(0.125, nu=nu), theirs.Matern(2.0, nu=nu)) for nu in (0.5, 1.5, 2.5)},
    "mixed": (
        RBF(0.5) * Polynomial(1.0, degree=2) + 0.3 * Linear(),
        theirs.RBF(1.0) * theirs.DotProduct(1.0) ** 2 + 0.3 * theirs.DotProduct(1e-30),
    ),
    "custom": (Custom(lambda A, B: rbf_kernel(A, B, gamma=0.5)), theirs.RBF(1.0)),
}


def fixed(kernel, noise=0.05, **more):
    return GaussianProcess(kernel, noise=noise, max_iter=0, **{"standardize": False} | more)


@pytest.mark.parametrize("y", [Y, Y[:, 0]], ids=["matrix", "vector"])
@pytest.mark.parametrize("name", PAIRS)
def test_a_fixed_kernel_gives_scikit_learns_posterior(name, y):
    ours = fixed(PAIRS[name][0]).fit(X, y)
    kernel = PAIRS[name][1] + theirs.WhiteKernel(0.05)
    peer = GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(X, y)
    for what in ("return_std", "return_cov"):
        for found, expected in zip(
            *(m.predict(NEW, **{what: True}) for m in (ours, peer)), strict=True
        ):
            assert found.shape == expected.shape
            assert_allclose(found, expected, rtol=0, atol=1e-9)
    assert ours.log_marginal_likelihood_value_ == pytest.approx(
        peer.log_marginal_likelihood_value_, abs=1e-8
    )
    assert_allclose(ours.predict(NEW[:1], True), peer.predict(NEW[:1], True), rtol=0, atol=1e-9)
    assert ours.sample_y(NEW, 3).shape == peer.sample_y(NEW, 3).shape


@pytest.mark.parametrize("targets", [2, 100])
def test_a_learned_kernel_gives_the_textbook_posterior_in_the_users_units(rng, targets):
    rows, new, y = 5 * X + 100, 5 * NEW + 100, Y @ rng.normal(0, 30, (2, targets)) + 7
    model = GaussianProcess(RBF([1.0] * 3) * Laplacian() + Polynomial(degree=2)).fit(rows, y)
    Z, Z_new = ((A - rows.mean(axis=0)) / rows.std(axis=0) for A in (rows, new))
    C, k = model.kernel_(Z) + model.noise_ * np.eye(len(Z)), model.kernel_(Z_new, Z)
    scores = (y - y.mean(axis=0)) / y.std(axis=0)
    alpha = np.linalg.solve(C, scores)
    variance = np.diag(model.kernel_(Z_new) - k @ np.linalg.solve(C, k.T)) + model.noise_
    mean, deviation = model.predict(new, return_std=True)
    assert_allclose(mean, k @ alpha * y.std(axis=0) + y.mean(axis=0), atol=1e-7)
    assert_allclose(deviation, np.outer(np.sqrt(variance), y.std(axis=0)), atol=1e-7)
    volume = np.linalg.slogdet(2 * np.pi * C)[1]
    assert model.log_marginal_likelihood_value_ == pytest.approx(
        -(np.sum(scores * alpha) + targets * volume) / 2
    )


@pytest.mark.parametrize(
    "kernel", [None, Laplacian([1.0] * 3) * Linear() + Matern(nu=0.5), Polynomial()]
)
@pytest.mark.parametrize("targets", [2, 70])
def test_the_gradient_is_the_slope_of_the_prediction_in_raw_units(rng, kernel, targets):
    units = np.array([0.01, 1.0, 300.0])
    model = GaussianProcess(kernel).fit(X * units, Y @ rng.normal(0, 5, (2, targets)))
    steps = 1e-6 * np.diag(units)
    slopes = [
        (model.predict(NEW * units + h) - model.predict(NEW * units - h)) / 2e-6 for h in steps
    ]
    assert_allclose(model.predict_gradient(NEW * units) * units, np.stack(slopes, -1), atol=1e-5)


def test_it_reaches_scikit_learns_optimum():
    kernel = theirs.ConstantKernel() * theirs.RBF(np.ones(3)) + theirs.WhiteKernel()
    peer = GaussianProcessRegressor(kernel).fit(X, Y)
    ours = GaussianProcess(RBF([0.5] * 3), standardize=False).fit(X, Y)
    assert ours.log_marginal_likelihood_value_ == pytest.approx(
        peer.log_marginal_likelihood_value_, abs=0.05
    )
    assert_allclose(ours.kernel_.kernel.gamma, 0.5 / peer.kernel_.k1.k2.length_scale**2, rtol=0.05)
    assert ours.noise_ == pytest.approx(peer.kernel_.k2.noise_level, rel=0.02)


def test_it_finds_the_term_and_the_features_that_matter(rng):
    rows = rng.normal(size=(150, 3))
    y = np.sin(2 * rows[:, 0]) + 0.05 * rng.normal(size=150)
    learned = GaussianProcess(RBF([1.0] * 3) + Linear()).fit(rows, y).kernel_
    assert learned.right.weight < 0.02 * learned.left.weight
    assert max(learned.left.kernel.gamma[1:]) < 1e-3 * learned.left.kernel.gamma[0]


def test_other_estimators_take_the_learned_kernel(rng):
    rows = rng.uniform(0, 100, (400, 8))
    y = np.sin(rows[:, 0] / 8) + 0.05 * rng.normal(size=400)
    kernel = GaussianProcess().fit(rows[:150], y[:150]).kernel_
    for model in (
        MTRITC(lambda3=0, kernel=kernel),
        make_pipeline(StandardScaler(), SVR(kernel=kernel, epsilon=0.02)),
    ):
        assert arrmse(y[150:], model.fit(rows[:150], y[:150]).predict(rows[150:])) < 0.15


@pytest.mark.parametrize("noise", [None, 0])
@pytest.mark.parametrize("frequency", [1, 40])
def test_it_interpolates_without_a_jitter(rng, noise, frequency):
    x = np.repeat(rng.random((150, 1)), 2, axis=0)
    new = np.linspace(0.1, 0.9, 50)[:, None]
    mean, deviation = GaussianProcess(noise=noise).fit(x, np.sin(frequency * x)).predict(new, True)
    assert_allclose(mean, np.sin(frequency * new), atol=1e-4)
    assert deviation.max() < 1e-3


def test_weights_divide_the_noise(rng):
    weights = rng.uniform(0.2, 5, len(X))
    peer = GaussianProcessRegressor(theirs.RBF(1.0), alpha=0.05 / weights, optimizer=None).fit(X, Y)
    mean, deviation = fixed(RBF(0.5)).fit(X, Y, weights).predict(NEW, return_std=True)
    assert_allclose(mean, peer.predict(NEW), atol=1e-9)
    assert_allclose(deviation**2, peer.predict(NEW, return_std=True)[1] ** 2 + 0.05, atol=1e-9)


def test_each_target_is_conditioned_on_the_rows_where_it_is_known(rng):
    known = rng.random(Y.shape) < 0.6
    together = np.array(fixed(RBF(0.5)).fit(X, np.where(known, Y, np.nan)).predict(NEW, True))
    for q, rows in enumerate(known.T):
        assert_allclose(
            together[..., q], fixed(RBF(0.5)).fit(X[rows], Y[rows, q]).predict(NEW, True)
        )
    assert GaussianProcess().fit(X, np.where(known, Y, np.nan)).noise_ == pytest.approx(
        GaussianProcess().fit(X, Y).noise_, rel=0.5
    )


def test_copies_of_rows_are_no_proof_that_there_is_no_noise():
    once, twice = (GaussianProcess().fit(np.tile(X, (n, 1)), np.tile(Y, (n, 1))) for n in (1, 2))
    assert_allclose(twice.predict(NEW, return_std=True), once.predict(NEW, return_std=True))


def test_samples_have_the_posteriors_mean_and_covariance():
    model = GaussianProcess().fit(X[:30], 10 * Y[:30])
    mean, covariance = model.predict(NEW[:4] / 5, return_cov=True)
    draws = model.sample_y(NEW[:4] / 5, 40_000, random_state=1)
    for q in range(2):
        size = covariance[..., q].max()
        assert_allclose(draws[:, q].mean(axis=1), mean[:, q], atol=0.03 * np.sqrt(size))
        assert_allclose(np.cov(draws[:, q]), covariance[..., q], atol=0.03 * size)


def test_many_rows_are_solved_by_lanczos_with_variances_from_regions(rng, monkeypatch):
    rows, new = rng.uniform(-3, 3, (1500, 2)), rng.uniform(-3, 3, (200, 2))
    y = np.sin(2 * rows[:, 0]) * rows[:, 1] + 0.2 * rng.normal(size=1500)
    model = fixed(Matern(1.0))
    exact = clone(model).fit(rows, y)
    monkeypatch.setattr(plain, "_FACTORED_ROWS", 1000)
    monkeypatch.setattr(plain, "_REGION_ROWS", 500)
    mean, deviation = model.fit(rows, y).predict(new, return_std=True)
    assert_allclose(mean, exact.predict(new), atol=1e-3)
    assert_allclose(deviation, exact.predict(new, return_std=True)[1], rtol=0.03)
    assert_allclose(np.diag(model.predict(new, return_cov=True)[1]), deviation**2)
    assert model.log_marginal_likelihood_value_ == pytest.approx(
        exact.log_marginal_likelihood_value_, abs=0.1 * 1500
    )


def test_running_next_where_the_deviation_is_greatest_beats_random_runs():
    def response(A):
        return np.sin(6 * A[:, 0]) * np.cos(4 * A[:, 1]) + A[:, 0]

    errors = []
    for seed in range(10):
        pool = np.random.default_rng(seed).random((500, 2))
        chosen = list(range(10))
        while len(chosen) < 30:
            model = GaussianProcess().fit(pool[chosen], response(pool[chosen]))
            chosen.append(model.predict(pool, return_std=True)[1].argmax())
        fits = (GaussianProcess().fit(A, response(A)) for A in (pool[chosen], pool[:30]))
        errors.append([arrmse(response(pool), fit.predict(pool)) for fit in fits])
    led, random = np.transpose(errors)
    assert np.sum(led < random) >= 9
    assert led.mean() < 0.6 * random.mean()


def test_one_row_and_a_constant_target():
    with pytest.raises(ValueError, match="at least 2 rows"):
        GaussianProcess().fit(X[:1], Y[:1])
    mean, deviation = fixed(RBF(1.0), noise=1.0).fit([[0.0]], [4.0]).predict([[0.0]], True)
    assert_allclose([mean, deviation], [[2], [np.sqrt(1.5)]])
    mean, deviation = GaussianProcess().fit(X, np.full(len(X), 4.0)).predict(NEW, True)
    assert np.all((mean == 4) & (deviation == 0))


def test_of_a_users_own_kernel_only_the_weight_is_learned():
    rows, K = np.arange(len(X))[:, None], rbf_kernel(X, gamma=0.2)
    given = GaussianProcess(Precomputed(K)).fit(rows[:100], Y[:100])
    custom = GaussianProcess(Custom(lambda A, B: rbf_kernel(A, B, gamma=0.2)), standardize=False)
    scores = (Y[:100] - Y[:100].mean(axis=0)) / Y[:100].std(axis=0)
    kernel = theirs.ConstantKernel() * theirs.RBF(2.5**0.5, "fixed") + theirs.WhiteKernel()
    peer = GaussianProcessRegressor(kernel).fit(X[:100], scores)
    for model, new in ((given, rows[100:]), (custom.fit(X[:100], scores), X[100:])):
        assert model.kernel_.weight == pytest.approx(peer.kernel_.k1.k1.constant_value, rel=0.02)
        with pytest.raises(ValueError, match="has no gradient"):
            model.predict_gradient(new)
    with pytest.raises(ValueError, match=r"Use mtritc\.kernels\.Precomputed"):
        GaussianProcess("precomputed").fit(K, Y)


def test_covariances_that_cannot_fit_in_memory_are_refused_at_once():
    with pytest.raises(MemoryError, match="Ask for fewer rows"):
        fixed(RBF()).fit(X, Y).predict(np.zeros((500_000, 3)), return_cov=True)
