"""The fitted form that every kernel model predicts through."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Protocol

import numpy as np

from mtritc._core import core
from mtritc._model.scaling import Scaling
from mtritc._model.terms import Terms, gram, gram_for_rows, has_function
from mtritc._util.caching import PicklesFields
from mtritc._util.exceptions import KernelOverflow
from mtritc._util.types import Array

if TYPE_CHECKING:
    from mtritc._model.gp.regional_fit import RegionalFit

_BATCH_CELLS = 1 << 21  # rows are taken in batches, so memory does not grow with their number
_LEAST_BATCH = 192  # rows: a tile for each of two threads


class InputTransform(Protocol):
    """Takes the user's rows to those that the kernel sees. It is a dataclass of plain arrays."""

    def apply(self, A: Array) -> Array: ...


def in_batches(
    function: Callable[[Array], Array], X: Array, shape: tuple[int, ...], width: int = 0
) -> Array:
    """`function` of the rows of X, which gives an array of `shape` for each.

    `width` is how many more numbers it may hold for each row. A row that overflows is an error.
    """
    step = max(_LEAST_BATCH, _BATCH_CELLS // max(X.shape[1], math.prod(shape), width))
    result = np.empty((len(X), *shape))
    for first in range(0, len(X), step):
        with np.errstate(over="ignore", invalid="ignore"):
            batch = function(X[first : first + step])
        finite = np.isfinite(batch).all(axis=tuple(range(1, batch.ndim)))
        if not finite.all():
            raise KernelOverflow(first + int(finite.argmin()))
        result[first : first + step] = batch
    return result


def gate_weights(gate: Array, X: Array) -> Array:
    """For each row x of X, the product over the gate's rows (a, b) of a · x + b, cut to [0, 1]."""
    return np.clip(np.einsum("ij,kj->ik", X, gate[:, :-1]) + gate[:, -1], 0, 1).prod(axis=1)


@dataclass(frozen=True, eq=False)
class Component(PicklesFields):
    """k(X, centers) · coef · structureᵀ, times `gate_weights` if it has a gate.

    With no terms, the kernel was "precomputed": X holds the kernel's values, and `centers` the
    numbers of the columns to take from it. With no structure, coef has a column for each target.
    """

    terms: Terms
    centers: Array
    coef: Array
    structure: Array | None = None
    gate: Array | None = None

    def latent(self, X: Array) -> Array:
        """k(X, centers) · coef."""
        if not self.terms:
            return X[:, self.centers[:, 0].astype(np.intp)] @ self.coef
        if self.coef.size == 0:
            return np.zeros((len(X), self.coef.shape[1]))
        if has_function(self.terms):
            compiled, rows = gram_for_rows(self.terms, self.centers, X)
            return core.Expansion(compiled, self.coef)(rows)
        return self._expansion(X)

    def __call__(self, X: Array) -> Array:
        if self.gate is None:
            return self._targets(X)
        weights = gate_weights(self.gate, X)
        inside = np.flatnonzero(weights)
        targets = self._targets(X[inside])
        result = np.zeros((len(X), targets.shape[1]))
        result[inside] = weights[inside, None] * targets
        return result

    def _targets(self, X: Array) -> Array:
        latent = self.latent(X)
        return latent if self.structure is None else core.row_products(latent, self.structure)

    @cached_property
    def _expansion(self) -> core.Expansion:
        return core.Expansion(gram(self.terms, self.centers), self.coef)


@dataclass(frozen=True, eq=False)
class FittedForm:
    """outputs.invert(Σ component(inputs.apply(X))). The intercept is `outputs.mean`."""

    inputs: InputTransform
    components: tuple[Component, ...]
    outputs: Scaling
    flat: bool = False  # predictions are a vector
    detail: "RegionalFit | None" = None  # one more part of the sum: what landmarks miss

    def predict(self, X: Array) -> Array:
        """The targets, in the user's units."""
        parts: list[Callable[[Array], Array]] = [*self.components]
        parts += [self.detail] if self.detail else []

        def targets(rows: Array) -> Array:
            return self.outputs.invert(reduce(np.add, (part(rows) for part in parts)))

        predictions = self.in_batches(targets, X, len(self.outputs.mean))
        return predictions[:, 0] if self.flat else predictions

    def in_batches(self, function: Callable[[Array], Array], X: Array, columns: int) -> Array:
        """`function` of the transformed rows of X."""
        tabulated = [len(c.centers) for c in self.components if has_function(c.terms)]
        width = max([0, *tabulated])
        return in_batches(lambda rows: function(self.inputs.apply(rows)), X, (columns,), width)
