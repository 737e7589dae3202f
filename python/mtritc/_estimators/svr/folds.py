"""SVRCV's folds, and the scores of the settings that it has tried on them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mtritc._core import core
from mtritc._estimators.svr.rows import DistinctRows
from mtritc._tuning.results import mean_scores, results_table
from mtritc._tuning.scoring import fold_scorer
from mtritc._tuning.search import splits


class Folds:
    """A fold is a row of `weights`, which is 0 on the rows that it holds out."""

    def __init__(
        self, rows: DistinctRows, cv: Any, groups: ArrayLike | None, scoring: Any, random_state: Any
    ) -> None:
        data = rows.given
        self._rows, self._tests, weights = rows, [], []
        for train, test in splits(cv, data, groups, random_state):
            weighted = test[data.weights[test] > 0]
            if data.weights[train].any() and len(weighted):
                weights.append(rows.weights_of(train))
                scorer = fold_scorer(scoring, data.rows(train), data.rows(weighted))
                self._tests.append((rows.position[weighted], scorer))
        if not weights:
            raise ValueError(
                "No split has rows with a positive sample_weight on both of its sides."
            )
        self.weights = np.array(weights)
        self._params: list[dict[str, float]] = []
        self._scores: list[list[float]] = []

    def score(self, params: dict[str, float], fits: Sequence[core.svr.Fit]) -> float:
        """Records one setting's fits, and returns their mean score."""
        scores = [
            scorer(self._rows.outputs.invert(fit.predictions.T[test]))
            for fit, (test, scorer) in zip(fits, self._tests, strict=True)
        ]
        self._params.append(params)
        self._scores.append(scores)
        return float(mean_scores(np.array([scores]))[0])

    def table(self) -> dict[str, Any]:
        """As GridSearchCV's `cv_results_`."""
        scores = np.array(self._scores)
        return results_table(self._params, scores, mean_scores(scores))
