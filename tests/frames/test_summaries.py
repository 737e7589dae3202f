"""Rows of totals and statistics are found, and rows of data are not taken for them."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from mtritc._frames import Schema
from mtritc._frames.summaries import find_summaries


def survey(rows=40, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(4, 8, rows).round(2), rng.integers(10, 400, rows)
    y, z = rng.normal([3 * a + b / 20, a * b / 60]).round(2)
    return pd.DataFrame({"a": a, "b": b, "y": y, "z": z})


def check(*parts):
    """Each part is a DataFrame of data, or a Series that sums up."""
    rows = [np.atleast_2d(part.round(2)) for part in parts]
    sums = np.repeat([isinstance(part, pd.Series) for part in parts], list(map(len, rows)))
    assert find_summaries(list(np.vstack(rows).T)).tolist() == np.flatnonzero(sums).tolist()


@pytest.mark.parametrize("rows", [12, 40, 3000])
@pytest.mark.parametrize(
    "statistics", ["sum", "mean", "std", "mean std min max count", "max min median sum"]
)
def test_statistics_above_or_below(rows, statistics):
    data = survey(rows)
    summaries = [data.agg(name) for name in statistics.split()]
    check(data, *summaries)
    check(*summaries, data)


def test_other_layouts():
    data = survey()
    check(data, *(row for _, row in data.describe().iterrows()))
    check(data.sum(), data, data.mean())
    check(data[:20], data.sum(), data[20:])
    check(data[:20], data.mean(), data[20:])
    check(data, data.mean().round())
    check(data[:20], data[:20].sum(), data[20:])
    check(data, data.sum().mask(data.columns == "a", data.a.mean()))
    check(data, data.sum().mask(data.columns < "y"))
    check(data[2:], data.sum())
    with pytest.warns(UserWarning, match="totals or statistics of its other rows, in row 40"):
        Schema.learn(pd.concat([data, data.sum().to_frame().T]))


@pytest.mark.parametrize("statistics", ["sum", "mean", "mean std"])
@pytest.mark.parametrize("sizes", [(20, 20, 20), (3, 5, 2, 4, 3), (300, 1500)])
def test_subtotals_below_or_above_their_groups(statistics, sizes):
    sizes = sizes if statistics == "sum" else np.minimum(sizes, 1000)
    groups = [survey(size, seed) for seed, size in enumerate(sizes)]
    parts = [part for rows in groups for part in (rows, *map(rows.agg, statistics.split()))]
    total = pd.concat(groups).sum()
    for layout in (parts, [*parts, total], [total, *parts]):
        check(*layout)
        check(*layout[::-1])


@pytest.mark.parametrize("factors", [2, 3, 5])
@pytest.mark.parametrize("levels", [(150, 250), (0.15, 0.25, 0.35)])
@pytest.mark.parametrize("noise", [0, 0.01, 1])
def test_a_designs_corners_and_centre_are_data(factors, levels, noise):
    rng = np.random.default_rng(0)
    corners = np.array(list(product(levels, repeat=factors)))
    slopes, centre = rng.uniform(1, 2, (factors, 2)), corners.mean(axis=0, keepdims=True)
    for X in ([corners, centre], [centre, corners], [corners, centre] * 2, [corners, corners[:1]]):
        X = np.vstack(X)
        check(pd.DataFrame(np.hstack([X, rng.normal(X @ slopes, noise)])))


@pytest.mark.parametrize("components", [3, 4, 5])
def test_a_mixtures_centroid_is_data(components):
    every = range(components)
    blends = [np.isin(every, some) / (k + 1) for k in every for some in combinations(every, k + 1)]
    X = 100 * np.array([*blends, blends[-1]])
    for seed in range(5):
        rng = np.random.default_rng(seed)
        Y = rng.normal(X @ rng.uniform(0, 1, (components, 2)), 0.1).round(1)
        check(pd.DataFrame(np.hstack([X, Y])[: len(X) - seed % 2]))


@pytest.mark.parametrize("factors", [3, 5])
def test_the_base_case_of_a_sensitivity_study_is_data(factors):
    changes = np.vstack([np.zeros(factors), np.eye(factors), -np.eye(factors)])
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.integers(10, 99, factors) * (1 + changes / 10)
        check(pd.DataFrame(np.hstack([X, X @ rng.uniform(0, 1, (factors, 2))])))


@pytest.mark.parametrize("statistic", ["sum", "mean"])
def test_statistics_with_three_digits(statistic):
    data = 1000 * survey()
    check(data, data.agg(statistic).map(lambda value: float(f"{value:.3g}")))


def test_series_and_copies_are_data():
    x = np.arange(61.0)
    check(pd.DataFrame({"day": x, "y": 2.345 * x, "z": 7.1 * x})[1:])
    check(pd.DataFrame({"day": x, "y": 2.345 * x, "z": 7.1 * x}))
    check(pd.DataFrame({"dose": 0.1 * 2 ** x[:12], "y": x[:12] ** 1.5}))
    check(survey().iloc[np.repeat(np.arange(40), 2)])
    for seed in range(20):
        check(survey(8 + seed, seed).sort_values("y"))
