"""Predictions as CSV, in which a user's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import BinaryIO

import numpy as np

from mtritc._frames.cells import Cells, text
from mtritc._util.types import Array

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[-+]\d+(\.\d*)?")
# Spreadsheets that split at semicolons or tabs would start a new cell there, quotes or not.
_INNER_FORMULA = re.compile(r"(?<=[;\t\n\r])(?=[ \"]*[=+\-@])")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def inert(cell: object) -> str:
    """The cell's text, such that a spreadsheet runs no formula and a terminal obeys no code."""
    plain = text(cell)
    if plain.isalnum() or _NUMBER.fullmatch(plain):
        return plain
    plain = _INNER_FORMULA.sub("'", _CONTROL.sub(lambda code: repr(code[0])[1:-1], plain))
    return "'" + plain if _FORMULA.match(plain) else plain


class CsvWriter:
    """Writes UTF-8 with decimal points, and each number with the digits that identify it."""

    def __init__(self, stream: BinaryIO, names: Sequence[str], separator: str = ",") -> None:
        self._stream, self._separator = stream, separator
        self._header = [[inert(name) for name in names]]

    def write(self, ids: Sequence[Cells], values: Array) -> None:
        """The identifiers, then the values. The header waits, so an early error leaves nothing."""
        unknown = np.isnan(values)
        numbers = np.where(unknown, "", values.astype(object)) if unknown.any() else values
        self._write(zip(*(map(inert, c.objects) for c in ids), *numbers.T.tolist(), strict=True))

    def close(self) -> None:
        """Writes the header, if no row has."""
        self._write([])

    def _write(self, rows: Iterable[Sequence[object]]) -> None:
        buffer = io.StringIO()
        writer = csv.writer(buffer, delimiter=self._separator, lineterminator="\n")
        writer.writerows(self._header)
        writer.writerows(rows)
        self._header = []
        self._stream.write(buffer.getvalue().encode(errors="backslashreplace"))
        self._stream.flush()
