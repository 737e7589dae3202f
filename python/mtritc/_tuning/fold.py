"""The folds of a search, in memory or on Dask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from numbers import Integral
from typing import Any

import numpy as np

from mtritc._estimators.tunable import Tunable
from mtritc._model.terms import evaluate
from mtritc._solve.rows import Predictor, Rows
from mtritc._tuning.replicates import own_groups
from mtritc._tuning.scoring import row_scorer
from mtritc._tuning.splits import Split, splits_for
from mtritc._util.types import Array
from mtritc.kernels import Precomputed
from mtritc.kernels._columns import Columns

_KEEP_ROWS = 2500  # up to this size, every fold keeps its kernel matrix between calls
# A small table's best settings differ from those for four fifths of it, and its scores are noisy.
_SMALL_ROWS, _SMALL_FOLDS, _FOLDS = 1500, 10, 5
_KERNEL_COLUMNS = 32  # enough to tell replicates from other rows


@dataclass(eq=False)
class Fold:
    """One split's training rows, and the scores of models on its test rows."""

    split: Split
    train: Any
    score: Callable[[Predictor], list[float]]
    _solvers: dict[object, Any] = field(default_factory=dict)

    def fit_and_score(self, models: Sequence[Tunable], tolerance_factor: float) -> Array:
        """−inf where a model cannot be fitted. Neighbours with one kernel share one solver."""
        scores = np.full(len(models), -np.inf)
        for key, group in groupby(range(len(models)), key=lambda i: _kernel_key(models[i])):
            alike = np.array(list(group))
            first = models[alike[0]]
            if key not in self._solvers:
                self._solvers.clear()  # free the last matrix first
                self._solvers[key] = first.path_solver(self.train)
            points = [models[i].path_point(self._solvers[key], tolerance_factor) for i in alike]
            for positions, predictor in first.fit_path(self._solvers[key], points):
                scores[alike[positions]] = self.score(predictor)
        if len(self.split.train) > _KEEP_ROWS:
            self._solvers.clear()
        return scores


def _kernel_key(model: Tunable) -> object:
    get = vars(model).get
    return get("standardize"), id(get("kernel")), repr(get("gamma")), get("n_landmarks")


def make_folds(rows: Any, cv: Any, groups: Any, scoring: Any, seed: Any) -> list[Fold]:
    """The folds of `Rows` or `PartitionedRows`. Rows of weight 0 are not scored.

    A number of folds keeps `groups` whole, or without those the replicates that it finds.
    "auto" is a number that suits the rows.
    """
    automatic = isinstance(cv, str) and cv == "auto"
    cv = _FOLDS if automatic else cv
    if not isinstance(rows, Rows):
        return _partition_folds(rows, cv, groups, seed)
    data, folds = rows.data, []
    if groups is None and isinstance(cv, Integral):
        groups = own_groups(_features(rows), data.Y, int(cv))
    if automatic and len(data.X) <= _SMALL_ROWS:
        units = len(data.X if groups is None else np.unique(groups))
        cv = max(2, min(_SMALL_FOLDS, units))
    for train, test in splits_for(cv, data.X, data.Y[:, 0] if data.flat else data.Y, groups, seed):
        test = test[data.weights[test] > 0]
        if data.weights[train].any() and len(test):
            scorer = row_scorer(scoring, data.rows(train), data.rows(test))
            folds.append(Fold(Split(train, test), rows.select(train), scorer))
    if not folds:
        raise ValueError("No split has rows with a positive sample_weight on both of its sides.")
    return folds


def _features(rows: Rows) -> Array:
    """X, where a column of row numbers gives way to some columns of the kernel that it indexes."""
    X, kernel = rows.data.X, rows.kernel
    if isinstance(kernel, Precomputed) and X.shape[1] == 1:
        others = X[:: -(-len(X) // _KERNEL_COLUMNS)]
        return evaluate(kernel.terms(Columns(X)), X, others)
    reserved = kernel.reserved(X.shape[1], rows.data.feature_names)
    return np.delete(X, list(reserved), axis=1) if 0 < len(reserved) < X.shape[1] else X


def _partition_folds(rows: Any, cv: Any, groups: Any, seed: Any) -> list[Fold]:
    from mtritc._dask.scores import partition_scorer  # Dask is optional

    if groups is not None:
        raise ValueError(
            "On Dask, whole partitions are held out, so groups cannot be given. Put each group "
            "in one partition, as X.shuffle(on=...) does."
        )
    whole, one_row_each = rows.partitions, np.zeros((rows.count, 1))
    try:
        splits = splits_for(cv, one_row_each, one_row_each, None, seed)
    except (IndexError, ValueError) as error:
        raise ValueError(
            f"On Dask, cv splits the partitions, not the rows, and X has {rows.count}. Repartition "
            f"X, or change cv. {error}"
        ) from None
    return [
        Fold(split, rows.select(split.train), partition_scorer(*map(whole.select, split)))
        for split in splits
    ]
