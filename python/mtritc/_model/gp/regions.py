"""Overlapping regions of rows that are too many for one factor.

A fit on a region is as dense as one on the whole, so away from its edge it predicts nearly the
same. Gates pass from one region's fit to the next inside their overlap.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mtritc._util.types import Array, Indices


@dataclass(frozen=True, eq=False)
class Regions:
    """The leaves of a full binary tree, whose node n has the children 2n + 1 and 2n + 2."""

    rows: tuple[Indices, ...]  # each leaf's training rows
    features: tuple[int, ...]  # the columns that the cuts look at
    cuts: Array  # for each inner node (a, b): the second child's share is a · z + b, cut to [0, 1]

    @classmethod
    def whole(cls, rows: Indices) -> "Regions":
        """One region."""
        return cls((rows,), (), np.empty((0, 1)))

    def route(self, Z: Array) -> Iterator[tuple[int, Indices | slice, Array]]:
        """Each region that some rows of Z fall in, those rows, and its share of each.

        The shares of a row sum to 1.
        """
        if len(self.cuts) == 0:
            yield 0, slice(None), np.ones(len(Z))
            return
        points = Z[:, list(self.features)]
        pending = [(0, np.arange(len(Z)), np.ones(len(Z)))]
        while pending:
            node, rows, shares = pending.pop()
            if node >= len(self.cuts):
                yield node - len(self.cuts), rows, shares
                continue
            along = np.einsum("ij,j->i", points[rows], self.cuts[node, :-1]) + self.cuts[node, -1]
            second = np.clip(along, 0, 1)
            for child, share in ((2 * node + 1, 1 - second), (2 * node + 2, second)):
                if (inside := share != 0).any():
                    pending.append((child, rows[inside], shares[inside] * share[inside]))
