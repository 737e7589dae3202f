"""The course of a search, from the splits to the refit."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from mtritc._core import core
from mtritc._estimators.base import KernelRegressor
from mtritc._tuning.coordinate import CoordinateSearch, Params
from mtritc._tuning.fold import Fold, make_folds
from mtritc._tuning.results import Results
from mtritc._util.dask import is_dask
from mtritc._util.progress import progress_bar
from mtritc._util.types import Array

# An adaptive search needs only the order of its candidates, and an error in the predictions
# changes their score by about its square.
_ADAPTIVE_TOLERANCE_FACTOR = 40.0


class Search(KernelRegressor):
    """A subclass gives the Tunable estimator, and the grid, where None means adaptively."""

    cv: Any
    scoring: Any
    random_state: Any
    verbose: bool

    def _template(self) -> Any:
        raise NotImplementedError

    def _grid(self) -> Mapping[str, Any] | None:
        raise NotImplementedError

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Scores the candidates on the folds, and fits the best of them on all the rows.

        On Dask arrays and DataFrames, `cv` splits the partitions, and `scoring` must be None.
        """
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        if self.scoring is not None and is_dask(X, y, sample_weight):
            raise ValueError(
                "A scorer needs all the held-out rows in memory. On Dask, leave scoring=None, "
                "which is minus the aRRMSE."
            )
        results = self._search(X, y, sample_weight, groups)
        ranking, candidates = results.ranking(), results.table()["params"]
        for index in ranking:  # all the rows may not allow what every fold did
            model = self._template().set_params(**clone(candidates[index], safe=False))
            try:
                model.fit(X, y, sample_weight)
                break
            except core.IndefiniteLoss:
                if index == ranking[-1]:
                    raise
        fitted = {name: value for name, value in vars(model).items() if name.endswith("_")}
        self.__dict__.update(fitted | results.attributes(index), best_estimator_=model)
        return self

    def _search(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Results:
        template, grid = self._template(), self._grid()
        rows = template.read_rows(X, y, sample_weight)
        axes = template.search_axes(rows)
        grid = dict.fromkeys(axes) if grid is None else grid
        for name, values in grid.items():
            if values is None and name not in axes:
                raise ValueError(f"{name} cannot be searched adaptively. Give a list of values.")
        axes = {name: axis for name, axis in axes.items() if grid.get(name, ()) is None}
        listed = list(ParameterGrid({n: v for n, v in grid.items() if v is not None}))

        folds = make_folds(rows, self.cv, groups, self.scoring, self.random_state)
        total = None if axes else len(listed) * len(folds)
        with progress_bar(self.verbose, type(self).__name__, " fits", total) as advance:
            factor = _ADAPTIVE_TOLERANCE_FACTOR if axes else 1.0
            results = Results(_CrossValidation(template, folds, factor, advance))
            CoordinateSearch(axes, template.path_parameter, listed, results.score).run()
        folds.clear()  # their kernel matrices, before the refit makes its own
        return results


class _CrossValidation:
    """Scores candidates on every fold, in the order in which they share most."""

    def __init__(
        self, template: Any, folds: Sequence[Fold], factor: float, advance: Callable[[int], object]
    ) -> None:
        self._template, self._folds, self._factor, self._advance = template, folds, factor, advance
        self._kernels: dict[object, Any] = {}

    def __call__(self, candidates: list[Params]) -> Array:
        order = sorted(range(len(candidates)), key=lambda i: self._sharing_order(candidates[i]))
        models = [self._model(candidates[i]) for i in order]
        scores = np.empty((len(models), len(self._folds)))
        for column, fold in enumerate(self._folds):
            scores[order, column] = fold.fit_and_score(models, self._factor)
            self._advance(len(models))
        return scores

    def _model(self, params: Params) -> Any:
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
            if name != self._template.path_parameter
        )
