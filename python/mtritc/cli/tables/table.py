"""An open file's header, and its rows in chunks."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mtritc._frames.cells import Cells, Spelling
from mtritc._frames.numbers import marked, shown_mark
from mtritc._util.types import Array

CHUNK_CELLS = 1_000_000
_TELLING = 100  # numbers that are asked for the decimal mark before the parser starts


class TableError(ValueError):
    """The file cannot be read as asked. The message says why."""


class Request(NamedTuple):
    """How to take a table's rows."""

    verbatim: Collection[int]  # these columns keep their text, even where it is a number
    decimal: str | None


@dataclass(frozen=True)
class Table:
    """Each chunk has one Cells for each of `names`. The chunks can be taken once."""

    names: list[str]
    chunks: Callable[[Request], Iterable[list[Cells]]] = lambda request: ()
    place: str = ""  # where in the file the table was found, if not at its top
    unnamed: frozenset[int] = frozenset()  # these are called "column 3" and so on
    index: frozenset[int] = frozenset()  # the row names that pandas or R wrote
    head: Sequence[Sequence[Any]] = ()  # the first rows of a text file
    point_is_usual: bool = True
    weights: Array | None = None  # if the format gives each row one
    skipped: list[str] = field(default_factory=list)  # rows that are no data, as they are found

    def whole(self, request: Request) -> list[Cells]:
        """All the rows, as one chunk."""
        chunks = [chunk for chunk in self.chunks(request) if len(chunk[0].rows)]
        if not chunks:
            raise TableError("There are no rows below the header.")
        rows = np.concatenate([chunk[0].rows for chunk in chunks])
        return [
            replace(parts[0], values=_joined([part.values for part in parts]), rows=rows)
            for parts in zip(*chunks, strict=True)
        ]

    def spelling(self, given: Spelling, skip: Collection[int], usual: str | None) -> Spelling:
        """`given`, with the decimal mark if the first rows settle it for the parser."""
        cells = (cell for row in self.head for j, cell in enumerate(row) if j not in skip)
        numbers = (number for number in marked(cells) if not number.unit)
        first = list(islice(numbers, _TELLING))
        points = bool(first) and not any("," in number.digits for number in first)
        assumed = "." if points and self.point_is_usual and usual != "," else None
        return replace(given, decimal=given.decimal or shown_mark(first) or assumed)


def _joined(parts: list[Any]) -> Any:
    if any(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts)
    return pd.concat(map(pd.Series, parts)).array


def chunk_rows(columns: int) -> int:
    """How many rows to take at once."""
    return min(max(CHUNK_CELLS // max(columns, 1), 64), 16_000)
