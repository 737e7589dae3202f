"""The compiled building blocks of MTR-ITC. docs/method.md defines the symbols.

The two steps act on the reduced problem: for a basis V with VᵀKV = I, B = V Z, H = VᵀKMKV and
R = VᵀKY. With K = Φ Φᵀ, for instance, H = ΦᵀMΦ, R = ΦᵀY and the fit is Φ Z Uᵀ.
"""

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from mtritc._core import core
from mtritc._frames.validation import check_matrix
from mtritc._model.terms import gram, squared_distance
from mtritc._util.parameters import check_count, check_number
from mtritc._util.types import Array
from mtritc.kernels import RBF

__all__ = ["knn_graph", "rbf_kernel", "solve_latent", "solve_structure"]


def rbf_kernel(X: ArrayLike, Z: ArrayLike | None = None, *, gamma: float) -> Array:
    """exp(−gamma ‖x − z‖²) between the rows of X and those of Z, or of X itself."""
    return RBF(gamma)(X, Z)


def knn_graph(X: ArrayLike, n_neighbors: int) -> scipy.sparse.csr_array:
    """S0, eq. (12): 1 where either row is among the other's `n_neighbors` nearest.

    A row is not its own neighbour, and ties go to the lower index.
    """
    rows = check_matrix(X, "X")
    # Scaling by a power of two is exact, and keeps the squares in range.
    radii = rows.max(axis=0) / 2 - rows.min(axis=0) / 2
    exponent = np.frexp(radii.max())[1]
    if abs(exponent) > 100:
        rows = np.ldexp(np.where(radii > 0, rows, 0), -exponent)
    distances = gram(squared_distance(tuple(range(rows.shape[1]))), rows)
    count = check_count("n_neighbors", n_neighbors)
    graph = core.Graph(core.nearest_neighbors(distances, count, induced=False))
    indices = graph.indices
    return scipy.sparse.csr_array(
        (np.ones(len(indices)), indices, graph.offsets), shape=(len(rows), len(rows))
    )


def solve_structure(
    H: ArrayLike, R: ArrayLike, Z: ArrayLike, U: ArrayLike, lambda2: float, *, zeta: float = 1e-12
) -> Array:
    """The U-step, eq. (20): RᵀZ (ZᵀHZ + lambda2 D)⁻¹, where Dⱼⱼ = 1 / (2 √(‖uⱼ‖² + zeta))."""
    squares = np.square(check_matrix(U, "U")).sum(axis=0) + check_number("zeta", zeta)
    weights = check_number("lambda2", lambda2) / (2 * np.sqrt(squares))
    return core.solve_structure(_symmetric(H), check_matrix(R, "R"), check_matrix(Z, "Z"), weights)


def solve_latent(H: ArrayLike, R: ArrayLike, U: ArrayLike, lambda1: float) -> Array:
    """The A-step, eq. (24): the Z with H Z (UᵀU) + lambda1 Z = R U, by Bartels–Stewart."""
    ridge = check_number("lambda1", lambda1)
    return core.solve_latent(_symmetric(H), check_matrix(R, "R"), check_matrix(U, "U"), ridge)


def _symmetric(H: ArrayLike) -> Array:
    matrix = check_matrix(H, "H")
    square = matrix.shape[0] == matrix.shape[1]
    if not square or np.abs(matrix - matrix.T).max() > 1e-8 * np.abs(matrix).max():
        raise ValueError("H must be square and symmetric.")
    return matrix
