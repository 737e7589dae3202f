"""The arguments of `evaluate`, checked and brought to one form."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils.validation import check_consistent_length

from mtritc._frames.names import check_finite
from mtritc._util.dask import refuse_dask
from mtritc.datasets import Dataset


def named_models(models: Any) -> dict[str, Any]:
    """A mapping, a list or one estimator, by name."""
    if not isinstance(models, Mapping):
        listed = models if isinstance(models, list | tuple) else [models]
        models = _by_name([(type(model).__name__, model) for model in listed], "models")
    for name, model in models.items():
        if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
            raise TypeError(f"The model {name!r} must be an estimator instance, not {model!r}.")
    if not models:
        raise ValueError("There are no models to evaluate.")
    return dict(models)


def named_datasets(datasets: Any) -> dict[str, Dataset]:
    """A mapping, a list or one data set, by name. Each Y becomes a float64 DataFrame."""
    if not isinstance(datasets, Mapping):
        listed = map(_as_dataset, datasets if isinstance(datasets, list) else [datasets])
        datasets = _by_name([(data.name, data) for data in listed], "data sets")
    if not datasets:
        raise ValueError("There are no data sets to evaluate on.")
    checked = {}
    for name, data in datasets.items():
        try:
            checked[name] = _checked(_as_dataset(data))
        except ValueError as error:
            raise ValueError(f"In the data set {name!r}: {error}") from error
    return checked


def _by_name(pairs: list[tuple[str, Any]], what: str) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError(f"Two of the {what} have the same name. Give them as a dict of names.")
    return dict(pairs)


def _as_dataset(data: Any) -> Dataset:
    if isinstance(data, tuple) and len(data) in (2, 3):
        return Dataset(*data)
    if not isinstance(data, Dataset):
        raise TypeError(
            "A data set must be a Dataset, or a tuple (X, y) or (X, y, groups), "
            f"not a {type(data).__name__}."
        )
    return data


def _checked(data: Dataset) -> Dataset:
    refuse_dask("evaluate", data.X, data.Y, data.groups)
    check_consistent_length(data.X, data.Y, data.groups)
    Y = pd.DataFrame(data.Y).copy()
    if not Y.columns.is_unique:
        raise ValueError(f"Two targets have the name {Y.columns[Y.columns.duplicated()][0]!r}.")
    for target in Y:
        try:
            Y[target] = Y[target].astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"The target {target!r} is not numeric: {error}") from None
    check_finite(Y.to_numpy(), "y", list(Y.columns), nan=True)
    return replace(data, X=data.X.tocsr() if issparse(data.X) else data.X, Y=Y)
