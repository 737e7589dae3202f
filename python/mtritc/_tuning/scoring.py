"""Scores of held-out predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import get_scorer

from mtritc._frames.validation import Data
from mtritc._model.scaling import Scaling
from mtritc._solve.rows import Predictor
from mtritc._util.types import Array
from mtritc.metrics import defined_mean, rrmse

_FEW_ROWS = 10  # fewer give no steady denominator, so the training rows' deviation takes its place


@dataclass(eq=False)
class _Predicted(RegressorMixin, BaseEstimator):
    """Stands in for a fitted model before a scorer, with the predictions that were made already."""

    rows: Array
    predictions: Array

    def predict(self, X: Array) -> Array:
        if not np.array_equal(X, self.rows):
            raise ValueError("In this search, a scorer can predict only the rows that it is given.")
        return self.predictions


def row_scorer(scoring: Any, train: Data, test: Data) -> Callable[[Predictor], list[float]]:
    """Each model's score on `test`, where higher is better. Unknown cells do not count.

    It is NaN where `scoring` is None and the fold has nothing to score.
    """
    score = _negative_arrmse(train, test) if scoring is None else _sklearn_score(scoring, test)
    return lambda predictor: [score(predictions) for predictions in predictor(test.X)]


def _sklearn_score(scoring: Any, test: Data) -> Callable[[Array], float]:
    scorer = get_scorer(scoring)
    weighted = not np.all(test.weights == 1)

    def score(predictions: Array, rows: Any, columns: Any) -> float:
        X, extra = test.X[rows], {"sample_weight": test.weights[rows]} if weighted else {}
        model = _Predicted(X, predictions[rows, columns])
        return float(scorer(model, X, test.Y[rows, columns], **extra))

    known = ~np.isnan(test.Y)
    if known.all():
        return lambda predictions: score(predictions, slice(None), 0 if test.flat else slice(None))
    targets = np.flatnonzero(known.any(axis=0))
    return lambda predictions: float(np.mean([score(predictions, known[:, q], q) for q in targets]))


def _negative_arrmse(train: Data, test: Data) -> Callable[[Array], float]:
    scaling = Scaling.standard(train.Y, train.weights)
    rescale = np.where(scaling.scale > 0, 1.0, np.nan)
    if len(test.Y) < _FEW_ROWS:
        one_off = np.broadcast_to(np.nan_to_num(test.Y) + scaling.scale, test.Y.shape)
        with np.errstate(divide="ignore", invalid="ignore"):
            rescale /= rrmse(test.Y, one_off, scaling.mean, sample_weight=test.weights)

    def score(predictions: Array) -> float:
        errors = rescale * rrmse(test.Y, predictions, scaling.mean, sample_weight=test.weights)
        return -defined_mean(np.where(np.isinf(errors), np.nan, errors))

    return score
