"""A kernel as plain data, with every width and column settled: what the compiled core evaluates."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from mtritc._isa import core
from mtritc._types import Array


@dataclass(frozen=True, eq=False)
class Factor:
    """profile(gamma · metric) on some columns. cpp/kernels/kernel.hpp lists both.

    With the metric "table", the values come from `table`, indexed by the one feature, or from a
    user's `function` of the features.
    """

    metric: str
    profile: str
    features: tuple[int, ...]
    gamma: float = 1.0
    scales: tuple[float, ...] = ()
    coef0: float = 0.0
    degree: int = 1
    table: Array | None = None
    function: Callable[[Array, Array], Array] | None = None


@dataclass(frozen=True, eq=False)
class Term:
    """A weight times a product of factors."""

    weight: float
    factors: tuple[Factor, ...]


Terms: TypeAlias = tuple[Term, ...]


def single(factor: Factor) -> Terms:
    """The kernel that is one factor."""
    return (Term(1.0, (factor,)),)


def squared_distance(features: tuple[int, ...]) -> Terms:
    """Not a kernel, but evaluated like one."""
    return single(Factor("squared_euclidean", "identity", features))


def has_function(terms: Terms) -> bool:
    """Whether a user's function is among the factors."""
    return any(factor.function is not None for term in terms for factor in term.factors)


def gram(terms: Terms, centers: Array) -> core.Gram:
    """The compiled kernel among the rows of `centers`."""
    return gram_for_rows(terms, centers, centers)[0]


def gram_for_rows(terms: Terms, centers: Array, X: Array) -> tuple[core.Gram, Array]:
    """The compiled kernel on `centers`, and X as it must be passed to it.

    A user's function is tabulated between X and the centres, and looked up by an added column of
    row numbers. Without one, the result serves any rows.
    """

    def compile_factor(factor: Factor) -> core.Factor:
        features, table = list(factor.features), factor.table
        if factor.function is not None:
            table = factor.function(X[:, features], centers[:, features])
            features = [centers.shape[1]]
        metric, profile = getattr(core.Metric, factor.metric), getattr(core.Profile, factor.profile)
        return core.Factor(
            metric,
            features,
            factor.scales,
            table,
            profile,
            factor.gamma,
            factor.coef0,
            factor.degree,
        )

    compiled = [core.Term(term.weight, [compile_factor(f) for f in term.factors]) for term in terms]
    if has_function(terms):
        centers, X = (np.column_stack([rows, np.arange(len(rows))]) for rows in (centers, X))
    return core.Gram(compiled, centers), X


def evaluate(terms: Terms, X: Array, Z: Array | None = None) -> Array:
    """The matrix k(X, Z), or k(X, X)."""
    if Z is None:
        return gram(terms, X).matrix()
    compiled, rows = gram_for_rows(terms, Z, X)
    return compiled.matrix(rows)
