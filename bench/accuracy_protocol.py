"""The splits and the score that the accuracy benchmarks share.

With MTRITC_CACHE set to a folder, finished folds are kept there and a stopped run resumes. Empty it
after changing the library.
"""

import os
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.model_selection import KFold

import real_data
from mtritc.metrics import arrmse

cached = Memory(os.environ.get("MTRITC_CACHE"), verbose=0).cache


class Split(NamedTuple):
    X: pd.DataFrame
    Y: np.ndarray
    X_test: pd.DataFrame
    Y_test: np.ndarray
    known: dict[str, Any]  # the training rows' groups or time, as AutoMTR.fit takes them

    def score(self, predictions: np.ndarray) -> float:
        """aRRMSE in percent."""
        return 100 * arrmse(self.Y_test, predictions.reshape(self.Y_test.shape), self.Y.mean(0))


@cache
def suite() -> pd.DataFrame:
    """For each table with a fixed split: its kind, its special columns and its best peer."""
    return pd.read_csv(real_data.FOLDER / "suite" / "index.csv", index_col="name")


def folds(name: str) -> range:
    """The numbers of a data set's splits."""
    return range(real_data.folds(name) if name in real_data.TARGETS else 1)


def split(name: str, fold: int) -> Split:
    """One split, in the data's own units and with its labels, dates and missing cells."""
    if name in real_data.TARGETS:
        X, Y = real_data.frames(name)
        train, test = list(KFold(len(folds(name)), shuffle=True, random_state=0).split(X))[fold]
        known = {}
    else:
        about = suite().loc[name].dropna()
        dates = [about["date"]] if "date" in about else None
        table = pd.read_csv(real_data.FOLDER / "suite" / f"{name}.csv.gz", parse_dates=dates)
        part = table.pop("part")
        train, test = np.flatnonzero(part == "train"), np.flatnonzero(part == "test")
        known = {"groups": table.pop(about["group"]).iloc[train]} if "group" in about else {}
        known |= {"time": table[about["date"]].iloc[train]} if dates else {}
        X, Y = table.iloc[:, : -about["targets"]], table.iloc[:, -about["targets"] :]
    Y = Y.to_numpy(float)
    return Split(X.iloc[train], Y[train], X.iloc[test], Y[test], known)


def geometric_mean(values: np.ndarray) -> np.ndarray:
    """Along the first axis."""
    return np.exp(np.log(values).mean(axis=0))
