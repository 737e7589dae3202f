"""The blocks that a likelihood is summed over, as if they were independent."""

from typing import NamedTuple

import numpy as np

from mtritc._core import core
from mtritc._gp.cutting import local_blocks
from mtritc._util.types import Array, Indices

_MOST_PATTERNS = 16  # of unknown targets. Each needs factors of its own, and these tell enough.
_LEAST_BLOCK = 128  # rows, however many patterns there are


class Block(NamedTuple):
    """Rows, and targets that are known on all of them."""

    rows: Indices
    targets: Indices

    def compiled(self, power: float) -> core.gp.Block:
        """As the core takes it, with its likelihood raised to `power`."""
        return core.gp.Block(self.rows.tolist(), self.targets.tolist(), power)


def patterns(Y: Array, rows: Indices) -> list[Block]:
    """The targets, grouped by which of `rows` they are known on. The most cells come first."""
    known = ~np.isnan(Y[rows].T)
    groups: dict[bytes, list[int]] = {}
    for target in np.flatnonzero(known.any(axis=1)).tolist():
        groups.setdefault(known[target].tobytes(), []).append(target)
    found = [Block(rows[known[targets[0]]], np.array(targets)) for targets in groups.values()]
    return sorted(found, key=lambda block: -len(block.rows) * len(block.targets))


def pools(Y: Array, rows: Indices) -> list[Block]:
    """The patterns that a kernel is learned on."""
    return patterns(Y, rows)[:_MOST_PATTERNS]


def dense_blocks(points: Array, among: list[Block], size: int, most_rows: int) -> list[Block]:
    """Blocks of near rows, of up to `size` each, and of about `most_rows` in all.

    With several patterns they are smaller, so that together they cost about the same.
    """
    size = min(size, max(_LEAST_BLOCK, int(size / max(len(among), 1) ** (1 / 3))))
    blocks = [
        Block(rows, pool.targets)
        for pool in among
        for rows in local_blocks(points, pool.rows, size)
    ]
    count = min(len(blocks), max(len(among), most_rows // size))
    return [blocks[i] for i in np.linspace(0, len(blocks) - 1, count).round().astype(int)]
