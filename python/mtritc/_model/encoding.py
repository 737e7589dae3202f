"""Turns a table with categories, booleans, dates and missing cells into a matrix of numbers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from mtritc._frames.names import check_finite, column_label, column_names
from mtritc._model.scaling import Scaling
from mtritc._util.dask import refuse_dask
from mtritc._util.types import Array, Indices

MAX_CATEGORIES = 100  # for each column; the rarer ones are treated as unseen
_UNSEEN = -1
_DATES = ("datetime64", "datetime", "date")
_DURATIONS = ("timedelta64", "timedelta")


@dataclass(frozen=True, eq=False)
class TableEncoder:
    """One-hot categories, numbers with their gaps at the mean, and flags for the gaps.

    `transform` is `read`, which gives one number for each cell, followed by `apply`. A category
    that was not seen in training sets none of its column's indicators. Columns go by position.
    """

    categories: tuple[tuple[str, ...] | None, ...]  # for each column; None if it holds numbers
    fill: Array  # what stands in for a missing number
    flagged: tuple[int, ...]  # the columns that get an indicator of missing cells
    dates: tuple[int, ...] = ()  # the columns that held dates

    @classmethod
    def learn(cls, table: Any) -> "TableEncoder":
        """The encoder for a DataFrame or an array."""
        cells, names = as_table(table), column_names(table)
        categories = tuple(_categories(_column(cells, j)) for j in range(cells.shape[1]))
        codes = _read(cells, categories, names)
        missing = np.isnan(codes)
        empty = missing.all(axis=0)
        fill = Scaling.standard(np.where(empty, 0, codes), np.ones(len(codes))).mean
        # Columns that are always missing together share one flag.
        gappy = np.flatnonzero(missing.any(axis=0) & ~empty)
        flags = {missing[:, j].tobytes(): int(j) for j in gappy[::-1]}
        kinds = (infer_dtype(_column(cells, j)) for j in range(len(categories)))
        dates = tuple(j for j, kind in enumerate(kinds) if kind in _DATES)
        return cls(categories, fill, tuple(sorted(flags.values())), dates)

    def transform(self, table: Any) -> Array:
        """The finite matrix for a table with the columns of `learn`."""
        return self.apply(self.read(table))

    def read(self, table: Any) -> Array:
        """Each cell as its number, the position of its category, or NaN if it is missing."""
        cells = as_table(table)
        if cells.shape[1] != len(self.categories):
            raise ValueError(f"X has {cells.shape[1]} columns, not {len(self.categories)}.")
        return _read(cells, self.categories, column_names(table))

    def apply(self, A: Array) -> Array:
        """Expands what `read` gave: the columns in order, then the flags."""
        sources = self.sources()
        result = np.where(np.isnan(A), self.fill, A)[:, sources]
        for j, labels in enumerate(self.categories):
            if labels is not None:
                first = np.count_nonzero(sources[: len(sources) - len(self.flagged)] < j)
                result[:, first : first + len(labels)] = A[:, [j]] == np.arange(len(labels))
        result[:, len(sources) - len(self.flagged) :] = np.isnan(A[:, list(self.flagged)])
        return result

    def sources(self) -> Indices:
        """For each column of the result, the column of the table that it comes from."""
        widths = [1 if labels is None else len(labels) for labels in self.categories]
        own = np.repeat(np.arange(len(widths)), widths)
        return np.concatenate([own, np.array(self.flagged, np.intp)])


def as_table(table: Any) -> Any:
    """A DataFrame or a matrix with at least one cell, keeping the type of each cell."""
    refuse_dask("AutoMTR", table)
    if isinstance(table, pd.DataFrame) and table.size:
        return table
    from sklearn.utils.validation import check_array  # a second that `mtritc predict` is spared

    mixed = isinstance(table, list | tuple)  # NumPy would turn numbers beside text into text
    options = {"dtype": object if mixed else None, "ensure_all_finite": False}
    return check_array(table, input_name="X", **options)


def _column(cells: Any, j: int) -> pd.Series:
    return cells.iloc[:, j] if isinstance(cells, pd.DataFrame) else pd.Series(cells[:, j])


def _read(
    cells: Any, categories: Sequence[tuple[str, ...] | None], names: Sequence[str] | None
) -> Array:
    types = set(cells.dtypes) if isinstance(cells, pd.DataFrame) else {cells.dtype}
    plain = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in types)
    if plain and not any(categories):
        codes = np.asarray(cells, np.float64)
    else:
        codes = np.empty(cells.shape)
        for j, labels in enumerate(categories):
            column = _column(cells, j)
            if labels is None:
                codes[:, j] = _numbers(column, column_label(j, names))
            else:
                codes[:, j] = _positions(column, labels)
    check_finite(codes, "X", names, nan=True)
    return codes


def _categories(column: pd.Series) -> tuple[str, ...] | None:
    """The commonest labels, or None unless the column is categorical or mostly words."""
    known = column.dropna()
    if not isinstance(column.dtype, pd.CategoricalDtype):
        if column.dtype.kind != "O":
            return None
        words = sum(isinstance(cell, str) and _number(cell) is None for cell in known)
        if 2 * words <= len(known):
            return None
    counts = known.astype(object).map(_label).value_counts().sort_index()
    commonest = counts.sort_values(ascending=False, kind="stable").index[:MAX_CATEGORIES]
    return tuple(sorted(commonest)) or ("",)


def _label(cell: object) -> str:
    """A category as text. 2 and 2.0 are one, since a gap turns a column of integers to floats."""
    whole = isinstance(cell, float | np.floating) and float(cell).is_integer()
    return str(cell).removesuffix(".0") if whole else str(cell)


def _positions(column: pd.Series, labels: tuple[str, ...]) -> Array:
    codes, distinct = pd.factorize(column)  # a missing cell has the code −1
    known = {label: position for position, label in enumerate(labels)}
    return np.array([*(known.get(_label(cell), _UNSEEN) for cell in distinct), np.nan])[codes]


def _number(cell: object) -> float | None:
    """The cell's value, NaN if it is blank, or None if it is not a number."""
    if isinstance(cell, str) and not cell.strip():
        return np.nan
    if isinstance(cell, str | Real | Decimal | np.bool_):
        with suppress(ValueError):
            return float(cell)
    return None


def _numbers(column: pd.Series, label: str) -> Array:
    """A column of numbers, or of dates or durations, which are counted in seconds."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    kind = infer_dtype(column)
    if kind in _DATES:
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if kind in _DATES + _DURATIONS:
        return pd.to_timedelta(column).dt.total_seconds().to_numpy(np.float64)
    cells = column.to_numpy(object, na_value=np.nan)
    numbers = [_number(cell) for cell in cells]
    if None in numbers:
        row = numbers.index(None)
        found = f"X has {cells[row]!r} in {label}, row {row}"
        if not isinstance(cells[row], str):
            raise TypeError(f"{found}, but each argument must be a string or a real number.")
        raise ValueError(
            f"{found}, but that column holds numbers. Mend the cell, or train with the column as "
            "a pandas category."
        )
    return np.array(numbers)
