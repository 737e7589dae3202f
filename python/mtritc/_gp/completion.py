"""Estimates unknown targets from the same target in similar rows, and the others in their own."""

from dataclasses import dataclass

import numpy as np

from mtritc._core import core
from mtritc._gp.blocks import patterns
from mtritc._gp.cutting import local_blocks, places
from mtritc._model.terms import Terms, gram
from mtritc._util.types import Array, Indices

_BLOCK_ROWS = 800
_ROUNDS = 2
_LEAST_SHRINKAGE = 0.02  # of the correlations, which keeps their matrix safe to invert


@dataclass(frozen=True, eq=False)
class Completion:
    """The cells of Y have the covariance (k(Z, Z) + diag(noise)) ⊗ (that between the targets)."""

    terms: Terms
    Z: Array
    noise: Array

    def complete(self, Y: Array, covariance: Array, rows: Indices) -> Array:
        """Y[rows], with each NaN at its mean given the known cells of those rows alone."""
        Y, omega = Y.copy(), np.linalg.inv(covariance).astype(float)
        for block in self._blocks(rows):
            if np.isnan(Y[block]).any():
                posterior = core.gp.Posterior(gram(self.terms, self.Z[block]), self.noise[block])
                Y[block] = posterior.complete(Y[block], omega)
        return Y[rows]

    def target_covariance(self, Y: Array) -> Array:
        """The covariance between the targets, by turns with the completion that it implies."""
        known, rows = ~np.isnan(Y), np.arange(len(Y))
        covariance = np.eye(Y.shape[1])
        for _ in range(0 if known.all() else _ROUNDS):
            full = self.complete(Y, covariance, rows)
            # For each target, its row and the diagonal of YᵀC⁻¹Y on the rows where it is known.
            products, squares = np.zeros((2, *covariance.shape))
            for seen, targets in (p for block in self._blocks(rows) for p in patterns(Y, block)):
                kernel = gram(self.terms, self.Z[seen])
                (solved,) = core.gp.condition(kernel, self.noise[None, seen], full[seen], [])
                products[targets] += full[seen][:, targets].T @ solved.coef
                squares[targets] += solved.squares
            covariance = _pool(products, np.maximum(squares, 1e-12), known.sum(axis=0))
        return covariance

    def _blocks(self, rows: Indices) -> list[Indices]:
        return local_blocks(places(self.terms, self.Z), rows, _BLOCK_ROWS)


def _pool(products: Array, squares: Array, counts: Array) -> Array:
    """One positive definite matrix, whose correlations shrink as far as they are uncertain."""
    own = squares.diagonal()
    # Each pair has two estimates. The one on the rarer target's rows rests less on guessed cells.
    trust = 1 / counts[:, None] ** 2
    weighted = trust * products / np.sqrt(own[:, None] * squares)
    estimates = (weighted + weighted.T) / (trust + trust.T)
    # A correlation that is within its own standard error of zero would only carry noise over.
    variances = (1 - np.minimum(estimates**2, 1)) ** 2 / np.minimum.outer(counts, counts)
    values, vectors = np.linalg.eigh(
        estimates * np.maximum(1 - variances / (estimates**2 + 1e-300), 0)
    )
    shrinkage = max(_LEAST_SHRINKAGE, products.size / (products.size + counts.sum()))
    correlation = (vectors * ((1 - shrinkage) * np.maximum(values, 0) + shrinkage)) @ vectors.T
    return correlation * np.sqrt(np.outer(own / counts, own / counts))
