"""A random table, written in any supported form, gives the model that its DataFrame gives."""

import csv
import datetime as dt
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import mtritc
from mtritc._frames import Schema
from mtritc.cli.tables.examples import read_examples
from mtritc.cli.tables.files import Source
from mtritc.cli.tables.roles import Roles

LABELS = ["A1", "A2", "Site 12", "forêt", "wet, cold", 'a "b"', "x;y", "土"]
MAKERS = {
    "real": lambda rng, n: (rng.normal(size=n) * 10.0 ** rng.integers(-1, 6)).round(4),
    "whole": lambda rng, n: rng.integers(-5, 5000, n).astype(float),
    "label": lambda rng, n: rng.choice(rng.choice(LABELS, 3), n),
    "date": lambda rng, n: np.datetime64("1948-05-25") + np.r_[0, rng.integers(15_000, size=n - 1)],
}


@st.composite
def tables(draw):
    """The first row has no gap, and shows the order of a date and the decimal mark."""
    rng, n = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(12, 150))
    kinds = draw(st.lists(st.sampled_from(list(MAKERS)), min_size=1, max_size=4))
    X = pd.DataFrame({f"{kind}{j}": MAKERS[kind](rng, n) for j, kind in enumerate(kinds)})
    gaps = rng.random(X.shape) < draw(st.sampled_from([0, 0.1]))
    gaps[0] = False
    return X.mask(gaps).assign(y=rng.integers(999, size=n) + 0.25, z=MAKERS["real"](rng, n))


def write_text(table, path, draw):
    def choose(*options):
        return draw(st.sampled_from(options))

    mark, gap, grouped = choose(".", ","), choose("", "NA", "#N/A"), choose("", ",")
    marks = str.maketrans(".,", ",." if mark == "," else ".,")
    day = choose("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%d %b %Y")
    units = {name: choose("{}", "{}", "{} mg", "{}%", "${}") for name in table}

    def spell(name, cell):
        if pd.isna(cell):
            return gap
        if isinstance(cell, float):
            return units[name].format(f"{cell:{grouped}}".removesuffix(".0").translate(marks))
        return f"{cell:{day}}" if isinstance(cell, dt.date) else cell

    rows = [[spell(*pair) for pair in row.items()] for row in table.to_dict("records")]
    total = [spell(n, round(c.sum(), 4)) if c.dtype == float else "" for n, c in table.items()]
    above, below = choose([], [["Survey"], []]), choose([], [total], [[], ["Source: the lab"]])
    with choose(open, gzip.open)(
        path, "wt", encoding=choose("utf-8", "utf-8-sig", "utf-16"), newline=""
    ) as stream:
        csv.writer(
            stream,
            delimiter=choose(*",;\t|"),
            quoting=choose(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
            lineterminator=choose("\n", "\r\n"),
        ).writerows([*above, list(table), *rows, *below])


def write_arff(table, path, draw):
    kinds = {"f": "numeric", "M": "date dd/MM/yyyy", "O": "string"}
    header = "".join(f"@attribute {name} {kinds[c.dtype.kind]}\n" for name, c in table.items())
    rows = table.to_csv(header=False, index=False, na_rep="?", date_format="%d/%m/%Y", sep="\t")
    cells = csv.reader(rows.splitlines(), delimiter="\t")
    lines = (",".join(cell if cell == "?" else f"'{cell}'" for cell in row) for row in cells)
    path.write_text(f"@relation r\n{header}@data\n" + "\n".join(lines), encoding="utf-8")


WRITERS = {
    "csv": write_text,
    "arff": write_arff,
    "xlsx": lambda table, path, draw: table.to_excel(path, index=draw(st.booleans())),
    "parquet": lambda table, path, draw: table.to_parquet(path, index=draw(st.booleans())),
}


def round_trip(folder, table, data):
    suffix = data.draw(st.sampled_from(["csv"] * 4 + list(WRITERS)))
    WRITERS[suffix](table, folder / f"t.{suffix}", data.draw)
    roles = data.draw(st.sampled_from([Roles(["y,z"]), Roles(last=2)]))
    return read_examples(Source(folder / f"t.{suffix}"), roles)


@pytest.mark.slow
@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(tables(), st.data())
def test_a_file_gives_the_values_that_were_written(tmp_path, table, data):
    found = round_trip(tmp_path, table, data)
    for name, column in found.X.join(found.Y).items():
        assert column.dropna().tolist() == table[name].dropna().tolist()
    X = table.iloc[:, :-2]
    assert_array_equal(Schema.learn(found.X).read(found.X), Schema.learn(X).read(X))


@pytest.mark.slow
@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(tables(), st.data())
def test_a_file_gives_the_same_model_as_its_dataframe(tmp_path, table, data):
    X, Y, found = table.iloc[:30, :-2], table.iloc[:30, -2:], round_trip(tmp_path, table[:30], data)
    expected = mtritc.AutoMTR().fit(X, Y).predict(X)
    assert_array_equal(mtritc.AutoMTR().fit(found.X, found.Y).predict(X), expected)
