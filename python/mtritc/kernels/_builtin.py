"""The kernels that the compiled core evaluates.

Each takes `features`: column indices or names, or None for all. `gamma` is a number, one number for
each feature, or "scale": 1 over the sum of the features' variances.
"""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mtritc._model.terms import Factor, Terms, single
from mtritc._util.parameters import check_count, check_number
from mtritc.kernels._base import Kernel
from mtritc.kernels._columns import Columns, Features

Gamma: TypeAlias = ArrayLike | str


class _Builtin(Kernel):
    def __init__(self, gamma: Gamma = "scale", features: Features = None) -> None:
        self.gamma = gamma
        self.features = features

    def _factor(self, data: Columns, metric: str, profile: str) -> Factor:
        features = data.select(self.features)
        power = 1 if metric == "manhattan" else 2  # the metric's degree in the features
        if isinstance(self.gamma, str) and self.gamma == "scale":
            deviations = data.deviations[list(features)]
            if not np.all(deviations < 1e150):
                raise ValueError("The features are too large to square. Scale them.")
            spread = float(np.sum(deviations**power))
            return Factor(metric, profile, features, 1 / spread if spread > 1e-300 else 1.0)
        if np.ndim(self.gamma) == 0:
            return Factor(metric, profile, features, check_number("gamma", self.gamma))
        gammas = [check_number("gamma", g, zero=True) for g in np.ravel(self.gamma)]
        if len(gammas) != len(features):
            raise ValueError(f"gamma has {len(gammas)} entries, for {len(features)} features.")
        return Factor(metric, profile, features, scales=tuple(g ** (1 / power) for g in gammas))


class RBF(_Builtin):
    """exp(−Σⱼ gammaⱼ (xⱼ − zⱼ)²)."""

    def terms(self, data: Columns) -> Terms:
        return single(self._factor(data, "squared_euclidean", "exponential"))


class Laplacian(_Builtin):
    """exp(−Σⱼ gammaⱼ |xⱼ − zⱼ|). Here "scale" is 1 over the sum of the standard deviations."""

    def terms(self, data: Columns) -> Terms:
        return single(self._factor(data, "manhattan", "exponential"))


class Matern(_Builtin):
    """The Matérn kernel of smoothness `nu`: 0.5, 1.5 or 2.5.

    Its length scale is 1 / √(2 gamma), so that it nears `RBF(gamma)` as nu grows.
    """

    def __init__(
        self, gamma: Gamma = "scale", features: Features = None, *, nu: float = 1.5
    ) -> None:
        super().__init__(gamma, features)
        self.nu = nu

    def terms(self, data: Columns) -> Terms:
        if self.nu not in (0.5, 1.5, 2.5):
            raise ValueError(f"nu must be 0.5, 1.5 or 2.5, not {self.nu!r}.")
        return single(self._factor(data, "squared_euclidean", f"matern{round(2 * self.nu)}2"))


class Linear(_Builtin):
    """Σⱼ gammaⱼ xⱼ zⱼ."""

    def __init__(self, gamma: Gamma = 1.0, features: Features = None) -> None:
        super().__init__(gamma, features)

    def terms(self, data: Columns) -> Terms:
        return single(self._factor(data, "dot", "identity"))


class Polynomial(_Builtin):
    """(Σⱼ gammaⱼ xⱼ zⱼ + coef0) ** degree."""

    def __init__(
        self,
        gamma: Gamma = "scale",
        features: Features = None,
        *,
        degree: int = 3,
        coef0: float = 1.0,
    ) -> None:
        super().__init__(gamma, features)
        self.degree = degree
        self.coef0 = coef0

    def terms(self, data: Columns) -> Terms:
        degree = check_count("degree", self.degree)
        coef0 = check_number("coef0", self.coef0, zero=True)
        return single(replace(self._factor(data, "dot", "polynomial"), degree=degree, coef0=coef0))


class Sigmoid(_Builtin):
    """tanh(Σⱼ gammaⱼ xⱼ zⱼ), for libsvm's sake. It breaks Mercer's condition, so is not public."""

    def terms(self, data: Columns) -> Terms:
        return single(self._factor(data, "dot", "sigmoid"))
