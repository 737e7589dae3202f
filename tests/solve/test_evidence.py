"""The default penalty, against the best of a grid of penalties on held-out rows."""

import dask
import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import cholesky
from sklearn.base import clone

from mtritc import MKRR, MMR, MSLR, MTRITC, OKL, reference
from mtritc.metrics import arrmse
from oracles import smooth_problem

pytestmark = pytest.mark.filterwarnings("ignore:Every latent direction vanished")
KINDS = [MTRITC, MSLR, MKRR, OKL, MMR]
SEEDS = [1, 2, 3]


def over_the_best(model, X, Y, new, truth, weights=None):
    """The default's error over that of the best penalty."""
    penalties = ["scale", *np.logspace(-5, 5, 11)]
    models = (clone(model).set_params(**{model.path_parameter: p}) for p in penalties)
    usual, *others = (arrmse(truth, m.fit(X, Y, weights).predict(new)) for m in models)
    return usual / min(others)


def problem(rows, noise, seed, **shape):
    X, Y, _ = smooth_problem(rows + 1000, noise=noise, seed=seed, **shape)
    return X[:rows], Y[:rows], X[rows:], Y[rows:]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("targets", [1, 3, 30])
@pytest.mark.parametrize("kind", KINDS)
def test_on_noise_it_is_as_good_as_the_mean(kind, targets, seed):
    X, Y = (np.random.default_rng([seed, n]).normal(size=(1200, n)) for n in (5, targets))
    predicted = kind(**{kind.path_parameter: "scale"}).fit(X[:200], Y[:200]).predict(X[200:])
    assert arrmse(Y[200:], predicted, Y[:200].mean(axis=0)) < 1.02


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("noise", [0.01, 0.3, 2])
@pytest.mark.parametrize("kind", KINDS)
def test_it_is_near_the_best_penalty(kind, noise):
    assert over_the_best(kind(), *problem(200, noise, seed=4)) < 1.1


def test_it_finds_the_noise_of_a_gaussian_process(rng):
    X = rng.uniform(-3, 3, (600, 3))
    covariance = reference.rbf_kernel(X, X, 0.5) + 0.05 * np.eye(600)
    Y = cholesky(covariance, lower=True) @ rng.normal(size=(600, 4))
    assert 0.025 <= MKRR("scale", gamma=0.5, standardize=False).fit(X, Y).penalty_.lambda1 <= 0.1


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("jitter", [0, 0.02])
@pytest.mark.parametrize("times", [2, 5])
def test_replicates_are_no_evidence_against_noise(rng, times, jitter, seed):
    X, Y, new, truth = problem(80, 0.7, seed)
    X, Y = (rng.normal(np.repeat(A, times, axis=0), jitter) for A in (X, Y))
    assert over_the_best(MTRITC(), X, Y, new, truth) < 1.05


def test_a_weight_counts_as_repeats_and_its_scale_does_not_matter(rng):
    (X, Y, new, _), counts = problem(100, 0.3, 5), rng.integers(1, 4, 100)
    repeated = MSLR().fit(*(np.repeat(A, counts, axis=0) for A in (X, Y))).predict(new)
    for scale in (1, 1e-4, 1e4):
        assert_allclose(MSLR().fit(X, Y, scale * counts).predict(new), repeated, atol=2e-3)


@pytest.mark.parametrize("noise", [0.05, 1])
def test_with_unknown_targets(rng, noise):
    X, Y, new, truth = problem(150, noise, 6)
    assert (
        over_the_best(MTRITC(), X, np.where(rng.random(Y.shape) < 0.3, np.nan, Y), new, truth) < 1.1
    )


@pytest.mark.parametrize("noise", [0.05, 5])
def test_with_landmarks_in_memory_and_on_dask(noise):
    X, Y, new, truth = problem(5000, noise, 7)
    model = MTRITC(lambda3=0, solver="nystrom", n_landmarks=100)
    assert over_the_best(model, X, Y, new, truth) < 1.03
    with dask.config.set(scheduler="synchronous"):
        spread = clone(model).fit(da.from_array(X, (2000, -1)), Y)
    assert spread.penalty_ == pytest.approx(model.fit(X, Y).penalty_)


def test_the_order_of_many_rows_does_not_change_it(rng):
    (X, Y, _, _), order = problem(600, 0.3, 8, targets=10), rng.permutation(600)
    assert MTRITC().fit(X[order], Y[order]).penalty_ == pytest.approx(MTRITC().fit(X, Y).penalty_)
