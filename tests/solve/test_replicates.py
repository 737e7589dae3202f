"""Planted replicates are found, and designs that only look like them are left alone."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from mtritc._solve.replicates import replicate_groups


def groups_of(X, y):
    return replicate_groups(scale(np.asarray(X, float)), np.reshape(y, (len(X), -1)).astype(float))


def measured(rng, counts, features=5, jitter=0.02, own=0.5, noise=0.03):
    """Samples with an effect of their `own`, each measured `counts` times, in random order."""
    samples = rng.normal(size=(len(counts), features))
    y = np.sin(samples[:, 0]) + own * rng.normal(size=len(counts))
    sample = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    X = samples[sample] + jitter * rng.normal(size=(len(sample), features))
    return X, y[sample] + noise * rng.normal(size=len(sample)), sample


@pytest.mark.parametrize("count", [2, 4, 12])
@pytest.mark.parametrize(("features", "jitter"), [(2, 0.001), (5, 0.02), (100, 0.2), (3, 0)])
def test_replicates_are_found(rng, count, features, jitter):
    X, y, sample = measured(rng, [count] * 80, features, jitter)
    assert adjusted_rand_score(sample, groups_of(X, y)) > 0.9


@pytest.mark.parametrize("samples", [15, 200, 2500])
def test_uneven_replicates_with_unknown_targets_are_found(rng, samples):
    X, y, sample = measured(rng, rng.integers(1, 6, samples), jitter=0.005)
    y[rng.random(len(y)) < 0.2] = np.nan
    assert adjusted_rand_score(sample, groups_of(X, y)) > 0.95


@pytest.mark.parametrize("times", [1, 2, 40])
@pytest.mark.parametrize("levels", [3, 1000])
def test_a_repeated_table_has_a_group_for_each_of_its_rows(rng, times, levels):
    X, y = rng.integers(levels, size=(100, 3)), rng.normal(size=100)
    assert_array_equal(groups_of(np.tile(X, (times, 1)), np.tile(y, times)), [*range(100)] * times)


def test_rows_that_are_equal_by_chance_are_not_copies(rng):
    X, y = rng.integers(3, size=(300, 3)), rng.random(300) < 0.2
    assert_array_equal(groups_of(X, y), range(300))
    assert_array_equal(np.bincount(groups_of(np.vstack([X, X]), np.r_[y, y])), [2] * 300)


def test_close_rows_with_independent_noise_are_not_grouped(rng):
    X, y, _ = measured(rng, [4] * 80, own=0, noise=3)
    assert_array_equal(groups_of(X, y), range(320))


def test_scans_that_are_not_isolated_are_known_by_their_one_assay(rng):
    X, y, sample = measured(rng, [3] * 40, jitter=0.35, noise=0)
    assert adjusted_rand_score(sample, groups_of(X, y)) > 0.9


def grid(*levels):
    return np.array(list(itertools.product(*(np.arange(n) for n in levels))), float)


DESIGNS = {
    "factorial": lambda rng: grid(4, 4, 4, 4),
    "replicated factorial": lambda rng: np.tile(grid(3, 3, 2), (5, 1)),
    "uneven grid": lambda rng: grid(2, 40, 5),
    "regular series": lambda rng: grid(400),
    "irregular series": lambda rng: np.sort(rng.random((400, 1)), axis=0),
    "random walk": lambda rng: rng.normal(size=(400, 6)).cumsum(axis=0),
    "plane": lambda rng: rng.random((400, 2)),
    "skewed": lambda rng: rng.lognormal(size=(400, 4)),
    "labels": lambda rng: np.eye(60)[rng.integers(60, size=400)],
    "labels and a number": lambda rng: np.c_[
        np.eye(60)[rng.integers(60, size=400)], rng.random(400)
    ],
}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("noise", [1e-3, 0.3])
def test_ordinary_designs_have_no_groups(rng, design, noise):
    X = DESIGNS[design](rng)
    y = scale(X) @ rng.normal(size=X.shape[1]) + noise * rng.normal(size=len(X))
    assert_array_equal(groups_of(X, y), range(len(X)))


@pytest.mark.parametrize("rows", [1, 2, 3, 13, 14])
def test_tiny_tables(rng, rows):
    assert_array_equal(groups_of(rng.normal(size=(rows, 3)), rng.normal(size=rows)), range(rows))
