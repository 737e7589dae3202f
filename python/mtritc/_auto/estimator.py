"""The estimator."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from mtritc._auto.member import PENALTIES
from mtritc._auto.search import Search
from mtritc._auto.summary import Summary
from mtritc._frames.validation import (
    check_fit_data,
    check_fit_table,
    check_predict_table,
    check_targets_known,
)
from mtritc._model.encoding import TableEncoder
from mtritc._model.form import FittedForm
from mtritc._model.neighbor_intervals import Calibration
from mtritc._model.ranks import Views
from mtritc._model.scaling import Scaling
from mtritc._util.parameters import check_count
from mtritc._util.progress import progress_bar
from mtritc._util.threads import serial_blas
from mtritc._util.types import Array


class AutoMTR(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Multi-target regression that learns its kernel, and has nothing to tune.

    It learns two kernels with one relevance for each feature, fits MTR-ITC and kernel ridge on each
    over a path of penalties, and blends the fits by their errors on held-out rows.

    X is a DataFrame or an array, and may hold categories, booleans, dates and missing cells. y is a
    vector or a matrix, with NaN where a target is unknown.

    Parameters
    ----------
    max_iter : int
        The most L-BFGS steps for each kernel. Stopping short of the optimum is intended.
    random_state : int, RandomState or None
        Seeds the folds, and the rows on which a large table's kernels are learned.
    verbose : bool
        Show progress on stderr.

    Attributes
    ----------
    feature_importances_ : Series
        For each column of X, its share of how far the predictions move when one column is shuffled.
    kernel_weights_ : Series
        Each term's share of the variation that the learned kernels expect.
    structure_ : DataFrame (targets × latent variables)
        U of the best MTR-ITC fit: how each standardised target loads on each latent variable.
    blend_ : DataFrame (targets × (kernel, penalty))
        The weight of each kind of fit in each target's prediction.
    n_iter_ : int
        The most steps that either kernel took.
    solver_ : str
        "direct" or "lanczos", which are exact, or "regions" past 20,000 rows. One kernel is then
        fitted on overlapping regions and the other on landmarks, in a time that is linear.
    """

    def __init__(self, *, max_iter: int = 25, random_state: Any = 0, verbose: bool = False) -> None:
        self.max_iter = max_iter
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike) -> "AutoMTR":
        """Fits y to X."""
        self.__dict__.pop("form_", None)
        steps = check_count("max_iter", self.max_iter)
        seed = check_random_state(self.random_state).randint(2**31)
        encoder = TableEncoder.learn(X)
        codes = encoder.read(X)
        data = check_fit_data(self, np.zeros((len(codes), 1)), y, None, missing_targets=True)
        check_fit_table(self, X, y=y)
        if np.count_nonzero(~np.isnan(data.Y).all(axis=1)) < 2:
            raise ValueError(
                "AutoMTR needs at least 2 rows with a known target, not 1 sample or none."
            )
        check_targets_known(data)

        views, outputs = Views.learn(encoder, codes), Scaling.standard(data.Y, data.weights)
        rows = views.apply(codes)
        varying = np.flatnonzero(outputs.scale) if outputs.scale.any() else [0]
        embed = np.eye(len(outputs.scale))[varying]
        with serial_blas(), progress_bar(self.verbose, "AutoMTR", " steps") as advance:
            search = Search(rows, outputs.apply(data.Y)[:, varying], steps, seed, advance)
            blend = search.blend()

        residuals = np.zeros((len(search.held_out), len(outputs.scale)))
        residuals[:, varying] = blend.residuals
        anchors = rows[search.held_out]
        self.calibration_ = Calibration.learn(search.members[0].terms, anchors, residuals)
        self.summary_ = Summary.of(search.members, blend, views, anchors[:300], embed)
        self.target_names_ = data.target_names
        self.solver_ = blend.solver
        self.n_iter_ = max(member.kernel.steps for member in search.members)
        components = tuple(
            replace(part, coef=np.einsum("iq,qt->it", part.coef, embed))
            for part in blend.components
        )
        self.form_ = FittedForm(views, components, outputs, data.flat)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The targets for the rows of X, in y's own units and shape."""
        codes = self._read(X)
        return self.form_.predict(codes)

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> tuple[Array, Array]:
        """`(low, high)`, each shaped like `predict(X)`.

        For each target, about `coverage` of new rows fall inside, if they are drawn like the
        training rows. An interval is wider far from those, and where they were predicted badly.
        """
        codes = self._read(X)
        return self.calibration_.interval(self.form_, codes, coverage)

    @property
    def feature_importances_(self) -> pd.Series:
        check_is_fitted(self)
        return pd.Series(self.summary_.importances, getattr(self, "feature_names_in_", None))

    @property
    def kernel_weights_(self) -> pd.Series:
        check_is_fitted(self)
        return pd.Series(self.summary_.term_shares, list(self.summary_.term_names))

    @property
    def structure_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return pd.DataFrame(self.summary_.structure, self.target_names_)

    @property
    def blend_(self) -> pd.DataFrame:
        check_is_fitted(self)
        kinds = [list(self.summary_.kernels), list(PENALTIES)]
        columns = pd.MultiIndex.from_product(kinds, names=["kernel", "penalty"])
        return pd.DataFrame(
            self.summary_.blend.reshape(-1, len(columns)), self.target_names_, columns
        )

    def _read(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        check_predict_table(self, X)
        assert isinstance(self.form_.inputs, Views)
        return self.form_.inputs.encoder.read(X)

    def __sklearn_is_fitted__(self) -> bool:
        return "form_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
