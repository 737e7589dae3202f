"""What an inexact neighbour graph costs: from the forest, and from partitions on Dask."""

import time
from unittest.mock import patch

import dask.array as da
import numpy as np

from mtritc import MTRITC
from mtritc._core import core
from mtritc._model.terms import gram, squared_distance
from mtritc._solve.training import Training
from real_data import standardized_split
from scale import rmse
from timing import duration, header, row

NEIGHBORS = MTRITC().n_neighbors
PARTITIONS = 10


def distances(X: np.ndarray, neighbors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(X[:, None] - X[neighbors], axis=2)


def search(X: np.ndarray, trees: int | None = None) -> np.ndarray:
    """The exact neighbours, or those from a forest."""
    metric = gram(squared_distance(tuple(range(X.shape[1]))), X)
    if trees is None:
        return core.nearest_neighbors(metric, NEIGHBORS, False)
    return core.approximate_neighbors(metric, NEIGHBORS, False, trees, 0)


def within_partitions(X: np.ndarray) -> np.ndarray:
    return np.vstack([rows[search(X[rows])] for rows in np.split(np.arange(len(X)), PARTITIONS)])


def compare(name: str, rows: int) -> None:
    """A neighbour counts as found if it is no farther than the true fifth, since sgemm has ties."""
    X, Y, *test = standardized_split(name, rows, 4000)
    searches = {
        "exact": lambda: search(X),
        "4 trees": lambda: search(X, 4),
        "12 trees": lambda: search(X, 12),
        f"within {PARTITIONS} partitions": lambda: within_partitions(X),
    }
    for label, find in searches.items():
        start = time.perf_counter()
        found = find()
        seconds = time.perf_counter() - start
        model = MTRITC(solver="nystrom", n_landmarks=500)
        if label.startswith("within"):
            model.fit(da.from_array(X, (rows // PARTITIONS, -1)), Y)
        else:
            with patch.object(Training, "graph", return_value=core.Graph(found)):
                model.fit(X, Y)
        if label == "exact":
            reach, exact = distances(X, found).max(axis=1, keepdims=True), model.predict(test[0])
        recall = np.mean(distances(X, found) <= reach * (1 + 1e-9))
        errors = (f"{rmse(model, test[0], target):.4f}" for target in (exact, test[1]))
        row(f"{name}, {rows:,}", label, duration(seconds), f"{recall:.4f}", *errors)


if __name__ == "__main__":
    header("data, rows", "search", "time", "recall", "RMS change in predictions", "held-out RMSE")
    compare("gas_turbine", 32_000)
    compare("sgemm", 60_000)
