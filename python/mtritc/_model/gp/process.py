"""The posterior of one process: Rasmussen and Williams (2006), Algorithm 2.1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtritc._core import core
from mtritc._model.gp.prior import Prior
from mtritc._model.gp.regional_fit import RegionalFit
from mtritc._model.gp.regions import Regions
from mtritc._model.terms import diagonal, evaluate, gram, gram_for_rows, has_function
from mtritc._util.caching import PicklesFields
from mtritc._util.types import Array, Indices

_KEPT_BYTES = 2e8  # of factors. Past this, a region's is built again for each call that needs it.
_STEP = 1e-5  # of a central difference, in deviations of the feature


@dataclass(frozen=True, eq=False)
class Process(PicklesFields):
    """A prior, given some training rows. The factors behind its variance are built at first use."""

    prior: Prior
    rows: Array  # the training rows, before the feature map
    weights: Array  # each one's noise is divided by its weight
    regions: Regions
    coefs: tuple[Array, ...]  # for each region, C⁻¹Y on its rows
    variance_regions: Regions  # smaller ones, since a variance costs the square of their size
    detail: RegionalFit | None = None  # what the mean misses, if its one region is of landmarks

    def mean(self, X: Array) -> Array:
        """Rows × outputs."""
        return self.fit(X) if self.detail is None else self.fit(X) + self.detail(X)

    def variance(self, X: Array) -> Array:
        """Of a new measurement at each row, for every output alike."""
        Z = self.prior.feature_map.apply(X)
        own, noise, result = diagonal(self.prior.terms, Z), self.prior.noise(Z), np.zeros(len(Z))
        for region, rows, shares in self.variance_regions.route(Z):
            posterior, kernel, points = self._posterior(region, Z[rows])
            latent = np.maximum(own[rows] - posterior.explained(kernel, points), 0)
            result[rows] += shares * (latent + np.maximum(noise[rows], posterior.floor))
        return result

    def covariance(self, X: Array) -> Array:
        """Between new measurements at the rows. Its diagonal is `variance`.

        With several regions, the rows' errors are each region's, mixed by the roots of its shares.
        Rows that have no region in common are independent.
        """
        Z = self.prior.feature_map.apply(X)
        noise, result = self.prior.noise(Z), np.zeros((len(Z), len(Z)))
        for region, rows, shares in self.variance_regions.route(Z):
            posterior, kernel, points = self._posterior(region, Z[rows])
            V = np.ascontiguousarray(posterior.whitened(kernel, points).T)
            latent = evaluate(self.prior.terms, Z[rows]) - core.row_products(V, V)
            variances = np.maximum(latent.diagonal(), 0) + np.maximum(noise[rows], posterior.floor)
            np.fill_diagonal(latent, variances)
            inside = np.arange(len(Z))[rows]
            result[np.ix_(inside, inside)] += np.sqrt(np.outer(shares, shares)) * latent
        return result

    def gradient(self, X: Array) -> Array:
        """Rows × outputs × features, of the mean. There must be no feature map, and one region."""
        (coef,) = self.coefs
        assert not self.prior.feature_map.layers
        if any(factor.metric == "table" for term in self.prior.terms for factor in term.factors):
            raise ValueError("A Custom or Precomputed kernel has no gradient.")
        flat = core.gp.expansion_gradient(*self._whole, coef, X)
        slopes = flat.reshape(len(X), coef.shape[1], X.shape[1])
        if self.detail is not None:  # whose gates have slopes too
            for feature in np.flatnonzero(self._steps):
                step = np.where(np.arange(X.shape[1]) == feature, self._steps, 0)
                rise = self.detail(X + step) - self.detail(X - step)
                slopes[:, :, feature] += rise / (2 * step[feature])
        return slopes

    @cached_property
    def fit(self) -> RegionalFit:
        """The mean, without its detail."""
        prior = self.prior
        return RegionalFit(prior.feature_map, prior.terms, self.rows, self.regions, self.coefs)

    def _posterior(self, region: int, Z: Array) -> tuple[core.gp.Posterior, core.Gram, Array]:
        """The region's factor, its kernel, and Z as that kernel takes it."""
        rows, terms = self.variance_regions.rows[region], self.prior.terms
        if region in self._factors:
            posterior, kernel = self._factors[region]
        else:
            centers = self._centers(rows)
            kernel = gram(terms, centers)
            posterior = core.gp.Posterior(kernel, self.prior.noise(centers) / self.weights[rows])
            if len(self._factors) * 4 * len(rows) ** 2 < _KEPT_BYTES:
                self._factors[region] = posterior, kernel
        if has_function(terms):
            kernel, Z = gram_for_rows(terms, self._centers(rows), Z)
        return posterior, kernel, Z

    def _centers(self, rows: Indices) -> Array:
        return self.prior.feature_map.apply(self.rows[rows])

    @cached_property
    def _steps(self) -> Array:
        return _STEP * self.rows.std(axis=0)

    @cached_property
    def _whole(self) -> tuple[core.Gram, Array]:
        """The kernel on the one region's rows, and those rows."""
        centers = self._centers(self.regions.rows[0])
        return gram(self.prior.terms, centers), centers

    @cached_property
    def _factors(self) -> dict[int, tuple[core.gp.Posterior, core.Gram]]:
        return {}
