"""MTRITC's defaults beside its best penalty, and MTRITCCV beside tuned kernel ridge.

Usage: python bench/tuning.py [DATA SET ...]
"""

import sys
import time
import warnings

import numpy as np
from sklearn.impute import SimpleImputer

import real_data
from accuracy_peers import numbers, peer_score
from accuracy_protocol import cached, folds, geometric_mean, split
from mtritc import MTRITC, MTRITCCV
from timing import header, row

PENALTIES = np.logspace(-1, 8, 19)


def timed(model, data):
    """The aRRMSE, and the seconds of the fit."""
    X, X_test = numbers(data)
    imputer = SimpleImputer(keep_empty_features=True).fit(X)
    X, start = imputer.transform(X), time.process_time()
    model.fit(X, data.Y)
    seconds = time.process_time() - start
    return data.score(model.predict(imputer.transform(X_test))), seconds


@cached
def default_fold(name: str, fold: int) -> list[float]:
    """The default's aRRMSE, its time over that with its penalty given, and each penalty's."""
    data = split(name, fold)
    with warnings.catch_warnings(action="ignore"):  # the strongest penalties predict a constant
        others = [timed(MTRITC(penalty), data)[0] for penalty in PENALTIES]
        error, seconds = timed(model := MTRITC(), data)
        return [error, seconds / timed(MTRITC(model.penalty_.lambda1), data)[1], *others]


@cached
def tuned_fold(name: str, fold: int) -> tuple[float, float]:
    """The search's aRRMSE and time."""
    return timed(MTRITCCV(), split(name, fold))


def main(names: list[str]) -> None:
    errors = "`MTRITC()`", "best λ1", "`MTRITCCV()`", "tuned kernel ridge"
    header("data", *errors, "time with λ1 chosen, over given", "slowest search")
    table = []
    for name in names:
        default, cost, *others = np.mean([default_fold(name, fold) for fold in folds(name)], axis=0)
        tuned = np.array([tuned_fold(name, fold) for fold in folds(name)])
        ridge = np.mean([peer_score("ridge", name, fold) for fold in folds(name)])
        table.append([default, min(others), tuned[:, 0].mean(), ridge, cost])
        row(name, *cells(table[-1]), f"{tuned[:, 1].max():.1f} s")
    row("geometric mean", *cells(geometric_mean(np.array(table))), "")


def cells(figures) -> list[str]:
    return [*(f"{error:.1f}" for error in figures[:-1]), f"{figures[-1]:.2f}"]


if __name__ == "__main__":
    main(sys.argv[1:] or real_data.PAPER)
