"""The groups of the splits that an estimator or a command draws for itself."""

import numpy as np

from mtritc._model.scaling import Scaling
from mtritc._solve.replicates import replicate_groups
from mtritc._util.types import Array, Indices


def own_groups(X: Array, Y: Array, folds: int) -> Indices | None:
    """The replicates in a table in any units, or None if there are none, or too few groups."""
    features = np.nan_to_num(Scaling.standard(X, np.ones(len(X))).apply(X))
    groups = replicate_groups(features, Y)
    return groups if folds <= groups.max() + 1 < len(X) else None
