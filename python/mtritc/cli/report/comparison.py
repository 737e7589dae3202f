"""Out-of-fold predictions, pooled over the folds and scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from mtritc._tuning.splits import Split

CONFIDENCE = 0.95  # of the margins
COVERAGE = 0.9  # of the intervals that are checked
_LARGE_GAP = 0.1  # it is acted on even where few folds, or an outlier, leave a wider margin


@dataclass(frozen=True, eq=False)
class Trial:
    """One model on all the folds. A frame has the held-out rows, and a column for each target."""

    predicted: pd.DataFrame
    seconds: float = 0.0  # a fold
    interval: tuple[pd.DataFrame, pd.DataFrame] | None = None
    importances: pd.Series | None = None


@dataclass(frozen=True)
class Gap:
    """How much larger one relative error is than another, and how much noise could explain."""

    size: float
    margin: float

    @property
    def is_real(self) -> bool:
        """Whether it is more than noise."""
        return bool(self.size > self.margin)

    @property
    def matters(self) -> bool:
        """Whether it should decide between the two."""
        return self.is_real or self.size > _LARGE_GAP


@dataclass(frozen=True, eq=False)
class Comparison:
    """The models, by their names in OFFERS."""

    folds: str  # in words
    Y: pd.DataFrame
    weights: pd.Series
    splits: Sequence[Split]
    trials: dict[str, Trial]  # of those that finished every fold
    failures: dict[str, str]

    @cached_property
    def true(self) -> pd.DataFrame:
        """The held-out rows of Y."""
        return self.Y.iloc[np.concatenate([test for _, test in self.splits])]

    @cached_property
    def errors(self) -> dict[str, pd.DataFrame]:
        """For each model and target: rmse, mae and relative."""
        return {
            name: pd.DataFrame(
                {
                    "rmse": self._rmse(self.residuals(name)),
                    "mae": self._mean(self.residuals(name).abs()),
                    "relative": self._relative(self.residuals(name)),
                }
            )
            for name in self.trials
        }

    @cached_property
    def ranking(self) -> pd.Series:
        """Each model's mean relative error, the best first."""
        relative = {name: errors["relative"].mean() for name, errors in self.errors.items()}
        return pd.Series(relative).sort_values(kind="stable")

    @property
    def best(self) -> str:
        """The model with the least error."""
        return self.ranking.index[0]

    @cached_property
    def spread(self) -> pd.Series:
        """Each target's standard deviation over the held-out rows."""
        return self._rmse(self.true - self._mean(self.true))

    def residuals(self, name: str | None) -> pd.DataFrame:
        """True minus predicted. The model None guesses the training rows' mean."""
        return self.true - (self._guesses if name is None else self.trials[name].predicted)

    def bias(self, name: str) -> pd.Series:
        """For each target, the mean of predicted minus true."""
        return self._mean(self.trials[name].predicted - self.true)

    def coverage(self, name: str) -> pd.DataFrame:
        """For each target: the `share` of values inside its finite intervals, and their `width`."""
        low, high = self.trials[name].interval or (self.true * np.nan,) * 2
        checked = np.isfinite(high - low) & self.true.notna()
        inside = ((low <= self.true) & (self.true <= high)).astype(float)
        share, width = (self._mean(values.where(checked)) for values in (inside, high - low))
        return pd.DataFrame({"share": share, "width": width})

    def gap(self, name: str | None, other: str) -> Gap:
        """How far a model is behind `other`, by Nadeau and Bengio's corrected t-test (2003).

        The relative error is a ratio of sums over all the folds, so its variance is a jackknife's.
        """
        size, *without_a_fold = (self._jackknife[name] - self._jackknife[other]).mean(axis=1)
        folds = len(self.splits)
        trained, tested = np.sum([(len(train), len(test)) for train, test in self.splits], axis=0)
        # The folds share training rows, so they agree more than fresh tables would.
        variance = (folds - 1) * np.var(without_a_fold) * (1 + folds * tested / trained)
        return Gap(size, stats.t.ppf((1 + CONFIDENCE) / 2, folds - 1) * np.sqrt(variance))

    def beats_mean(self, name: str) -> bool:
        """Whether the model has learned anything."""
        return self.gap(None, name).matters

    @cached_property
    def _jackknife(self) -> dict[str | None, pd.DataFrame]:
        """For each model, the targets' relative errors on all the folds, and then without each."""
        left_out = [self.Y.index[:0], *(self.Y.index[test] for _, test in self.splits)]
        return {
            name: pd.DataFrame(self._relative(self.residuals(name).drop(rows)) for rows in left_out)
            for name in (None, *self.trials)
        }

    @cached_property
    def _guesses(self) -> pd.DataFrame:
        means = [np.tile(self._mean(self.Y.iloc[a]), (len(b), 1)) for a, b in self.splits]
        return pd.DataFrame(np.vstack(means), self.true.index, self.true.columns)

    def _relative(self, residuals: pd.DataFrame) -> pd.Series:
        baseline = self._rmse(self.residuals(None).loc[residuals.index])
        return self._rmse(residuals) / baseline.where(self._varies & (baseline > 0))

    @cached_property
    def _varies(self) -> pd.Series:
        return self.Y.nunique() > 1

    def _mean(self, values: pd.DataFrame) -> pd.Series:
        """Of each column's known values."""
        own = self.weights.loc[values.index]
        return values.mul(own, axis=0).sum() / values.notna().mul(own, axis=0).sum()

    def _rmse(self, residuals: pd.DataFrame) -> pd.Series:
        largest = residuals.abs().max().replace(0, 1)  # so that no square overflows
        return largest * np.sqrt(self._mean((residuals / largest) ** 2))
