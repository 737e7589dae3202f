"""The rows to predict, read chunk by chunk as a model's features."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mtritc._frames import Schema
from mtritc._frames.cells import Cells, Spelling, tidy
from mtritc._frames.labels import NEW
from mtritc._frames.numbers import is_number
from mtritc._frames.summaries import find_summaries
from mtritc._util.types import Array
from mtritc._util.wording import quoted
from mtritc.cli.tables.examples import finite
from mtritc.cli.tables.layout import name_key
from mtritc.cli.tables.roles import find_columns, locate
from mtritc.cli.tables.table import Request, Table, TableError


class Queries:
    """Iterates over chunks of (row numbers, identifier columns, what `schema.read` would give).

    The identifiers are the columns that `ids` names, or if there are none, those of `usual_ids`
    that the file has. A model that was fitted on an array has no `names`.
    """

    def __init__(
        self,
        table: Table,
        given: Spelling,
        schema: Schema,
        names: Sequence[str] | None,
        ids: Sequence[str] = (),
        usual_ids: Sequence[str] = (),
    ) -> None:
        self.voids: list[int] = []  # the rows in which no feature has a value
        self.summaries: list[int] = []  # those that sum up others. They are given no value
        self.missing: Counter[str] = Counter()  # for a column: its gaps in the other rows
        self.unseen: dict[str, tuple[int, str]] = {}  # for a column: how many, and the first
        self._table, self._schema = table, schema
        self._given = _or_as_fitted(given, schema.spelling)
        keys = set(map(name_key, table.names))
        self._ids = find_columns(table, ids or [n for n in usual_ids if name_key(n) in keys])
        self.id_names = [table.names[j] for j in self._ids]
        self._used = [k for k, c in enumerate(schema.columns) if c.is_feature]
        if names is None:
            self._places = np.take(self._by_position(), self._used).tolist()
        else:
            self._places = locate(table.names, [names[k] for k in self._used])

    def __iter__(self) -> Iterator[tuple[Sequence[int], list[Cells], Array]]:
        schema = replace(self._schema, columns=tuple(self._schema.columns[k] for k in self._used))
        labels = [k for k, column in enumerate(schema.columns) if column.kind == "label"]
        figures = [k for k, column in enumerate(schema.columns) if column.takes_numbers]
        verbatim = {*self._ids, *(self._places[k] for k in labels)}
        spelling = self._table.spelling(self._given, verbatim, schema.spelling.decimal)
        for chunk in self._table.chunks(Request(verbatim, spelling.decimal)):
            columns, rows = [chunk[j] for j in self._places], np.asarray(chunk[0].rows).tolist()
            codes, spelling = schema.read_cells(columns, spelling)
            for values, cells in zip(codes.T, columns, strict=True):
                finite(values, cells)
            self._count(codes, columns, labels)
            # One column could match by chance, and a row without a prediction is a loss.
            totals = find_summaries(list(codes.T[figures]) * (len(figures) > 1))
            self.summaries += [rows[i] for i in totals]
            matrix = np.full((len(rows), len(self._schema.columns)), np.nan)
            matrix[:, self._used] = codes
            matrix[totals] = np.nan
            yield rows, [chunk[j] for j in self._ids], matrix

    def _count(self, codes: Array, columns: list[Cells], labels: list[int]) -> None:
        gaps, names = np.isnan(codes), [str(cells.name) for cells in columns]
        void = gaps.all(axis=1)
        self.voids += np.asarray(columns[0].rows)[void].tolist()
        self.missing += Counter(dict(zip(names, gaps[~void].sum(axis=0).tolist(), strict=True)))
        for k in labels:
            if len(new := columns[k].values[codes[:, k] == NEW]):
                count, first = self.unseen.get(names[k], (0, tidy(new[0])))
                self.unseen[names[k]] = count + len(new), first

    def _by_position(self) -> list[int]:
        table, count = self._table, len(self._schema.columns)
        spare = {*table.unnamed, *table.index, *self._ids}
        places = [j for j in range(len(table.names)) if j not in spare]
        names = [table.names[j] for j in places]
        if len(places) != count or all(map(is_number, names)):
            raise TableError(
                f"The model was fitted without column names, so it needs a header and exactly "
                f"its {count} features, in order. The file starts with {quoted(names)}."
            )
        return places


def _or_as_fitted(given: Spelling, fitted: Spelling) -> Spelling:
    """The options that the cells cannot show are those of the fit, unless they are given again."""
    return replace(
        given,
        missing=(*fitted.missing, *given.missing),
        limits=given.limits or fitted.limits,
        drop_uncertainty=given.drop_uncertainty or fitted.drop_uncertainty,
    )
