"""CSV and TSV. pandas parses the rows, and the csv module finds what pandas would let pass."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, TextIO, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mtritc._core import core
from mtritc._frames.cells import Cells, tidy
from mtritc._util.wording import count
from mtritc.cli.tables import layout
from mtritc.cli.tables.table import Request, Table, TableError, chunk_rows

T = TypeVar("T")

_SEPARATORS = "\t;,|"  # a tie goes to the earlier: decimal commas split rows evenly too
_QUOTED = re.compile(r'"[^"]*"')
MAX_LINE = 10_000_000
_TAIL = 5000  # characters that are held back until the file ends, since they may be notes
_MOST_THREADS = 4  # more would wait for the interpreter's lock
_CELL = 8  # characters, about
# Common enough to be worth the parser's speed.
_GAPS = ["", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"]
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
    head = [line.replace("\0", "") for line in head]
    present = [separator for separator in _SEPARATORS if any(separator in line for line in head)]
    absent = [separator for separator in ",\t" if separator not in present]  # for one column
    separator = max([*present, *absent, *" " * (not present)], key=partial(_score, head, wanted))
    rows = list(layout.filled_rows(_records(head, separator)))
    splits = separator == "," and not all(line.startswith('"') for line in head)
    table, above = layout.lay_out(rows, wanted, decimal_commas_split=splits)
    records = _records(head, separator)
    list(islice(records, above))
    table = replace(table, point_is_usual=separator in ", ")
    padded = separator == " " or any(f"{separator} " in _QUOTED.sub("", line) for line in head)
    reader = _Reader(table, separator, padded, above)
    return replace(table, chunks=partial(reader.chunks, "".join(head[records.line_num :]), stream))


def _records(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _score(head: list[str], wanted: Collection[str], separator: str) -> tuple[int, int]:
    """The wanted names that this separator finds, and the rows that it splits alike."""
    rows = list(layout.filled_rows(_records(head, separator)))
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    found = layout.find_header(rows, wanted)[1] if rows else 0
    if found == len(wanted) == 1 and not widths:  # one column, whose commas separate nothing
        return found, len(rows)
    return found, max(widths.values(), default=0)


def _ahead(function: Callable[[str], T], blocks: Iterator[str]) -> Iterator[tuple[str, T]]:
    """Each block with its result, while threads work on the next few."""
    threads = min(core.thread_count(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        started = ((block, pool.submit(function, block)) for block in blocks)
        waiting = deque(islice(started, threads))
        while waiting:
            waiting.extend(islice(started, 1))
            block, future = waiting.popleft()
            yield block, future.result()


class _Reader:
    """Parses the text below the header, block by block."""

    def __init__(self, table: Table, separator: str, padded: bool, above: int) -> None:
        self._table, self._separator, self._padded = table, separator, padded
        self._width, self._named = len(table.names), layout.named_width(table)
        self._count = above  # of the rows taken

    def chunks(self, text: str, stream: TextIO, request: Request) -> Iterator[list[Cells]]:
        """The rows of `text` and of the rest of the stream."""
        unfinished = ""  # blocks that ended inside a quote
        parse = partial(self._parse, request=request)
        for block, parsed in _ahead(parse, self._blocks(text, stream)):
            block, parsed = unfinished + block, parse(unfinished + block) if unfinished else parsed
            unfinished = block if parsed is None else ""
            if len(unfinished) > MAX_LINE:
                break
            if parsed is not None and len((chunk := self._checked(block, *parsed))[0].rows):
                yield chunk
        if unfinished:
            self._blank_rows(io.StringIO(unfinished), None)
            raise TableError(f"A quote below row {self._count} is never closed.")

    def _blocks(self, text: str, stream: TextIO) -> Iterator[str]:
        """Whole lines, without the notes below the table."""
        size, last = _CELL * self._width * chunk_rows(self._width), False
        while not last:
            more = stream.read(size)
            text, last = text + more.replace("\0", ""), len(more) < size
            end = self._end_of_data(text) if last else text.rfind("\n", 0, -_TAIL) + 1
            if not end and len(text) > MAX_LINE:
                raise TableError(_TOO_LONG)
            if end:
                yield text[:end] + "\n" * (end > len(text))
                text = text[end:]

    def _end_of_data(self, text: str) -> int:
        start = text.rfind("\n", 0, -_TAIL) + 1
        lines = text[start:].split("\n")
        # Any line before one with an unpaired quote may lie inside a cell.
        inside = max((k + 1 for k, line in enumerate(lines) if line.count('"') % 2), default=0)
        rows = list(layout.filled_rows(_records(lines[inside:], self._separator)))
        data = layout.split_notes(rows, self._table)
        kept = lines[: inside + (rows[data - 1][0] if data else 0)]
        return start + sum(len(line) + 1 for line in kept)

    def _parse(self, text: str, request: Request) -> tuple[list[NDArray[Any]], bool] | None:
        """The columns, and whether each line was one row that fits. None if a quote stays open."""
        columns = range(self._width)
        # pandas checks the length of every row but the first.
        content = f"{self._separator * (self._width - 1)}\n{text}".encode(errors="replace")
        options = {
            "sep": self._separator,
            "decimal": request.decimal or _NO_MARK,
            "names": columns,
            "dtype": dict.fromkeys(request.verbatim, object) or None,
            "na_values": {j: [""] if j in request.verbatim else _GAPS for j in columns},
            "keep_default_na": False,
            "skipinitialspace": self._padded,  # it takes a quarter longer
            "skip_blank_lines": False,
            "low_memory": False,
        } | _DIGITS
        lines = np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n"))
        for usecols in (None, columns):  # the second lets rows be too long
            with suppress(pd.errors.ParserError):
                frame = pd.read_csv(io.BytesIO(content), usecols=usecols, **options)
                # Text stays in pandas' own arrays, which spares an object for each cell.
                values = [column.values[1:] for _, column in frame.items()]
                return values, usecols is None and len(frame) == lines
        return None

    def _checked(self, text: str, values: list[NDArray[Any]], regular: bool) -> list[Cells]:
        """The rows that are not empty. pandas pads a short row, and lets a quote swallow rows."""
        if not regular:
            blank = self._blank_rows(io.StringIO(text), None)
        else:
            gaps = np.flatnonzero(pd.isna(values[self._named - 1])).tolist()
            lines = text.split("\n") if gaps else []
            blank = self._blank_rows((lines[i] for i in gaps), gaps)
        rows = self._count + 1 + np.arange(len(values[0]))
        self._count += len(rows)
        filled = ~np.isin(np.arange(len(rows)), blank) if blank else slice(None)
        return [
            Cells(name, cells[filled], rows[filled], point_is_usual=self._table.point_is_usual)
            for name, cells in zip(self._table.names, values, strict=True)
        ]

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
