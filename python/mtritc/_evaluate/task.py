"""One model on one fold: running it, and keeping its outcome on disk."""

import io
import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.multioutput import MultiOutputRegressor
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from mtritc._frames.names import check_finite
from mtritc._tuning.splits import Split
from mtritc._util.atomic import write_atomically
from mtritc._util.types import Array, Indices
from mtritc.datasets import Dataset


class Outcome(NamedTuple):
    """The test rows' predictions, or else the error."""

    predicted: Array | None = None
    seconds: float = np.nan
    params: str | None = None
    error: str | None = None


@dataclass(frozen=True, eq=False)
class Task:
    """A model, the rows to train and test it on, and the file for its outcome, if any."""

    model: Any
    data: Dataset
    split: Split
    file: Path | None

    def recall(self) -> Outcome | None:
        """The outcome of an earlier run, if its file is there and whole."""
        if self.file is None:
            return None
        try:
            with self.file.open("rb") as stream, np.load(stream, allow_pickle=False) as kept:
                params = str(kept["params"]) or None
                return Outcome(kept["predicted"], float(kept["seconds"]), params)
        except (OSError, ValueError, KeyError, EOFError, BadZipFile):
            return None

    def run(self) -> Outcome:
        """Fits and predicts. A failure is not kept on disk, so the next run tries again."""
        try:
            start = time.perf_counter()
            model = self._fit()
            predicted = np.asarray(model.predict(self._features(self.split.test)), dtype=np.float64)
            seconds = time.perf_counter() - start
            predicted = self._checked(predicted)
            params = _chosen(model)
        except Exception as error:
            return Outcome(error=f"{type(error).__name__}: {error}")
        if self.file is not None:
            content = io.BytesIO()
            np.savez(content, predicted=predicted, seconds=seconds, params=params or "")
            write_atomically(self.file, content.getvalue())
        return Outcome(predicted, seconds, params)

    def _features(self, rows: Indices) -> Any:
        X = _safe_indexing(self.data.X, rows)
        pairwise = get_tags(self.model).input_tags.pairwise
        return _safe_indexing(X, self.split.train, axis=1) if pairwise else X

    def _fit(self) -> Any:
        X, Y = self._features(self.split.train), self.data.Y.iloc[self.split.train]
        extra = {}
        if self.data.groups is not None and (name := _groups_parameter(self.model)):
            extra[name] = _safe_indexing(self.data.groups, self.split.train)
        if Y.shape[1] == 1:
            return clone(self.model).fit(X, Y.iloc[:, 0], **extra)
        try:
            return clone(self.model).fit(X, Y, **extra)
        except ValueError:
            # The tag alone would not do: a search around a multi-output model does not carry it.
            if get_tags(self.model).target_tags.multi_output:
                raise
            return MultiOutputRegressor(self.model).fit(X, Y, **extra)

    def _checked(self, predicted: Array) -> Array:
        matrix = predicted[:, None] if predicted.ndim == 1 else predicted
        expected = (len(self.split.test), self.data.Y.shape[1])
        if matrix.shape != expected:
            raise ValueError(f"The predictions have the shape {matrix.shape}, not {expected}.")
        check_finite(matrix, "y_pred", None)
        return matrix


def _groups_parameter(model: Any) -> str | None:
    """The argument of `fit` by which groups reach the model's own folds, if any."""
    if hasattr(model, "steps"):
        step, last = model.steps[-1]
        name = _groups_parameter(last)
        return name if not name or get_config()["enable_metadata_routing"] else f"{step}__{name}"
    # scikit-learn's searches take them among **params, and warn unless their splitter uses them.
    splitter = get_routing_for_object(getattr(model, "cv", None))
    wanted = has_fit_parameter(model, "groups") or splitter.consumes("split", ["groups"])
    return "groups" if wanted else None


def _chosen(model: Any) -> str | None:
    """What a search, alone or at the end of a pipeline, settled on, as JSON."""
    last = model[-1] if hasattr(model, "steps") else model
    if not hasattr(last, "best_params_"):
        return None
    return json.dumps(
        last.best_params_, default=lambda v: v.item() if isinstance(v, np.generic) else repr(v)
    )
