"""The parts of a model file that every kind of model has."""

from mtritc._model.file.codecs import (
    INDICES,
    INTEGER,
    MATRIX,
    NUMBER,
    TEXT,
    VECTOR,
    either,
    many,
    optional,
    record,
)
from mtritc._model.file.columns import ENCODER
from mtritc._model.file.contents import Encoded
from mtritc._model.format1.ranks import Ranked
from mtritc._model.scaling import Scaling
from mtritc._model.terms import Factor, Term

_FACTOR = record(
    Factor,
    metric=TEXT,
    profile=TEXT,
    features=many(INTEGER),
    scales=many(NUMBER),
    gamma=NUMBER,
    coef0=NUMBER,
    degree=INTEGER,
    table=optional(MATRIX),
)
KERNEL = many(record(Term, weight=NUMBER, factors=many(_FACTOR)))
SCALING = record(Scaling, mean=VECTOR, scale=VECTOR)
ENCODED = record(Encoded, encoder=ENCODER, scaling=SCALING)
INPUTS = either(
    scaled=SCALING,
    encoded=ENCODED,
    ranked=record(
        Ranked, encoder=ENCODER, kept=INDICES, scaling=SCALING, knots=MATRIX, ranks=MATRIX
    ),
)
