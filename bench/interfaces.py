"""Every estimator and file operation beside a peer, on generated shapes that nothing was tuned to.

Usage: python bench/interfaces.py
"""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import svm
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV

import mtritc
from speed import generated
from timing import header, measure, row, versus

RIDGE = KernelRidge(kernel="rbf")
FOREST = ExtraTreesRegressor(300, max_features=0.5, n_jobs=-1)


def compare(
    work: str, peer_name: str, ours: Callable[[], object], peer: Callable[[], object]
) -> None:
    row(work, peer_name, *versus(measure(ours, 0.2), measure(peer, 0.2)))


def fits(work: str, ours, peer, X, Y) -> None:
    name = f"`{type(ours).__name__}` fit, {work}"
    compare(name, type(peer).__name__, partial(ours.fit, X, Y), partial(clone(peer).fit, X, Y))


def odd_inputs() -> None:
    X, Y, *_ = generated(3000, 20, 4)
    fits("3,000 × 20, float32", mtritc.MTRITC(), RIDGE, X.astype("f4"), Y.astype("f4"))
    fits("3,000 × 20, DataFrames", mtritc.MTRITC(), RIDGE, pd.DataFrame(X), pd.DataFrame(Y))
    fits("3,000 rows, 30 distinct", mtritc.MTRITC(), RIDGE, X[np.arange(3000) % 30], Y)
    fits("3,000 × 20, λ1 = 0.001", mtritc.MTRITC(1e-3), RIDGE, X, Y)


def other_estimators() -> None:
    grid = GridSearchCV(RIDGE, {"alpha": np.logspace(-3, 1, 5), "gamma": np.logspace(-3, -1, 3)})
    for rows in (30, 1500):
        X, Y, new, _ = generated(rows, 20, 4)
        fits(f"{rows:,} × 20", mtritc.SVR(), svm.SVR(), X, Y[:, 0])
        fits(f"{rows:,} × 20", mtritc.MTRITCCV(), grid, X, Y)
        auto, forest = mtritc.AutoMTR(), clone(FOREST).fit(X, Y)
        fits(f"{rows:,} × 20", auto, FOREST, X, Y)
    for method in (auto.predict, auto.predict_interval):
        work = f"`AutoMTR.{method.__name__}`, 1,000 rows"
        compare(work, "the forest's predict", partial(method, new), partial(forest.predict, new))


def files(folder: Path) -> None:
    X, Y, *_ = generated(3000, 100, 8)
    ours, peer = mtritc.MTRITC().fit(X, Y), clone(RIDGE).fit(X, Y)
    model, dump = folder / "model", folder / "dump"
    write = partial(mtritc.save, ours, model)
    compare("`save`, 3,000 × 100", "pickle", write, lambda: dump.write_bytes(pickle.dumps(peer)))
    compare(
        "`load`", "pickle", partial(mtritc.load, model), lambda: pickle.loads(dump.read_bytes())
    )


def imports() -> None:
    codes = "from mtritc import MTRITC", "from sklearn.kernel_ridge import KernelRidge"
    runs = (partial(subprocess.check_call, [sys.executable, "-c", code]) for code in codes)
    compare("import `MTRITC`", "import KernelRidge", *runs)


if __name__ == "__main__":
    header("work", "peer", "ours", "the peer's", "ratio")
    odd_inputs()
    other_estimators()
    with tempfile.TemporaryDirectory() as scratch:
        files(Path(scratch))
    imports()
