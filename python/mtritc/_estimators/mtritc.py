"""MTR-ITC, of He and Sun (2024)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from mtritc._estimators.latent import LatentRegressor
from mtritc._estimators.tunable import Axis
from mtritc._solve.path import Graphs, Penalty
from mtritc._solve.training import Training
from mtritc._util.parameters import check_choice, check_count, check_number

_FEW_TARGETS = 16  # past this, the leading directions' norms grow with the number of targets


def lambda1_axis(lambda2: object, training: Training) -> Axis:
    """Half decades of lambda1 · lambda2², about N^1.5 / 8, which suits most tables of N rows."""
    many = max(1, np.count_nonzero(training.even_sums[1]) / _FEW_TARGETS)
    usual = training.weights.sum() ** 1.5 / 8 * many * min(training.power, 1e100) ** 2
    return Axis(min(float(usual), 1e50) / check_number("lambda2", lambda2) ** 2, 10**0.5, 30)


@dataclass(eq=False, repr=False)
class MTRITC(LatentRegressor):
    """Multi-target kernel regression with a sparse latent structure and two graph penalties.

    With F = K B Uᵀ, it minimises

        ‖Y − F‖² + lambda1 tr(BᵀKB) + lambda2 Σⱼ ‖uⱼ‖ + tr(Fᵀ (lambda3 L0 + lambda4 L1) F).

    Parameters
    ----------
    lambda1, lambda2 : float
        Positive penalties on the kernel coefficients B and on the columns of U. Only
        lambda1 · lambda2² changes the predictions. lambda1="scale" is chosen from the data, by
        marginal likelihood, and `penalty_` shows it.
    lambda3 : float
        How strongly the fits of neighbouring rows are drawn together.
    lambda4 : float
        How strongly the fits of rows with similar targets are drawn together.
    n_latent : int or None
        A cap on the number of latent variables. None means the number of targets.
    n_neighbors : int
        Neighbours of each row in L0. With fewer rows than that, all rows are neighbours.
    target_graph : "shifted" or "cosine"
        L1's weights: (1 + cos) / 2N, or the paper's plain cosine. The latter can be negative, and
        raises a ValueError where that leaves the objective without a minimum.
    kernel : str, mtritc.kernels.Kernel or callable
        "rbf", "laplacian", "matern", "polynomial", "linear", "precomputed", or a kernel object.
    gamma : float or "scale"
        For a kernel given by name, as in exp(−gamma ‖x − z‖²). "scale" is 1 over the sum of the
        features' variances.
    standardize : bool
        Z-score X and y on the training rows, and predict in y's units. If False, there is no
        centring and no intercept.
    solver : "auto", "direct", "lanczos", "regions" or "nystrom"
        "direct" and "lanczos" are exact, and "auto" takes the cheaper that fits in memory. Past
        60,000 rows it takes "regions", whose time is linear in the rows. That is "nystrom", the
        best model on some landmarks, plus local fits of what it misses.
    n_landmarks : int
        How many random rows those two start from. If they are not all the rows, an intercept is
        fitted too, which has no penalty.
    tol : float
        About the largest error allowed in a prediction, relative to the spread of y.
    max_iter : int
        The most rounds of the alternation.
    random_state : int, RandomState or None
        Seeds the landmarks, and the Lanczos start, which changes the result by less than `tol`.
    verbose : bool
        Show progress on stderr.

    Attributes
    ----------
    structure_ : ndarray (n_targets, rank_)
        U. Its columns are orthogonal.
    latent_coef_ : ndarray (rank_, n_centers)
        A = Bᵀ. For "regions", it and the figures of the minimum are of the landmarks' part.
    centers_ : ndarray (n_centers, n_features)
        The training rows, or the landmarks, as the kernel sees them: standardised by default. For
        a "precomputed" kernel, their row numbers.
    x_mean_, x_scale_, y_mean_, y_scale_ : ndarray
        The standardisation. A constant column has scale 0, and standardises to 0. A fitted
        intercept is part of `y_mean_`.
    penalty_ : named tuple
        The numbers `lambda1` and `lambda2` that were used.
    rank_ : int
        The number of latent variables that the penalty left.
    objective_ : float
        The minimum reached, in standardised units.
    optimality_ : float
        The larger of the two steps' relative residuals, on the full problem in float64.
    history_ : structured ndarray (n_iter_,)
        "objective", "structure_step" and "latent_step" for each accepted round.
    n_iter_ : int
    solver_ : str
    """

    path_parameter = "lambda1"

    lambda1: float | str = "scale"
    lambda2: float = 1.0
    lambda3: float = 0.03
    lambda4: float = 0.01
    _: KW_ONLY
    n_latent: int | None = None
    n_neighbors: int = 5
    target_graph: str = "shifted"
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
        edges = len(training.weights) if self.target_graph == "cosine" else 1  # what L1 grows with
        return {
            "lambda1": lambda1_axis(self.lambda2, training),
            "lambda3": Axis(0.1 / self._graphs().n_neighbors, 10**0.5, max_steps=10, zero=True),
            "lambda4": Axis(0.1 / edges, 10**0.5, max_steps=10, zero=True),
        }

    def _graphs(self) -> Graphs:
        check_choice("target_graph", self.target_graph, ("shifted", "cosine"))
        return Graphs(
            check_number("lambda3", self.lambda3, zero=True),
            check_number("lambda4", self.lambda4, zero=True),
            check_count("n_neighbors", self.n_neighbors),
            self.target_graph,
        )
