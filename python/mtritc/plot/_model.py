"""Figures of a fitted model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from mtritc._util.parameters import check_count
from mtritc.plot._axes import axes, name_ticks


def convergence(model: Any, *, ax: Axes | None = None) -> Axes:
    """A latent model's objective and steps in each round: the paper's Figure 4.

    All three are relative, on one logarithmic axis: how far the objective is above its last value,
    and how much U and A changed.
    """
    history = _fitted(model, "history_")
    objective = history["objective"]
    curves = {
        "Objective above its last value": (objective - objective[-1]) / (abs(objective[-1]) or 1),
        "Step in U": history["structure_step"],
        "Step in A": history["latent_step"],
    }
    ax = axes(ax)
    ax.set(yscale="log", xlabel="Round", ylabel="Relative size")
    rounds = np.arange(1, len(history) + 1)
    for label, values in curves.items():
        ax.plot(rounds[values > 0], values[values > 0], marker=".", label=label)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(fontsize="small")
    return ax


def structure(model: Any, *, ax: Axes | None = None) -> Axes:
    """The structure matrix U: how much each latent variable adds to each target."""
    U = _fitted(model, "structure_")
    targets, rank = U.shape
    ax = axes(ax, 5.5, min(1.6 + 0.22 * targets, 9))
    if rank == 0:
        ax.text(0.5, 0.5, "No latent variable is left", ha="center", transform=ax.transAxes)
        ax.set_axis_off()
        return ax
    limit = np.abs(U).max()
    image = ax.imshow(U, aspect="auto", cmap="RdBu_r", vmin=-limit, vmax=limit)
    ax.figure.colorbar(image, ax=ax, label="Entry of U")
    name_ticks(ax.xaxis, range(1, rank + 1))
    name_ticks(ax.yaxis, _fitted(model, "target_names_", None) or range(targets))
    ax.set(xlabel="Latent variable", ylabel="Target")
    return ax


def kernel_weights(
    model: Any, names: Sequence[str] | None = None, *, top: int = 20, ax: Axes | None = None
) -> Axes:
    """The largest of a model's `kernel_weights_`, or of a Series of weights."""
    if not isinstance(model, pd.Series):
        weights = _fitted(model, "kernel_weights_")
        model = pd.Series(weights, _fitted(model, "kernels_", None))
    return _bars(model, names, top, "Kernel weight", ax)


def relevances(
    model: Any, names: Sequence[str] | None = None, *, top: int = 20, ax: Axes | None = None
) -> Axes:
    """The largest of a model's `feature_importances_`, or of a Series of them."""
    if not isinstance(model, pd.Series):
        importances = _fitted(model, "feature_importances_")
        model = pd.Series(importances, getattr(model, "feature_names_in_", None))
    return _bars(model, names, top, "Relevance", ax)


def _bars(
    values: pd.Series, names: Sequence[str] | None, top: int, label: str, ax: Axes | None
) -> Axes:
    named = values if names is None else values.set_axis(names)
    shown = named.nlargest(check_count("top", top))[::-1]
    ax = axes(ax, 5.5, 1 + 0.24 * len(shown))
    ax.barh(range(len(shown)), shown.to_numpy())
    name_ticks(ax.yaxis, shown.index)
    part = f" (the largest {len(shown)} of {len(values)})" if len(shown) < len(values) else ""
    ax.set_xlabel(label + part)
    ax.margins(y=0.02)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _fitted(model: Any, attribute: str, *default: None) -> Any:
    """The attribute of a model, or of the one that a search or a pipeline ends in."""
    if hasattr(model, attribute):
        return getattr(model, attribute)
    inner = model[-1] if hasattr(model, "steps") else getattr(model, "best_estimator_", None)
    if inner is not None:
        return _fitted(inner, attribute, *default)
    if not default:
        raise ValueError(
            f"This figure needs a fitted model with {attribute}, and this "
            f"{type(model).__name__} has none."
        )
    return None
