"""The commands, run through the program's own entry point."""

import csv
import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mtritc
from mtritc.cli._held_out import compare, make_folds
from mtritc.cli._models import OFFERS, Offer
from mtritc.cli._options import ModelName
from mtritc.cli.tables import table as table_module
from mtritc.cli.tables.examples import Examples
from pages import Page
from soil import survey, table

QUICK = "fit soil.csv --last 2 --id sample --model svr --folds 0 -o m"
QUICK_AUTO = QUICK.replace("svr", "auto --effort quick")


def test_fit_predict_and_inspect_agree_with_the_library(run):
    fitted = run("fit soil.csv --targets Cd,Co --id sample --folds 2 -o m")
    assert "40 rows, 4 features, 2 targets" in fitted.out
    assert "use (2)" in fitted.out
    assert "40 held-out rows, in 2 shuffled folds" in fitted.out
    assert fitted.err == ""

    old, new = survey(), survey(10, seed=1)
    model = mtritc.AutoMTR().fit(old.iloc[:, 1:5], old[["Cd", "Co"]])
    found = table(run("predict m new.csv --interval 0.8").out)
    assert list(found) == ["sample", "Cd", "Cd_low", "Cd_high", "Co", "Co_low", "Co_high"]
    assert found["sample"].tolist() == new["sample"].tolist()
    assert_allclose(found[["Cd", "Co"]], model.predict(new.iloc[:, 1:5]), rtol=1e-6)
    low = model.predict_interval(new.iloc[:, 1:5], 0.8)[0]
    assert_allclose(found[["Cd_low", "Co_low"]], low, rtol=1e-6)

    assert "use (forest, meadow)" in run("inspect m").out
    about = json.loads(run("inspect m --json").out)
    assert about["features"]["day"] == "date"
    assert 4 < about["errors"]["Co"]["rmse"] < 20  # the noise is 5, and the spread 90


@pytest.mark.parametrize("name", [name.value for name in ModelName if name != "auto"])
def test_every_model_takes_gaps_and_categories(run, name):
    survey(24).assign(Co=lambda t: t.Co.mask(t.index == 5)).to_csv("soil.csv", index=False)
    run(QUICK.replace("svr", name))
    assert np.abs(table(run("predict m new.csv").out).Cd - survey(10, seed=1).Cd).mean() < 1


def test_chunks_and_output_files_change_no_bit(run, monkeypatch, tmp_path):
    run(QUICK)
    many = survey(150, seed=2)
    many.to_csv("new.csv", index=False)
    monkeypatch.setattr(table_module, "CHUNK_CELLS", 1)
    run("predict m new.csv -o out.csv")
    found = table((tmp_path / "out.csv").read_text())
    assert_array_equal(found[["Cd", "Co"]], mtritc.load("m").predict(many.iloc[:, 1:5]))

    whole = (tmp_path / "out.csv").read_bytes()
    many.assign(depth=[*many.depth[:-1], "deep"]).to_csv("new.csv", index=False)
    assert "Row 151, column 'depth'" in run("predict m new.csv -o out.csv", code=1).err
    assert (tmp_path / "out.csv").read_bytes() == whole


def test_an_unseen_category_is_predicted_and_a_row_of_nothing_is_not(run, tmp_path):
    run(QUICK)
    (tmp_path / "new.csv").write_text("sample,day,use,depth,pH\nnote,,,,\n1,2024-02-01,bog,1,6\n")
    result = run("predict m new.csv")
    assert np.isfinite(table(result.out).Cd).tolist() == [False, True]
    assert "such as 'bog'" in result.err
    assert "nothing is predicted, in row 2" in result.err
    assert "Filled in" not in result.err


def test_a_model_from_python_without_names_goes_by_position(run, tmp_path, rng):
    X = rng.normal(size=(20, 2))
    model = mtritc.SVR().fit(X, X[:, 0])
    mtritc.save(model, "m")
    pd.DataFrame(X, columns=["p", "q"]).to_csv("new.csv", index=False)
    assert_array_equal(table(run("predict m new.csv").out).y1, model.predict(X))
    assert "SVR" in run("inspect m").out
    assert "exactly its 2 features" in run("predict m soil.csv", code=1).err


def test_errors_are_one_line_and_destroy_nothing(run, tmp_path):
    run(QUICK)
    survey().drop(columns=["pH", "use"]).to_csv("less.csv", index=False)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for line, message in {
        "predict m less.csv": "less.csv: There is no column 'use', 'pH'",
        "predict soil.csv m": "soil.csv is not an mtritc model file",
        "predict m absent.csv": "absent.csv: No such file",
        "predict m new.csv --interval 0.9": "Only AutoMTR has intervals, and this is SVR",
        "predict m new.csv --std": "Only AutoMTR and GaussianProcess have deviations",
        "predict m new.csv --domain": "Only AutoMTR has a domain",
        "predict m new.csv -o new.csv": "is an input of this command",
        "predict m new.csv -o out.xlsx": "not a .xlsx file",
        "fit soil.csv --last 2 -o new.csv": "new.csv exists and is not a model",
        "fit soil.csv --last 2 -o absent/m": "its folder does not exist",
        "fit soil.csv --targets use -o m": "Row 2, column 'use'",
        "evaluate soil.csv --last 2 --report m": "m exists and is not a report",
    }.items():
        result = run(line, code=1)
        assert message in result.err
        assert (result.err.count("\n"), result.out) == (1, "")
    for line, message in {
        "fit soil.csv -o m": "either --targets",
        "fit soil.csv --last 2 --model forest -o m": "'forest' is not one of auto,",
        "fit soil.csv --last 2 --model svr --effort quick -o m": "for the model auto",
        "predict m new.csv --joint": "needs --interval",
    }.items():
        assert message in run(line, code=2).err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.filterwarnings("default::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("model", "meaning"),
    [
        (mtritc.MTRITC(lambda1=1e9), "found nothing in the features"),
        (mtritc.SVR(max_iter=1), "stopped short of its best fit"),
    ],
)
def test_warnings_come_once_and_name_no_parameter(run, monkeypatch, model, meaning):
    class Fixed(mtritc.SVRCV):
        def fit(self, X, y):
            self.form_ = clone(model).fit(X, y).form_

    monkeypatch.setitem(OFFERS, "svr", Offer("Model", Fixed, False))
    saved, folds = run("fit soil.csv --last 2 --id sample --model svr -o m").err.splitlines()
    assert saved.startswith(f"Warning: Model {meaning}")
    assert folds.startswith(f"Warning: In a fold, Model {meaning}")
    assert not any(name in saved for name in ("lambda1", "tol", "max_iter"))


def test_a_lack_of_memory_names_no_parameter(run, monkeypatch):
    monkeypatch.setattr("mtritc._solve.path.available_bytes", lambda: 0)
    survey(2500).to_csv("soil.csv", index=False)  # a small fit does not ask
    error = run(QUICK.replace("svr", "mkrr"), code=1).err
    assert "MKRR needs more than is free" in error
    assert "solver" not in error


def test_an_overflow_is_placed_in_the_file_and_not_in_its_chunk(run, monkeypatch):
    run(QUICK_AUTO)
    survey(150).assign(depth=[*[1] * 149, 1e308]).to_csv("new.csv", index=False)
    monkeypatch.setattr(table_module, "CHUNK_CELLS", 1)
    assert "new.csv: Row 151 has a number too large" in run("predict m new.csv", code=1).err


def test_a_wide_table_shows_its_last_columns_when_a_name_is_wrong(run):
    pd.DataFrame(np.eye(40)).add_prefix("x").to_csv("wide.csv", index=False)
    assert "'x7', … 28 more …, 'x36', 'x37'" in run("fit wide.csv -t y -o m", code=1).err


def test_names_stay_text_in_the_report_the_csv_and_the_terminal(run):
    odd = {"depth": "[red]\x1b[2J", "pH": "$x$", "Cd": '"><script>', "Co": "=1+1"}
    data = survey().rename(columns=odd).assign(sample=[f"@{i};=2" for i in range(40)])
    data.to_csv("soil.csv", index=False)
    evaluate = "evaluate soil.csv --last 2 --folds 2 --models auto --effort quick --report r.html"
    shown, page = run(evaluate).out, Page("r.html")
    assert set(odd.values()) <= set(page.texts)
    assert "script" not in page.tags
    assert [link[:22] for link in page.links] == ["data:image/png;base64,"] * 2

    shown += run(QUICK).out + run("inspect m").out
    assert shown.count(r"[red]\x1b[2J") == 3
    assert "\x1b" not in shown
    header, first, *_ = csv.reader(io.StringIO(run("predict m soil.csv").out))
    assert (header, first[0]) == (["sample", '"><script>', "'=1+1"], "'@0;'=2")


def test_the_errors_are_those_of_scikit_learns_cross_validation():
    X, Y = survey()[["depth"]], survey()[["Cd", "Co"]]
    folds = KFold(4, shuffle=True, random_state=3)
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 6, 19), alpha_per_target=True))
    misses = cross_val_predict(ridge, X, Y, cv=folds) - Y
    errors = compare(Examples(X, Y), ["linear"], 4, seed=3).errors["linear"]
    assert_allclose(errors.rmse, np.sqrt(np.square(misses).mean()))
    assert_allclose(errors.mae, misses.abs().mean())


def test_no_group_and_no_later_moment_leaks_into_training():
    data = survey()
    keys = data.day.dt.isocalendar().week
    grouped = make_folds(Examples(data, data, groups=keys), 4, 0)[0]
    ordered = make_folds(Examples(data, data, times=keys), 4, 0)[0]
    assert len(grouped) == len(ordered) == 4
    assert all(set(keys[train]).isdisjoint(keys[test]) for train, test in grouped)
    assert all(keys[train].max() < keys[test].min() for train, test in ordered)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--group use", "2 folds grouped by use"),
        ("--time day", "5 folds ordered by day"),
        ("--time day --group use", "5 folds ordered by day and grouped by use"),
    ],
)
def test_evaluate_takes_grouped_and_ordered_folds(run, option, words):
    out = run(f"evaluate soil.csv --last 2 --id sample --models linear --max-rows 30 {option}").out
    assert words in out
    assert "30 random rows" in out


def test_version_and_help(run):
    assert "instruction set" in run("--version").out
    check = "import sys, mtritc.cli; assert not {'numpy', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


PROGRAM = "from mtritc.cli import main; main()"


def test_a_large_file_gives_the_same_model_and_errors(run, tmp_path):
    """On Linux it is read by another process."""
    expected, model = run(QUICK).out, (tmp_path / "m").read_bytes()
    survey().assign(notes="x" * 30_000).to_csv("soil.csv", index=False)
    command = [sys.executable, "-c", PROGRAM, *QUICK.split(), "--ignore"]
    assert subprocess.check_output([*command, "notes"], encoding="utf-8") == expected
    assert (tmp_path / "m").read_bytes() == model
    failed = subprocess.run([*command, "absent"], capture_output=True, encoding="utf-8")
    assert failed.stderr.startswith("Error: soil.csv: There is no column 'absent'")
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)


@pytest.mark.parametrize("line", ["predict m new.csv --interval 0.8 --std --domain", "inspect m"])
def test_using_a_model_imports_neither_scikit_learn_nor_scipy(run, line):
    run(QUICK_AUTO)
    barred = "import sys; sys.modules.update(sklearn=None, scipy=None); "
    program = [sys.executable, "-c", barred + PROGRAM]
    assert subprocess.check_output([*program, *line.split()], encoding="utf-8") == run(line).out


def test_a_model_remembers_how_its_table_was_read(run, tmp_path):
    old = survey().assign(depth=lambda t: (1000 * t.depth).round())
    typed = old.assign(
        day=old.day.dt.strftime("%d/%m/%Y"),
        depth=[f"{depth:,.0f} mm".replace(",", ".") for depth in old.depth],
        pH=[f"{value:.2f}".replace(".", ",").replace("nan", "ND") for value in old.pH],
    )
    typed.to_csv("soil.csv", sep=";", decimal=",", index=False)
    assert "depth (in mm)" in run(f"{QUICK} --decimal comma --dates dmy --missing ND").out

    def predicted(row):
        (tmp_path / "new.csv").write_text(f"day,use,depth,pH\n{row}\n")
        return run("predict m new.csv").out

    expected = predicted("2024-03-02,forest,2320,")
    assert predicted("02/03/2024,forest,2.320,ND") == expected
    assert predicted("02/03/24,forest,2320.0 mm,") == expected
    assert predicted("03/25/2024,forest,2320,") == predicted("2024-03-25,forest,2320,") != expected


def test_a_row_of_totals_gets_no_prediction(run):
    run(QUICK)
    new = survey(10, seed=1)
    total = {"sample": "all", "depth": new.depth.sum(), "pH": new.pH.sum()}
    pd.concat([new, pd.DataFrame([total])]).to_csv("new.csv", index=False)
    result = run("predict m new.csv")
    assert table(result.out).Cd.isna().tolist() == [False] * 10 + [True]
    assert "sum up other rows, so nothing is predicted, in row 12" in result.err
