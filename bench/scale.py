"""Large fits on one machine: python bench/scale.py [CASE ...], by the names at the end.

Each large fit runs in a new process, so that its peak memory is its own.
"""

import resource
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import numpy as np
import psutil
from sklearn import config_context
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline

from mtritc import MKRR, MTRITC, ops
from real_data import standardized_split
from timing import Measured, duration, header, measure, row

NO_GRAPHS = {"lambda3": 0.0, "lambda4": 0.0}
EXACT = [("gas_turbine", 36_733, 2 * 10**9), ("sgemm", 50_000, None)]  # with a cap in bytes


def _whole_process(
    fit: Callable[..., Any], arguments: tuple[Any, ...], cap: int | None
) -> Measured:
    if cap is not None:
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    before = psutil.Process().memory_info().rss / 1e6
    found = measure(lambda: fit(*arguments), budget=0.3)
    return Measured(found.seconds, before + found.megabytes, found.result)


def alone(fit: Callable[..., Any], *arguments: Any, cap: int | None = None) -> Measured:
    """The memory includes Python and the data. `cap` limits the address space, in bytes."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_whole_process, fit, arguments, cap).result()


def cost(found: Measured) -> tuple[str, str]:
    return duration(found.seconds), f"{found.megabytes / 1e3:.2f} GB"


def rmse(model: Any, X: np.ndarray, Y: np.ndarray) -> float:
    return float(np.sqrt(np.mean((model.predict(X) - Y) ** 2)))


def _fit_peer(landmarks: np.ndarray, X: np.ndarray, Y: np.ndarray) -> Any:
    features = Nystroem(gamma=1 / 28, n_components=len(landmarks), random_state=0).fit(landmarks)
    return make_pipeline(features, Ridge(1e-3).fit(features.transform(X), Y))


def peer() -> None:
    """Beside scikit-learn on the same landmarks, since their draw moves the error the most."""
    X, Y, *test = standardized_split("sgemm", 220_000, 21_600)
    settings = {"lambda1": 1.0, "gamma": 1 / 28, "solver": "nystrom"}
    fits = {
        "MTRITC, no graphs": alone(MTRITC(**settings, **NO_GRAPHS).fit, X, Y),
        "MTRITC, both graphs": alone(MTRITC(**settings).fit, X, Y),
    }
    theirs = alone(_fit_peer, fits["MTRITC, no graphs"].result.centers_, X, Y)
    header("model", "time", "peak memory", "speed-up", "held-out RMSE")
    for name, found in (fits | {"Nystroem + Ridge": theirs}).items():
        error = rmse(found.result, *test)
        row(name, *cost(found), f"{theirs.seconds / found.seconds:.2f}×", f"{error:.6f}")


def intercept() -> None:
    """The peer's model on the same landmarks, but with the targets' mean for its intercept."""
    X, Y, *test = standardized_split("sgemm", 220_000, 21_600)
    model = MKRR(1e-3, gamma=1 / 28, solver="nystrom").fit(X, Y)
    print(f"held-out RMSE of ridge without a fitted intercept: {rmse(model, *test):.6f}")


def _kernel_times(X: np.ndarray, V: np.ndarray) -> np.ndarray:
    """K V for gamma = 1/d, from scikit-learn's kernel."""
    result, tiles = np.zeros_like(V), [slice(i, i + 512) for i in range(0, len(X), 512)]
    for count, i in enumerate(tiles):
        for j in tiles[: count + 1]:
            K = rbf_kernel(X[i], X[j])
            result[i] += K @ V[j]
            if i != j:
                result[j] += K.T @ V[i]
    return result


@config_context(assume_finite=True, skip_parameter_validation=True)
def residual(model: MTRITC, X: np.ndarray, Y: np.ndarray) -> float:
    """Y U − M K B UᵀU − λ1 B over Y U, in K's norm, by NumPy."""
    B, U = model.latent_coef_.T, model.structure_
    F = _kernel_times(X, B) @ U.T @ U
    S0 = ops.knn_graph(model.centers_, model.n_neighbors)
    G = np.column_stack([np.ones(len(Y)), Y / np.linalg.norm(Y, axis=1, keepdims=True)])
    L0F = S0.sum(axis=1)[:, None] * F - S0 @ F
    L1F = ((G @ G.sum(axis=0))[:, None] * F - G @ (G.T @ F)) / (2 * len(Y))
    left = Y @ U - F - model.lambda3 * L0F - model.lambda4 * L1F - model.penalty_.lambda1 * B
    both = np.hstack([left, Y @ U])
    squares = (both * _kernel_times(X, both)).reshape(len(X), 2, -1).sum(axis=(0, 2))
    return float(np.sqrt(squares[0] / squares[1]))


def exact(cases: Sequence[tuple[str, int, int | None]] = EXACT) -> None:
    """MTRITC's defaults, on more rows than a dense matrix allows."""
    header("data", "rows", "cap", "solver_", "time", "peak memory", "optimality_", "residual")
    for name, rows, cap in cases:
        X, Y = standardized_split(name, rows)[:2]
        found = alone(MTRITC().fit, X, Y, cap=cap)
        model, limit = found.result, f"{cap / 1e9:g} GB" if cap else "none"
        checks = (f"{value:.1e}" for value in (model.optimality_, residual(model, X, Y)))
        row(name, f"{rows:,}", limit, model.solver_, *cost(found), *checks)


def generated(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Eight features, and four smooth targets with noise of deviation 0.1."""
    rng, mixing = np.random.default_rng(seed), np.random.default_rng(0).normal(size=(8, 4))
    X = rng.random((rows, 8))
    return X, np.sin(X @ mixing) + 0.1 * rng.normal(size=(rows, 4))


def growth() -> None:
    """Ten times the rows, on 500 landmarks."""
    header("graphs", "rows", "data", "time", "peak memory", "growth in time", "held-out RMSE")
    for label, graphs in (("none", NO_GRAPHS), ("both", {})):
        model, first = MTRITC(solver="nystrom", n_landmarks=500, **graphs), 0.0
        for rows in (200_000, 2_000_000):
            X, Y = generated(rows, 1)
            found = alone(model.fit, X, Y)
            first = first or found.seconds
            size, error = (X.nbytes + Y.nbytes) / 1e9, rmse(found.result, *generated(10_000, 2))
            times = f"{found.seconds / first:.1f}×"
            row(label, f"{rows:,}", f"{size:.2f} GB", *cost(found), times, f"{error:.4f}")


def solvers() -> None:
    """MTRITC's defaults on sgemm. The memory is that above the data."""
    header("solver", "rows", "time", "added memory", "held-out RMSE")
    sizes = {
        "direct": (1000, 2000, 4000),
        "lanczos": (1000, 4000, 16_000),
        "nystrom": (4000, 16_000),
    }
    for solver, counts in sizes.items():
        for rows in counts:
            X, Y, *test = standardized_split("sgemm", rows)
            found = measure(partial(MTRITC(solver=solver).fit, X, Y), budget=0.2)
            row(solver, f"{rows:,}", *cost(found), f"{rmse(found.result, *test):.4f}")


def landmarks() -> None:
    """With every row a landmark, against the direct solver."""
    header("data", "rows", "largest difference in a held-out prediction")
    for name in ("gas_turbine", "sgemm"):
        X, Y, new, _ = standardized_split(name, 1500)
        one, other = (MTRITC(solver=s).fit(X, Y).predict(new) for s in ("direct", "nystrom"))
        row(name, f"{len(X):,}", f"{np.abs(one - other).max():.1e}")


if __name__ == "__main__":
    cases = {case.__name__: case for case in (peer, intercept, exact, growth, solvers, landmarks)}
    for name in sys.argv[1:] or cases:
        cases[name]()
