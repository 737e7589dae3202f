"""The features as z-scores and as ranks."""

from dataclasses import dataclass

import numpy as np

from mtritc._model.encoding import TableEncoder
from mtritc._model.scaling import Scaling
from mtritc._util.types import Array, Indices


@dataclass(frozen=True, eq=False)
class Ranked:
    """Takes the result of `encoder.read` to d z-scores, followed by d positions.

    A position is the value's rank plus its place in the column's range, both from 0 to 1. Distances
    between positions are near to how often a random tree would separate two rows.
    """

    encoder: TableEncoder
    kept: Indices  # the encoded columns that vary, or just the first if none does
    scaling: Scaling
    knots: Array  # d × quantiles, of the z-scores
    ranks: Array  # at the knots

    def apply(self, A: Array) -> Array:
        """The rows as the kernels see them."""
        scores = self.scaling.apply(self.encoder.apply(A)[:, self.kept]).T
        ranks = [np.interp(*column) for column in zip(scores, self.knots, self.ranks, strict=True)]
        return np.ascontiguousarray(np.vstack([scores, _unit(scores, self.knots) + ranks]).T)


def _unit(values: Array, ordered: Array) -> Array:
    """Maps the range of each row of `ordered` to [0, 1]."""
    low, span = ordered[:, :1], ordered[:, -1:] - ordered[:, :1]
    return (values - low) / np.where(span > 0, span, np.inf)
