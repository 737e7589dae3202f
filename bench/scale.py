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
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline

from mtritc import MKRR, MTRITC, AutoMTR, ops
from real_data import standardized_split
from timing import Measured, duration, header, measure, once, row

NO_GRAPHS = {"lambda3": 0.0, "lambda4": 0.0}
EXACT = [("gas_turbine", 36_733, 2 * 10**9), ("sgemm", 50_000, None)]  # with a cap in bytes


def _whole_process(
    fit: Callable[..., Any], arguments: tuple[Any, ...], cap: int | None
) -> Measured:
    if cap is not None:
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    before = psutil.Process().memory_info().rss / 1e6
    found = once(fit, *arguments)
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
        "MKRR": alone(MKRR(1e-3, gamma=1 / 28, solver="nystrom").fit, X, Y),
        "MTRITC, both graphs": alone(MTRITC(**settings).fit, X, Y),
    }
    theirs = alone(_fit_peer, fits["MTRITC, no graphs"].result.centers_, X, Y)
    header("model", "time", "peak memory", "speed-up", "held-out RMSE")
    for name, found in (fits | {"Nystroem + Ridge": theirs}).items():
        error = rmse(found.result, *test)
        row(name, *cost(found), f"{theirs.seconds / found.seconds:.2f}×", f"{error:.6f}")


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


def more_rows() -> None:
    """Each model's defaults on ever more rows, with the same ones held out."""
    header("data", "rows", "`MTRITC()`", "solver", "time", "`AutoMTR()`", "time")
    sizes = {"gas_turbine": (10, 20, 35), "sgemm": (10, 20, 35, 70, 200)}
    for name, thousands in sizes.items():
        X, Y, *test = standardized_split(name, 1000 * thousands[-1], 20_000)
        for rows in (1000 * count for count in thousands):
            plain, auto = (once(model.fit, X[:rows], Y[:rows]) for model in (MTRITC(), AutoMTR()))
            errors = [f"{rmse(found.result, *test):.4f}" for found in (plain, auto)]
            first = errors[0], plain.result.solver_, duration(plain.seconds)
            row(name, f"{rows:,}", *first, errors[1], duration(auto.seconds))


def generated(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """15 features, and four targets of deviation about 1, with noise of 0.3: Friedman's function, a
    wave along an oblique direction, one with a kink and a step, and a bump."""
    random, direction = np.random.default_rng(seed), np.random.default_rng(0).normal(size=15)
    x = random.random((15, rows))
    targets = [
        (10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]) / 5,
        (np.sin(1.5 * direction @ (x - 0.5)) + x[5] * x[6]) / 0.7,
        (np.abs(x[7] - x[8]) + np.sin(6 * x[9]) * x[10] + 0.5 * (x[11] > 0.5)) / 0.5,
        (np.exp(-4 * np.sum((x[10:] - 0.5) ** 2, axis=0)) + 0.1 * x[0]) / 0.15,
    ]
    return x.T.copy(), np.column_stack(targets) + 0.3 * random.normal(size=(rows, 4))


def _fit_catboost(X: np.ndarray, Y: np.ndarray) -> Any:
    from catboost import CatBoostRegressor

    return MultiOutputRegressor(CatBoostRegressor(verbose=0, allow_writing_files=False)).fit(X, Y)


def million() -> None:
    """AutoMTR at quick effort, beside CatBoost's defaults for each target."""
    header("model", "rows", "time", "peak memory", "held-out RMSE of each target", "of all")
    new, truth = generated(20_000, 2)
    quick = "`AutoMTR`", AutoMTR(effort="quick").fit
    for name, fit, rows in ((*quick, 10**5), (*quick, 10**6), ("CatBoost", _fit_catboost, 10**6)):
        found = alone(fit, *generated(rows, 1))
        squares = np.mean((found.result.predict(new) - truth) ** 2, axis=0)
        each = ", ".join(f"{error:.4f}" for error in np.sqrt(squares))
        row(name, f"{rows:,}", *cost(found), each, f"{np.sqrt(squares.mean()):.4f}")


def solvers() -> None:
    """MTRITC's defaults on sgemm. The memory is that above the data."""
    header("solver", "rows", "time", "added memory", "held-out RMSE")
    sizes = {
        "direct": (1000, 4000),
        "lanczos": (1000, 4000, 16_000),
        "regions": (16_000,),
        "nystrom": (16_000,),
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
    every = more_rows, million, solvers, peer, exact, landmarks
    cases = {case.__name__: case for case in every}
    for name in sys.argv[1:] or cases:
        cases[name]()
