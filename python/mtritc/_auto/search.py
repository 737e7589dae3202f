"""AutoMTR's recipe, from standardised rows to kernels with coefficients."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from mtritc._auto.blend import bagged_choice, blend_pair, resample
from mtritc._auto.family import LAPLACIAN, LINEAR, MATERN32, MATERN52, RBF, Family, Part
from mtritc._auto.member import PENALTIES, STRENGTHS, Member, Method
from mtritc._auto.process import Blocks, second_moments, unit_columns
from mtritc._model.form import Component
from mtritc._util.types import Array, Indices

_ROUGH = (MATERN32, LAPLACIAN, LINEAR._replace(selective=False))
_SMOOTH = (MATERN52, RBF, LINEAR)
_LEARNING_ROWS = 4800
# Each graph needs a basis of its own and gains little, so large problems go without.
_GRAPH_ROWS, _GRAPH_TARGETS = 2500, 32
_HELD_OUT_ROWS = 1100
# Exact fits take time in N². Past this, the rough kernel, whose detail is local, is fitted region
# by region, and the smooth one, which has few directions, on landmarks.
_EXACT_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Blend:
    """The chosen combination of fits."""

    weights: Array  # members × PENALTIES × STRENGTHS × targets; a target's weights sum to 1
    components: tuple[Component, ...]
    residuals: Array  # of the rows `Search.held_out`
    structure: Array  # U of the MTR-ITC fit with the least held-out error
    solver: str


class Search:
    """Learns the kernels, and cross-validates every candidate on them.

    The rough kernel is learned on the targets' normal scores, so that no outlier steers it. The
    smooth one is learned on the targets as they are, but trusts each row only as far as the rough
    one could predict it. X is from `Views.apply`, and Y is standardised, with NaN where unknown.
    """

    def __init__(
        self, X: Array, Y: Array, steps: int, seed: int, advance: Callable[[int], object]
    ) -> None:
        self._Y, self._advance = Y, advance
        order = np.random.default_rng(seed).permutation(len(X))
        informative = order[~np.isnan(Y[order]).all(axis=1)]
        sample = np.sort(informative[-_LEARNING_ROWS:])

        def member(
            name: str,
            parts: tuple[Part, ...],
            targets: Array,
            spread: Array,
            temper: float,
            large: Method,
        ) -> Member:
            blocks = Blocks(X[sample], targets[sample], spread[sample])
            kernel = blocks.learn(Family(parts, X), temper, steps, advance)
            method = large if len(X) > _EXACT_ROWS else "exact"
            return Member(name, kernel, Blocks(X, Y, spread), method, seed)

        rough = member("rough", _ROUGH, _normal_scores(Y), np.ones(len(X)), 1.0, "regions")
        noise = _row_noise(rough.residuals)
        smooth = member("smooth", _SMOOTH, Y, noise, _independence(Y), "landmarks")
        self.members = (rough, smooth)

        self._tried = np.ones((len(PENALTIES), len(STRENGTHS)), bool)
        self._tried[2:] = len(X) <= _GRAPH_ROWS and Y.shape[1] <= _GRAPH_TARGETS
        folds = _folds(informative)
        self.held_out = np.concatenate(folds)
        splits = [(np.setdiff1d(order, test), test) for test in folds]
        # These weights make an outlying row count by the size of its error, not by its square.
        self._resamples = resample(noise[self.held_out] ** -0.5, seed)
        self._predictions = [
            np.concatenate([m.validate(*split, self._tried, advance) for split in splits], axis=2)
            for m in self.members
        ]

    def blend(self, penalties: Collection[str] = PENALTIES) -> Blend:
        """Weighs the candidates with these penalties, and fits them on all the rows."""
        Y = self._Y[self.held_out]
        allowed = self._tried & np.isin(PENALTIES, list(penalties))[:, None]
        weights = np.zeros((2, *allowed.shape, Y.shape[1]))
        for chosen, predictions in zip(weights, self._predictions, strict=True):
            chosen[allowed] = bagged_choice(predictions[allowed], Y, self._resamples)
        first, second = (
            np.einsum("psq,psiq->iq", *pair)
            for pair in zip(weights, self._predictions, strict=True)
        )
        share = blend_pair(first, second, Y, self._resamples)
        weights *= np.array([share, 1 - share])[:, None, None, :]

        errors = np.array([np.nansum((p[1] - Y) ** 2, axis=(1, 2)) for p in self._predictions])
        best, strength = divmod(int(errors.argmin()), len(STRENGTHS))
        parts = [
            member.refit(chosen, (1, strength) if number == best else None, self._advance)
            for number, (member, chosen) in enumerate(zip(self.members, weights, strict=True))
        ]
        components = tuple(component for part in parts for component in part.components)
        residuals = Y - second - share * (first - second)
        _, structure, solver = parts[best]
        assert structure is not None
        return Blend(weights, components, residuals, structure, solver)


def _normal_scores(Y: Array) -> Array:
    """Each known cell's rank in its column, as a quantile of the normal distribution."""
    ranks = rankdata(Y, axis=0, nan_policy="omit")
    scores = ndtri(ranks / (np.count_nonzero(~np.isnan(Y), axis=0) + 1))
    return unit_columns(scores - np.nanmean(scores, axis=0))


def _row_noise(residuals: Array) -> Array:
    """Each row's noise variance, relative to the mean: halfway to its own squared residual."""
    squares = unit_columns(residuals) ** 2
    known = np.count_nonzero(~np.isnan(squares), axis=1)
    return (1 + np.where(known > 0, np.nansum(squares, axis=1) / np.maximum(known, 1), 1)) / 2


def _independence(Y: Array) -> float:
    """The effective number of targets over their count: 1 if uncorrelated, and 1/Q if all equal."""
    return Y.shape[1] / max(float(np.sum(second_moments(Y) ** 2)), Y.shape[1])


def _folds(order: Indices) -> list[Indices]:
    """The rows to hold out in turn: all of a small table, and enough of a large one."""
    rows = len(order)
    size = min(rows / 10 if rows <= 400 else rows / 5, max(600, rows / 8), 2000)
    folds = np.array_split(order, min(rows, round(rows / size)))
    return folds[: -(-_HELD_OUT_ROWS // len(folds[-1]))]
