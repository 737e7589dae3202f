"""The rivals with a solver of their own, which starts each fit on a path from the one before."""

import warnings
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from mtritc._core import core
from mtritc._estimators.base import KernelRegressor
from mtritc._frames.validation import Data
from mtritc._model.form import FittedForm
from mtritc._model.terms import Terms
from mtritc._solve.training import Training
from mtritc._util.parameters import check_choice, check_count, check_number
from mtritc._util.progress import progress_bar
from mtritc.kernels import Kernel

_Self = TypeVar("_Self", bound="WarmRegressor")


class WarmRegressor(KernelRegressor):
    """A subclass gives its compiled solver, that solver's two penalties, and how to read it."""

    _strength: ClassVar[str]

    standardize: bool
    tol: float
    max_iter: int
    verbose: bool

    def _solver(self, training: Training, terms: Terms) -> Any:
        raise NotImplementedError

    def _penalties(self, training: Training) -> tuple[float, float]:
        raise NotImplementedError

    def _form(self, solver: Any, training: Training, terms: Terms) -> FittedForm:
        raise NotImplementedError

    def _describe(self, solver: Any, training: Training) -> None:
        """Sets the fitted attributes that are particular to the model."""
        raise NotImplementedError

    def fit(
        self: _Self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> _Self:
        """Fits y, a vector or a matrix, to X. Rows whose weight is zero are left out."""
        data, kernel = self._read(X, y, sample_weight)
        training, terms, solver = self._set_up(data, kernel)
        with progress_bar(self.verbose, type(self).__name__, " steps") as advance:
            summary = self._solve(solver, training, 1.0, advance)

        self.objective_, self.optimality_ = summary.objective, summary.error
        self.n_iter_ = summary.iterations
        self.x_mean_, self.x_scale_ = training.inputs.mean, training.inputs.scale
        self.y_mean_, self.y_scale_ = training.outputs.mean, training.outputs.scale
        self._describe(solver, training)
        self._keep(self._form(solver, training, terms))
        if not summary.converged:
            warnings.warn(
                f"{type(self).__name__} did not reach tol={self.tol} in max_iter={self.max_iter} "
                f"steps. Raise either, or bring {self._strength} nearer to its default.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _set_up(self, data: Data, kernel: Kernel) -> tuple[Training, Terms, Any]:
        check_choice("standardize", self.standardize, (True, False))
        training = Training(data, kernel, self.standardize)
        terms = kernel.terms(training.columns)
        return training, terms, self._solver(training, terms)

    def _solve(
        self,
        solver: Any,
        training: Training,
        slack: float,
        progress: Callable[[int], object] | None = None,
    ) -> core.rivals.Summary:
        limits = slack * check_number("tol", self.tol), check_count("max_iter", self.max_iter)
        return solver.solve(*self._penalties(training), *limits, progress)
