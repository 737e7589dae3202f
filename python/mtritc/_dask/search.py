"""What a search on Dask tunes, and on which folds."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mtritc._dask.collections import blocks
from mtritc._dask.folds import PartitionFold
from mtritc._dask.path import read_partitions
from mtritc._dask.training import PartitionedTraining
from mtritc._estimators.axes import Axis
from mtritc._estimators.latent import LatentRegressor
from mtritc._frames.validation import Data
from mtritc._tuning.folds import Tunable
from mtritc._tuning.results import ScoredFold
from mtritc._tuning.search import Search, splits
from mtritc._util.dask import refuse_dask
from mtritc._util.types import Indices


def _partition_splits(cv: Any, count: int, random_state: Any) -> list[tuple[Indices, Indices]]:
    one_row_each = Data(np.zeros((count, 1)), np.zeros((count, 1)), np.ones(count))
    try:
        return splits(cv, one_row_each, None, random_state)
    except (IndexError, ValueError) as error:
        raise ValueError(
            f"On Dask, cv splits the partitions, not the rows, and X has {count}. Repartition X, "
            f"or change cv. {error}"
        ) from None


def plan(
    search: Search, template: Tunable, X: Any, y: Any, sample_weight: Any, groups: Any
) -> tuple[dict[str, Axis], Callable[[float], list[ScoredFold]]]:
    """As `Search._plan`."""
    if not isinstance(template, LatentRegressor):
        refuse_dask(type(template).__name__, X, y, sample_weight)
    assert isinstance(template, LatentRegressor)
    if search.scoring is not None:
        raise ValueError(
            "A scorer needs all the held-out rows in memory. On Dask, leave scoring=None, which "
            "is minus the aRRMSE."
        )
    if groups is not None:
        raise ValueError(
            "On Dask, whole partitions are held out, so groups cannot be given. Put each group "
            "in one partition, as X.shuffle(on=...) does."
        )
    partitions, kernel = read_partitions(template, X, y, sample_weight)
    pairs = _partition_splits(search.cv, len(blocks(X)), search.random_state)
    training = PartitionedTraining(partitions, kernel, template.standardize, template._options())

    def folds(slack: float) -> list[ScoredFold]:
        made = (PartitionFold(partitions.select(a), partitions.select(b), slack) for a, b in pairs)
        return [(fold, fold.score) for fold in made]

    return template._search_axes(training), folds
