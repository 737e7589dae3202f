"""The order of rows, columns and targets changes no prediction."""

import numpy as np
from hypothesis import given
from sklearn.base import clone
from sklearn.model_selection import KFold

from estimators import each, takes
from mtritc import AutoMTR
from problems import examples, problems


@each(lambda model: not isinstance(model, AutoMTR))  # it draws its own folds, by position
@examples(5)
@given(problem=problems(features=(1, 6), targets=(1, 5)))
def test_rows(model, problem):
    order, moved = problem.permutation(problem.rows), clone(model)
    if takes("cv")(model):  # the same rows in each fold
        folds, places = list(KFold(2).split(problem.X)), np.argsort(order)
        model = clone(model).set_params(cv=folds)
        moved.set_params(cv=[(places[train], places[test]) for train, test in folds])
    found = moved.fit(problem.X[order], problem.Y[order]).predict(problem.new)
    problem.assert_close(found, problem.predictions(model))


@each()
@examples(5)
@given(problem=problems(targets=(1, 5)))
def test_columns(model, problem):
    order = problem.permutation(problem.features)
    found = clone(model).fit(problem.X[:, order], problem.Y).predict(problem.new[:, order])
    problem.assert_close(found, problem.predictions(model))


@each()
@examples(5)
@given(problem=problems(features=(1, 6)))
def test_targets(model, problem):
    order = problem.permutation(problem.targets)
    found = clone(model).fit(problem.X, problem.Y[:, order]).predict(problem.new)
    problem.assert_close(found, problem.predictions(model)[:, order])
