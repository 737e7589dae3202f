"""A search's folds, which hold out whole partitions."""

from collections.abc import Iterator
from dataclasses import astuple, replace

import numpy as np
from scipy.linalg import block_diag

from mtritc._dask.partitions import Partitions
from mtritc._dask.path import PartitionedPath
from mtritc._dask.scores import rms_errors
from mtritc._dask.training import PartitionedTraining
from mtritc._estimators.latent import LatentRegressor
from mtritc._model.scaling import Scaling
from mtritc._solve.path import Penalty, Solved
from mtritc._tuning.folds import LatentFold
from mtritc._util.types import Array


class PartitionFold(LatentFold):
    """Only the errors come back from the workers: `predict` gives each model's RMSE by target.

    The scaling, landmarks, gamma="scale" and both graphs come from the training partitions alone.
    """

    def __init__(self, train: Partitions, test: Partitions, slack: float) -> None:
        super().__init__(slack, keep=True)
        self._train, self._test = train, test
        seen, unseen = train.moments()[1], test.moments()[1]
        baseline = np.hypot(unseen.scale, unseen.mean - seen.mean)  # the training mean's error
        self._baseline = np.where(seen.scale > 0, baseline, 0.0)
        self._trainings: dict[tuple[bool, int], PartitionedTraining] = {}

    def _set_up(self, model: LatentRegressor) -> PartitionedPath:
        kernel, options = model._kernel(), model._options()
        key = model.standardize, options.n_landmarks  # one draw serves all candidates
        if key not in self._trainings:
            self._trainings[key] = PartitionedTraining(self._train, kernel, key[0], options)
        return PartitionedPath(self._trainings[key], kernel.terms(self._trainings[key].columns))

    def _held_out(
        self, solver: PartitionedPath, solved: Solved, penalties: list[Penalty]
    ) -> Iterator[Array]:
        # All the fits as one model, so that one pass and one kernel matrix serve them.
        training, U = solver.training, block_diag(*(fit.U for fit in solved.fits))
        outputs = Scaling(*(np.tile(v, len(penalties)) for v in astuple(training.outputs)))
        form = replace(training.form(solver.terms, solved.coef(), U), outputs=outputs, flat=False)
        yield from rms_errors(form, self._test)

    def score(self, errors: Array) -> float:
        """Minus the aRRMSE, or NaN if no target can be scored."""
        scored = self._baseline > 0
        return -float(np.mean(errors[scored] / self._baseline[scored])) if scored.any() else np.nan
