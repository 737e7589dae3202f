"""CSV and TSV."""

import csv
from collections import Counter, deque
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain, islice
from typing import TextIO

from mtritc.cli.tables.cells import Column, TableError
from mtritc.cli.tables.header import HEAD_ROWS, Row, find_header, is_blank
from mtritc.cli.tables.plain import are_plain, plain_columns
from mtritc.cli.tables.table import Table, chunk_rows, filled_rows, from_rows

_SEPARATORS = "\t;,|"  # a tie goes to the earlier: decimal commas split rows evenly too
MAX_LINE = 10_000_000
_TAIL = 100  # lines


def read_delimited(stream: TextIO, wanted: Collection[str]) -> Table:
    """The table in `stream`, which is read as far as the chunks are taken."""
    lines = _lines(stream)
    head = list(islice(lines, HEAD_ROWS))
    present = [separator for separator in _SEPARATORS if any(separator in line for line in head)]
    separator = max(present, key=partial(_score, head, wanted), default=",")
    if _score(head, wanted, "\t")[:2] == (len(wanted), True) and "\t" not in present:
        separator = "\t"  # one column, in which commas are not separators
    reader = _Reader(chain(head, lines), separator)
    return from_rows(reader.rows(), wanted, "", separator, reader.plain_chunks)


def _lines(stream: TextIO) -> Iterator[str]:
    for line in iter(partial(stream.readline, MAX_LINE), ""):
        if len(line) == MAX_LINE:
            raise TableError(f"A line is longer than the limit of {MAX_LINE:,} characters.")
        yield line


def _score(head: list[str], wanted: Collection[str], separator: str) -> tuple[int, bool, int]:
    """The wanted names that this separator finds, and the rows that it splits alike."""
    try:
        rows = list(filled_rows(csv.reader(head, delimiter=separator, skipinitialspace=True)))
    except csv.Error:
        rows = []
    if not rows:
        return 0, False, 0
    found = find_header(rows, wanted)[1]
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return found, found > 0, max(widths.values(), default=0)


class _Reader:
    """Takes lines either one record at a time, or many at once for as long as they are plain."""

    def __init__(self, lines: Iterator[str], separator: str) -> None:
        self._lines, self._separator = lines, separator
        self._ahead: deque[str] = deque()  # looked at, and not yet taken
        self._count = 0  # of the records taken

    def rows(self) -> Iterator[Row]:
        lines = iter(lambda: self._ahead.popleft() if self._ahead else next(self._lines, ""), "")
        records = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
        try:
            for record in records:
                self._count += 1
                if not is_blank(record):
                    yield self._count, record
        except csv.Error as error:
            row = self._count + 1
            raise TableError(f"Row {row} has a stray or unclosed quote ({error}).") from None

    def plain_chunks(self, names: list[str]) -> Iterator[list[Column]]:
        """The last rows are always left, since a row of totals may be among them."""
        while self._separator == ",":
            self._ahead += islice(self._lines, chunk_rows(len(names)) + _TAIL - len(self._ahead))
            lines = list(self._ahead)
            if len(lines) <= _TAIL or not are_plain(lines[: -_TAIL // 2], len(names)):
                return
            self._ahead = deque(lines[-_TAIL:])
            yield plain_columns(lines[:-_TAIL], names, self._count + 1)
            self._count += len(lines) - _TAIL
