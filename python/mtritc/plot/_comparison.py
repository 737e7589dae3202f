"""Figures of errors and predictions."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from mtritc._frames.names import column_names
from mtritc._util.parameters import check_choice
from mtritc.plot._axes import LITERAL, axes, name_ticks, shorten
from mtritc.stats import Friedman


def critical_difference(test: Friedman, control: Any = None, *, ax: Axes | None = None) -> Axes:
    """The average ranks from `stats.friedman`: the paper's Figure 2.

    The bar reaches one critical difference to each side of `control`, by default the best model.
    Models beyond it, which are grey, differ from the control.
    """
    ranks = test.ranks.sort_values(kind="stable")
    control = ranks.index[0] if control is None else control
    check_choice("control", control, ranks.index)
    count, reach = len(ranks), test.critical_difference
    left = (count + 1) // 2
    ax = axes(ax, 6.5, 1.1 + 0.3 * left)

    for place, (name, rank) in enumerate(ranks.items()):
        side, depth = (-1, place + 1) if place < left else (1, count - place)
        edge = (count + 1) / 2 + side * 0.54 * (count - 1)
        color = "C0" if abs(rank - ranks[control]) < reach else "0.45"
        ax.plot([rank, rank, edge], [0, -depth - 0.4, -depth - 0.4], color=color, linewidth=1)
        ax.annotate(
            f"{shorten(name)} ({rank:.1f})",
            (edge, -depth - 0.4),
            xytext=(4 * side, 0),
            textcoords="offset points",
            ha="right" if side < 0 else "left",
            va="center",
            color=color,
            weight="bold" if name == control else "normal",
            **LITERAL,
        )
    bar = np.clip([ranks[control] - reach, ranks[control] + reach], 1, count)
    ax.plot(bar, [-0.5, -0.5], color="C0", linewidth=4, solid_capstyle="butt")

    ax.set(xticks=range(1, count + 1), yticks=[], ylim=(-left - 1, 0))
    ax.set_xlabel(f"Average rank (critical difference {reach:.2f} at α = {test.alpha:g})")
    ax.xaxis.tick_top()
    ax.xaxis.set_label_position("top")
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.spines["top"].set_bounds(1, count)
    return ax


def target_boxes(results: pd.DataFrame, dataset: Any = None, *, ax: Axes | None = None) -> Axes:
    """Each model's spread of RRMSE over the targets, from `evaluate`: the paper's Figure 3.

    `dataset` may be left out if the results hold only one.
    """
    names = list(results["dataset"].unique())
    dataset = names[0] if dataset is None and len(names) == 1 else dataset
    check_choice("dataset", dataset, names)
    rows = results[results["dataset"] == dataset]
    models = rows["model"].unique()
    complete = rows[~rows["model"].isin(rows.loc[rows["error"].notna(), "model"])]
    boxes = [
        complete[complete["model"] == model].groupby("target", sort=False)["rrmse"].mean().dropna()
        for model in models
    ]
    ax = axes(ax)
    ax.boxplot(boxes, positions=range(len(boxes)), medianprops={"color": "C0", "linewidth": 2})
    name_ticks(ax.xaxis, models, rotation=35, ha="right", rotation_mode="anchor")
    ax.set_ylabel("RRMSE of each target")
    ax.set_title(shorten(dataset), **LITERAL)
    return ax


def sensitivity(errors: pd.DataFrame, *, label: str = "aRRMSE", ax: Axes | None = None) -> Axes:
    """A map of the error over two parameters: the paper's Figure 5.

    The index and the columns of `errors` hold the parameters' values, and carry their names, as
    `DataFrame.pivot` leaves them. A star marks the least error, and cells that are NaN stay blank.
    """
    values = errors.to_numpy(np.float64)
    if not np.isfinite(values).any():
        raise ValueError("errors has no finite value to draw.")
    ax = axes(ax)
    image = ax.imshow(values, origin="lower", aspect="auto", cmap="viridis_r")
    ax.figure.colorbar(image, ax=ax).set_label(label, **LITERAL)
    row, column = np.unravel_index(np.nanargmin(values), values.shape)
    ax.plot(column, row, marker="*", markersize=12, color="black")
    for axis, index, turn in ((ax.xaxis, errors.columns, 45), (ax.yaxis, errors.index, 0)):
        name_ticks(axis, (f"{v:g}" if isinstance(v, float) else v for v in index), rotation=turn)
        axis.set_label_text(str(index.name or ""), **LITERAL)
    return ax


def predicted_against_true(y_true: ArrayLike, y_pred: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """A point for each row, and the line of perfect predictions.

    One target is drawn in its own units. Several are each scaled by the mean and the standard
    deviation of their true values.
    """
    true, predicted = (pd.DataFrame(np.asarray(y, dtype=np.float64)) for y in (y_true, y_pred))
    if true.shape != predicted.shape:
        raise ValueError(f"y_true has the shape {true.shape}, but y_pred has {predicted.shape}.")
    targets = true.shape[1]
    names = [shorten(name) for name in column_names(y_true) or range(targets)]
    unit = " (standardised)" if targets > 1 else ""
    if targets > 1:
        mean, spread = true.mean(), true.std(ddof=0).replace(0, 1)
        true, predicted = (true - mean) / spread, (predicted - mean) / spread

    ax = axes(ax, 4.4, 4.2)
    style: dict[str, Any] = {"s": 12, "linewidths": 0, "rasterized": true.size > 2000}
    style["alpha"] = float(np.clip(20 / np.sqrt(true.size + 1), 0.15, 0.8))
    points = [ax.scatter(true[j], predicted[j], **style) for j in range(targets)]
    low, high = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot([low, high], [low, high], color="0.3", linewidth=0.8)
    ax.set(xlim=(low, high), ylim=(low, high), aspect="equal")
    ax.set(xlabel=f"True{unit}", ylabel=f"Predicted{unit}")
    if targets == 1 and column_names(y_true):
        ax.set_title(names[0], **LITERAL)
    elif 1 < targets <= 10:  # beyond that the colours repeat
        legend = ax.legend(points, ["-"] * targets, fontsize="small", loc="upper left")
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=name, **LITERAL)  # legend() may drop a label that starts with "_"
    return ax
