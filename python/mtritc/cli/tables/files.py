"""Opens a table of any format."""

import gzip
import io
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from mtritc.cli.tables.cells import Column, TableError, text, tidy
from mtritc.cli.tables.delimited import read_delimited
from mtritc.cli.tables.table import Table, chunk_rows


@dataclass(frozen=True)
class Source:
    """A file, and the answers to whatever it leaves ambiguous."""

    path: Path
    sheet: str | None = None
    encoding: str = "utf-8"
    decimal: str | None = None  # "." or ","
    dates: str | None = None  # "dmy" or "mdy"


@contextmanager
def open_table(source: Source, wanted: Collection[str]) -> Iterator[Table]:
    """The file's table. A TableError, from here or from the block, gets the file's name."""
    try:
        with source.path.open("rb") as stream:
            yield _read(stream, source, wanted)
    except TableError as error:
        raise TableError(f"{source.path}: {error}") from None
    except UnicodeError:
        raise TableError(
            f'{source.path} is not {source.encoding} text. Save it as "CSV UTF-8", or name its '
            'encoding: Excel\'s plain "CSV" is --encoding cp1252 in Western Europe and the '
            'Americas, and its "Unicode Text" is --encoding utf-16.'
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise TableError(f"{source.path} is damaged or cut short ({error}).") from None


def _read(stream: io.BufferedReader, source: Source, wanted: Collection[str]) -> Table:
    start = stream.peek(4)[:4]
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from mtritc.cli.tables.workbook import read_workbook

        return read_workbook(stream, wanted, source.sheet)
    if source.sheet is not None:
        raise TableError("--sheet was given, but this is not a workbook.")
    encoding = "utf-8-sig" if source.encoding.lower() in ("utf-8", "utf8") else source.encoding
    if start == b"PAR1" and stream.peek(5)[4:5] == b"\x15":  # a CSV may start with PAR1 too
        return _read_parquet(stream)
    if source.path.suffix.lower() == ".arff":
        return _read_arff(source.path, encoding)
    binary: Any = gzip.GzipFile(fileobj=stream) if start[:2] == b"\x1f\x8b" else stream
    return read_delimited(io.TextIOWrapper(binary, encoding, newline=""), wanted)


def _typed(names: list[str], batches: Iterator[list[list[Any]]], categories: list[bool]) -> Table:
    """The table of a format that keeps its names apart from its rows."""
    unnamed = frozenset(j for j, name in enumerate(names) if name == "__index_level_0__")
    names = [f"column {j + 1}" if j in unnamed else tidy(name) for j, name in enumerate(names)]

    def chunks() -> Iterator[list[Column]]:
        rows = range(1, 1)
        for batch in batches:
            rows = range(rows.stop, rows.stop + len(batch[0]))
            yield [Column(name, cells, rows) for name, cells in zip(names, batch, strict=True)]

    declared = frozenset(j for j, flag in enumerate(categories) if flag)
    return Table(names, chunks(), unnamed=unnamed, row_labels=unnamed, categories=declared)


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
    schema = file.schema_arrow
    batches = file.iter_batches(chunk_rows(len(schema)))

    def cells(column: Any) -> list[Any]:
        values = column.to_pylist()
        return list(map(text, values)) if pa.types.is_nested(column.type) else values

    columns = (list(map(cells, batch.columns)) for batch in batches)
    return _typed(schema.names, columns, [pa.types.is_dictionary(kind) for kind in schema.types])


def _read_arff(path: Path, encoding: str) -> Table:
    from mtritc.datasets import read_arff

    frame = read_arff(path, encoding=encoding)
    columns = [column.to_numpy(object, na_value=None).tolist() for _, column in frame.items()]
    return _typed(list(frame), iter([columns]), [kind == "category" for kind in frame.dtypes])
