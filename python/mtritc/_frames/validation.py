"""Checks of data, with errors that name the column."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from narwhals.dependencies import is_into_series
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from mtritc._frames import Column, Schema
from mtritc._frames.cells import CellError, Spelling, TableWarning
from mtritc._frames.names import check_finite, column_label, column_names
from mtritc._frames.sources import as_table, columns_of, has_plain_columns, is_frame
from mtritc._util.dask import refuse_dask
from mtritc._util.types import Array, Indices


def as_numeric(A: Any, what: str) -> Any:
    """A DataFrame or Series of any library as pandas' float64, which scikit-learn knows best."""
    if isinstance(A, np.ndarray):
        return A
    if is_into_series(A):
        series = nw.from_native(A, series_only=True)
        if isinstance(getattr(A, "dtype", None), np.dtype):
            return A
        return as_numeric(series.to_frame().to_native(), what).iloc[:, 0]
    if not is_frame(A) or not all(A.shape) or has_plain_columns(A):
        return A
    columns = columns_of(A)
    try:
        matrix, _ = Schema((Column("number"),) * len(columns)).read_cells(columns, Spelling())
    except CellError as error:
        row, name, cell, problem, _ = error.args
        hint = " Of the estimators, only AutoMTR takes labels and dates." * (what == "X")
        message = f"{what} has {cell!r} in column {name!r}, row {row}, which {problem}.{hint}"
        raise ValueError(message) from None
    return pd.DataFrame(matrix, columns=nw.from_native(A).columns, copy=False)


def check_alignment(X: object, **others: object) -> None:
    """Warns if pandas objects have the same index in different orders: rows go by position."""
    for name, other in others.items():
        one, two = getattr(X, "index", None), getattr(other, "index", None)
        if not (isinstance(one, pd.Index) and isinstance(two, pd.Index)) or one.equals(two):
            continue
        if len(one) == len(two) and one.isin(two).all() and two.isin(one).all():
            warnings.warn(
                f"X and {name} have the same index in different orders, but their rows are paired "
                f"by position. To pair them by index, pass {name}.loc[X.index].",
                TableWarning,
                stacklevel=4,
            )


def check_matrix(A: ArrayLike, what: str) -> Array:
    """A as a finite float64 matrix in C order."""
    refuse_dask("This function", A)
    A = as_numeric(A, what)
    matrix = check_array(A, dtype=np.float64, order="C", ensure_all_finite=False, input_name=what)
    check_finite(matrix, what, column_names(A))
    return matrix


def check_pair(X: ArrayLike, Z: ArrayLike | None) -> tuple[Array, Array | None]:
    """The two arguments of a kernel."""
    if Z is None:
        return check_matrix(X, "X"), None
    names, others = column_names(X), column_names(Z)
    if names and others and names != others:
        raise ValueError(f"X has the columns {names}, but Z has {others}.")
    rows, centers = check_matrix(X, "X"), check_matrix(Z, "Z")
    if rows.shape[1] != centers.shape[1]:
        raise ValueError(f"X has {rows.shape[1]} features, but Z has {centers.shape[1]}.")
    return rows, centers


def check_weights(sample_weight: ArrayLike | None, rows: int) -> Array:
    """One weight for each row: none negative, and not all zero."""
    given = 1.0 if sample_weight is None else sample_weight
    weights = np.full(rows, given, float) if np.isscalar(given) else np.asarray(given, float)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but X has {rows} rows.")
    for row in np.flatnonzero(~((weights >= 0) & (weights <= 1e50)))[:1]:
        raise ValueError(f"sample_weight must be from 0 to 1e50, but row {row} has {weights[row]}.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero, which leaves nothing to fit.")
    return weights


@dataclass(frozen=True, eq=False)
class Data:
    """Checked training data, in the user's units. Y is a matrix even if y was a vector."""

    X: Array
    Y: Array
    weights: Array
    feature_names: Sequence[str] | None = None
    target_names: Sequence[str] | None = None
    flat: bool = False  # y was a vector

    def rows(self, rows: Indices) -> "Data":
        """Some of the rows."""
        return replace(self, X=self.X[rows], Y=self.Y[rows], weights=self.weights[rows])


def check_targets_known(data: Data) -> None:
    """Raises at the first target that is NaN in every row."""
    for target in np.flatnonzero(np.isnan(data.Y).all(axis=0))[:1]:
        raise ValueError(f"y has no known value in {column_label(target, data.target_names)}.")


def _is_ready(A: Any, *dimensions: int) -> bool:
    """Whether scikit-learn's checks would pass A on as it is. They take as long as a small fit."""
    plain = type(A) is np.ndarray and A.dtype == np.float64 and A.flags.c_contiguous
    return plain and np.ndim(A) in dimensions and np.size(A) > 0


def check_fit_data(
    estimator: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    *,
    missing_targets: bool = False,
) -> Data:
    """Checks `fit`'s arguments, and records the features' count and names on `estimator`."""
    refuse_dask(type(estimator).__name__, X, y, sample_weight)
    check_alignment(X, y=y, sample_weight=sample_weight)
    X, y = as_numeric(X, "X"), as_numeric(y, "y")
    common = {"dtype": np.float64, "order": "C", "ensure_all_finite": False}
    separately = (common, {**common, "ensure_2d": False})
    ready = _is_ready(X, 2) and _is_ready(y, 1, 2)
    features, targets = validate_data(
        estimator, X, y, validate_separately=separately, skip_check_array=ready
    )
    if len(features) != len(targets):
        raise ValueError(f"X has {len(features)} rows, but y has {len(targets)}.")
    data = Data(
        features,
        targets.reshape(len(targets), -1),
        check_weights(sample_weight, len(features)),
        column_names(X),
        column_names(y),
        targets.ndim == 1,
    )
    check_finite(data.X, "X", data.feature_names)
    check_finite(data.Y, "y", data.target_names, nan=missing_targets)
    return data


def check_column_order(estimator: BaseEstimator, X: object) -> None:
    """Raises if X has the columns of `fit` in another order. scikit-learn would not name them."""
    names, expected = column_names(X), getattr(estimator, "feature_names_in_", None)
    if names and expected is not None and sorted(names) == sorted(expected):
        moved = [name for name, wanted in zip(names, expected, strict=True) if name != wanted]
        if moved:
            raise ValueError(
                "The feature names should match those that were passed during fit.\n"
                "Feature names must be in the same order as they were in fit.\n"
                f"These are out of place: {', '.join(map(repr, moved[:20]))}."
            )


def check_predict_data(estimator: BaseEstimator, X: ArrayLike) -> Array:
    """Checks `predict`'s argument against `fit`'s. A float32 array is not copied."""
    fitted = vars(estimator)
    unnamed = "feature_names_in_" not in fitted
    if unnamed and _is_ready(X, 2) and np.shape(X)[1] == fitted.get("n_features_in_"):
        check_finite(np.asarray(X), "X", None)
        return np.asarray(X)
    refuse_dask(type(estimator).__name__, X)
    check_column_order(estimator, X)
    X = as_numeric(X, "X")
    options = {"dtype": [np.float64, np.float32], "ensure_all_finite": False, "ensure_2d": False}
    rows = validate_data(estimator, X, reset=False, skip_check_array=_is_ready(X, 2), **options)
    if rows.shape[1:] != (getattr(estimator, "n_features_in_", None),):
        validate_data(estimator, X, reset=False)  # raises, for a NaN before the shape
    check_finite(rows, "X", column_names(X))
    return rows


def check_predict_table(estimator: BaseEstimator, X: ArrayLike) -> None:
    """Checks the columns of a mixed table against `fit`'s. A Schema reads the cells."""
    check_column_order(estimator, X)
    validate_data(estimator, _header(X), reset=False, skip_check_array=True)


def check_fit_table(estimator: BaseEstimator, X: ArrayLike, **others: object) -> None:
    """Records a mixed table's columns on `estimator`. The `others` have a value for each row."""
    check_alignment(X, **others)
    validate_data(estimator, _header(X), skip_check_array=True)


def _header(X: ArrayLike) -> Any:
    """The table's columns, in a form whose names every release of scikit-learn finds."""
    table: Any = X if issparse(X) else as_table(X)
    if issparse(table) or isinstance(table, np.ndarray | pd.DataFrame):
        return table
    return pd.DataFrame(np.empty((1, table.shape[1])), columns=column_names(table))
