"""The real data sets that the benchmarks and some tests read, from the folder in MTRITC_DATA."""

import io
import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(os.environ.get("MTRITC_DATA", Path(__file__).parents[2] / "shared" / "data"))

# The targets are the last columns.
TARGETS = {
    "atp1d": 6,
    "atp7d": 6,
    "oes10": 16,
    "oes97": 16,
    "osales": 12,
    "scm20d": 16,
    "scpf": 3,
    "slump": 3,
    "wq": 14,
    "edm": 2,
    "sf2": 3,
    "kin8nm": 1,
    "california_housing": 1,
    "gas_turbine": 2,
    "sgemm": 4,
}
PAPER = list(TARGETS)[:9]
SMALL = [name for name in list(TARGETS)[:11] if name != "scm20d"]


def folds(name: str) -> int:
    """How many folds the paper uses."""
    return 2 if name == "scm20d" else 10


@cache
def frames(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The features and the targets, with missing cells and categories as they are."""
    (path,) = FOLDER.glob(f"{name}.*")
    if path.suffix == ".arff":
        text = path.read_text()
        rows = io.StringIO(text[text.lower().index("@data") + 5 :])
        table = pd.read_csv(rows, header=None, na_values="?", comment="%").add_prefix("c")
    else:
        table = pd.read_csv(path)
    X, Y = table.iloc[:, : -TARGETS[name]], table.iloc[:, -TARGETS[name] :]
    return X, np.log(Y) if name == "sgemm" else Y


def load(name: str) -> tuple[np.ndarray, np.ndarray]:
    """X and Y as numbers: categories are one-hot, and missing cells NaN."""
    X, Y = frames(name)
    return pd.get_dummies(X).to_numpy(float), Y.to_numpy(float)


def standardized_split(name: str, rows: int, held_out: int = 2000) -> tuple[np.ndarray, ...]:
    """A random X, Y, X_test and Y_test, z-scored on the training rows, with gaps at the mean."""
    order = np.random.default_rng(0).permutation(len(frames(name)[0]))
    train, test = order[:rows], order[rows : rows + held_out]

    def scale(A: np.ndarray) -> np.ndarray:
        known = pd.DataFrame(A[train])
        spread = known.std(ddof=0).where(known.nunique() > 1, np.inf).to_numpy()
        return np.nan_to_num((A - known.mean().to_numpy()) / spread)

    X, Y = map(scale, load(name))
    return X[train], Y[train], X[test], Y[test]
