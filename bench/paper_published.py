"""Figures from He and Sun, Control and Decision 39(5), 2024, doi:10.13195/j.kzyjc.2022.1653."""

import pandas as pd

# Table 1: the neighbours of each row in the instance graph.
NEIGHBORS = {
    "atp1d": 5,
    "atp7d": 5,
    "oes10": 7,
    "oes97": 7,
    "osales": 9,
    "scm1d": 15,
    "scm20d": 15,
    "scpf": 11,
    "slump": 3,
    "wq": 11,
}

# Table 2: aRRMSE in percent.
TABLE_2 = pd.DataFrame(
    [
        [38.0, 38.1, 36.4, 41.5, 33.2, 35.2, 31.9],
        [48.6, 47.8, 47.5, 55.3, 44.3, 45.8, 43.8],
        [48.9, 44.7, 43.2, 53.2, 40.3, 40.7, 40.2],
        [58.7, 55.7, 53.5, 81.8, 49.7, 48.9, 52.8],
        [79.9, 72.6, 71.8, 168.2, 70.9, 74.5, 73.3],
        [38.7, 53.0, 45.6, 44.7, 30.1, 45.9, 34.1],
        [49.6, 49.4, 44.3, 64.5, 38.8, 40.5, 35.0],
        [85.5, 82.8, 82.0, 89.9, 81.2, 81.7, 78.9],
        [78.9, 71.1, 69.9, 68.1, 58.7, 56.7, 57.9],
        [92.1, 89.9, 89.1, 96.2, 88.9, 89.0, 88.8],
    ],
    index=list(NEIGHBORS),
    columns=["mKRR", "MSVR", "OKL", "MTFL", "MMR", "MSLR", "MTR-ITC"],
)
