"""What a model file holds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mtritc._model.encoding import TableEncoder
from mtritc._model.form import FittedForm
from mtritc._model.neighbor_intervals import Calibration
from mtritc._model.scaling import Scaling
from mtritc._model.terms import evaluate
from mtritc._util.types import Array


@dataclass(frozen=True, eq=False)
class Encoded:
    """The input transform of a model that was fitted on an encoded table."""

    encoder: TableEncoder
    scaling: Scaling

    def apply(self, A: Array) -> Array:
        """From what `encoder.read` gave to what the kernel sees."""
        return self.scaling.apply(self.encoder.apply(A))


@dataclass(eq=False, repr=False)
class Contents:
    """A fitted form, with the names of its columns and a description."""

    form: FittedForm
    features: tuple[str, ...] | None
    targets: tuple[str, ...] | None
    calibration: Calibration | None = None
    identifiers: tuple[str, ...] = ()
    about: dict[str, Any] = field(default_factory=dict)

    @property
    def encoder(self) -> TableEncoder | None:
        """What reads the user's table for the form, unless that takes plain numbers."""
        return getattr(self.form.inputs, "encoder", None)

    @property
    def n_features_in_(self) -> int:
        """The number of columns in the user's table."""
        inputs: Any = self.form.inputs
        return len(self.encoder.schema.columns if self.encoder else inputs.mean)

    def check_shapes(self) -> None:
        """Takes one row through the model, so that parts that do not fit together fail now."""
        form, targets = self.form, len(self.form.outputs.mean)
        with np.errstate(all="ignore"):
            row = np.zeros_like(form.inputs.apply(np.zeros((1, self.n_features_in_))))
            outputs = [component(row) for component in form.components]
        if (intervals := self.calibration) is not None:
            evaluate(intervals.terms, row, intervals.anchors)
            shapes = {intervals.errors.shape, intervals.scores.shape}
            if shapes != {(len(intervals.anchors), targets)}:
                raise ValueError("its intervals differ in their number of rows or targets")
        sizes = {len(form.outputs.scale), *(output.size for output in outputs)}
        if not form.components or sizes | {len(self.targets or range(targets))} != {targets}:
            raise ValueError("its parts differ in their number of targets")
        if self.features is not None and len(self.features) != self.n_features_in_:
            raise ValueError("its parts differ in their number of features")
