"""Every estimator and file operation beside a peer, on generated shapes that nothing was tuned to.

Usage: python bench/interfaces.py [fits | uses | growth ...]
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
from sklearn.linear_model import MultiTaskLasso
from sklearn.model_selection import GridSearchCV

import mtritc as m
from speed_cases import generated
from timing import duration, header, measure, row, versus

RIDGE = KernelRidge(kernel="rbf")
FOREST = ExtraTreesRegressor(300, max_features=0.5, n_jobs=-1, random_state=0)
RIDGE_GRID = GridSearchCV(RIDGE, {"alpha": np.logspace(-3, 1, 5), "gamma": np.logspace(-3, -1, 3)})
SVR_GRID = GridSearchCV(svm.SVR(), {"C": [0.3, 3, 30], "gamma": np.logspace(-3, -1, 3)})


def shown(shape: tuple[int, ...]) -> str:
    return " × ".join(f"{size:,}" for size in shape)


def race(ours, peer, shape: tuple[int, int, int], note: str = "", change=lambda A: A) -> None:
    """One row: both fit the same generated table, after `change`."""
    X, Y, X_test, Y_test = (change(A) for A in generated(*shape))
    y = Y[:, 0] if shape[2] == 1 else Y
    runs = [measure(partial(clone(model).fit, X, y), 0.2) for model in (ours, peer)]
    residuals = [run.result.predict(X_test).reshape(Y_test.shape) - Y_test for run in runs]
    errors = " / ".join(f"{np.sqrt(np.mean(np.square(r))):.3f}" for r in residuals)
    name = ", ".join(filter(None, [f"`{type(ours).__name__}`", note]))
    row(name, shown(shape), type(peer).__name__, *versus(*runs), errors)


def fits() -> None:
    header("fit", "N × d × Q", "peer", "ours", "the peer's", "ratio", "RMSE")
    usual = 3000, 20, 4
    race(m.MTRITC(), RIDGE, usual, "float32", lambda A: A.astype("f4"))
    race(m.MTRITC(), RIDGE, usual, "DataFrames", pd.DataFrame)
    race(m.MTRITC(), RIDGE, usual, "30 distinct rows", lambda A: A[np.arange(len(A)) % 30])
    race(m.MTRITC(1e-3), KernelRidge(1e-4, kernel="rbf"), usual, "λ1 = 0.001")
    for kernel in ("laplacian", "polynomial", "linear"):
        race(m.MTRITC(kernel=kernel), KernelRidge(kernel=kernel), usual, kernel)
    for shape in ((30, 20, 4), (3000, 20, 200), (1000, 20, 1000)):
        race(m.MKRR(1.0), RIDGE, shape)
    for rival in (m.OKL(), m.MMR(), m.MSLR(), m.MSVR()):
        race(rival, RIDGE, usual)
    race(m.RobustMTFL(), MultiTaskLasso(0.01, max_iter=10_000), (20_000, 50, 10))
    for shape in ((30, 20, 1), (1500, 20, 1), (300, 3000, 1)):
        race(m.SVR(), svm.SVR(), shape)
    for rows in (30, 1500):
        race(m.SVRCV(), SVR_GRID, (rows, 20, 1))
        race(m.MultipleKernelSVR(), SVR_GRID, (rows, 20, 1))
        race(m.MTRITCCV(), RIDGE_GRID, (rows, 20, 4))
    for shape in ((30, 20, 4), (1500, 20, 4), (500, 20, 200)):
        race(m.AutoMTR(), FOREST, shape)
        race(m.AutoMTR(effort="quick"), FOREST, shape, "quick")
    race(m.AutoMTR(effort="quick"), FOREST, (300, 3000, 3), "quick")


def uses() -> None:
    def compare(work: str, name: str, ours: Callable[[], object], peer: Callable[[], object]):
        row(work, name, *versus(measure(ours, 0.2), measure(peer, 0.2)))

    header("work", "peer", "ours", "the peer's", "ratio")
    X, Y, new, _ = generated(1500, 20, 4)
    auto, forest = m.AutoMTR().fit(X, Y), clone(FOREST).fit(X, Y)
    for method in (auto.predict, auto.predict_interval):
        for rows in (new[:1], new):
            work = f"`AutoMTR.{method.__name__}`, {shown(rows.shape)}"
            compare(work, "the forest", partial(method, rows), partial(forest.predict, rows))
    X, Y, new, _ = generated(1000, 20, 1000)
    calls = (partial(model.fit(X, Y).predict, new) for model in (m.MKRR(1.0), clone(RIDGE)))
    compare("`MKRR.predict`, 1,000 rows of 1,000 targets", "KernelRidge", *calls)

    with tempfile.TemporaryDirectory() as folder:
        model, dump = (Path(folder, name) for name in ("model", "dump"))
        X, Y, *_ = generated(3000, 100, 8)
        pairs = [
            ("MTRITC", m.MTRITC().fit(X, Y), clone(RIDGE).fit(X, Y)),
            ("AutoMTR", auto, forest),
        ]
        for name, ours, peer in pairs:
            rival = f"pickle of {type(peer).__name__}"
            write = partial(m.save, ours, model)
            compare(
                f"`save` {name}", rival, write, lambda p=peer: dump.write_bytes(pickle.dumps(p))
            )
            read = partial(m.load, model)
            compare(f"`load` {name}", rival, read, lambda: pickle.loads(dump.read_bytes()))

    codes = "from mtritc import MTRITC", "from sklearn.kernel_ridge import KernelRidge"
    runs = (partial(subprocess.check_call, [sys.executable, "-c", code]) for code in codes)
    compare("import `MTRITC`", "import KernelRidge", *runs)


def growth() -> None:
    header("fit", "from", "to", "time", "growth", "MB")
    for model, small, axis in [
        (m.MTRITC(), (2000, 20, 4), 0),
        (m.MTRITC(), (2000, 500, 4), 1),
        (m.MTRITC(), (2000, 20, 8), 2),
        (m.MTRITCCV(), (800, 20, 4), 0),
        (m.SVR(), (2000, 20, 1), 0),
        (m.AutoMTR(), (1500, 20, 4), 0),
    ]:
        big = tuple(size * 10 ** (place == axis) for place, size in enumerate(small))
        tables = (generated(*shape)[:2] for shape in (small, big))
        one, ten = (measure(partial(model.fit, X, Y.squeeze()), 0.2) for X, Y in tables)
        row(
            f"`{type(model).__name__}`",
            shown(small),
            shown(big),
            f"{duration(one.seconds)} to {duration(ten.seconds)}",
            f"{ten.seconds / one.seconds:.0f}×",
            f"{one.megabytes:.0f} to {ten.megabytes:.0f}",
        )


if __name__ == "__main__":
    tables = {table.__name__: table for table in (fits, uses, growth)}
    for name in sys.argv[1:] or tables:
        tables[name]()
