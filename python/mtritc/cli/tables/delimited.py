"""CSV and TSV. pandas parses the rows, and the csv module finds what pandas would let pass."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, TextIO

import numpy as np
import pandas as pd

from mtritc._frames.cells import Cells, Spelling, tidy
from mtritc._frames.numbers import is_number
from mtritc._util.wording import count
from mtritc.cli.tables import layout
from mtritc.cli.tables.table import Request, Table, TableError, chunk_rows

_SEPARATORS = "\t;,|"  # a tie goes to the earlier: decimal commas split rows evenly too
MAX_LINE = 10_000_000
_TAIL = 5000  # characters that are held back until the file ends, since they may be notes
_CELL = 8  # characters, about
_GAPS = ["", "NA", "NaN", "nan", "?"]  # common enough to be worth the parser's speed
_NO_MARK = "\x01"  # as the decimal mark, it leaves every number but whole ones as text
# Before 3.1, pandas loses a number's last digits unless it is asked not to.
_PRECISE = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
_DIGITS = {} if _PRECISE else {"float_precision": "round_trip"}
_TOO_LONG = f"A line is longer than the limit of {MAX_LINE:,} characters."


def read_delimited(stream: TextIO, wanted: Collection[str]) -> Table:
    """The table in `stream`, which is read as far as the chunks are taken."""
    head = list(islice(iter(partial(stream.readline, MAX_LINE), ""), layout.HEAD_ROWS))
    if any(len(line) == MAX_LINE for line in head):
        raise TableError(_TOO_LONG)
    present = [separator for separator in _SEPARATORS if any(separator in line for line in head)]
    absent = [separator for separator in ",\t" if separator not in present]  # for one column
    separator = max([*present, *absent, *" " * (not present)], key=partial(_score, head, wanted))
    rows = list(layout.filled_rows(_records(head, separator)))
    splits = separator == "," and not all(line.startswith('"') for line in head)
    table, above = layout.lay_out(rows, wanted, decimal_commas_split=splits)
    records = _records(head, separator)
    list(islice(records, above))
    table = replace(table, point_is_usual=separator in ", ")
    reader = _Reader(table, separator, above)
    return replace(table, chunks=partial(reader.chunks, "".join(head[records.line_num :]), stream))


def _records(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _score(head: list[str], wanted: Collection[str], separator: str) -> tuple[int, int]:
    """The wanted names that this separator finds, and the rows that it splits alike."""
    rows = list(layout.filled_rows(_records(head, separator)))
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    found = layout.find_header(rows, wanted)[1] if rows else 0
    return found, len(rows) if found == len(wanted) == 1 and not widths else max(
        widths.values(), default=0
    )


def _is_word(cell: str) -> bool:
    return not is_number(cell) and not Spelling().is_missing(cell)


class _Reader:
    """Parses the text below the header, block by block."""

    def __init__(self, table: Table, separator: str, above: int) -> None:
        self._table, self._separator = table, separator
        self._width, self._named = len(table.names), layout.named_width(table)
        self._count = above  # of the rows taken
        # Columns of words come quicker as Python's strings than by way of pandas' own.
        first = table.head[0] if table.head else ()
        self._words = {j for j, cell in enumerate(first[: self._width]) if _is_word(cell)}

    def chunks(self, text: str, stream: TextIO, request: Request) -> Iterator[list[Cells]]:
        size = _CELL * self._width * chunk_rows(self._width)
        last = False
        while not last:
            more = stream.read(size)
            text, last = text + more, not more
            end = self._end_of_data(text) if last else text.rfind("\n", 0, -_TAIL) + 1
            overlong = not last and len(text) > MAX_LINE + size
            if overlong and not end:
                raise TableError(_TOO_LONG)
            if end and (frame := self._parse(text[:end], request, last or overlong)) is not None:
                text = text[end:]
                if len(frame):
                    yield self._columns(frame)

    def _end_of_data(self, text: str) -> int:
        start = text.rfind("\n", 0, -_TAIL) + 1
        lines = text[start:].split("\n")
        # Any line before one with an unpaired quote may lie inside a cell.
        inside = max((k + 1 for k, line in enumerate(lines) if line.count('"') % 2), default=0)
        rows = list(layout.filled_rows(_records(lines[inside:], self._separator)))
        data = layout.split_notes(rows, self._table)
        kept = lines[: inside + (rows[data - 1][0] if data else 0)]
        return start + sum(len(line) + 1 for line in kept)

    def _parse(self, text: str, request: Request, complete: bool) -> pd.DataFrame | None:
        """The rows that are not empty, by their numbers. None if the text ends inside a quote."""
        text = text.replace("\0", "").removesuffix("\n")
        columns = range(self._width)
        # pandas checks the length of every row but the first.
        content = f"{self._separator * (self._width - 1)}\n{text}\n".encode(errors="replace")
        options = {
            "sep": self._separator,
            "decimal": request.decimal or _NO_MARK,
            "names": columns,
            "dtype": dict.fromkeys(self._words.union(request.verbatim), object),
            "na_values": {j: [""] if j in request.verbatim else _GAPS for j in columns},
            "keep_default_na": False,
            "skipinitialspace": True,
            "skip_blank_lines": False,
            "low_memory": False,
        } | _DIGITS
        try:
            frame = pd.read_csv(io.BytesIO(content), **options).iloc[1:]
        except pd.errors.ParserError as error:
            if not complete and "EOF inside string" in str(error):
                return None
            self._blank_rows(io.StringIO(text), None)
            frame = pd.read_csv(io.BytesIO(content), usecols=columns, **options).iloc[1:]
        # It pads a short row, and lets a stray quote swallow rows.
        if len(frame) != text.count("\n") + 1:
            blank = self._blank_rows(io.StringIO(text), None)
        else:
            gaps = np.flatnonzero(frame[self._named - 1].isna()).tolist()
            lines = text.split("\n") if gaps else []
            blank = self._blank_rows((lines[i] for i in gaps), gaps)
        frame.index = range(self._count + 1, self._count + 1 + len(frame))
        self._count += len(frame)
        return frame.drop(frame.index[blank]) if blank else frame

    def _blank_rows(self, lines: Iterable[str], places: list[int] | None) -> list[int]:
        """The places of the empty rows among these. Any other must have the header's fields."""
        blank, k = [], -1
        try:
            for k, cells in enumerate(_records(lines, self._separator, strict=places is None)):
                place = k if places is None else places[k]
                if layout.is_blank(cells):
                    blank.append(place)
                elif len(cells) < self._named or not layout.is_blank(cells[self._width :]):
                    raise TableError(
                        f"Row {self._count + 1 + place}, which starts with {tidy(cells[0])[:40]!r},"
                        f" has {count(len(cells), 'field')}, but the header has {self._named}."
                    )
        except csv.Error as error:
            row = self._count + k + 2
            raise TableError(f"Row {row} has a stray or unclosed quote ({error}).") from None
        return blank

    def _columns(self, frame: pd.DataFrame) -> list[Cells]:
        rows, usual = frame.index.to_numpy(), self._table.point_is_usual
        pairs = zip(self._table.names, frame.items(), strict=True)
        return [Cells(name, c.to_numpy(), rows, point_is_usual=usual) for name, (_, c) in pairs]
