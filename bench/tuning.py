"""MTRITC's defaults and MTRITCCV beside tuned kernel ridge, on the paper's data sets.

Usage: python bench/tuning.py [DATA SET ...]
"""

import sys
import time

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import real_data
from accuracy_peers import peer_score
from accuracy_protocol import cached, folds, geometric_mean, split
from mtritc import MTRITC, MTRITCCV
from timing import header, row


@cached
def tuned_fold(name: str, fold: int) -> tuple[float, float, float]:
    """The aRRMSE of the defaults and of the search, and the search's time."""
    data, errors = split(name, fold), []
    for model in (MTRITC(), MTRITCCV()):
        start = time.perf_counter()
        pipeline = make_pipeline(SimpleImputer(keep_empty_features=True), model).fit(data.X, data.Y)
        seconds = time.perf_counter() - start
        errors.append(data.score(pipeline.predict(data.X_test)))
    return errors[0], errors[1], seconds


def main(names: list[str]) -> None:
    header("data", "`MTRITC()`", "`MTRITCCV()`", "tuned kernel ridge", "slowest search")
    table = []
    for name in names:
        ours = np.array([tuned_fold(name, fold) for fold in folds(name)])
        ridge = np.mean([peer_score("ridge", name, fold) for fold in folds(name)])
        table.append([*ours[:, :2].mean(axis=0), ridge])
        row(name, *(f"{error:.1f}" for error in table[-1]), f"{ours[:, 2].max():.1f} s")
    row("geometric mean", *(f"{error:.1f}" for error in geometric_mean(np.array(table))), "")


if __name__ == "__main__":
    main(sys.argv[1:] or real_data.PAPER)
