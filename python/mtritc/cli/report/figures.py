"""The report's plots, each as the address of a PNG. They have no user's text: the page has."""

import base64
import io
from collections.abc import Callable

import pandas as pd
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mtritc.plot import predicted_against_true

_STYLE = {
    "font.size": 8,
    "axes.formatter.limits": (-3, 5),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "date.converter": "concise",
}
_WINDOW_SHARE, _LEAST_WINDOW = 0.1, 15  # the rows of the running median


def scatter(true: pd.Series, predicted: pd.Series) -> str:
    """Predicted against true."""

    def draw(ax: Axes) -> None:
        predicted_against_true(true.to_numpy(), predicted.to_numpy(), ax=ax)
        ax.locator_params(nbins=4)

    return _png(draw, (2.9, 2.8), (0.21, 0.16, 0.74, 0.77))


def over_time(times: pd.Series, residuals: pd.Series) -> str:
    """The residuals at their times, and their running median."""
    known = residuals.dropna()
    moments = times[known.index].sort_values(kind="stable")
    ordered, is_clock = known[moments.index], moments.dtype.kind == "m"
    x = (moments / pd.Timedelta(minutes=1) if is_clock else moments).to_numpy()
    window = max(_LEAST_WINDOW, round(_WINDOW_SHARE * len(known)))
    running = ordered.rolling(window, min_periods=1, center=True).median().groupby(x).mean()

    def draw(ax: Axes) -> None:
        ax.axhline(0, color="0.3", linewidth=0.8)
        ax.scatter(x, ordered, s=9, alpha=0.5, linewidths=0)
        ax.plot(running.index.to_numpy(), running.to_numpy(), color="C1")
        ax.yaxis.set_major_locator(MaxNLocator(4))
        ax.set(xlabel="Minutes" if is_clock else "", ylabel="True − predicted")

    return _png(draw, (4.4, 2.0), (0.15, 0.2, 0.81, 0.72))


def _png(
    draw: Callable[[Axes], None],
    inches: tuple[float, float],
    frame: tuple[float, float, float, float],
) -> str:
    with style.context(["default", _STYLE]):
        figure, image = Figure(inches), io.BytesIO()
        draw(figure.add_axes(frame))
        figure.savefig(image, format="png", dpi=160, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
