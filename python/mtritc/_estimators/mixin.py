"""What makes a model a scikit-learn regressor of several targets, some of which may be unknown."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_array

from mtritc._frames.validation import check_weights


class MultiTargetMixin(MultiOutputMixin, RegressorMixin):
    """Stands before BaseEstimator, in place of scikit-learn's two mixins."""

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R², averaged over the targets. Cells of y that are NaN are left out.

        So is a target with fewer than two known values, which has no R².
        """
        return known_r2(y, self.predict(X), sample_weight)


def known_r2(y: ArrayLike, predicted: ArrayLike, sample_weight: ArrayLike | None) -> float:
    """As `score`, from the predictions."""
    true = check_array(y, ensure_2d=False, ensure_all_finite="allow-nan", input_name="y")
    if not np.isnan(true).any():
        return float(r2_score(true, predicted, sample_weight=sample_weight))
    true, predicted = (np.reshape(A, (len(A), -1)) for A in (true, np.asarray(predicted)))
    if true.shape != predicted.shape:
        raise ValueError(f"y has the shape {true.shape}, and the predictions {predicted.shape}.")
    weights = check_weights(sample_weight, len(true))
    scores = [
        r2_score(true[known, q], predicted[known, q], sample_weight=weights[known])
        for q, known in enumerate(~np.isnan(true.T) & (weights > 0))
        if known.sum() > 1
    ]
    if not scores:
        raise ValueError("y has no target with two known values, so there is nothing to score.")
    return float(np.mean(scores))
