"""AutoMTR's members. To add one, write its hyperprior, and list it in `recipes`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mtritc._auto import constants
from mtritc._auto.kernels import (
    assemble,
    distance,
    laplacian,
    linear,
    ones,
    usual_warp,
    vary_relevances,
)
from mtritc._auto.sample import Sample
from mtritc._gp.hyperprior import Hyperprior
from mtritc._model.auto.normal import Normal
from mtritc._model.gp.feature_map import Dense, FeatureMap, Warp
from mtritc._model.terms import Factor
from mtritc._util.types import Array, Indices


@dataclass(frozen=True, eq=False)
class Setting:
    """What a hyperprior is made for."""

    sample: Sample
    _normals: dict[bytes, Normal] = field(default_factory=dict)

    @property
    def identity(self) -> FeatureMap:
        """The map that adds nothing."""
        return FeatureMap(self.sample.X.shape[1])

    @cached_property
    def warp(self) -> Warp:
        """Where every warp starts."""
        return usual_warp(self.sample)

    @property
    def count(self) -> int:
        """How many plain features vary."""
        return len(self.sample.features.plain) - 1

    def normal(self, rows: Indices) -> Normal:
        """Of these rows' measures. Axes that had seen the held-out rows would treat them otherwise
        than new ones."""
        if (key := rows.tobytes()) not in self._normals:
            measures = self.sample.X[rows, : len(self.sample.features.views)]
            self._normals[key] = Normal.learn(measures)[0]
        return self._normals[key]


class Draw(NamedTuple):
    """What differs from one fold to the next."""

    rows: Indices  # those to learn from
    random: np.random.Generator


@dataclass(frozen=True)
class Recipe:
    """A member, and how it is learned."""

    name: str
    hyperprior: Callable[[Setting, Draw], Hyperprior]
    stochastic: bool = False  # by Adam, as a learned feature map is, and otherwise by L-BFGS
    on_ranks: bool = False  # on the targets' normal scores, so that no outlier steers it
    separate: bool = False  # it is tried on each group of targets, whatever the others show


def smooth(setting: Setting, draw: Draw | None = None) -> Hyperprior:
    """Matérn-5/2, RBF and linear terms, with a relevance for each feature."""
    plain, count = setting.sample.features.plain, setting.count
    terms = [distance("matern52", plain, count), distance("exponential", plain, count)]
    trend = linear(plain, count, ones(plain))
    hyperprior = assemble(setting.sample, setting.identity, terms, trend)
    vary_relevances(hyperprior, [*terms, trend], constants.SHARED)
    for factor in [*terms, trend]:
        vary_relevances(hyperprior, [factor], constants.OWN)
    return hyperprior


def rough(setting: Setting, draw: Draw | None = None) -> Hyperprior:
    """Matérn-3/2 on the z-scores, and a Laplacian term on their ranks, much like a forest."""
    plain, count = setting.sample.features.plain, setting.count
    features, warped = setting.identity.then(setting.warp)
    terms = [distance("matern32", plain, count), laplacian(warped, count)]
    hyperprior = assemble(setting.sample, features, terms, linear(plain, count))
    vary_relevances(hyperprior, terms, constants.SHARED)
    for factor in terms:
        vary_relevances(hyperprior, [factor], constants.OWN)
    return hyperprior


def ridge(setting: Setting, draw: Draw) -> Hyperprior:
    """For spectra: a linear term alone."""
    trend = linear(setting.sample.features.plain, setting.count, (), constants.RIDGE_GAIN)
    hyperprior = assemble(setting.sample, setting.identity, [], trend)
    hyperprior.vary_width(constants.LOOSER, trend)
    return hyperprior


def principal(setting: Setting, draw: Draw) -> Hyperprior:
    """For spectra: RBF and linear terms on the principal axes, each times a power of its size."""
    normal = setting.normal(draw.rows)
    real = np.count_nonzero(normal.variances > constants.LEAST_AXIS * normal.variances[0])
    deviations = np.sqrt(normal.variances[: min(max(real, 1), constants.MOST_AXES)]) + 1e-150
    whitening = normal.axes[:, : len(deviations)] / np.maximum(deviations, constants.LEAST_AXIS)
    layer = Dense(0, np.vstack([whitening, -normal.mean @ whitening]))
    features, axes = setting.identity.then(layer)
    sizes = deviations / deviations[0]
    start = sizes**constants.AXIS_POWER
    total = float(start @ start)
    curve = distance("exponential", axes, total, tuple(start.tolist()))
    trend = linear(axes, total, tuple(start.tolist()), constants.AXIS_GAIN)
    hyperprior = assemble(setting.sample, features, [curve], trend)
    hyperprior.vary_width(constants.LOOSER, trend)
    for factor in (curve, trend):
        slots = hyperprior.slots(factor, "scales")
        slopes = np.tile(np.log(sizes) / -np.log(sizes[-1] / np.e), len(slots))[:, None]
        hyperprior.vary(slots.reshape(-1, 1), constants.LOOSE, coefficients=slopes)
        vary_relevances(hyperprior, [factor], constants.AXIS)
    return hyperprior


def mixed(setting: Setting, draw: Draw) -> Hyperprior:
    """Matérn-3/2 on a learned warp and on linear mixtures of it, and a Laplacian term."""
    sample, count = setting.sample, setting.count
    features, warped = setting.identity.then(setting.warp)
    draws = _along_the_rows(setting, draw.random, min(constants.MIXTURES, count + 1))
    features, mixtures = features.then(Dense(warped[0], np.zeros_like(draws)))
    near, apart = distance("matern32", warped + mixtures, count), laplacian(warped, count)
    hyperprior = assemble(sample, features, [near, apart], linear(warped, count))
    _vary_warp(hyperprior, [near, apart], constants.MIXED_RELEVANCE)
    _vary_dense(hyperprior, 1, draws, count, constants.MIXING)
    return hyperprior


def network(setting: Setting, draw: Draw, hidden: Sequence[int]) -> Hyperprior:
    """Matérn terms on a learned warp and on a network's outputs. One more is each row's noise."""
    sample, count = setting.sample, setting.count
    features, warped = setting.identity.then(setting.warp)
    draws = [_along_the_rows(setting, draw.random, hidden[0])]
    widths = [*hidden, constants.NETWORK_OUTPUTS + 1]
    draws += [
        draw.random.standard_normal((inputs + 1, outputs)) for inputs, outputs in pairwise(widths)
    ]
    columns = warped
    for weights in draws:
        features, columns = features.then(
            Dense(columns[0], np.zeros_like(weights), weights is not draws[-1])
        )
    near = distance("matern32", warped + columns[:-1], count)
    terms = [near, distance("matern12", near.features, count, near.scales)]
    hyperprior = assemble(sample, features, terms, linear(warped, count), columns[-1:])
    _vary_warp(hyperprior, [near], constants.NETWORK_RELEVANCE)
    for layer, (weights, inputs) in enumerate(zip(draws, [count, *hidden], strict=True), 1):
        _vary_dense(
            hyperprior,
            layer,
            weights,
            inputs,
            constants.OUTPUT if weights is draws[-1] else constants.HIDDEN,
        )
    return hyperprior


def _vary_warp(hyperprior: Hyperprior, factors: Sequence[Factor], relevance: float) -> None:
    """Frees each rise of the first layer, each column as a whole, and its scale in each factor."""
    warp = hyperprior.origin.feature_map.layers[0]
    rises = hyperprior.slots(warp, "parameters")
    hyperprior.vary(rises, constants.WARP, rate=constants.WARP_RATE)
    hyperprior.vary(rises.reshape(warp.parameters.shape), relevance)
    for factor in factors:
        hyperprior.vary(
            hyperprior.slots(factor, "scales")[:, : warp.parameters.shape[1]], constants.MAPPED_OWN
        )


def _vary_dense(
    hyperprior: Hyperprior, layer: int, draws: Array, inputs: int, prior: constants.Weights
) -> None:
    """Frees a layer's weights, from standard normal `draws`, for so many inputs that vary."""
    slots = hyperprior.slots(hyperprior.origin.feature_map.layers[layer], "parameters")
    sizes = np.full(draws.shape, prior.deviation / np.sqrt(max(inputs, 1)))
    sizes[-1] = prior.deviation  # the offsets
    hyperprior.vary(
        slots, 1.0, coefficients=sizes.ravel(), start=prior.start * draws.ravel(), rate=prior.rate
    )


def _along_the_rows(setting: Setting, random: np.random.Generator, count: int) -> Array:
    """Random weights for the plain features, as random sums of some rows, and then random offsets.

    So they follow the columns through any change of order or sign, and the model does not change.
    """
    X = setting.sample.X[random.integers(len(setting.sample.X), size=constants.STARTING_ROWS)]
    rows = setting.identity.then(setting.warp)[0].apply(X)[:, X.shape[1] :]
    weights = rows.T @ random.standard_normal((len(rows), count)) / np.sqrt(len(rows))
    return np.vstack([weights, random.standard_normal(count)])


def recipes(setting: Setting, effort: str) -> list[Recipe]:
    """The members that are worth trying on this table."""
    found = [Recipe("smooth", smooth), Recipe("rough", rough, on_ranks=True)]
    variances = setting.sample.features.normal.variances
    needed = np.searchsorted(variances.cumsum(), constants.COLLINEAR_VARIANCE * variances.sum())
    columns = len(setting.sample.features.views)
    if columns >= constants.COLLINEAR_FEATURES and needed < constants.COLLINEAR_AXES * len(
        variances
    ):
        found.append(Recipe("principal", principal, separate=True))
        found.append(Recipe("linear", ridge, separate=True))
    if effort == "normal" and setting.count <= constants.MOST_MAPPED_FEATURES:
        found.append(Recipe("mixed", mixed, stochastic=True))
        large = len(setting.sample.X) > constants.SMALL_ROWS
        for name, hidden in (constants.LARGE_NETWORKS if large else constants.NETWORKS).items():
            found.append(Recipe(name, partial(network, hidden=hidden), stochastic=True))
    return found
