"""The features and targets of a table to fit on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from mtritc._frames import Schema
from mtritc._frames.cells import CellError, Cells, Spelling, text, tidy
from mtritc._frames.kinds import as_numbers, decide, numbers_rows, summary_rows
from mtritc._util.types import Array
from mtritc.cli.tables.files import Source, open_table
from mtritc.cli.tables.layout import is_blank
from mtritc.cli.tables.roles import Roles, choose_targets, find_columns, locate, possible_names
from mtritc.cli.tables.table import Request, Table, TableError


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
    weights: pd.Series | None = None
    units: dict[str, str] = field(default_factory=dict)  # of the columns whose cells had one
    not_data: list[str] = field(default_factory=list)  # rows of units, notes and statistics
    id_cells: list[Cells] = field(default_factory=list)  # the columns that `ids` names

    def name_of(self, row: int) -> str:
        """What the identifiers hold in the row of this number."""
        cells = (c.take(np.equal(c.rows, row)).objects[0] for c in self.id_cells)
        return ", ".join(filter(None, map(tidy, cells)))


def read_examples(source: Source, roles: Roles) -> Examples:
    """Every column that `roles` does not mention is a feature, unless it is empty or a name."""
    with open_table(source, possible_names([*roles.targets, *roles.ids])) as table:
        ids, ignored, declared = (
            find_columns(table, entries) for entries in (roles.ids, roles.ignore, roles.categories)
        )
        group, time, weights = (
            locate(table.names, [name] if name else [])
            for name in (roles.group, roles.time, roles.weights)
        )
        named, verbatim = find_columns(table, roles.targets), {*ids, *ignored, *declared, *group}
        spelling = table.spelling(source.spelling, verbatim, None)
        columns = table.whole(Request(verbatim, spelling.decimal))
        for j in declared + group:
            columns[j] = replace(columns[j], categorical=True)

        void = {j for j in table.unnamed if is_blank(columns[j].values)}
        ids += sorted(table.index.difference(void, ids, ignored, named, declared))
        used = _used(table, {*ids, *ignored, *group, *weights, *void})
        counters = [j for j in used if roles.last and numbers_rows(columns[j], spelling)]
        eligible = [j for j in used if j not in time + counters]
        targets = choose_targets(table, named, roles.last, eligible)
        features = [j for j in used if j not in targets]

        rows = np.asarray(columns[0].rows)
        totals, spelling = summary_rows([columns[j] for j in features + targets], spelling)
        kept = np.ones(len(rows), bool)
        kept[totals] = False
        summaries = [_summary(columns, i) for i in totals.tolist()]
        Y, units = _numbers([columns[j].take(kept) for j in targets], spelling)
        for name in Y.columns[Y.isna().all()]:
            raise TableError(f"The target {name!r} has no values.")
        known = Y.notna().any(axis=1).to_numpy()
        kept[kept] = known
        columns = [cells.take(kept) for cells in columns]

        kinds, spelling = decide([columns[j] for j in features], spelling)
        kind = dict(zip(features, kinds, strict=True))
        ids += [j for j in features if kind[j].kind == "identifier"]
        empty = [j for j in features if kind[j].kind == "empty"]
        features = [j for j in features if kind[j].is_feature]
        if not features:
            raise TableError("No column is left to predict from.")
        schema = Schema(tuple(kind[j] for j in features), spelling)
        X = _frame(schema, [columns[j] for j in features])
        keys = [_key(columns[some[0]], spelling) if some else None for some in (group, time)]
        if keys[1] is not None and keys[1].dtype == "category":
            raise TableError(f"--time needs dates or numbers, but {roles.time!r} holds words.")
        id_cells = [columns[j] for j in ids]
        if table.weights is not None and not weights:
            columns, weights = [Cells("weight", table.weights[kept], rows[kept])], [0]
        return Examples(
            X,
            Y if known.all() else Y[known],
            ids=[table.names[j] for j in ids],
            empty=[table.names[j] for j in empty],
            skipped=int((~known).sum()),
            place=table.place,
            groups=keys[0],
            times=keys[1],
            weights=_weights(columns[weights[0]], spelling) if weights else None,
            units=units | {table.names[j]: kind[j].unit for j in features if kind[j].unit},
            not_data=summaries + table.skipped,
            id_cells=id_cells,
        )


def _used(table: Table, spare: set[int]) -> list[int]:
    """The features and the targets. Each needs a name of its own."""
    used = [j for j in range(len(table.names)) if j not in spare]
    for j in table.unnamed.intersection(used):
        fix = f"Name it, or leave it out with --ignore {table.names[j]!r}."
        raise TableError(f"Column {j + 1} has values but no name. {fix}")
    locate(table.names, [table.names[j] for j in used])
    return used


def _summary(columns: Sequence[Cells], i: int) -> str:
    words = (tidy(cells.values[i]) for cells in columns if isinstance(cells.values[i], str))
    label = next((f"{word[:40]!r}, " for word in words if any(map(str.isalpha, word))), "")
    return f"row {columns[0].rows[i]} ({label}which sums up other rows)"


def finite(values: Array, cells: Cells) -> Array:
    """The values that were read from the cells, none of which may be infinite."""
    if (infinite := np.isinf(values)).any():
        i = int(np.argmax(infinite))
        cell = text(cells.values[i])
        raise CellError(int(cells.rows[i]), cells.name, cell, "is not a finite number", "")
    return values


def _frame(schema: Schema, columns: Sequence[Cells]) -> pd.DataFrame:
    pairs = zip(schema.columns, columns, strict=True)
    values = {str(c.name): finite(kind.read(c, schema.spelling), c) for kind, c in pairs}
    return schema.frame(values, columns[0].rows)


def _numbers(columns: Sequence[Cells], spelling: Spelling) -> tuple[pd.DataFrame, dict[str, str]]:
    """Columns that must hold numbers, and their units."""
    kinds = {cells: as_numbers(cells, spelling) for cells in columns}
    values = {c.name: finite(kind.read(c, spelling), c) for c, kind in kinds.items()}
    units = {str(cells.name): kind.unit for cells, kind in kinds.items() if kind.unit}
    return pd.DataFrame(values, columns[0].rows), units


def _key(cells: Cells, spelling: Spelling) -> pd.Series:
    """The column that sorts the rows into folds."""
    (kind,), spelling = decide([cells], spelling, identifiers=False)
    key = _frame(Schema((kind,), spelling), [cells]).iloc[:, 0]
    for row in key.index[key.isna()][:1]:
        raise TableError(f"Row {row}, column {cells.name!r}: the folds need a value here.")
    return key


def _weights(cells: Cells, spelling: Spelling) -> pd.Series:
    weights = _numbers([cells], spelling)[0].iloc[:, 0]
    for row in weights.index[~(weights >= 0)][:1]:
        raise TableError(f"Row {row}, column {cells.name!r}: a weight must be 0 or more.")
    return weights
