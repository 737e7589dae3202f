"""`predict --std`, `--domain` and `--joint`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mtritc
from mtritc._model.gp.process import Process
from mtritc.cli.tables import table as table_module
from soil import survey, table

FIT = "fit soil.csv --last 2 --id sample --folds 0 -o m"
FORMAT1 = Path(__file__).parents[1] / "files" / "format1"


def test_deviations_joint_intervals_and_the_domain_are_the_librarys(run):
    old, new = survey(), survey(10, seed=1)
    new.loc[4, "depth"] = 30
    new.to_csv("new.csv", index=False)
    run(f"{FIT} --effort quick")
    model = mtritc.AutoMTR(effort="quick").fit(old.iloc[:, 1:5], old[["Cd", "Co"]])
    found = table(run("predict m new.csv --std --domain --interval 0.8 --joint").out)

    suffixes, X = ["", "_std", "_low", "_high"], new.iloc[:, 1:5]
    assert list(found) == ["sample", "in_domain", *(t + s for t in ("Cd", "Co") for s in suffixes)]
    expected = [*model.predict(X, return_std=True), *model.predict_interval(X, 0.8, joint=True)]
    for suffix, values in zip(suffixes, expected, strict=True):
        assert_allclose(found[[f"Cd{suffix}", f"Co{suffix}"]], values, rtol=1e-5)
    assert found.in_domain.tolist() == list(map(str, model.in_domain(X)))
    assert found.in_domain[4] == "False"
    assert "deviations, intervals, joint intervals, domain, gradients" in run("inspect m").out


def test_an_interval_and_a_deviation_take_no_second_pass(run, monkeypatch):
    run(f"{FIT} --effort quick")
    rows, mean = [], Process.mean
    monkeypatch.setattr(Process, "mean", lambda self, X: rows.append(len(X)) or mean(self, X))
    survey(10, seed=1).dropna().to_csv("new.csv", index=False)  # a gap takes several draws
    run("predict m new.csv --std")
    once = sum(rows)
    run("predict m new.csv --std --interval 0.8")
    assert sum(rows) == 2 * once > 0


def test_rows_outside_the_domain_are_counted_over_all_chunks(run, monkeypatch):
    run(f"{FIT} --effort quick")
    assert "0 of 40 rows lie outside the model's domain.\n" in run("predict m soil.csv").err

    new = pd.concat([survey()] * 4, ignore_index=True)
    new.loc[[0, 70, 71, 100, 140, 150, 159], "depth"] = np.arange(30, 37)
    new.loc[1, ["day", "use", "depth", "pH"]] = None
    new.to_csv("new.csv", index=False)
    whole = run("predict m new.csv --domain --std")
    monkeypatch.setattr(table_module, "CHUNK_CELLS", 1)
    chunked = run("predict m new.csv --domain --std")
    pd.testing.assert_frame_equal(table(chunked.out), table(whole.out), rtol=1e-9)
    assert "7 of 159 rows lie outside the model's domain (row 2, 72, 73, 102, 142, …)" in whole.err
    assert chunked.err == whole.err
    assert table(whole.out).iloc[1, 1:].isna().all()


def test_a_gaussian_process_has_the_librarys_deviations_and_gradients(run):
    old, new, features = survey(), survey(10, seed=1).dropna(), ["depth", "pH"]
    old.dropna().to_csv("soil.csv", index=False)
    new.to_csv("new.csv", index=False)
    run(f"{FIT} --ignore day,use --model gp")
    model = mtritc.GaussianProcess().fit(old.dropna()[features], old.dropna()[["Cd", "Co"]])
    result = run("predict m new.csv --std")
    found, (mean, std) = table(result.out), model.predict(new[features], return_std=True)
    assert_allclose(found[["Cd", "Co", "Cd_std", "Co_std"]], np.hstack([mean, std]), rtol=1e-5)
    slopes = mtritc.load("m").predict_gradient(new[features])
    assert_allclose(slopes, model.predict_gradient(new[features]), rtol=1e-4, atol=1e-6)
    assert result.err == ""
    assert "Only AutoMTR has intervals" in run("predict m new.csv --interval 0.9", code=1).err


def test_gradients_on_an_encoded_table_are_those_of_its_numbers(run):
    run(f"{FIT} --model gaussian-process")
    model, X = mtritc.load("m"), survey(10, seed=1).iloc[:, 1:5]
    slopes = model.predict_gradient(X)
    above, below = (model.predict(X.assign(depth=X.depth + step)) for step in (1e-3, -1e-3))
    assert_allclose(slopes[:, :, 2], (above - below) / 2e-3, rtol=1e-4)
    assert np.isnan(slopes[:, :, :2]).all()
    assert_array_equal(np.isnan(slopes[:, 0, 3]), X.pH.isna())


@pytest.mark.parametrize("options", ["--std", "--domain", "--interval 0.8 --joint"])
def test_format_1_has_no_posterior_and_keeps_its_intervals(run, tmp_path, options):
    expected = json.loads((FORMAT1 / "auto.json").read_text(encoding="utf-8"))
    pd.DataFrame(expected["rows"], columns=expected["features"]).to_csv("new.csv", index=False)
    (tmp_path / "m").write_bytes((FORMAT1 / "auto.model").read_bytes())
    refused = run(f"predict m new.csv -o out.csv {options}", code=1)
    assert "format 1, which holds no posterior" in refused.err
    assert not (tmp_path / "out.csv").exists()

    result = run("predict m new.csv --interval 0.8")
    low = table(result.out)[[f"{name}_low" for name in expected["targets"]]]
    assert_allclose(low, expected["interval_80"][0], rtol=1e-7, atol=1e-7)
    assert "domain" not in result.err
    assert json.loads(run("inspect m --json").out)["gives"] == ["predictions", "intervals"]


def test_an_added_column_does_not_take_a_targets_name(run):
    survey().rename(columns={"Co": "Cd_std"}).to_csv("soil.csv", index=False)
    run(f"{FIT} --model gp")
    header = run("predict m new.csv --std").out.splitlines()[0]
    assert header == "sample,Cd,Cd_std (added),Cd_std,Cd_std_std"
