"""The page that `mtritc evaluate --report` writes."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold

import mtritc
from pages import Page
from soil import survey

EVALUATE = "evaluate soil.csv --last 2 --id sample --effort quick --report r.html --models"


@pytest.mark.slow
def test_bias_coverage_and_importances_are_those_of_the_folds_models(run):
    data = survey()
    X, Y = data.iloc[:, 1:5], data[["Cd", "Co"]].to_numpy()
    (predicted, low, high), shares = np.empty((3, *Y.shape)), 0
    for train, test in KFold(2, shuffle=True, random_state=0).split(X):
        model = mtritc.AutoMTR(effort="quick").fit(X.iloc[train], Y[train])
        predicted[test] = model.predict(X.iloc[test])
        low[test], high[test] = model.predict_interval(X.iloc[test], 0.9)
        shares += model.feature_importances_ / 2

    run(f"{EVALUATE} auto --folds 2")
    tables = Page("r.html").tables
    _, bias, coverage, width = zip(*tables["bias"][1:], strict=True)
    assert_allclose(np.array(bias, float), (predicted - Y).mean(axis=0), rtol=0.01)
    assert_allclose(np.array(width, float), (high - low).mean(axis=0), rtol=0.01)
    assert list(coverage) == [f"{share:.0%}" for share in ((low <= Y) & (high >= Y)).mean(axis=0)]
    assert {name: share for name, share, _ in tables["shares"]} == dict(shares.map("{:.1%}".format))


def test_the_ranking_tells_a_real_difference_from_noise(run):
    line = "evaluate soil.csv -t Co --ignore day,use,pH,Cd --report r.html --models linear,pls"
    out = run(line).out
    name, _, _, gap, _ = Page("r.html").tables["ranking"][2]
    assert re.fullmatch(r"0\.\d+ ± 0\.\d+ may be noise", gap)
    assert f"Its lead over {name} may be noise." in out

    survey().assign(Co=lambda t: (t.depth - 1.5) ** 2).to_csv("soil.csv", index=False)
    assert "Its lead is more than noise." in run(f"{line},forest").out
    assert Page("r.html").tables["ranking"][2][3].endswith("more than noise")


def test_a_baseline_that_wins_comes_with_what_to_use(run):
    out = run(f"{EVALUATE} linear").out
    assert "Linear (ridge) is a baseline, which `mtritc fit` cannot fit." in out
    assert "cannot fit. In Python, use scikit-learn's RidgeCV" in Page("r.html").text


def test_the_worst_row_is_named_by_its_line_and_its_identifier_as_text(run):
    data = survey().assign(Co=lambda t: 7 + t.Co / 1e4)
    data.loc[2, ["Cd", "Co"]] = np.nan  # a row that is left out must not shift the others
    data.loc[17, ["sample", "Co"]] = "<script>&", 7.0625
    data.to_csv("soil.csv", index=False)
    run(f"{EVALUATE} linear")
    page = Page("r.html")
    name, true, predicted = page.tables["worst"][5]
    assert (name, true) == ("19 (<script>&)", "7.0625")
    assert float(predicted) == pytest.approx(7 + data.depth[17] / 100, abs=0.004)
    assert "script" not in page.tags


@pytest.mark.parametrize(
    "times",
    [
        np.arange(60),
        pd.date_range("2024-01-01", periods=60),
        [f"{8 + i // 10}:{i % 10:02}:00" for i in range(60)],
    ],
    ids=["numbers", "dates", "clock"],
)
def test_a_late_shift_shows_in_the_residuals_over_time(run, monkeypatch, rng, times):
    x, shift = rng.normal(size=60), 5 * (np.arange(60) >= 50)
    data = pd.DataFrame({"<b>t": times, "x": x, "y": x + shift})
    data.sample(frac=1, random_state=0).to_csv("a.csv", index=False)
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda f, *a, **k: figures.append(f) or save(f, *a, **k))
    line = "evaluate a.csv -t y --ignore <b>t --models linear --report r.html"
    run(f"{line} --time <b>t")
    moments, residuals = figures[-1].axes[0].collections[0].get_offsets().T
    assert_array_equal(np.argsort(moments), range(50))
    assert_allclose(residuals, shift[10:], atol=0.01)
    page = Page("r.html")
    assert "on the held-out rows, by <b>t." in page.text
    assert len(page.links) == 2

    run(line)
    assert "over time" not in Page("r.html").text


@pytest.mark.slow
def test_a_model_that_lost_to_the_mean_shows_no_importances(run, rng):
    survey().assign(Cd=rng.normal(size=40), Co=rng.normal(size=40)).to_csv("soil.csv", index=False)
    run(f"{EVALUATE} auto --folds 3")
    page = Page("r.html")
    assert "shares" not in page.tables
    assert "AutoMTR did not clearly beat guessing the mean" in page.text


def test_nor_does_one_that_was_not_scored(run):
    run(f"{EVALUATE} linear")
    page = Page("r.html")
    assert "shares" not in page.tables
    assert page.tables["bias"][0] == ["Target", "Bias"]


def test_the_spread_of_huge_values_does_not_overflow(run):
    survey().assign(Co=lambda t: 1e200 * t.Co).to_csv("soil.csv", index=False)
    run(f"{EVALUATE} linear")
    _, spread, _ = Page("r.html").tables[None][2]
    assert float(spread) == pytest.approx(1e200 * survey().Co.std(ddof=0), rel=0.01)


def test_an_interval_without_ends_has_no_coverage(run):
    survey(8).to_csv("soil.csv", index=False)
    assert "infinite" not in run(f"{EVALUATE} auto --folds 2").err
    assert Page("r.html").tables["bias"][1][2:] == ["-", "-"]
