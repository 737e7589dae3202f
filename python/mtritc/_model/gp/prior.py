"""What a process assumes before it sees the targets."""

from dataclasses import dataclass

import numpy as np

from mtritc._model.gp.feature_map import FeatureMap
from mtritc._model.terms import Terms
from mtritc._util.types import Array

_LARGEST_EXPONENT = 50  # as in cpp/gp/objective.cpp: a far row's noise stays finite


@dataclass(frozen=True, eq=False)
class Noise:
    """The variance level · exp(Σ slope · feature) of a row whose weight is 1."""

    level: float
    features: tuple[int, ...] = ()
    slopes: tuple[float, ...] = ()

    def __call__(self, Z: Array) -> Array:
        if not self.features:
            return np.full(len(Z), self.level)
        exponent = (Z[:, list(self.features)] * self.slopes).sum(axis=1)
        return self.level * np.exp(np.clip(exponent, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))


@dataclass(frozen=True, eq=False)
class Prior:
    """A kernel and a noise, both on the features that the map gives. The mean is zero."""

    feature_map: FeatureMap
    terms: Terms
    noise: Noise
