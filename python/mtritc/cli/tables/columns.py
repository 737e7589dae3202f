"""Decides whether a column holds numbers, dates or categories, and reads it."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from mtritc._util.types import Array
from mtritc.cli.tables.cells import Column, StrayCell, TableError, fold, is_missing
from mtritc.cli.tables.dates import Dates, looks_like_date
from mtritc.cli.tables.files import Source
from mtritc.cli.tables.labels import learn_labels
from mtritc.cli.tables.numbers import Numbers, looks_numeric
from mtritc.cli.tables.table import Table


class ColumnReader:
    """The spelling of numbers and dates in one file."""

    def __init__(self, source: Source, table: Table) -> None:
        self.numbers = Numbers(source.decimal, point_is_usual=table.separator == ",")
        self.dates = Dates(source.dates)

    def settle(self, columns: Sequence[Column]) -> None:
        """Lets all these columns tell the decimal mark, before any one of them is read."""
        parts = [part for c in columns for part in c.parts or [c] if part.numbers is None]
        for rows in (20, None):
            self.numbers.settle(cell for part in parts for cell in part.cells[:rows])

    def read_target(self, column: Column) -> Array:
        """An array of floats."""
        try:
            return self.numbers.read(column)
        except StrayCell as error:
            raise TableError(f"{error} A target's cells must be numbers, or empty.") from None

    def read(self, column: Column) -> Any:
        """An array of floats or of dates, or a Categorical. A mixture is an error."""
        try:
            return self.numbers.read(column)
        except TableError as error:
            problem = error
        counts = Counter(map(fold, column.cells))
        known = {word: count for word, count in counts.items() if not is_missing(word)}
        try:
            if _mostly(looks_like_date, known):
                return self.dates.read(column)
            if _mostly(looks_numeric, known):
                raise problem
        except StrayCell as error:
            fix = "Mend the cell, or name the column in --categories or --ignore."
            raise TableError(f"{error} {fix}") from None
        return pd.Categorical(learn_labels(column, literal=False))


def _mostly(test: Callable[[str], bool], counts: dict[str, int]) -> bool:
    """Whether half of the cells pass, or half of the different values."""
    passed = [count for word, count in counts.items() if test(word)]
    return 2 * len(passed) >= len(counts) or 2 * sum(passed) >= sum(counts.values())
