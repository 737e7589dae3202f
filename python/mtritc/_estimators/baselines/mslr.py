"""Multi-target sparse latent regression."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from mtritc._estimators.latent import LatentRegressor
from mtritc._estimators.mtritc import lambda1_axis
from mtritc._estimators.tunable import Axis
from mtritc._solve.path import Penalty
from mtritc._solve.training import Training
from mtritc._util.parameters import check_number


@dataclass(eq=False, repr=False)
class MSLR(LatentRegressor):
    """MTRITC without its two graphs. It minimises

        ‖Y − K B Uᵀ‖² + lambda1 tr(BᵀKB) + lambda2 Σⱼ ‖uⱼ‖.

    The method is that of Zhen et al. (2018), and this objective is inferred from section 2.1 of
    He and Sun (2024). The parameters and the attributes are MTRITC's.
    """

    path_parameter = "lambda1"

    lambda1: float | str = "scale"
    lambda2: float = 1.0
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

    def _penalty(self, training: Training) -> Penalty:
        return Penalty(self._strength(), check_number("lambda2", self.lambda2))

    def _penalty_axes(self, training: Training) -> dict[str, Axis]:
        return {"lambda1": lambda1_axis(self.lambda2, training)}
