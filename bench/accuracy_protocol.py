"""The folds and the score that the accuracy benchmarks share.

With MTRITC_CACHE set to a folder, finished folds are kept there and a stopped run resumes. Empty it
after changing the library.
"""

import os
from typing import NamedTuple

import numpy as np
from joblib import Memory
from sklearn.model_selection import KFold

import real_data
from mtritc.metrics import arrmse

cached = Memory(os.environ.get("MTRITC_CACHE"), verbose=0).cache

# These did not guide AutoMTR's design. The last three get one split of 3,000 and 3,000 rows.
UNSEEN = ["edm", "sf2", "kin8nm", "california_housing", "gas_turbine"]


class Split(NamedTuple):
    X: np.ndarray
    Y: np.ndarray
    X_test: np.ndarray
    Y_test: np.ndarray

    def score(self, predictions: np.ndarray) -> float:
        """aRRMSE in percent."""
        return 100 * arrmse(self.Y_test, predictions.reshape(self.Y_test.shape), self.Y.mean(0))


def folds(name: str) -> range:
    """The numbers of a data set's splits."""
    return range(1 if name in UNSEEN[2:] else real_data.folds(name))


def split(name: str, fold: int) -> Split:
    """One split, in the data's own units and with its missing cells."""
    X, Y = real_data.load(name)
    if name in UNSEEN[2:]:
        train, test = np.random.default_rng(0).permutation(len(X))[:6000].reshape(2, -1)
    else:
        train, test = list(KFold(len(folds(name)), shuffle=True, random_state=0).split(X))[fold]
    return Split(X[train], Y[train], X[test], Y[test])


def geometric_mean(values: np.ndarray) -> np.ndarray:
    """Along the first axis."""
    return np.exp(np.log(values).mean(axis=0))
