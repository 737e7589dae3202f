"""MTR-ITC beside its peers, in one run, on the same threads and data.

    python bench/speed.py                      # every table of docs/performance.md
    python bench/speed.py fit --data scm20d --rows 1000 4500

The penalties and the width are those that MTRITCCV picks for each data set and size, with both
graphs kept on. They are remembered in build/picks.json.
"""

import argparse
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold
from sklearn.neighbors import kneighbors_graph
from threadpoolctl import threadpool_limits

import real_data
from mtritc import MTRITC, MTRITCCV, ops, reference
from mtritc.metrics import arrmse
from timing import duration, header, measure, row, versus

PICKS = Path(__file__).parents[1] / "build" / "picks.json"
Split = tuple[np.ndarray, ...]


def generated(rows: int, features: int, targets: int) -> Split:
    """Noisy targets from a random two-layer network on correlated features."""
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(rows + 1000, min(features, 10)))
    X = hidden @ rng.normal(size=(hidden.shape[1], features))
    X += rng.normal(size=X.shape)
    Y = np.sin(hidden @ rng.normal(size=(hidden.shape[1], 24)) / 3) @ rng.normal(size=(24, targets))
    Y += rng.normal(size=Y.shape)
    X, Y = ((A - A[:rows].mean(axis=0)) / A[:rows].std(axis=0) for A in (X, Y))
    return X[:rows], Y[:rows], X[rows:], Y[rows:]


def cases(args: argparse.Namespace, *sizes: int) -> Iterator[tuple[str, Split]]:
    """Each data set at each size that it has, or nearly has: 200 rows are always held out."""
    for name in args.data:
        available = 10**9 if name == "generated" else len(real_data.frames(name)[0]) - 200
        for rows in args.rows or sizes:
            if name == "generated":
                yield name, generated(rows, 120, 6)
            elif available >= 0.9 * rows:
                yield name, real_data.standardized_split(name, min(rows, available))


def picked(name: str, X: np.ndarray, Y: np.ndarray, search: MTRITCCV | None = None) -> dict:
    """MTRITCCV's choice on at most 9,000 of the rows."""
    picks = json.loads(PICKS.read_text()) if PICKS.exists() else {}
    key = f"{name} {min(len(X), 9000)}"
    if search or key not in picks:
        picks[key] = (search or MTRITCCV().fit(X[:9000], Y[:9000])).best_params_
        PICKS.parent.mkdir(exist_ok=True)
        PICKS.write_text(json.dumps(picks, indent=1))
    return picks[key] | {graph: max(picks[key][graph], 1e-3) for graph in ("lambda3", "lambda4")}


def ridges(model: MTRITC) -> np.ndarray:
    """The ridge along each latent direction."""
    return model.penalty_.lambda1 / np.square(model.structure_).sum(axis=0)


def ridge_like(model: MTRITC) -> KernelRidge:
    """The peer, with the same kernel and the median ridge."""
    return KernelRidge(kernel="rbf", gamma=model.gamma, alpha=np.median(ridges(model)))


def fit(args: argparse.Namespace) -> None:
    titles = ["weakest ridge", "ours", "KernelRidge", "ratio", "MB", "aRRMSE", "from exact"]
    header("data", "N", *titles)
    for name, (X, Y, X_test, Y_test) in cases(args, 1000, 4500, 9000, 20000):
        params = picked(name, X, Y)
        ours = measure(partial(MTRITC(**params).fit, X, Y))
        peer = measure(partial(ridge_like(ours.result).fit, X, Y))
        predicted = ours.result.predict(X_test)
        exact = MTRITC(**params, tol=1e-6).fit(X, Y).predict(X_test)
        errors = [arrmse(Y_test, m.result.predict(X_test), 0) for m in (ours, peer)]
        memory = f"{ours.megabytes:.0f} / {peer.megabytes:.0f}"
        accuracy = f"{errors[0]:.3f} / {errors[1]:.3f}", f"{np.abs(predicted - exact).max():.0e}"
        row(
            name, len(X), f"{ridges(ours.result).min():.1g}", *versus(ours, peer), memory, *accuracy
        )


def predict(args: argparse.Namespace) -> None:
    header("data", "N", "rows", "ours", "KernelRidge", "ratio", "our MB")
    for name, (X, Y, X_test, _) in cases(args, 9000):
        model = MTRITC(**picked(name, X, Y)).fit(X, Y)
        ridge = ridge_like(model).fit(X, Y)
        for count in (1, 100_000):
            rows = X_test[np.arange(count) % len(X_test)]
            batches = np.split(rows, range(1000, count, 1000))
            ours = measure(partial(model.predict, rows), 0.5)
            peer = measure(lambda: [ridge.predict(batch) for batch in batches], 0.5)  # noqa: B023
            row(name, len(X), count, *versus(ours, peer), f"{ours.megabytes:.0f}")


def path(args: argparse.Namespace) -> None:
    from himalaya.kernel_ridge import KernelRidgeCV

    header("data", "N", "ours", "himalaya", "ratio", "aRRMSE")
    folds, decades = KFold(5, shuffle=True, random_state=0), np.linspace(-1, 2, 19)
    for name, (X, Y, X_test, Y_test) in cases(args, 1000, 4500):
        # Both span three decades of ridge, from a tenth of the best. It goes as about √lambda1.
        best = MTRITC(**picked(name, X, Y)).fit(X, Y)
        lists = {f"{name}s": [getattr(best, name)] for name in ("lambda3", "lambda4", "gamma")}
        search = MTRITCCV(lambda1s=best.lambda1 * 100**decades, cv=folds, **lists)
        rival = KernelRidgeCV(
            np.median(ridges(best)) * 10**decades, "rbf", {"gamma": best.gamma}, cv=folds
        )
        ours, peer = (measure(partial(model.fit, X, Y)) for model in (search, rival))
        errors = [arrmse(Y_test, m.result.predict(X_test), 0) for m in (ours, peer)]
        row(name, len(X), *versus(ours, peer), f"{errors[0]:.3f} / {errors[1]:.3f}")


def tune(args: argparse.Namespace) -> None:
    header("data", "N", "`MTRITCCV()`", "candidates", "in KernelRidge fits")
    for name, (X, Y, *_) in cases(args, 9000):
        ours = measure(partial(MTRITCCV().fit, X, Y))
        picked(name, X, Y, ours.result)
        peer = measure(partial(ridge_like(ours.result.best_estimator_).fit, X, Y))
        tried = len(ours.result.cv_results_["params"])
        row(name, len(X), duration(ours.seconds), tried, f"{ours.seconds / peer.seconds:.1f}")


def threads(args: argparse.Namespace) -> None:
    header("data", "N", "all threads", "one thread", "ratio")
    for name, (X, Y, *_) in cases(args, 9000):
        call = partial(MTRITC(**picked(name, X, Y)).fit, X, Y)
        with threadpool_limits(1):
            alone = measure(call)
        row(name, len(X), *versus(measure(call), alone))


def blocks(args: argparse.Namespace) -> None:
    header("function", "N", "features", "ours", "scikit-learn", "ratio")
    for rows in args.rows or (4500,):
        for X in (
            real_data.standardized_split("kin8nm", rows)[0],
            real_data.standardized_split("gas_turbine", rows)[0],
            real_data.standardized_split("scm20d", rows)[0],
            generated(rows, 400, 1)[0],
        ):
            for ours, peer, options in (
                (ops.rbf_kernel, rbf_kernel, {"gamma": 1 / X.shape[1]}),
                (ops.knn_graph, kneighbors_graph, {"n_neighbors": 15}),
            ):
                times = (measure(partial(function, X, **options), 0.3) for function in (ours, peer))
                row(f"`{ours.__name__}`", *X.shape, *versus(*times))


def shapes(_: argparse.Namespace) -> None:
    header("N", "features", "targets", "ours", "KernelRidge", "ratio", "rank")
    for shape in [
        (30, 5, 2),
        (300, 20, 3),
        (4500, 1, 1),
        (4500, 30, 1),
        (500, 5000, 8),
        (3000, 5000, 8),
        (3000, 30, 60),
        (1000, 30, 500),
        (3000, 30, 500),
        (200, 30, 1000),
    ]:
        X, Y, *_ = generated(*shape)
        ours = measure(partial(MTRITC().fit, X, Y), 0.3)
        peer = measure(partial(KernelRidge(kernel="rbf").fit, X, Y), 0.3)
        row(*shape, *versus(ours, peer), ours.result.rank_)


def paper(_: argparse.Namespace) -> None:
    header("data", "N", "ours, converged", "the reference, 20 rounds", "ratio", "objective")
    X, Y, *_ = real_data.standardized_split("scm20d", 1000)
    model = MTRITC(**picked("scm20d", X, Y))

    def run_reference() -> reference.Result:
        P = reference.graph_penalty(
            X, Y, model.lambda3, model.lambda4, model.n_neighbors, "shifted"
        )
        return reference.fit(reference.rbf_kernel(X, X, model.gamma), Y, P, model.lambda1, 1.0)

    ours, peer = measure(partial(model.fit, X, Y)), measure(run_reference)
    objectives = f"{model.objective_:.1f} / {peer.result.history[-1]:.1f}"
    row("scm20d", len(X), *versus(ours, peer), objectives)


def defaults(_: argparse.Namespace) -> None:
    header("data", "N", "`MTRITC()`", "KernelRidge", "ratio")
    X, Y = real_data.load("scm20d")
    ours = measure(partial(MTRITC().fit, X, Y))
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    row("scm20d", len(X), *versus(ours, measure(partial(KernelRidge(kernel="rbf").fit, Z, Y))))


if __name__ == "__main__":
    tables = {
        f.__name__: f for f in (tune, fit, predict, path, threads, blocks, shapes, paper, defaults)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; all by default")
    parser.add_argument("--data", nargs="+", default=["scm20d", "gas_turbine", "generated"])
    parser.add_argument("--rows", nargs="+", type=int)
    arguments = parser.parse_args()
    for table in arguments.tables or tables:
        tables[table](arguments)
