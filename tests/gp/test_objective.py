"""The compiled likelihood against SciPy's densities, and its gradient against differences."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, multivariate_t

from mtritc._gp.blocks import Block, patterns
from mtritc._gp.hyperprior import Hyperprior
from mtritc._gp.learning import Task
from mtritc._model.gp.feature_map import Dense, FeatureMap, Warp
from mtritc._model.gp.prior import Noise, Prior
from mtritc._model.terms import Factor, Term, evaluate, single


def everything(rng, rows):
    """Rows of three numbers and two codes, and a prior with every layer, metric and profile."""
    X = np.column_stack([rng.normal(size=(rows, 3)), rng.integers(0, 4, (rows, 2))])
    knots = np.quantile(X[:, :3], np.linspace(0, 1, 4), axis=0)
    warp = Warp(0, knots, np.full((3, 3), 0.5), rng.uniform(0.5, 1, (3, 3)))
    features, warped = FeatureMap(5).then(warp)
    features, hidden = features.then(Dense(warped[0], rng.normal(size=(4, 5)), rectified=True))
    features, out = features.then(Dense(hidden[0], rng.normal(size=(6, 2)) / 3))

    def factor(metric, profile, columns, **more):
        scales = tuple(rng.uniform(0.3, 1, len(columns)))
        return Factor(metric, profile, columns, 0.4, scales, **more)

    near = factor("squared_euclidean", "matern32", warped + out)
    labels = factor("hamming", "exponential", (3, 4))
    products = [
        (near, labels),
        (replace(near, profile="matern12"), labels),
        (factor("manhattan", "exponential", warped), factor("dot", "identity", (0, *out))),
        (factor("squared_euclidean", "matern52", (0, 1)),),
        (factor("squared_euclidean", "exponential", hidden),),
        (factor("dot", "polynomial", warped, coef0=0.5, degree=2),),
        (factor("matches", "identity", (3, 4)),),
    ]
    terms = tuple(Term(rng.uniform(0.2, 1), factors) for factors in products)
    return X, Prior(features, terms, Noise(0.1, (out[0], 1), (0.3, -0.2)))


def all_free(prior):
    hyperprior = Hyperprior(prior)
    factors = dict.fromkeys(factor for term in prior.terms for factor in term.factors)
    owners = [(term, "weight") for term in prior.terms]
    owners += [(factor, name) for factor in factors for name in ("gamma", "coef0", "scales")]
    owners += [(prior.noise, "level"), (prior.noise, "slopes")]
    for owner, name in owners + [(layer, "parameters") for layer in prior.feature_map.layers]:
        hyperprior.vary(hyperprior.slots(owner, name), 2.0)
    return hyperprior


@pytest.mark.parametrize("nu", [np.inf, 4.0])
@pytest.mark.parametrize("rows", [7, 101])
def test_the_gradient_by_every_parameter(rng, rows, nu):
    X, prior = everything(rng, rows)
    Y, hyperprior = rng.normal(size=(rows, 3)), all_free(prior)
    Y[:3, 2] = np.nan
    objective = Task(hyperprior, X, Y, rng.uniform(0.5, 2, rows), [], nu).objective
    blocks = [block.compiled(0.7) for block in patterns(Y, np.arange(rows))]
    theta = rng.normal(0, 0.1, len(hyperprior.start))
    differences = [
        (objective(theta + step, blocks)[0] - objective(theta - step, blocks)[0]) / 2e-6
        for step in 1e-6 * np.eye(len(theta))
    ]
    assert_allclose(objective(theta, blocks)[1], differences, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("rows", [1, 8, 95, 96, 97, 300, 500])
def test_the_value_and_a_slope_on_any_number_of_tiles(rng, rows):
    X, prior = everything(rng, rows)
    Y, weights, hyperprior = rng.normal(size=(rows, 2)), rng.uniform(0.5, 2, rows), all_free(prior)
    objective = Task(hyperprior, X, Y, weights, []).objective

    def expected(theta):
        at = hyperprior.at(theta)
        Z = at.feature_map.apply(X)
        C = evaluate(at.terms, Z) + np.diag(at.noise(Z) / weights)
        return theta @ theta / 8 - multivariate_normal(cov=C).logpdf(Y.T).sum()

    theta, step = rng.normal(0, [[0.1], [1e-6]], (2, len(hyperprior.start)))
    value, gradient = objective(theta, [Block(np.arange(rows), np.arange(2)).compiled(1)])
    assert value == pytest.approx(expected(theta), rel=1e-8)
    difference = (expected(theta + step) - expected(theta - step)) / 2
    assert gradient @ step == pytest.approx(difference, rel=1e-5)


def test_students_process_differs_from_scipys_by_a_constant(rng):
    X, prior = everything(rng, 30)
    y, Z = rng.normal(size=30), prior.feature_map.apply(X)
    density = multivariate_t(shape=evaluate(prior.terms, Z) + np.diag(prior.noise(Z)), df=4)
    blocks = [Block(np.arange(30), np.arange(1)).compiled(1)]
    ours = [
        Task(Hyperprior(prior), X, size * y[:, None], np.ones(30), [], 4).objective([], blocks)[0]
        for size in (1, 3)
    ]
    assert ours[1] - ours[0] == pytest.approx(density.logpdf(y) - density.logpdf(3 * y))


def test_the_layers_and_the_metrics_of_codes_follow_their_formulas(rng):
    X, prior = everything(rng, 40)
    warp, first, second = prior.feature_map.layers
    heights = np.vstack([np.zeros(3), warp.parameters.cumsum(axis=0)]) - warp.parameters.sum(0) / 2
    warped = np.column_stack(list(map(np.interp, X.T, warp.knots.T, heights.T)))
    u = warped @ first.parameters[:-1] + first.parameters[-1]
    hidden = (u + np.sqrt(u**2 + 1)) / 2
    out = hidden @ second.parameters[:-1] + second.parameters[-1]
    assert_allclose(prior.feature_map.apply(X), np.hstack([X, warped, hidden, out]), atol=1e-12)

    equal = X[:, None, 3:] == X[None, :, 3:]
    for metric, counted in (("matches", equal), ("hamming", ~equal)):
        found = evaluate(single(Factor(metric, "identity", (3, 4), scales=(2.0, 5.0))), X)
        assert_allclose(found, counted @ [2.0, 5.0])
