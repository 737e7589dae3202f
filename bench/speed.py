"""MTR-ITC beside its peers, in one run, on the same threads and data.

    python bench/speed.py                      # every table of docs/measurements/performance.md
    python bench/speed.py fit --data scm20d --rows 1000 4500

Unset OPENBLAS_CORETYPE first, if it is set: it holds the peers to an older instruction set.
Penalties that take a search or a fit to find are remembered in build/picks.json.
"""

import argparse
import warnings
from functools import partial

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold
from sklearn.neighbors import kneighbors_graph
from threadpoolctl import threadpool_info

import real_data
from mtritc import MTRITC, MTRITCCV, ops, reference
from mtritc._core import ISA
from mtritc._util.exceptions import ConstantFitWarning
from mtritc.metrics import arrmse
from speed_cases import at_ridge, cases, from_exact, generated, picked, ridge_like, ridges
from timing import duration, header, measure, row, versus

TABLES = ("scm20d", "gas_turbine", "generated")


def ridge_range(model: MTRITC) -> str:
    return f"{ridges(model).min():.1g} to {ridges(model).max():.1g}"


def one_fit(name: str, model: MTRITC, X: np.ndarray, Y: np.ndarray, X_test: np.ndarray) -> None:
    """A row under `FIT_TITLES`."""
    ours = measure(partial(model.fit, X, Y), 0.5)
    peer = measure(partial(ridge_like(model).fit, X, Y), 0.5)
    memory = f"{ours.megabytes:.0f} / {peer.megabytes:.0f}" if len(X) > 5000 else ""
    error = from_exact(model, X, Y, X_test)
    row(name, len(X), ridge_range(model), *versus(ours, peer), memory, f"{error:.0e}")


FIT_TITLES = "data", "N", "ridges", "ours", "KernelRidge", "ratio", "MB", "from exact"


def fit(args: argparse.Namespace) -> None:
    header(*FIT_TITLES)
    for name, (X, Y, X_test, _) in cases(args, TABLES, (1000, 4500, 9000, 20000)):
        one_fit(name, MTRITC(**picked(name, X, Y)), X, Y, X_test)


def weak(args: argparse.Namespace) -> None:
    header(*FIT_TITLES)
    for name, (X, Y, X_test, _) in cases(args, ("quiet", "gas_turbine"), (1000, 4500, 9000)):
        one_fit(name, at_ridge(name, X, Y, 1e-3, 1 / X.shape[1]), X, Y, X_test)
    for name, (X, Y, X_test, _) in cases(args, ("scm20d",), (8700,)):
        if name == "scm20d":
            model = MTRITC(3.0, 3.0, 0.01, 0.1, n_neighbors=10, gamma=0.5 / X.shape[1])
            one_fit(name, model, X, Y, X_test)


def sweep(args: argparse.Namespace) -> None:
    """KernelRidge's time does not depend on its ridge, so it is measured once for each width."""
    warnings.simplefilter("ignore", ConstantFitWarning)  # at the strongest ridges
    powers = range(-6, 2)
    header("data", "gamma · d", "KernelRidge", *(f"1e{power}" for power in powers), "from exact")
    ratios = []
    for name, (X, Y, X_test, _) in cases(args, ("scm20d", "gas_turbine", "kin8nm"), (4500,)):
        for width in (0.1, 1.0, 10.0):
            gamma, errors = width / X.shape[1], []
            peer = measure(partial(KernelRidge(0.01, kernel="rbf", gamma=gamma).fit, X, Y))
            for power in powers:
                model = at_ridge(name, X, Y, 10.0**power, gamma)
                ratios.append(peer.seconds / measure(partial(model.fit, X, Y), 0.1).seconds)
                errors.append(from_exact(model, X, Y, X_test))
            cells = (f"{ratio:.1f}" for ratio in ratios[-len(powers) :])
            row(name, f"{width:g}", duration(peer.seconds), *cells, f"{max(errors):.0e}")
    print(f"\nThe worst ratio is {min(ratios):.1f}, and the median {np.median(ratios):.1f}.")


def predict(args: argparse.Namespace) -> None:
    header("data", "N", "rows", "ours", "KernelRidge", "ratio")
    for name, (X, Y, X_test, _) in cases(args, TABLES, (9000,)):
        model = MTRITC(**picked(name, X, Y)).fit(X, Y)
        ridge = ridge_like(model)
        ridge.X_fit_, ridge.dual_coef_ = X, Y  # its time does not depend on the coefficients
        for count in (1, 10_000):
            rows = X_test[np.arange(count) % len(X_test)]
            batches = np.split(rows, range(1000, count, 1000))
            ours = measure(partial(model.predict, rows), 0.2)
            peer = measure(lambda: [ridge.predict(batch) for batch in batches], 0.2)  # noqa: B023
            row(name, len(X), count, *versus(ours, peer))


def path(args: argparse.Namespace) -> None:
    from himalaya.kernel_ridge import KernelRidgeCV

    header("data", "N", "ours", "himalaya", "ratio", "aRRMSE")
    folds, decades = KFold(5, shuffle=True, random_state=0), np.linspace(-1, 2, 19)
    for name, (X, Y, X_test, Y_test) in cases(args, TABLES, (1000, 4500)):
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


def blocks(_: argparse.Namespace) -> None:
    header("function", "N", "features", "ours", "scikit-learn", "ratio")
    for X in (
        real_data.standardized_split("gas_turbine", 4500)[0],
        real_data.standardized_split("scm20d", 4500)[0],
        generated(4500, 400, 1)[0],
    ):
        for ours, peer, options in (
            (ops.rbf_kernel, rbf_kernel, {"gamma": 1 / X.shape[1]}),
            (ops.knn_graph, kneighbors_graph, {"n_neighbors": 15}),
        ):
            times = (measure(partial(function, X, **options), 0.2) for function in (ours, peer))
            row(f"`{ours.__name__}`", *X.shape, *versus(*times))


def shapes(_: argparse.Namespace) -> None:
    header("N", "features", "targets", "rank", "`MTRITC()`", "KernelRidge", "ratio", "λ1 given")
    for shape in [
        (30, 5, 2),
        (300, 20, 3),
        (4500, 1, 1),
        (4500, 30, 1),
        (500, 5000, 8),
        (3000, 5000, 8),
        (3000, 30, 64),
        (3000, 30, 400),
        (1000, 30, 800),
        (200, 30, 1000),
    ]:
        X, Y, *_ = generated(*shape)
        ours = measure(partial(MTRITC().fit, X, Y), 0.3)
        given = measure(partial(MTRITC(ours.result.penalty_.lambda1).fit, X, Y), 0.3)
        peer = measure(partial(KernelRidge(kernel="rbf").fit, X, Y), 0.3)
        row(*shape, ours.result.rank_, *versus(ours, peer), versus(given, peer)[-1])


def paper(_: argparse.Namespace) -> None:
    header("data", "N", "ours, converged", "the reference, 20 rounds", "ratio", "objective")
    X, Y, *_ = real_data.standardized_split("scm20d", 1000)
    model = MTRITC(**picked("scm20d", X, Y))

    def run_reference() -> reference.Result:
        P = reference.graph_penalty(
            X, Y, model.lambda3, model.lambda4, model.n_neighbors, "shifted"
        )
        return reference.fit(reference.rbf_kernel(X, X, model.gamma), Y, P, model.lambda1, 1.0)

    ours, peer = measure(partial(model.fit, X, Y), 0.3), measure(run_reference)
    objectives = f"{model.objective_:.1f} / {peer.result.history[-1]:.1f}"
    row("scm20d", len(X), *versus(ours, peer), objectives)


if __name__ == "__main__":
    every = fit, weak, sweep, shapes, predict, path, blocks, paper
    tables = {table.__name__: table for table in every}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; all by default")
    parser.add_argument("--data", nargs="+")
    parser.add_argument("--rows", nargs="+", type=int)
    arguments = parser.parse_args()
    blas = {pool.get("architecture") for pool in threadpool_info() if pool["user_api"] == "blas"}
    print(f"mtritc runs on {ISA}, and the peers' BLAS on {', '.join(map(str, blas))}.")
    for table in arguments.tables or tables:
        tables[table](arguments)
