"""Kernels, which compose by `+`, `*` and positive multiples.

>>> kernel = RBF(features=["x", "y"]) * Matern(features=["depth"]) + 0.1 * Linear()

`kernel(X, Z)` gives the matrix. Every kernel estimator takes one as `kernel=`, and evaluates it on
the standardised features unless `standardize=False`.
"""

from mtritc.kernels._base import Kernel, Product, Scaled, Sum
from mtritc.kernels._builtin import RBF, Laplacian, Linear, Matern, Polynomial
from mtritc.kernels._custom import Custom, Precomputed

__all__ = [
    "RBF",
    "Custom",
    "Kernel",
    "Laplacian",
    "Linear",
    "Matern",
    "Polynomial",
    "Precomputed",
    "Product",
    "Scaled",
    "Sum",
]
