import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, KFold

from mtritc import MKRR, MMR, MSLR, MSVR, OKL, PathSearchCV, RobustMTFL
from oracles import smooth_problem

FOLDS = {"cv": KFold(3), "scoring": "neg_mean_squared_error"}
GAMMAS = {"gamma": [0.02, 0.1, 0.5]}
GRIDS = [
    (MKRR(), GAMMAS | {"alpha": [0.01, 0.1, 1.0]}),
    (OKL(), GAMMAS | {"alpha": [0.1, 1.0, 10.0]}),
    (MMR(), GAMMAS | {"alpha": [1e-3, 0.1], "frobenius": [0.0, 0.01]}),
    (MMR(nuclear=0), GAMMAS | {"alpha": [1e-3, 0.1]}),
    (MSLR(), GAMMAS | {"lambda1": [0.1, 10.0]}),
    (MSVR(), GAMMAS | {"C": [100.0, 1.0], "epsilon": [0.0, 0.5, 50.0]}),
    (RobustMTFL(tol=1e-7), {"alpha": [1.0, 1e4, 10.0], "outlier_alpha": [1e4, 3.0]}),
]


@pytest.mark.parametrize(("model", "grid"), GRIDS, ids=lambda value: type(value).__name__)
def test_the_search_scores_as_separate_fits_do_and_adapts_as_well(model, grid):
    X, Y, _ = smooth_problem(90)
    separate = GridSearchCV(model, grid, **FOLDS).fit(X, Y)
    listed = PathSearchCV(model, grid, **FOLDS).fit(X, Y)
    scores = (search.cv_results_["mean_test_score"] for search in (listed, separate))
    assert_allclose(*scores, rtol=1e-3)
    assert PathSearchCV(model, **FOLDS).fit(X, Y).best_score_ > 1.02 * separate.best_score_


def test_a_precomputed_kernel_is_tuned_like_its_source():
    X, Y, _ = smooth_problem(60)
    K, raw = rbf_kernel(X, gamma=0.2), {"standardize": False}
    given = PathSearchCV(MSVR(kernel="precomputed", **raw), {"C": None}).fit(K, Y)
    named = PathSearchCV(MSVR(gamma=0.2, **raw), {"C": None}).fit(X, Y)
    assert given.best_params_ == named.best_params_
    assert np.abs(given.predict(K) - named.predict(X)).max() < 1e-3
