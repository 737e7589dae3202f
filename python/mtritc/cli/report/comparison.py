"""Out-of-fold predictions, pooled over the folds and scored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mtritc._util.types import Indices


@dataclass(frozen=True)
class Comparison:
    """The models that finished every fold. The frames of rows have a column for each target."""

    folds: str  # in words
    true: pd.DataFrame
    predicted: dict[str, pd.DataFrame]
    errors: dict[str, pd.DataFrame]  # for each target: rmse, mae, relative
    ranking: pd.DataFrame  # for each model, the best first: relative, seconds
    failures: dict[str, str]

    @classmethod
    def of(
        cls,
        Y: pd.DataFrame,
        weights: pd.Series | None,
        splits: Sequence[tuple[Indices, Indices]],
        results: pd.DataFrame,
        predictions: pd.DataFrame,
        folds: str,
    ) -> "Comparison":
        """From what `mtritc.evaluate` returned for these splits. Raises if every model failed."""
        failed = results.dropna(subset="error").groupby("model", sort=False)["error"].first()
        failures = {name: error.removeprefix("ValueError: ") for name, error in failed.items()}
        if len(failures) == results["model"].nunique():
            cause = next(iter(failures.values()))
            raise ValueError(f"A fit without the held-out rows failed: {cause}")

        true = Y.iloc[np.concatenate([test for _, test in splits])]
        weights = pd.Series(1.0, Y.index) if weights is None else weights / weights.max()
        means = np.vstack([np.tile(_mean(Y.iloc[a], weights), (len(b), 1)) for a, b in splits])
        baseline = _rmse(true - means, weights).where(Y.nunique() > 1)
        predicted, errors = {}, {}
        for name, rows in predictions.groupby("model", sort=False):
            if name not in failures:
                values = rows["predicted"].to_numpy().reshape(true.shape)
                predicted[name] = pd.DataFrame(values, true.index, true.columns)
                misses = true - values
                rmse, mae = _rmse(misses, weights), _mean(misses.abs(), weights)
                errors[name] = pd.DataFrame({"rmse": rmse, "mae": mae, "relative": rmse / baseline})
        seconds = results.groupby(["model", "fold"])["seconds"].first().groupby("model").mean()
        relative = pd.Series({name: table["relative"].mean() for name, table in errors.items()})
        ranking = relative.sort_values(kind="stable").to_frame("relative").assign(seconds=seconds)
        return cls(folds, true, predicted, errors, ranking, failures)


def _mean(values: pd.DataFrame, weights: pd.Series) -> pd.Series:
    """Of each column's known values. `weights` has all the table's rows."""
    own = weights.loc[values.index]
    return values.mul(own, axis=0).sum() / values.notna().mul(own, axis=0).sum()


def _rmse(misses: pd.DataFrame, weights: pd.Series) -> pd.Series:
    largest = misses.abs().max().replace(0, 1)  # so that no square overflows
    return largest * np.sqrt(_mean((misses / largest) ** 2, weights))
