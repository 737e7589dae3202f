"""Solves for the coefficients of a process, and predicts held-out rows from the same factors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mtritc._core import core
from mtritc._model.gp.regions import Regions
from mtritc._model.terms import Terms, gram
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
    terms: Terms, Z: Array, regions: Regions, noises: Array, Y: Array, held: HeldOut | None = None
) -> Solution:
    """`noises` is levels × rows. Y must be known on the regions' rows."""
    held = held or HeldOut(np.full(len(Z), KNOWN))
    tested, levels = held.rows, len(noises)
    gates = {region: (rows, shares) for region, rows, shares in regions.route(Z[tested])}
    coefs, total = [], np.zeros(len(tested))
    predictions = np.zeros((levels, len(tested), Y.shape[1]))
    variances = np.zeros((levels, len(tested)))
    squares, log_determinant = np.zeros((levels, Y.shape[1])), np.zeros(levels)
    for region, own in enumerate(regions.rows):
        order = np.argsort(held.sets[own], kind="stable")
        rows, sets = own[order], held.sets[own[order]]
        first, last = np.searchsorted(sets, [0, LATER])
        starts = first + np.flatnonzero(np.diff(sets[first:last], prepend=KNOWN))
        solved = core.gp.condition(
            gram(terms, Z[rows]), noises[:, rows], Y[rows], [*starts.tolist(), int(last)]
        )
        coefs.append(np.array([level.coef for level in solved])[:, np.argsort(order)])
        squares += [level.squares for level in solved]
        log_determinant += [level.log_determinant for level in solved]

        gate, inside = np.full(len(tested), _LEAST_SHARE), rows[first:last]
        if region in gates:
            gate[gates[region][0]] += gates[region][1]
        at = np.searchsorted(tested, inside)
        total[at] += gate[at]
        for level, found in enumerate(solved):
            predictions[level, at] += gate[at, None] * (Y[inside] - found.residuals)
            variances[level, at] += gate[at] * np.maximum(
                found.variances - noises[level, inside], 0
            )
    count = sum(map(len, regions.rows))
    return Solution(
        coefs,
        predictions / total[:, None],
        variances / total,
        squares / count,
        log_determinant / count,
    )
