"""The outer cross-validation."""

import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from os import PathLike
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.utils.parallel import Parallel, delayed

from mtritc._evaluate.fingerprint import fingerprint
from mtritc._evaluate.inputs import named_datasets, named_models
from mtritc._evaluate.task import Outcome, Task
from mtritc._tuning.splits import splits_for
from mtritc._util.progress import progress_bar
from mtritc.metrics import rrmse

_Key = tuple[str, str, int]  # data set, model, fold


def evaluate(
    models: Any,
    datasets: Any,
    *,
    cv: Any = None,
    n_jobs: int | None = None,
    cache: str | PathLike[str] | None = None,
    return_predictions: bool = False,
    verbose: bool = True,
) -> Any:
    """Cross-validates every model on every data set, on the same folds.

    Each fold fits a fresh clone on its training rows alone, so a model that is a search or a
    pipeline is tuned and preprocessed inside the fold.

    Parameters
    ----------
    models : dict of name to regressor, list of regressors, or one
        One that takes a single target is fitted to each target in turn.
    datasets : dict of name to data set, list of data sets, or one
        Each is a `datasets.Dataset`, or a tuple (X, y) or (X, y, groups). The groups go to the
        splitter, and to a search, alone or at the end of a pipeline, that can use them.
    cv : int, splitter, list of (train, test), or None
        A number means that many folds, shuffled with seed 0, that keep each group whole. None
        takes each data set's own `folds`.
    n_jobs : int or None
        Folds to run at once. The cores are divided among them.
    cache : path or None
        A folder that keeps each finished fold, so that an interrupted run resumes. A fold is
        reused only if the data, its rows, the model's parameters and its code are unchanged.
    return_predictions : bool
        Also return the out-of-fold predictions.
    verbose : bool
        Show progress on stderr.

    Returns
    -------
    results : DataFrame
        A row for each dataset, model, fold and target, with its `rrmse`. The fold's `seconds` to
        fit and predict, the `params` that a search chose (JSON), and any `error` are repeated for
        each target. A fold that failed has no rrmse, and there is one FitFailedWarning for all.
    predictions : DataFrame, if `return_predictions`
        dataset, model, fold, row (a position in the data set), target, true and predicted.
    """
    folder = None if cache is None else Path(cache).expanduser()
    cv = list(cv) if isinstance(cv, Iterator) else cv
    tasks = _plan(named_models(models), named_datasets(datasets), cv, folder)
    outcomes = {key: kept for key, task in tasks.items() if (kept := task.recall()) is not None}
    with progress_bar(verbose, "evaluate", " folds", len(tasks)) as advance:
        advance(len(outcomes))
        for key, outcome in _run({k: f for k, f in tasks.items() if k not in outcomes}, n_jobs):
            outcomes[key] = outcome
            advance(1)

    failed = [key for key in tasks if outcomes[key].error]
    if failed:
        warnings.warn(
            f"{len(failed)} of {len(tasks)} folds failed: see the column 'error'. The first was "
            f"{failed[0][1]!r} on {failed[0][0]!r}, with {outcomes[failed[0]].error}",
            FitFailedWarning,
            stacklevel=2,
        )

    def table(rows: Any) -> pd.DataFrame:
        parts = (
            dict(zip(("dataset", "model", "fold"), key, strict=True)) | rows(task, outcomes[key])
            for key, task in tasks.items()
        )
        return pd.concat(map(pd.DataFrame, parts), ignore_index=True)

    return (table(_scores), table(_predictions)) if return_predictions else table(_scores)


def _plan(
    models: dict[str, Any], datasets: dict[str, Any], cv: Any, folder: Path | None
) -> dict[_Key, Task]:
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
        hashes = {name: fingerprint(clone(model)) for name, model in models.items()}
    tasks = {}
    for data_name, data in datasets.items():
        parts = splits_for(data.folds if cv is None else cv, data.X, data.Y, data.groups, seed=0)
        content = folder and joblib.hash((data.X, data.Y, data.groups))
        for name, model in models.items():
            for number, split in enumerate(parts):
                file = folder and folder / f"{joblib.hash((hashes[name], content, *split))}.npz"
                tasks[data_name, name, number] = Task(model, data, split, file)
    return tasks


def _run(tasks: dict[_Key, Task], n_jobs: int | None) -> Iterator[tuple[_Key, Outcome]]:
    """joblib's workers limit their own OpenMP and BLAS threads to a share of the cores."""
    waiting = dict(tasks)
    try:
        parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        for key, outcome in parallel(delayed(_keyed)(*item) for item in tasks.items()):
            del waiting[key]
            yield key, outcome
    except BrokenExecutor:  # a worker died, and only running the rest singly shows on which fold
        for key, task in waiting.items():
            try:
                yield key, task.recall() or Parallel(n_jobs)([delayed(task.run)()])[0]
            except BrokenExecutor:
                yield key, Outcome(error="Its process crashed, or was killed for want of memory.")


def _keyed(key: _Key, task: Task) -> tuple[_Key, Outcome]:
    return key, task.run()


def _scores(task: Task, outcome: Outcome) -> dict[str, Any]:
    Y = task.data.Y
    errors: Any = np.nan
    if outcome.predicted is not None:
        errors = rrmse(Y.iloc[task.split.test], outcome.predicted, Y.iloc[task.split.train].mean())
    return {
        "target": Y.columns,
        "rrmse": errors,
        "seconds": outcome.seconds,
        "params": outcome.params,
        "error": outcome.error,
    }


def _predictions(task: Task, outcome: Outcome) -> dict[str, Any]:
    Y = task.data.Y
    return {
        "row": np.repeat(task.split.test, Y.shape[1]),
        "target": np.tile(Y.columns, len(task.split.test)),
        "true": Y.to_numpy()[task.split.test].ravel(),
        "predicted": np.nan if outcome.predicted is None else outcome.predicted.ravel(),
    }
