"""Errors of predictions, summed over partitions."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import gen_batches

from mtritc._dask.collections import check_features
from mtritc._dask.partitions import Partitions
from mtritc._frames.validation import Data
from mtritc._model.form import FittedForm
from mtritc._solve.rows import Predictor, predict_alone
from mtritc._util.types import Array

_BATCH_ROWS = 8192  # a whole path's predictions for this many rows are small


def _squared_errors(predictor: Predictor, unit: Array, data: Data) -> tuple[Array]:
    sums = []
    for rows in gen_batches(len(data.X), _BATCH_ROWS):
        errors = ((predicted - data.Y[rows]) / unit for predicted in predictor(data.X[rows]))
        sums.append([data.weights[rows] @ error**2 for error in errors])
    return (np.sum(sums, axis=0),)


def rms_errors(predictor: Predictor, partitions: Partitions) -> Array:
    """Models × targets, in y's units. Only these sums come back from the workers."""
    deviation = partitions.moments()[1].scale
    unit = np.where(deviation > 0, deviation, 1.0)  # in which squares cannot overflow
    (total,) = partitions.sum(partial(_squared_errors, predictor, unit))
    return unit * np.sqrt(total / partitions.weight)


def partition_scorer(train: Partitions, test: Partitions) -> Callable[[Predictor], list[float]]:
    """Minus each model's aRRMSE on `test`, or NaN if no target can be scored."""
    seen, unseen = train.moments()[1], test.moments()[1]
    baseline = np.hypot(unseen.scale, unseen.mean - seen.mean)  # the training mean's error
    scored = (seen.scale > 0) & (baseline > 0)

    def score(errors: Array) -> float:
        return -float(np.mean(errors[scored] / baseline[scored])) if scored.any() else np.nan

    return lambda predictor: list(map(score, rms_errors(predictor, test)))


def r2(model: BaseEstimator, form: FittedForm, X: Any, y: Any, sample_weight: Any) -> float:
    """As scikit-learn's `r2_score` of the form's predictions. `model` knows the features."""
    check_features(model, X, reset=False)
    partitions = Partitions.read(copy.copy(model), X, y, sample_weight)
    deviation, targets = partitions.moments()[1].scale, len(form.outputs.mean)
    if len(deviation) != targets:
        raise ValueError(f"y has {len(deviation)} targets, but the model predicts {targets}.")
    (errors,) = rms_errors(partial(predict_alone, form), partitions)
    relative = np.divide(errors, deviation, out=np.sign(errors), where=deviation > 0)
    return float(np.mean(1 - relative**2))
