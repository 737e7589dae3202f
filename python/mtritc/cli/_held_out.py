"""Scores models on rows that they were neither fitted nor tuned on."""

import time
import warnings
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from mtritc._frames.cells import TableWarning
from mtritc._frames.names import check_finite
from mtritc._model.encoding import TableEncoder
from mtritc._tuning.replicates import own_groups
from mtritc._tuning.splits import Split, draw_splits
from mtritc._util.progress import progress_bar
from mtritc._util.types import Array
from mtritc._util.wording import count
from mtritc.cli._models import TableModel
from mtritc.cli._rows import take
from mtritc.cli._terminal import shows_progress
from mtritc.cli.report.comparison import COVERAGE, Comparison, Trial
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
    explain: bool = False,
) -> Comparison:
    """Cross-validates the models. It stops at the fold that brings the test rows to `enough`.

    With `explain`, AutoMTR's intervals and importances are kept. It raises if every model fails.
    """
    splits, kind = make_folds(data, folds, seed)
    description = f"{len(splits)} {kind}"
    tested = np.cumsum([len(test) for _, test in splits])
    needed = len(splits) if enough is None else 1 + int(np.searchsorted(tested, enough))
    if needed < len(splits):
        splits, description = splits[:needed], f"{needed} of {description}"
    trials, failures = {}, {}
    with progress_bar(shows_progress(), "evaluate", " folds", len(models) * len(splits)) as advance:
        for name in models:
            model = TableModel(name, seed, effort, fold=True)
            try:
                trials[name] = _trial(model, data, splits, explain and name == "auto", advance)
            except Exception as error:  # the other models are still worth comparing
                failures[name] = f"{type(error).__name__}: {error}".removeprefix("ValueError: ")
    if not trials:
        raise ValueError(f"A fit without the held-out rows failed: {failures[models[0]]}")
    held_out = count(int(tested[len(splits) - 1]), "held-out row")
    if data.weights is not None:
        held_out += f", weighted by {data.weights.name}"
    weights = pd.Series(1.0, data.Y.index) if data.weights is None else data.weights
    words = f"{held_out}, in {description}"
    return Comparison(words, data.Y, weights / weights.max(), splits, trials, failures)


def _trial(
    model: TableModel,
    data: Examples,
    splits: Sequence[Split],
    explain: bool,
    advance: Callable[[int], object],
) -> Trial:
    """The importances are those of the models that were scored, each counted by its rows."""
    predictions, intervals, shares, seconds = [], [], [], 0.0
    for train, test in splits:
        start, new = time.perf_counter(), data.X.iloc[test]
        predictions.append(model.fit(take(data, train)).predict(new))
        seconds += (time.perf_counter() - start) / len(splits)
        check_finite(predictions[-1], "y_pred", data.Y.columns)
        if explain:
            with warnings.catch_warnings(action="ignore"):  # the report tells of infinite bounds
                intervals.append(model.model_.predict_interval(new, COVERAGE))
            shares.append(len(train) * model.model_.feature_importances_)
        advance(1)

    def pooled(parts: Sequence[Array]) -> pd.DataFrame:
        rows = data.Y.index[np.concatenate([test for _, test in splits])]
        return pd.DataFrame(np.vstack(parts), rows, data.Y.columns)

    if not explain:
        return Trial(pooled(predictions), seconds)
    low, high = map(pooled, zip(*intervals, strict=True))
    total = pd.DataFrame(shares).sum()
    return Trial(pooled(predictions), seconds, (low, high), total / (total.sum() or 1))
