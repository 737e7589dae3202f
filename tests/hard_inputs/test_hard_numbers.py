"""Values on which kernel libraries have given wrong answers, against every estimator."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

from estimators import each, on_shared_solver, standardizes, takes, takes_precomputed
from mtritc import MTRITC
from oracles import smooth_problem

pytestmark = pytest.mark.filterwarnings("ignore:Every latent direction vanished")
X, Y, NEW = smooth_problem(60, 3, 3, held_out=15)
CLOSE = {"atol": 3e-3, "rtol": 0}


def predictions(model, X, Y, new=NEW):
    return clone(model).fit(X, Y).predict(new)


@each()
def test_equal_rows_with_different_targets_get_equal_predictions(model):
    twice = np.vstack([X[:30], X[:30]])
    predicted = predictions(model, twice, Y, twice)
    assert np.isfinite(predicted).all()
    assert_allclose(predicted[:30], predicted[30:], atol=1e-12)


@each()
def test_all_rows_equal_gives_a_constant(model):
    predicted = predictions(model, np.full_like(X, 0.3), Y, NEW if standardizes(model) else X * 0)
    assert_allclose(predicted, np.broadcast_to(predicted[0], predicted.shape), atol=1e-9)
    assert np.all((Y.min(axis=0) < predicted[0]) & (predicted[0] < Y.max(axis=0)))


@each(standardizes)
@pytest.mark.parametrize(("dtype", "offset"), [(np.float64, 1.7e9), (np.float32, 2.0**14)])
def test_a_large_offset_changes_nothing(model, dtype, offset):
    rows, new = (np.round(A * 256) / 256 for A in (X, NEW))  # exact in both types
    moved = predictions(model, (rows + offset).astype(dtype), Y, (new + offset).astype(dtype))
    assert_allclose(moved, predictions(model, rows, Y, new), **CLOSE)


@each(takes("standardize"), takes("kernel"))
def test_a_large_offset_changes_nothing_without_standardizing(model):
    model.set_params(standardize=False)
    assert_allclose(predictions(model, X + 1e9, Y, NEW + 1e9), predictions(model, X, Y), **CLOSE)


@each()
def test_constant_zero_and_identical_targets(model):
    targets = np.column_stack([Y[:, 0], np.full(len(Y), 0.1), Y[:, 0], Y[:, 1]])
    targets[5, [0, 2, 3]] = 0
    predicted = predictions(model, X, targets)
    assert_allclose(predicted[:, 1], 0.1, atol=1e-12)
    assert_allclose(predicted[:, 0], predicted[:, 2], atol=1e-4)
    assert_allclose(predictions(model, X, np.full_like(Y, -7.0)), -7.0, atol=1e-12)


@each(on_shared_solver)
def test_a_row_of_zero_targets_has_no_cosine(model):
    targets = Y * (np.arange(len(Y)) % 3 > 0)[:, None]
    assert np.isfinite(predictions(model.set_params(standardize=False), X, targets)).all()


@each(standardizes)
def test_units_and_origins_of_targets_and_features(model):
    scale, origin = np.array([1e-9, 1.0, 1e160]), np.array([0.0, 1e7, 0.0])
    changed = predictions(model, X * scale + origin, Y * scale + origin, NEW * scale + origin)
    assert_allclose((changed - origin) / scale, predictions(model, X, Y), **CLOSE)


@each(standardizes)
def test_a_feature_that_was_constant_is_ignored(model):
    rows = np.column_stack([X, np.full(len(X), 0.1)])
    new = np.column_stack([NEW, np.linspace(-1e6, 1e6, len(NEW))])
    assert_allclose(predictions(model, rows, Y, new), predictions(model, X, Y), **CLOSE)


@each()
@pytest.mark.parametrize("rows", [1, 2, 3])
def test_very_few_rows_fit_or_name_the_least(model, rows):
    wide = np.hstack([Y, Y**2])
    try:
        outcome = predictions(model, X[:rows], wide[:rows])
    except ValueError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert any(words in outcome for words in ("n_splits=2", "at least 2", "minimum of 2"))
    else:
        assert np.isfinite(outcome).all()


@each()
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_nan_and_infinity_are_named_by_column(model, bad):
    if np.isnan(bad) and model.__sklearn_tags__().input_tags.allow_nan:
        pytest.skip("this estimator takes missing features")
    clean = pd.DataFrame(X, columns=["a", "depth", "c"])
    dirty = clean.copy()
    dirty.loc[7, "depth"] = bad
    with pytest.raises(ValueError, match="depth"):
        model.fit(dirty, Y)
    with pytest.raises(ValueError, match="depth"):
        model.fit(clean, Y).predict(dirty)
    with pytest.raises(ValueError, match="depth"):
        model.fit(X, dirty.fillna(np.inf))


EXTREMES = ["lambda1", "lambda2", "lambda3", "lambda4", "alpha", "C", "gamma"]


@each()
@pytest.mark.parametrize("value", [1e-300, 1e-40, 1e-12, 1e12, 1e40, 1e300])
def test_extreme_parameters_give_a_finite_result_or_an_error(model, value):
    for name in [name for name in EXTREMES if name in model.get_params()]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            try:
                predicted = predictions(clone(model).set_params(**{name: value}), X, Y)
            except ValueError as error:
                message = str(error)
            else:
                assert np.isfinite(predicted).all(), name
                continue
        assert name in message


@each(on_shared_solver)
def test_a_polynomial_that_overflows_is_an_error(model):
    model.set_params(kernel="polynomial", gamma=1.0, standardize=False)
    with pytest.raises(ValueError, match="overflow"):
        model.fit(X * 1e80, Y)
    with pytest.raises(ValueError, match="overflows at row 0"):
        model.fit(X, Y).predict(NEW * 1e150)


@pytest.mark.parametrize("solver", ["direct", "lanczos"])
def test_max_iter_is_obeyed_with_a_warning(solver):
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert MTRITC(solver=solver, max_iter=2).fit(X, Y).n_iter_ == 2


@pytest.mark.parametrize("solver", ["direct", "lanczos"])
def test_a_penalty_that_leaves_nothing_predicts_the_mean_and_says_so(solver):
    with pytest.warns(UserWarning, match="lower lambda1"):
        model = MTRITC(1e9, solver=solver).fit(X, Y + 5)
    assert (model.rank_, model.optimality_, model.transform(NEW).shape) == (0, 0, (len(NEW), 0))
    assert_allclose(model.predict(NEW), np.tile(Y.mean(axis=0) + 5, (len(NEW), 1)))


@each(takes_precomputed)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda K: K[:, :-1], "square"),
        (lambda K: np.triu(K), "symmetric"),
        (lambda K: K - 0.5 * np.eye(len(K)), "positive semi-definite"),
    ],
)
def test_a_bad_precomputed_kernel_says_what_is_wrong(model, spoil, message):
    model.set_params(kernel="precomputed", **{"gammas": None} if takes("gammas")(model) else {})
    with pytest.raises(ValueError, match=message):
        model.fit(spoil(rbf_kernel(X)), Y)


@each(takes_precomputed)
@pytest.mark.parametrize("rows", [200, 300])
@pytest.mark.parametrize("kernel", [lambda X: X @ X.T, lambda X: rbf_kernel(X[:, :2], gamma=0.1)])
def test_a_singular_kernel_matrix_that_was_computed_in_float32(model, rows, kernel):
    X = np.random.default_rng(1).normal(size=(rows, 10))
    rough, exact, y = kernel(X.astype("f4")), kernel(X), X[:, 0] + X[:, 5]
    model.set_params(kernel="precomputed", **({"gammas": None} if takes("gammas")(model) else {}))
    found = clone(model).fit(rough, y).predict(rough)
    assert_allclose(found, model.fit(exact, y).predict(exact), atol=0.02)
