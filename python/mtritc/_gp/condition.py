"""Solves for the coefficients of a process, and predicts held-out rows from the same factors."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from mtritc._core import core
from mtritc._model.gp.regions import Regions
from mtritc._model.terms import Terms, gram
from mtritc._util.runner import Runner
from mtritc._util.types import Array, Indices

KNOWN, LATER = -1, np.iinfo(np.intp).max
_LEAST_SHARE = 1e-9  # a row that ties with others on a cut may be gated away from its own regions


@dataclass(frozen=True, eq=False)
class HeldOut:
    """For each row, the number of its set, or else KNOWN or LATER.

    Each set is predicted from the KNOWN rows and the other sets. LATER rows are not used for that.
    """

    sets: Indices

    @property
    def rows(self) -> Indices:
        """Those in a set, in order."""
        return np.flatnonzero((self.sets != KNOWN) & (self.sets != LATER))


class Solution(NamedTuple):
    """Each array has one entry for each level of noise, along its first axis."""

    coefs: list[Array]  # for each region: levels × its rows × targets
    predictions: Array  # levels × held-out rows × targets
    variances: Array  # of those predictions' errors, less the rows' own noise
    squares: Array  # levels × targets: the mean of yᵀC⁻¹y for each row
    log_determinant: Array  # the mean for each row


def condition(
    terms: Terms,
    Z: Array,
    regions: Regions,
    noises: Array,
    Y: Array,
    held: HeldOut | None = None,
    runner: Runner | None = None,
) -> Solution:
    """`noises` is levels × rows. Y must be known on the regions' rows."""
    held = held or HeldOut(np.full(len(Z), KNOWN))
    tested, levels = held.rows, len(noises)
    gates = {region: (rows, shares) for region, rows, shares in regions.route(Z[tested])}
    coefs, total = [], np.zeros(len(tested))
    predictions = np.zeros((levels, len(tested), Y.shape[1]))
    variances = np.zeros((levels, len(tested)))
    squares, log_determinant = np.zeros((levels, Y.shape[1])), np.zeros(levels)
    parts = (_Part(Z[own], noises[:, own], Y[own], held.sets[own]) for own in regions.rows)
    solved = (runner or Runner()).map(partial(_solve, terms), parts, len(regions.rows))
    for region, (own, found) in enumerate(zip(regions.rows, solved, strict=True)):
        coefs += found.coefs
        squares += found.squares
        log_determinant += found.log_determinant

        gate = np.full(len(tested), _LEAST_SHARE)
        if region in gates:
            gate[gates[region][0]] += gates[region][1]
        at = np.searchsorted(tested, own[HeldOut(held.sets[own]).rows])
        total[at] += gate[at]
        predictions[:, at] += gate[at, None] * found.predictions
        variances[:, at] += gate[at] * found.variances
    count = sum(map(len, regions.rows))
    return Solution(
        coefs,
        predictions / total[:, None],
        variances / total,
        squares / count,
        log_determinant / count,
    )


class _Part(NamedTuple):
    """One region's rows."""

    Z: Array
    noises: Array
    Y: Array
    sets: Indices


def _solve(terms: Terms, part: _Part) -> Solution:
    """Its `squares` and `log_determinant` are sums over the rows."""
    order = np.argsort(part.sets, kind="stable")
    sets, noises, Y = part.sets[order], part.noises[:, order], part.Y[order]
    first, last = np.searchsorted(sets, [0, LATER])
    starts = first + np.flatnonzero(np.diff(sets[first:last], prepend=KNOWN))
    levels = core.gp.condition(gram(terms, part.Z[order]), noises, Y, [*starts.tolist(), int(last)])
    coef, residuals, variances, squares, log_determinant = (
        np.array([getattr(level, name) for level in levels])
        for name in ("coef", "residuals", "variances", "squares", "log_determinant")
    )
    held = np.argsort(order[first:last])
    return Solution(
        [coef[:, np.argsort(order)]],
        (Y[first:last] - residuals)[:, held],
        np.maximum(variances - noises[:, first:last], 0)[:, held],
        squares,
        log_determinant,
    )
