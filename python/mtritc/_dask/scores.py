"""Errors of predictions, summed over partitions."""

import copy
from functools import partial
from typing import Any

import numpy as np

from mtritc._dask.collections import check_features
from mtritc._dask.partitions import Partitions
from mtritc._frames.validation import Data
from mtritc._model.form import FittedForm
from mtritc._util.types import Array

_BATCH_ROWS = 8192


def _squared_errors(form: FittedForm, unit: Array, data: Data) -> tuple[Array]:
    total = np.zeros((len(form.outputs.mean) // len(unit), len(unit)))
    for first in range(0, len(data.X), _BATCH_ROWS):
        rows = slice(first, first + _BATCH_ROWS)
        errors = (form.predict(data.X[rows]).reshape(-1, *total.shape) - data.Y[rows, None]) / unit
        total += np.einsum("i,imq->mq", data.weights[rows], errors**2)
    return (total,)


def rms_errors(form: FittedForm, partitions: Partitions) -> Array:
    """Models × targets, in y's units. `form` predicts the targets of each model in turn."""
    spread = partitions.moments()[1].scale
    unit = np.where(spread > 0, spread, 1.0)  # in which squares cannot overflow
    (total,) = partitions.sum(partial(_squared_errors, form, unit))
    return unit * np.sqrt(total / partitions.weight)


def r2(model: Any, X: Any, y: Any, sample_weight: Any) -> float:
    """As scikit-learn's `r2_score` of the model's predictions."""
    check_features(model, X, reset=False)
    partitions = Partitions.read(copy.copy(model), X, y, sample_weight)
    spread, targets = partitions.moments()[1].scale, len(model.form_.outputs.mean)
    if len(spread) != targets:
        raise ValueError(f"y has {len(spread)} targets, but the model predicts {targets}.")
    (errors,) = rms_errors(model.form_, partitions)
    relative = np.divide(errors, spread, out=np.sign(errors), where=spread > 0)
    return float(np.mean(1 - relative**2))
