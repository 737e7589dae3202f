"""The models that the commands offer, each ready for a raw table."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import has_fit_parameter

import mtritc
from mtritc._model.encoding import TableEncoder
from mtritc._model.file.contents import Contents, Encoded
from mtritc._model.scaling import Scaling
from mtritc._saving.save import snapshot
from mtritc._util.types import Array
from mtritc.cli._baselines import forest, linear
from mtritc.cli._rewording import reworded

_INNER_FOLDS = 5


class Offer(NamedTuple):
    """How a model is called in print, how to make it, and whether it learns around gaps in Y."""

    title: str
    make: Callable[[], Any]
    takes_gaps: bool = True


OFFERS = {
    "auto": Offer("AutoMTR", lambda: mtritc.AutoMTR()),
    "mtritc": Offer("MTR-ITC", lambda: mtritc.MTRITCCV()),
    "mkrr": Offer("MKRR", lambda: mtritc.PathSearchCV(mtritc.MKRR())),
    "okl": Offer("OKL", lambda: mtritc.PathSearchCV(mtritc.OKL())),
    "mmr": Offer("MMR", lambda: mtritc.PathSearchCV(mtritc.MMR())),
    "mslr": Offer("MSLR", lambda: mtritc.PathSearchCV(mtritc.MSLR())),
    "msvr": Offer("MSVR", lambda: mtritc.PathSearchCV(mtritc.MSVR()), False),
    "robust-mtfl": Offer("RobustMTFL", lambda: mtritc.PathSearchCV(mtritc.RobustMTFL()), False),
    "svr": Offer("SVR", lambda: mtritc.SVRCV(), False),
    "multiple-kernel-svr": Offer(
        "Multiple-kernel SVR", lambda: mtritc.SVRCV(kernels="auto"), False
    ),
    "forest": Offer("Extra trees", forest),
    "linear": Offer("Linear (ridge)", linear),
}


class TableModel(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """One of OFFERS, behind the encoder that AutoMTR has built in."""

    def __init__(self, name: str, seed: int = 0, verbose: bool = False, fold: bool = False) -> None:
        self.name = name
        self.seed = seed
        self.verbose = verbose
        self.fold = fold  # it is fitted only to estimate the error

    def fit(self, X: pd.DataFrame, y: Any, groups: Any = None) -> "TableModel":
        """A model that cannot learn around gaps in y gets the rows that have none."""
        offer, Y = OFFERS[self.name], pd.DataFrame(y)
        self.model_ = offer.make().set_params(random_state=self.seed, verbose=self.verbose)
        rows = np.full(len(Y), True) if offer.takes_gaps else Y.notna().all(axis=1).to_numpy()
        least = 2 * _INNER_FOLDS if "cv" in self.model_.get_params() else 2
        if rows.sum() < least:
            which = "" if rows.all() else " in which every target is known"
            raise ValueError(f"{offer.title} needs {least} rows{which}, and has {rows.sum()}.")
        for target in Y.columns[Y.isna().all()]:
            raise ValueError(f"The target {target!r} has no value in the training rows.")
        extra = {}
        if groups is not None and has_fit_parameter(self.model_, "groups"):
            codes = pd.factorize(groups[rows])[0]
            extra = {"groups": codes} if codes.max() + 1 >= _INNER_FOLDS else {}
        self.features_ = tuple(X.columns)
        self.encoder_ = None if self.name == "auto" else TableEncoder.learn(X[rows])
        with reworded(f"In a fold, {offer.title}" if self.fold else offer.title):
            self.model_.fit(self._encoded(X[rows]), Y[rows], **extra)
        return self

    def predict(self, X: pd.DataFrame) -> Array:
        """A column for each target."""
        return self.model_.predict(self._encoded(X))

    def saved(self) -> Contents:
        """The encoder and the model as one."""
        saved = snapshot(self.model_)
        saved.about["estimator"] = OFFERS[self.name].title
        if self.encoder_ is None:
            return saved
        assert isinstance(saved.form.inputs, Scaling)
        form = replace(saved.form, inputs=Encoded(self.encoder_, saved.form.inputs))
        return replace(saved, form=form, features=self.features_)

    def _encoded(self, X: pd.DataFrame) -> Any:
        return X if self.encoder_ is None else self.encoder_.transform(X)
