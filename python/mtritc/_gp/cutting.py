"""Cuts rows into parts that are small enough for dense algebra, keeping near rows together."""

import numpy as np

from mtritc._model.gp.regions import Regions
from mtritc._model.terms import Terms
from mtritc._util.types import Array, Indices, Mask

_COPIES = 2  # how many regions a row is in, on average
_COMMON_LABEL = 100  # rows for each standard deviation of the codes: about 30 for each label
_RARE_LABEL_GAIN = 30  # lets a rare label's effect decide several cuts in turn
_POWER_STEPS = 7  # the direction of a cut need not be exact
_DIRECTING_ROWS = 4000  # nor rest on more rows than these
_TIED_DIGITS = 9  # rows that agree to these along a cut are parted by their order, not by rounding


def coordinates(terms: Terms, Z: Array) -> tuple[tuple[int, ...], Array]:
    """The columns of Z along which the kernel decays, and how fast, with 1 for the fastest."""
    squares = np.zeros(Z.shape[1])
    for term in terms:
        for factor in term.factors:
            features, scales = list(factor.features), np.array(factor.scales or 1.0)
            if factor.metric == "squared_euclidean":
                squares[features] += term.weight * factor.gamma * scales**2
            elif factor.metric == "manhattan":
                squares[features] += term.weight * (factor.gamma * scales) ** 2
            elif factor.metric in ("hamming", "matches"):
                # A cut by the codes keeps each label together, and the rarer its rows the more that
                # matters. An effect of its own is all lost on a label that is parted.
                spread = np.maximum(Z[:, features].var(axis=0), 1)
                rarity = np.minimum(np.sqrt(spread) / len(Z) * _COMMON_LABEL, 1)
                gain = _RARE_LABEL_GAIN * rarity if factor.metric == "matches" else 0.5
                squares[features] += term.weight * factor.gamma * scales * gain / spread
    if not squares.any():
        return tuple(range(Z.shape[1])), np.ones(Z.shape[1])
    used = np.flatnonzero(squares)
    return tuple(used.tolist()), np.sqrt(squares[used] / squares.max())


def places(terms: Terms, Z: Array) -> Array:
    """The rows in those coordinates."""
    features, stretch = coordinates(terms, Z)
    return Z[:, list(features)] * stretch


def local_blocks(points: Array, rows: Indices, size: int) -> list[Indices]:
    """Disjoint blocks of at most `size` of `rows`.

    A block of near rows is as dense as the whole. Random blocks would be sparser, and would favour
    kernels that are too wide for the whole.
    """
    count = -(-len(rows) // size)
    if count <= 1:
        return [rows]
    halves = _halves(points, rows, count)
    return [block for half in halves for block in local_blocks(points, half, size)]


def some_blocks(
    points: Array, rows: Indices, size: int, most: int, random: np.random.Generator
) -> list[Indices]:
    """About `most` of the `local_blocks`, from all over. The others are never cut."""
    count = -(-len(rows) // size)
    if count <= most:
        return local_blocks(points, rows, size)
    first = (most + int(random.integers(2))) // 2
    shares = zip(_halves(points, rows, count), (first, most - first), strict=True)
    return [b for half, n in shares if n for b in some_blocks(points, half, size, n, random)]


def _halves(points: Array, rows: Indices, blocks: int) -> tuple[Indices, Indices]:
    first = _least(_widest(points[rows])[1], len(rows) * (blocks // 2) // blocks)
    return rows[first], rows[~first]


def cut_regions(terms: Terms, Z: Array, rows: Indices, whole: int, size: int) -> Regions:
    """One region for up to `whole` rows, and otherwise overlapping ones of at most `size`."""
    if len(rows) <= whole:
        return Regions.whole(rows)
    features, stretch = coordinates(terms, Z)
    points = Z[:, list(features)] * stretch
    depth = max(2, int(np.ceil(np.log2(_COPIES * len(rows) / size))))
    share = _COPIES ** (1 / depth) / 2  # of a region, in each of its halves
    level, cuts = [rows], []
    for _ in range(depth):
        halves = []
        for inside in level:
            direction, along = _widest(points[inside])
            count = round(share * len(inside))
            halves += [inside[_least(along, count)], inside[~_least(along, len(inside) - count)]]
            # The gate passes over in the middle half of the overlap.
            ends = (len(inside) * np.array([0.75 - share / 2, 0.25 + share / 2])).astype(int)
            low, high = np.partition(along, ends)[ends]
            ramp = np.append(stretch * direction, -(low + high) / 2) / max(high - low, 1e-6)
            ramp[-1] += 0.5
            cuts.append(ramp)
        level = halves
    return Regions(tuple(level), features, np.array(cuts))


def _widest(points: Array) -> tuple[Array, Array]:
    """About the direction of the greatest spread, and the points' places on it."""
    some = points[:: -(-len(points) // _DIRECTING_ROWS)]
    centred = some - some.mean(axis=0)
    lengths = np.einsum("ij,ij->i", centred, centred)
    direction = centred[np.round(lengths / (lengths.max() or 1), _TIED_DIGITS).argmax()]
    for _ in range(_POWER_STEPS):
        along = np.einsum("ij,j->i", centred, direction)
        direction = np.einsum("ij,i->j", centred, along / (np.abs(along).max() or 1))
    direction /= np.linalg.norm(direction) or 1
    return direction, np.round(np.einsum("ij,j->i", points, direction), _TIED_DIGITS)


def _least(values: Array, count: int) -> Mask:
    """Marks so many of the least. Of equal ones, the first are taken."""
    edge = np.partition(values, count - 1)[count - 1]
    marked = values < edge
    marked[np.flatnonzero(values == edge)[: count - np.count_nonzero(marked)]] = True
    return marked
