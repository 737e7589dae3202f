"""The columns of a DataFrame of any library, of an array, dense or sparse, or of a list of rows."""

import math
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mtritc._frames.cells import Cells
from mtritc._util.dask import refuse_dask
from mtritc._util.memory import available_bytes

_DENSE_COPIES = 4  # of X, that a model holds at once while it reads and scales it


def is_frame(table: object) -> bool:
    """Whether it is a DataFrame in memory, of pandas, polars, pyarrow or another library."""
    return not isinstance(table, np.ndarray) and nw.dependencies.is_into_dataframe(table)


def as_table(table: Any) -> Any:
    """A DataFrame or a matrix with at least one cell, keeping the type of each cell."""
    if (type(table) is np.ndarray and table.dtype.kind != "c") or is_frame(table):
        if len(table.shape) == 2 and all(table.shape):
            return table
    elif isinstance(table, list | tuple):  # NumPy would turn numbers beside text into text
        table = np.array(table, dtype=object)
        if table.ndim == 2 and table.size:
            return table
    refuse_dask("This model", table)
    from sklearn.utils.validation import check_array  # for its errors, and for rare containers

    return check_array(as_dense(table), input_name="X", dtype=None, ensure_all_finite=False)


def as_dense(X: Any) -> Any:
    """A sparse matrix as an array, or a MemoryError before any is spent. Anything else as it is."""
    from scipy.sparse import issparse  # `mtritc predict` starts without SciPy

    if not issparse(X):
        return X
    needed, free = _DENSE_COPIES * 8 * math.prod(X.shape), available_bytes()
    if needed > free:
        raise MemoryError(
            f"X is sparse, with the shape {X.shape}, and this model makes it dense. That needs "
            f"{needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free. Pass fewer rows or "
            "columns. AutoMTR takes a column of labels as it is, without one-hot encoding."
        )
    return X.toarray()


def has_plain_columns(table: Any) -> bool:
    """Whether all the columns of what `as_table` gave have NumPy's types of number."""
    types = [table.dtype] if isinstance(table, np.ndarray) else getattr(table, "dtypes", [None])
    return all(map(_is_plain, types))


def columns_of(table: Any) -> list[Cells]:
    """The columns of what `as_table` gave."""
    rows = range(table.shape[0])
    if isinstance(table, np.ndarray):
        return [Cells(j, _values(column), rows) for j, column in enumerate(table.T)]
    if isinstance(table, pd.DataFrame) and len(table) == 1:
        return _columns_of_row(table)
    frame = nw.from_native(table, eager_only=True)
    schema, columns = frame.schema, []
    # Taking columns one by one costs more than predicting a row does.
    floats = [j for j, dtype in enumerate(schema.values()) if dtype == nw.Float64]
    together = dict(zip(floats, frame[:, floats].to_numpy().T, strict=True)) if floats else {}
    for j, (name, dtype) in enumerate(schema.items()):
        values = together[j] if j in together else _values(frame.get_column(name).to_numpy())
        if categorical := dtype in (nw.Categorical, nw.Enum):
            gaps = frame.get_column(name).is_null().to_numpy()  # pyarrow gives them some label
            values = np.where(gaps, np.array(None), values.astype(object))
        columns.append(Cells(name if isinstance(name, str) else j, values, rows, categorical))
    return columns


def _columns_of_row(table: pd.DataFrame) -> list[Cells]:
    """A row in one call: pandas takes longer to select a column than a model to predict a row."""
    columns = zip(table.columns.tolist(), table.dtypes, table.to_numpy(object).T, strict=True)
    return [
        Cells(
            name if isinstance(name, str) else j,
            cell.astype(dtype) if _is_plain(dtype) else cell,
            range(1),
            isinstance(dtype, pd.CategoricalDtype),
        )
        for j, (name, dtype, cell) in enumerate(columns)
    ]


def _is_plain(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _values(column: NDArray[Any]) -> NDArray[Any]:
    if column.dtype.kind == "c":
        raise ValueError("Complex data not supported.")
    if column.dtype.kind == "S":
        column = column.astype(str)
    return column if column.dtype.kind in "biufMmO" else column.astype(object)
