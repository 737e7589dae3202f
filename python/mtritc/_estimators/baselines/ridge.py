"""The two baselines with a single penalty."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from mtritc._estimators.latent import LatentRegressor
from mtritc._estimators.tunable import Axis
from mtritc._solve.path import Penalty
from mtritc._solve.training import Training


def typical_norm(training: Training) -> float:
    """Roughly the norm, in the kernel's space, of a good fit to one target."""
    return float(training.weights.sum() * training.power) ** 0.5 / 2


@dataclass(eq=False, repr=False)
class _OnePenalty(LatentRegressor):
    path_parameter = "alpha"

    alpha: float | str = 1.0
    _: KW_ONLY
    kernel: Any = "rbf"
    gamma: Any = "scale"
    standardize: bool = True
    solver: str = "auto"
    n_landmarks: int = 2000
    tol: float = 5e-4
    max_iter: int = 1000
    random_state: Any = 0
    verbose: bool = False


class MKRR(_OnePenalty):
    """Kernel ridge regression on each target. It minimises ‖Y − KB‖² + alpha tr(BᵀKB).

    alpha="scale" is chosen from the data. With a number, and `standardize=False`, it is
    scikit-learn's KernelRidge. The other parameters and the attributes are MTRITC's, and
    `structure_` is the identity.
    """

    def _penalty(self, training: Training) -> Penalty:
        return Penalty(self._strength())

    def _penalty_axes(self, training: Training) -> dict[str, Axis]:
        start = 0.25 * float(training.weights.mean())
        return {"alpha": Axis(start, 2.0, max_steps=30)}


class OKL(_OnePenalty):
    """Output kernel learning, after Dinuzzo (2013). It minimises

        ‖Y − K B Uᵀ‖² + alpha tr(BᵀKB) + alpha ‖U‖²,

    which is convex in B Uᵀ. The learned kernel on the targets is U Uᵀ, where U is `structure_`.
    alpha="scale" is chosen from the data. The other parameters and the attributes are MTRITC's.
    """

    def _penalty(self, training: Training) -> Penalty:
        alpha = self._strength()
        return Penalty(alpha, frobenius=alpha)

    def _with_lambda1(self, penalty: Penalty, lambda1: float) -> Penalty:
        alpha = (lambda1 * penalty.frobenius) ** 0.5  # scale moves between B and U
        return Penalty(alpha, frobenius=alpha)

    def _penalty_axes(self, training: Training) -> dict[str, Axis]:
        start = 0.25 * typical_norm(training)  # a direction of norm s takes the ridge alpha / s
        return {"alpha": Axis(start, 2**0.5, max_steps=50)}
