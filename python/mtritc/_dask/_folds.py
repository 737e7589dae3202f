"""A search's folds, which hold out whole partitions."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from itertools import groupby
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from mtritc._dask._partitions import Partitions
from mtritc._dask._path import PartitionedPath
from mtritc._dask._scores import rms_errors
from mtritc._dask._training import PartitionedTraining
from mtritc._isa import core
from mtritc._latent import LatentRegressor
from mtritc._scaling import Scaling
from mtritc._search._folds import PathFold
from mtritc._types import Array


class PartitionFold:
    """As PathFold, but only the errors of the predictions come back from the workers.

    The scaling, landmarks, gamma="scale" and both graphs come from the training partitions alone.
    """

    def __init__(self, train: Partitions, test: Partitions, slack: float) -> None:
        self._train, self._test, self._slack = train, test, slack
        seen, unseen = train.moments()[1], test.moments()[1]
        baseline = np.hypot(unseen.scale, unseen.mean - seen.mean)  # the training mean's error
        self._baseline = np.where(seen.scale > 0, baseline, 0.0)
        self._trainings: dict[Any, PartitionedTraining] = {}
        self._paths: dict[Any, PartitionedPath] = {}  # only the last

    def predict(self, models: Sequence[LatentRegressor]) -> Iterator[Array | None]:
        """Each model's RMSE by target, or None where its objective has no minimum."""
        for (kernel_key, graphs, _), group in groupby(models, key=PathFold._path_key):
            alike = list(group)
            first = alike[0]
            options = first._options()
            rows_key = first.standardize, options.n_landmarks  # one draw serves all candidates
            if rows_key not in self._trainings:
                self._trainings[rows_key] = PartitionedTraining(
                    self._train, first._kernel(), first.standardize, options
                )
            training, key = self._trainings[rows_key], (rows_key, kernel_key)
            if key not in self._paths:
                self._paths = {
                    key: PartitionedPath(training, first._kernel().terms(training.columns))
                }
            path, looser = self._paths[key], replace(options, tol=self._slack * options.tol)
            try:
                fits = path.fit([model._penalty(training) for model in alike], graphs, looser)
            except core.IndefiniteLoss:
                yield from [None] * len(alike)
                continue
            # All the fits as one model, so that one pass and one kernel matrix serve them.
            B, U = np.hstack([fit.B for fit in fits]), block_diag(*(fit.U for fit in fits))
            outputs = Scaling(*(np.tile(v, len(fits)) for v in astuple(training.outputs)))
            form = replace(training.form(path.terms, B, U), outputs=outputs, flat=False)
            yield from rms_errors(form, self._test)

    def score(self, errors: Array) -> float:
        """Minus the aRRMSE, or NaN if no target can be scored."""
        scored = self._baseline > 0
        return -float(np.mean(errors[scored] / self._baseline[scored])) if scored.any() else np.nan
