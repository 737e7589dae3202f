"""The features and targets of a table to fit on."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mtritc.cli.tables.cells import Column, TableError
from mtritc.cli.tables.columns import ColumnReader
from mtritc.cli.tables.files import Source, open_table
from mtritc.cli.tables.header import is_blank, locate
from mtritc.cli.tables.labels import learn_labels
from mtritc.cli.tables.roles import Roles, choose_targets, find_columns, possible_names

_ID_NAME = re.compile(r"(^|[ _.-])id$|^unnamed: 0$", re.IGNORECASE)


@dataclass(frozen=True)
class Examples:
    """The rows that have a target, indexed by their numbers in the file."""

    X: pd.DataFrame
    Y: pd.DataFrame
    ids: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)  # columns left out for having no value
    skipped: int = 0  # rows left out for having no target
    place: str = ""
    groups: pd.Series | None = None
    times: pd.Series | None = None


def read_examples(source: Source, roles: Roles) -> Examples:
    """Every column that `roles` does not mention is a feature, unless it is empty or a name."""
    with open_table(source, possible_names([*roles.targets, *roles.ids])) as table:
        ids, ignored, declared = (
            find_columns(table, entries) for entries in (roles.ids, roles.ignore, roles.categories)
        )
        group, time = (locate(table.names, [n] if n else []) for n in (roles.group, roles.time))
        targets = find_columns(table, roles.targets)
        columns = table.whole()
        if not columns[0].rows:
            raise TableError("There are no rows below the header.")
        unnamed = [j for j in sorted(table.unnamed) if not is_blank(columns[j].cells)]
        ids += [j for j in unnamed if j in table.row_labels and j not in ids + ignored]
        spare = {*ids, *ignored, *group, *table.unnamed.difference(unnamed)}
        used = [j for j in range(len(columns)) if j not in spare]
        for j in table.unnamed.intersection(used):
            fix = f"Name it, or leave it out with --ignore {table.names[j]!r}."
            raise TableError(f"Column {j + 1} has values but no name. {fix}")
        locate(table.names, [table.names[j] for j in used])  # no name may stand twice
        targets = choose_targets(table, targets, roles.last, used)

        reader = ColumnReader(source, table)
        reader.settle([columns[j] for j in used])
        Y = _frame(columns, {j: reader.read_target(columns[j]) for j in targets})
        for name in Y.columns[Y.isna().all()]:
            raise TableError(f"The target {name!r} has no values.")
        literal = table.categories.union(declared)
        values = {
            j: _categories(columns[j]) if j in literal else reader.read(columns[j])
            for j in used
            if j not in targets
        }
        ids += [
            j for j in values if j not in literal and _is_identifier(columns[j].name, values[j])
        ]
        empty = [j for j in values if pd.isna(values[j]).all()]
        X = _frame(columns, {j: values[j] for j in values if j not in ids and j not in empty})
        if X.columns.empty:
            raise TableError("No column is left to predict from.")
        _refuse_sums(X.select_dtypes(float).join(Y))

        kept = Y.notna().any(axis=1)
        groups = [_key(columns[j], _categories(columns[j]), kept) for j in group]
        times = [_key(columns[j], reader.read(columns[j]), kept) for j in time]
        if times and times[0].dtype == "category":
            raise TableError(f"--time needs dates or numbers, but {roles.time!r} holds words.")
    names = [[table.names[j] for j in some] for some in (ids, empty)]
    keys = [next(iter(some), None) for some in (groups, times)]
    return Examples(X[kept], Y[kept], names[0], names[1], int((~kept).sum()), table.place, *keys)


def _frame(columns: list[Column], values: dict[int, object]) -> pd.DataFrame:
    return pd.DataFrame({columns[j].name: values[j] for j in values}, index=columns[0].rows)


def _categories(column: Column) -> pd.Categorical:
    return pd.Categorical(learn_labels(column, literal=True))


def _is_identifier(name: str, values: Any) -> bool:
    """Whether most rows have a label, or a whole number under a name such as "ID", all unlike."""
    known = pd.Series(values).dropna()
    numbered = _ID_NAME.search(name) and known.dtype == float and (known == known.round()).all()
    named = isinstance(values, pd.Categorical)
    return bool(numbered or named) and known.is_unique and len(known) > max(2, len(values) / 2)


def _key(column: Column, values: object, kept: pd.Series) -> pd.Series:
    key = pd.Series(values, index=kept.index, name=column.name)[kept]
    for row in key.index[key.isna()][:1]:
        raise TableError(f"Row {row}, column {column.name!r}: the folds need a value here.")
    return key


def _refuse_sums(numbers: pd.DataFrame) -> None:
    """A row of sums may have no label. It shows in two or more well-filled columns."""
    above, last = np.nan_to_num(numbers.to_numpy()[:-1]), numbers.to_numpy()[-1]
    filled = np.count_nonzero(above, axis=0) >= max(4, len(above) / 2)
    sums = filled & (np.abs(last) > np.abs(above).max(axis=0, initial=0))
    if np.count_nonzero(sums & np.isclose(last, above.sum(axis=0), rtol=1e-5, atol=0)) >= 2:
        raise TableError(f"Row {numbers.index[-1]} is the sum of the rows above. Delete it.")
