"""Format 2, field by field, as docs/model-file.md describes it."""

import json
from pathlib import Path

from mtritc._model.file import container
from mtritc._model.file.checks import check_contents
from mtritc._model.file.codecs import (
    BOOLEAN,
    MATRIX,
    NUMBER,
    TEXT,
    either,
    many,
    optional,
    plain,
    record,
)
from mtritc._model.file.container import Arrays, ModelFileError
from mtritc._model.file.contents import Contents
from mtritc._model.file.kernels import INPUTS, KERNEL, SCALING
from mtritc._model.file.migration import from_format1
from mtritc._model.file.processes import AUTO_FORM, DETAIL, PROCESS_FORM
from mtritc._model.form import Component, FittedForm
from mtritc._model.format1.intervals import Calibration

_COMPONENT = record(
    Component,
    rare=["gate"],
    gate=optional(MATRIX),
    kernel=("terms", KERNEL),
    centers=MATRIX,
    coefficients=("coef", MATRIX),
    structure=optional(MATRIX),
)
_EXPANSION = record(
    FittedForm,
    rare=["detail"],
    inputs=INPUTS,
    components=many(_COMPONENT),
    outputs=SCALING,
    vector=("flat", BOOLEAN),
    detail=DETAIL,
)
_INTERVALS = record(
    Calibration,
    kernel=("terms", KERNEL),
    anchors=("rows", MATRIX),
    errors=MATRIX,
    reach=("usual_distance", NUMBER),
    scores=MATRIX,
)
_MODEL = record(
    Contents,
    about=plain(dict),
    features=optional(many(TEXT)),
    targets=optional(many(TEXT)),
    identifiers=many(TEXT),
    form=either(expansion=_EXPANSION, process=PROCESS_FORM, auto=AUTO_FORM),
    intervals=("calibration", optional(_INTERVALS)),
)


def write_model(path: Path, model: Contents) -> None:
    """Replaces `path`, or leaves it as it was."""
    arrays = Arrays()
    container.write(path, _MODEL.write(model, arrays), arrays)


def read_model(path: Path) -> Contents:
    """Raises a ModelFileError unless the file is whole and its parts fit together."""
    version, header, arrays = container.read(path)
    try:
        document = json.loads(header)
        model: Contents = _MODEL.read(from_format1(document) if version == 1 else document, arrays)
        check_contents(model)
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as e:
        cause = f"it lacks or does not know {e}" if isinstance(e, KeyError) else str(e)[:200]
        raise ModelFileError(f"{path} does not hold a valid model: {cause}") from None
    return model
