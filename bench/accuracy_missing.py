"""AutoMTR with 30% of the training targets hidden, against the two usual ways round them.

One model for each target is slow, so atp1d and scm20d use only their first folds.
"""

import numpy as np
import pandas as pd

from accuracy_protocol import cached, split
from mtritc import AutoMTR

FOLDS = {"atp1d": 3, "oes10": 10, "scm20d": 1}


@cached
def predictions(name: str, fold: int, way: str | int) -> np.ndarray:
    """`way` is "together", "complete rows", or the number of one target to fit alone."""
    data = split(name, fold)
    Y = np.where(np.random.default_rng(fold).random(data.Y.shape) < 0.3, np.nan, data.Y)
    if isinstance(way, int):
        Y = Y[:, [way]]
    rows = slice(None) if way == "together" else ~np.isnan(Y).any(axis=1)
    if len(Y[rows]) < 2:
        return np.tile(np.nanmean(Y, axis=0), (len(data.X_test), 1))
    return AutoMTR().fit(data.X[rows], Y[rows]).predict(data.X_test)


def measure(name: str, fold: int) -> dict[str, float]:
    data = split(name, fold)
    each = np.hstack([predictions(name, fold, target) for target in range(data.Y.shape[1])])
    scores = {
        way: data.score(predictions(name, fold, way)) for way in ("together", "complete rows")
    }
    return {**scores, "each target": data.score(each)}


if __name__ == "__main__":
    rows = {n: pd.DataFrame([measure(n, f) for f in range(FOLDS[n])]).mean() for n in FOLDS}
    print(pd.DataFrame(rows).T.round(1).to_string())
