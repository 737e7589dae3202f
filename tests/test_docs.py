"""The manual's examples run and show what their pages say, and its links lead somewhere."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mtritc
import run_examples

ROOT = Path(__file__).parents[1]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text("utf-8")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
EXAMPLES = [name for name, text in PAGES.items() if re.search(r"^(```python|mtritc )", text, re.M)]


def check_tutorial(page):
    assert mtritc.metrics.arrmse(page["Y_test"], page["model"].predict(page["X_test"])) < 0.25
    width = page["high"] - page["low"]
    assert (width[-1] > width[40]).all()  # at 300 °C and at 220 °C
    assert page["model"].in_domain(page["new"]).tolist() == [True, False]


def check_spectra(page):
    results = page["results"]
    assert_allclose(results["AutoMTR"], results["PLS"], rtol=0.15)
    assert results["inside the interval"].min() > 0.8
    assert page["model"].in_domain(page["X_new"]).mean() > 0.9
    assert not page["model"].in_domain(page["tainted"]).any()


def check_simulator(page):
    assert page["errors"][40] < 1 < page["errors"][11]
    best = page["best"]
    assert_allclose(page["mean"][best], page["throw"](*page["settings"][best]), rtol=0.01)


def check_forecast(page):
    for name in ("coffee", "ice_cream"):
        true, forecast = page["happened"][name], page["forecast"]
        assert mtritc.metrics.arrmse(true, forecast[name]) < 0.4
        assert true.between(forecast[f"{name}_low"], forecast[f"{name}_high"]).mean() > 0.75


def check_elsewhere(page):
    model, X, explanation = page["model"], page["X"], page["explanation"]
    assert_allclose(explanation.base_values + explanation.values.sum(1), model.predict(X[100:105]))
    assert_array_equal(page["served"], model.predict(X[:2]))
    assert_array_equal(page["answer"]["predicted"], model.predict(pd.DataFrame([page["patient"]])))
    for wrong in ({"age": 50}, page["patient"] | {"bmi": "tall"}):
        assert page["app"].test_client().post("/predict", json=[wrong]).status_code == 400


CLAIMS = {
    "docs/tutorial.md": check_tutorial,
    "docs/examples/spectra.md": check_spectra,
    "docs/examples/simulator.md": check_simulator,
    "docs/examples/forecast.md": check_forecast,
    "docs/elsewhere.md": check_elsewhere,
}


def write_soil_tables(rng):
    """The files that stand for the reader's own."""
    X = pd.DataFrame(rng.random((40, 2)), columns=["east", "north"])
    Y = pd.DataFrame(np.sin(X.to_numpy() @ rng.normal(size=(2, 3))), columns=["Cd", "Co", "Cu"])
    X.join(Y + rng.normal(0, 0.05, Y.shape)).to_csv("soil.csv", index=False)
    X[:5].to_csv("new.csv", index=False)


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted({*EXAMPLES, *CLAIMS}))
def test_examples(name, tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    for variable, value in run_examples.ENVIRONMENT.items():
        monkeypatch.setenv(variable, value)
    if name == "docs/elsewhere.md":
        for package in ("flask", "mlflow", "shap"):
            pytest.importorskip(package, reason="it needs `pip install --group docs`")
    if "soil.csv" in PAGES[name]:
        write_soil_tables(rng)

    namespace = {"__name__": "example"}
    run_examples.run(ROOT / name, namespace)

    for picture in tmp_path.glob("*.png"):
        assert f"images/{picture.name})" in PAGES[name]
    if name in CLAIMS:
        CLAIMS[name](namespace)


def test_a_command_that_fails_is_noticed():
    with pytest.raises(RuntimeError, match="no-such-command"):
        run_examples.run_commands("mtritc no-such-command")


@pytest.mark.parametrize("name", PAGES)
def test_links(name):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)[^)]*\)", PAGES[name])
    assert [target for target in targets if not ((ROOT / name).parent / target).exists()] == []


def test_the_reference_has_every_public_name():
    reference = "".join(text for name, text in PAGES.items() if name.startswith("docs/reference/"))
    assert set(re.findall(r"^::: mtritc\.(\w+)$", reference, re.M)) == set(mtritc.__all__)
