"""Back from a kernel's plain data to the objects that a user writes."""

import operator
from functools import reduce

import numpy as np

from mtritc._model.terms import Factor, Terms
from mtritc.kernels._base import Kernel, Scaled
from mtritc.kernels._builtin import RBF, Laplacian, Linear, Matern, Polynomial
from mtritc.kernels._custom import Custom, Precomputed

_SMALLEST, _LARGEST = 1e-50, 1e50  # what a kernel's parameters may be


def public_kernel(terms: Terms, columns: int) -> Kernel:
    """A sum of scaled products, which gives these terms again on rows with so many columns."""
    products = (reduce(operator.mul, (_public(f, columns) for f in t.factors)) for t in terms)
    weights = np.clip([term.weight for term in terms], _SMALLEST, _LARGEST).tolist()
    return reduce(operator.add, map(Scaled, weights, products))


def _public(factor: Factor, columns: int) -> Kernel:
    features = None if factor.features == tuple(range(columns)) else list(factor.features)
    if factor.function is not None:
        return Custom(factor.function, features)
    if factor.table is not None:
        return Precomputed(factor.table, factor.features[0])
    gamma: float | list[float] = factor.gamma
    if factor.scales:
        power = 1 if factor.metric == "manhattan" else 2
        gamma = np.minimum(factor.gamma * np.array(factor.scales) ** power, _LARGEST).tolist()
    if factor.profile == "polynomial":
        return Polynomial(gamma, features, degree=factor.degree, coef0=factor.coef0)
    if factor.profile.startswith("matern"):
        return Matern(gamma, features, nu=int(factor.profile[-2]) / 2)
    kinds = {"dot": Linear, "manhattan": Laplacian, "squared_euclidean": RBF}
    return kinds[factor.metric](gamma, features)
