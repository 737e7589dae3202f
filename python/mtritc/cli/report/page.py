"""Fills the report's template. The page has no script, and loads nothing."""

from collections.abc import Mapping

import jinja2
import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

import mtritc
import mtritc.plot  # a missing matplotlib should show before the models are fitted
from mtritc._util.wording import digits
from mtritc.cli.report.comparison import Comparison
from mtritc.cli.report.figures import scatter

MOST_TARGETS = 32  # in the plots and the correlations
MOST_FEATURES = 15


def render(
    title: str, facts: Mapping[str, str], comparison: Comparison, importances: pd.Series
) -> str:
    """The whole page. Jinja escapes every piece of the user's text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mtritc.cli.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["digits"] = digits
    ranking = comparison.ranking
    true, best = comparison.true.iloc[:, :MOST_TARGETS], ranking.index[0]
    rmse = pd.DataFrame({name: comparison.errors[name]["rmse"] for name in ranking.index})
    return environment.get_template("report.html").render(
        title=title,
        release=mtritc.__version__,
        facts=facts,
        comparison=comparison,
        best=best,
        widest=np.fmax(ranking["relative"].max(), 1),
        rmse=rmse,
        plots={name: scatter(true[name], comparison.predicted[best][name]) for name in true},
        importances=importances.nlargest(MOST_FEATURES),
        features=len(importances),
        correlations=correlations(true),
    )


def correlations(targets: pd.DataFrame) -> pd.DataFrame:
    """Pearson's r for each pair, ordered so that targets that move together stand together."""
    matrix = targets.corr()
    if len(matrix) < 3:
        return matrix
    pairs = matrix.fillna(0).to_numpy()[np.triu_indices(len(matrix), 1)]
    order = hierarchy.leaves_list(hierarchy.linkage(1 - np.abs(pairs).clip(0, 1), "average"))
    return matrix.iloc[order, order]
