"""What a model file holds."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from mtritc._frames import Schema
from mtritc._model.auto.form import AutoForm
from mtritc._model.encoding import TableEncoder
from mtritc._model.form import FittedForm
from mtritc._model.format1.intervals import Calibration
from mtritc._model.gp.form import ProcessForm
from mtritc._model.scaling import Scaling
from mtritc._util.types import Array

Form: TypeAlias = FittedForm | ProcessForm | AutoForm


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

    form: Form
    features: tuple[str, ...] | None
    targets: tuple[str, ...] | None
    calibration: Calibration | None = None  # only an AutoMTR of format 1 has one
    identifiers: tuple[str, ...] = ()
    about: dict[str, Any] = field(default_factory=dict)

    @property
    def schema(self) -> Schema | None:
        """What reads the user's table for the form, unless that takes plain numbers."""
        inputs = self.form.inputs
        return getattr(getattr(inputs, "encoder", inputs), "schema", None)

    @property
    def n_features_in_(self) -> int:
        """The number of columns in the user's table."""
        inputs: Any = self.form.inputs
        return len(self.schema.columns if self.schema else inputs.mean)

    @property
    def gives(self) -> tuple[str, ...]:
        """What the model can be asked for."""
        if isinstance(self.form, FittedForm):
            return ("predictions",) if self.calibration is None else ("predictions", "intervals")
        auto = isinstance(self.form, AutoForm)
        own = ("intervals", "joint intervals", "domain") if auto else ("covariances", "samples")
        return ("predictions", "deviations", *own, "gradients")

    def gradient(self, cells: Array) -> Array:
        """Rows × targets × columns. It is NaN for a blank cell, and a column that is no number."""
        form = self.posterior("gradients")
        if isinstance(form, AutoForm) or not isinstance(form.inputs, Encoded):
            return form.predict_gradient(cells)
        encoder = form.inputs.encoder
        slopes = replace(form, inputs=form.inputs.scaling).predict_gradient(encoder.apply(cells))
        numeric = np.array([column.kind == "number" for column in encoder.schema.columns])
        own = (encoder.sources()[:, None] == np.arange(len(numeric))).argmax(axis=0)
        return np.where((numeric & ~np.isnan(cells))[:, None], slopes[:, :, own], np.nan)

    def interval(self, cells: Array, coverage: float, joint: bool = False) -> tuple[Array, Array]:
        """The low and high ends, from an AutoMTR of either format."""
        if isinstance(self.form, FittedForm) and self.calibration is not None and not joint:
            return self.calibration.interval(self.form, cells, coverage)
        return self.auto("joint intervals" if joint else "intervals").predict_interval(
            cells, coverage, joint
        )

    def auto(self, wanted: str) -> AutoForm:
        """The form, or an error that says why this model does not have what is `wanted`."""
        if not isinstance(self.form, AutoForm):
            raise self._lacks(wanted, "AutoMTR has")
        return self.form

    def process(self, wanted: str) -> ProcessForm:
        """Likewise."""
        if not isinstance(self.form, ProcessForm):
            raise self._lacks(wanted, "GaussianProcess has")
        return self.form

    def posterior(self, wanted: str) -> AutoForm | ProcessForm:
        """Likewise."""
        if isinstance(self.form, FittedForm):
            raise self._lacks(wanted, "AutoMTR and GaussianProcess have")
        return self.form

    def _lacks(self, wanted: str, who: str) -> ValueError:
        if self.calibration is not None and "AutoMTR" in who:
            return ValueError(
                f"This AutoMTR was saved in format 1, which holds no posterior, so it has no "
                f"{wanted.removeprefix('a ')}. Fit it again."
            )
        return ValueError(f"Only {who} {wanted}, and this is {self.about.get('estimator')}.")
