"""Whether the parts of a loaded model fit together, so that it fails now and not in use.

Nothing here builds a factor, or maps the training rows: opening a file stays quick.
"""

from collections.abc import Sequence

import numpy as np

from mtritc._model.auto.conformal import Conformal
from mtritc._model.auto.domain import Domain
from mtritc._model.auto.features import Features
from mtritc._model.auto.form import AutoForm
from mtritc._model.auto.normal import Normal
from mtritc._model.file.contents import Contents, Encoded
from mtritc._model.form import FittedForm
from mtritc._model.format1.intervals import Calibration
from mtritc._model.gp.feature_map import FeatureMap
from mtritc._model.gp.form import ProcessForm
from mtritc._model.gp.prior import Prior
from mtritc._model.gp.process import Process
from mtritc._model.gp.regional_fit import RegionalFit
from mtritc._model.gp.regions import Regions
from mtritc._model.terms import Terms, evaluate
from mtritc._util.types import Array, Indices

_MOST_FACTORED_ROWS = 12_000  # twice what a fit leaves in one region, and a factor of about 1 GB


def check_contents(model: Contents) -> None:
    """Raises a ValueError, or whatever a part raises when it is given one row."""
    form, targets, columns = model.form, len(model.form.outputs.mean), model.n_features_in_
    _require(targets > 0 and len(model.targets or range(targets)) == targets, "targets")
    _require(model.features is None or len(model.features) == columns, "features")
    _shaped("targets", (targets,), form.outputs.scale)
    if isinstance(form, AutoForm):
        _check_features(form.inputs, columns)
    with np.errstate(all="ignore"):
        row = np.zeros_like(form.inputs.apply(np.zeros((1, columns))))
        if isinstance(form, FittedForm):
            _require({part(row).size for part in form.components} == {targets}, "targets")
            if form.detail is not None:
                _check_fit(form.detail, row, targets)
        elif isinstance(form, ProcessForm):
            scaling = form.inputs.scaling if isinstance(form.inputs, Encoded) else form.inputs
            _shaped("features", row[0].shape, *vars(scaling).values())
            _check_processes(form, row)
        else:
            _check_auto(form, row)
        if model.calibration is not None:
            _require(isinstance(form, FittedForm), "intervals")
            _check_calibration(model.calibration, row, targets)


def _check_calibration(intervals: Calibration, row: Array, targets: int) -> None:
    evaluate(intervals.terms, row, intervals.rows)
    _shaped("intervals", (len(intervals.rows), targets), intervals.errors, intervals.scores)


def _check_processes(form: ProcessForm, row: Array) -> None:
    latent = targets = len(form.outputs.mean)
    if form.directions is not None:
        latent = form.directions.loadings.shape[1]
        _shaped("directions", (targets,), form.directions.leftover)
        _shaped("directions", (targets, latent), form.directions.loadings)
    for member in form.members:
        _require(0 < member.consulted <= len(member.processes), "members")
        _below("members", latent, member.columns)
        _shaped("members", member.columns.shape, member.shares, member.doubts, member.scales)
        for process in member.processes:
            _check_process(process, row, len(member.columns))


def _check_process(process: Process, row: Array, outputs: int) -> None:
    prior, rows = process.prior, len(process.weights)
    _check_prior(prior, row)
    _check_fit(process.fit, row, outputs)
    if process.detail is not None:
        _check_fit(process.detail, row, outputs)
    _require(len(process.rows) == rows and (process.weights > 0).all(), "weights")
    _check_regions(process.variance_regions, rows, prior.feature_map.width)
    _require(max(map(len, process.variance_regions.rows)) <= _MOST_FACTORED_ROWS, "regions")


def _check_fit(fit: RegionalFit, row: Array, outputs: int) -> None:
    _check_kernel(fit.feature_map, fit.terms, row)
    _shaped("training rows", (len(fit.rows), row.size), fit.rows)
    _check_regions(fit.regions, len(fit.rows), fit.feature_map.width)
    expected = [(len(own), outputs) for own in fit.regions.rows]
    _require([coef.shape for coef in fit.coefs] == expected, "coefficients")


def _check_prior(prior: Prior, row: Array) -> None:
    _check_kernel(prior.feature_map, prior.terms, row)
    noise = prior.noise
    _below("noises", prior.feature_map.width, noise.features)
    _require(noise.level >= 0 and len(noise.slopes) == len(noise.features), "noises")


def _check_kernel(feature_map: FeatureMap, terms: Terms, row: Array) -> None:
    _require(feature_map.inputs == row.size, "feature maps")
    mapped = feature_map.apply(row)
    _shaped("feature maps", (1, feature_map.width), mapped)
    evaluate(terms, mapped)


def _check_regions(regions: Regions, rows: int, width: int) -> None:
    _shaped("regions", (len(regions.rows) - 1, len(regions.features) + 1), regions.cuts)
    _require(all(map(len, regions.rows)), "regions")
    _below("regions", rows, *regions.rows)
    _below("regions", width, regions.features)


def _check_auto(form: AutoForm, row: Array) -> None:
    targets = len(form.outputs.mean)
    _check_processes(form.processes, row)
    _shaped("bounds", (2, targets), form.bounds)
    _check_conformal(form.conformal, row, targets)
    _check_domain(form.domain, row.size)
    if (repeats := form.repeats) is not None:
        _require(len(repeats.keys) > 0, "repeats")
        _below("repeats", len(form.inputs.schema.columns), repeats.columns)
        _shaped("repeats", (len(repeats.keys), targets), repeats.targets)
        _shaped("repeats", (targets,), repeats.shares)


def _check_features(features: Features, columns: int) -> None:
    measures, scaling = len(features.views), features.scaling
    _shaped("measures", (measures,), features.sources, scaling.mean, scaling.scale)
    _shaped("measures", (2, measures), features.limits)
    _below("measures", measures, features.rarely_blank)
    _below("measures", columns, features.sources, features.flagged, features.coded)
    _check_normal(features.normal, measures)


def _check_conformal(conformal: Conformal, row: Array, targets: int) -> None:
    local = conformal.local
    _require(len(conformal.scores) > 0 and len(local.knots) > 0, "intervals")
    _shaped("intervals", (len(conformal.scores), targets), conformal.scores)
    _shaped("intervals", (targets,), conformal.scatter, conformal.seen, local.trust)
    _shaped("intervals", (len(local.knots), targets), local.knots, local.factors)
    _require(len(local.rows) > 0 or not local.trust.any(), "intervals")
    _shaped("intervals", (len(local.rows), targets), local.errors)
    _shaped("intervals", (len(local.rows), row.size), local.rows)
    _check_prior(local.metric, row)


def _check_domain(domain: Domain, width: int) -> None:
    columns = len(domain.columns)
    _require(len(domain.rows) > 0 and len(domain.labels) == len(domain.closed), "domain's tests")
    _below("domain's tests", width, domain.columns, domain.closed)
    _shaped("domain's tests", (len(domain.rows), columns), domain.rows)
    _shaped("domain's tests", (2, columns), domain.ranges)
    _shaped("domain's tests", (3,), domain.limits)
    _check_normal(domain.normal, columns)


def _check_normal(normal: Normal, columns: int) -> None:
    _require(normal.ridge > 0, "covariances")
    _shaped("covariances", (columns,), normal.mean)
    _shaped("covariances", (columns, len(normal.variances)), normal.axes)


def _shaped(parts: str, shape: tuple[int, ...], *arrays: Array | Indices) -> None:
    _require(all(array.shape == shape for array in arrays), parts)


def _below(parts: str, size: int, *positions: Indices | Sequence[int]) -> None:
    _require(all(((p >= 0) & (p < size)).all() for p in map(np.asarray, positions)), parts)


def _require(holds: bool | np.bool_, parts: str) -> None:
    if not holds:
        raise ValueError(f"its {parts} do not fit its other parts")
