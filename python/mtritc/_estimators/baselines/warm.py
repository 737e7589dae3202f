"""The baselines with a solver of their own, which starts each fit on a path from the one before."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from mtritc._estimators.base import KernelRegressor
from mtritc._estimators.tunable import Axis
from mtritc._model.form import FittedForm
from mtritc._model.terms import Terms
from mtritc._solve.rows import Predictor, Rows, predict_alone
from mtritc._solve.training import Training
from mtritc._util.parameters import check_choice, check_count, check_number
from mtritc._util.progress import progress_bar


class _Solver(NamedTuple):
    compiled: Any
    training: Training
    terms: Terms


class WarmRegressor(KernelRegressor):
    """A subclass gives its compiled solver, that solver's two penalties, and how to read it.

    It is Tunable.
    """

    path_parameter: ClassVar[str]

    standardize: bool
    tol: float
    max_iter: int
    verbose: bool

    def _solver(self, training: Training, terms: Terms) -> Any:
        raise NotImplementedError

    def _penalties(self, training: Training) -> tuple[float, float]:
        raise NotImplementedError

    def _penalty_axes(self, training: Training) -> dict[str, Axis]:
        raise NotImplementedError

    def _form(self, solver: Any, training: Training, terms: Terms) -> FittedForm:
        raise NotImplementedError

    def _describe(self, solver: Any, training: Training) -> None:
        """Sets the fitted attributes that are particular to the model."""
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits y, a vector or a matrix, to X. Rows whose weight is zero are left out."""
        path = self.path_solver(self.read_rows(X, y, sample_weight))
        solver, training, terms = path
        with progress_bar(self.verbose, type(self).__name__, " steps") as advance:
            summary = solver.solve(*self.path_point(path, 1.0), advance)

        self.objective_, self.optimality_ = summary.objective, summary.error
        self.n_iter_ = summary.iterations
        self.y_mean_, self.y_scale_ = training.outputs.mean, training.outputs.scale
        self._keep(self._form(solver, training, terms))
        self._describe(solver, training)
        if not summary.converged:
            warnings.warn(
                f"{type(self).__name__} did not reach tol={self.tol} in max_iter={self.max_iter} "
                f"steps. Raise either, or bring {self.path_parameter} nearer to its default.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def read_rows(self, X: Any, y: Any, sample_weight: Any) -> Rows:
        """See Tunable."""
        return Rows(*self._read(X, y, sample_weight))

    def search_axes(self, rows: Rows) -> dict[str, Axis]:
        """See Tunable."""
        training = self._training(rows)
        return self._kernel_axes(training) | self._penalty_axes(training)

    def path_solver(self, rows: Rows) -> _Solver:
        """See Tunable."""
        training = self._training(rows)
        terms = self._kernel_on(rows).terms(training.columns)
        return _Solver(self._solver(training, terms), training, terms)

    def path_point(
        self, solver: _Solver, tolerance_factor: float
    ) -> tuple[float, float, float, int]:
        """See Tunable. These are the arguments of the compiled `solve`."""
        tol = tolerance_factor * check_number("tol", self.tol)
        return *self._penalties(solver.training), tol, check_count("max_iter", self.max_iter)

    def fit_path(
        self, solver: _Solver, points: Sequence[Any]
    ) -> Iterator[tuple[list[int], Predictor]]:
        """See Tunable."""
        for position, point in enumerate(points):
            solver.compiled.solve(*point, None)
            yield [position], partial(predict_alone, self._form(*solver))

    def _training(self, rows: Rows) -> Training:
        check_choice("standardize", self.standardize, (True, False))
        return rows.training(self.standardize)
