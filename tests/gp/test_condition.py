"""Held-out predictions, regions and completion, against dense algebra."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel

from mtritc._core import core
from mtritc._gp.condition import KNOWN, LATER, HeldOut, condition
from mtritc._gp.cutting import cut_regions, local_blocks
from mtritc._model.gp.regions import Regions
from mtritc._model.terms import Factor, gram, single

KERNEL = single(Factor("squared_euclidean", "exponential", (0, 1), 0.5))


@pytest.mark.parametrize(
    "sets",
    [[KNOWN] * 3 + list(range(60)), [KNOWN, 0, 1, 2], [KNOWN, 0, LATER], [KNOWN, 3, 5, LATER]],
)
def test_each_set_is_predicted_from_the_other_rows(rng, sets):
    Z, Y = rng.normal(size=(2, 230, 2))
    held, noises = HeldOut(rng.choice(sets, 230)), rng.uniform(0.01, 1, (2, 230))
    found = condition(KERNEL, Z, Regions.whole(np.arange(230)), noises, Y, held)
    K = rbf_kernel(Z, gamma=0.5)
    for level, C in enumerate(K + np.diag(noise) for noise in noises):
        assert_allclose(found.coefs[0][level], np.linalg.solve(C, Y), atol=1e-9)
        for place, row in enumerate(held.rows[:20]):
            others = ~np.isin(held.sets, [held.sets[row], LATER])
            weights = np.linalg.solve(C[others][:, others], K[others, row])
            assert_allclose(found.predictions[level, place], weights @ Y[others], atol=1e-9)
            assert_allclose(found.variances[level, place], 1 - weights @ K[others, row], atol=1e-9)


def test_regions_share_out_every_point_and_hold_the_rows_that_they_predict(rng):
    Z = rng.normal(size=(3000, 2))
    regions = cut_regions(KERNEL, Z, np.arange(3000), 1000, 400)
    assert max(map(len, regions.rows)) <= 400
    assert sum(map(len, regions.rows)) == pytest.approx(6000, rel=0.01)
    total = np.zeros(6000)
    for region, rows, shares in regions.route(np.vstack([Z, 10 * Z])):
        total[rows] += shares
        assert np.isin(rows[rows < 3000], regions.rows[region]).all()
    assert_allclose(total, 1)


def test_blocks_hold_each_row_once_and_near_rows_together(rng):
    x = rng.permutation(1000).astype(float)[:, None]
    blocks = local_blocks(x, np.arange(1000), 300)
    assert sorted(np.concatenate(blocks)) == list(range(1000))
    assert [np.ptp(x[block]) for block in blocks] == [249] * 4


def test_completion_is_the_conditional_mean(rng):
    Z, Y = rng.normal(size=(30, 2)), rng.normal(size=(30, 3))
    Y[rng.random(Y.shape) < 0.3] = np.nan
    between = np.array([[1, 0.8, -0.3], [0.8, 1, 0], [-0.3, 0, 1]])
    C, unknown = np.kron(rbf_kernel(Z, gamma=0.5) + 0.1 * np.eye(30), between), np.isnan(Y.ravel())
    expected = C[unknown][:, ~unknown] @ np.linalg.solve(C[~unknown][:, ~unknown], Y[~np.isnan(Y)])
    found = core.gp.Posterior(gram(KERNEL, Z), np.full(30, 0.1)).complete(Y, np.linalg.inv(between))
    assert_allclose(found[np.isnan(Y)], expected, atol=1e-4)
