"""Rows that were seen before, in a table where equal rows have much the same targets."""

from dataclasses import dataclass

import numpy as np

from mtritc._util.types import Array, Indices

_ODD = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, which spreads bits well


def fingerprints(cells: Array) -> Indices:
    """A 64-bit hash of each row."""
    bits = np.where(np.isnan(cells), np.nan, cells + 0.0).view(np.uint64)  # one NaN, and no −0
    bits += _ODD * np.arange(1, cells.shape[1] + 1, dtype=np.uint64)
    for _ in range(2):
        bits = (bits ^ (bits >> np.uint64(31))) * _ODD
    return (bits ^ (bits >> np.uint64(29))).sum(axis=1).view(np.int64)


@dataclass(frozen=True, eq=False)
class Repeats:
    """What a smooth function misses at a row, its repeats share. So they go to its targets."""

    columns: Indices  # those of the table that are compared
    keys: Indices  # the training rows' fingerprints, in order
    targets: Array  # their mean, in standard units, or NaN
    shares: Array  # for each target, how far

    def adjust(self, cells: Array, mean: Array) -> Array:
        """The predictions `mean` for these rows."""
        keys = fingerprints(cells[:, self.columns])
        at = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        missed = np.nan_to_num(self.targets[at] - mean)
        return mean + (self.keys[at] == keys)[:, None] * self.shares * missed
