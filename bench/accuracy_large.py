"""AutoMTR by regions, beside its own exact fits and a forest, on the large data sets.

Usage: python bench/accuracy_large.py
"""

from time import perf_counter
from unittest.mock import patch

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

import real_data
from mtritc import AutoMTR
from mtritc._auto import search
from mtritc.metrics import arrmse
from timing import header, row


def trial(model, X, Y, X_test, Y_test) -> str:
    start = perf_counter()
    model.fit(X, Y)
    seconds = perf_counter() - start
    return f"{100 * arrmse(Y_test, model.predict(X_test), 0):.2f} in {seconds:.0f} s"


if __name__ == "__main__":
    header("data", "rows", "AutoMTR", "with exact fits", "trees", "coverage")
    for name, rows in (("gas_turbine", 33_000), ("sgemm", 100_000)):
        data, model, exact = real_data.standardized_split(name, rows, 3000), AutoMTR(), "–"
        if rows < 40_000:
            with patch.object(search, "_EXACT_ROWS", rows):
                exact = trial(AutoMTR(), *data)
        forest = ExtraTreesRegressor(300, max_features=0.5, n_jobs=-1, random_state=0)
        ours, trees = trial(model, *data), trial(forest, *data)
        low, high = model.predict_interval(data[2], 0.9)
        coverage = np.mean((low <= data[3]) & (data[3] <= high))
        row(name, f"{rows:,}", ours, exact, trees, f"{100 * coverage:.1f}")
