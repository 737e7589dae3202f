"""A data set, with what is needed to evaluate a model on it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features and targets, as arrays or DataFrames.

    Attributes
    ----------
    X, Y : array-like
        One row for each instance.
    groups : array-like or None
        A label for each row. `evaluate` hands them to the splitter.
    folds : int
        How many folds `evaluate` takes, unless it is told otherwise.
    name, credit : str
        What to call it in results, and whom to cite.
    """

    X: Any = field(repr=False)
    Y: Any = field(repr=False)
    groups: Any = field(default=None, repr=False)
    folds: int = 10
    name: str = "data"
    credit: str = ""
