"""The course of a search, from the splits to the refit."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, KFold, ParameterGrid, check_cv

from mtritc._core import core
from mtritc._estimators.axes import Axis
from mtritc._estimators.base import KernelRegressor
from mtritc._estimators.latent import LatentRegressor
from mtritc._frames.validation import Data
from mtritc._solve.training import Training
from mtritc._tuning.climb import Climb
from mtritc._tuning.folds import PathFold, Tunable, WarmFold
from mtritc._tuning.results import Results, ScoredFold
from mtritc._tuning.scoring import fold_scorer
from mtritc._util.dask import is_dask
from mtritc._util.progress import progress_bar
from mtritc._util.types import Indices

_Self = TypeVar("_Self", bound="Search")

# An adaptive search needs only the order of its candidates, and an error in the predictions
# changes their score by about its square.
_ADAPTIVE_SLACK = 40.0


def splits(
    cv: Any, data: Data, groups: ArrayLike | None, random_state: Any
) -> list[tuple[Indices, Indices]]:
    """The training and test rows of each split. A number means shuffled, or grouped, folds."""
    if isinstance(cv, int | np.integer):
        cv = (
            KFold(cv, shuffle=True, random_state=random_state) if groups is None else GroupKFold(cv)
        )
    rows = np.arange(len(data.X))
    pairs = check_cv(cv).split(data.X, data.Y[:, 0] if data.flat else data.Y, groups)
    found = [(rows[train], rows[test]) for train, test in pairs]
    if not found or not all(len(train) and len(test) for train, test in found):
        raise ValueError("cv must give at least one split, with rows on both of its sides.")
    return found


class Search(KernelRegressor):
    """A subclass gives the estimator to tune, and the grid, where None means adaptively."""

    cv: Any
    scoring: Any
    random_state: Any
    verbose: bool

    def _template(self) -> Tunable:
        raise NotImplementedError

    def _grid(self) -> Mapping[str, Any] | None:
        raise NotImplementedError

    def fit(
        self: _Self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> _Self:
        """Scores the candidates on the folds, and fits the best of them on all the rows.

        On Dask arrays and DataFrames, `cv` splits the partitions, and `scoring` must be None.
        """
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        template, grid = self._template(), self._grid()
        axes, make_folds = self._plan(template, X, y, sample_weight, groups)
        grid = dict.fromkeys(axes) if grid is None else grid
        for name in [name for name, values in grid.items() if values is None and name not in axes]:
            raise ValueError(f"{name} cannot be searched adaptively here. Give a list of values.")
        axes = {name: axis for name, axis in axes.items() if grid.get(name, ()) is None}
        listed = list(ParameterGrid({n: v for n, v in grid.items() if v is not None}))

        folds = make_folds(_ADAPTIVE_SLACK if axes else 1.0)
        total = None if axes else len(listed) * len(folds)
        with progress_bar(self.verbose, type(self).__name__, " fits", total) as advance:
            results = Results(template, folds, advance)
            Climb(axes, template._strength, listed, results.score).run()
        self.cv_results_, self.n_splits_ = results.table(), len(folds)
        del results, folds, make_folds  # their kernel matrices, before the refit makes its own
        self._refit(X, y, sample_weight)
        return self

    def _plan(
        self, template: Tunable, X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[dict[str, Axis], Callable[[float], list[ScoredFold]]]:
        """What can be searched adaptively, and the folds for a given slack in the tolerance."""
        if is_dask(X, y, sample_weight, groups):
            from mtritc._dask.search import plan

            return plan(self, template, X, y, sample_weight, groups)
        data, kernel = template._read(X, y, sample_weight)

        def fold(train: Indices, test: Indices, slack: float) -> ScoredFold:
            kind = PathFold if isinstance(template, LatentRegressor) else WarmFold
            made = kind(data, kernel, train, test, slack)
            return made, fold_scorer(self.scoring, data.rows(train), data.rows(test))

        def folds(slack: float) -> list[ScoredFold]:
            return [fold(*rows, slack) for rows in splits(self.cv, data, groups, self.random_state)]

        training = Training(data, kernel, template.standardize)
        return template._search_axes(training), folds

    def _refit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> None:
        """Takes on the fitted attributes of the best candidate that all the rows allow."""
        extra = {} if sample_weight is None else {"sample_weight": sample_weight}
        order = np.argsort(self.cv_results_["rank_test_score"], kind="stable")
        for index in order:
            params = self.cv_results_["params"][index]
            model = self._template().set_params(**clone(params, safe=False))
            try:
                model.fit(X, y, **extra)
            except core.IndefiniteLoss:
                if index == order[-1]:
                    raise
            else:
                break
        self.__dict__.update({n: value for n, value in vars(model).items() if n.endswith("_")})
        self.best_estimator_, self.best_index_, self.best_params_ = model, int(index), params
        self.best_score_ = float(self.cv_results_["mean_test_score"][index])
