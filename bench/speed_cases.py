"""The data and the penalties that speed.py times."""

import argparse
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge

import real_data
from mtritc import MKRR, MTRITC, MTRITCCV

PICKS = Path(__file__).parents[1] / "build" / "picks.json"
Split = tuple[np.ndarray, ...]


def _split(X: np.ndarray, Y: np.ndarray, rows: int) -> Split:
    X, Y = ((A - A[:rows].mean(axis=0)) / A[:rows].std(axis=0) for A in (X, Y))
    return X[:rows], Y[:rows], X[rows:], Y[rows:]


def generated(rows: int, features: int, targets: int) -> Split:
    """Noisy targets from a random two-layer network on correlated features."""
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(rows + 1000, min(features, 10)))
    X = hidden @ rng.normal(size=(hidden.shape[1], features))
    X += rng.normal(size=X.shape)
    Y = np.sin(hidden @ rng.normal(size=(hidden.shape[1], 24)) / 3) @ rng.normal(size=(24, targets))
    Y += rng.normal(size=Y.shape)
    return _split(X, Y, rows)


def quiet(rows: int) -> Split:
    """Seven smooth targets of 21 features, with noise of a tenth of their deviation."""
    rng = np.random.default_rng(0)
    mix, weights, phases, loadings = (
        rng.normal(size=shape) for shape in ((9, 21), (21, 40), 40, (40, 7))
    )
    X = np.tanh(rng.normal(size=(rows + 1000, 9)) @ mix / 4)
    X += 0.05 * rng.normal(size=X.shape)
    Y = np.sin(X @ weights / 2 + phases) @ loadings
    return _split(X, Y / Y.std(axis=0) + 0.1 * rng.normal(size=Y.shape), rows)


def cases(
    args: argparse.Namespace, names: tuple[str, ...], sizes: tuple[int, ...]
) -> Iterator[tuple[str, Split]]:
    """Each data set at each size that it has, or nearly has: 200 rows are always held out."""
    for name in args.data or names:
        for rows in args.rows or sizes:
            if name == "generated":
                yield name, generated(rows, 120, 6)
            elif name == "quiet":
                yield name, quiet(rows)
            elif (available := len(real_data.frames(name)[0]) - 200) >= 0.9 * rows:
                yield name, real_data.standardized_split(name, min(rows, available))


def _remembered(key: str, find: Callable[[], Any]) -> Any:
    picks = json.loads(PICKS.read_text()) if PICKS.exists() else {}
    if key not in picks:
        picks[key] = find()
        PICKS.parent.mkdir(exist_ok=True)
        PICKS.write_text(json.dumps(picks, indent=1))
    return picks[key]


def picked(name: str, X: np.ndarray, Y: np.ndarray) -> dict:
    """MTRITCCV's choice on at most 4,500 of the rows, with both graphs kept on.

    On more rows, lambda1 is that which keeps the weakest ridge.
    """
    few_x, few_y = X[:4500], Y[:4500]
    best = _remembered(f"{name} {len(few_x)}", lambda: MTRITCCV().fit(few_x, few_y).best_params_)
    best = best | {graph: max(best[graph], 1e-3) for graph in ("lambda3", "lambda4")}
    if len(X) > len(few_x):
        ridge = ridges(MTRITC(**best).fit(few_x, few_y)).min()
        best["lambda1"] = at_ridge(name, X, Y, ridge, best["gamma"]).lambda1
    return best


def at_ridge(name: str, X: np.ndarray, Y: np.ndarray, ridge: float, gamma: float) -> MTRITC:
    """A model with the default graphs, whose weakest ridge is about `ridge`.

    A direction of norm s in the kernel's space has that ridge at lambda1 = 4 ridge³ s⁴.
    """

    def find() -> float:
        B = MKRR(ridge, gamma=gamma, tol=1e-2).fit(X, Y).latent_coef_.T
        return 4 * ridge**3 * np.linalg.eigvalsh(B.T @ (Y - ridge * B))[-1] ** 2

    return MTRITC(_remembered(f"{name} {len(X)} {ridge:.2g} {gamma:.3g}", find), gamma=gamma)


def ridges(model: MTRITC) -> np.ndarray:
    """The ridge along each latent direction."""
    return model.penalty_.lambda1 / np.square(model.structure_).sum(axis=0)


def ridge_like(model: MTRITC) -> KernelRidge:
    """The peer, with the same kernel and the median ridge."""
    return KernelRidge(kernel="rbf", gamma=model.gamma, alpha=np.median(ridges(model)))


def from_exact(model: MTRITC, X: np.ndarray, Y: np.ndarray, X_test: np.ndarray) -> float:
    """The largest difference of a held-out prediction from that at a fiftieth of the tolerance."""
    exact = clone(model).set_params(tol=model.tol / 50).fit(X, Y).predict(X_test)
    return float(np.abs(model.predict(X_test) - exact).max())
