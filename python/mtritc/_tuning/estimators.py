"""The two public searches."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import Tags, get_tags

from mtritc._estimators.base import KernelRegressor
from mtritc._estimators.latent import LatentTransformer
from mtritc._estimators.mtritc import MTRITC
from mtritc._estimators.tunable import Tunable
from mtritc._tuning.search import Search
from mtritc.kernels._named import has_gamma


@dataclass(eq=False, repr=False)
class PathSearchCV(Search):
    """Tunes MTRITC or one of its baselines by cross-validation, and refits the best.

    Parameters
    ----------
    estimator : MTRITC, MKRR, OKL, MMR, MSLR, MSVR or RobustMTFL
    param_grid : dict or None
        For each parameter to tune, a list that is searched in full, or None to search adaptively.
        Parameters that are left out keep the estimator's values. With no grid, the penalties and
        gamma are all searched adaptively.
    cv : int, "auto", splitter or list of splits
        A number gives shuffled folds that keep whole `fit`'s `groups`, or else any replicates.
        "auto" is 10 for up to 1,500 rows in memory, and otherwise 5.
    scoring : str, scorer or None
        As in scikit-learn. None is minus `mtritc.metrics.arrmse`.
    random_state : int, RandomState or None
        Seeds the shuffle.
    verbose : bool
        Show a progress bar on stderr.

    Attributes
    ----------
    best_estimator_, best_params_, best_score_, best_index_, cv_results_, n_splits_
        As in GridSearchCV. A candidate scores NaN if its objective has no minimum, or if an
        adaptive search finds it too weak for float64. The best estimator's attributes are here too.
    """

    estimator: KernelRegressor
    param_grid: Mapping[str, Any] | None = None
    _: KW_ONLY
    cv: Any = 5
    scoring: Any = None
    random_state: Any = 0
    verbose: bool = False

    def _template(self) -> Tunable:
        if not isinstance(self.estimator, Tunable):
            raise TypeError(
                f"PathSearchCV tunes MTRITC or a baseline, not {type(self.estimator).__name__}. "
                "Use SVRCV for an SVR, or else scikit-learn's GridSearchCV."
            )
        return clone(self.estimator)

    def _grid(self) -> Mapping[str, Any] | None:
        if not (self.param_grid is None or isinstance(self.param_grid, Mapping)):
            raise TypeError(f"param_grid must be a dict or None, not {self.param_grid!r}.")
        return self.param_grid

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = get_tags(self.estimator).input_tags.pairwise
        return tags


@dataclass(eq=False, repr=False)
class MTRITCCV(LatentTransformer, Search):
    """MTRITC, tuned by cross-validation and refitted on all the rows.

    Parameters not listed here are MTRITC's. It has the attributes of PathSearchCV and MTRITC.

    Parameters
    ----------
    lambda1s, lambda3s, lambda4s, gammas : list of float, or None
        A list is searched in full, as given. None is searched adaptively, as far as the score keeps
        improving; lambda3 = 0 and lambda4 = 0 are then always among the candidates.
    lambda2 : float
        Fixed, since only lambda1 · lambda2² matters.
    cv, scoring
        As in PathSearchCV.
    """

    _: KW_ONLY
    lambda1s: ArrayLike | None = None
    lambda2: float = 1.0
    lambda3s: ArrayLike | None = None
    lambda4s: ArrayLike | None = None
    gammas: ArrayLike | None = None
    cv: Any = "auto"
    scoring: Any = None
    n_latent: int | None = None
    n_neighbors: int = 5
    target_graph: str = "shifted"
    kernel: Any = "rbf"
    standardize: bool = True
    solver: str = "auto"
    n_landmarks: int = 2000
    tol: float = 5e-4
    max_iter: int = 1000
    random_state: Any = 0
    verbose: bool = False

    def _template(self) -> MTRITC:
        shared = MTRITC().get_params().keys() & vars(self).keys() - {"verbose"}
        return clone(MTRITC(**{name: getattr(self, name) for name in shared}))

    def _grid(self) -> Mapping[str, Any]:
        grid = {"lambda1": self.lambda1s, "lambda3": self.lambda3s, "lambda4": self.lambda4s}
        searchable = self.gammas is not None or has_gamma(self.kernel)
        return grid | {"gamma": self.gammas} if searchable else grid
