"""Splits rows into blocks that are small enough for dense algebra."""

import numpy as np

from mtritc._util.types import Array, Indices


def widest_direction(X: Array) -> Array:
    """About the unit direction in which the rows spread the most, or zero if they are all equal."""
    centred = X - X.mean(axis=0)
    direction = centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(7):  # the power method
        along = np.einsum("ij,j->i", centred, direction)
        direction = np.einsum("ij,i->j", centred, along / (np.abs(along).max() or 1))
    return direction / (np.linalg.norm(direction) or 1)


def local_blocks(X: Array, rows: Indices, size: int) -> list[Indices]:
    """Blocks of at most `size` of `rows`, cut across the directions of greatest spread.

    Near rows stay together, so a block is as dense as the whole. Random blocks would be sparser,
    and would favour kernels that are too wide for the whole.
    """
    count = -(-len(rows) // size)
    if count == 1:
        return [rows]
    points = X[rows]
    along = np.einsum("ij,j->i", points, widest_direction(points))
    halves = np.split(rows[np.argsort(along, kind="stable")], [len(rows) * (count // 2) // count])
    return [block for half in halves for block in local_blocks(X, half, size)]


def block_size(Y: Array) -> int:
    """Each pattern of unknown targets needs an inverse of its own, so many call for less rows."""
    patterns = len({np.isnan(column).tobytes() for column in Y.T})
    largest = 700 if len(Y) <= 1400 else 400
    return min(largest, max(128, int(900 / patterns ** (1 / 3))))
