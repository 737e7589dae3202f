"""What a fit on landmarks misses, fitted region by region.

Landmarks learn the broad shape from all the rows, but stop improving once their number limits them.
Regions resolve ever finer detail, but each sees too few rows to learn the broad shape from noisy
data. So the regions fit the landmarks' residuals, on a kernel that is learned from those. Where
they are only noise, there is no detail.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from mtritc._gp.blocks import patterns, pools
from mtritc._gp.condition import HeldOut, condition
from mtritc._gp.cutting import cut_regions, places, some_blocks
from mtritc._gp.hyperprior import Hyperprior
from mtritc._gp.learning import Lbfgs, Task, learn, likeliest
from mtritc._model.gp.feature_map import FeatureMap
from mtritc._model.gp.prior import Noise, Prior
from mtritc._model.gp.regional_fit import RegionalFit
from mtritc._model.gp.regions import Regions
from mtritc._model.terms import Factor, Term, Terms, diagonal
from mtritc._util.runner import Runner
from mtritc._util.types import Array, Indices

# Twice the rows in a region cost four times as much, and gain about 1%. So regions shrink as a
# table grows past _AMPLE_ROWS, at a level cost, down to the least size.
_LEAST_REGION, _MOST_REGION, _AMPLE_ROWS = 1500, 4000, 35_000
# How many blocks, and their rows. Those that test must be like regions, since small ones cut off
# most of a row's neighbours.
_LEARNING_BLOCKS, _TESTING_BLOCKS = (16, 384), (5, 1500)
_STEPS, _TOLERANCE = 30, 1e-4  # in nats for each cell
_MOST_TARGETS = 32  # that it is learned on
_DOUBLINGS = (1, 3, 5, 7, 10)  # of the squared distances. The most likely is the start.
_SPARSER = 2  # every other block is enough to choose that
# Hyperpriors, as deviations of logarithms.
_LOOSE, _WIDTH, _SCALE = 5.0, 3.0, 1.0
_RIDGES = np.array([0.002, 0.02, 0.1, 0.5, 2.5])  # noises to try, over the kernel's diagonal
_LEAST_GAIN = 0.002  # of a target's squared error. Less is not worth the rows that a model keeps.
_UNKNOWN_NOISE = 1e9
_DISTANCES = ("squared_euclidean", "manhattan")


class Plan(NamedTuple):
    """How to fit many rows."""

    region_rows: int
    seed: int
    runner: Runner
    given_noise: bool = False  # then no detail has less of it, for the size of its kernel


class Detail(NamedTuple):
    """Its fit is None if the residuals hold nothing more."""

    fit: RegionalFit | None
    predictions: Array | float  # of the held-out rows


class _Choice(NamedTuple):
    """A kernel and a noise for the residuals, and how far each target follows their fit."""

    terms: Terms
    noise: float
    gains: Array


def region_size(rows: int) -> int:
    """For a table of so many rows."""
    return int(np.clip(_MOST_REGION * (_AMPLE_ROWS / rows) ** 0.5, _LEAST_REGION, _MOST_REGION))


def has_detail(terms: Terms) -> bool:
    """Whether regions can add to a fit with this kernel."""
    return bool(_local(terms))


def _local(terms: Terms) -> Terms:
    """Those whose rank has no limit, and which can be narrowed."""
    return tuple(t for t in terms if all(f.metric not in ("dot", "table") for f in t.factors))


def fit_detail(
    prior: Prior,
    X: Array,
    residuals: Sequence[Array],
    weights: Array,
    plan: Plan,
    held: HeldOut | None = None,
) -> Detail:
    """Of the last `residuals`. The held-out rows are predicted from the first.

    They are those of a fit to the rows X with this prior, and NaN where a target is unknown.
    """
    Z, targets = prior.feature_map.apply(X), residuals[0].shape[1]
    noise = float(np.median(prior.noise(Z)))
    if prior.noise.features:
        weights = weights * noise / prior.noise(Z)
    choice = _choose(_local(prior.terms), noise, Z, residuals[-1], weights, plan)
    if choice is None:
        plan.runner.skip()
        return Detail(None, 0.0)
    regions = cut_regions(choice.terms, Z, np.arange(len(Z)), plan.region_rows, plan.region_rows)
    R, noises = np.hstack([choice.gains * each for each in residuals]), choice.noise / weights[None]
    coefs, predictions = _condition(choice.terms, Z, regions, noises, R, held, plan.runner)
    final = tuple(coef[0, :, -targets:].copy() for coef in coefs)
    fit = RegionalFit(prior.feature_map, choice.terms, X, regions, final)
    return Detail(fit, predictions[0, :, :targets])


def _condition(
    terms: Terms,
    Z: Array,
    regions: Regions,
    noises: Array,
    R: Array,
    held: HeldOut | None,
    runner: Runner,
) -> tuple[list[Array], Array]:
    """A Solution's coefs and predictions. Each pattern of unknown targets has its own factors."""
    coefs = [np.zeros((len(noises), len(own), R.shape[1])) for own in regions.rows]
    predictions = np.zeros((len(noises), len(held.rows) if held else 0, R.shape[1]))
    alike = patterns(R, np.arange(len(R)))
    for rows, targets in alike:
        own, Y = _UNKNOWN_NOISE * np.maximum(noises, 1), np.nan_to_num(R[:, targets])
        own[:, rows] = noises[:, rows]
        found = condition(terms, Z, regions, own, Y, held, runner.part(1 / len(alike)))
        predictions[..., targets] = found.predictions
        for coef, part in zip(coefs, found.coefs, strict=True):
            coef[..., targets] = part
    return coefs, predictions


def _choose(
    local: Terms, noise: float, Z: Array, R: Array, weights: Array, plan: Plan
) -> _Choice | None:
    if not local:
        return None
    random, points = np.random.default_rng(plan.seed), places(local, Z)
    learning, testing = (
        _Blocks.of(Z, R, weights, some_blocks(points, np.arange(len(Z)), size, count, random))
        for count, size in (_LEARNING_BLOCKS, _TESTING_BLOCKS)
    )
    if not len(learning.varying):
        return None
    # The likelihood can be led astray by a few near twins, so the errors have the last word.
    learned, own = learning.learn(local), noise / testing.size(local)
    floor, quietly = own if plan.given_noise else 0.0, plan.runner.part(0)
    kernels = (local, own), (learned.terms, learned.noise.level / testing.size(learned.terms))
    tried = [t for terms, ridge in kernels for t in testing.test(terms, max(ridge, floor), quietly)]
    errors, best = min(tried, key=lambda pair: pair[0].sum())
    useful = errors < 1 - _LEAST_GAIN
    return best._replace(gains=useful * best.gains) if useful.any() else None


@dataclass(frozen=True, eq=False)
class _Blocks:
    """Some blocks of near rows, with their residuals."""

    Z: Array
    R: Array
    weights: Array
    blocks: list[Indices]

    @classmethod
    def of(cls, Z: Array, R: Array, weights: Array, blocks: list[Indices]) -> "_Blocks":
        """With those rows alone."""
        rows, ends = np.concatenate(blocks), np.cumsum(list(map(len, blocks)))
        return cls(Z[rows], R[rows], weights[rows], np.split(np.arange(len(rows)), ends[:-1]))

    @cached_property
    def squares(self) -> Array:
        """Each target's weighted sum."""
        return self.weights @ np.nan_to_num(self.R) ** 2

    @property
    def varying(self) -> Indices:
        """The targets with some residual, the largest first."""
        return np.argsort(-self.squares, kind="stable")[: np.count_nonzero(self.squares)]

    def size(self, terms: Terms) -> float:
        """What a noise is large or small against."""
        return float(diagonal(terms, self.Z).mean() * self.weights.mean()) or 1.0

    def learn(self, terms: Terms) -> Prior:
        """By the likelihood, with a vote of the same weight for each target."""
        targets = self.varying[:_MOST_TARGETS]
        R = self.R[:, targets]
        R /= np.sqrt(self.squares[targets] / (self.weights @ ~np.isnan(R)))
        blocks = [block for rows in self.blocks for block in pools(R, rows)]
        stage = Lbfgs(blocks, _STEPS, _TOLERANCE * R.size)
        hyperprior = _hyperprior(terms, self.Z, self.weights)
        task = Task(hyperprior, self.Z, R, self.weights, [stage])
        start, _ = likeliest(task, blocks[::_SPARSER], list(map(hyperprior.narrowed, _DOUBLINGS)))
        return learn([replace(task, start=start)])[0].prior

    def test(self, terms: Terms, ridge: float, runner: Runner) -> Iterator[tuple[Array, _Choice]]:
        """For that ridge and some stronger ones, the share of each target's squares that is left
        when each row is predicted from the others of its block."""
        noises = self.size(terms) * np.append(ridge, _RIDGES[2 * ridge < _RIDGES])
        parts = [(self.Z[b], self.R[b], noises[:, None] / self.weights[b]) for b in self.blocks]
        found = list(runner.map(partial(_left_out, terms), parts, len(parts)))
        R, known = np.nan_to_num(self.R), ~np.isnan(self.R)
        for noise, fits in zip(noises, known * np.concatenate(found, axis=1), strict=True):
            slopes = self.weights @ (fits * R) / np.maximum(self.weights @ fits**2, 1e-300)
            gains = np.clip(slopes, 0, 1)
            left = (self.weights @ (R - gains * fits) ** 2 + 1e-300) / (self.squares + 1e-300)
            yield left, _Choice(terms, float(noise), gains)


def _left_out(terms: Terms, block: tuple[Array, Array, Array]) -> Array:
    Z, R, noises = block
    each = np.arange(len(Z))
    return _condition(terms, Z, Regions.whole(each), noises, R, HeldOut(each), Runner())[1]


def _hyperprior(terms: Terms, Z: Array, weights: Array) -> Hyperprior:
    """For residuals of size 1. It starts with half of that for the kernel, and half for noise."""

    def with_scales(factor: Factor) -> Factor:
        """A copy, which is tied to no other."""
        usual = [1.0] * len(factor.features) if factor.metric in _DISTANCES else []
        return replace(factor, scales=tuple(list(factor.scales) or usual))

    sizes = [float(diagonal((Term(1.0, term.factors),), Z).mean()) or 1 for term in terms]
    terms = tuple(
        Term(0.5 / len(terms) / size, tuple(map(with_scales, term.factors)))
        for term, size in zip(terms, sizes, strict=True)
    )
    noise = Noise(0.5 * float(weights.mean()))
    hyperprior = Hyperprior(Prior(FeatureMap(Z.shape[1]), terms, noise))
    hyperprior.vary(hyperprior.slots(noise, "level"), _LOOSE)
    for term in terms:
        hyperprior.vary(hyperprior.slots(term, "weight"), _LOOSE)
        for factor in term.factors:
            if factor.metric != "matches":
                hyperprior.vary_width(_WIDTH, factor)
            if factor.metric in _DISTANCES:
                hyperprior.vary(hyperprior.slots(factor, "scales"), _SCALE)
    return hyperprior
