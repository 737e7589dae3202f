"""The methods of a model that has a posterior, whether it was fitted or loaded."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from mtritc._estimators.mixin import MultiTargetMixin
from mtritc._model.gp.form import ProcessForm
from mtritc._util.parameters import check_count
from mtritc._util.types import Array


class PosteriorMixin(MultiTargetMixin):
    """A subclass gives `_form_and_rows`."""

    def _form_and_rows(self, X: ArrayLike) -> tuple[ProcessForm, Array]:
        raise NotImplementedError

    def predict(self, X: ArrayLike, return_std: bool = False, return_cov: bool = False) -> Any:
        """The posterior mean for the rows of X, in y's own units and shape.

        With `return_std`, also the standard deviations, in the same shape. With `return_cov`, also
        the covariances, as rows × rows × targets, or rows × rows for one target.
        """
        if return_std and return_cov:
            raise ValueError("Ask for at most one of return_std and return_cov.")
        form, rows = self._form_and_rows(X)
        if return_std:
            return form.predict_std(rows)
        return (form.predict(rows), form.predict_cov(rows)) if return_cov else form.predict(rows)

    def predict_gradient(self, X: ArrayLike) -> Array:
        """Rows × targets × features: the slopes of `predict`, in the units of X and y."""
        form, rows = self._form_and_rows(X)
        return form.predict_gradient(rows)

    def sample_y(self, X: ArrayLike, n_samples: int = 1, random_state: Any = 0) -> Array:
        """Posterior draws, as rows × targets × samples, or rows × samples for one target."""
        form, rows = self._form_and_rows(X)
        count, random = check_count("n_samples", n_samples), check_random_state(random_state)
        mean = form.predict(rows).reshape(len(rows), -1, 1)
        draws = mean + form.leftover[:, None] * random.standard_normal((*mean.shape[:2], count))
        for covariance, loadings in form.latent_covariances(rows):
            values, vectors = np.linalg.eigh(covariance)
            normal = random.standard_normal((len(rows), loadings.shape[1], count))
            draws += loadings @ np.tensordot(vectors * np.sqrt(np.maximum(values, 0)), normal, 1)
        return draws[:, 0] if mean.shape[1] == 1 else draws
