"""Held-out aRRMSE of the tuned multiple-kernel model and the tuned single-RBF SVR.

A set of up to 4,000 rows has ten shuffled folds. A larger one is sampled once, for 2,000 training
rows and 2,000 held-out ones. Tuning and the filling of missing cells see the training rows alone.

python bench/svr_accuracy.py [NAME ...]
"""

import sys
import time

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline

import mtritc
import real_data


def splits(name):
    X, Y = real_data.load(name)
    if len(X) > 4000:
        return [real_data.standardized_split(name, 2000)]
    folds = KFold(10, shuffle=True, random_state=0).split(X)
    return [(X[train], Y[train], X[test], Y[test]) for train, test in folds]


def error(search, X, Y, X_test, Y_test):
    model = make_pipeline(SimpleImputer(keep_empty_features=True), search).fit(X, Y)
    return 100 * mtritc.metrics.arrmse(Y_test, model.predict(X_test), Y.mean(axis=0))


if __name__ == "__main__":
    ratios = []
    for name in sys.argv[1:] or real_data.TARGETS:
        parts, errors, line = splits(name), [], f"{name:20}"
        for label, search in (("RBF", mtritc.SVRCV()), ("bank", mtritc.SVRCV(kernels="auto"))):
            start = time.perf_counter()
            errors.append(np.mean([error(search, *part) for part in parts]))
            seconds = (time.perf_counter() - start) / len(parts)
            line += f"{label} {errors[-1]:5.1f} in {seconds:5.1f} s a fit   "
        ratios.append(errors[1] / errors[0])
        print(f"{line}ratio {ratios[-1]:.3f}", flush=True)
    print(f"geometric mean of the ratios: {np.exp(np.mean(np.log(ratios))):.3f}")
