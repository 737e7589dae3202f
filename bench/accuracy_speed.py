"""The time of one AutoMTR fit on all the rows of a data set.

Usage: python bench/accuracy_speed.py [DATA SET ... | gp]

"gp" races scikit-learn's Gaussian process, with one length scale for each feature, on 1,000 rows of
scm20d. That is stopped once it has taken 15 times as long.
"""

import sys
from time import perf_counter

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor

import real_data
from accuracy_peers import process_kernel
from mtritc import AutoMTR


def seconds(model, X, Y) -> float:
    start = perf_counter()
    model.fit(X, Y)
    return perf_counter() - start


def race() -> None:
    X, Y, _, _ = real_data.standardized_split("scm20d", 1000)
    ours = seconds(AutoMTR(), X, Y)
    start = perf_counter()

    class Limited(GaussianProcessRegressor):
        def log_marginal_likelihood(self, *args, **kwargs):
            if perf_counter() - start > 15 * ours:
                raise TimeoutError
            return super().log_marginal_likelihood(*args, **kwargs)

    try:
        Limited(process_kernel(np.full(X.shape[1], np.sqrt(X.shape[1])))).fit(X, Y)
        outcome = "finished"
    except TimeoutError:
        outcome = "was stopped"
    theirs = perf_counter() - start
    print(f"AutoMTR {ours:.1f} s; the GP {outcome} at {theirs:.1f} s ({theirs / ours:.0f} times)")


if __name__ == "__main__":
    for name in sys.argv[1:] or [*real_data.SMALL, "scm20d", "gp"]:
        if name == "gp":
            race()
        else:
            print(f"{name:20} {seconds(AutoMTR(), *real_data.frames(name)):6.1f} s", flush=True)
