"""Robust multi-task feature learning."""

from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from mtritc._core import core
from mtritc._estimators.baselines.warm import WarmRegressor
from mtritc._estimators.tunable import Axis
from mtritc._model.form import Component, FittedForm
from mtritc._model.terms import Terms
from mtritc._solve.training import Training
from mtritc._util.memory import available_bytes
from mtritc._util.parameters import check_number
from mtritc.kernels import Kernel, Linear


@dataclass(eq=False, repr=False)
class RobustMTFL(WarmRegressor):
    """Linear regression on a few shared features, from which some targets may opt out.

    After Gong, Ye and Zhang (2012). With P and O both n_features × n_targets, it minimises

        ‖X (P + O) − Y‖² + alpha Σ ‖row of P‖ + outlier_alpha Σ ‖column of O‖.

    Parameters
    ----------
    alpha, outlier_alpha : float or "scale"
        Positive. "scale" is ½ √(N · n_targets) and ½ √(N · n_features) on standardised data: a
        quarter of the penalty that would hold pure noise at zero.
    standardize, verbose
        As in MTRITC.
    tol : float
        The largest duality gap allowed, relative to the objective.
    max_iter : int
        The most steps.

    Attributes
    ----------
    coef_, intercept_ : ndarray (n_targets, n_features) and (n_targets,)
        The model in the data's own units: X @ coef_.T + intercept_.
    shared_coef_, outlier_coef_ : ndarray (n_targets, n_features)
        Pᵀ and Oᵀ, in standardised units. A feature that is not shared is exactly zero in the
        first, and a target that is no outlier is exactly zero in the second.
    optimality_ : float
        The relative duality gap.
    x_mean_, x_scale_, y_mean_, y_scale_, objective_, n_iter_
        As in MTRITC.
    """

    path_parameter = "alpha"

    alpha: float | str = "scale"
    outlier_alpha: float | str = "scale"
    _: KW_ONLY
    standardize: bool = True
    tol: float = 2e-4
    max_iter: int = 5000
    verbose: bool = False

    def _kernel(self) -> Kernel:
        return Linear()

    def _solver(self, training: Training, terms: Terms) -> core.baselines.Mtfl:
        needed, memory = 16.0 * (training.X.size + min(training.X.shape) ** 2), available_bytes()
        if needed > memory:
            raise MemoryError(
                f"RobustMTFL needs {needed / 1e9:.2f} GB for an X of shape {training.X.shape}, "
                f"but {memory / 1e9:.2f} GB is available."
            )
        return core.baselines.Mtfl(training.X, training.Y, training.weights)

    def _penalties(self, training: Training) -> tuple[float, float]:
        def settle(name: str) -> float:
            value = getattr(self, name)
            scale = isinstance(value, str) and value == "scale"
            return _scales(training)[name] if scale else check_number(name, value)

        return settle("alpha"), settle("outlier_alpha")

    def _form(self, solver: core.baselines.Mtfl, training: Training, terms: Terms) -> FittedForm:
        # A linear kernel whose centres are the targets' weight vectors.
        weights = np.ascontiguousarray((solver.shared() + solver.outliers()).T)
        component = Component(terms, weights, np.eye(len(weights)))
        return FittedForm(training.inputs, (component,), training.outputs, training.flat)

    def _describe(self, solver: core.baselines.Mtfl, training: Training) -> None:
        self.shared_coef_, self.outlier_coef_ = solver.shared().T, solver.outliers().T
        per_unit = replace(training.inputs, mean=np.zeros_like(self.x_mean_))
        self.coef_ = self.y_scale_[:, None] * per_unit.apply(self.shared_coef_ + self.outlier_coef_)
        self.intercept_ = self.y_mean_ - self.coef_ @ self.x_mean_

    def _penalty_axes(self, training: Training) -> dict[str, Axis]:
        starts = _scales(training)
        return {
            "alpha": Axis(starts["alpha"], 2**0.5, max_steps=30),
            "outlier_alpha": Axis(starts["outlier_alpha"], 2**0.5, max_steps=30, coupling=1.0),
        }


def _scales(training: Training) -> dict[str, float]:
    """Against noise, the entries of XᵀY are about `entry`. Columns of zeros do not count."""
    features, targets = (max(1, int(A.any(axis=0).sum())) for A in (training.X, training.Y))
    squares = np.einsum("i,ij,ij->", training.weights, training.X, training.X) / features
    entry = float(np.clip(np.sqrt(squares * training.power), 1e-40, 1e40))
    return {"alpha": entry * targets**0.5 / 2, "outlier_alpha": entry * features**0.5 / 2}
