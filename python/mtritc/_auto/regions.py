"""Overlapping regions of a table that is too large for one exact fit.

A fit on a region is as dense as one on the whole, so away from its edge it predicts nearly the
same. Gates pass from one region's fit to the next inside their overlap.
"""

from typing import NamedTuple

import numpy as np

from mtritc._auto.blocks import widest_direction
from mtritc._model.terms import Terms
from mtritc._util.types import Array, Indices

_REGION_ROWS = 5000  # within a factor of √2
_COPIES = 2  # how many regions a row is in, on average


class Region(NamedTuple):
    """Training rows, and the gate of the Component that is fitted to them."""

    rows: Indices
    gate: Array | None = None


def regions(X: Array, rows: Indices, terms: Terms) -> list[Region]:
    """Halves `rows` again and again, across the directions in which the kernel sees them spread.

    At every point, the regions' gates sum to 1.
    """
    stretch = np.zeros(X.shape[1])
    for term in terms:
        for factor in (factor for factor in term.factors if factor.metric != "dot"):
            stretch[list(factor.features)] += term.weight * np.square(factor.scales)
    stretch = np.sqrt(stretch / stretch.max())
    depth = max(2, round(np.log2(_COPIES * len(rows) / _REGION_ROWS)))
    share = _COPIES ** (1 / depth) / 2  # of a region, in each of its halves

    def halves(rows: Indices, gate: Array) -> list[tuple[Indices, Array]]:
        normal = stretch * widest_direction(stretch * X[rows])
        along = np.einsum("ij,j->i", X[rows], normal)
        order, count = np.argsort(along, kind="stable"), round(share * len(rows))
        low, high = np.quantile(along, [0.75 - share / 2, 0.25 + share / 2])  # mid-overlap
        ramp = np.append(normal, -(low + high) / 2) / max(high - low, 1e-6)
        middle = np.append(np.zeros_like(normal), 0.5)
        return [
            (rows[order[:count]], np.vstack([gate, middle - ramp])),
            (rows[order[-count:]], np.vstack([gate, middle + ramp])),
        ]

    found = [(rows, np.empty((0, X.shape[1] + 1)))]
    for _ in range(depth):
        found = [half for region in found for half in halves(*region)]
    return [Region(np.sort(rows), gate) for rows, gate in found]
