"""Finds the rows that repeat one sample, so that a split can keep them together.

A held-out row whose twin is among the training rows rewards a model for memorising. Twins are:

- copies, which are equal in everything;
- rows with equal features, or far closer to each other than to the rest, if their targets agree
  much better than those of neighbouring samples;
- neighbours with the very same targets, like several scans of a sample that was assayed once.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mtritc._core import core
from mtritc._model.terms import evaluate, gram, squared_distance
from mtritc._solve.distinct import distinct_rows
from mtritc._util.types import Array, Indices

_MOST_REPLICATES = 12  # of one sample, unless they are equal. A larger cluster is a population.
_MOST_LEVELS = 12  # a column with no more values is a factor, whose levels new rows will repeat
_RARE = 0.05  # targets that a larger share of the rows has, such as zeros, are equal by chance
_ISOLATION = 2.0  # the next sample is at least this many times as far as a row's replicates
_FALSE_DISCOVERIES = 0.1  # of the rows that seem isolated
_LEAST_SHARE = 0.2  # of the rows. Where fewer have near twins, new rows will have them as often.
_LEAST_SCANS = 0.25  # of the rows share their nearest's targets. Rounding gives far fewer.
_MOST_SCANNED = 0.8  # of the rows share some neighbour's. A series that stalls at times has fewer.
_AGREEMENT = (
    0.7  # replicates differ in y by less than this of what neighbours do: half the variance
)
_SCREENED_ROWS, _SCREENED_GAP, _SCREENED_SHARE = 12, 3.0, 0.4  # independent rows seldom pass
_EXACT_ROWS = 5000  # past this, the neighbours come from random projection trees
_TREES = 4  # rows as close as replicates are seldom parted by all of so many


def replicate_groups(X: Array, Y: Array) -> Indices:
    """A group number for each row, counted from 0 in the order of first appearance.

    X is standardised and finite. Y is a matrix in any units, with NaN where it is unknown. A table
    without replicates gets `arange(len(X))`.
    """
    first, cell = distinct_rows(X)
    rows = np.arange(len(X))
    links = [_copies(cell, Y)]
    samples = _indicators_in_unit_steps(X[first])
    if len(first) > 2 and _is_measured(samples):
        neighbors, distances = _nearest(samples)
        last = np.zeros_like(first)
        np.maximum.at(last, cell, rows)
        repeated = np.flatnonzero(last != first)
        if _agree(Y, first[repeated], last[repeated], first[neighbors[repeated, 0]]):
            links.append((rows, first[cell]))
        if len(first) > _MOST_REPLICATES:
            near = _near_replicates(samples, Y[first], neighbors, distances)
            links += [(first[a], first[b]) for a, b in (near, _scans(Y[first], neighbors))]
    labels = _components(len(X), *map(np.concatenate, zip(*links, strict=True)))
    return np.unique(np.unique(labels, return_index=True)[1][labels], return_inverse=True)[1]


def may_have_replicates(X: Array) -> bool:
    """Whether many of a few rows have a wide gap among their neighbours. It takes linear time."""
    if len(X) <= _MOST_REPLICATES:
        return False
    queries = X[:: -(-len(X) // _SCREENED_ROWS)]
    squares = evaluate(squared_distance(tuple(range(X.shape[1]))), X, queries).T
    nearest = np.sort(np.partition(squares, _MOST_REPLICATES)[:, : _MOST_REPLICATES + 1])[:, 1:]
    gaps = nearest[:, 1:] >= _SCREENED_GAP**2 * nearest[:, :-1]
    return bool(gaps.any(axis=1).mean() >= _SCREENED_SHARE)


def _copies(cell: Indices, Y: Array) -> tuple[Indices, Indices]:
    """Pairs of rows that are equal in everything, and not by chance."""
    outcome = distinct_rows(Y)[1]
    first, kind = distinct_rows(np.column_stack([cell, outcome]).astype(float))
    counts, spread = np.bincount(kind), np.bincount(outcome[first])
    rare = spread[outcome[first]] <= max(1, _RARE * len(first))
    # Of the others, only as many are copies as the whole table has been repeated.
    run = np.where(rare, counts, np.gcd.reduce(counts))
    order = np.argsort(kind, kind="stable")
    place = np.arange(len(kind)) - (np.cumsum(counts) - counts)[kind[order]]
    follows = np.flatnonzero(place % run[kind[order]])
    return order[follows], order[follows - 1]


def _indicators_in_unit_steps(X: Array) -> Array:
    """A rare label's z-score is huge, and would make its rows look like replicates."""
    low, high = X.min(axis=0), X.max(axis=0)
    two_valued = ((low == X) | (high == X)).all(axis=0) & (high > low)
    return X / np.where(two_valued, high - low, 1.0)


def _is_measured(X: Array) -> bool:
    return any(len(np.unique(column)) > _MOST_LEVELS for column in X.T)


def _nearest(X: Array) -> tuple[Indices, Array]:
    """Each row's neighbours, as far as the second other sample, and their distances, in order."""
    count = min(2 * _MOST_REPLICATES, len(X) - 1)
    among = gram(squared_distance(tuple(range(X.shape[1]))), X)
    if len(X) <= _EXACT_ROWS:
        neighbors = core.nearest_neighbors(among, count, False)
    else:
        neighbors = core.approximate_neighbors(among, count, False, _TREES, 0)
    distances = np.column_stack([np.linalg.norm(X[column] - X, axis=1) for column in neighbors.T])
    return neighbors, distances + np.finfo(float).tiny  # a distance can underflow


def _near_replicates(
    X: Array, Y: Array, neighbors: Indices, distances: Array
) -> tuple[Indices, Indices]:
    """Pairs of rows in small clusters that stand well apart."""
    mates = _isolated_neighbors(X, neighbors, distances)
    rows, places = np.nonzero(np.arange(neighbors.shape[1]) < mates[:, None])
    others = neighbors[rows, places]
    mutual = np.isin(rows * len(X) + others, others * len(X) + rows)
    labels = _components(len(X), rows[mutual], others[mutual])
    kept = mutual & (np.bincount(labels)[labels[rows]] <= _MOST_REPLICATES)  # not a grid's chain
    rows, others = rows[kept], others[kept]
    common = len(np.unique(rows)) >= _LEAST_SHARE * len(X)
    if common and _agree(Y, rows, others, neighbors[rows, mates[rows]]):
        return rows, others
    return rows[:0], rows[:0]


def _scans(Y: Array, neighbors: Indices) -> tuple[Indices, Indices]:
    """Pairs of neighbours that share targets which few other rows have, if that is the rule."""
    outcome = distinct_rows(Y)[1]
    few = np.bincount(outcome)[outcome] <= min(_MOST_REPLICATES, 2 * _RARE * len(Y))
    shared = (outcome[neighbors] == outcome[:, None]) & (few & ~np.isnan(Y).all(axis=1))[:, None]
    the_rule = shared[:, 0].mean() >= _LEAST_SCANS and shared.any(axis=1).mean() >= _MOST_SCANNED
    rows, places = np.nonzero(shared & the_rule)
    return rows, neighbors[rows, places]


def _isolated_neighbors(X: Array, neighbors: Indices, distances: Array) -> Indices:
    """How many of each row's neighbours lie before a gap that is too wide for chance.

    Among independent rows in D dimensions, (dₖ / dₖ₊₁)^(kD) is uniform, where dₖ is the distance to
    the k-th neighbour (Levina and Bickel, 2004). That gives both D and a p-value for each gap.
    """
    logs = np.log(distances)
    far = logs.shape[1]
    growth = np.median(logs[:, -1] - logs[:, far // 2 - 1])
    varying = np.median((X[neighbors[:, 0]] != X).sum(axis=1))  # labels add no dimension
    dimension = np.clip(np.log(far / (far // 2)) / max(growth, 1e-9), 1, varying)

    gaps = np.diff(logs[:, :_MOST_REPLICATES])
    surprise = np.where(gaps > np.log(_ISOLATION), gaps * np.arange(1, gaps.shape[1] + 1), 0)
    # A few outliers can be isolated together without being close by the table's own standard.
    beyond = np.where(surprise.any(axis=1), surprise.argmax(axis=1) + 1, 0)
    spacing = np.median(distances[np.arange(len(X)), beyond])
    surprise[_ISOLATION * distances[:, : gaps.shape[1]] >= spacing] = 0
    p_values = np.exp(-dimension * surprise.max(axis=1))
    # Benjamini and Hochberg's threshold, with a factor of 2 for the choice of k.
    ranked = np.sort(p_values)
    passing = ranked[2 * ranked <= _FALSE_DISCOVERIES * np.arange(1, len(X) + 1) / len(X)]
    return np.where(p_values <= passing.max(initial=-1), surprise.argmax(axis=1) + 1, 0)


def _agree(Y: Array, rows: Indices, mates: Indices, outsiders: Indices) -> bool:
    """Whether the rows' targets are much nearer to their mates' than to the next sample's."""
    inside, outside = np.abs(Y[rows] - Y[mates]), np.abs(Y[rows] - Y[outsiders])
    known = ~np.isnan(inside + outside)
    inside, outside = inside.sum(axis=0, where=known), outside.sum(axis=0, where=known)
    telling = outside > 0
    return bool(telling.any() and np.mean(inside[telling] / outside[telling]) < _AGREEMENT)


def _components(count: int, rows: Indices, others: Indices) -> Indices:
    ends = rows.astype(np.int32), others.astype(np.int32)  # SciPy 1.11 misreads longer ones
    links = coo_array((np.ones(len(rows), bool), ends), shape=(count, count))
    return connected_components(links, directed=False)[1]
