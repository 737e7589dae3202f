"""The features that a kernel acts on. cpp/gp/layers.hpp gives each layer's formula."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from mtritc._core import core
from mtritc._util.caching import PicklesFields
from mtritc._util.types import Array


@dataclass(frozen=True, eq=False)
class Warp:
    """A monotone piecewise-linear function of each column, from `first` on."""

    first: int
    knots: Array  # (segments + 1) × columns
    means: Array  # of each segment's ramp, over the training rows
    parameters: Array  # how far each segment rises

    def compiled(self) -> core.gp.Layer:
        """As the core takes it."""
        return core.gp.warp(self.first, self.knots, self.means)


@dataclass(frozen=True, eq=False)
class Dense:
    """Linear combinations of the columns from `first` on, and then a rectifier if asked."""

    first: int
    parameters: Array  # (inputs + 1) × outputs, with the offsets last
    rectified: bool = False

    def compiled(self) -> core.gp.Layer:
        """As the core takes it."""
        rows, outputs = self.parameters.shape
        return core.gp.dense(self.first, rows - 1, outputs, self.rectified)


Layer: TypeAlias = Warp | Dense


@dataclass(frozen=True, eq=False)
class FeatureMap(PicklesFields):
    """A row's own columns, followed by those of each layer. A layer may read any before it."""

    inputs: int
    layers: tuple[Layer, ...] = ()

    @property
    def width(self) -> int:
        """How many columns it gives."""
        return self.inputs + sum(layer.parameters.shape[1] for layer in self.layers)

    def then(self, layer: Layer) -> tuple["FeatureMap", tuple[int, ...]]:
        """The map with one more layer, and the columns that this layer gives."""
        longer = FeatureMap(self.inputs, (*self.layers, layer))
        return longer, tuple(range(self.width, longer.width))

    def apply(self, X: Array) -> Array:
        """The features of each row."""
        return self.compiled.forward(self.parameters, X) if self.layers else X

    @cached_property
    def compiled(self) -> core.gp.FeatureMap:
        """As the core takes it."""
        return core.gp.FeatureMap(self.inputs, [layer.compiled() for layer in self.layers])

    @cached_property
    def parameters(self) -> Array:
        """Those of all the layers, in order."""
        return np.concatenate([[], *(layer.parameters.ravel() for layer in self.layers)])
