"""The folds that a search or a command draws for itself keep replicates together."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold

from mtritc import MKRR, MTRITCCV, SVRCV, PathSearchCV
from mtritc.cli._held_out import make_folds
from mtritc.cli.tables.examples import Examples
from mtritc.metrics import arrmse
from oracles import smooth_problem


def replicated(rng, jitter, seed=0):
    X, Y, _ = smooth_problem(1100, targets=2, noise=0.7, seed=seed)
    thrice = [rng.normal(np.tile(A[:100], (3, 1)), jitter) for A in (X, Y)]
    return (X[:100], Y[:100]), thrice, (X[100:], Y[100:])


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("jitter", [0, 0.01])
@pytest.mark.parametrize("model", [MTRITCCV(), SVRCV(), PathSearchCV(MKRR())], ids=repr)
def test_the_error_and_its_estimate_are_those_of_one_row_a_sample(rng, model, jitter, seed):
    once, thrice, (new, truth) = replicated(rng, jitter, seed)
    plain, repeated = clone(model).fit(*once), clone(model).fit(*thrice)
    assert arrmse(truth, repeated.predict(new)) < 1.05 * arrmse(truth, plain.predict(new))
    assert repeated.best_score_ == pytest.approx(plain.best_score_, rel=0.05)


def test_they_are_found_in_a_precomputed_kernel(rng):
    once, thrice, _ = replicated(rng, 0.01)
    search = PathSearchCV(MKRR(kernel="precomputed"))
    plain, repeated = (search.fit(rbf_kernel(X), Y).best_score_ for X, Y in (once, thrice))
    assert repeated == pytest.approx(plain, rel=0.05)


def test_a_users_own_splitter_is_left_alone(rng):
    _, thrice, _ = replicated(rng, 0)
    assert PathSearchCV(MKRR(), cv=KFold(3)).fit(*thrice).best_score_ > -0.1


def test_the_command_line_keeps_them_together(rng):
    _, (X, Y), _ = replicated(rng, 0.01)
    table = pd.DataFrame(X, columns=list("abcd")).assign(site=list("xy") * 150)
    splits, words = make_folds(Examples(table, pd.DataFrame(Y)), 5, 0)
    assert "repeated rows" in words
    assert not any(set(train % 100) & set(test % 100) for train, test in splits)
