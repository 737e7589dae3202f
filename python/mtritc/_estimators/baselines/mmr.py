"""Multi-layer multi-target regression."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from mtritc._estimators.baselines.ridge import typical_norm
from mtritc._estimators.latent import LatentRegressor
from mtritc._estimators.mtritc import lambda1_axis
from mtritc._estimators.tunable import Axis
from mtritc._solve.path import Penalty
from mtritc._solve.training import Training
from mtritc._util.parameters import check_number


@dataclass(eq=False, repr=False)
class MMR(LatentRegressor):
    """Kernel regression through a low-rank structure matrix, after Zhen et al. (2018). It minimises

        ‖Y − K B Uᵀ‖² / N + alpha tr(BᵀKB) + nuclear ‖U‖_* + frobenius ‖U‖²,

    where N is the sum of the rows' weights. One of `nuclear` and `frobenius` may be zero. Scale can
    move between B and U, so `alpha` and `frobenius` alone cover every model. alpha="scale" is
    chosen from the data.

    The other parameters and the attributes are MTRITC's. `objective_`, `history_` and `penalty_`
    are N times the above, like the other models' sums of squares.
    """

    path_parameter = "alpha"

    alpha: float | str = 0.01
    nuclear: float = 0.01
    frobenius: float = 0.001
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
        rows = float(training.weights.sum())
        penalty = Penalty(
            rows * self._strength(),
            rows * check_number("nuclear", self.nuclear, zero=True),  # U's columns are orthogonal
            rows * check_number("frobenius", self.frobenius, zero=True),
        )
        if penalty.lambda2 == penalty.frobenius == 0:
            raise ValueError("nuclear or frobenius must be positive, or U grows without bound.")
        return penalty

    def _penalty_axes(self, training: Training) -> dict[str, Axis]:
        rows, norm = float(training.weights.sum()), typical_norm(training)
        _, nuclear, frobenius = self._penalty(training)
        if nuclear == 0:  # OKL, whose alpha is the geometric mean of the two penalties
            axes = {"alpha": Axis((0.25 * norm) ** 2 / frobenius / rows, 2.0, max_steps=50)}
        else:
            path = lambda1_axis(nuclear, training)
            length = (2 * path.start * norm**2 / nuclear) ** (1 / 3)  # of a typical column of U
            axes = {
                "alpha": Axis(path.start / rows, path.factor, path.max_steps),
                "frobenius": Axis(nuclear / length / rows, 10**0.5, 6, zero=True, coupling=-0.5),
            }
        return axes
