"""Dask arrays and DataFrames, as blocks of whole rows."""

# mypy: allow-untyped-calls

from typing import Any

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.dataframe.dispatch import make_meta
from pandas.api.types import is_numeric_dtype
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from mtritc._frames.validation import check_column_order
from mtritc._util.dask import is_dask


def check_kind(A: Any, what: str) -> None:
    """Refuses Dask's other objects."""
    if is_dask(A) and not isinstance(A, da.Array | dd.DataFrame | dd.Series):
        raise TypeError(f"{what} must be a Dask array or DataFrame, not a {type(A).__name__}.")


def header(A: Any, what: str, numeric: bool = True) -> Any:
    """An array or a pandas object with A's columns and no rows. Nothing is computed."""
    check_kind(A, what)
    if isinstance(A, dd.DataFrame | dd.Series):
        empty = make_meta(A)
        for name, dtype in pd.DataFrame(empty).dtypes.items():
            if numeric and not is_numeric_dtype(dtype):
                raise ValueError(f"Column {name!r} of {what} holds {dtype}, not numbers.")
        return empty
    if not is_dask(A):
        return A[:0] if isinstance(A, pd.DataFrame | pd.Series) else np.asarray(A)[:0]
    if np.isnan(A.shape[1:]).any():
        raise ValueError(f"{what} has an unknown number of columns. Call compute_chunk_sizes().")
    return np.empty((0, *A.shape[1:]))


def check_features(estimator: BaseEstimator, X: Any, *, reset: bool, numeric: bool = True) -> Any:
    """X's header. Its columns are recorded on `estimator`, or checked against that record."""
    empty = header(X, "X", numeric)
    if empty.ndim != 2:
        raise ValueError(f"X must have two dimensions, rows and features, but it has {empty.ndim}.")
    if not reset:
        check_column_order(estimator, empty)
    return validate_data(estimator, empty, reset=reset, skip_check_array=True)


def whole_rows(A: Any) -> Any:
    """A, with no row split between chunks."""
    return A.rechunk({1: -1}) if isinstance(A, da.Array) and A.ndim == 2 else A


def blocks(A: Any) -> list[Any]:
    """A's partitions, as delayed objects.

    Dask's optimiser would merge the partitions of a few Parquet columns more than those of many,
    and X and y would no longer pair up.
    """
    found = whole_rows(A).to_delayed(optimize_graph=False)
    return list(found.flat if isinstance(A, da.Array) else found)


def blocks_beside(X: Any, A: Any, what: str) -> list[Any]:
    """A's partitions, one for each of X's. A number or None serves them all."""
    count = X.numblocks[0] if isinstance(X, da.Array) else X.npartitions
    if A is None or np.isscalar(A):
        return [A] * count
    if not is_dask(A):
        A = da.from_array(np.asarray(A))
    if all(isinstance(B, da.Array) and not np.isnan(B.shape[0]) for B in (X, A)):
        if A.shape[0] != X.shape[0]:
            raise ValueError(f"X has {X.shape[0]} rows, but {what} has {A.shape[0]}.")
        A = A.rechunk({0: X.chunks[0]})
    found = blocks(A)
    if len(found) != count:
        raise ValueError(
            f"X has {count} partitions, but {what} has {len(found)}. Take both from one Dask "
            "DataFrame, or give Dask arrays whose chunk sizes are known."
        )
    return found
