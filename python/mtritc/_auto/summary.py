"""What a fitted AutoMTR has learned, in a form that a person can read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtritc._auto.family import LearnedKernel
from mtritc._auto.member import Member
from mtritc._auto.search import Blend
from mtritc._model.form import Component
from mtritc._model.ranks import Views
from mtritc._model.terms import evaluate
from mtritc._util.types import Array


@dataclass(frozen=True, eq=False)
class Summary:
    """The plain arrays behind AutoMTR's tables."""

    importances: Array  # for each column of the user's table
    kernels: tuple[str, ...]
    term_names: tuple[str, ...]
    term_shares: Array
    blend: Array  # targets × kernels × penalties
    structure: Array  # targets × latent variables

    @classmethod
    def of(
        cls,
        members: Sequence[Member],
        blend: Blend,
        views: Views,
        sample: Array,
        embed: Array,
    ) -> "Summary":
        """`sample` is some rows in random order, and `embed` takes the fitted targets to all."""
        shares = blend.weights.sum(axis=(1, 2)).mean(axis=1)
        kernels = list(zip(shares, (member.kernel for member in members), strict=True))
        effects = np.sum(
            [share * _feature_shares(kernel, sample) for share, kernel in kernels], axis=0
        )
        return cls(
            _importances(blend.components, views, sample[:100], effects),
            tuple(member.name for member in members),
            tuple(f"{m.name} {part.name}" for m in members for part in m.kernel.parts),
            np.concatenate([share * _term_shares(kernel, sample) for share, kernel in kernels]),
            np.einsum("kpsq,qt->tkp", blend.weights, embed),
            np.einsum("qk,qt->tk", blend.structure, embed),
        )


def _importances(
    fitted: Sequence[Component], views: Views, sample: Array, expected: Array
) -> Array:
    """How far the predictions move when a column of the table is taken from another row.

    Where measuring every column would cost more than the fit, those from which the kernels expect
    the least keep that expectation, rescaled like the others.
    """
    shares = np.bincount(views.sources(), expected, len(views.encoder.schema.columns))
    affordable = max(20, int(4e9 / (len(sample) * sum(part.centers.size for part in fitted))))
    measured = np.argsort(-shares, kind="stable")[:affordable]
    sources, others = np.tile(views.sources(), 2), np.roll(sample, 1, axis=0)

    def predict(X: Array) -> Array:
        return np.sum([part(X) for part in fitted], axis=0)

    usual = predict(sample)
    moves = [
        np.mean((predict(np.where(sources == j, others, sample)) - usual) ** 2) for j in measured
    ]
    shares[measured] = _fractions(np.array(moves)) * shares[measured].sum()
    return _fractions(shares)


def _feature_shares(kernel: LearnedKernel, sample: Array) -> Array:
    """How far the kernel expects a target to move when one feature is taken from another row."""
    gaps = np.abs(sample - np.roll(sample, 1, axis=0))
    effects = np.zeros(kernel.relevances.shape[1])
    for term, relevances in zip(kernel.terms(), kernel.relevances, strict=True):
        (factor,) = term.factors
        metric = relevances * gaps[:, factor.features] ** (1 if factor.metric == "manhattan" else 2)
        # Every profile of a distance is near 1 − exp(−metric), and equal to it at both ends.
        change = metric / 2 if factor.metric == "dot" else -np.expm1(-metric)
        effects += term.weight * change.mean(axis=0)
    return _fractions(effects)


def _term_shares(kernel: LearnedKernel, sample: Array) -> Array:
    """Each term's part of the variance over the rows."""
    matrices = (evaluate((term,), sample) for term in kernel.terms())
    return _fractions(np.array([max(K.diagonal().mean() - K.mean(), 0) for K in matrices]))


def _fractions(values: NDArray[Any]) -> Array:
    return values / (values.sum() or 1)
