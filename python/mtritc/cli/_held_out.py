"""Scores models on rows that they were neither fitted nor tuned on."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.exceptions import FitFailedWarning

from mtritc import evaluate
from mtritc._frames.cells import TableWarning
from mtritc._model.encoding import TableEncoder
from mtritc._tuning.replicates import own_groups
from mtritc._tuning.splits import Split, draw_splits
from mtritc._util.wording import count
from mtritc.cli._models import OFFERS, TableModel
from mtritc.cli._rows import fit_arguments
from mtritc.cli._terminal import shows_progress
from mtritc.cli.report.comparison import Comparison
from mtritc.cli.tables.examples import Examples


def make_folds(data: Examples, most: int, seed: int) -> tuple[list[Split], str]:
    """Up to `most` pairs of training and test rows, and how they were made, in words.

    Rows of one moment, or else of one group, or else replicates, are never on both sides. The
    latest fold comes first. With times and groups, a fold tests only new groups, if it has any.
    """
    key = data.groups if data.times is None else data.times
    units = np.arange(len(data.Y)) if key is None else pd.factorize(key, sort=True)[0]
    available = units.max() + 1 - (data.times is not None)
    if available < 2:
        what = "rows" if key is None else f"different values in {key.name!r}"
        raise ValueError(f"There are too few {what} to hold some out.")
    folds = int(min(most, available))
    if key is None:
        with warnings.catch_warnings(action="ignore", category=TableWarning):  # it is no model's
            features = TableEncoder.learn(data.X).transform(data.X)
        replicates = own_groups(features, data.Y.to_numpy(float), folds)
        words = "" if replicates is None else " that keep repeated rows together"
        return draw_splits(len(units), folds, replicates, seed=seed), f"shuffled folds{words}"
    if data.times is None:
        return draw_splits(len(units), folds, units, seed=seed), f"folds grouped by {key.name}"
    if data.groups is None:
        return draw_splits(len(units), folds, time=units), f"folds ordered by {key.name}"
    splits = draw_splits(len(units), folds, pd.factorize(data.groups)[0], units)
    return splits, f"folds ordered by {key.name} and grouped by {data.groups.name}"


def compare(
    data: Examples,
    models: Sequence[str],
    folds: int,
    seed: int,
    effort: str = "normal",
    enough: int | None = None,
) -> Comparison:
    """Cross-validates the models. It stops at the fold that brings the test rows to `enough`."""
    splits, kind = make_folds(data, folds, seed)
    description = f"{len(splits)} {kind}"
    tested = np.cumsum([len(test) for _, test in splits])
    needed = len(splits) if enough is None else 1 + int(np.searchsorted(tested, enough))
    if needed < len(splits):
        splits, description = splits[:needed], f"{needed} of {description}"
    arguments = fit_arguments(data)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FitFailedWarning)  # the comparison lists the failures
        results, predictions = evaluate(
            {OFFERS[m].title: TableModel(m, arguments, seed, effort, fold=True) for m in models},
            (data.X, data.Y),
            cv=splits,
            return_predictions=True,
            verbose=shows_progress(),
        )
    held_out = count(int(tested[len(splits) - 1]), "held-out row")
    if data.weights is not None:
        held_out += f", weighted by {data.weights.name}"
    words = f"{held_out}, in {description}"
    return Comparison.of(data.Y, data.weights, splits, results, predictions, words)
