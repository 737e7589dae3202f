"""Predictions that are computed partition by partition, when they are asked for."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
from dask.delayed import delayed

from mtritc._dask.collections import check_features, whole_rows


@dataclass(frozen=True, eq=False)
class Lazy:
    """A model's method, whose result has these columns, or else is a vector if `flat`.

    With `pair`, the method gives two such results.
    """

    model: Any
    method: Callable[[Any, Any], Any]
    columns: Sequence[Any]
    flat: bool = False
    pair: bool = False
    dtype: type = float

    def on(self, X: Any, numeric: bool = True) -> Any:
        """The method on each partition of X, as a collection of X's kind."""
        empty, width = check_features(self.model, X, reset=False, numeric=numeric), self._width
        frozen = Lazy(**vars(self) | {"model": copy.copy(self.model)})  # against a later fit
        shared, meta = delayed(frozen, traverse=False), _apply(empty, self)
        if isinstance(X, da.Array):
            chunks = X.chunks[0], (meta.shape[1],)
            whole = whole_rows(X).map_blocks(_apply, shared, meta=meta, chunks=chunks)
        else:
            whole = X.map_partitions(_apply, shared, meta=meta)
        parts = tuple(self._part(whole, first) for first in range(0, meta.shape[1], width))
        return parts if self.pair else parts[0]

    @property
    def _width(self) -> int:
        return len(self.columns)

    def _part(self, whole: Any, first: int) -> Any:
        if isinstance(whole, da.Array):
            return whole[:, first if self.flat else slice(first, first + self._width)]
        if self.flat:
            return whole[first].rename(self.columns[0])
        names = dict(enumerate(self.columns, first))
        return whole[list(names)].rename(columns=names)


def _apply(block: Any, lazy: Lazy) -> Any:
    """The results side by side, as an array or beside the index of a DataFrame."""
    values: Any = np.empty((0, (1 + lazy.pair) * len(lazy.columns)), lazy.dtype)
    if len(block):
        found = lazy.method(lazy.model, block)
        values = np.column_stack(found if lazy.pair else [found])
    return pd.DataFrame(values, block.index) if isinstance(block, pd.DataFrame) else values
