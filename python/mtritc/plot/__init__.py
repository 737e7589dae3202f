"""Figures. Each function draws on the `ax` that it is given, or on a new one, and returns it."""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ModuleNotFoundError(
        "mtritc.plot needs matplotlib: pip install matplotlib", name="matplotlib"
    )

from mtritc.plot._comparison import (
    critical_difference,
    predicted_against_true,
    sensitivity,
    target_boxes,
)
from mtritc.plot._model import convergence, kernel_weights, relevances, structure

__all__ = [
    "convergence",
    "critical_difference",
    "kernel_weights",
    "predicted_against_true",
    "relevances",
    "sensitivity",
    "structure",
    "target_boxes",
]
