"""AutoMTR past its exact fits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mtritc
from mtritc._auto import regions, search
from mtritc._model.form import gate_weights
from mtritc._model.terms import Factor, single

KERNEL = single(Factor("manhattan", "exponential", (0, 1, 2), scales=(1.0, 2.0, 0.1)))


@pytest.fixture(autouse=True)
def small_regions(monkeypatch):
    monkeypatch.setattr(regions, "_REGION_ROWS", 400)


@pytest.mark.parametrize("distinct", [1, 2, 30, 3000])
def test_the_gates_share_out_every_point(rng, distinct):
    X = rng.normal(size=(distinct, 3))[np.arange(3000) % distinct]
    found = regions.regions(X, np.arange(3000), KERNEL)
    points = np.vstack([X, 100 * rng.normal(size=(100, 3))])
    assert_allclose(sum(gate_weights(gate, points) for _, gate in found), 1, atol=1e-8)
    assert set(np.concatenate([rows for rows, _ in found])) == set(range(3000))
    assert max(len(rows) for rows, _ in found) <= 400 * np.sqrt(2)
    if distinct == 3000:  # a region answers only for rows that it has seen
        assert all(set(np.flatnonzero(gate_weights(gate, X))) <= set(rows) for rows, gate in found)


def test_regions_keep_detail_and_are_saved(rng, monkeypatch, tmp_path):
    X = rng.uniform(-1, 1, (2200, 2))
    truth = np.column_stack(
        [np.abs(X[:, 0] - 0.2) + np.abs(X[:, 1]), np.sin(9 * X[:, 0]) * X[:, 1]]
    )
    Y = truth + 0.02 * rng.normal(size=truth.shape)
    Y[:1200:7, 1] = np.nan
    exact = mtritc.AutoMTR(max_iter=8).fit(X[:1200], Y[:1200])
    monkeypatch.setattr(search, "_EXACT_ROWS", 1000)
    monkeypatch.setattr(search, "_GRAPH_ROWS", 1000)
    monkeypatch.setattr(search, "blend_pair", lambda first, *_: np.ones(first.shape[1]))
    model = mtritc.AutoMTR(max_iter=8).fit(X[:1200], Y[:1200])
    assert model.solver_ == "regions"
    assert sum(part.gate is not None for part in model.form_.components) == 8
    errors = [np.std(fit.predict(X[1200:]) - truth[1200:]) for fit in (model, exact)]
    assert errors[0] < min(0.03, 2 * errors[1])

    low, high = model.predict_interval(X[1200:], 0.9)
    assert 0.86 < np.mean((low <= Y[1200:]) & (Y[1200:] <= high)) < 0.95
    assert_array_equal(model.predict(X[:1]), model.predict(X)[:1])
    mtritc.save(model, tmp_path / "model")
    assert_array_equal(mtritc.load(tmp_path / "model").predict(X), model.predict(X))
