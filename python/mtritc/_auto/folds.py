"""Which rows are held out. They must be as far from the rest as new rows will be."""

from dataclasses import dataclass

import numpy as np

from mtritc._auto import constants
from mtritc._auto.sample import Sample
from mtritc._gp.condition import KNOWN, LATER, HeldOut
from mtritc._tuning.splits import draw_splits
from mtritc._util.types import Indices


@dataclass(frozen=True, eq=False)
class Fold:
    """A member is learned on the rows `learning`, and then tested on all the others."""

    learning: Indices
    held: HeldOut


def draw_folds(sample: Sample, effort: str, seed: int) -> list[Fold]:
    """By time if there is one, and otherwise by unit."""
    rows = len(sample.X)
    if rows <= constants.SMALL_ROWS:
        count = parts = constants.FOLDS[effort]
    else:
        count = 2 if rows <= constants.MEDIUM_ROWS else 1
        parts = round(max(1 / constants.HELD_OUT_SHARE, rows / constants.MOST_HELD_OUT))
    moments = 0 if sample.time is None else len(np.unique(sample.time))
    if moments > 2:
        # Each is one more draw of the future, which the intervals need at any effort.
        count = constants.TIME_FOLDS if rows <= constants.SMALL_ROWS else count
        steps = min(moments, max(constants.TIME_STEPS, parts))
        splits = draw_splits(rows, steps - 1, sample.units, sample.time)
    else:
        splits = draw_splits(rows, min(parts, int(sample.units.max()) + 1), sample.units, seed=seed)
    return [fold_of(sample, split.test, split.train) for split in splits[:count]]


def fold_of(sample: Sample, test: Indices, known: Indices) -> Fold:
    """The rows `test` are predicted from those `known`.

    They also help to predict each other, unit by unit, as the final model's rows will. That would
    look ahead in time, and would pass a row's targets back to it through the cells that it helped
    to complete. So in those cases they are all left out at once.
    """
    sets = np.full(len(sample.X), LATER)
    sets[known] = KNOWN
    at_once = sample.time is not None or np.isnan(sample.Y).any()
    sets[test] = 0 if at_once else sample.units[test]
    return Fold(np.setdiff1d(np.arange(len(sets)), test), HeldOut(sets))
