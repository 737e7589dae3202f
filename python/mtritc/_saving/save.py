"""`mtritc.save`, which takes from a fitted estimator what its file holds."""

import math
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

import mtritc
from mtritc._model.file.contents import Contents, Form
from mtritc._model.file.schema import write_model
from mtritc._model.form import FittedForm
from mtritc._model.gp.form import ProcessForm
from mtritc._model.terms import Terms, has_function

_SUMMARY = ("best_params_", "rank_", "kernel_weights_", "feature_importances_")


def save(model: Any, path: str | PathLike[str]) -> None:
    """Writes a fitted mtritc estimator to `path`. If that fails, the file there is left whole.

    The file holds the kernel's centres, which are training rows. A model whose kernel is a Python
    function is refused.
    """
    write_model(Path(path), snapshot(model))


def snapshot(model: Any) -> Contents:
    """Raises if the model is not one of ours, is not fitted, or holds a user's function."""
    if isinstance(model, Contents):
        return model
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    form = getattr(model, "form_", None)
    if not isinstance(form, Form):
        raise TypeError(f"mtritc.save takes an mtritc estimator, not {type(model).__name__}.")
    if any(map(has_function, _kernels(form))):
        raise ValueError(
            "This model's kernel is a Python function, and a model file holds no code. Build the "
            'kernel from mtritc.kernels, or fit on its values with kernel="precomputed".'
        )
    about = {
        "estimator": type(model).__name__,
        "release": mtritc.__version__,
        "parameters": model.get_params(deep=False),
        **{name[:-1]: getattr(model, name) for name in _SUMMARY if hasattr(model, name)},
    }
    features, targets = (getattr(model, n, None) for n in ("feature_names_in_", "target_names_"))
    return Contents(
        form,
        None if features is None else tuple(features),
        None if targets is None else tuple(targets),
        about=as_json(about),
    )


def _kernels(form: Form) -> list[Terms]:
    """Those that a user may have written."""
    if isinstance(form, ProcessForm):
        return [process.prior.terms for member in form.members for process in member.processes]
    return (
        [component.terms for component in form.components] if isinstance(form, FittedForm) else []
    )


def as_json(value: Any) -> Any:
    """The value in JSON's types. Whatever has none becomes a short description."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist() if value.ndim < 2 else f"a matrix of shape {value.shape}"
    if isinstance(value, Mapping | pd.Series):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if isinstance(value, str | int | float | None) else repr(value)[:200]
