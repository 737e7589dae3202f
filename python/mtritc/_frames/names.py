"""The names of a table's columns, and the errors that give them."""

from collections.abc import Sequence

import numpy as np
from narwhals.dependencies import is_pyarrow_table

from mtritc._util.types import Array


def column_names(table: object) -> list[str] | None:
    """A DataFrame's column names, or a Series' name, if they are all strings."""
    if isinstance(table, np.ndarray):
        return None
    # A pyarrow Table's `columns` are its data.
    names = getattr(table, "column_names" if is_pyarrow_table(table) else "columns", None)
    names = [getattr(table, "name", None) or None] if names is None else list(names)
    return names if all(isinstance(name, str) for name in names) else None


def column_label(column: int, names: Sequence[str] | None) -> str:
    """How an error refers to a column."""
    return f"column {column if names is None else repr(str(names[column]))}"


def check_finite(A: Array, what: str, names: Sequence[str] | None, *, nan: bool = False) -> None:
    """Raises at the first infinity in the matrix A, or the first NaN unless `nan`."""
    if np.isfinite(A.min()) and np.isfinite(A.max()):
        return
    for row, column in np.argwhere(np.isinf(A) if nan else ~np.isfinite(A))[:1]:
        kind = "NaN" if np.isnan(A[row, column]) else "infinity"
        raise ValueError(
            f"Input {what} contains {kind} in {column_label(column, names)}, row {row}."
        )
