"""SVR and SVRCV beside scikit-learn and scikit-learn-intelex.

python bench/svr_speed.py fit kin8nm --C 1 10 100 [--rows 500]
python bench/svr_speed.py search kin8nm
"""

import argparse
import multiprocessing
import time

import numpy as np
from sklearn import svm
from sklearn.model_selection import GridSearchCV, KFold

import mtritc
import real_data


def problem(name, rows):
    """Standardised rows and the last target, for training and held out."""
    X, Y, X_test, Y_test = real_data.standardized_split(name, rows or len(real_data.load(name)[0]))
    return X, Y[:, -1], X_test, Y_test[:, -1]


def timed(work, budget=1.0):
    """The least time of as many runs as start within `budget` seconds, and the result."""
    times = []
    while sum(times) < budget:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def within(seconds, function, *arguments):
    """`timed` in another process, or None if its first run takes longer than `seconds`."""
    if seconds < 0.2:
        return timed(lambda: function(*arguments))[0]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(int)  # wait until its imports are done
        try:
            return timed(lambda: pool.apply_async(function, arguments).get(seconds), 1e-9)[0]
        except multiprocessing.TimeoutError:
            return None


def report(label, ours, intelex, libsvm, note=""):
    faster = min(intelex, libsvm or np.inf)
    shown = "stopped" if libsvm is None else f"{libsvm:.4f}"
    print(
        f"{label:36} mtritc {ours:.4f}  intelex {intelex:.4f}  scikit-learn {shown}  "
        f"{faster / ours:.1f}x {note}",
        flush=True,
    )


def fit(name, rows, Cs):
    """scikit-learn is stopped once it has taken as long as intelex did."""
    from sklearnex.svm import SVR as IntelSVR

    X, y, _, _ = problem(name, rows)
    for C in Cs:
        ours, model = timed(lambda C=C: mtritc.SVR(C=C).fit(X, y))
        intelex, peer = timed(lambda C=C: IntelSVR(C=C).fit(X, y))
        libsvm = within(intelex, svm.SVR(C=C).fit, X, y)
        apart = np.abs(model.predict(X[:2000]) - peer.predict(X[:2000])).max()
        report(f"{name} N={len(X)} C={C:g}", ours, intelex, libsvm, f"apart by {apart:.0e}")
    for count in (len(X), 1):
        ours, intelex = (
            timed(lambda m=m, n=count: m.predict(X[:n]), 0.3)[0] for m in (model, peer)
        )
        plain = svm.SVR(C=Cs[-1]).fit(X, y) if len(X) <= 2000 else None
        libsvm = plain and timed(lambda m=plain, n=count: m.predict(X[:n]), 0.3)[0]
        report(f"{name} predict {count}", ours, intelex, libsvm)


def search(name, rows):
    """One grid and the same folds. GridSearchCV has all the cores too."""
    X, y, X_test, y_test = problem(name, rows or 2000)
    gammas = [scale / X.shape[1] for scale in (0.25, 1, 4)]
    grid = {"C": [0.1, 1.0, 10.0, 100.0], "epsilon": [0.05, 0.2], "gamma": gammas}
    common = {"cv": KFold(5, shuffle=True, random_state=0), "scoring": "neg_mean_squared_error"}
    lists = {f"{key}s": values for key, values in grid.items()}
    searches = {
        "SVRCV": mtritc.SVRCV(**lists, standardize=False, **common),
        "SVRCV, no grid": mtritc.SVRCV(standardize=False, **common),
        "GridSearchCV": GridSearchCV(svm.SVR(), grid, n_jobs=-1, **common),
    }
    for label, model in searches.items():
        seconds, _ = timed(lambda model=model: model.fit(X, y))
        error = np.sqrt(np.mean((model.predict(X_test) - y_test) ** 2))
        print(f"{name} {label:15} {seconds:6.2f} s  RMSE {error:.4f}  {model.best_params_}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["fit", "search"])
    parser.add_argument("names", nargs="+", choices=real_data.TARGETS)
    parser.add_argument("--rows", type=int)
    parser.add_argument("--C", type=float, nargs="+", default=[1, 10, 100])
    given = parser.parse_args()
    for data in given.names:
        fit(data, given.rows, given.C) if given.task == "fit" else search(data, given.rows)
