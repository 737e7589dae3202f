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

_FEW_ROWS = 10  # fewer give no steady denominator, so the training rows' deviation takes its place
_ROUNDING = 1e-24  # a standardised mean square below this differs from zero only by rounding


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
    """As `metrics.arrmse`, with all that does not depend on the predictions done once."""
    scaling = Scaling.standard(train.Y, train.weights)
    truth = scaling.apply(test.Y)
    weights = test.weights[:, None] * ~np.isnan(truth)
    squares = np.ones_like(truth) if len(truth) < _FEW_ROWS else np.nan_to_num(truth) ** 2
    baseline = (weights * squares).sum(axis=0)
    scored = (scaling.scale > 0) & (baseline > _ROUNDING * weights.sum(axis=0))
    shares, truth = weights[:, scored] / baseline[scored], np.nan_to_num(truth[:, scored])

    def score(predictions: Array) -> float:
        errors = scaling.apply(predictions)[:, scored] - truth
        return -float(np.sqrt((shares * errors**2).sum(axis=0)).mean())

    return score if scored.any() else lambda predictions: np.nan
