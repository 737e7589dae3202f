import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.io.arff import loadarff

from mtritc.datasets import read_arff

CLEAN = """@relation weather
@attribute 'air speed' numeric
@attribute sky {clear,'light rain'}
@attribute note string
@data
1.5,clear,dry
?,'light rain','50% wet, cold'
0,?,?
"""
EXPECTED = pd.DataFrame(
    {
        "air speed": [1.5, np.nan, 0],
        "sky": pd.Categorical(["clear", "light rain", None]),
        "note": ["dry", "50% wet, cold", None],
    }
)


@pytest.fixture
def read(tmp_path):
    def read(text, written="utf-8", **options):
        path = tmp_path / "table.arff"
        path.write_bytes(text.encode(written))
        return read_arff(path, **options)

    return read


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " % it's a comment\n\n% and another\n"),
        ("@relation weather", "\ufeff@RELATION\tthe weather"),
        ("@attribute ", "\t@Attribute\t"),
        ("numeric", "INTEGER"),
        ("numeric", "Real [0, 10]"),
        ("sky {clear,", "sky{ clear , "),
        ("'", '"'),
        ("1.5,clear,dry", " 1.5 ,\tclear , 'dry' "),
        ("1.5,clear,dry", "1.5\tclear\tdry"),
        ("1.5,clear,dry", "{0 1.5, 2 dry}"),
        ("0,?,?", "{ 1 ? , 2 ? }"),
    ],
)
def test_every_spelling_gives_the_same_table(read, old, new):
    assert_frame_equal(read(CLEAN.replace(old, new)), EXPECTED)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1.5,", "fast,", "line 6: 'fast' is not a number, but 'air speed'"),
        ("1.5,clear", "1.5,foggy", "line 6: a value is not among"),
        ("'light rain','50", "'50", "line 7: the row does not have one value for each"),
        ("0,?,?", "{7 1}", "line 8: the row does not have one value for each"),
        ("note", "sky", "line 4: an earlier attribute has this name"),
        ("string", "relational", "line 4: the type must be"),
        ("rain'}", "rain'" + ",a" * 60, "line 3: an attribute needs"),
        ("@data", "", "expected @relation"),
        (CLEAN, "", "expected @relation"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(read, old, new, message):
    with pytest.raises(ValueError, match=message):
        read(CLEAN.replace(old, new))


def test_quotes_in_a_name_are_unescaped(read):
    assert read(CLEAN.replace("air speed", r"it\'s 5\%")).columns[0] == "it's 5%"


def test_another_encoding_must_be_named(read):
    text = CLEAN.replace("note", "durée")
    with pytest.raises(ValueError, match="Name its encoding"):
        read(text, "cp1252")
    assert read(text, "cp1252", encoding="cp1252").columns[2] == "durée"


def test_a_header_alone_is_an_empty_table(read):
    assert read(CLEAN[: CLEAN.index("1.5")]).shape == (0, 3)


@pytest.mark.parametrize("name", ["scpf", "slump", "wq"])
def test_real_files_read_as_scipy_reads_them(real_data, name):
    path = real_data.FOLDER / f"{name}.arff"
    assert_array_equal(read_arff(path), pd.DataFrame(loadarff(path)[0]))


@pytest.mark.parametrize(
    ("declared", "cell", "moment"),
    [
        ("", "2001-04-03T12:12:12", "2001-04-03 12:12:12"),
        ("yy-MM-dd", "23-04-10", "2023-04-10"),
        ("'dd/MM/yy'", "03/04/62", "1962-04-03"),
        ("\"d MMM yyyy 'at' h:mm a\"", "'3 Apr 2700 at 1:05 PM'", "2700-04-03 13:05"),
        ('"yyyyMMdd HH:mm:ss.SSSZ"', "'20240131 02:00:00.250+0200'", "2024-01-31 00:00:00.25"),
    ],
)
def test_a_date_is_read_by_its_declared_format(read, declared, cell, moment):
    header = f"@relation r\n@attribute d DATE {declared}\n@data\n"
    assert_array_equal(read(f"{header}{cell}\n?").d, np.array([moment, "NaT"], "M8[us]"))
    with pytest.raises(ValueError, match="line 4: 'soon' is not a date of the format"):
        read(header + "soon")


def test_rows_may_have_weights(read):
    weighted = CLEAN.replace("1.5,clear,dry", "{0 1.5, 2 dry}, {2}").replace("?,?", "?,?,{0.5}")
    assert_frame_equal(read(weighted), EXPECTED)
    assert read(weighted).attrs == {"weights": (2, 1, 0.5)}
    assert read(CLEAN).attrs == {}
