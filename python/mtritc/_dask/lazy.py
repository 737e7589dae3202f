"""Predictions that are computed partition by partition, when they are asked for."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
from dask.delayed import delayed

from mtritc._dask.collections import check_features, whole_rows


@dataclass(frozen=True, eq=False)
class _Method:
    model: Any
    name: str
    columns: Sequence[Any]
    flat: bool

    def wrap(self, values: Any, block: Any) -> Any:
        """The values as an array, or beside the index of a DataFrame."""
        result = np.asarray(values, float).reshape(len(block), len(self.columns))
        if not isinstance(block, pd.DataFrame):
            return result[:, 0] if self.flat else result
        frame = pd.DataFrame(result, block.index, self.columns)
        return frame.iloc[:, 0] if self.flat else frame


def _apply(block: Any, method: _Method) -> Any:
    return method.wrap(getattr(method.model, method.name)(block) if len(block) else [], block)


def lazily(model: Any, name: str, X: Any, columns: Sequence[Any], flat: bool = False) -> Any:
    """The model's method `name` on each partition of X, as a collection of X's kind."""
    empty = check_features(model, X, reset=False)
    method = _Method(copy.copy(model), name, columns, flat)  # a later fit does not reach it
    shared, meta = delayed(method, traverse=False), method.wrap([], empty)
    if not isinstance(X, da.Array):
        return X.map_partitions(_apply, shared, meta=meta)
    shape = {"drop_axis": 1} if flat else {"chunks": (X.chunks[0], (len(columns),))}
    return whole_rows(X).map_blocks(_apply, shared, meta=meta, **shape)
