"""The rows to predict, read chunk by chunk as a model's features."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mtritc._util.wording import quoted
from mtritc.cli.tables.cells import Column, TableError
from mtritc.cli.tables.columns import ColumnReader
from mtritc.cli.tables.files import Source
from mtritc.cli.tables.header import locate, name_key
from mtritc.cli.tables.labels import match_labels
from mtritc.cli.tables.numbers import looks_numeric
from mtritc.cli.tables.roles import find_columns
from mtritc.cli.tables.table import Table


@dataclass(frozen=True)
class Feature:
    """What a model expects of one column. One that was fitted on an array has no names."""

    name: str | None
    labels: tuple[str, ...] | None = None
    date: bool = False
    optional: bool = True  # a cell may be missing


class Queries:
    """Iterates over chunks of (identifier columns, features), and counts what the model lacks.

    The identifiers are the columns that `ids` names, or if there are none, those of `usual_ids`
    that the file has.
    """

    def __init__(
        self,
        source: Source,
        table: Table,
        features: Sequence[Feature],
        ids: Sequence[str],
        usual_ids: Sequence[str],
    ) -> None:
        self.voids: list[int] = []  # the rows in which no feature has a value, such as notes
        self.missing: Counter[str] = Counter()  # for a column: its gaps in the other rows
        self.unseen: dict[str, tuple[int, str]] = {}  # for a column: how many, and the first
        self._table, self._features, self._reader = table, features, ColumnReader(source, table)
        keys = set(map(name_key, table.names))
        self._ids = find_columns(table, ids or [n for n in usual_ids if name_key(n) in keys])
        self.id_names = [table.names[j] for j in self._ids]
        names = [feature.name for feature in features if feature.name is not None]
        self._places = locate(table.names, names) if names else self._by_position()

    def __iter__(self) -> Iterator[tuple[list[Column], pd.DataFrame]]:
        for chunk in self._table.chunks:
            pairs = [(f, chunk[j]) for f, j in zip(self._features, self._places, strict=True)]
            self._reader.settle([column for f, column in pairs if f.labels is None and not f.date])
            values = {f.name or j: self._read(f, column) for j, (f, column) in enumerate(pairs)}
            X = pd.DataFrame(values, index=chunk[0].rows)
            self._count_gaps(X, [column.name for _, column in pairs])
            yield [chunk[j] for j in self._ids], X

    def _count_gaps(self, X: pd.DataFrame, names: list[str]) -> None:
        gaps = X.isna().to_numpy()
        void = gaps.all(axis=1)
        self.voids += X.index[void].tolist()
        self.missing += Counter(dict(zip(names, gaps[~void].sum(axis=0).tolist(), strict=True)))

    def _by_position(self) -> list[int]:
        table, count = self._table, len(self._features)
        places = [j for j in range(len(table.names)) if j not in table.unnamed.union(self._ids)]
        names = [table.names[j] for j in places]
        if len(places) != count or all(map(looks_numeric, names)):
            raise TableError(
                f"The model was fitted without column names, so it needs a header and exactly "
                f"its {count} features, in order. The file starts with {quoted(names)}."
            )
        return places

    def _read(self, feature: Feature, column: Column) -> Any:
        values: Any
        if feature.labels is not None:
            values = pd.Categorical(match_labels(column, feature.labels))
            unseen = values[pd.notna(values) & ~values.isin(feature.labels)]
            if len(unseen):
                count, first = self.unseen.get(column.name, (0, unseen[0]))
                self.unseen[column.name] = count + len(unseen), first
        else:
            values = (self._reader.dates if feature.date else self._reader.numbers).read(column)
        if not feature.optional and (gaps := np.flatnonzero(pd.isna(values))).size:
            place = f"Row {column.rows[gaps[0]]}, column {column.name!r}"
            raise TableError(f"{place} has no value, and this model cannot fill gaps.")
        return values
