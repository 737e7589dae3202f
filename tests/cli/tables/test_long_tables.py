"""Plain lines of a long CSV file take a quicker way. A quote early on closes it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from mtritc.cli.tables import table as table_module
from mtritc.cli.tables.cells import TableError
from mtritc.cli.tables.examples import read_examples
from mtritc.cli.tables.files import Source
from mtritc.cli.tables.roles import Roles

ROWS = 600
CELLS = [
    "",
    " ",
    "NA",
    "n/a",
    "?",
    "-",
    "nan",
    "inf",
    "1e999",
    "true",
    "007",
    " 5",
    "+5",
    "5.",
    "1_0",
]
CELLS += ["0x1f", "1d3", "$5", "(5)", "５", "word", "Total", "9" * 25, "1,2", "\0", "\r", "\n", "#"]
LINES = ["", ",,,,", " ,\xa0,,,", "1,2", "Total,1,2,3,a"]


@pytest.fixture(autouse=True)
def short_chunks(monkeypatch):
    monkeypatch.setattr(table_module, "CHUNK_CELLS", 400)


def table():
    rng = np.random.default_rng(0)
    return [
        [f"s{i}", repr(rng.normal() * 10.0 ** (i % 40 - 20)), str(i % 7), f"{i / 8}", "ab"[i % 2]]
        for i in range(ROWS)
    ]


def read(path, lines, end="\n", **roles):
    path.write_bytes(end.join(["name,x,k,y,kind", *lines]).encode())
    try:
        return read_examples(Source(path), Roles(["y"], **roles))
    except TableError as error:
        return str(error)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_every_digit_and_row_number_is_kept(tmp_path, end):
    rows = table()
    found = read(tmp_path / "t.csv", map(",".join, rows), end, categories=["k"])
    assert found.ids == ["name"]
    assert_array_equal(found.X.index, np.arange(2, ROWS + 2))
    assert_array_equal(found.X["x"], [float(row[1]) for row in rows])
    assert_array_equal(found.X["k"], [row[2] for row in rows])
    assert_array_equal(found.Y["y"], np.arange(ROWS) / 8)


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    cells=st.lists(
        st.tuples(st.integers(121, ROWS - 1), st.integers(0, 4), st.sampled_from(CELLS)), max_size=2
    ),
    line=st.none() | st.tuples(st.integers(121, ROWS), st.sampled_from(LINES)),
    empty_below=st.sampled_from([0, 1, 300]),
)
def test_odd_cells_and_lines_are_judged_alike(tmp_path, cells, line, empty_below):
    rows = table()
    for i, j, cell in cells:
        rows[i][j] = cell
    lines = list(map(",".join, rows))
    if line is not None:
        lines.insert(*line)
    lines += [""] * empty_below
    quick = read(tmp_path / "t.csv", lines)
    lines[120] = lines[120].replace("s120", '"s120"')
    careful = read(tmp_path / "t.csv", lines)
    if isinstance(careful, str):
        assert quick == careful
    else:
        pd.testing.assert_frame_equal(quick.X, careful.X, check_exact=True)
        pd.testing.assert_frame_equal(quick.Y, careful.Y, check_exact=True)
