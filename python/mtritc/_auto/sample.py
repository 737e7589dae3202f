"""The rows and the targets that the members are fitted to."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mtritc._auto import constants
from mtritc._gp.cutting import some_blocks
from mtritc._gp.directions import principal_directions, related_families
from mtritc._model.auto.features import Features
from mtritc._model.auto.normal import Normal
from mtritc._model.auto.repeats import fingerprints
from mtritc._model.gp.form import Directions
from mtritc._model.scaling import Scaling
from mtritc._solve.distinct import distinct_rows
from mtritc._solve.replicates import replicate_groups
from mtritc._util.types import Array, Indices


@dataclass(frozen=True, eq=False)
class Table:
    """The user's rows that have a weight and a known target. `cells` is from `Schema.read`."""

    cells: Array
    Y: Array
    weights: Array
    groups: Indices | None
    time: Array | None
    flat: bool  # y was a vector


@dataclass(frozen=True, eq=False)
class Sample:
    """A table, with the repeats of a row merged into one. A unit's rows are not independent."""

    features: Features
    X: Array  # with each row's unit as its group
    weights: Array  # their mean is 1
    units: Indices
    time: Array | None
    keys: Indices  # a fingerprint of each row's cells
    merged_into: Indices  # for each of the table's rows

    outputs: Scaling
    directions: Directions | None
    Y: Array  # the latent variables, which are the standardised targets unless those are many
    varying: Indices  # those of them that are not constant
    families: Indices  # for each. Different families are unrelated.

    @classmethod
    def of(cls, table: Table, features: Features) -> "Sample":
        """Finds the table's units, and standardises its targets."""
        X = features.apply(table.cells)
        units = _units(X[:, : features.group], table)
        keys = [X, units, *([] if table.time is None else [table.time])]
        first, merged_into = distinct_rows(np.column_stack(keys))
        first, merged_into = np.sort(first), np.argsort(np.argsort(first))[merged_into]
        X, units = X[first], np.unique(units[first], return_inverse=True)[1]
        X[:, features.group] = units
        weights = np.bincount(merged_into, table.weights) / np.bincount(merged_into)
        weights /= weights.mean()

        means = group_means(table.Y, merged_into, table.weights)
        outputs = Scaling.standard(means, weights)
        Y, directions, families = _latent(outputs.apply(means))
        varying = np.flatnonzero(np.nan_to_num(Y).any(axis=0))
        time = None if table.time is None else table.time[first]
        return cls(
            features,
            X,
            weights,
            units,
            time,
            fingerprints(table.cells[first]),
            merged_into,
            outputs,
            directions,
            Y,
            varying,
            families,
        )

    def select(self, rows: Indices) -> "Sample":
        """Some of the rows, which stand for themselves alone."""
        return replace(
            self,
            X=self.X[rows],
            weights=self.weights[rows],
            units=np.unique(self.units[rows], return_inverse=True)[1],
            time=None if self.time is None else self.time[rows],
            keys=self.keys[rows],
            merged_into=np.arange(len(rows)),
            Y=self.Y[rows],
        )

    @cached_property
    def replicated(self) -> bool:
        """Whether the units are samples whose rows have next to the same targets.

        Their rows must not meet in a likelihood. It would take the differences between their
        features for proof that those features do not matter.
        """
        freedom = len(self.units) - self.units.max() - 1
        if freedom == 0 or self.units.max() < constants.LEAST_REPLICATED:
            return False
        Y = self.Y[:, self.varying]
        within = (
            np.nansum((Y - group_means(Y, self.units, self.weights)[self.units]) ** 2) / freedom
        )
        return bool(within < constants.REPLICATE_SCATTER * np.nansum(Y**2) / len(Y))

    @property
    def has_groups(self) -> bool:
        """Whether some unit has several rows."""
        return bool(self.units.max() + 1 < len(self.units))


def group_means(Y: Array, groups: Indices, weights: Array) -> Array:
    """The weighted mean of each group's known cells, or NaN. Equal values keep every bit."""
    order = np.argsort(groups, kind="stable")
    starts = np.searchsorted(groups[order], np.arange(groups.max() + 1))
    known = ~np.isnan(Y[order]) * weights[order, None]
    base, totals = np.fmax.reduceat(Y[order], starts), np.add.reduceat(known, starts)
    sums = np.add.reduceat(known * np.nan_to_num(Y[order] - base[groups[order]]), starts)
    return base + sums / np.where(totals > 0, totals, 1)


def _units(X: Array, table: Table) -> Indices:
    """The user's groups, or else the replicates that the rows themselves show."""
    if table.groups is not None and table.groups.min() < table.groups.max():
        return table.groups
    every = np.arange(len(X))
    if len(X) > constants.WHOLE_ROWS:  # replicates lie together, so some blocks would show them
        size, count = constants.SCREENED_BLOCKS
        rows = np.concatenate(some_blocks(X, every, size, count, np.random.default_rng(0)))
        if replicate_groups(X[rows], table.Y[rows]).max() > constants.NEARLY_ALL * len(rows):
            return every
    units = replicate_groups(X, table.Y)
    return units if units.max() > 0 else every


def _latent(Y: Array) -> tuple[Array, Directions | None, Indices]:
    if Y.shape[1] <= constants.MOST_PLAIN_TARGETS or not np.nan_to_num(Y).any():
        return Y, None, related_families(np.nan_to_num(Y))
    if np.isnan(Y).any():  # so many targets tell each other, and no other row is drawn on
        Y = Normal.learn(Y)[0].fill(Y)
    directions, latent, families = principal_directions(Y, related_families(Y))
    size = np.sqrt(np.mean(latent[:, : constants.MOST_LEARNED_TARGETS] ** 2))
    return latent / size, Directions(directions.loadings * size, directions.leftover), families
