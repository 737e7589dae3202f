"""The mean of a process on many rows: landmarks under regions, in time linear in the rows."""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtritc._core import core
from mtritc._gp.condition import KNOWN, HeldOut
from mtritc._gp.detail import Plan, fit_detail
from mtritc._model.gp.prior import Prior
from mtritc._model.gp.regional_fit import RegionalFit
from mtritc._model.gp.regions import Regions
from mtritc._model.terms import gram, gram_for_rows
from mtritc._solve.path import Options, Penalty, Sums, add_sums, draw_landmarks
from mtritc._util.runner import Runner
from mtritc._util.types import Array, Indices

_LANDMARKS = 1000
_ROWS_A_LANDMARK = 250  # at most. More would take under 0.2% off the error.
_CHUNK_ROWS = 16_000  # enough to hide the landmarks' own m³
_LEAST_RIDGE = 1e-7  # of the kernel's diagonal
_SUMS, _RESIDUALS, _REGIONS = 0.3, 0.15, 0.55  # about their shares of the time


class LargeFit(NamedTuple):
    """The mean is k(z, landmarks) · coef, plus the detail."""

    coef: Array
    detail: RegionalFit | None
    predictions: Array  # of the held-out rows


def landmarks_among(rows: Indices, seed: int) -> Indices:
    """Some of `rows`, in order."""
    return rows[draw_landmarks(len(rows), Options(seed=seed, n_landmarks=_LANDMARKS))]


def fit_large(
    prior: Prior,
    landmarks: Array,
    X: Array,
    Y: Array,
    weights: Array,
    plan: Plan,
    held: HeldOut | None = None,
) -> LargeFit:
    """`landmarks` and X are rows before the feature map.

    The held-out rows are predicted through a second fit on the landmarks, which has not seen them.
    """
    held = held or HeldOut(np.full(len(X), KNOWN))
    centers, known = prior.feature_map.apply(landmarks), held.sets == KNOWN
    chances = np.random.default_rng(plan.seed).random(len(X))
    summed = chances < _ROWS_A_LANDMARK * len(centers) / len(X)
    stages = [np.flatnonzero(summed & rows) for rows in (known, ~known) if (summed & rows).any()]
    coefs = _on_landmarks(prior, centers, X, Y, weights, stages, plan.runner.part(_SUMS))

    every = Regions.whole(np.arange(len(landmarks)))
    broad = RegionalFit(prior.feature_map, prior.terms, landmarks, every, (np.hstack(coefs),))
    chunks = _chunks(X)
    fits = np.vstack(list(plan.runner.part(_RESIDUALS).map(broad, chunks, len(chunks))))
    residuals = [Y - fit for fit in np.hsplit(fits, len(coefs))]
    rest = plan._replace(runner=plan.runner.part(_REGIONS))
    detail = fit_detail(prior, X, residuals, weights, rest, held)
    return LargeFit(coefs[-1], detail.fit, fits[held.rows, : Y.shape[1]] + detail.predictions)


def _on_landmarks(
    prior: Prior,
    centers: Array,
    X: Array,
    Y: Array,
    weights: Array,
    stages: Sequence[Indices],
    runner: Runner,
) -> list[Array]:
    """Nyström's coefficients for the rows of the first stage, then for the first two, and so on."""
    kernel = gram(prior.terms, centers)
    factor = core.landmark_factor(kernel)
    least = _LEAST_RIDGE * kernel.diagonal().mean() * weights.mean()
    ridge = core.Penalty(*Penalty(max(float(np.median(prior.noise(centers))), least)))
    chunks = list(map(_chunks, stages))
    parts = ((X[rows], Y[rows], weights[rows]) for stage in chunks for rows in stage)
    sums = runner.map(partial(_sums, prior, centers, factor), parts, sum(map(len, chunks)))
    so_far: list[Sums] = []
    coefs, options = [], Options().compiled("nystrom", *Y.shape)
    for stage in chunks:
        so_far = [reduce(add_sums, chain(so_far, islice(sums, len(stage))))]
        (fit,) = core.fit_sums(kernel, factor, so_far[0], [ridge], options)
        coefs.append(core.row_products(fit.B, fit.U))
    return coefs


def _chunks(A: NDArray[Any]) -> list[NDArray[Any]]:
    return np.array_split(A, -(-len(A) // _CHUNK_ROWS))


def _sums(prior: Prior, centers: Array, factor: Any, part: tuple[Array, Array, Array]) -> Sums:
    X, Y, weights = part
    graph = core.Graph(np.empty((len(X), 0), np.intp))
    loss = core.LossOperator(weights, graph, 0.0, Y, core.TargetGraph.shifted, 0.0)
    kernel, rows = gram_for_rows(prior.terms, centers, prior.feature_map.apply(X))
    return core.partition_sums(kernel, factor, rows, loss, Y)
