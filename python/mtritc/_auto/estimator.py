"""The estimator."""

from functools import partial
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from mtritc._auto import constants
from mtritc._auto.arguments import check_room, read_table
from mtritc._auto.recipe import fit_auto
from mtritc._auto.summary import Summary
from mtritc._estimators.mixin import MultiTargetMixin, known_r2
from mtritc._frames.validation import check_predict_table
from mtritc._model.auto.conformal import check_coverage
from mtritc._model.auto.form import AutoForm
from mtritc._util.dask import is_dask
from mtritc._util.parameters import check_choice, check_count, check_seed
from mtritc._util.progress import progress_bar
from mtritc._util.runner import Runner
from mtritc._util.threads import serial_blas
from mtritc._util.types import Array, Mask


class AutoMTR(MultiTargetMixin, BaseEstimator):
    """Multi-target regression with nothing to tune, and intervals that widen where it knows less.

    It is a weighted sum of Gaussian processes, each on a feature map of its own. Each is learned on
    a part of the rows and scored on the others, and those scores give the weights and the
    intervals.

    X is a DataFrame or an array, and may hold labels, booleans, dates and missing cells. y is a
    vector or a matrix, with NaN where a target is unknown.

    Parameters
    ----------
    effort : "normal" or "quick"
        "quick" leaves out the members whose feature maps are learned, and takes fewer folds.
    warm_start : bool
        Refit on more rows from the kernels that the last fit learned. It starts afresh where the
        columns have changed, or the rows have more than doubled.
    max_iter : int
        The most L-BFGS steps for each kernel, 50 by default. The feature maps' are in proportion.
    random_state : int, RandomState or None
        Seeds the folds, the maps' starts and the blocks of rows that they are learned on.
    verbose : bool
        Show progress on stderr.

    Attributes
    ----------
    feature_importances_ : Series
        For each column of X, its share of how far the predictions move when one column is shuffled.
    kernel_weights_ : Series
        Each term's share of the variation that the learned kernels expect.
    structure_ : DataFrame (targets × latent variables)
        U, in MTR-ITC's sense: how each standardised target loads on each latent variable of the
        fit.
    blend_ : DataFrame (targets × (kernel, penalty))
        The weight of each kind of member, and of each penalty, in each target's prediction.
    validation_error_ : Series
        Each target's error on the held-out rows, over its standard deviation. Those rows also chose
        the weights, so it is a little optimistic.
    n_iter_ : int
        The most L-BFGS steps that a kernel took.
    solver_ : str
        "direct", or "regions" where the rows are too many for one factor.
    """

    form_: AutoForm
    target_names_: list[str] | None

    def __init__(
        self,
        *,
        effort: str = "normal",
        warm_start: bool = False,
        max_iter: int = constants.USUAL_STEPS,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.effort = effort
        self.warm_start = warm_start
        self.max_iter = max_iter
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
    ) -> "AutoMTR":
        """Fits y to X. The other arguments have one value for each row.

        A row's noise is divided by its weight, relative to the mean weight. Rows with the same
        value in `groups` share an effect, and new rows are taken to be of new groups. Replicates
        are found without it. `time`, in numbers or dates, says that later rows will be predicted
        from these.

        Dask arrays and DataFrames are fitted on the current Client's workers. The model holds the
        rows, so they must fit in this process too.
        """
        self.__dict__.pop("form_", None)
        check_choice("effort", self.effort, ("normal", "quick"))
        check_choice("warm_start", self.warm_start, (False, True))
        steps, seed = check_count("max_iter", self.max_iter), check_seed(self.random_state)
        arguments = {"X": X, "y": y, "sample_weight": sample_weight, "groups": groups, "time": time}
        workers = None
        if is_dask(*arguments.values()):
            from mtritc._dask.gather import gather  # Dask is optional
            from mtritc._dask.workers import cluster_map

            arguments, workers = gather(arguments, partial(check_room, self.effort)), cluster_map()
        table, schema = read_table(self, **arguments)
        check_room(self.effort, len(table.Y), table.cells.shape[1] + table.Y.shape[1])
        earlier = getattr(self, "_lessons", None) if self.warm_start else None
        with serial_blas(), progress_bar(self.verbose, "AutoMTR", " fits") as progress:
            runner = Runner(progress, workers)
            fit = fit_auto(table, schema, self.effort, steps, seed, runner, earlier)
            self._summary, self._lessons = Summary.of(fit), fit.lessons
        entrants = [standing.entrant for standing in fit.standings]
        taken = (t.learned.steps for e in entrants if not e.recipe.stochastic for t in e.trials)
        self.n_iter_ = max(1, max(taken, default=steps))
        whole = all(len(e.trials[0].regions.rows[0]) == len(e.trials[0].weights) for e in entrants)
        self.solver_, self.form_ = "direct" if whole else "regions", fit.form
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The targets for the rows of X, in y's own units and shape.

        With `return_std`, also the standard deviations of new measurements, in the same shape.
        For a Dask array or DataFrame, each result is one too, and nothing is computed yet.
        """
        if is_dask(X):
            return self._lazily(X, partial(AutoMTR.predict, return_std=return_std), return_std)
        cells = self._read(X)
        return self.form_.predict_std(cells) if return_std else self.form_.predict(cells)

    def predict_interval(
        self, X: ArrayLike, coverage: float = 0.9, joint: bool = False
    ) -> tuple[Array, Array]:
        """`(low, high)`, each shaped like `predict(X)`.

        For each target, about `coverage` of new rows fall inside. With `joint`, that many have all
        their targets inside at once. An interval is wider in a hole or beyond the data, for a new
        label or a blank cell, and where the training rows were predicted badly.
        """
        if is_dask(X):
            check_coverage(coverage)
            method = partial(AutoMTR.predict_interval, coverage=coverage, joint=joint)
            return self._lazily(X, method, pair=True)
        cells = self._read(X)
        return self.form_.predict_interval(cells, coverage, joint)

    def predict_gradient(self, X: ArrayLike) -> Array:
        """Rows × targets × columns of X: the slopes of `predict`, in the units of X and y.

        They are NaN for a blank cell, and for a column of labels or dates. Each numeric column
        costs two predictions.
        """
        cells = self._read(X)
        return self.form_.predict_gradient(cells)

    def in_domain(self, X: ArrayLike) -> Mask:
        """One boolean a row: true for about 99% of rows that are drawn like the training rows."""
        if is_dask(X):
            return self._lazily(X, AutoMTR.in_domain, columns=["in_domain"], flat=True, dtype=bool)
        cells = self._read(X)
        return self.form_.in_domain(cells)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R², averaged over the targets, without y's NaN. On Dask, the workers predict."""
        if not is_dask(X, y, sample_weight):
            return super().score(X, y, sample_weight)
        from dask.base import compute

        return known_r2(*compute(y, self.predict(X), sample_weight))  # type: ignore[no-untyped-call]

    @property
    def validation_error_(self) -> pd.Series:
        check_is_fitted(self)
        return pd.Series(self._summary.errors, self.target_names_)

    @property
    def feature_importances_(self) -> pd.Series:
        check_is_fitted(self)
        return pd.Series(self._summary.importances, getattr(self, "feature_names_in_", None))

    @property
    def kernel_weights_(self) -> pd.Series:
        check_is_fitted(self)
        return pd.Series(self._summary.kernel_weights, dtype=float)

    @property
    def structure_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return pd.DataFrame(self._summary.structure, self.target_names_)

    @property
    def blend_(self) -> pd.DataFrame:
        check_is_fitted(self)
        blend = self._summary.blend
        columns = pd.MultiIndex.from_tuples(list(blend), names=["kernel", "penalty"])
        return pd.DataFrame(blend, self.target_names_ or range(len(self._summary.errors)), columns)

    def _lazily(self, X: Any, method: Any, pair: bool = False, **result: Any) -> Any:
        from mtritc._dask.lazy import Lazy

        check_is_fitted(self)
        columns = self.target_names_ or range(len(self.form_.outputs.mean))
        usual: dict[str, Any] = {
            "columns": columns,
            "flat": self.form_.processes.flat,
            "pair": pair,
        }
        return Lazy(self, method, **usual | result).on(X, numeric=False)

    def _read(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        check_predict_table(self, X)
        return self.form_.inputs.schema.read(X)

    def __sklearn_is_fitted__(self) -> bool:
        return "form_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags
