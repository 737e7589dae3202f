"""Some of a table's rows, each with its group, time and weight."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mtritc._util.types import Indices
from mtritc._util.wording import count
from mtritc.cli.tables.examples import Examples


def take(data: Examples, rows: Indices) -> Examples:
    """The rows at these positions."""
    parts = {name: getattr(data, name) for name in ("X", "Y", "groups", "times", "weights")}
    return replace(data, **{name: p.iloc[rows] for name, p in parts.items() if p is not None})


def without_weightless(data: Examples) -> Examples:
    """A row whose weight is 0 is neither fitted nor scored, so it must not fill a fold."""
    if data.weights is None or data.weights.all():
        return data
    kept = take(data, np.flatnonzero(data.weights))
    for target in kept.Y.columns[kept.Y.isna().all()]:
        raise ValueError(f"The target {target!r} has no value in a row whose weight is above 0.")
    note = f"{count(len(data.Y) - len(kept.Y), 'row')} with a weight of 0"
    return replace(kept, not_data=[*data.not_data, note])


def fit_arguments(data: Examples) -> dict[str, pd.Series]:
    """The arguments of `AutoMTR.fit` that the table gives."""
    given = {"sample_weight": data.weights, "groups": data.groups, "time": data.times}
    return {name: column for name, column in given.items() if column is not None}
