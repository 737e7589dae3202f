"""How narrow a kernel the rows can support.

Detail that is finer than a kernel looks like noise to it, and leaves a search no slope to follow.
So the searches also probe narrower kernels, down to the spacing of the rows.
"""

from dataclasses import replace

import numpy as np

from mtritc._model.terms import Factor, evaluate, single
from mtritc._util.types import Array

_NEIGHBOR = 4  # a kernel that sees fewer rows than this cannot average out noise
_QUERIES, _CANDIDATES = 48, 20_000  # rows that give the median distance to within a doubling
_MOST_DOUBLINGS = 24


def probes(finest: int) -> tuple[int, ...]:
    """The doublings of gamma to try, from `finest` down to where a search gets by itself."""
    return tuple(range(finest, 2, -2))


def finest_doublings(factor: Factor, X: Array) -> int:
    """How often gamma can be doubled while a typical row still sees its fourth neighbour."""
    if factor.metric == "dot" or len(X) <= _NEIGHBOR:
        return 0
    others = X[:: -(-len(X) // _CANDIDATES)]
    distances = evaluate(
        single(replace(factor, profile="identity")), others[:: -(-len(others) // _QUERIES)], others
    )
    nearest = np.partition(np.where(distances > 0, distances, np.inf), _NEIGHBOR - 1)
    return int(np.log2(np.clip(1 / np.median(nearest[:, _NEIGHBOR - 1]), 1, 2**_MOST_DOUBLINGS)))
