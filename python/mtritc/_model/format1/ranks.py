"""The two views of the features that the learned kernels see."""

from dataclasses import dataclass

import numpy as np

from mtritc._model.encoding import TableEncoder
from mtritc._model.scaling import Scaling
from mtritc._util.types import Array, Indices

_KNOTS = 129


@dataclass(frozen=True, eq=False)
class Views:
    """Takes the result of `encoder.read` to d z-scores, followed by d positions.

    A position is the value's rank plus its place in the column's range, both from 0 to 1. Distances
    between positions are near to how often a random tree would separate two rows.
    """

    encoder: TableEncoder
    kept: Indices  # the encoded columns that vary, or just the first if none does
    scaling: Scaling
    knots: Array  # d × quantiles, of the z-scores
    ranks: Array  # at the knots

    @classmethod
    def learn(cls, encoder: TableEncoder, codes: Array) -> "Views":
        """The views of these training rows."""
        encoded = encoder.apply(codes)
        every = Scaling.standard(encoded, np.ones(len(codes)))
        kept = np.flatnonzero(every.scale) if every.scale.any() else np.zeros(1, np.intp)
        scaling = Scaling(every.mean[kept], every.scale[kept])
        ordered = np.sort(scaling.apply(encoded[:, kept]).T)
        knots = ordered[:, np.linspace(0, len(codes) - 1, _KNOTS).round().astype(np.intp)]
        middles = [
            column.searchsorted(at, "left") + column.searchsorted(at, "right")
            for column, at in zip(ordered, knots, strict=True)
        ]
        ranks = np.array(middles, np.float64)
        return cls(encoder, kept, scaling, knots, _unit(ranks, ranks))

    def apply(self, A: Array) -> Array:
        """The rows as the kernels see them."""
        scores = self.scaling.apply(self.encoder.apply(A)[:, self.kept]).T
        ranks = [np.interp(*column) for column in zip(scores, self.knots, self.ranks, strict=True)]
        return np.ascontiguousarray(np.vstack([scores, _unit(scores, self.knots) + ranks]).T)

    def sources(self) -> Indices:
        """For each of the d features, the column of the user's table that it comes from."""
        return self.encoder.sources()[self.kept]


def _unit(values: Array, ordered: Array) -> Array:
    """Maps the range of each row of `ordered` to [0, 1]."""
    low, span = ordered[:, :1], ordered[:, -1:] - ordered[:, :1]
    return (values - low) / np.where(span > 0, span, np.inf)
