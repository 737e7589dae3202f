"""The parts that AutoMTR's members are built from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mtritc._auto import constants
from mtritc._auto.sample import Sample
from mtritc._gp.hyperprior import Hyperprior
from mtritc._model.gp.feature_map import FeatureMap, Warp
from mtritc._model.gp.prior import Noise, Prior
from mtritc._model.terms import Factor, Term

# The gamma that gives each profile about the same reach.
_REACH = {"exponential": 1.0, "matern12": 0.25, "matern32": 1 / 3, "matern52": 3 / 5}
_WEIGHT, _LINEAR_WEIGHT, _EFFECT_WEIGHT = 0.5, 0.2, 0.1  # where the terms start
_BRIEF_GAMMA = 300.0  # a swing that lasts a fiftieth of the dates' range, at the start


def distance(
    profile: str, features: Sequence[int], count: float, scales: tuple[float, ...] = ()
) -> Factor:
    """A profile of the Euclidean distance, between features whose variances sum to `count`."""
    gamma = _REACH[profile] * constants.USUAL_METRIC / (2 * max(count, 1))
    return Factor("squared_euclidean", profile, tuple(features), gamma, scales or ones(features))


def laplacian(features: Sequence[int], count: float) -> Factor:
    """On warped features, it is near to how often a random tree would keep two rows together."""
    gamma = constants.USUAL_METRIC / max(count, 1)
    return Factor("manhattan", "exponential", tuple(features), gamma, ones(features))


def linear(
    features: Sequence[int], count: float, scales: tuple[float, ...] = (), gain: float = 1.0
) -> Factor:
    """With an intercept."""
    gamma = gain * _LINEAR_WEIGHT * constants.USUAL_METRIC / max(count, 1)
    return Factor("dot", "polynomial", tuple(features), gamma, scales, coef0=1.0)


def ones(features: Sequence[int]) -> tuple[float, ...]:
    """A new tuple of scales. Factors that hold the very same one are tied."""
    return tuple([1.0] * len(features))


def usual_warp(sample: Sample) -> Warp:
    """Of the plain features: halfway between a value's rank and its place in the column's range."""
    plain, segments = sample.features.plain, constants.WARP_SEGMENTS
    ordered = np.sort(sample.X[:, plain], axis=0)
    knots = np.quantile(ordered, np.linspace(0, 1, segments + 1), axis=0)
    heights, means = np.zeros_like(knots), np.zeros_like(knots[1:])
    for j in np.flatnonzero(knots[-1] > knots[0]):
        values, counts = np.unique(ordered[:, j], return_counts=True)
        ranks = np.interp(knots[:, j], values, counts.cumsum() - counts / 2)
        both = ranks / np.ptp(ranks) + knots[:, j] / np.ptp(knots[:, j])
        heights[:, j] = both / np.interp(ordered[:, j], knots[:, j], both).std()
        # The mean of max(x − knot, 0) at each knot, whose differences are the ramps' means.
        above = np.searchsorted(values, knots[:, j], "right")
        tails = [np.append(np.cumsum(A[::-1])[::-1], 0)[above] for A in (values * counts, counts)]
        hinges = (tails[0] - knots[:, j] * tails[1]) / len(ordered)
        means[:, j] = np.clip(-np.diff(hinges) / np.maximum(np.diff(knots[:, j]), 1e-12), 0, 1)
    return Warp(plain.start, knots, means, np.diff(heights, axis=0))


def assemble(
    sample: Sample,
    feature_map: FeatureMap,
    stationary: Sequence[Factor],
    trend: Factor,
    noise_features: tuple[int, ...] = (),
) -> Hyperprior:
    """A term for each factor, and those that the table's labels, dates and groups call for.

    Every weight and width is free, and so is the noise. The caller frees its own scales and map.
    """
    features = sample.features
    codes, dates = tuple(features.codes), tuple(features.trends)
    # A label changes the whole function a little, and shifts it by an effect of its own.
    count = len(codes) + len(features.plain)
    labels = [Factor("hamming", "exponential", codes, constants.USUAL_METRIC / count, ones(codes))]
    labels, effects = labels if codes else [], []
    if codes:
        effects.append(Factor("matches", "identity", codes, 1 / len(codes), ones(codes)))
    # In this order, the labels' metric is computed once for both.
    terms = [Term(_WEIGHT, (factor, *labels)) for factor in stationary[:1]]
    terms += [Term(_WEIGHT, (*labels, factor)) for factor in stationary[1:]]
    if dates and stationary:
        # Beside the function that lasts, one that drifts, a level that wanders, and brief swings.
        drift, level = distance("matern32", dates, 1), distance("matern12", dates, 1)
        terms.append(Term(_EFFECT_WEIGHT, (stationary[0], *labels, drift)))
        terms.append(
            Term(
                _EFFECT_WEIGHT,
                (replace(stationary[0]), *labels, replace(level, gamma=_BRIEF_GAMMA)),
            )
        )
        effects.append(level)
    if sample.has_groups and not sample.replicated:
        effects.append(Factor("matches", "identity", (features.group,)))
    terms += [Term(_EFFECT_WEIGHT, (factor,)) for factor in effects]

    noise = Noise(constants.USUAL_NOISE, noise_features, ones(noise_features))
    hyperprior = Hyperprior(Prior(feature_map, (*terms, Term(1.0, (trend,))), noise))
    for term in terms:
        hyperprior.vary(hyperprior.slots(term, "weight"), constants.LOOSE)
    hyperprior.vary(hyperprior.slots(noise, "level"), constants.LOOSE, rate=constants.NOISE_RATE)
    hyperprior.vary_width(constants.LOOSE, trend)
    for factor in dict.fromkeys(factor for term in terms for factor in term.factors):
        if factor.metric != "matches":
            hyperprior.vary_width(constants.LOOSE, factor)
        if len(factor.features) > 1 and factor.features in (codes, dates):
            hyperprior.vary(hyperprior.slots(factor, "scales"), constants.LABEL)
    return hyperprior


def vary_relevances(hyperprior: Hyperprior, factors: Sequence[Factor], deviation: float) -> None:
    """One parameter for each feature, which multiplies its part of all these metrics."""
    slots = [hyperprior.slots(factor, "scales") for factor in factors]
    powers = [
        1.0 if f.metric == "manhattan" else 0.5
        for f, own in zip(factors, slots, strict=True)
        for _ in own
    ]
    # One feature among many moves the likelihood little. Longer steps even out the curvature.
    stride = max(1.0, np.sqrt(slots[0].shape[1]) / 4)
    coefficients = stride * deviation * np.array(powers)[:, None]
    hyperprior.vary(
        np.vstack(slots), 1 / stride, coefficients=coefficients, rate=constants.ADAM_RATE / stride
    )
