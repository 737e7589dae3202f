"""A kernel expansion for each region, joined by the regions' gates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtritc._core import core
from mtritc._model.form import Component
from mtritc._model.gp.feature_map import FeatureMap
from mtritc._model.gp.regions import Regions
from mtritc._model.terms import Term, Terms
from mtritc._util.caching import PicklesFields
from mtritc._util.types import Array

_KEPT_CELLS = 2e7  # of mapped rows. Past this, a region's are mapped again for each call.


@dataclass(frozen=True, eq=False)
class RegionalFit(PicklesFields):
    """Σ share · k(z, the region's rows) · coef, where z is what the feature map gives."""

    feature_map: FeatureMap
    terms: Terms
    rows: Array  # the training rows, before the feature map
    regions: Regions
    coefs: tuple[Array, ...]  # for each region: its rows × outputs

    def __call__(self, X: Array) -> Array:
        Z = self.feature_map.apply(X)
        result = np.zeros((len(X), self.coefs[0].shape[1]))
        for region, rows, shares in self.regions.route(Z):
            result[rows] += shares[:, None] * self._expansion(region)(Z[rows])
        return result

    def _expansion(self, region: int) -> "_Expansion":
        if region in self._kept:
            return self._kept[region]
        centers = self.feature_map.apply(self.rows[self.regions.rows[region]])
        expansion = _Expansion(self.terms, centers, self.coefs[region])
        if len(self._kept) * centers.size < _KEPT_CELLS:
            self._kept[region] = expansion
        return expansion

    @cached_property
    def _kept(self) -> dict[int, "_Expansion"]:
        return {}


class _Expansion:
    """k(Z, centers) · coef. A linear term's sum over the centres is a plane, taken once."""

    def __init__(self, terms: Terms, centers: Array, coef: Array) -> None:
        curved = tuple(term for term in terms if not _is_linear(term))
        self._curved = Component(curved, centers, coef) if curved else None
        self._slopes, self._offsets = np.zeros((coef.shape[1], centers.shape[1])), 0 * coef[0]
        self._has_plane = len(curved) < len(terms)
        for term in filter(_is_linear, terms):
            (factor,), features = term.factors, list(term.factors[0].features)
            gains = term.weight * factor.gamma * np.square(factor.scales or 1.0)
            sums = core.row_products(coef.T, centers[:, features].T)
            np.add.at(self._slopes.T, features, (gains * sums).T)
            self._offsets += term.weight * factor.coef0 * coef.sum(axis=0)

    def __call__(self, Z: Array) -> Array:
        plane = core.row_products(Z, self._slopes) if self._has_plane else 0
        return (self._curved.latent(Z) if self._curved else 0) + plane + self._offsets


def _is_linear(term: Term) -> bool:
    first, *others = term.factors
    return not others and (first.metric, first.profile, first.degree) == ("dot", "polynomial", 1)
