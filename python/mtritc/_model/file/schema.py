"""Format 2, field by field, as docs/model-file.md describes it.

The keywords are the file's, and never change. The strings are this release's attributes.
"""

import json
from pathlib import Path

from mtritc._model.file import container
from mtritc._model.file.codecs import array, either, many, optional, plain, record
from mtritc._model.file.columns import ENCODER
from mtritc._model.file.container import Arrays, ModelFileError
from mtritc._model.file.contents import Contents, Encoded
from mtritc._model.file.migration import from_format1
from mtritc._model.form import Component, FittedForm
from mtritc._model.neighbor_intervals import Calibration
from mtritc._model.ranks import Views
from mtritc._model.scaling import Scaling
from mtritc._model.terms import Factor, Term

_TEXT, _INTEGER, _NUMBER = plain(str), plain(int), plain(float)
_VECTOR, _MATRIX = array(1), array(2)

_FACTOR = record(
    Factor,
    metric=("metric", _TEXT),
    profile=("profile", _TEXT),
    features=("features", many(_INTEGER)),
    scales=("scales", many(_NUMBER)),
    gamma=("gamma", _NUMBER),
    coef0=("coef0", _NUMBER),
    degree=("degree", _INTEGER),
    table=("table", optional(_MATRIX)),
)
_KERNEL = many(record(Term, weight=("weight", _NUMBER), factors=("factors", many(_FACTOR))))
_COMPONENT = record(
    Component,
    rare=["gate"],
    gate=("gate", optional(_MATRIX)),
    kernel=("terms", _KERNEL),
    centers=("centers", _MATRIX),
    coefficients=("coef", _MATRIX),
    structure=("structure", optional(_MATRIX)),
)

_SCALING = record(Scaling, mean=("mean", _VECTOR), scale=("scale", _VECTOR))
_ENCODED = record(Encoded, encoder=("encoder", ENCODER), scaling=("scaling", _SCALING))
_RANKED = record(
    Views,
    encoder=("encoder", ENCODER),
    kept=("kept", array(1, "<i8")),
    scaling=("scaling", _SCALING),
    knots=("knots", _MATRIX),
    ranks=("ranks", _MATRIX),
)
_INPUTS = either(
    {"scaled": (Scaling, _SCALING), "encoded": (Encoded, _ENCODED), "ranked": (Views, _RANKED)}
)

_FORM = record(
    FittedForm,
    inputs=("inputs", _INPUTS),
    components=("components", many(_COMPONENT)),
    outputs=("outputs", _SCALING),
    vector=("flat", plain(bool)),
)
_INTERVALS = record(
    Calibration,
    kernel=("terms", _KERNEL),
    anchors=("anchors", _MATRIX),
    errors=("errors", _MATRIX),
    reach=("reach", _NUMBER),
    scores=("scores", _MATRIX),
)

_MODEL = record(
    Contents,
    about=("about", plain(dict)),
    features=("features", optional(many(_TEXT))),
    targets=("targets", optional(many(_TEXT))),
    identifiers=("identifiers", many(_TEXT)),
    form=("form", _FORM),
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
        model.check_shapes()
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as e:
        cause = f"it lacks or does not know {e}" if isinstance(e, KeyError) else str(e)[:200]
        raise ModelFileError(f"{path} does not hold a valid model: {cause}") from None
    return model
