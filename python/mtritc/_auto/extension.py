"""A large table: the members are chosen on some of its rows, and then extended to all."""

from dataclasses import replace

import numpy as np

from mtritc._auto import constants
from mtritc._auto.race import Standing, weigh
from mtritc._auto.sample import Sample
from mtritc._auto.trials import Bench
from mtritc._gp.condition import KNOWN, LATER, HeldOut
from mtritc._util.types import Indices


def raced_rows(sample: Sample, effort: str, seed: int) -> Indices:
    """Random ones, in order. Where the units are many, they are whole."""
    rows, count = np.arange(len(sample.X)), constants.RACED_ROWS[effort]
    if len(rows) <= constants.WHOLE_ROWS:
        return rows
    drawn = (sample.units.max() + 1) * count / len(rows)
    units = sample.units if drawn >= constants.LEAST_DRAWN_UNITS else rows
    keys = np.random.default_rng(seed).random(units.max() + 1)[units]
    return np.sort(np.argpartition(keys, count)[:count])


def extend(
    bench: Bench, standings: list[Standing], whole: Sample, raced: Indices
) -> list[Standing]:
    """Fits each member's mean to all the rows, and weighs them again on the same held-out ones.

    Their variances stay those of the raced rows, which the intervals' calibration allows for.
    """
    (fold,) = bench.folds
    held = _held_out(fold.held, whole, raced)
    bench.runner.progress.start(f"fitting all {len(whole.X):,} rows", len(standings))
    entrants = [
        replace(e, trials=[bench.on_landmarks(e.trials[0], e.columns, whole, held, bench.runner)])
        for e in (standing.entrant for standing in standings)
    ]
    return weigh(bench, entrants)


def _held_out(held: HeldOut, whole: Sample, raced: Indices) -> HeldOut:
    """The same rows. Others of their units, or of their time, must not help to predict them."""
    tested = raced[held.rows]
    if whole.time is None:
        hidden = np.isin(whole.units, whole.units[tested])
    else:
        hidden = whole.time > whole.time[raced[held.sets == KNOWN]].max()
    sets = np.where(hidden, LATER, KNOWN)
    sets[raced] = held.sets
    return HeldOut(sets)
