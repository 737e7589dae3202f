"""One small table, saved in many ways, must give the values that are written out here."""

import datetime as dt
import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mtritc._frames import Column, Schema
from mtritc._frames.cells import Spelling
from mtritc.cli.tables import table as table_module
from mtritc.cli.tables.examples import read_examples
from mtritc.cli.tables.files import Source, open_table
from mtritc.cli.tables.queries import Queries
from mtritc.cli.tables.roles import Roles
from mtritc.cli.tables.table import TableError

CLEAN = """\
day,use,depth,Cd,Co
2024-01-15,Forêt,1.5,1.74,9
2024-02-01,Meadow,1234.5,-1.25,10
2024-03-04,Forêt,,2.5,11
2024-03-25,Meadow,0.125,3,12
"""
EXPECTED = pd.DataFrame(
    {
        "day": np.array(["2024-01-15", "2024-02-01", "2024-03-04", "2024-03-25"], "datetime64[us]"),
        "use": pd.Categorical(["Forêt", "Meadow", "Forêt", "Meadow"]),
        "depth": [1.5, 1234.5, np.nan, 0.125],
        "Cd": [1.74, -1.25, 2.5, 3],
        "Co": [9.0, 10, 11, 12],
    }
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
BY_NAME, BY_PLACE = Roles(["Cd,Co"]), Roles(last=2)


def dated(pattern):
    lines = CLEAN.splitlines()
    rows = [
        f"{day:{pattern}}{line[10:]}" for day, line in zip(EXPECTED.day, lines[1:], strict=True)
    ]
    return "\n".join([lines[0], *rows])


@pytest.fixture
def read(tmp_path):
    def read(content, roles=BY_NAME, name="table.csv", sheet=None, encoding=None, **spelling):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_examples(Source(tmp_path / name, sheet, encoding, Spelling(**spelling)), roles)

    return read


def assert_expected(data):
    pd.testing.assert_frame_equal(data.X.join(data.Y).reset_index(drop=True), EXPECTED)


SAME = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "tabs": CLEAN.replace(",", "\t"),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\u202f234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "separator line": "sep=;\n" + GERMAN,
    "title": "Survey, spring\n\nExported,today\n" + CLEAN,
    "padded title": "Survey;;;;\n;;;;\n" + GERMAN,
    "empty rows": CLEAN.replace("9\n", "9\n\n  \n,,,,\n") + ",,,,\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "pandas index": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "NA": CLEAN.replace(",,", ",NA,"),
    "dash": CLEAN.replace(",,", ",-,"),
    "minus sign": CLEAN.replace("-1.25", "−1.25"),
    "brackets": CLEAN.replace("-1.25", "(1.25)"),
    "letter case": CLEAN.replace("Meadow,0", "MEADOW,0"),
    "separate accent": CLEAN.replace("Forêt,,", "Fore\u0302t,,"),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "dotted dates": dated("%d.%m.%Y"),
    "month names": dated("%d-%b-%Y"),
    "two-digit years and month names": dated("%d-%b-%y"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "all quoted": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
    "units row": CLEAN.replace("Co\n", "Co\n,,m,mg/kg,ppm\n"),
    "one unit": CLEAN.replace("Co\n", "Co\n,,,,ppm\n"),
    "no dimensions": CLEAN.replace("Co\n", "Co\n,,-,-,-\n"),
    "R's row names": "".join(f"{i}," * (i > 0) + s + "\n" for i, s in enumerate(CLEAN.split())),
    "R's write.table": "".join(
        f'"{i}" ' * (i > 0) + line.replace(",,", ",NA,").replace(",", " ") + "\n"
        for i, line in enumerate(CLEAN.split())
    ),
    "a note below": CLEAN + "\nMeasured by the lab, in 2024\n* estimated\n",
    "a padded note right below": CLEAN + "Source: the lab,,,,\n",
    "totals": CLEAN + "Summe,,1236.125,5.99,42",
    "totals without a label": CLEAN + ",,,5.99,42",
    "totals first": CLEAN.replace("Co\n", "Co\n合計,,1236.125,5.99,42\n"),
    "a unit": CLEAN.replace("1.5,", "1.5 m,").replace("4.5,", "4.5m,").replace("125,", "125 m,"),
    "a target's unit": "\n".join(s + "%" * (i > 0) for i, s in enumerate(CLEAN.split())),
    "time zone": dated("%Y-%m-%dT02:00:00+02:00"),
}


@pytest.mark.parametrize("roles", [BY_NAME, BY_PLACE], ids=["by name", "by place"])
@pytest.mark.parametrize("way", SAME)
def test_a_csv_saved_another_way_gives_the_same_table(read, way, roles):
    assert_expected(read(SAME[way], roles))


REFUSED = {
    "stray word": (CLEAN.replace("1234.5", "deep"), "Row 3, column 'depth': 'deep' is not a num"),
    "stray target": (CLEAN.replace("2.5", "n.d"), "Row 4, column 'Cd': 'n.d' .* --missing"),
    "detection limits": ("x,Cd,Co\n<0.5,1,2\n<0.5,2,3\n<1,3,4\n2,4,5", "Row 2.* '<0.5'.* --limits"),
    "uncertainty": (CLEAN.replace("1.5", "1.5 ± 0.1"), "Row 2.* Give --drop-uncertainty"),
    "two units": ("x,Cd,Co\n5 kg,1,2\n6 kg,2,3\n5 g,3,4", "Row 4.* '5 g' is in another unit"),
    "some percentages": ("x,Cd,Co\n5%,1,2\n6%,2,3\n0.1,3,4", "Row 4.* lacks the others' unit"),
    "year first": (dated("%y/%m/%d"), "Row 2.* Give --dates dmy or --dates ymd"),
    "a comma too many in each row": ("n,x,Cd,Co\na,1,5,2,3\nb,2,5,3,4", "Row 2.* has 5 fields"),
    "a quote that swallows a row": (
        CLEAN.replace("Meadow,1", '"Meadow,1').replace("Forêt,,", '"Forêt",,'),
        "Row 3 has a stray or unclosed quote",
    ),
    "two currencies": ("x,Cd,Co\n$5,1,2\n6 €,2,3", "Row 3, column 'x': '6 €' is in another"),
    "underscore": (CLEAN.replace("1234.5", "1_2"), "'1_2' is not a number"),
    "infinity": (
        CLEAN.replace("1234.5", "1e999"),
        "Row 3, column 'depth': '(inf|1e999)' is not a fin",
    ),
    "both marks": (CLEAN.replace("1234.5", '"12,5"'), "'12,5' .* decimal mark here is '.'"),
    "comma in doubt": ('x,Cd,Co\n"1,234",1,2\n5,2,3', "could be 1234 or 1.234. Give --decimal"),
    "point in doubt": ("x;Cd;Co\n1.234;1;2\n5;2;3", "could be 1.234 or 1234. Give --decimal"),
    "date in doubt": ("x,Cd,Co\n01/02/2024,1,2\n03/04/2024,2,3", "Row 2.* Give --dates"),
    "no such date": (CLEAN.replace("02-01", "13-01"), "Row 3, column 'day'.* of the calendar"),
    "code in doubt": ("x,Cd,Co\nAa,1,2\nAa,2,3\nAA,3,4", "'AA' may or may not be the same as 'Aa'"),
    "short row": (CLEAN[:-4], "Row 5, .* has 4 fields, but the header has 5"),
    "long row": (CLEAN.replace("1234.5", "1,234.5"), "Row 3, .* has 6 fields"),
    "open quote": (CLEAN.replace("Meadow,0", '"Meadow,0'), "Row 5 has a stray or unclosed quote"),
    "one name twice": (CLEAN.replace("day", "depth"), "Columns 1 and 3 are both named 'depth'"),
    "no name": (CLEAN.replace("depth", ""), "Column 3 has values but no name"),
    "no target": (CLEAN.replace("Co", "Cu"), "no column 'Co'. The file has 'day', 'use'"),
    "no rows": (CLEAN.splitlines()[0], "no rows below the header"),
    "empty": ("", "table.csv: The file is empty"),
    "another encoding": (CLEAN.encode("cp1252"), "not utf-8 text.* --encoding cp1252"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-12], "cut short"),
    "cut workbook": (b"PK\x03\x04" + bytes(40), "damaged"),
    "endless line": ("a" * 10**7, "longer than the limit"),
}


@pytest.mark.parametrize("way", REFUSED)
def test_what_cannot_be_read_for_sure_is_refused_with_its_cause(read, way):
    content, message = REFUSED[way]
    with pytest.raises(TableError, match=message) as refusal:
        read(content)
    assert ("--categories" in str(refusal.value)) == (way == "code in doubt")


def test_options_settle_what_is_ambiguous(read):
    assert_expected(read(CLEAN.encode("cp1252"), encoding="cp1252"))
    assert_expected(read(CLEAN.replace(",", "\t").encode("utf-16"), encoding="utf-16"))
    assert read(REFUSED["point in doubt"][0], decimal=",").X.x.tolist() == [1234, 5]
    assert read(REFUSED["date in doubt"][0], order="mdy").X.x.dt.month.tolist() == [1, 3]
    assert_expected(read(REFUSED["year first"][0], order="ymd"))
    assert_expected(read(REFUSED["uncertainty"][0], drop_uncertainty=True))
    assert_expected(read(CLEAN.replace(",,", ",n.d.,"), missing=("N.D.",)))
    assert_expected(read(CLEAN.replace(",,", ",-999.0,"), missing=("-999",)))
    for way, below in {"half": 0.25, "zero": 0, "limit": 0.5}.items():
        assert read("x,Cd,Co\n<0.5,1,2\n>9,2,3\n2,4,5", limits=way).X.x.tolist() == [below, 9, 2]
    assert_expected(read(CLEAN.replace(",,", ",< 0.1,"), limits="missing"))
    literal = Roles(["Cd,Co"], categories=["x"])
    assert read(REFUSED["code in doubt"][0], literal).X.x.tolist() == ["Aa", "Aa", "AA"]


def test_full_width_digits_tell_the_decimal_mark(read):
    assert read("x;Cd;Co\n１．９１;1;2\n5;2;3").X.x.tolist() == [1.91, 5]


def test_a_file_without_a_header_loses_no_row_to_it(read):
    with pytest.raises(TableError, match="Add a row of column names"):
        read("1,2,3\n4,5,6\n7,8,9", BY_PLACE)


def test_roles(read):
    table = 'name,n,note,void,"a, b",y\nann,1,x,,1,2\nbo,2,y,,2,\ncy,1,z,,,\ndi,2,z,,4,5'
    data = read(table, Roles(["a, b", "Y"], ignore=["note"], categories=["n"]))
    assert (data.ids, data.empty, data.skipped) == (["name"], ["void"], 1)
    assert data.X.to_dict("list") == {"n": ["1", "2", "2"]}
    assert_array_equal(data.Y, [[1, 2], [2, np.nan], [4, 5]])


def test_row_numbers_are_no_feature_but_an_inner_diameter_is(read):
    data = read("Pipe_ID,ID,Cd,Co\n1,2.5,1,2\n2,3.5,2,3\n3,4,3,4")
    assert (data.ids, list(data.X)) == (["Pipe_ID"], ["ID"])


def test_an_identifier_may_have_a_gap_but_a_few_remarks_are_none(read):
    rows = [f"s{i},{i},{'' if i > 2 else 'abc'[i]},{i},1" for i in range(8)]
    data = read("\n".join(["sample,id,remark,Cd,Co", *rows, ",,,9,2"]))
    assert (data.ids, list(data.X)) == (["sample", "id"], ["remark"])


def test_names_that_differ_only_in_case_stay_apart(read):
    assert read("CO,Cd,Co\n1,2,3\n4,5,6").Y.Co.tolist() == [3, 6]


def write_book(path, *, top=1, left=1, second=None):
    book = openpyxl.Workbook()
    rows = EXPECTED.astype(object).where(EXPECTED.notna(), None).to_numpy().tolist()
    for i, row in enumerate([list(EXPECTED), *rows]):
        for j, value in enumerate(row):
            book.active.cell(top + i, left + j, value)
    if second:
        book.create_sheet("Other", 0).append(second)
    book.save(path)
    return book


def test_a_workbook_is_searched_for_its_table(read, tmp_path):
    write_book(tmp_path / "b.xlsx", top=3, left=2, second=["Notes"])
    data = read(None, name="b.xlsx")
    assert_expected(data)
    assert list(data.X.index) == [4, 5, 6, 7]

    write_book(tmp_path / "b.xlsx", second=["x", "Cd", "Co"])
    with pytest.raises(TableError, match=r"any of 'Other', 'Sheet'.* --sheet"):
        read(None, name="b.xlsx")
    assert_expected(read(None, name="b.xlsx", sheet="Sheet"))


@pytest.mark.parametrize("cell", ["#DIV/0!", True, dt.date(2024, 5, 1)])
def test_a_stray_cell_in_a_workbook_is_not_taken_for_a_number(read, tmp_path, cell):
    book = write_book(tmp_path / "b.xlsx")
    book.active["C3"] = cell
    book.save(tmp_path / "b.xlsx")
    with pytest.raises(TableError, match="Row 3, column 'depth'"):
        read(None, name="b.xlsx")


def test_a_merged_cell_holds_its_value_in_each_row(read, tmp_path):
    book = write_book(tmp_path / "b.xlsx", top=2, left=3)
    book.active.merge_cells("D3:D5")
    book.save(tmp_path / "b.xlsx")
    assert read(None, name="b.xlsx").X.use.tolist() == ["Forêt"] * 3 + ["Meadow"]


def test_a_cell_in_the_far_corner_is_refused_before_the_sheet_is_allocated(read, tmp_path):
    book = write_book(tmp_path / "b.xlsx")
    book.active["XFD1048576"] = 1
    book.save(tmp_path / "b.xlsx")
    with pytest.raises(TableError, match="column XFD and row 1048576"):
        read(None, name="b.xlsx")


def test_a_zip_that_is_no_workbook(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("table.csv", CLEAN)
    with pytest.raises(TableError, match="not a workbook"):
        read(None, name="t.zip")


def test_parquet_keeps_its_categories_and_its_index(read, tmp_path):
    EXPECTED.set_axis([7, 3, 9, 4]).to_parquet(tmp_path / "t.parquet")
    assert_expected(read(None, BY_PLACE, "t.parquet"))
    with pytest.raises(TableError, match="cut short"):
        read((tmp_path / "t.parquet").read_bytes()[:-9])


def test_arff_keeps_its_nominal_attributes(read):
    header = "@relation r\n@attribute n {1,2}\n@attribute Cd real\n@attribute Co real\n@data\n"
    data = read(header + "1,0.5,?\n2,1.5,3\n?,2,4", name="t.ARFF")
    assert data.X.n.cat.codes.tolist() == [0, 1, -1]
    assert_array_equal(data.Y, [[0.5, np.nan], [1.5, 3], [2, 4]])


def test_arff_dates_weights_and_gzip(read):
    header = "@relation r\n@attribute d date yy-MM-dd\n@attribute Cd real\n@attribute Co real\n"
    rows = "@data\n23-04-10,1,2,{0.5}\n22-12-01,2,3\n"
    data = read(gzip.compress((header + rows).encode()), name="t.arff.gz")
    assert data.X.d.tolist() == [dt.datetime(2023, 4, 10), dt.datetime(2022, 12, 1)]
    assert data.weights.tolist() == [0.5, 1]


def test_parquet_keeps_its_declared_types_and_a_named_index_is_no_column(read, tmp_path):
    frame = pd.DataFrame(
        {
            "zone": pd.Categorical([10, 20, 10]),
            "day": [dt.date(2700, 1, 2), None, dt.date(1900, 3, 4)],
            "month": pd.period_range("2024-01", periods=3, freq="M"),
            "Cd": [1.0, 2, 4],
            "Co": [3.0, 1, 2],
        },
        index=pd.Index([7.5, 3, 9], name="position"),
    )
    frame.to_parquet(tmp_path / "t.parquet")
    data = read(None, BY_PLACE, "t.parquet")
    assert (list(data.X), list(data.Y), data.ids) == (list(frame)[:3], ["Cd", "Co"], ["position"])
    assert data.X.zone.tolist() == ["10", "20", "10"]
    assert data.X.day.dt.year.dropna().tolist() == [2700, 1900]
    assert data.X.month.dt.month.tolist() == [1, 2, 3]


def test_the_last_columns_are_counted_without_the_time_and_the_weights(read):
    data = read("x,Cd,Co,t,w\n1,5,2,2020,1\n4,3,9,2021,0.5", Roles(last=2, time="t", weights="w"))
    assert (list(data.X), list(data.Y)) == (["x", "t"], ["Cd", "Co"])
    assert (data.times.tolist(), data.weights.tolist()) == ([2020, 2021], [1, 0.5])
    with pytest.raises(TableError, match="Row 3, column 'w': a weight must be 0 or more"):
        read("x,Cd,Co,w\n1,5,2,1\n4,3,9,-1", Roles(last=2, weights="w"))


def test_a_running_number_is_not_among_the_last_columns(read):
    data = read("x,Cd,Co,No.\n1,5,2,1\n4,3,9,2\n2,7,7,3", BY_PLACE)
    assert (list(data.Y), data.ids) == (["Cd", "Co"], ["No."])


def test_what_is_left_out_is_named(read):
    data = read(SAME["units row"] + "Total,,1236.125,5.99,42\n\nSource: the lab\n")
    assert data.not_data == [
        "row 7 ('Total', which sums up other rows)",
        "row 2 (units)",
        "the note 'Source: the lab'",
    ]


@pytest.mark.parametrize("first", ["ND,ND", "<0.1,<0.2"])
def test_a_first_row_of_non_detects_is_no_row_of_units(read, first):
    with pytest.raises(TableError, match="Row 2, column 'Cd'"):
        read(f"use,Cd,Co\na,{first}\nb,1,2\na,2,3\nb,3,5\na,ND,4")


def queried(path, content, schema, names, **roles):
    path.write_text(content)
    with open_table(Source(path), names) as table:
        queries = Queries(table, Spelling(), schema, names, **roles)
        _, ids, matrices = zip(*queries, strict=True)
    return queries, ids, matrices


def test_queries_match_names_and_labels_across_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(table_module, "CHUNK_CELLS", 1)
    content = "Land_Use;id;Depth\n" + "MEADOW;007;2\n" * 900 + "bog;8;2,5\n7,0;9;\n"
    schema = Schema((Column("number"), Column("label", ("Meadow", "7"))))
    queries, ids, matrices = queried(
        tmp_path / "new.csv", content, schema, ["depth", "land use"], usual_ids=["id", "absent"]
    )
    assert len(matrices) > 2
    assert ids[0][0].values[0] == "007"
    assert_array_equal(np.vstack(matrices), [[2, 0]] * 900 + [[2.5, -1], [np.nan, 1]])
    assert (queries.missing, queries.unseen) == ({"Depth": 1}, {"Land_Use": (1, "bog")})


def test_a_later_chunk_cannot_change_how_earlier_ones_were_read(tmp_path, monkeypatch):
    monkeypatch.setattr(table_module, "CHUNK_CELLS", 1)
    schema = Schema((Column("date"),), Spelling(order="dmy"))
    with pytest.raises(TableError, match=r"Row 902.* in the order dmy"):
        queried(tmp_path / "t.csv", "d\n" + "01/02/2024\n" * 900 + "01/31/2024", schema, ["d"])
