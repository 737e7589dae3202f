"""The candidates that a search has tried, and their scores."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone

from mtritc._tuning.climb import Params
from mtritc._tuning.folds import Fold, Tunable
from mtritc._util.types import Array

ScoredFold = tuple[Fold, Callable[[Array], float]]


def mean_scores(splits: Array) -> Array:
    """The mean of each row. A fold that has nothing to score says nothing about any candidate."""
    return np.nansum(splits, axis=1) / np.maximum((~np.isnan(splits)).sum(axis=1), 1)


def results_table(candidates: list[Params], splits: Array, means: Array) -> dict[str, Any]:
    """As GridSearchCV's `cv_results_`."""
    table: dict[str, Any] = {"params": candidates}
    for name in sorted({name for params in candidates for name in params}):
        column = np.fromiter((params.get(name) for params in candidates), object)
        numeric = all(isinstance(value, float) for value in column)
        table[f"param_{name}"] = column.astype(float) if numeric else column
    table |= {f"split{i}_test_score": column for i, column in enumerate(splits.T)}
    spread = np.ma.masked_invalid(splits).std(axis=1).filled(np.nan)
    ranks = rankdata(-np.nan_to_num(means, nan=-np.inf), method="min").astype(np.int32)
    return table | {
        "mean_test_score": means,
        "std_test_score": spread,
        "rank_test_score": ranks,
    }


class Results:
    """Scores candidates on every fold, and remembers them."""

    def __init__(
        self, template: Tunable, folds: Sequence[ScoredFold], advance: Callable[[int], object]
    ) -> None:
        self._template, self._folds, self._advance = template, folds, advance
        self._kernels: dict[object, Any] = {}
        self._params: list[Params] = []
        self._splits: list[Array] = []
        self._means: list[float] = []

    def score(self, candidates: list[Params]) -> list[float]:
        """Each candidate's mean score, or −inf if it cannot be fitted on some fold."""
        models = [self._model(params) for params in candidates]
        order = sorted(range(len(models)), key=lambda i: self._sharing_order(candidates[i]))
        splits = np.full((len(models), len(self._folds)), np.nan)
        feasible = np.ones(len(models), bool)
        for column, (fold, scorer) in enumerate(self._folds):
            for i, predictions in zip(order, fold.predict([models[i] for i in order]), strict=True):
                feasible[i] &= predictions is not None
                splits[i, column] = np.nan if predictions is None else scorer(predictions)
                self._advance(1)
        means = mean_scores(splits)
        self._params += candidates
        self._splits += list(splits)
        self._means += np.where(feasible, means, np.nan).tolist()
        return np.where(feasible, means, -np.inf).tolist()

    def table(self) -> dict[str, Any]:
        """All that has been scored so far."""
        return results_table(self._params, np.array(self._splits), np.array(self._means))

    def _model(self, params: Params) -> Tunable:
        """The template with `params`. Candidates with equal kernels get one and the same object."""
        model = copy.copy(self._template)
        on_kernel = {name: value for name, value in params.items() if name.startswith("kernel")}
        if on_kernel:
            key = tuple((name, id(value)) for name, value in on_kernel.items())
            if key not in self._kernels:
                self._kernels[key] = clone(model).set_params(**clone(on_kernel, safe=False)).kernel
            model.kernel = self._kernels[key]
        return model.set_params(**{n: v for n, v in params.items() if n not in on_kernel})

    def _sharing_order(self, params: Params) -> list[tuple[bool, str, str]]:
        """Sorts by the kernel, then by the graphs, and last by the penalty."""
        return sorted(
            (not name.startswith(("kernel", "gamma")), name, repr(value))
            for name, value in params.items()
            if name != self._template._strength
        )
