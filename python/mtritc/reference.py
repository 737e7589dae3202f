"""He and Sun's Algorithms 1 and 2 in plain SciPy, to be read beside the paper.

It is slow, O(N³) a round, and is here to check the compiled solver against. As in the paper, A is
k × N and U is Q × k. X and Y come with one instance in each row, and are used as given.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_sylvester
from scipy.spatial.distance import cdist

from mtritc._util.types import Array

ZETA = 1e-12  # eq. (8)


def rbf_kernel(X: Array, Z: Array, gamma: float) -> Array:
    """The kernel matrix between the rows of X and those of Z."""
    return np.exp(-gamma * cdist(X, Z, "sqeuclidean"))


def instance_graph(X: Array, n_neighbors: int) -> Array:
    """S0, eq. (12). Distances that agree to 36 bits tie, and ties go to the lower index."""
    mantissa, exponent = np.frexp(cdist(X, X, "sqeuclidean"))
    distances = np.ldexp(np.floor(mantissa * 2**37 + 0.5), exponent)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, : min(n_neighbors, len(X) - 1)]
    S0 = np.zeros_like(distances)
    np.put_along_axis(S0, nearest, 1, axis=1)
    return np.maximum(S0, S0.T)


def target_graph(Y: Array, kind: str = "cosine") -> Array:
    """S1, eq. (14), or with `kind="shifted"` the weights (1 + cos) / 2N."""
    lengths = np.linalg.norm(Y, axis=1, keepdims=True)
    directions = Y / np.where(lengths > 0, lengths, 1)
    S1 = directions @ directions.T
    return {"cosine": S1, "shifted": (1 + S1) / (2 * len(Y))}[kind]


def graph_penalty(
    X: Array, Y: Array, lambda3: float, lambda4: float, n_neighbors: int, kind: str = "cosine"
) -> Array:
    """P = λ3 L0 + λ4 L1."""
    L0, L1 = (
        np.diag(S.sum(axis=1)) - S for S in (instance_graph(X, n_neighbors), target_graph(Y, kind))
    )
    return lambda3 * L0 + lambda4 * L1


def objective(
    K: Array, Y: Array, P: Array, A: Array, U: Array, lambda1: float, lambda2: float
) -> float:
    """J, eq. (16)."""
    F = U @ (A @ K)
    return float(
        np.sum((Y.T - F) ** 2)
        + lambda1 * np.trace(A @ K @ A.T)
        + lambda2 * np.linalg.norm(U, axis=0).sum()
        + np.trace(F @ P @ F.T)
    )


def solve_structure(
    K: Array, Y: Array, P: Array, A: Array, U: Array, lambda2: float, max_iter: int = 50
) -> Array:
    """Algorithm 1: U for a fixed A."""
    AK = A @ K
    quadratic = AK @ (np.eye(len(K)) + P) @ AK.T
    for _ in range(max_iter):
        D = np.diag(1 / (2 * np.sqrt((U**2).sum(axis=0) + ZETA)))  # (8)
        previous, U = U, np.linalg.solve(quadratic + lambda2 * D, AK @ Y).T  # (20)
        if np.linalg.norm(U - previous) <= 1e-8 * np.linalg.norm(U):
            break
    return U


def solve_latent(K: Array, Y: Array, P: Array, U: Array, lambda1: float) -> Array:
    """Eq. (24): A for a fixed U."""
    floor = 1e-8 * lambda1 * np.eye(U.shape[1])  # keeps UᵀU invertible when a column vanishes
    inverse = np.linalg.inv(U.T @ U + floor)
    return solve_sylvester(lambda1 * inverse, K @ (np.eye(len(K)) + P), inverse @ U.T @ Y.T)


@dataclass(frozen=True)
class Result:
    """The model U A k(x), and J after each round."""

    U: Array
    A: Array
    history: list[float]


def fit(
    K: Array,
    Y: Array,
    P: Array,
    lambda1: float,
    lambda2: float,
    *,
    n_latent: int | None = None,
    max_iter: int = 20,
    tol: float = 0.0,
    random_state: int | None = 0,
) -> Result:
    """Algorithm 2, from a random U. It stops early once J falls by less than `tol`, relatively."""
    U = np.random.default_rng(random_state).normal(size=(Y.shape[1], n_latent or Y.shape[1]))
    history: list[float] = []
    for _ in range(max_iter):
        A = solve_latent(K, Y, P, U, lambda1)
        U = solve_structure(K, Y, P, A, U, lambda2)
        history.append(objective(K, Y, P, A, U, lambda1, lambda2))
        if len(history) > 1 and abs(history[-2] - history[-1]) < tol * history[-1]:
            break
    return Result(U, A, history)
