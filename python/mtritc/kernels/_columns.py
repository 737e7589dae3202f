"""The data that a kernel is settled against."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from numbers import Integral
from typing import TypeAlias

import numpy as np

from mtritc._model.scaling import Scaling
from mtritc._util.types import Array

Features: TypeAlias = Sequence[int | str] | int | str | None


def column_indices(features: Features, count: int, names: Sequence[str] | None) -> tuple[int, ...]:
    """The positions of `features`, given by index or by name, among `count` columns."""
    known = [] if names is None else list(names)

    def position(feature: object) -> int:
        if isinstance(feature, str):
            if feature not in known:
                hint = "X has no such column" if known else "only a DataFrame has column names"
                raise ValueError(f"A kernel asks for the feature {feature!r}, but {hint}.")
            return known.index(feature)
        if isinstance(feature, bool) or not isinstance(feature, Integral):
            raise ValueError(f"A kernel's features are column indices or names, not {feature!r}.")
        if not -count <= int(feature) < count:
            raise ValueError(f"A kernel asks for feature {feature}, but X has {count} columns.")
        return int(feature) % count

    listed = np.atleast_1d(np.asarray(features, dtype=object)).tolist()
    if not listed:
        raise ValueError("A kernel's features must not be empty. None means all of them.")
    return tuple(position(feature) for feature in listed)


@dataclass(frozen=True, eq=False)
class Columns:
    """The training rows, their weights and their column names. `reserved` are not features."""

    X: Array
    weights: Array | None = None
    names: Sequence[str] | None = None
    reserved: frozenset[int] = frozenset()
    spread: Array | None = None  # the deviations, if they are known already, or X is only a sample

    def select(self, features: Features) -> tuple[int, ...]:
        """The positions of `features`, where None means all that are not reserved."""
        if features is None:
            return tuple(filterfalse(self.reserved.__contains__, range(self.X.shape[1])))
        return column_indices(features, self.X.shape[1], self.names)

    @cached_property
    def deviations(self) -> Array:
        """The standard deviation of each column."""
        if self.spread is not None:
            return self.spread
        weights = np.ones(len(self.X)) if self.weights is None else self.weights
        return Scaling.standard(self.X, weights).scale
