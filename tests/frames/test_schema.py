"""What one column's cells are taken for, and the values that they give."""

import datetime as dt
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mtritc._frames import Schema
from mtritc._frames.cells import TableWarning

NAN = np.nan


def frame(cells, name="x"):
    return pd.DataFrame({name: cells.split("|") if isinstance(cells, str) else cells})


def read(cells, new=None):
    schema = Schema.learn(frame(cells))
    return schema.columns[0].kind, schema.read(frame(cells if new is None else new))[:, 0]


def seconds(moments):
    return (np.array(moments.split("|"), "M8[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("6,55|1.234,5|NA", [6.55, 1234.5, NAN]),
        ("1 234,5|−2|1e3|5-", [1234.5, -2, 1000, -5]),
        ("1.5 × 10³|2x10^-2|1.0D+03", [1500, 0.02, 1000]),
        ("232mg|167 mg|0", [232, 167, 0]),
        ("1.5 kg/m3|2 kg/m3", [1.5, 2]),
        ("3 m s-1|4 m s-1", [3, 4]),
        ("-3°C|21.5°C", [-3, 21.5]),
        ("12%|-3,5 %", [12, -3.5]),
        ("EUR 232.50|EUR -7.25|EUR 1,000.00", [232.5, -7.25, 1000]),
        ("12 kr.|7 kr.", [12, 7]),
        ("R$ 12|R$ 7", [12, 7]),
        ("12 €/h|7 €/h", [12, 7]),
        ("5/min|7/min", [5, 7]),
        (" $ -   | $ 167.00 | $ (1,200.50)|-$3|($4)|5", [0, 167, -1200.5, -3, -4, 5]),
        ("TRUE|false|", [1, 0, NAN]),
        ("23:12|39:48", [23 * 60 + 12, 39 * 60 + 48]),
        ("1:02.5|0:59", [62.5, 59]),
        ("59:30|1:02:15", [3570, 3735]),
        ("08:30|1:15 PM|12:00 am", [30600, 47700, 0]),
        ("11am|12 PM|1 p.m.", [39600, 43200, 46800]),
        ("154 pm|120 pm", [154, 120]),
        ("1 day|2 days|7 days", [1, 2, 7]),
        ([10**20, 10**21], [1e20, 1e21]),
        ("5 mg|10 mg|0|5 mg|10 mg|0", [5, 10, 0, 5, 10, 0]),
        ("CHF 1'200|CHF 950", [1200, 950]),
        ("5*|3*", [5, 3]),
        ("36:00:00|1 days 02:00:00", [129600, 93600]),
        ([dt.time(8, 30), None, dt.time(0, 0, 1, 500000)], [30600, NAN, 1.5]),
    ],
)
def test_numbers(cells, values):
    kind, found = read(cells)
    assert kind == "number"
    assert_array_equal(found, values)


@pytest.mark.parametrize(
    ("cells", "moments"),
    [
        ("2024-01-31|2024-02-01T03:00:00+02:00|", "2024-01-31|2024-02-01T01:00|NaT"),
        ("2700-01-01|9999-12-31", "2700-01-01|9999-12-31"),
        ([dt.date(2700, 1, 1), dt.date(9999, 12, 31)], "2700-01-01|9999-12-31"),
        (np.array(["2700-01-01", "9999-12-31"], "M8[s]"), "2700-01-01|9999-12-31"),
        (pd.PeriodIndex(["2024Q1", None, "2700Q3"], freq="Q"), "2024-01-01|NaT|2700-07-01"),
        ("2024Q1|2024-Q3", "2024-01-01|2024-07-01"),
        ("2024 Q1|Q3 2024", "2024-01-01|2024-07-01"),
        ("03/2024|2024/04|2024M05|2011-12", "2024-03-01|2024-04-01|2024-05-01|2011-12-01"),
        ("2024. 01. 31.|2024년 2월 1일|2024年3月", "2024-01-31|2024-02-01|2024-03-01"),
        ("2024-01|Mar 2024", "2024-01-01|2024-03-01"),
        ("10/05/48|06/26/94|01/02/03", "1948-10-05|1994-06-26|2003-01-02"),
        ("5-Jan-48|7-Feb-61", "1948-01-05|1961-02-07"),
        ("99/04/10|01/12/01", "1999-04-10|2001-12-01"),
        ("15/01/24|02/03/23", "2024-01-15|2023-03-02"),
        ("01.02.2024 13:30|03.04.2024 00:00", "2024-02-01T13:30|2024-04-03"),
        ("Tuesday, March 5th, 2024 1:30 PM|31JAN2024", "2024-03-05T13:30|2024-01-31"),
    ],
)
def test_dates(cells, moments):
    kind, found = read(cells)
    assert kind == "date"
    assert_array_equal(found, seconds(moments))


@pytest.mark.parametrize(
    "labels",
    [
        "A1|A2|A3",
        "s17|s18",
        "Site 12|Site 13",
        "Lot-1|Lot-2",
        "No. 1|No. 2",
        "#1|#2",
        "1A|1B|2A|2B",
        "1st|2nd|3rd|4th|5th|6th|7th",
        "4WD|FWD",
        "007A|008A",
        "E11.9|I10.1|J45.0",
        "<18|18-25|26-35|>65",
        "1 low|2 medium|3 high",
        "20-20-20|15-30-15",
        "1:1|1:2|2:1",
        "1/2|1/4",
        "12.png|13.png",
        "None|Low|High",
        "Na|K|Ca",
        "XL|2XL|3XL",
        "5 mg|10 mg|placebo",
        "30 min|1 h|2 h",
        "304|304L|316L",
        "10%|20%|control",
        "<=50K|>50K",
        "v1.1|v1.2|v1.10",
        "1:10|1:20|1:100",
        "08:00-09:00|09:00-10:00",
        "2009-10|2010-11|2011-12|2012-13",
    ],
)
def test_labels_stay_labels(labels):
    (column,) = Schema.learn(frame(f"{labels}|{labels}")).columns
    assert column.labels == tuple(sorted(labels.split("|")))


@pytest.mark.parametrize(
    ("cells", "new", "message"),
    [
        ("1,234|5", None, "could be 1234 or 1.234"),
        ("ND|ND|ND|ND|0.5|0.7", None, "'ND' in column 'x', row 0, which is not a number"),
        ("<0.1|<0.1|<0.1|0.5", None, "is a limit"),
        ("5.2 ± 0.3|6.1 +/- 0.2|7.0(3)", None, "its uncertainty"),
        ("5k|7k|900", None, "'900' .* lacks the others' unit 'k'"),
        ("250mg|500mg|1g", None, "'1g' .* another unit"),
        ("5mg|10mg|ND", None, "'ND' .* not a number"),
        ("5mg|10mg|5mg|10mg|ND", None, "'ND' .* not a number"),
        ("5|10|ND|5|10|ND", None, "'ND' .* not a number"),
        ("1 m|2 mm|3 mm", None, "'1 m' .* another unit"),
        ("1.5|2.5|10³", None, "not a number"),
        ("5 mM|7 mM|9 mm", None, "'9 mm' .* another unit"),
        ("EUR 1.50|EUR 2.50|USD 3.50|USD 4.50", None, "'USD 3.50' .* another unit"),
        ("23/04/10|22/12/01|24/03/27", None, "another order"),
        ("22/03/01|23/04/01|24/05/01", None, "another order"),
        ("12:30|12:30:15", None, "hours and minutes, or minutes and seconds"),
        ("2024-01-31|2024-02-01", [20240131], "'20240131' in column 'x', row 0, .* not a date"),
        ("2024-01-31|2024-02-01", ["12:30"], "not a date"),
        ([1.0, 2.0], pd.to_datetime(["2024-01-31"]), "not a number"),
        ([1.0, 2.0], pd.to_timedelta(["1h"]), "not a number"),
        ("23:12|39:48", [23.2], "not a time"),
        ("5 kg|6 kg", "5 g", "another unit"),
    ],
)
def test_what_is_uncertain_is_refused(cells, new, message):
    with pytest.raises(ValueError, match=message):
        read(cells, new)


@pytest.mark.parametrize(
    ("cells", "new", "values"),
    [
        ("232mg|167mg", [5, 6.5], [5, 6.5]),
        ("6,55|7,5", "2.320", [2320]),
        ("6,55|7,5", "2.320|0.5", [2.32, 0.5]),
        ("23:12|39:48", "10:30", [630]),
        (pd.to_datetime(["1950-01-31", "1990-01-31"]), "5 Jan 48|", seconds("1948-01-05|NaT")),
        (pd.to_datetime(["2024-01-31"]), [NAN], [NAN]),
        ("31/01/2024|01/02/2024", "03/04/2024", seconds("2024-04-03")),
        (pd.Categorical(["01", "02"]), [2, 1], [1, 0]),
        ("Bog|Meadow|Bog|Meadow", "MEADOW| bog|fen|", [1, 0, -1, NAN]),
        (pd.Categorical(["AA", "Aa", "b"]), "Aa|aa|B", [1, -1, 2]),
    ],
)
def test_new_rows_are_held_to_what_was_learned(cells, new, values):
    assert_array_equal(read(cells, new)[1], values)


def test_another_column_shows_the_order_of_a_date():
    table = pd.DataFrame({"start": ["01/02/2023", "01/03/2023"], "end": ["25/04/2023", None]})
    assert_allclose(Schema.learn(table).read(table)[:, 0], seconds("2023-02-01|2023-03-01"))


def test_one_row_is_read_as_it_is_among_others():
    noon = pd.to_datetime(["2024-01-31 12:00", None])
    table = pd.DataFrame(
        {
            "float": np.array([0.5, NAN], np.float32),
            "nullable": pd.array([3, None], "Int64"),
            "truth": [True, False],
            "code": pd.Categorical([7, None]),
            "date": noon,
            "zoned": noon.tz_localize("Asia/Tokyo"),
            "span": pd.to_timedelta(["90s", None]),
            "word": ["bog", None],
        }
    )
    utc, tokyo = seconds("2024-01-31T12:00|2024-01-31T03:00")
    expected = [[0.5, 3, 1, 0, utc, tokyo, 90, 0], [NAN, NAN, 0, NAN, NAN, NAN, NAN, NAN]]
    schema = Schema.learn(table)
    assert_array_equal(schema.read(table), expected)
    assert_array_equal([schema.read(table.iloc[[i]])[0] for i in range(2)], expected)


def test_codes_that_differ_in_case_stay_apart():
    with pytest.warns(TableWarning, match="'Aa' and 'AA' are two labels in column 'x'"):
        assert_array_equal(read("AA|Aa|aa|AA")[1], [0, 1, 2, 0])


def test_mostly_new_labels_give_a_warning():
    with pytest.warns(TableWarning, match="Most labels in column 'x' are new, such as 'F'"):
        read("female|male|male", "F|M|male")


def test_an_empty_column_is_ignored_whatever_it_holds_later():
    with pytest.warns(TableWarning, match="empty"):
        assert_array_equal(read([NAN, NAN], "word|3")[1], [NAN, NAN])


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *((name, range(1, 61)) for name in ["SampleID", "No.", "sample_no", "Nr", "#", "NO"]),
        *((name, range(1, 61)) for name in ["Proben-Nr.", "N°", "Order_No", "customerid"]),
        ("name", [f"s{i}" for i in range(10_000)]),
        ("patient id", np.random.default_rng(0).permutation(10**5)[:60]),
        ("name", [f"s{min(i, 57)}" for i in range(60)]),
    ],
)
def test_identifiers(name, cells):
    with pytest.warns(TableWarning, match="identifiers and no features"):
        schema = Schema.learn(frame(cells, name))
    assert (schema.columns[0].kind, schema.columns[0].labels) == ("identifier", ())
    assert np.isnan(schema.read(frame(cells, name))).all()


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        *((n, range(1, 61), "number") for n in ["day", "dose", "acid", "Day No.", "atomic number"]),
        ("NO", np.random.default_rng(0).permutation(900)[:60], "number"),
        ("ID", np.linspace(1, 2, 60), "number"),
        ("site", [f"s{i // 2}" for i in range(10_000)], "label"),
    ],
)
def test_no_identifiers(name, cells, kind):
    with warnings.catch_warnings(action="error"):
        (column,) = Schema.learn(frame(cells, name)).columns
    assert (column.kind, len(column.labels)) == (kind, 5000 * (kind == "label"))
