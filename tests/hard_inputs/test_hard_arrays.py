"""Kinds of array, and scikit-learn's contract, against every estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import has_fit_parameter

from estimators import ALL, each, on_shared_solver, takes
from mtritc import MKRR, MTRITC, SVR, AutoMTR
from oracles import smooth_problem

pytestmark = pytest.mark.filterwarnings("ignore:Every latent direction vanished")
X, Y, NEW = smooth_problem(60, 3, 3, held_out=15)
WEIGHTS_AS_REPEATS = "check_sample_weight_equivalence_on_dense_data"
DENSE_AND_SPARSE = [WEIGHTS_AS_REPEATS, WEIGHTS_AS_REPEATS.replace("dense", "sparse")]
PRECOMPUTED = [SVR(kernel="precomputed", tol=1e-6), MKRR(kernel="precomputed")]


def tunes_by_no_folds(model):
    return not (takes("cv")(model) or isinstance(model, AutoMTR))


def ruled_out(model):
    if model in PRECOMPUTED:
        return {
            "check_positive_only_tag_during_fit": "a kernel matrix less its mean is indefinite",
            "check_estimators_dtypes": "a kernel matrix cut to integers is indefinite",
        }
    if takes("n_neighbors")(model) or takes("estimator")(model):
        return {WEIGHTS_AS_REPEATS: "a weight of 2 is not a repeated row in a graph"}
    if isinstance(model, AutoMTR):
        return dict.fromkeys(DENSE_AND_SPARSE, "a repeated row counts once, as one sample")
    if isinstance(model, SVR):
        reason = "gamma='scale' ignores the weights, as scikit-learn's does"
        return dict.fromkeys(DENSE_AND_SPARSE, reason)
    return {}


@parametrize_with_checks([*ALL.values(), *PRECOMPUTED], expected_failed_checks=ruled_out)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@each()
def test_predictions_have_the_shape_of_y(model):
    flat = clone(model).fit(X, Y[:, 0]).predict(NEW)
    column = model.fit(X, Y[:, :1]).predict(NEW)
    assert (flat.shape, column.shape) == ((len(NEW),), (len(NEW), 1))
    assert_allclose(column[:, 0], flat)


def read_only(A):
    A = A.copy()
    A.flags.writeable = False
    return A


@each()
def test_every_kind_of_array_gives_the_same_result_and_is_untouched(model):
    rows, targets = np.round(3 * X), np.round(3 * Y)
    expected = clone(model).fit(rows, targets).predict(rows)
    for convert in (
        np.ndarray.tolist,
        lambda A: A.astype(np.int32),
        lambda A: A.astype(np.float32),
        np.asfortranarray,
        lambda A: np.repeat(A, 2, axis=1)[:, ::2],
        read_only,
        np.copy,
    ):
        given = convert(rows), convert(targets)
        assert_allclose(model.fit(*given).predict(given[0]), expected, atol=1e-9)
        assert_array_equal(np.hstack(given), np.hstack([rows, targets]))
    flags = X > 0
    assert_allclose(
        model.fit(flags, Y).predict(flags), model.fit(1.0 * flags, Y).predict(1.0 * flags)
    )


@each()
def test_changing_the_input_afterwards_leaves_the_model_alone(model):
    if takes("standardize")(model):
        model.set_params(standardize=False)
    expected, rows = clone(model).fit(X, Y).predict(NEW), X.copy()
    model.fit(rows, Y)
    rows[:] = 0
    assert_array_equal(model.predict(NEW), expected)


@each()
def test_moved_or_renamed_columns_are_named(model):
    frame = pd.DataFrame(X, columns=["a", "depth", "clay"])
    model.fit(frame, Y)
    for changed in (frame[["a", "clay", "depth"]], frame.rename(columns={"depth": "Depth"})):
        with pytest.raises(ValueError, match="depth"):
            model.predict(changed)


@each()
def test_sparse_x_is_accepted_or_refused_in_scikit_learns_words(model):
    if model.__sklearn_tags__().input_tags.sparse:
        sparse = clone(model).fit(scipy.sparse.csr_array(X), Y)
        assert_allclose(sparse.predict(NEW), model.fit(X, Y).predict(NEW), atol=1e-9)
    else:
        with pytest.raises(TypeError, match="Sparse data was passed"):
            model.fit(scipy.sparse.csr_array(X), Y)


@each(lambda model: has_fit_parameter(model, "sample_weight"), tunes_by_no_folds)
def test_weights_drop_and_repeat_rows(model):
    settings = {"gamma": 0.3, "lambda3": 0, "lambda4": 0}
    model.set_params(**{name: value for name, value in settings.items() if takes(name)(model)})
    counts = np.arange(len(X)) % 3
    repeated = clone(model).fit(X.repeat(counts, axis=0), Y.repeat(counts, axis=0))
    assert_allclose(model.fit(X, Y, counts).predict(NEW), repeated.predict(NEW), atol=2e-3)


@each(lambda model: has_fit_parameter(model, "sample_weight"))
def test_weights_that_leave_nothing_are_an_error(model):
    with pytest.raises(ValueError, match="weight"):
        model.fit(X, Y, sample_weight=np.zeros(len(X)))


@each(lambda model: on_shared_solver(model) or isinstance(model, SVR))
def test_a_precomputed_kernel_is_split_on_both_axes(model):
    rows = (X - X.mean(axis=0)) / X.std(axis=0)
    model.set_params(**{"standardize": False} if takes("standardize")(model) else {})
    expected = cross_val_predict(clone(model).set_params(gamma=0.3), rows, Y, cv=3)
    model.set_params(kernel="precomputed")
    assert_allclose(
        cross_val_predict(model, rbf_kernel(rows, gamma=0.3), Y, cv=3), expected, atol=2e-3
    )


@each(on_shared_solver)
def test_predictions_can_be_rebuilt_from_the_attributes(model):
    model.set_params(gamma=0.3).fit(5 * X + 2, 3 * Y - 1)
    K = rbf_kernel((NEW - model.x_mean_) / model.x_scale_, model.centers_, gamma=0.3)
    latent = K @ model.latent_coef_.T
    assert_allclose(model.transform(NEW), latent, atol=1e-10)
    assert_allclose(
        model.predict(NEW), latent @ model.structure_.T * model.y_scale_ + model.y_mean_
    )


@each()
def test_pickle_and_pipeline(model):
    expected = model.fit(X, Y).predict(NEW)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(NEW), expected)
    pipeline = make_pipeline(FunctionTransformer(), clone(model))
    assert_array_equal(pipeline.fit(X, Y).predict(NEW), expected)


@pytest.mark.slow
def test_a_grid_search_in_two_processes():
    one, two = (
        GridSearchCV(MTRITC(), {"lambda1": [1.0, 100.0]}, cv=2, n_jobs=jobs).fit(X, Y)
        for jobs in (1, 2)
    )
    assert_allclose(
        two.cv_results_["mean_test_score"], one.cv_results_["mean_test_score"], atol=1e-6
    )
