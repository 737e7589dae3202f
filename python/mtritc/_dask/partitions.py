"""Checked training data that stays on the workers, and passes over it."""

# mypy: allow-untyped-calls

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from dask.base import compute
from dask.delayed import delayed
from sklearn.base import BaseEstimator

from mtritc._dask.collections import blocks, blocks_beside, check_features, header
from mtritc._dask.workers import large_tasks
from mtritc._frames.names import column_label, column_names
from mtritc._frames.validation import Data, check_fit_data
from mtritc._model.scaling import Scaling
from mtritc._solve.path import add_sums
from mtritc._util.dask import is_dask
from mtritc._util.types import Array, Indices

_FAN_IN = 4  # how many results one task adds up, and so holds at once


class Block(NamedTuple):
    """One partition's X, y and sample_weight."""

    number: int
    X: Any
    y: Any
    weights: Any
    survey: "Survey | None" = None  # from the first pass

    def read(self) -> Data | None:
        """The rows with a positive weight, checked, or None if there are none."""
        try:
            if len(self.X) != len(self.y):
                raise ValueError(f"X has {len(self.X)} rows, but y has {len(self.y)}.")
            if len(self.X) == 0 or not (self.weights is None or np.any(np.asarray(self.weights))):
                return None
            data = check_fit_data(
                BaseEstimator(), self.X, self.y, self.weights, missing_targets=True
            )
            for row, target in np.argwhere(np.isnan(data.Y))[:1]:
                raise ValueError(
                    f"y has NaN in {column_label(target, data.target_names)}, row {row}, and a fit "
                    "on Dask cannot learn around missing targets. Drop or fill those rows."
                )
        except ValueError as error:
            raise ValueError(f"In partition {self.number}: {error}") from None
        return data if data.weights.all() else data.rows(np.flatnonzero(data.weights))


class Survey(NamedTuple):
    """A partition's row count, and two rows with the same weight, means and deviations as it."""

    rows: int
    weight: float
    X: Array
    Y: Array

    def matches(self, other: "Survey") -> bool:
        """Whether the other is of the same rows, in any order."""
        pairs = (self.X, other.X), (self.Y, other.Y)
        close = all((np.abs(a - b) <= 1e-9 * np.abs(a).max(axis=0)).all() for a, b in pairs)
        return close and self.rows == other.rows


def _survey(data: Data) -> Survey:
    x, y = (Scaling.standard(A, data.weights) for A in (data.X, data.Y))
    sides = np.array([[-1.0], [1.0]])
    return Survey(len(data.X), data.weights.sum(), x.invert(sides), y.invert(sides))


def _visit(block: Block, function: Callable[..., Any], *arguments: Any) -> Any:
    data = block.read()
    if block.survey and not (data and block.survey.matches(_survey(data))):
        raise ValueError(
            f"Partition {block.number} came out differently when it was computed again. Seed "
            "whatever is random in it, or call persist() first."
        )
    return None if data is None else function(data, *arguments)


def _tasks(parts: Sequence[Block], function: Any, *each: Sequence[Any]) -> list[Any]:
    return [
        delayed(_visit)(part, function, *rest) for part, *rest in zip(parts, *each, strict=True)
    ]


def _compute(tasks: Sequence[Any]) -> Sequence[Any]:
    with large_tasks():
        return compute(*tasks)


@dataclass(frozen=True, eq=False)
class Partitions:
    """The partitions that have rows. Each pass reads them anew, and keeps none."""

    parts: Sequence[Block]
    feature_names: Sequence[str] | None
    target_names: Sequence[str] | None
    flat: bool

    @classmethod
    def read(cls, estimator: BaseEstimator, X: Any, y: Any, sample_weight: Any) -> "Partitions":
        """Checks every row in one pass, and records the features on `estimator`."""
        if not is_dask(X):
            raise TypeError("y or sample_weight is a Dask collection, so X must be one too.")
        if y is None or np.ndim(targets := header(y, "y")) > 2:
            raise ValueError("y must be a vector or a matrix of targets.")
        features = check_features(estimator, X, reset=True)
        beside = blocks_beside(X, y, "y"), blocks_beside(X, sample_weight, "sample_weight")
        parts = [Block(n, *three) for n, three in enumerate(zip(blocks(X), *beside, strict=True))]
        surveys = _compute(_tasks(parts, _survey))
        parts = [part._replace(survey=survey) for part, survey in zip(parts, surveys, strict=True)]
        whole = cls(parts, column_names(features), column_names(targets), targets.ndim == 1)
        return whole.select(np.arange(len(parts)))

    def select(self, numbers: Indices) -> "Partitions":
        """Those with these numbers, in their own order."""
        wanted = set(numbers.tolist())
        kept = [part for part in self.parts if part.survey and part.number in wanted]
        if not kept:
            raise ValueError(f"No row has a positive weight in the partitions {numbers}.")
        return replace(self, parts=kept)

    @property
    def surveys(self) -> list[Survey]:
        """One for each partition."""
        return [part.survey for part in self.parts if part.survey]

    @property
    def weight(self) -> float:
        """The sum of all the rows' weights."""
        return float(sum(survey.weight for survey in self.surveys))

    def moments(self) -> tuple[Scaling, Scaling]:
        """The weighted means and deviations of X and of Y, over all the rows."""
        _, weights, X, Y = zip(*self.surveys, strict=True)
        x, y = (Scaling.standard(np.vstack(A), np.repeat(weights, 2)) for A in (X, Y))
        return x, y

    def map(self, function: Callable[..., Any], *each: Sequence[Any]) -> Sequence[Any]:
        """`function` of each partition's Data, and of its item in each list."""
        return _compute(_tasks(self.parts, function, *each))

    def sum(self, function: Callable[[Data], Sequence[Any]]) -> Any:
        """The sum of the tuples that `function` gives, in an order that no worker can change."""
        level = _tasks(self.parts, delayed(function, traverse=False))  # large, so stored once
        while len(level) > 1:
            starts = range(0, len(level), _FAN_IN)
            level = [delayed(add_sums)(*level[i : i + _FAN_IN]) for i in starts]
        return _compute(level)[0]
