"""CSV and TSV."""

import csv
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TextIO

from mtritc._tables._cells import TableError
from mtritc._tables._header import HEAD_ROWS, find_header
from mtritc._tables._table import Table, filled_rows, from_rows

_SEPARATORS = "\t;,|"  # a tie goes to the earlier: decimal commas split rows evenly too
MAX_LINE = 10_000_000


def read_delimited(stream: TextIO, wanted: Collection[str]) -> Table:
    """The table in `stream`, which is read as far as the chunks are taken."""
    lines = _lines(stream)
    head = list(islice(lines, HEAD_ROWS))
    present = [separator for separator in _SEPARATORS if any(separator in line for line in head)]
    separator = max(present, key=partial(_score, head, wanted), default=",")
    if _score(head, wanted, "\t")[:2] == (len(wanted), True) and "\t" not in present:
        separator = "\t"  # one column, in which commas are not separators
    rows = filled_rows(_records(chain(head, lines), separator))
    return from_rows(rows, wanted, separator=separator)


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


def _records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    count = 0
    try:
        for record in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            count += 1
            yield record
    except csv.Error as error:
        raise TableError(f"Row {count + 1} has a stray or unclosed quote ({error}).") from None
