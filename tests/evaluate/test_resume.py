import importlib
import subprocess
import sys

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from mtritc import evaluate
from mtritc._evaluate.fingerprint import fingerprint


@pytest.fixture
def fits(monkeypatch):
    """Every Ridge that has been fitted. If it starts with None, the third fit is interrupted."""
    fits, fit = [], Ridge.fit

    def counted(self, X, y):
        if len(fits) == 3 and fits[0] is None:
            raise KeyboardInterrupt
        fits.append(self)
        return fit(self, X, y)

    monkeypatch.setattr(Ridge, "fit", counted)
    return fits


@pytest.fixture
def arguments(rng, tmp_path):
    data = rng.normal(size=(20, 3)), rng.normal(size=(20, 2))
    return {"models": Ridge(), "datasets": data, "cv": 4, "cache": tmp_path / "folds"}


def test_an_interrupted_run_does_only_what_is_left(fits, arguments):
    fits.append(None)
    with pytest.raises(KeyboardInterrupt):
        evaluate(**arguments)
    fits.clear()
    resumed = evaluate(**arguments)
    assert len(fits) == 2
    assert_frame_equal(evaluate(**arguments), resumed)
    assert len(fits) == 2
    assert resumed["rrmse"].equals(evaluate(**arguments | {"cache": None})["rrmse"])


@pytest.mark.parametrize("what", ["parameter", "feature", "target", "folds", "file"])
def test_nothing_stale_is_reused(fits, arguments, what):
    evaluate(**arguments)
    if what == "parameter":
        arguments["models"].alpha = 2
    elif what == "folds":
        arguments["cv"] = [(np.arange(i), np.arange(i, 20)) for i in range(10, 14)]
    elif what == "file":
        for file in arguments["cache"].iterdir():
            file.write_bytes(file.read_bytes()[:-40])
    else:
        arguments["datasets"][what == "target"][7, 1] += 1e-9
    evaluate(**arguments)
    assert len(fits) == 8


NOTEBOOK = """
power = 2
def warp(X):
    return [row ** power + 1 for row in X]
class Model(Ridge):
    def predict(self, X):
        return super().predict(X) * 3
model = make_pipeline(FunctionTransformer(lambda X: warp(X)), Model())
"""


@pytest.mark.parametrize(("old", "new"), [("= 2", "= 4"), ("+ 1", "- 1"), ("* 3", "* 5")])
def test_an_edit_to_a_users_code_changes_the_fingerprint(old, new):
    def run(source):
        names = {f.__name__: f for f in (Ridge, make_pipeline, FunctionTransformer)}
        exec(source, names := names | {"__name__": "notebook"})
        return fingerprint(names["model"])

    assert run(NOTEBOOK) == run("\n" + NOTEBOOK) != run(NOTEBOOK.replace(old, new))


def test_an_edit_to_a_users_module_changes_the_fingerprint(tmp_path, monkeypatch):
    file = tmp_path / "users_helpers.py"
    file.write_text("power = 2\ndef warp(X): return X ** power")
    monkeypatch.syspath_prepend(tmp_path)
    model = FunctionTransformer(importlib.import_module(file.stem).warp)
    before = fingerprint(model)
    assert fingerprint(model) == before
    file.write_text("power = 0.5\ndef warp(X): return X ** power")
    assert fingerprint(model) != before


@pytest.mark.slow
def test_the_fingerprint_is_the_same_in_another_process():
    script = (
        "from sklearn.linear_model import Ridge\n"
        "from mtritc._evaluate.fingerprint import fingerprint\n"
        "print(fingerprint(Ridge(2.0)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.strip() == fingerprint(Ridge(2.0))


@pytest.mark.slow
def test_a_scripts_own_class_has_the_same_fingerprint_in_every_run():
    script = (
        "from sklearn.linear_model import Ridge\n"
        "from sklearn.pipeline import make_pipeline\n"
        "from sklearn.preprocessing import FunctionTransformer\n"
        f"from mtritc._evaluate.fingerprint import fingerprint\n{NOTEBOOK}print(fingerprint(model))"
    )
    assert len({subprocess.check_output([sys.executable, "-c", script]) for _ in range(2)}) == 1
