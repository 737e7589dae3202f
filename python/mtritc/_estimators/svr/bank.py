"""The base kernels of a multiple-kernel model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mtritc._core import core
from mtritc._estimators.svr.rows import DistinctRows
from mtritc._model.terms import Terms
from mtritc._util.types import Array
from mtritc.kernels import RBF, Kernel, Laplacian, Linear
from mtritc.kernels._columns import Columns
from mtritc.kernels._named import as_kernel

_SINGLE_FEATURES = 32  # kernels on one column each, or on one run of columns
_SUBSETS = 16  # kernels on all but one run, and as many on random halves


def default_kernels(columns: Columns) -> list[Kernel]:
    """At most 69 kernels on the columns that vary. docs/svr.md lists them.

    None is narrow. The objective cannot tell a narrow kernel from a ridge, so it would give one
    weight whatever its features were.
    """
    if not np.all(columns.deviations < 1e150):
        raise ValueError("The features are too large to square. Scale them.")
    varying = np.flatnonzero(columns.deviations > 0)
    if len(varying) == 0:
        return [Linear()]

    def rbf(features: Sequence[int], width: float = 1) -> Kernel:
        return RBF(
            1 / (width * float(np.sum(columns.deviations[list(features)] ** 2))), list(features)
        )

    def laplacian(features: Sequence[int], width: float) -> Kernel:
        deviation = float(columns.deviations[list(features)].sum())
        return Laplacian(1 / (width * deviation), list(features))

    def groups(most: int) -> list[list[int]]:
        return [part.tolist() for part in np.array_split(varying, min(most, len(varying)))]

    every = varying.tolist()
    kernels = [
        Linear(features=every),
        rbf(every, 16),
        rbf(every, 4),
        rbf(every),
        laplacian(every, 8),
    ]
    kernels += [laplacian(group, 4) for group in groups(_SINGLE_FEATURES)]
    if len(every) > 2:
        random = np.random.RandomState(0)  # its stream is the same in every version of NumPy
        halves = [random.permutation(every)[: max(2, len(every) // 2)] for _ in range(_SUBSETS)]
        all_but = [np.setdiff1d(every, group) for group in groups(_SUBSETS)]
        subsets = dict.fromkeys(tuple(sorted(subset.tolist())) for subset in all_but + halves)
        kernels += [rbf(subset) for subset in subsets]
    return kernels


class KernelList(Kernel):
    """An estimator's `kernels` parameter, checked. None stands for the default bank."""

    def __init__(self, kernels: Sequence[Any] | None) -> None:
        if kernels is not None and (not isinstance(kernels, list | tuple) or not kernels):
            raise ValueError(f"kernels must be a list of one or more kernels, not {kernels!r}.")
        if any(isinstance(kernel, np.ndarray) for kernel in kernels or ()):
            raise ValueError("A matrix joins a bank as mtritc.kernels.Precomputed(matrix).")
        self.kernels = [as_kernel(kernel) for kernel in kernels or ()]

    def parts(self) -> Iterator[Kernel]:
        return iter(self.kernels)


class Bank:
    """Base kernels, settled on the training rows."""

    def __init__(self, given: KernelList, rows: DistinctRows, normalize: bool) -> None:
        self.kernels = given.kernels or default_kernels(rows.columns)
        self._terms = [kernel.terms(rows.columns) for kernel in self.kernels]
        self._rows, self._normalize = rows, normalize

    def path(self, weights: Array, options: core.svr.PathOptions) -> core.svr.MultipleKernelPath:
        """The solver, for the folds that are the rows of `weights`."""
        grams = [self._rows.gram(terms) for terms in self._terms]
        return core.svr.MultipleKernelPath(grams, self._rows.Y, weights, options, self._normalize)

    def combine(self, weights: Array) -> Terms:
        """Σ weightsₘ Kₘ, without the kernels of weight 0."""
        used = np.flatnonzero(weights) if weights.any() else [0]
        return tuple(
            replace(term, weight=float(weights[m]) * term.weight)
            for m in used
            for term in self._terms[m]
        )
