"""Files that release 0.2.0 saved. Never change them or their answers: add to them.

They were fitted on generated data. Each NAME.json has the rows, and what the estimator itself
answered for them before it was saved.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import mtritc

FOLDER = Path(__file__).parents[1] / "files" / "format2"
NAMES = [
    "auto_mixed",
    "auto_repeats",
    "auto_regions",
    "process",
    "process_curves",
    "latent_regions",
]
QUESTIONS = {
    "predictions": lambda model, X: model.predict(X),
    "deviations": lambda model, X: model.predict(X, return_std=True)[1],
    "intervals": lambda model, X: model.predict_interval(X, 0.8),
    "domain": lambda model, X: model.in_domain(X),
}


@pytest.mark.parametrize("name", NAMES)
def test_a_file_of_format_2_answers_what_it_always_did(name):
    model = mtritc.load(FOLDER / f"{name}.model")
    expected = json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))
    X = pd.DataFrame(expected.pop("rows"))
    assert list(expected) == [given for given in model.gives if given in QUESTIONS]
    for question, answer in expected.items():
        found = np.asarray(QUESTIONS[question](model, X), float)
        assert_allclose(found, answer, rtol=1e-5, atol=1e-5, err_msg=question)
