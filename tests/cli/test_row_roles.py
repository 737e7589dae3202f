"""`--weights`, `--group` and `--time`, in the model that is saved and in the error estimate."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.preprocessing import StandardScaler

import mtritc
from mtritc.cli._held_out import compare
from mtritc.cli._models import OFFERS
from mtritc.cli._options import ModelName
from mtritc.cli.tables.examples import Examples
from soil import survey, table


def batches(rows=60):
    """y drifts with t, and each batch has an effect of its own."""
    rng = np.random.default_rng(0)
    x, t, batch = rng.uniform(0, 3, rows), np.arange(rows, dtype=float), np.arange(rows) % 12
    y = np.sin(x) + (t / rows) ** 2 + rng.normal(0, 0.3, 12)[batch] + rng.normal(0, 0.1, rows)
    columns = {"x": x, "t": t, "batch": batch, "w": rng.choice([1.0, 20], rows), "y": y}
    return pd.DataFrame(columns).round(4)


@pytest.mark.parametrize(
    "roles",
    [{"sample_weight": "w"}, {"groups": "batch"}, {"time": "t"}, {"groups": "batch", "time": "t"}],
    ids=" and ".join,
)
def test_the_saved_model_is_the_librarys_with_the_same_arguments(run, roles):
    data, flags = batches(), {"sample_weight": "--weights", "groups": "--group", "time": "--time"}
    data[list(dict.fromkeys(["x", "t", *roles.values(), "y"]))].to_csv("a.csv", index=False)
    options = " ".join(f"{flags[role]} {column}" for role, column in roles.items())
    run(f"fit a.csv -t y --effort quick --folds 0 -o m {options}")
    later = data[["x", "t"]].assign(t=data.t + 10)
    later.to_csv("new.csv", index=False)
    found = table(run("predict m new.csv --interval 0.8").out)

    def library(**arguments):
        model = mtritc.AutoMTR(effort="quick").fit(data[["x", "t"]], data[["y"]], **arguments)
        return np.hstack([model.predict(later), *model.predict_interval(later, 0.8)])

    assert_allclose(found, library(**{role: data[c] for role, c in roles.items()}), atol=1e-6)
    assert np.abs(found.to_numpy() - library()).max() > 0.01


def test_every_fit_of_automtr_gets_its_own_rows_arguments(run, monkeypatch):
    data, calls, fit = batches(), [], mtritc.AutoMTR.fit

    def recorded(self, X, y, **arguments):
        own = data.set_index("t").loc[X.t]
        assert arguments["sample_weight"].tolist() == own.w.tolist()
        assert arguments["groups"].astype(int).tolist() == own.batch.tolist()
        assert arguments["time"].tolist() == X.t.tolist()
        calls.append((self.effort, len(X)))
        return fit(self, X, y, **arguments)

    monkeypatch.setattr(mtritc.AutoMTR, "fit", recorded)
    data.to_csv("a.csv", index=False)
    options = "a.csv -t y --effort quick --folds 2 --weights w --group batch --time t"
    assert run(f"fit {options} -o m").err == ""
    run(f"evaluate {options} --models auto --max-rows 45 --report r.html")
    assert calls == [("quick", rows) for rows in (60, 40, 20, 30, 15)]
    assert json.loads(run("inspect m --json").out)["roles"]["weights"] == "w"


@pytest.mark.parametrize("name", [name.value for name in ModelName if name != "auto"])
def test_every_other_model_takes_the_weights(run, name):
    data = batches(20)
    data.to_csv("a.csv", index=False)
    run(f"fit a.csv -t y --ignore batch,t --weights w --model {name} --folds 0 -o m")
    model = OFFERS[name].make().set_params(random_state=0)
    model.fit(data[["x"]], data[["y"]], sample_weight=data.w)
    assert_allclose(table(run("predict m a.csv").out), model.predict(data[["x"]]), atol=1e-6)


def test_a_search_tunes_on_later_rows(run):
    data = batches()
    data.sample(frac=1, random_state=0).to_csv("a.csv", index=False)
    run("fit a.csv -t y --ignore batch,w --time t --model mkrr --folds 0 -o m")
    latest = list(TimeSeriesSplit(5).split(data))[2:]
    search = mtritc.PathSearchCV(mtritc.MKRR(), cv=latest).fit(data[["x", "t"]], data[["y"]])
    assert json.loads(run("inspect m --json").out)["best_params"] == pytest.approx(
        search.best_params_
    )


def test_the_weights_of_an_arff_count_and_rows_without_weight_are_left_out(run, tmp_path):
    data = batches(30).assign(w=lambda t: t.w.mask(t.index < 3, 0))
    rows = "".join(f"{r.x},{r.y},{{{r.w}}}\n" for r in data.itertuples())
    head = "@relation r\n@attribute x numeric\n@attribute y numeric\n@data\n"
    (tmp_path / "a.arff").write_text(head + rows)
    out = run("fit a.arff -t y --model gp --folds 2 -o m").out
    assert "3 rows with a weight of 0" in out
    assert "27 held-out rows, weighted by weight" in out
    model = mtritc.GaussianProcess().fit(data[["x"]], data[["y"]], data.w)
    assert_allclose(mtritc.load("m").predict(data[["x"]]), model.predict(data[["x"]]), atol=1e-6)

    data.assign(w=0).to_csv("a.csv", index=False)
    assert "whose weight is above 0" in run("fit a.csv -t y --weights w -o m", code=1).err


def test_the_errors_are_weighted():
    data = batches()
    X, y, w = data[["x"]].to_numpy(), data.y.to_numpy(), data.w.to_numpy()
    predicted, means = np.empty((2, len(y)))
    for a, b in KFold(3, shuffle=True, random_state=0).split(X):
        scale = StandardScaler().fit(X[a], sample_weight=w[a]).transform
        ridge = RidgeCV(np.logspace(-3, 6, 19)).fit(scale(X[a]), y[a], w[a] / w[a].mean())
        predicted[b], means[b] = ridge.predict(scale(X[b])), np.average(y[a], weights=w[a])
    rmse, spread = (np.average((y - p) ** 2, weights=w) ** 0.5 for p in (predicted, means))
    found = compare(Examples(data[["x"]], data[["y"]], weights=data.w), ["linear"], 3, seed=0)
    mae = np.average(np.abs(y - predicted), weights=w)
    assert_allclose(found.errors["linear"].loc["y"], [rmse, mae, rmse / spread])


def test_a_fold_may_have_one_group(run):
    result = run("fit soil.csv --last 2 --id sample --group use --effort quick -o m")
    assert "in 2 folds grouped by use" in result.out


def test_only_a_model_that_drops_labels_says_so(run):
    survey(220).assign(site=np.arange(220) // 2).to_csv("a.csv", index=False)
    fit = "evaluate a.csv -t Cd --id sample --categories site --folds 2 --effort quick --models"
    assert run(f"{fit} auto").err == ""
    warning = "Warning: Linear (ridge) uses only the 100 commonest labels of 'site'.\n"
    assert run(f"{fit} linear --folds 10").err == warning
