"""Turns a table with labels, dates and missing cells into a finite matrix."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from mtritc._frames import Schema
from mtritc._frames.cells import TableWarning
from mtritc._frames.names import column_label, column_names
from mtritc._model.scaling import Scaling
from mtritc._util.types import Array, Indices

MAX_CATEGORIES = 100  # for each column; the rarer ones are treated as unseen


@dataclass(frozen=True, eq=False)
class TableEncoder:
    """One-hot labels, numbers with their gaps at the mean, and flags for the gaps.

    `transform` is `read`, which gives one number for each cell, followed by `apply`. A label that
    was not seen in training sets none of its column's indicators.
    """

    schema: Schema
    indicated: tuple[tuple[int, ...] | None, ...]  # the labels that get a 0 or 1; None for numbers
    fill: Array  # what stands in for a missing number
    flagged: tuple[int, ...]  # the columns that get an indicator of missing cells

    @classmethod
    def learn(cls, table: Any) -> "TableEncoder":
        """The encoder for a DataFrame or an array."""
        schema = Schema.learn(table)
        codes = schema.read(table)
        indicated = tuple(
            _commonest(codes[:, j]) if column.kind == "label" else None
            for j, column in enumerate(schema.columns)
        )
        for j, column in enumerate(schema.columns):
            if len(column.labels) > MAX_CATEGORIES:
                where = column_label(j, column_names(table))
                message = f"This model uses only the {MAX_CATEGORIES} commonest labels of {where}."
                warnings.warn(message, TableWarning, stacklevel=2)
        missing = np.isnan(codes)
        empty = missing.all(axis=0)
        fill = Scaling.standard(np.where(empty, 0, codes), np.ones(len(codes))).mean
        # Columns that are always missing together share one flag.
        gappy = np.flatnonzero(missing.any(axis=0) & ~empty)
        flags = {missing[:, j].tobytes(): int(j) for j in gappy[::-1]}
        return cls(schema, indicated, fill, tuple(sorted(flags.values())))

    def transform(self, table: Any) -> Array:
        """The finite matrix for a table with the columns of `learn`."""
        return self.apply(self.read(table))

    def read(self, table: Any) -> Array:
        """Each cell as its number, the position of its label, or NaN if it is missing."""
        return self.schema.read(table)

    def apply(self, A: Array) -> Array:
        """Expands what `read` gave: the columns in order, then the flags."""
        sources = self.sources()
        result = np.where(np.isnan(A), self.fill, A)[:, sources]
        for j, labels in enumerate(self.indicated):
            if labels is not None:
                first = np.count_nonzero(sources[: len(sources) - len(self.flagged)] < j)
                result[:, first : first + len(labels)] = A[:, [j]] == labels
        result[:, len(sources) - len(self.flagged) :] = np.isnan(A[:, list(self.flagged)])
        return result

    def sources(self) -> Indices:
        """For each column of the result, the column of the table that it comes from."""
        widths = [1 if labels is None else len(labels) for labels in self.indicated]
        own = np.repeat(np.arange(len(widths)), widths)
        return np.concatenate([own, np.array(self.flagged, np.intp)])


def _commonest(codes: Array) -> tuple[int, ...]:
    counts = np.bincount(codes[codes >= 0].astype(np.intp))
    return tuple(sorted(np.argsort(-counts, kind="stable")[:MAX_CATEGORIES].tolist()))
