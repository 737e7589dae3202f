"""Fits on Dask against the same fits in memory, on Dask's single-threaded scheduler."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import block_diag
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import KFold

import mtritc
from estimators import each, takes
from mtritc import MKRR, MMR, MSLR, MTRITC, MTRITCCV, OKL, PathSearchCV, kernels, reference
from oracles import smooth_problem

X, Y, NEW = smooth_problem(600, 4, 3)
SIZES = (150, 1, 0, 249, 200)
FRAME = pd.DataFrame(np.hstack([X, Y]), columns=list("abcdxyz"))
FEW = {"solver": "nystrom", "n_landmarks": 50}


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def chunked(A, sizes=SIZES):
    return da.from_array(A, (sizes, *A.shape[1:]))


def unreadable(A):
    def fail(block):
        raise AssertionError("The data was computed.")

    return chunked(A).map_blocks(fail, meta=A[:0])


@pytest.mark.parametrize(
    "model",
    [
        MTRITC(lambda3=0, lambda4=0.3),
        MTRITC(lambda3=0, lambda4=1e-4, target_graph="cosine", random_state=7),
        MTRITC(lambda3=0, standardize=False),
        MTRITC(lambda3=0, kernel=kernels.Matern(features=[0, 2]) + 0.1 * kernels.Linear()),
        MTRITC(lambda3=0, kernel=laplacian_kernel),
    ],
    ids=repr,
)
def test_it_equals_the_fit_in_memory(model, rng):
    weights = rng.uniform(0.5, 2, 600) * (rng.random(600) < 0.8)
    weights[400:] = 0  # a whole partition
    local = clone(model).set_params(**FEW).fit(X, 3 * Y + 1, weights)
    spread = clone(local).fit(da.from_array(X, (SIZES, 3)), da.from_array(3 * Y + 1, 77), weights)
    assert_allclose(spread.centers_, local.centers_, atol=1e-12)
    assert_allclose(spread.predict(NEW), local.predict(NEW), atol=1e-6)
    assert spread.objective_ == pytest.approx(local.objective_)


@pytest.mark.parametrize("baseline", [MKRR, OKL, MMR, MSLR])
def test_with_every_row_a_landmark_each_baseline_equals_its_direct_solver(baseline):
    spread = baseline().fit(chunked(X[:150], 40), Y[:150])
    assert_allclose(
        spread.predict(NEW), baseline(solver="direct").fit(X[:150], Y[:150]).predict(NEW), atol=1e-6
    )


def test_offsets_huge_units_and_constant_columns_are_standardised_alike():
    rows = np.column_stack(
        [X[:, 0] + 1e8, X[:, 1] * 1e200, np.full(600, 0.1), np.arange(600) < 150]
    )
    targets = np.column_stack([Y[:, 0] * 1e-200, np.full(600, 7.0)])
    local = MTRITC(lambda3=0, **FEW).fit(rows, targets)
    spread = clone(local).fit(chunked(rows), chunked(targets))
    assert_allclose(spread.x_scale_, [rows[:, 0].std(), X[:, 1].std() * 1e200, 0, 0.1875**0.5])
    assert_allclose(spread.predict(rows) * [1e200, 1], local.predict(rows) * [1e200, 1], atol=1e-6)


def test_neighbours_are_found_within_each_partition():
    settings = {"gamma": 0.3, "standardize": False, "solver": "nystrom", "n_landmarks": 40}
    model = MTRITC(10.0, lambda3=0.2, lambda4=0, **settings)
    model.fit(chunked(X, (250, 350)), chunked(Y, (250, 350)))
    halves = zip(np.split(X, [250]), np.split(Y, [250]), strict=True)
    P = block_diag(*(reference.graph_penalty(x, y, 0.2, 0, 5, "shifted") for x, y in halves))
    K, inner, new = (reference.rbf_kernel(A, model.centers_, 0.3) for A in (X, model.centers_, NEW))
    H, U = K.T @ (K + P @ K), model.structure_
    B = [np.linalg.solve(u @ u * H + 10 * inner, K.T @ Y @ u) for u in U.T]
    assert_allclose(model.predict(NEW), new @ np.transpose(B) @ U.T, atol=1e-5)


@pytest.mark.parametrize("targets", ["x", ["x", "z"]])
def test_parquet_columns_keep_their_names_and_index(tmp_path, targets):
    dd.from_pandas(FRAME.astype({"a": "Float64"}), npartitions=6).to_parquet(tmp_path)
    frame, features = dd.read_parquet(tmp_path), list("abcd")
    local = MTRITC(lambda3=0, **FEW).fit(FRAME[features][FRAME.b > 0], FRAME[targets][FRAME.b > 0])
    kept = frame[frame.b > 0]
    spread = clone(local).fit(kept[features], kept[targets])
    expected = FRAME[targets].copy()
    expected[:] = local.predict(FRAME[features])
    predicted = spread.predict(frame[features]).compute()
    assert_allclose(predicted, expected, atol=1e-6)
    assert all(
        a.equals(b)
        for a, b in zip(pd.DataFrame(predicted).axes, pd.DataFrame(expected).axes, strict=True)
    )
    with pytest.raises(ValueError, match="out of place: 'b', 'a'"):
        spread.predict(frame[list("bacd")])


@pytest.mark.parametrize("y", [Y, Y[:, 0]], ids=["matrix", "vector"])
def test_predictions_are_lazy(y):
    model = MTRITC(**FEW).fit(X, y)
    assert model.predict(unreadable(X)).shape == y.shape
    expected, latent = model.predict(X), model.transform(X)
    predicted, transformed = (
        model.predict(da.from_array(X, (SIZES, 2))),
        model.transform(chunked(X)),
    )
    model.fit(X, -y)
    assert_allclose(predicted.compute(), expected)
    assert_allclose(transformed.compute(), latent)
    with pytest.raises(ValueError, match="X has 3 features"):
        model.predict(unreadable(X[:, :3]))


def test_the_score_is_r2(rng):
    targets, weights = np.column_stack([Y, np.ones(600)]), rng.random(600)
    model = MTRITC(**FEW).fit(X, targets)
    expected = r2_score(targets, model.predict(X), sample_weight=weights)
    assert model.score(chunked(X), chunked(targets), chunked(weights)) == pytest.approx(expected)


def test_auto_says_that_it_approximates():
    with pytest.warns(UserWarning, match="600 rows.*approximation on 50 landmarks"):
        assert MTRITC(n_landmarks=50).fit(chunked(X), Y).solver_ == "nystrom"


@pytest.mark.parametrize(
    "search",
    [
        MTRITCCV(lambda3s=[0.0], lambda4s=[0.0, 0.1], **FEW),
        PathSearchCV(
            MTRITC(lambda3=0, standardize=False, **FEW),
            {"lambda1": [1.0, 9.0], "n_landmarks": [9, 30]},
        ),
    ],
    ids=["adaptive", "listed"],
)
def test_a_search_equals_that_in_memory_on_the_same_folds(search):
    # The partitions differ in mean and spread, so anything learned from a held-out one would show.
    order = np.argsort(X[:, 0] + X[:, 1])
    rows, targets = X[order], Y[order]
    local = clone(search).set_params(cv=KFold(3)).fit(rows, targets)
    spread = clone(local).fit(chunked(rows, 100), chunked(targets, 100))
    assert spread.cv_results_["params"] == local.cv_results_["params"]
    for name in ("split0_test_score", "split1_test_score", "split2_test_score"):
        assert_allclose(spread.cv_results_[name], local.cv_results_[name], rtol=1e-5)
    assert_allclose(spread.predict(NEW), local.predict(NEW), atol=1e-6)


def test_a_search_skips_an_objective_without_a_minimum():
    grid = {"lambda1s": [10.0], "lambda3s": [0.0], "lambda4s": [0.0, 10.0], "gammas": [0.2]}
    search = MTRITCCV(**grid, cv=2, target_graph="cosine", **FEW).fit(chunked(X, 150), Y)
    assert_array_equal(np.isnan(search.cv_results_["mean_test_score"]), [False, True])


@each(lambda m: not (takes("solver")(getattr(m, "estimator", m)) or takes("effort")(m)))
def test_other_estimators_refuse_without_reading(model):
    with pytest.raises(TypeError, match=f"{type(model).__name__} needs all the rows in memory"):
        model.fit(unreadable(X), unreadable(Y))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MTRITC(solver="lanczos"), "needs all the rows in memory"),
        (MTRITC(kernel="precomputed"), "precomputed kernel"),
        (MTRITC(kernel=kernels.RBF() * kernels.Precomputed(np.eye(2))), "precomputed kernel"),
        (MTRITCCV(scoring="r2"), "leave scoring=None"),
        (PathSearchCV(mtritc.MSVR()), "MSVR needs all the rows in memory"),
    ],
)
def test_settings_that_cannot_be_distributed_are_refused_without_reading(model, message):
    with pytest.raises((TypeError, ValueError), match=message):
        model.fit(unreadable(X), unreadable(Y))


def test_evaluate_refuses_without_reading():
    with pytest.raises(TypeError, match="evaluate needs all the rows in memory"):
        mtritc.evaluate(MTRITC(), (unreadable(X), unreadable(Y)))


def with_cell(A, value):
    changed = A.copy()
    changed[155, 1] = value
    return chunked(changed)


def frame(columns, parts=3):
    return dd.from_pandas(FRAME.assign(word="w")[columns], npartitions=parts)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((with_cell(X, np.inf), Y), "partition 3: Input X contains infinity in column 1, row 4"),
        ((chunked(X), with_cell(Y, np.nan)), "partition 3: y has NaN in column 1, row 4"),
        ((chunked(X), Y[1:]), "X has 600 rows, but y has 599"),
        ((chunked(X), Y, np.zeros(600)), "No row has a positive weight"),
        ((chunked(X), Y, -np.ones(600)), "sample_weight must be from 0"),
        ((chunked(X[:, 0]), Y), "two dimensions"),
        ((X, chunked(Y)), "X must be one too"),
        ((dask.delayed(X), Y), "Dask array or DataFrame"),
        ((frame(["a", "word"]), frame("x")), "Column 'word' of X"),
        ((frame(["a"]), frame("x", 2)), "X has 3 partitions, but y has 2"),
        ((frame(["a"]), chunked(Y, (100, 200, 300))), "partition .: X has 200 rows, but y has"),
    ],
)
def test_bad_data_is_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        MTRITC(**FEW).fit(*arguments)


def test_a_search_needs_partitions_to_hold_out():
    with pytest.raises(ValueError, match="cv splits the partitions, not the rows, and X has 2"):
        MTRITCCV(**FEW).fit(chunked(X, 300), Y)
    with pytest.raises(ValueError, match="groups cannot be given"):
        MTRITCCV(**FEW).fit(chunked(X), Y, groups=np.arange(600))


def test_partitions_that_change_between_passes_are_refused():
    X, Y, _ = smooth_problem(200)
    fresh = np.random.default_rng(0)
    shaky = da.from_array(X, (50, -1)).map_blocks(lambda A: A + fresh.normal(size=A.shape))
    with pytest.raises(ValueError, match="came out differently"):
        MTRITC(solver="nystrom").fit(shaky, Y)
