"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
import python_calamine as calamine

from mtritc._frames.cells import Cells
from mtritc._util.wording import quoted
from mtritc.cli.tables.layout import HEAD_ROWS, Row, filled_rows, find_header, lay_out, split_notes
from mtritc.cli.tables.table import Table, TableError

MAX_CELLS = 50_000_000
MAX_UNZIPPED = 2 * 10**9


def read_workbook(stream: BinaryIO, wanted: Collection[str], sheet: str | None) -> Table:
    """The table on `sheet`, or on the one visible sheet that has the `wanted` columns."""
    try:
        _check_size(stream)
        stream.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(stream)
        sheet = _choose_sheet(book, wanted) if sheet is None else sheet
        if sheet not in book.sheet_names:
            raise TableError(f"There is no sheet {sheet!r}, only {quoted(book.sheet_names)}.")
        rows = list(_rows(book, sheet))
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        problem = "is damaged, has a password, or is not a workbook"
        raise TableError(f"The file {problem} ({error}).") from None
    table, above = lay_out(rows[:HEAD_ROWS], wanted)
    rows = [row for row in rows if row[0] > above]
    tail = rows[-HEAD_ROWS:]
    rows[-HEAD_ROWS:] = tail[: split_notes(tail, table)]
    numbers, values = [number for number, _ in rows], np.array([row for _, row in rows], object)
    values[values == ""] = None
    pairs = zip(table.names, values.T, strict=False)
    columns = [Cells(name, cells, numbers, point_is_usual=False) for name, cells in pairs]
    place = ", ".join(filter(None, [f"sheet {sheet!r}", table.place]))
    return replace(table, chunks=lambda _: [columns] * bool(rows), place=place, head=())


def _rows(book: calamine.CalamineWorkbook, name: str) -> Iterator[Row]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    if sheet.start is None:
        return
    rows = ([_value(cell) for cell in row] for row in sheet.iter_rows(preserve_errors=True))
    left = sheet.start[1]
    tall = [(top, bottom, j - left) for (top, j), (bottom, right) in merged if j == right >= left]
    yield from filled_rows(_fill_down(rows, tall))


def _fill_down(
    rows: Iterator[list[Any]], merged: list[tuple[int, int, int]]
) -> Iterator[list[Any]]:
    """A cell that is merged from a top to a bottom row holds its value in all of them."""
    waiting = sorted(merged, reverse=True)
    above: list[Any] = []
    bottoms: dict[int, int] = {}
    for i, cells in enumerate(rows):
        for j, bottom in bottoms.items():
            if i <= bottom and j < len(cells):
                cells[j] = above[j]
        while waiting and waiting[-1][0] <= i:
            _, bottom, j = waiting.pop()
            bottoms[j] = bottom
        above = cells
        yield cells


def _value(cell: Any) -> Any:
    if isinstance(cell, bool):  # which would pass for 1 among numbers
        return str(cell).lower()
    return cell.value if isinstance(cell, calamine.CellError) else cell


def _choose_sheet(book: calamine.CalamineWorkbook, wanted: Collection[str]) -> str:
    usual = (calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible)
    names = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == usual]
    if len(names) == 1:
        return names[0]
    heads = {name: list(islice(_rows(book, name), HEAD_ROWS)) for name in names}
    found = {name: find_header(head, wanted)[1] for name, head in heads.items() if head}
    best = [name for name in found if found[name] == max(found.values())]
    if not best:
        raise TableError("The file is empty.")
    if len(best) > 1:
        raise TableError(f"The table could be on any of {quoted(best)}. Name one with --sheet.")
    return best[0]


def _check_size(stream: BinaryIO) -> None:
    """Calamine allocates the rectangle around a sheet's values, and aborts if it cannot."""
    if stream.read(2) != b"PK":
        return
    with zipfile.ZipFile(stream) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNZIPPED:
            raise TableError("The workbook unpacks to more than the limit of 2 GB. Save it as CSV.")
        for part in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            xml = archive.read(part)
            wide = set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', xml))
            letters = max(wide, key=lambda name: (len(name), name), default=b"Z").decode()
            width = sum((ord(letter) - 64) * 26**i for i, letter in enumerate(letters[::-1]))
            start = xml.rfind(b'<c r="', 0, max(xml.rfind(b"</c>"), 0))
            last = re.compile(rb'<c r="[A-Z]+(\d+)').match(xml, max(start, 0))
            if last and width * int(last[1]) > MAX_CELLS:
                raise TableError(
                    f"A sheet has values as far as column {letters} and row {int(last[1])}, past "
                    f"the limit of {MAX_CELLS:,} cells. Delete any stray cells, or save it as CSV."
                )
