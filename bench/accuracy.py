"""AutoMTR's error and its intervals' coverage, beside the paper's figures and four peers.

Usage: python bench/accuracy.py [DATA SET ...]
"""

import sys

import numpy as np
import pandas as pd

import real_data
from accuracy_peers import PEERS, peer_score
from accuracy_protocol import UNSEEN, cached, folds, geometric_mean, split
from mtritc import AutoMTR
from paper_published import TABLE_2


@cached
def auto_fold(name: str, fold: int) -> tuple[float, np.ndarray]:
    """The aRRMSE, and the percentage of each target's values inside the 90% intervals."""
    data = split(name, fold)
    model = AutoMTR().fit(data.X, data.Y)
    low, high = model.predict_interval(data.X_test, 0.9)
    inside = (low <= data.Y_test) & (data.Y_test <= high)
    return data.score(model.predict(data.X_test)), 100 * inside.mean(axis=0)


def measure(name: str) -> dict[str, float]:
    errors, covered = zip(*(auto_fold(name, fold) for fold in folds(name)), strict=True)
    coverage = np.mean(covered, axis=0)
    return {
        "AutoMTR": np.mean(errors),
        "paper": TABLE_2["MTR-ITC"].get(name, np.nan),
        **{peer: np.mean([peer_score(peer, name, f) for f in folds(name)]) for peer in PEERS},
        "coverage": coverage.mean(),
        "least": coverage.min(),
        "most": coverage.max(),
    }


def main(names: list[str]) -> None:
    table = pd.DataFrame({name: measure(name) for name in names}).T
    print(table.round(1).to_string())
    table["trees or ridge"] = table[["trees", "ridge"]].min(axis=1)
    ratios = table[["paper", "trees or ridge", "boosting", "GP"]].rdiv(table["AutoMTR"], axis=0)
    for group in real_data.PAPER, UNSEEN:
        part = ratios[ratios.index.isin(group)]
        if part.empty:
            continue
        means = geometric_mean(part).rename("geometric mean").to_frame().T
        print("\nAutoMTR's error over that of\n" + pd.concat([part, means]).round(3).to_string())


if __name__ == "__main__":
    main(sys.argv[1:] or real_data.PAPER + UNSEEN)
