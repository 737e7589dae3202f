import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, LeaveOneOut, TimeSeriesSplit

from mtritc import MTRITC, MTRITCCV, AutoMTR, PathSearchCV, kernels
from mtritc.metrics import arrmse
from oracles import smooth_problem

pytestmark = pytest.mark.filterwarnings("ignore:Every latent direction vanished")
X, Y, NEW = smooth_problem(90)
GRID = {
    "lambda1": [0.1, 10.0, 1e8],
    "lambda3": [0.0, 0.1],
    "lambda4": [0.0, 2.0],
    "gamma": [0.1, 0.5],
}
LISTS = {f"{name}s": values for name, values in GRID.items()}


def by_params(search):
    results = search.cv_results_
    keys = (repr(sorted(params.items())) for params in results["params"])
    return dict(zip(keys, results["mean_test_score"], strict=True))


@pytest.mark.parametrize("solver", ["direct", "lanczos"])
@pytest.mark.parametrize("cv", [TimeSeriesSplit(2), GroupKFold(3)])
def test_lists_score_as_separate_fits_on_the_training_rows_do(solver, cv):
    """So neither graph, nor the scaling, has seen a held-out row."""
    groups = np.arange(len(X)) // 4 if isinstance(cv, GroupKFold) else None
    ours = MTRITCCV(**LISTS, cv=cv, scoring="r2", solver=solver).fit(X, Y, groups=groups)
    slow = GridSearchCV(MTRITC(), GRID, cv=cv, scoring="r2").fit(X, Y, groups=groups)
    assert by_params(ours) == pytest.approx(by_params(slow), abs=1e-4)
    assert ours.best_params_ == slow.best_params_
    assert_allclose(ours.predict(NEW), slow.predict(NEW), atol=1e-3)


def test_the_default_score_is_minus_the_arrmse_on_shuffled_folds():
    search, errors = PathSearchCV(MTRITC(), {"lambda1": [3.0]}).fit(X, Y), []
    for train, test in KFold(5, shuffle=True, random_state=0).split(X):
        predicted = MTRITC(3.0).fit(X[train], Y[train]).predict(X[test])
        errors.append(arrmse(Y[test], predicted, Y[train].mean(axis=0)))
    assert search.best_score_ == pytest.approx(-np.mean(errors))


def test_folds_of_one_row_are_scored_against_the_training_spread():
    search = PathSearchCV(MTRITC(), {"lambda1": [3.0]}, cv=LeaveOneOut()).fit(X[:20], Y[:20])
    error = np.abs(MTRITC(3.0).fit(X[1:20], Y[1:20]).predict(X[:1]) - Y[0]) / Y[1:20].std(axis=0)
    assert search.cv_results_["split0_test_score"][0] == pytest.approx(-error.mean())


def test_the_adaptive_search_does_as_well_as_a_full_grid_and_tries_no_graphs():
    adaptive = MTRITCCV(cv=3).fit(X, Y)
    full = MTRITCCV(
        lambda1s=np.logspace(-4, 4, 9),
        gammas=2.0 ** np.arange(-7, 2),
        lambda3s=[0, 0.01, 0.1],
        lambda4s=[0, 0.1],
        cv=3,
    ).fit(X, Y)
    assert -adaptive.best_score_ < -1.01 * full.best_score_
    assert len(adaptive.cv_results_["params"]) < len(full.cv_results_["params"]) / 3
    assert any(p["lambda3"] == p["lambda4"] == 0 for p in adaptive.cv_results_["params"])


def test_gamma_goes_below_the_papers_grid_for_a_linear_truth(rng):
    rows = rng.normal(size=(80, 10))
    targets = rows @ rng.normal(size=(10, 2)) + rng.normal(size=(80, 2))
    assert MTRITCCV().fit(rows, targets).best_params_["gamma"] < 2**-6


def test_cells_where_the_cosine_graph_has_no_minimum_are_skipped():
    search = MTRITCCV(lambda4s=[1e-4, 10.0], gammas=[0.2], target_graph="cosine", cv=2).fit(X, Y)
    results = search.cv_results_
    assert np.array_equal(np.isnan(results["mean_test_score"]), results["param_lambda4"] == 10)
    assert search.best_params_["lambda4"] == 1e-4
    with pytest.raises(ValueError, match="Lower lambda4"):
        search.set_params(lambda4s=[10.0]).fit(X, Y)


def test_a_precomputed_kernel_and_a_kernels_own_parameters():
    plain = PathSearchCV(MTRITC(standardize=False), {"gamma": [0.1, 0.5], "lambda1": [1.0]}).fit(
        X, Y
    )
    inner = MTRITC(kernel=kernels.RBF(), standardize=False)
    nested = PathSearchCV(inner, {"kernel__gamma": [0.1, 0.5], "lambda1": [1.0]}).fit(X, Y)
    assert_allclose(nested.cv_results_["mean_test_score"], plain.cv_results_["mean_test_score"])

    gamma = plain.best_params_["gamma"]
    given = PathSearchCV(MTRITC(kernel="precomputed", standardize=False), {"lambda1": [1.0]})
    given.fit(rbf_kernel(X, gamma=gamma), Y)
    assert given.best_score_ == pytest.approx(plain.best_score_)
    assert_allclose(given.predict(rbf_kernel(NEW, X, gamma=gamma)), plain.predict(NEW), atol=1e-6)


def test_verbose_shows_a_bar(capsys):
    MTRITCCV(**LISTS, cv=2, verbose=True).fit(X, Y)
    assert "48/48" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (MTRITCCV(lambda1s=[]), "lambda1"),
        (MTRITCCV(lambda3s=[-1]), "lambda3"),
        (MTRITCCV(kernel=kernels.RBF(), gammas=[1]), "gamma"),
        (MTRITCCV(scoring="nonsense"), "nonsense"),
        (PathSearchCV(MTRITC(), {"n_neighbors": None}), "n_neighbors"),
        (PathSearchCV(MTRITC(), {"lamda1": [1]}), "lamda1"),
    ],
)
def test_a_bad_search_is_named(search, message):
    with pytest.raises(ValueError, match=message):
        search.fit(X, Y)


@pytest.mark.parametrize(
    "model", [MTRITCCV(lambda3s=[0], lambda4s=[0]), AutoMTR()], ids=["search", "auto"]
)
@pytest.mark.parametrize(("features", "frequency"), [(1, 90), (2, 15)])
@pytest.mark.slow
def test_detail_far_finer_than_the_usual_kernel_is_found(rng, model, features, frequency):
    rows = rng.uniform(-1, 1, (900, features))
    truth = np.sin(frequency * rows).prod(axis=1)
    fitted = model.fit(rows[:600], truth[:600] + 0.1 * rng.normal(size=600))
    assert np.std(fitted.predict(rows[600:]) - truth[600:]) < 0.4 * truth.std()
