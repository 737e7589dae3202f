"""Multi-output support vector regression."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from mtritc._core import core
from mtritc._estimators.baselines.warm import WarmRegressor
from mtritc._estimators.tunable import Axis
from mtritc._model.form import FittedForm
from mtritc._model.terms import Terms
from mtritc._solve.training import Training
from mtritc._util.memory import available_bytes
from mtritc._util.parameters import check_number


@dataclass(eq=False, repr=False)
class MSVR(WarmRegressor):
    """Support vector regression with one tube around all the targets.

    After Sánchez-Fernández et al. (2004). With eᵢ a row of Y − K B − intercept, it minimises

        ½ tr(BᵀKB) + C Σᵢ max(0, ‖eᵢ‖ − epsilon)².

    Parameters
    ----------
    C : float
        The weight of the loss. With `epsilon=0`, the model is kernel ridge with alpha = 1 / 2C.
    epsilon : float
        The tube's radius, in standardised units if `standardize`.
    kernel, gamma, standardize, tol, verbose
        As in MTRITC. There is an intercept even with `standardize=False`.
    max_iter : int
        The most steps. Each takes one product with the kernel matrix.

    Attributes
    ----------
    dual_coef_ : ndarray (n_targets, n_centers)
        Bᵀ. It is not sparse: the kernel expansion keeps every training row.
    intercept_ : ndarray (n_targets,)
        In standardised units, like `dual_coef_`.
    support_ : ndarray
        The rows of `centers_` that lie outside the tube.
    optimality_ : float
        The estimated error of a prediction, which `tol` bounds.
    centers_, x_mean_, x_scale_, y_mean_, y_scale_, objective_, n_iter_
        As in MTRITC.
    """

    path_parameter = "C"

    C: float = 1.0
    epsilon: float = 0.1
    _: KW_ONLY
    kernel: Any = "rbf"
    gamma: Any = "scale"
    standardize: bool = True
    tol: float = 5e-4
    max_iter: int = 2000
    verbose: bool = False

    def _solver(self, training: Training, terms: Terms) -> core.baselines.Msvr:
        gram = training.gram(terms)
        return core.baselines.Msvr(gram, available_bytes(), training.Y, training.weights)

    def _penalties(self, training: Training) -> tuple[float, float]:
        return check_number("C", self.C), check_number("epsilon", self.epsilon, zero=True)

    def _form(self, solver: core.baselines.Msvr, training: Training, terms: Terms) -> FittedForm:
        outputs = replace(training.outputs, mean=training.outputs.invert(solver.intercept()))
        return replace(training.form(terms, solver.coefficients()), outputs=outputs)

    def _describe(self, solver: core.baselines.Msvr, training: Training) -> None:
        self.dual_coef_, self.intercept_ = solver.coefficients().T, solver.intercept()
        self.centers_ = training.X
        self.support_ = np.flatnonzero(np.linalg.norm(solver.residuals(), axis=1) > self.epsilon)

    def _penalty_axes(self, training: Training) -> dict[str, Axis]:
        spread = float(np.sqrt(training.Y.var(axis=0).sum())) or 1.0  # of a row of Y
        return {
            "C": Axis(2 / float(training.weights.mean()), 0.5, max_steps=20),
            "epsilon": Axis(0.25 * spread, 2**0.5, max_steps=6, zero=True),
        }
