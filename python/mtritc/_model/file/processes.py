"""The part of a model file that holds a GaussianProcess or an AutoMTR."""

from mtritc._model.auto.conformal import Conformal, LocalError
from mtritc._model.auto.domain import Domain
from mtritc._model.auto.features import Features
from mtritc._model.auto.form import AutoForm
from mtritc._model.auto.normal import Normal
from mtritc._model.auto.repeats import Repeats
from mtritc._model.file.codecs import (
    BOOLEAN,
    INDICES,
    INTEGER,
    MATRIX,
    NUMBER,
    TEXT,
    VECTOR,
    Codec,
    either,
    many,
    optional,
    record,
)
from mtritc._model.file.columns import SCHEMA
from mtritc._model.file.kernels import ENCODED, KERNEL, SCALING
from mtritc._model.gp.feature_map import Dense, FeatureMap, Warp
from mtritc._model.gp.form import Directions, Member, ProcessForm
from mtritc._model.gp.prior import Noise, Prior
from mtritc._model.gp.process import Process
from mtritc._model.gp.regional_fit import RegionalFit
from mtritc._model.gp.regions import Regions

_LAYER = either(
    warp=record(Warp, first=INTEGER, knots=MATRIX, means=MATRIX, parameters=MATRIX),
    dense=record(Dense, first=INTEGER, parameters=MATRIX, rectified=BOOLEAN),
)
_FEATURE_MAP = record(FeatureMap, inputs=INTEGER, layers=many(_LAYER))
_PRIOR = record(
    Prior,
    feature_map=_FEATURE_MAP,
    kernel=("terms", KERNEL),
    noise=record(Noise, level=NUMBER, features=many(INTEGER), slopes=many(NUMBER)),
)
_REGIONS = record(Regions, rows=many(INDICES), features=many(INTEGER), cuts=MATRIX)
DETAIL = optional(
    record(
        RegionalFit,
        feature_map=_FEATURE_MAP,
        kernel=("terms", KERNEL),
        rows=MATRIX,
        regions=_REGIONS,
        coefficients=("coefs", many(MATRIX)),
    )
)
_PROCESS = record(
    Process,
    rare=["detail"],
    prior=_PRIOR,
    rows=MATRIX,
    weights=VECTOR,
    regions=_REGIONS,
    coefficients=("coefs", many(MATRIX)),
    variance_regions=_REGIONS,
    detail=DETAIL,
)


def _process_form(inputs: Codec) -> Codec:
    return record(
        ProcessForm,
        inputs=inputs,
        members=many(
            record(
                Member,
                processes=many(_PROCESS),
                columns=INDICES,
                shares=VECTOR,
                doubts=VECTOR,
                scales=VECTOR,
                consulted=INTEGER,
            )
        ),
        directions=optional(record(Directions, loadings=MATRIX, leftover=VECTOR)),
        outputs=SCALING,
        vector=("flat", BOOLEAN),
    )


PROCESS_FORM = _process_form(either(scaled=SCALING, encoded=ENCODED))

_NORMAL = record(Normal, mean=VECTOR, axes=MATRIX, variances=VECTOR, ridge=NUMBER)
_FEATURES = record(
    Features,
    schema=SCHEMA,
    sources=INDICES,
    views=many(TEXT),
    scaling=SCALING,
    normal=_NORMAL,
    limits=MATRIX,
    rarely_blank=INDICES,
    flagged=INDICES,
    coded=INDICES,
)
_LOCAL = record(
    LocalError,
    knots=MATRIX,
    factors=MATRIX,
    metric=_PRIOR,
    rows=MATRIX,
    errors=MATRIX,
    trust=VECTOR,
)
_DOMAIN = record(
    Domain,
    columns=INDICES,
    normal=_NORMAL,
    rows=MATRIX,
    ranges=MATRIX,
    limits=VECTOR,
    closed=INDICES,
    labels=many(VECTOR),
)
AUTO_FORM = record(
    AutoForm,
    processes=_process_form(_FEATURES),
    bounds=MATRIX,
    conformal=record(Conformal, scores=MATRIX, local=_LOCAL, scatter=VECTOR, seen=VECTOR),
    domain=_DOMAIN,
    repeats=optional(record(Repeats, columns=INDICES, keys=INDICES, targets=MATRIX, shares=VECTOR)),
)
