"""The PLS baseline, and when it is compared."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import scale

from mtritc.cli._pls import PLS, is_collinear, pls_path


def spectra(rng, rows=40, channels=25):
    """Three overlapping bands, and the amounts of two."""
    amounts = rng.uniform(size=(rows, 3))
    bands = np.exp(-((np.linspace(0, 1, channels) - np.c_[[0.3, 0.45, 0.7]]) ** 2) / 0.1)
    return amounts @ bands + rng.normal(0, 0.02, (rows, channels)), amounts[:, :2]


def test_a_weight_is_a_repeated_row_of_scikit_learns_pls(rng):
    X, Y = spectra(rng)
    counts = rng.integers(3, size=Y.shape)
    for k, (coef, intercept) in enumerate(islice(pls_path(X, Y, counts), 1, 9), 1):
        for y, repeats, found in zip(Y.T, counts.T, (X @ coef + intercept).T, strict=True):
            expected = PLSRegression(k, scale=False).fit(X.repeat(repeats, 0), y.repeat(repeats))
            assert_allclose(found, expected.predict(X), atol=1e-8)


def test_components_beyond_the_rank_leave_least_squares(rng):
    X, new = (rng.normal(size=(20, 3)) @ np.tile(np.eye(3), 2) for _ in range(2))
    Y = np.column_stack([rng.normal(size=20), np.ones(20)])
    coef, intercept = next(islice(pls_path(X, Y, np.ones_like(Y)), 30, None))
    assert_allclose(new @ coef + intercept, LinearRegression().fit(X, Y).predict(new), atol=1e-7)


def test_each_target_gets_the_components_of_a_grid_search(rng):
    X, Y = spectra(rng, channels=8)
    X, folds = scale(X), KFold(4)
    found = PLS(cv=folds).fit(X, pd.DataFrame(Y)).predict(X)
    grid, scoring = {"n_components": range(1, 9)}, "neg_mean_squared_error"
    search = GridSearchCV(PLSRegression(scale=False), grid, cv=folds, scoring=scoring)
    assert_allclose(found.T, [search.fit(X, y).predict(X) for y in Y.T], atol=1e-8)


def test_collinear_columns_are_told_from_independent_ones(rng):
    assert is_collinear(pd.DataFrame(spectra(rng, 200)[0]))
    assert is_collinear(pd.DataFrame(spectra(rng, 20, 100)[0]))
    assert is_collinear(pd.DataFrame(rng.dirichlet(np.ones(4), 50)))
    independent = pd.DataFrame(rng.normal(size=(200, 25)))
    assert not is_collinear(independent.assign(copy=independent[0], constant=1.0))
    assert not is_collinear(pd.DataFrame({"kind": pd.Categorical(["a", "b"])}))


@pytest.mark.parametrize("options", ["", "--group site", "--time nm0"])
def test_evaluate_adds_pls_for_spectra_with_gaps(run, monkeypatch, rng, options):
    monkeypatch.setattr("mtritc.cli._evaluate.COMPARED", ("linear",))
    X, Y = spectra(rng, 90)
    Y[::7, 0] = np.nan
    table = pd.DataFrame(X).add_prefix("nm").assign(site=np.arange(90) % 9, a=Y[:, 0], b=Y[:, 1])
    table.to_csv("a.csv", index=False)
    lines = run(f"evaluate a.csv --last 2 {options}").out.splitlines()
    (relative,) = (float(line.split()[1]) for line in lines if line.startswith("  PLS"))
    assert relative < 0.4
    assert "PLS" not in run("evaluate a.csv --last 2 --models linear").out
    assert "PLS" not in run("evaluate soil.csv --last 2").out
