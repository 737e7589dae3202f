"""The models that the commands offer, each ready for a raw table."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import mtritc
from mtritc._frames.cells import TableWarning
from mtritc._model.encoding import MAX_CATEGORIES, TableEncoder
from mtritc._model.file.contents import Contents, Encoded
from mtritc._saving.save import snapshot
from mtritc._tuning.splits import draw_splits
from mtritc._util.types import Array
from mtritc.cli._baselines import forest, linear
from mtritc.cli._pls import PLS
from mtritc.cli._rewording import reworded
from mtritc.cli._rows import fit_arguments, take
from mtritc.cli._terminal import shows_progress
from mtritc.cli.tables.examples import Examples

_INNER_FOLDS = 5
_LEAST_TUNED_SHARE = 0.5  # of the rows. What suits the first few moments would not suit them all.


class Offer(NamedTuple):
    """How a model is called in print, how to make it, and whether it learns around gaps in Y."""

    title: str
    make: Callable[[], Any]
    takes_gaps: bool = True
    in_python: str = ""  # for a baseline, which cannot be saved: what to take from scikit-learn


OFFERS = {
    "auto": Offer("AutoMTR", lambda: mtritc.AutoMTR()),
    "gaussian-process": Offer("GaussianProcess", lambda: mtritc.GaussianProcess()),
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
    "forest": Offer("Extra trees", forest, in_python="`ExtraTreesRegressor`"),
    "linear": Offer("Linear (ridge)", linear, in_python="`RidgeCV`, on standardised columns"),
    "pls": Offer("PLS", PLS, in_python="`PLSRegression`, tuned for each target"),
}


@dataclass(eq=False)
class TableModel:
    """One of OFFERS, behind the encoder that AutoMTR has built in."""

    name: str
    seed: int = 0
    effort: str = "normal"
    fold: bool = False  # it is fitted only to estimate the error

    def fit(self, data: Examples) -> "TableModel":
        """A model that cannot learn around gaps in the targets gets the rows that have none."""
        offer, Y = OFFERS[self.name], data.Y
        verbose = shows_progress() and not self.fold
        self.model_ = offer.make().set_params(random_state=self.seed, verbose=verbose)
        is_search = "cv" in self.model_.get_params()
        rows = np.full(len(Y), True) if offer.takes_gaps else Y.notna().all(axis=1).to_numpy()
        least = 2 * _INNER_FOLDS if is_search else 2
        if rows.sum() < least:
            which = "" if rows.all() else " in which every target is known"
            raise ValueError(f"{offer.title} needs {least} rows{which}, and has {rows.sum()}.")
        for target in Y.columns[Y.isna().all()]:
            raise ValueError(f"The target {target!r} has no value in the training rows.")
        data = take(data, np.flatnonzero(rows))
        X, Y, arguments = data.X, data.Y, fit_arguments(data)
        if self.name == "auto":
            self.model_.set_params(effort=self.effort)
        else:
            groups, time = arguments.pop("groups", None), arguments.pop("time", None)
            if is_search:
                arguments |= _arrange_folds(self.model_, groups, time)
        self.features_ = tuple(X.columns)
        self.encoder_ = None if self.name == "auto" else _encoder(X, offer.title)
        with reworded(f"In a fold, {offer.title}" if self.fold else offer.title):
            self.model_.fit(self._encoded(X), Y, **arguments)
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
        form = self.model_.form_
        form = replace(form, inputs=Encoded(self.encoder_, form.inputs))
        return replace(saved, form=form, features=self.features_)

    def _encoded(self, X: pd.DataFrame) -> Any:
        return X if self.encoder_ is None else self.encoder_.transform(X)


def _encoder(X: pd.DataFrame, title: str) -> TableEncoder:
    """Its warning names the model, since `evaluate` has several and AutoMTR has no such limit."""
    with warnings.catch_warnings(action="ignore", category=TableWarning):
        encoder = TableEncoder.learn(X)
    for name, column in zip(X.columns, encoder.schema.columns, strict=True):
        if len(column.labels) > MAX_CATEGORIES:
            message = f"{title} uses only the {MAX_CATEGORIES} commonest labels of {name!r}."
            warnings.warn(message, stacklevel=1)
    return encoder


def _arrange_folds(search: Any, groups: pd.Series | None, time: pd.Series | None) -> dict[str, Any]:
    """Makes the search tune by time or by group, if there are enough. Returns what `fit` needs."""
    codes = None if groups is None else pd.factorize(groups)[0]
    if time is not None and time.nunique() > _INNER_FOLDS:
        splits = draw_splits(len(time), _INNER_FOLDS, codes, pd.factorize(time, sort=True)[0])
        if splits := [s for s in splits if len(s.train) >= _LEAST_TUNED_SHARE * len(time)]:
            search.set_params(cv=splits)
            return {}
    return {"groups": codes} if codes is not None and codes.max() + 1 >= _INNER_FOLDS else {}
