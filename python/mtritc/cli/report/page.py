"""Fills the report's template. The page has no script, and loads nothing."""

import math
from collections.abc import Mapping
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

import mtritc
import mtritc.plot  # a missing matplotlib should show before the models are fitted
from mtritc._util.wording import digits
from mtritc.cli._models import OFFERS
from mtritc.cli.report.comparison import CONFIDENCE, COVERAGE, Comparison
from mtritc.cli.report.figures import over_time, scatter
from mtritc.cli.report.verdict import featured, verdict
from mtritc.cli.tables.examples import Examples

_MOST_TARGETS = 32  # in the plots and the correlations
_MOST_FEATURES = 15
_WORST_ROWS = 3  # of each target
_MOST_DECIMALS = 8


def render(title: str, facts: Mapping[str, str], data: Examples, comparison: Comparison) -> str:
    """The whole page. Jinja escapes every piece of the user's text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mtritc.cli.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        digits=digits, percent=_percent, called=lambda name: OFFERS[name].title
    )
    ranking, model = comparison.ranking, featured(comparison)
    rmse = pd.DataFrame({name: comparison.errors[name]["rmse"] for name in ranking.index})
    return environment.get_template("report.html").render(
        title=title,
        release=mtritc.__version__,
        facts=facts,
        comparison=comparison,
        verdict=verdict(comparison),
        confidence=CONFIDENCE,
        coverage=COVERAGE,
        widest=np.fmax(ranking.max(), 1),
        rmse=rmse,
        model=model,
        targets=[_details(data, comparison, model, name) for name in rmse.index[:_MOST_TARGETS]],
        time=None if data.times is None else data.times.name,
        most_features=_MOST_FEATURES,
        correlations=correlations(comparison.true.iloc[:, :_MOST_TARGETS]),
    )


def _details(data: Examples, comparison: Comparison, model: str, target: str) -> dict[str, Any]:
    """One target's plots and worst rows."""
    true, predicted = comparison.true[target], comparison.trials[model].predicted[target]
    residuals = true - predicted
    misses = residuals.abs()
    worst = misses[misses > 0].nlargest(_WORST_ROWS).index
    return {
        "name": target,
        "scatter": scatter(true, predicted),
        "over_time": None if data.times is None else over_time(data.times, residuals),
        "worst": [(row, data.name_of(row), *_apart(true[row], predicted[row])) for row in worst],
    }


def _apart(*pair: float) -> list[str]:
    """Two different numbers, with the decimals that show three digits of their difference."""
    decimals = 2 - math.floor(math.log10(abs(pair[0] - pair[1])))
    if 1e-3 < max(map(abs, pair)) < 1e9 and decimals <= _MOST_DECIMALS:
        return [f"{value:,.{max(decimals, 0)}f}" for value in pair]
    return [f"{value:.5g}" for value in pair]


def _percent(share: float, decimals: int = 0) -> str:
    return digits(100 * share, decimals) + "%" * bool(np.isfinite(share))


def correlations(targets: pd.DataFrame) -> pd.DataFrame:
    """Pearson's r for each pair, ordered so that targets that move together stand together."""
    matrix = targets.corr()
    if len(matrix) < 3:
        return matrix
    pairs = matrix.fillna(0).to_numpy()[np.triu_indices(len(matrix), 1)]
    order = hierarchy.leaves_list(hierarchy.linkage(1 - np.abs(pairs).clip(0, 1), "average"))
    return matrix.iloc[order, order]
