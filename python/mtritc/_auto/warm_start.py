"""What one fit leaves for the next, on more rows."""

from dataclasses import dataclass, replace

import numpy as np

from mtritc._auto import constants
from mtritc._auto.folds import fold_of
from mtritc._auto.members import Recipe
from mtritc._auto.race import Standing
from mtritc._auto.trials import Bench, Entrant
from mtritc._util.types import Array, Indices

_NO_FOLD = -1


@dataclass(frozen=True, eq=False)
class Lessons:
    """The members that won, with θ on each fold, and the fold that each row was held out in."""

    shape: tuple[object, ...]  # all that θ's meaning depends on
    members: tuple[tuple[str, Indices | None, list[Array]], ...]  # None stands for all the targets
    keys: Indices  # the rows' fingerprints, in order
    folds: Indices
    raced: int  # how many rows there were when the members were chosen

    @classmethod
    def of(
        cls, bench: Bench, recipes: list[Recipe], standings: list[Standing], raced: int
    ) -> "Lessons":
        """From a finished fit."""
        sample = bench.setting.sample
        members = tuple(
            (
                entrant.recipe.name,
                None if len(entrant.columns) == len(sample.varying) else entrant.columns,
                [trial.learned.theta for trial in entrant.trials],
            )
            for entrant in (standing.entrant for standing in standings)
        )
        order = np.argsort(sample.keys)
        return cls(
            _shape(bench, recipes), members, sample.keys[order], _fold_numbers(bench)[order], raced
        )

    def suits(self, bench: Bench, recipes: list[Recipe]) -> bool:
        """Whether the table is of the same kind, and has not outgrown the choice of members."""
        sample = bench.setting.sample
        apart = sample.directions is not None and any(c is not None for _, c, _ in self.members)
        grown = len(sample.X) > constants.MOST_GROWTH * self.raced
        return bool(self.members) and self.shape == _shape(bench, recipes) and not (grown or apart)

    def warm(self, bench: Bench) -> Bench:
        """The bench with fewer steps, and with the old rows in their old folds.

        So no kernel is tested on a row that it has learned from.
        """
        sample = bench.setting.sample
        at = np.minimum(np.searchsorted(self.keys, sample.keys), len(self.keys) - 1)
        old = self.keys[at] == sample.keys
        warmth = float(np.clip(constants.MOST_GROWTH * (1 - old.mean()), constants.LEAST_WARMTH, 1))
        by_unit = np.empty(sample.units.max() + 1, np.intp)
        by_unit[sample.units] = _fold_numbers(bench)
        by_unit[sample.units[old]] = self.folds[at[old]]
        inside = [by_unit[sample.units] == number for number in range(len(bench.folds))]
        if sample.time is not None or not all(0 < rows.mean() < 1 for rows in inside):
            return replace(bench, warmth=warmth)
        folds = [fold_of(sample, np.flatnonzero(rows), np.flatnonzero(~rows)) for rows in inside]
        return replace(bench, folds=folds, warmth=warmth)

    def entrants(self, bench: Bench, recipes: list[Recipe]) -> list[Entrant]:
        """The same members, each to start where it ended."""
        by_name, every = {recipe.name: recipe for recipe in recipes}, bench.setting.sample.varying
        return [
            Entrant(by_name[name], every if columns is None else columns, earlier=thetas)
            for name, columns, thetas in self.members
        ]


def _fold_numbers(bench: Bench) -> Indices:
    numbers = np.full(len(bench.setting.sample.X), _NO_FOLD)
    for number, fold in enumerate(bench.folds):
        numbers[fold.held.rows] = number
    return numbers


def _shape(bench: Bench, recipes: list[Recipe]) -> tuple[object, ...]:
    sample, features = bench.setting.sample, bench.setting.sample.features
    columns = [A.tolist() for A in (features.sources, features.flagged, features.coded)]
    targets = len(sample.outputs.mean), sample.directions is None and sample.varying.tolist()
    rows = sample.has_groups, sample.replicated, len(bench.folds)
    return columns, features.views, targets, rows, [recipe.name for recipe in recipes]
