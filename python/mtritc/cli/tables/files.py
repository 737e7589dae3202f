"""Opens a table of any format."""

import csv
import gzip
import io
import json
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from mtritc._frames.cells import CellError, Cells, Spelling, text, tidy
from mtritc._frames.sources import columns_of
from mtritc.cli.tables.delimited import read_delimited
from mtritc.cli.tables.table import Request, Table, TableError, chunk_rows


@dataclass(frozen=True)
class Source:
    """A file, and the answers to whatever it leaves ambiguous."""

    path: Path
    sheet: str | None = None
    encoding: str | None = None  # by default UTF-8, or what a byte-order mark says
    spelling: Spelling = field(default_factory=Spelling)


@contextmanager
def open_table(source: Source, wanted: Collection[str]) -> Iterator[Table]:
    """The file's table. A TableError, from here or from the block, gets the file's name."""
    try:
        with source.path.open("rb") as stream:
            yield _read(stream, source, wanted)
    except CellError as error:
        row, name, cell, problem, option = error.args
        message = f"{source.path}: Row {row}, column {name!r}: {cell!r} {problem}. {option}"
        raise TableError(message.rstrip()) from None
    except (TableError, csv.Error) as error:
        raise TableError(f"{source.path}: {error}") from None
    except UnicodeError:
        raise TableError(
            f'{source.path} is not {source.encoding or "utf-8"} text. Save it as "CSV UTF-8", or '
            'name its encoding: Excel\'s plain "CSV" is --encoding cp1252 in Western Europe and '
            "the Americas."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise TableError(f"{source.path} is damaged or cut short ({error}).") from None


def _read(stream: io.BufferedReader, source: Source, wanted: Collection[str]) -> Table:
    start = stream.peek(5)[:5]
    if start[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from mtritc.cli.tables.workbook import read_workbook

        return read_workbook(stream, wanted, source.sheet)
    if source.sheet is not None:
        raise TableError("--sheet was given, but this is not a workbook.")
    if start == b"PAR1\x15":  # a CSV may start with PAR1 too
        return _read_parquet(stream)
    binary: Any = gzip.GzipFile(fileobj=stream) if start[:2] == b"\x1f\x8b" else stream
    encoding = source.encoding or json.detect_encoding(binary.peek(4)[:4])
    if source.path.name.lower().endswith((".arff", ".arff.gz")):
        return _read_arff(source.path, encoding)
    return read_delimited(io.TextIOWrapper(binary, encoding), wanted)


def _typed(frame: Any, names: list[str], first_row: int) -> list[Cells]:
    """The columns of a format that keeps its names and types apart from its rows."""
    rows = range(first_row, first_row + len(frame))
    pairs = zip(columns_of(frame), names, strict=True)
    return [replace(cells, name=name, rows=rows) for cells, name in pairs]


def _read_parquet(stream: BinaryIO) -> Table:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        raise TableError("Reading Parquet needs pyarrow: pip install pyarrow.") from None
    try:
        file = pq.ParquetFile(stream)
    except (pa.ArrowException, OSError) as error:
        raise TableError(f"The file is damaged or cut short ({error}).") from None
    fields, pandas = file.schema_arrow.names, file.schema_arrow.pandas_metadata or {}
    # Only pandas' own record says that integers are categories, or which columns were its index.
    types = {c.get("field_name"): c.get("pandas_type") for c in pandas.get("columns", ())}
    index = frozenset(j for j, name in enumerate(fields) if name in pandas.get("index_columns", ()))
    unnamed = frozenset(j for j, name in enumerate(fields) if name.startswith("__index_level_"))
    names = [f"column {j + 1}" if j in unnamed else tidy(name) for j, name in enumerate(fields)]

    def plain(column: Any) -> Any:
        if pa.types.is_nested(column.type):
            return pa.array([text(cell) for cell in column.to_pylist()], pa.string())
        is_period = getattr(column.type, "extension_name", "") == "pandas.period"
        return pa.array(column.to_pandas().dt.start_time) if is_period else column

    def chunks(request: Request) -> Iterator[list[Cells]]:
        row = 1
        for batch in file.iter_batches(chunk_rows(len(names))):
            frame = pa.table(list(map(plain, batch.columns)), list(map(str, range(len(names)))))
            yield [
                replace(cells, categorical=True) if types.get(name) == "categorical" else cells
                for name, cells in zip(fields, _typed(frame, names, row), strict=True)
            ]
            row += len(frame)

    return Table(names, chunks, unnamed=unnamed, index=index | unnamed)


def _read_arff(path: Path, encoding: str) -> Table:
    from mtritc.datasets import read_arff

    frame = read_arff(path, encoding=encoding)
    names, weights = list(map(tidy, frame)), frame.attrs.pop("weights", None)
    return Table(
        names,
        lambda request: [_typed(frame, names, 1)],
        weights=None if weights is None else np.array(weights),
    )
