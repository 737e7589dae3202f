"""A kernel as plain data, with every width and column settled: what the compiled core evaluates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from mtritc._core import core
from mtritc._util.types import Array

_TABULATED_ROWS = 200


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


def compile_term(term: Term) -> core.Term:
    """As the core takes it. A user's function must have been tabulated."""

    def compile_factor(f: Factor) -> core.Factor:
        metric, profile = getattr(core.Metric, f.metric), getattr(core.Profile, f.profile)
        return core.Factor(
            metric, f.features, f.scales, f.table, profile, f.gamma, f.coef0, f.degree
        )

    return core.Term(term.weight, [compile_factor(factor) for factor in term.factors])


def gram(terms: Terms, centers: Array) -> core.Gram:
    """The compiled kernel among the rows of `centers`."""
    return gram_for_rows(terms, centers, centers)[0]


def gram_for_rows(terms: Terms, centers: Array, X: Array) -> tuple[core.Gram, Array]:
    """The compiled kernel on `centers`, and X as it must be passed to it."""
    compiled, centers, X = compile_for_rows(terms, centers, X)
    return core.Gram(compiled, centers), X


def compile_for_rows(
    terms: Terms, centers: Array, X: Array
) -> tuple[list[core.Term], Array, Array]:
    """The compiled terms, and the centres and X as they must be passed to them.

    A user's function is tabulated between X and the centres, and looked up by an added column of
    row numbers. Without one, the result serves any rows.
    """

    def tabulated(factor: Factor) -> Factor:
        if factor.function is None:
            return factor
        features = list(factor.features)
        table = factor.function(X[:, features], centers[:, features])
        return replace(factor, features=(centers.shape[1],), table=table)

    compiled = [compile_term(Term(t.weight, tuple(map(tabulated, t.factors)))) for t in terms]
    if has_function(terms):
        centers, X = (np.column_stack([rows, np.arange(len(rows))]) for rows in (centers, X))
    return compiled, centers, X


def diagonal(terms: Terms, X: Array) -> Array:
    """k(x, x) for each row. A user's function is tabulated on a few rows at a time."""
    step = _TABULATED_ROWS if has_function(terms) else max(len(X), 1)
    return np.concatenate([gram(terms, X[i : i + step]).diagonal() for i in range(0, len(X), step)])


def evaluate(terms: Terms, X: Array, Z: Array | None = None) -> Array:
    """The matrix k(X, Z), or k(X, X)."""
    if Z is None:
        return gram(terms, X).matrix()
    compiled, rows = gram_for_rows(terms, Z, X)
    return compiled.matrix(rows)
