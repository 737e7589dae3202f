"""`mtritc.load`, which puts scikit-learn's interface on a file's contents."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from mtritc._estimators.posterior import PosteriorMixin
from mtritc._frames.sources import as_dense
from mtritc._frames.validation import check_predict_data, check_predict_table
from mtritc._model.file.contents import Contents
from mtritc._model.file.schema import read_model
from mtritc._model.gp.form import ProcessForm
from mtritc._util.types import Array, Mask


@dataclass(eq=False, repr=False)
class SavedModel(Contents, PosteriorMixin, BaseEstimator):
    """A model that predicts, and cannot be fitted again. `mtritc.load` returns it.

    Attributes
    ----------
    about : dict
        The estimator's name and parameters, and a summary of the fit.
    feature_names_in_, n_features_in_, target_names_
        As on the estimator that was saved.
    identifiers : tuple of str
        The columns that `mtritc predict` copies to its output.
    """

    def __post_init__(self) -> None:
        self.target_names_ = None if self.targets is None else list(self.targets)
        if self.features is not None:
            self.feature_names_in_ = np.array(self.features, dtype=object)

    def fit(self, X: ArrayLike, y: ArrayLike, **arguments: Any) -> NoReturn:
        """Raises. scikit-learn's tools for fitted models ask that the method exist."""
        raise TypeError(
            "A loaded model cannot be fitted again. Fit a new estimator: `about` has this one's "
            "name and parameters. To keep this one as it is where scikit-learn would fit it, wrap "
            "it in sklearn.frozen.FrozenEstimator."
        )

    def predict(self, X: ArrayLike, return_std: bool = False, return_cov: bool = False) -> Any:
        """The targets for the rows of X: the same bits as from the estimator that was saved.

        An AutoMTR also has `return_std`, and a GaussianProcess has both.
        """
        if return_cov:
            return super().predict(X, return_std, return_cov)
        if return_std:
            return self.posterior("deviations").predict_std(self._read(X))
        return self.form.predict(self._read(X))

    def predict_interval(
        self, X: ArrayLike, coverage: float = 0.9, joint: bool = False
    ) -> tuple[Array, Array]:
        """`(low, high)`, as in `AutoMTR.predict_interval`."""
        return self.interval(self._read(X), coverage, joint)

    def predict_gradient(self, X: ArrayLike) -> Array:
        """Rows × targets × features, as from an AutoMTR or a GaussianProcess."""
        return self.gradient(self._read(X))

    def in_domain(self, X: ArrayLike) -> Mask:
        """As `AutoMTR.in_domain`."""
        return self.auto("a domain").in_domain(self._read(X))

    def _form_and_rows(self, X: ArrayLike) -> tuple[ProcessForm, Array]:
        return self.process("covariances and samples"), self._read(X)

    def _read(self, X: ArrayLike) -> Array:
        if self.schema is None:
            return check_predict_data(self, as_dense(X))
        check_predict_table(self, X)
        return self.schema.read(X)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.schema is not None
        tags.input_tags.sparse = True
        return tags

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"<SavedModel of {self.about.get('estimator')}>"


def load(path: str | PathLike[str]) -> SavedModel:
    """The model in `path`, ready to predict. Nothing in the file is run as code.

    A ValueError says whether the file is of another kind, cut short, altered or too new.
    """
    return SavedModel(**vars(read_model(Path(path))))
