"""SVR and SVRCV beside scikit-learn and scikit-learn-intelex.

python bench/svr_speed.py fit kin8nm --C 1 10 100 [--rows 500]
python bench/svr_speed.py search kin8nm
"""

import argparse
import importlib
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


def measure(module, C, X, y, predict):
    """The seconds to fit, and if asked to predict all the rows and one; and some predictions."""
    model = importlib.import_module(module).SVR(C=C)
    seconds = [timed(lambda: model.fit(X, y))[0]]
    if predict:
        seconds += [timed(lambda rows=rows: model.predict(rows), 0.3)[0] for rows in (X, X[:1])]
    return seconds, model.predict(X[:200])


def measure_within(seconds, module, C, X, y, predict):
    """`measure` in another process, or None if it is stopped because its fit takes too long."""
    spare = 4 if predict else 2  # for the repeats of a quick fit, and the predictions
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(measure, (module, C, X[:50], y[:50], False))  # imports, and first-call costs
        try:
            return pool.apply_async(measure, (module, C, X, y, predict)).get(seconds + spare)
        except multiprocessing.TimeoutError:
            return None


def fit(name, rows, Cs, patience):
    """intelex is stopped at `patience` times our time, and scikit-learn at that of intelex."""
    X, y, _, _ = problem(name, rows)
    for C in Cs:
        task = C, X, y, Cs[0] == C
        ours, predictions = measure("mtritc", *task)
        limit, peers = patience * ours[0], {}
        for module in ("sklearnex.svm", "sklearn.svm"):
            if result := measure_within(limit, module, *task):
                limit, peers[module] = result[0][0], result[0]
                assert np.abs(result[1] - predictions).max() < 1e-2
        for k, seconds in enumerate(ours if peers else ours[:1]):
            label = [f"fit, C={C:g}", "predict all", "predict one"][k]
            shown = "  ".join(f"{module} {times[k]:.4g}" for module, times in peers.items())
            shown = shown or "peers stopped, over"
            faster = min((times[k] for times in peers.values()), default=limit)
            print(
                f"{name} N={len(X)} {label:12} mtritc {seconds:.4g}  {shown}"
                f"  {faster / seconds:.1f}x",
                flush=True,
            )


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
    parser.add_argument("--patience", type=float, default=15)
    given = parser.parse_args()
    for data in given.names:
        if given.task == "fit":
            fit(data, given.rows, given.C, given.patience)
        else:
            search(data, given.rows)
