"""The estimators on the shared solver, whose fit is K B Uᵀ. They differ in their penalty."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from mtritc._core import core
from mtritc._estimators.base import KernelRegressor
from mtritc._estimators.tunable import Axis
from mtritc._frames.validation import check_predict_data
from mtritc._gp.detail import Plan, fit_detail, has_detail, region_size
from mtritc._model.form import FittedForm, in_batches
from mtritc._model.gp.feature_map import FeatureMap
from mtritc._model.gp.prior import Noise, Prior
from mtritc._model.gp.regional_fit import RegionalFit
from mtritc._solve.evidence import choose_lambda1
from mtritc._solve.path import Graphs, Options, PathSolver, Penalty
from mtritc._solve.rows import PathForm, Predictor, Rows
from mtritc._solve.training import Training
from mtritc._util.dask import is_dask
from mtritc._util.exceptions import ApproximationWarning, ConstantFitWarning
from mtritc._util.parameters import check_choice, check_count, check_number, check_seed
from mtritc._util.progress import progress_bar
from mtritc._util.runner import Runner
from mtritc._util.threads import serial_blas
from mtritc._util.types import Array

_LEAST_RIDGE = 1e-7  # an adaptive search stops here, since float64 could not refit much weaker ones
_HISTORY = np.dtype([("objective", float), ("structure_step", float), ("latent_step", float)])


class _Point(NamedTuple):
    penalty: Penalty
    graphs: Graphs
    options: Options
    least_ridge: float


class LatentTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelRegressor):
    """A model whose latent variables can be read."""

    rank_: int
    structure_: Array

    def transform(self, X: ArrayLike) -> Array:
        """The latent variables k(X, centers_) · latent_coef_ᵀ, one column for each of `rank_`.

        After a fit by "regions", they include the regions' detail.
        """
        check_is_fitted(self)
        if is_dask(X):
            from mtritc._dask.lazy import Lazy

            return Lazy(self, type(self).transform, self.get_feature_names_out()).on(X)
        return self.form_.in_batches(self._latent, check_predict_data(self, X), self.rank_)

    def _latent(self, rows: Array) -> Array:
        latent, detail = self.form_.components[0].latent(rows), self.form_.detail
        return latent if detail is None else latent + detail(rows) @ _dual(self.structure_)

    @property
    def _n_features_out(self) -> int:
        return self.rank_


class LatentRegressor(LatentTransformer):
    """A subclass gives `_penalty`, `_penalty_axes` and `path_parameter`. It is Tunable."""

    path_parameter: ClassVar[str]

    standardize: bool
    solver: str
    tol: float
    max_iter: int
    random_state: Any
    verbose: bool

    def _penalty(self, training: Training) -> Penalty:
        raise NotImplementedError

    def _strength(self) -> float:
        """`path_parameter`'s value, for `_penalty`. While it is still to be chosen, it is 1."""
        value = getattr(self, self.path_parameter)
        return 1.0 if self._chooses_penalty() else check_number(self.path_parameter, value)

    def _chooses_penalty(self) -> bool:
        value = getattr(self, self.path_parameter)
        return isinstance(value, str) and value == "scale"

    def _with_lambda1(self, penalty: Penalty, lambda1: float) -> Penalty:
        return penalty._replace(lambda1=lambda1)

    def _penalty_axes(self, training: Training) -> dict[str, Axis]:
        raise NotImplementedError

    def _graphs(self) -> Graphs:
        return Graphs()

    def _options(self) -> Options:
        check_choice("standardize", self.standardize, (True, False))
        check_choice("solver", self.solver, ("auto", "direct", "lanczos", "nystrom", "regions"))
        n_latent = getattr(self, "n_latent", None)
        return Options(
            "nystrom" if self.solver == "regions" else self.solver,  # they come after
            None if n_latent is None else check_count("n_latent", n_latent),
            check_count("max_iter", self.max_iter),
            check_number("tol", self.tol),
            check_seed(self.random_state),
            check_count("n_landmarks", getattr(self, "n_landmarks", Options.n_landmarks)),
            intercept=bool(self.standardize),
        )

    def read_rows(self, X: Any, y: Any, sample_weight: Any) -> Any:
        """See Tunable. What cannot be distributed is refused before any pass over partitions."""
        if not is_dask(X, y, sample_weight):
            return Rows(*self._read(X, y, sample_weight, missing_targets=True))
        from mtritc._dask.rows import PartitionedRows  # Dask is optional

        self.__dict__.pop("form_", None)
        kernel = None if self._is_precomputed() else self._kernel()
        rows = PartitionedRows.read(self, X, y, sample_weight, kernel, self.solver)
        self.target_names_ = rows.partitions.target_names
        return rows

    def search_axes(self, rows: Rows) -> dict[str, Axis]:
        """See Tunable."""
        training = rows.training(self.standardize, self._options())
        return self._kernel_axes(training) | self._penalty_axes(training)

    def path_solver(self, rows: Rows) -> PathSolver:
        """See Tunable."""
        return rows.path_solver(self._kernel_on(rows), self.standardize, self._options())

    def path_point(self, solver: PathSolver, tolerance_factor: float) -> _Point:
        """See Tunable."""
        options, graphs = self._options().for_part_of(solver.training.stands_for), self._graphs()
        return _Point(
            self._settled_penalty(solver, options),
            graphs,
            replace(options, tol=tolerance_factor * options.tol),
            _LEAST_RIDGE if tolerance_factor > 1 else 0.0,
        )

    def _settled_penalty(self, solver: PathSolver, options: Options) -> Penalty:
        penalty = self._penalty(solver.training)
        if not self._chooses_penalty():
            return penalty
        return self._with_lambda1(penalty, choose_lambda1(solver, penalty, options))

    def fit_path(
        self, solver: PathSolver, points: Sequence[_Point]
    ) -> Iterator[tuple[list[int], Predictor]]:
        """See Tunable. Neighbours that differ only in their penalty share one basis."""
        settings = [(point.graphs, replace(point.options, seed=0)) for point in points]
        for _, group in groupby(range(len(points)), key=settings.__getitem__):
            path = list(group)
            _, graphs, options, least_ridge = points[path[0]]
            try:
                solved = solver.fit([points[i].penalty for i in path], graphs, options)
            except core.IndefiniteLoss:
                continue
            kept = {
                i: fit
                for i, fit in zip(path, solved.fits, strict=True)
                if _weakest_ridge(points[i].penalty, fit) >= least_ridge * solver.ridge_unit
            }
            if kept:
                coef = np.hstack([fit.B for fit in kept.values()])
                form = solver.training.form(solver.terms, coef, centers=solved.centers)
                yield list(kept), PathForm.of(form, kept.values())

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits y, a vector or a matrix in which NaN marks an unknown cell, to X.

        Rows whose weight is zero are left out. Dask arrays and DataFrames are fitted where they
        are, by Nyström's method, and y must then have no NaN.
        """
        options, graphs = self._options(), self._graphs()
        path = self.path_solver(self.read_rows(X, y, sample_weight))
        training, penalty = path.training, self._settled_penalty(path, options)
        with progress_bar(self.verbose, type(self).__name__, " steps") as progress:
            (fit,), solver, centers = path.fit([penalty], graphs, options, progress)
            structure = None if penalty.is_ridge and fit.U.size > 0 else np.array(fit.U)
            form = training.form(path.terms, np.array(fit.B), structure, centers, fit.intercept)
            approximate = len(fit.B) < len(training.weights) and self.solver != "nystrom"
            if approximate and not is_dask(X) and has_detail(path.terms):
                plan = Plan(region_size(len(training.X)), options.seed, Runner(progress))
                plan = plan._replace(given_noise=not self._chooses_penalty())
                detail = _detail(training, form, fit, _weakest_ridge(penalty, fit), plan)
                form, solver = replace(form, detail=detail), "regions"
        self._adopt(fit, form, penalty, solver)
        if approximate and solver == "nystrom":
            exact = "solver='lanczos' on rows in memory" if is_dask(X) else "solver='lanczos'"
            warnings.warn(
                f"An exact fit of {len(training.weights)} rows would take too much time or memory, "
                f"so this one is an approximation on {len(self.centers_)} landmarks. Choose "
                f"solver='nystrom' to accept that, or {exact} for the exact fit.",
                ApproximationWarning,
                stacklevel=2,
            )
        self._warn(fit, bool((np.abs(training.Y) > 0).any()))
        return self

    def _adopt(self, fit: core.Fit, form: FittedForm, penalty: Penalty, solver: str) -> None:
        """Sets the fitted attributes."""
        (component,) = form.components
        self.structure_, self.latent_coef_ = np.array(fit.U), component.coef.T
        self.rank_, self.centers_ = component.coef.shape[1], component.centers
        self.y_mean_, self.y_scale_ = form.outputs.mean, form.outputs.scale
        self.objective_, self.optimality_ = fit.objective, fit.optimality
        self.history_ = np.array(fit.history).view(_HISTORY)[:, 0]
        self.n_iter_, self.penalty_, self.solver_ = len(self.history_), penalty, solver
        self._keep(form)

    def _warn(self, fit: core.Fit, targets_vary: bool) -> None:
        reasons = {
            core.Outcome.round_limit: f"max_iter={self.max_iter} rounds were too few. Raise it.",
            core.Outcome.precision_limit: (
                f"the penalty is too weak for float64. Raise {self.path_parameter} or tol."
            ),
            core.Outcome.memory_limit: f"memory ran out. Raise {self.path_parameter} or tol.",
        }
        if fit.outcome in reasons:
            message = f"{type(self).__name__} did not reach tol={self.tol}: {reasons[fit.outcome]}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        if self.rank_ == 0 and targets_vary:
            warnings.warn(
                "Every latent direction vanished, so the model predicts a constant. If the "
                f"features do tell something about y, lower {self.path_parameter}.",
                ConstantFitWarning,
                stacklevel=3,
            )


def _weakest_ridge(penalty: Penalty, fit: core.Fit) -> float:
    """That of U's longest column."""
    longest = float(np.square(fit.U).sum(axis=0).max(initial=0))
    return penalty.lambda1 / longest if longest > 0 else np.inf


def _dual(U: Array) -> Array:
    """What takes targets to latent variables. U's columns are orthogonal."""
    return U / np.square(U).sum(axis=0)


def _detail(
    training: Training, form: FittedForm, fit: core.Fit, ridge: float, plan: Plan
) -> RegionalFit | None:
    """What the fit on landmarks misses, within the span of its latent variables."""
    if fit.U.size == 0:
        return None
    (broad,), X, U = form.components, training.X, np.array(fit.U)
    plan.runner.progress.start("regions", 1)
    residuals = training.Y - fit.intercept - in_batches(broad, X, (len(U),))
    prior = Prior(FeatureMap(X.shape[1]), broad.terms, Noise(ridge))
    with serial_blas():
        found = fit_detail(prior, X, [residuals], training.weights, plan).fit
    if found is None:
        return None
    return replace(found, coefs=tuple(coef @ _dual(U) @ U.T for coef in found.coefs))
