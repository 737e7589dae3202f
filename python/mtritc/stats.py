"""Comparing several models over several data sets, after Demšar (2006)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

__all__ = ["Friedman", "friedman", "summarize"]


def summarize(results: pd.DataFrame) -> pd.DataFrame:
    """The aRRMSE from `evaluate`'s results, with data sets in rows and models in columns.

    It is the mean over the folds of the mean over the targets. A model that failed on any fold of
    a data set gets NaN there, since its other folds cannot be compared with the rest.
    """
    folds = results.groupby(["dataset", "model", "fold"])["rrmse"].mean()
    means = folds.groupby(["dataset", "model"]).mean()
    failed = results["error"].notna().groupby([results["dataset"], results["model"]]).any()
    order = {"index": results["dataset"].unique(), "columns": results["model"].unique()}
    return means.mask(failed).unstack("model").reindex(**order)


@dataclass(frozen=True, eq=False)
class Friedman:
    """What `friedman` found.

    Attributes
    ----------
    ranks : Series
        Each model's average rank. The lowest error has rank 1, and ties share their ranks.
    statistic, pvalue : float
        Friedman's χ², corrected for ties, and the chance of one so large among equal models.
    critical_difference : float
        Bonferroni–Dunn: a model differs from a control, chosen beforehand, at the level `alpha`
        if their average ranks are this far apart.
    """

    ranks: pd.Series
    statistic: float
    pvalue: float
    critical_difference: float
    alpha: float


def friedman(errors: Any, *, alpha: float = 0.05) -> Friedman:
    """The Friedman test on `errors`, with data sets in rows and models in columns.

    The p-value is from the χ² approximation, which is rough with few data sets.
    """
    table = pd.DataFrame(errors).astype(np.float64)
    datasets, models = table.shape
    if datasets < 2 or models < 2:
        raise ValueError(
            "errors needs at least 2 data sets (rows) and 2 models (columns), "
            f"but its shape is {table.shape}."
        )
    for row, column in np.argwhere(table.isna())[:1]:
        raise ValueError(
            f"The model {table.columns[column]!r} has no error on the data set "
            f"{table.index[row]!r}. Drop that row or that column."
        )
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be between 0 and 1, not {alpha!r}.")

    # This form allows for ties, and unlike scipy.stats.friedmanchisquare for two models.
    ranks = table.rank(axis="columns")
    centred = ranks.to_numpy() - (models + 1) / 2
    spread = np.square(centred).sum()
    statistic = (models - 1) * np.square(centred.sum(axis=0)).sum() / spread if spread else 0.0
    quantile = stats.norm.isf(alpha / (2 * (models - 1)))
    return Friedman(
        ranks.mean(),
        float(statistic),
        float(stats.chi2.sf(statistic, models - 1)),
        float(quantile * np.sqrt(models * (models + 1) / (6 * datasets))),  # eq. (26)
        alpha,
    )
