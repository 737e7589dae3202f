"""What the figures share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

# For any text that comes from the user, in which "$x$" is not a formula.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def axes(ax: Axes | None, width: float = 5.5, height: float = 3.8) -> Axes:
    """`ax`, or the axes of a new figure of this size in inches."""
    if ax is not None:
        return ax
    from matplotlib import pyplot  # a caller who brings axes needs no global figure

    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def shorten(name: object) -> str:
    """The name, without its middle if it would crowd out the figure."""
    text = str(name)
    return text if len(text) <= 40 else f"{text[:22]}…{text[-17:]}"


def name_ticks(axis: Axis, names: Iterable[object], **style: Any) -> None:
    """Puts the names at 0, 1, 2…, or some 40 of them, evenly spaced."""
    labels = [shorten(name) for name in names]
    step = max(1, -(-len(labels) // 40))
    axis.set_ticks(np.arange(len(labels))[::step], labels[::step], **LITERAL, **style)
