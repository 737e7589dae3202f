"""The fitted form that every kernel model predicts through."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Protocol

import numpy as np

from mtritc._core import core
from mtritc._model.scaling import Scaling
from mtritc._model.terms import Terms, gram, gram_for_rows, has_function
from mtritc._util.exceptions import KernelOverflow
from mtritc._util.types import Array

_BATCH_CELLS = 1 << 21  # rows are taken in batches, so memory does not grow with their number


class InputTransform(Protocol):
    """Takes the user's rows to those that the kernel sees. It is a dataclass of plain arrays."""

    def apply(self, A: Array) -> Array: ...


def gate_weights(gate: Array, X: Array) -> Array:
    """For each row x of X, the product over the gate's rows (a, b) of a · x + b, cut to [0, 1]."""
    return np.clip(np.einsum("ij,kj->ik", X, gate[:, :-1]) + gate[:, -1], 0, 1).prod(axis=1)


@dataclass(frozen=True, eq=False)
class Component:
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

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_expansion"}


@dataclass(frozen=True, eq=False)
class FittedForm:
    """outputs.invert(Σ component(inputs.apply(X))). The intercept is `outputs.mean`."""

    inputs: InputTransform
    components: tuple[Component, ...]
    outputs: Scaling
    flat: bool = False  # predictions are a vector

    def predict(self, X: Array) -> Array:
        """The targets, in the user's units."""

        def targets(rows: Array) -> Array:
            return self.outputs.invert(reduce(np.add, (part(rows) for part in self.components)))

        predictions = self.in_batches(targets, X, len(self.outputs.mean))
        return predictions[:, 0] if self.flat else predictions

    def in_batches(self, function: Callable[[Array], Array], X: Array, columns: int) -> Array:
        """`function` of the transformed rows of X."""
        tabulated = [len(c.centers) for c in self.components if has_function(c.terms)]
        step = max(192, _BATCH_CELLS // max(X.shape[1], columns, *tabulated))
        result = np.empty((len(X), columns))
        for first in range(0, len(X), step):
            with np.errstate(over="ignore", invalid="ignore"):
                batch = function(self.inputs.apply(X[first : first + step]))
            for row in np.flatnonzero(~np.isfinite(batch).all(axis=1))[:1]:
                raise KernelOverflow(first + row)
            result[first : first + step] = batch
        return result
