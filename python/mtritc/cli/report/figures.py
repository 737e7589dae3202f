"""The report's scatter plots."""

import base64
import io

import pandas as pd


def scatter(true: pd.Series, predicted: pd.Series) -> str:
    """Predicted against true, as the address of a PNG. It has no user's text: the page has."""
    from matplotlib import style
    from matplotlib.figure import Figure

    from mtritc.plot import predicted_against_true

    with style.context(["default", {"font.size": 8, "axes.formatter.limits": (-3, 5)}]):
        figure = Figure((2.9, 2.8))
        ax = figure.add_axes((0.21, 0.16, 0.74, 0.77))
        predicted_against_true(true.to_numpy(), predicted.to_numpy(), ax=ax)
        ax.locator_params(nbins=4)
        ax.spines[["top", "right"]].set_visible(False)
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=160, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
