"""Files that release 0.1.0 saved. Never change them or their predictions: add to them.

They were fitted on generated data. Each NAME.json has the rows, and what the estimator itself
predicted for them before it was saved.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import mtritc

FOLDER = Path(__file__).parents[1] / "files" / "format1"
NAMES = ["auto", "encoded", "latent", "linear", "precomputed", "regions", "svr", "table"]


@pytest.mark.parametrize("name", NAMES)
def test_a_file_of_format_1_predicts_what_it_always_did(name):
    model = mtritc.load(FOLDER / f"{name}.model")
    expected = json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))
    X = pd.DataFrame(expected["rows"], columns=expected["features"])
    if "day" in X:
        X["day"] = pd.to_datetime(X["day"])
    close = {"rtol": 1e-7, "atol": 1e-7}
    assert model.target_names_ == expected["targets"]
    assert model.predict(X).shape == np.shape(expected["predictions"])
    assert_allclose(model.predict(X), expected["predictions"], **close)
    if name == "auto":
        assert_allclose(model.predict_interval(X, 0.8), expected["interval_80"], **close)
