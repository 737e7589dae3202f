"""The relative errors by which multi-target regressors are compared."""

import numpy as np
from numpy.typing import ArrayLike

from mtritc._frames.names import check_finite, column_names
from mtritc._frames.validation import check_weights
from mtritc._model.scaling import Scaling
from mtritc._util.dask import refuse_dask
from mtritc._util.types import Array

__all__ = ["arrmse", "rrmse"]


def rrmse(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    train_mean: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
) -> Array:
    """√(Σ (y − ŷ)² / Σ (y − train_mean)²) for each target: 0 is perfect, and 1 is the mean's error.

    `train_mean=None` takes the mean of `y_true`. Cells that are NaN in `y_true` are left out. A
    target whose denominator is zero gets NaN.
    """
    refuse_dask("rrmse", y_true, y_pred, sample_weight)
    true, predicted = (np.asarray(y, dtype=np.float64) for y in (y_true, y_pred))
    true, predicted = (y[:, None] if y.ndim == 1 else y for y in (true, predicted))
    if true.shape != predicted.shape or true.ndim != 2 or true.size == 0:
        raise ValueError(
            f"y_true and y_pred must be vectors or matrices of one shape, and not empty, "
            f"but they are {true.shape} and {predicted.shape}."
        )
    check_finite(true, "y_true", column_names(y_true), nan=True)
    check_finite(predicted, "y_pred", column_names(y_pred))
    weights = check_weights(sample_weight, len(true))

    with np.errstate(invalid="ignore", divide="ignore"):
        if train_mean is None:
            mean = Scaling.standard(true, weights).mean
        else:
            mean = np.asarray(train_mean, dtype=np.float64).ravel()
            if len(mean) not in (1, true.shape[1]):
                raise ValueError(f"train_mean has {len(mean)} values, for {true.shape[1]} targets.")
        # A target that differs from its mean only by rounding has no denominator either.
        spread = np.fmax.reduce(np.abs(true - mean))
        spread[spread <= 4 * np.spacing(np.abs(mean))] = np.nan
        error, baseline = (
            np.nansum(weights[:, None] * np.square((true - guess) / spread), axis=0)
            for guess in (predicted, mean)
        )
        return np.where(baseline > 0, np.sqrt(error / baseline), np.nan)


def arrmse(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    train_mean: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The mean of `rrmse` over the targets that have one: eq. (25), as a fraction."""
    errors = rrmse(y_true, y_pred, train_mean, sample_weight=sample_weight)
    defined = errors[~np.isnan(errors)]
    return float(defined.mean()) if defined.size else float("nan")
