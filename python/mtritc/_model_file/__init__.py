"""The model file: plain arrays and JSON, which every later release reads."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from mtritc._model_file import _container
from mtritc._model_file._container import ModelFileError
from mtritc._model_file._saved import SavedModel
from mtritc._model_file._schema import MODEL
from mtritc._model_file._snapshot import snapshot
from mtritc._terms import evaluate

__all__ = ["ModelFileError", "SavedModel", "load", "save"]


def save(model: Any, path: str | PathLike[str]) -> None:
    """Writes a fitted mtritc estimator to `path`. If that fails, the file there is left whole.

    The file holds the kernel's centres, which are training rows. A model whose kernel is a Python
    function is refused.
    """
    arrays = _container.Arrays()
    _container.write(Path(path), MODEL.write(snapshot(model), arrays), arrays)


def load(path: str | PathLike[str]) -> SavedModel:
    """The model in `path`, ready to predict. Nothing in the file is run as code.

    A ValueError says whether the file is of another kind, cut short, altered or too new.
    """
    header, arrays = _container.read(Path(path))
    try:
        model: SavedModel = MODEL.read(json.loads(header), arrays)
        _check_shapes(model)
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as e:
        cause = f"it lacks or does not know {e}" if isinstance(e, KeyError) else str(e)[:200]
        raise ModelFileError(f"{path} does not hold a valid model: {cause}") from None
    return model


def _check_shapes(model: SavedModel) -> None:
    """Takes one row through the model, so that parts that do not fit together fail now."""
    form, targets = model.form, len(model.form.outputs.mean)
    with np.errstate(all="ignore"):
        row = np.zeros_like(form.inputs.apply(np.zeros((1, model.n_features_in_))))
        outputs = [component(row) for component in form.components]
    if (intervals := model.calibration) is not None:
        evaluate(intervals.terms, row, intervals.anchors)
        if (
            not intervals.errors.shape
            == intervals.scores.shape
            == (len(intervals.anchors), targets)
        ):
            raise ValueError("its intervals differ in their number of rows or targets")
    sizes = {len(form.outputs.scale), *(output.size for output in outputs)}
    if not form.components or sizes | {len(model.targets or range(targets))} != {targets}:
        raise ValueError("its parts differ in their number of targets")
    if model.features is not None and len(model.features) != model.n_features_in_:
        raise ValueError("its parts differ in their number of features")
