"""A small table with an identifier, a date, a label and a gap, and a reader for predictions."""

import io

import numpy as np
import pandas as pd


def survey(rows=40, seed=0):
    rng = np.random.default_rng(seed)
    depth, use = rng.uniform(0, 3, rows), rng.choice(["forest", "meadow"], rows)
    return pd.DataFrame(
        {
            "sample": [f"{i:03}" for i in range(rows)],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 90, rows), "D"),
            "use": use,
            "depth": depth,
            "pH": np.where(np.arange(rows) == 3, np.nan, rng.normal(6, 1, rows)),
            "Cd": 2 * depth + 3 * (use == "forest") + rng.normal(0, 0.1, rows),
            "Co": 100 * depth + rng.normal(0, 5, rows),
        }
    )


def table(output):
    cells = pd.read_csv(io.StringIO(output), dtype=object)
    return cells.astype(dict.fromkeys(cells.columns.difference(["sample", "in_domain"]), float))
