"""The one place where rows are split into training and test rows."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, check_cv

from mtritc._util.types import Indices


class Split(NamedTuple):
    """Row numbers."""

    train: Indices
    test: Indices


def draw_splits(
    rows: int,
    folds: int,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    seed: Any = 0,
) -> list[Split]:
    """Shuffled folds that keep each group whole. Too few rows, groups or moments are a ValueError.

    With `time`, each split trains on the moments before those that it tests, and the latest comes
    first. A group's rows are then not tested once the group has been trained on.
    """
    numbers = np.arange(rows)
    if time is None:
        splitter = (KFold if groups is None else GroupKFold)(folds, shuffle=True, random_state=seed)
        return [Split(*pair) for pair in splitter.split(numbers, groups=groups)]
    moments, moment = np.unique(np.asarray(time), return_inverse=True)
    splits = []
    for earlier, later in TimeSeriesSplit(folds).split(moments):
        train, test = numbers[moment <= earlier[-1]], numbers[np.isin(moment, later)]
        if groups is not None:
            group = np.asarray(groups)
            unseen = test[~np.isin(group[test], group[train])]
            test = unseen if len(unseen) else test  # the same groups go on through time
        splits.append(Split(train, test))
    return splits[::-1]


def splits_for(cv: Any, X: Any, y: Any, groups: ArrayLike | None, seed: Any) -> list[Split]:
    """The splits that a `cv` argument means: a number of folds, a splitter, or a list."""
    if isinstance(cv, Integral):
        return draw_splits(len(y), int(cv), groups, seed=seed)
    rows = np.arange(len(y))
    splits = [Split(rows[train], rows[test]) for train, test in check_cv(cv).split(X, y, groups)]
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise ValueError("cv must give at least one split, with rows on both of its sides.")
    return splits
