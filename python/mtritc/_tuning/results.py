"""The candidates that a search has tried, and their scores."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.stats import rankdata

from mtritc._tuning.coordinate import Params, ties
from mtritc._util.types import Array


class Results:
    """Remembers what `on_folds` gives: candidates × folds, with −inf where one cannot be fitted."""

    def __init__(self, on_folds: Callable[[list[Params]], Array]) -> None:
        self._on_folds = on_folds
        self._params: list[Params] = []
        self._splits: list[Array] = []

    def score(self, candidates: list[Params]) -> list[float]:
        """Each candidate's mean score."""
        splits = self._on_folds(candidates)
        self._params += candidates
        self._splits += list(splits)
        return _means(splits).tolist()

    def table(self) -> dict[str, Any]:
        """As GridSearchCV's `cv_results_`."""
        table: dict[str, Any] = {"params": self._params}
        for name in sorted({name for params in self._params for name in params}):
            column = np.fromiter((params.get(name) for params in self._params), object)
            numeric = all(isinstance(value, float) for value in column)
            table[f"param_{name}"] = column.astype(float) if numeric else column
        splits, means = np.ma.masked_invalid(self._splits), _means(np.array(self._splits))
        table |= {f"split{i}_test_score": s for i, s in enumerate(splits.filled(np.nan).T)}
        return table | {
            "mean_test_score": np.where(means > -np.inf, means, np.nan),
            "std_test_score": splits.std(axis=1).filled(np.nan),
            "rank_test_score": self._ranks(),
        }

    def ranking(self) -> list[int]:
        """The candidates' positions, from the best down."""
        return np.argsort(self._ranks(), kind="stable").tolist()

    def _ranks(self) -> Any:
        means = _means(np.array(self._splits))
        means[ties(means, means.max())] = means.max()
        return rankdata(-means, method="min").astype(np.int32)

    def attributes(self, best: int) -> dict[str, Any]:
        """GridSearchCV's fitted attributes, where the candidate at `best` was refitted."""
        table = self.table()
        return {
            "cv_results_": table,
            "n_splits_": len(self._splits[0]),
            "best_index_": best,
            "best_params_": self._params[best],
            "best_score_": float(table["mean_test_score"][best]),
        }


def _means(splits: Array) -> Array:
    """A fold that has nothing to score gives NaN, and says nothing about any candidate."""
    return np.nansum(splits, axis=1) / np.maximum((~np.isnan(splits)).sum(axis=1), 1)
