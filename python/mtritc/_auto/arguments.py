"""Checks `fit`'s arguments, and keeps the rows that have something to teach."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from mtritc._auto.sample import Table
from mtritc._frames import Schema
from mtritc._frames.validation import check_fit_data, check_fit_table, check_targets_known
from mtritc._util.exceptions import TooManyRows
from mtritc._util.memory import available_bytes
from mtritc._util.types import Array, Indices

# A fit's peak, in bytes for each row and for each of its cells in X and y.
_ROW_BYTES, _CELL_BYTES = {"quick": 500, "normal": 2500}, 100
_SURELY_FITS = 1e8  # for less, asking the system would take longer than it is worth


def check_room(effort: str, rows: int, columns: int) -> None:
    """Refuses a table whose model this process could not hold. `columns` counts the targets too."""
    each = _ROW_BYTES[effort] + _CELL_BYTES * columns
    if rows * each > _SURELY_FITS and rows * each > (room := available_bytes()):
        raise TooManyRows(
            f"AutoMTR keeps its training rows, and fitting {rows:,} rows of {columns} columns "
            f"needs {rows * each / 1e9:.1f} GB in this process. The {room / 1e9:.1f} GB that is "
            f"available allows {int(room / each):,} rows. Fit a sample, or fit MTR-ITC on "
            "Dask, where it keeps only its landmarks."
        )


def read_table(
    estimator: BaseEstimator, X: Any, y: Any, sample_weight: Any, groups: Any, time: Any
) -> tuple[Table, Schema]:
    """Also records the columns of X and y on `estimator`."""
    schema = Schema.learn(X)
    cells = schema.read(X)
    data = check_fit_data(
        estimator, np.zeros((len(cells), 1)), y, sample_weight, missing_targets=True
    )
    check_fit_table(estimator, X, y=y, sample_weight=sample_weight, groups=groups, time=time)
    estimator.target_names_ = data.target_names
    rows = np.flatnonzero((data.weights > 0) & ~np.isnan(data.Y).all(axis=1))
    if len(rows) < 2:
        raise ValueError("AutoMTR needs at least 2 rows with a known target, not 1 sample or none.")
    data = data.rows(rows)
    check_targets_known(data)
    codes = None if groups is None else _group_numbers(groups, len(cells))[rows]
    moments = None if time is None else _moments(time, len(cells))[rows]
    cells = np.ascontiguousarray(cells[rows])
    return Table(
        cells, data.Y, data.weights / data.weights.max(), codes, moments, data.flat
    ), schema


def _column(values: Any, name: str, rows: int) -> pd.Series:
    if np.shape(values) not in ((rows,), (rows, 1)):
        raise ValueError(
            f"{name} needs one value for each of {rows} rows, but has the shape {np.shape(values)}."
        )
    column = (
        values
        if isinstance(values, pd.Series)
        else pd.Series(np.ravel(np.asarray(values, object))).infer_objects()
    )
    if column.isna().any():
        raise ValueError(f"{name} has no value in row {np.argmax(column.isna().to_numpy())}.")
    return column


def _group_numbers(groups: Any, rows: int) -> Indices:
    return pd.factorize(_column(groups, "groups", rows))[0]


def _moments(time: Any, rows: int) -> Array:
    """Read as a column of X would be, so that dates as text fall in their true order."""
    if isinstance(time, np.ndarray) and time.dtype.kind in "mM":
        time = pd.Series(time.ravel())
    frame = _column(time, "time", rows).to_frame("time")
    if isinstance(frame.dtypes.iloc[0], pd.CategoricalDtype) and frame["time"].cat.ordered:
        return frame["time"].cat.codes.to_numpy(float)
    schema = Schema.learn(frame)
    if schema.columns[0].kind not in ("number", "date"):
        raise ValueError(
            f"time must hold numbers or dates, but its first value is {frame.iloc[0, 0]!r}."
        )
    return schema.read(frame)[:, 0]
