"""What a model knows of its table's columns, and the reading of rows by it."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mtritc._frames.cells import Cells, Spelling, TableWarning
from mtritc._frames.kinds import CLOCKS, Column, decide, settle, summary_rows
from mtritc._frames.labels import NEW
from mtritc._frames.names import check_finite, column_names
from mtritc._frames.sources import as_table, columns_of, has_plain_columns, is_frame
from mtritc._util.types import Array
from mtritc._util.wording import names

_ORIGIN = "mtritc.origin"  # the key in DataFrame.attrs: see `Schema.frame`


@dataclass(frozen=True)
class Schema:
    """The kind of each column of a table, by position, and how its cells were spelled."""

    columns: tuple[Column, ...]
    spelling: Spelling = field(default_factory=Spelling)

    @classmethod
    def learn(cls, table: Any) -> "Schema":
        """The schema of a DataFrame of any library, an array or a list of rows.

        A TableWarning names the columns that are no features.
        """
        table = as_table(table)
        cells = columns_of(table)
        spelling, origins = getattr(table, "attrs", {}).get(_ORIGIN, (Spelling(), {}))
        if is_frame(table) and not origins:
            _warn_of_summaries(cells, spelling)
        columns, spelling = decide(cells, spelling, identifiers=not origins, strict=False)
        for j, column in enumerate(columns):
            if column.kind in ("number", "date") and cells[j].name in origins:
                columns[j] = replace(column, unit=origins[cells[j].name])
        for kind, reason in _LEFT_OUT.items():
            if found := [repr(c.name) for j, c in enumerate(cells) if columns[j].kind == kind]:
                warnings.warn(reason.format(names(found)), TableWarning, stacklevel=2)
        return cls(tuple(columns), spelling)

    def read(self, table: Any) -> Array:
        """A float64 matrix with a column for each of the table's. It may share the table's memory.

        It holds a number, a date's seconds since 1970, or a label's position in `labels` (−1 if it
        is new). It is NaN for a missing cell, and throughout an identifier or an empty column.
        """
        table = as_table(table)
        if table.shape[1] != len(self.columns):
            raise ValueError(f"X has {table.shape[1]} columns, not {len(self.columns)}.")
        if self._takes_matrix and has_plain_columns(table):
            matrix = np.asarray(table, np.float64)
        else:
            cells = columns_of(table)
            matrix, _ = self.read_cells(cells, replace(self.spelling, decimal=None, order=None))
            if _ORIGIN not in getattr(table, "attrs", ()):  # a fold of a table that was read whole
                self._warn_of_new_labels(cells, matrix)
        if np.isinf(matrix).any():
            check_finite(matrix, "X", column_names(table), nan=True)
        return matrix

    def read_cells(self, table: Sequence[Cells], given: Spelling) -> tuple[Array, Spelling]:
        """The matrix, and the spelling it was read by: `given`, the cells' own, or this one."""
        spelling = settle(self.columns, table, given, self.spelling)
        matrix = np.empty((len(table), len(table[0].values)))
        for j, (column, cells) in enumerate(zip(self.columns, table, strict=True)):
            matrix[j] = column.read(cells, spelling)
        return matrix.T, spelling

    def frame(self, values: Mapping[str, Array], rows: Any) -> pd.DataFrame:
        """What was read from each column, by its name, as typed columns that any model takes.

        The frame remembers the spelling and the units, so a model that is fitted on it does too.
        """
        columns = dict(zip(values, self.columns, strict=True))
        typed = {name: _typed(columns[name], values[name]) for name in values}
        frame = pd.DataFrame(typed, index=rows, copy=False)
        units = {name: column.unit for name, column in columns.items()}
        frame.attrs[_ORIGIN] = self.spelling, units
        return frame

    @cached_property
    def _takes_matrix(self) -> bool:
        return not self.spelling.missing and all(column.takes_numbers for column in self.columns)

    def _warn_of_new_labels(self, table: Sequence[Cells], matrix: Array) -> None:
        for column, cells, codes in zip(self.columns, table, matrix.T, strict=True):
            if column.kind == "label" and (new := codes == NEW).sum() > (codes >= 0).sum():
                message = (
                    f"Most labels in column {cells.name!r} are new, such as "
                    f"{str(cells.values[new][0])!r}. The model knows {names(column.labels, 6)}."
                )
                warnings.warn(message, TableWarning, stacklevel=3)


_LEFT_OUT = {
    "identifier": (
        "These columns differ in nearly every row, so they are identifiers and no features: {}. To "
        "keep one, give it the dtype category or, if it holds numbers, another name."
    ),
    "empty": "These columns are empty, so they are no features: {}.",
}


def _warn_of_summaries(table: Sequence[Cells], spelling: Spelling) -> None:
    if rows := summary_rows(table, spelling)[0].tolist():
        message = f"X seems to hold totals or statistics of its other rows, in row {names(rows)}."
        warnings.warn(f"{message} Drop them, or they are fitted.", TableWarning, stacklevel=3)


def _typed(column: Column, values: Array) -> Any:
    if column.kind == "label":
        return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), column.labels)
    if column.kind == "date" or column.unit in CLOCKS:
        fraction, whole = np.modf(values)  # microseconds since 1970 outgrow a float's digits
        spans = whole.astype("timedelta64[s]") + np.rint(fraction * 1e6).astype("timedelta64[us]")
        return spans.view("datetime64[us]") if column.kind == "date" else spans
    return values
