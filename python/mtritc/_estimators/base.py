"""What every kernel estimator shares: how it reads its data and its kernel, and how it predicts."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from mtritc._estimators.mixin import MultiTargetMixin
from mtritc._estimators.tunable import Axis
from mtritc._frames.validation import Data, check_fit_data, check_predict_data
from mtritc._model.form import FittedForm
from mtritc._model.scaling import Scaling
from mtritc._solve.resolution import finest_doublings, probes
from mtritc._solve.rows import Rows
from mtritc._solve.training import Training
from mtritc._util.dask import is_dask
from mtritc._util.types import Array
from mtritc.kernels import Kernel, Precomputed
from mtritc.kernels._base import FittedKernel
from mtritc.kernels._named import as_kernel, has_gamma, is_precomputed

_GAMMA_DOUBLINGS = 10  # either side of "scale". The widest of these kernels is nearly linear.


class KernelRegressor(MultiTargetMixin, BaseEstimator):
    """A subclass's `fit` calls `_read`, solves, and hands the result to `_keep`."""

    kernel: Any
    gamma: Any
    form_: FittedForm

    def predict(self, X: ArrayLike) -> Array:
        """The targets for the rows of X, in y's own units and shape.

        For a Dask array or DataFrame, the result is one too, and nothing is computed yet.
        """
        check_is_fitted(self)
        if is_dask(X):
            from mtritc._dask.lazy import Lazy

            columns = self.target_names_ or range(len(self.form_.outputs.mean))
            return Lazy(self, type(self).predict, columns, self.form_.flat).on(X)
        return self.form_.predict(check_predict_data(self, X))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R², averaged over the targets, without y's NaN. On Dask, it is summed over partitions."""
        if is_dask(X, y, sample_weight):
            from mtritc._dask.scores import r2

            check_is_fitted(self)
            return r2(self, self.form_, X, y, sample_weight)
        return super().score(X, y, sample_weight)

    def _is_precomputed(self) -> bool:
        return is_precomputed(getattr(self, "kernel", None))

    def _read(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, **options: bool
    ) -> tuple[Data, Kernel]:
        """The checked data, and the kernel. A "precomputed" X becomes row numbers into itself."""
        self.__dict__.pop("form_", None)  # a fit that fails must not leave half of an older model
        data = check_fit_data(self, X, y, sample_weight, **options)
        self.target_names_ = data.target_names
        if not self._is_precomputed():
            return data, self._kernel()
        if data.X.shape[0] != data.X.shape[1]:
            raise ValueError(f"A precomputed kernel must be square, but X is {data.X.shape}.")
        numbers = np.arange(len(data.X), dtype=np.float64)[:, None]
        return replace(data, X=numbers, feature_names=None), Precomputed(data.X)

    def _kernel(self) -> Kernel:
        return as_kernel(self.kernel, self.gamma)

    def _kernel_on(self, rows: Rows) -> Kernel:
        """A search's candidate has a kernel of its own, unless X was the kernel."""
        return rows.kernel if self._is_precomputed() else self._kernel()

    def _kernel_axes(self, training: Training) -> dict[str, Axis]:
        """What a search can tune in the kernel."""
        if not has_gamma(getattr(self, "kernel", None)):
            return {}
        usual = as_kernel(self.kernel).terms(training.columns)[0].factors[0]
        finest = finest_doublings(usual, training.X)
        steps = max(_GAMMA_DOUBLINGS, finest + 2)
        return {"gamma": Axis(usual.gamma, 2.0, steps, coupling=1.0, probes=probes(finest))}

    def _keep(self, form: FittedForm) -> None:
        """Makes `form` the model. A "precomputed" one forgets the training matrix."""
        assert isinstance(form.inputs, Scaling)
        self.x_mean_, self.x_scale_ = form.inputs.mean, form.inputs.scale
        self.kernel_: Kernel = FittedKernel(form.components[0].terms)
        if self._is_precomputed():
            del self.kernel_
            components = tuple(replace(component, terms=()) for component in form.components)
            form = replace(
                form, inputs=Scaling.identity(self.n_features_in_), components=components
            )
        self.form_ = form

    def __sklearn_is_fitted__(self) -> bool:
        return "form_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed()
        return tags
