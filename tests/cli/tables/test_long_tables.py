"""Long CSV files, whose later rows the header's reader never sees, whole and in chunks."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from mtritc._frames import Column, Schema
from mtritc._frames.cells import Spelling
from mtritc.cli.tables import table as table_module
from mtritc.cli.tables.examples import read_examples
from mtritc.cli.tables.files import Source, open_table
from mtritc.cli.tables.queries import Queries
from mtritc.cli.tables.roles import Roles
from mtritc.cli.tables.table import TableError

ROWS = 600
VALUES = dict.fromkeys(["", " ", "NA", "n/a", "?", "-", "nan"], np.nan)
VALUES |= {"007": 7, " 5": 5, "+5": 5, "5.": 5, "$5": 5, "(5)": -5, "５": 5, '"5"': 5, "5\0": 5}
VALUES |= {"9" * 25: 1e25, '"1,234.5"': 1234.5}
STRAYS = ["inf", "1e999", "true", "1_0", "0x1f", "1d3", "word", "#", "1,2", '"1,2"', "\n", '"5']


@pytest.fixture(autouse=True)
def short_chunks(monkeypatch):
    monkeypatch.setattr(table_module, "CHUNK_CELLS", 400)


def table():
    rng = np.random.default_rng(0)
    return [
        [f"s{i}", repr(rng.normal() * 10.0 ** (i % 40 - 20)), str(i % 7), f"{i / 8}", "ab"[i % 2]]
        for i in range(ROWS)
    ]


def whole(path):
    data = read_examples(Source(path), Roles(["y"]))
    return data.X.index, data.X["x"]


def streamed(path):
    with open_table(Source(path), ["x"]) as opened:
        chunks = list(Queries(opened, Spelling(), Schema((Column("number"),)), ["x"]))
    assert len(chunks) > 1
    return [row for chunk in chunks for row in chunk[0]], np.vstack([c[2] for c in chunks])[:, 0]


def write(path, lines, end="\n"):
    path.write_bytes(end.join(["name,x,k,y,kind", *lines]).encode())
    return path


@pytest.mark.parametrize("read", [whole, streamed])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", ["s{}", '"s, ""{}""\n\nand more"', '{}" pipe'])
def test_every_digit_and_row_number_is_kept(tmp_path, read, end, name):
    rows = [[name.format(i), *row[1:]] for i, row in enumerate(table())]
    numbers, x = read(write(tmp_path / "t.csv", map(",".join, rows), end))
    assert_array_equal(numbers, np.arange(2, ROWS + 2))
    assert_array_equal(x, [float(row[1]) for row in rows])


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    place=st.integers(0, ROWS - 1),
    cell=st.sampled_from([*VALUES, *STRAYS]),
    empty=st.lists(st.sampled_from(["", ",,,,", " ,\xa0,,,", ",,,,,,,"]), max_size=3),
    read=st.sampled_from([whole, streamed]),
)
def test_an_odd_cell_anywhere_is_read_or_placed(tmp_path, place, cell, empty, read):
    rows = table()
    expected = [VALUES.get(cell) if i == place else float(row[1]) for i, row in enumerate(rows)]
    rows[place][1] = cell
    lines = list(map(",".join, rows))
    path = write(tmp_path / "t.csv", [*lines[:place], *empty, *lines[place:], *empty * 100])
    if cell in VALUES:
        assert_array_equal(read(path)[1], expected)
    else:
        with pytest.raises(TableError, match=rf"Row {place + len(empty) + 2}\b"):
            read(path)


@pytest.mark.parametrize("read", [whole, streamed])
def test_a_point_among_decimal_commas_groups_thousands(tmp_path, read):
    path = tmp_path / "t.csv"
    path.write_text("x;y\n" + "0,5;1\n" * 3000 + "1.234;2\n")
    assert_array_equal(read(path)[1], [0.5] * 3000 + [1234])
