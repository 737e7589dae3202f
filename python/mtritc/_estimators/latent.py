"""The estimators on the shared solver, whose fit is K B Uᵀ. They differ in their penalty."""

import warnings
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from mtritc._core import core
from mtritc._estimators.base import KernelRegressor
from mtritc._frames.validation import Data, check_predict_data
from mtritc._model.form import FittedForm
from mtritc._model.scaling import Scaling
from mtritc._solve.path import Graphs, Options, PathSolver, Penalty
from mtritc._solve.training import Training
from mtritc._util.dask import is_dask
from mtritc._util.exceptions import ApproximationWarning, ConstantFitWarning
from mtritc._util.parameters import check_choice, check_count, check_number
from mtritc._util.progress import progress_bar
from mtritc._util.types import Array
from mtritc.kernels import Kernel

if TYPE_CHECKING:
    from mtritc._dask.path import PartitionedPath

_Self = TypeVar("_Self", bound="LatentRegressor")
_HISTORY = np.dtype([("objective", float), ("structure_step", float), ("latent_step", float)])


class LatentTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelRegressor):
    """A model whose latent variables can be read."""

    rank_: int

    def transform(self, X: ArrayLike) -> Array:
        """The latent variables k(X, centers_) · latent_coef_ᵀ, one column for each of `rank_`."""
        check_is_fitted(self)
        if is_dask(X):
            from mtritc._dask.lazy import lazily

            return lazily(self, "transform", X, self.get_feature_names_out())
        rows = check_predict_data(self, X)
        return self.form_.in_batches(self.form_.components[0].latent, rows, self.rank_)

    @property
    def _n_features_out(self) -> int:
        return self.rank_


class LatentRegressor(LatentTransformer):
    """A subclass gives `_penalty`, and names the parameter that makes it stronger."""

    _strength: ClassVar[str]

    standardize: bool
    solver: str
    tol: float
    max_iter: int
    random_state: Any
    verbose: bool

    def _penalty(self, training: Training) -> Penalty:
        raise NotImplementedError

    def _graphs(self) -> Graphs:
        return Graphs()

    def _options(self) -> Options:
        check_choice("standardize", self.standardize, (True, False))
        check_choice("solver", self.solver, ("auto", "direct", "lanczos", "nystrom"))
        n_latent = getattr(self, "n_latent", None)
        seed = self.random_state
        if not (isinstance(seed, int) and 0 <= seed < 2**32):
            seed = check_random_state(seed).randint(2**31)
        return Options(
            self.solver,
            None if n_latent is None else check_count("n_latent", n_latent),
            check_count("max_iter", self.max_iter),
            check_number("tol", self.tol),
            seed,
            check_count("n_landmarks", getattr(self, "n_landmarks", Options.n_landmarks)),
        )

    def _read(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, **options: bool
    ) -> tuple[Data, Kernel]:
        return super()._read(X, y, sample_weight, missing_targets=True)

    def _path(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, options: Options
    ) -> "PathSolver | PartitionedPath":
        if is_dask(X, y, sample_weight):
            from mtritc._dask.path import PartitionedPath, read_partitions
            from mtritc._dask.training import PartitionedTraining

            partitions, kernel = read_partitions(self, X, y, sample_weight)
            spread = PartitionedTraining(partitions, kernel, self.standardize, options)
            return PartitionedPath(spread, kernel.terms(spread.columns))
        data, kernel = self._read(X, y, sample_weight)
        training = Training(data, kernel, self.standardize)
        return PathSolver(training, kernel.terms(training.columns))

    def fit(
        self: _Self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> _Self:
        """Fits y, a vector or a matrix in which NaN marks an unknown cell, to X.

        Rows whose weight is zero are left out. Dask arrays and DataFrames are fitted where they
        are, by Nyström's method, and y must then have no NaN.
        """
        options, graphs = self._options(), self._graphs()
        path = self._path(X, y, sample_weight, options)
        training, penalty = path.training, self._penalty(path.training)
        with progress_bar(self.verbose, type(self).__name__, " steps") as advance:
            (fit,), solver, centers = path.fit([penalty], graphs, options, advance)

        structure = None if penalty.is_ridge and fit.U.size > 0 else np.array(fit.U)
        form = training.form(path.terms, np.array(fit.B), structure, centers)
        self._adopt(fit, form, penalty, solver)
        if self.solver == "auto" and len(self.centers_) < len(training.weights):
            exact = "solver='lanczos' on rows in memory" if is_dask(X) else "solver='lanczos'"
            warnings.warn(
                f"An exact fit of {len(training.weights)} rows would take too much time or memory, "
                f"so this one is an approximation on {len(self.centers_)} landmarks. Choose "
                f"solver='nystrom' to accept that, or {exact} for the exact fit.",
                ApproximationWarning,
                stacklevel=2,
            )
        self._warn(fit, bool(np.nan_to_num(training.Y).any()))
        return self

    def _adopt(self, fit: core.Fit, form: FittedForm, penalty: Penalty, solver: str) -> None:
        """Sets the fitted attributes."""
        (component,) = form.components
        assert isinstance(form.inputs, Scaling)
        self.structure_, self.latent_coef_ = np.array(fit.U), component.coef.T
        self.rank_, self.centers_ = component.coef.shape[1], component.centers
        self.x_mean_, self.x_scale_ = form.inputs.mean, form.inputs.scale
        self.y_mean_, self.y_scale_ = form.outputs.mean, form.outputs.scale
        self.objective_, self.optimality_ = fit.objective, fit.optimality
        self.history_ = np.array(fit.history).view(_HISTORY)[:, 0]
        self.n_iter_, self.penalty_, self.solver_ = len(self.history_), penalty, solver
        self._keep(form)

    def _warn(self, fit: core.Fit, targets_vary: bool) -> None:
        reasons = {
            core.Outcome.round_limit: f"max_iter={self.max_iter} rounds were too few. Raise it.",
            core.Outcome.precision_limit: (
                f"the penalty is too weak for float64 arithmetic. Raise {self._strength} or tol."
            ),
            core.Outcome.memory_limit: f"memory ran out. Raise {self._strength} or tol.",
        }
        if fit.outcome in reasons:
            message = f"{type(self).__name__} did not reach tol={self.tol}: {reasons[fit.outcome]}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        if self.rank_ == 0 and targets_vary:
            warnings.warn(
                "Every latent direction vanished, so the model predicts a constant. If the "
                f"features do tell something about y, lower {self._strength}.",
                ConstantFitWarning,
                stacklevel=3,
            )
