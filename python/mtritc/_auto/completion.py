"""Estimates unknown targets from the same target in similar rows, and the others in their own."""

import numpy as np

from mtritc._auto.blocks import local_blocks
from mtritc._auto.family import LearnedKernel
from mtritc._auto.process import Blocks
from mtritc._util.types import Array, Indices

_BLOCK_ROWS = 1200
_ROUNDS = 2


def complete(blocks: Blocks, kernel: LearnedKernel, covariance: Array, rows: Indices) -> Array:
    """Y[rows], with each unknown cell at its mean given the known cells of those rows alone."""
    Y = blocks.Y.copy()
    if np.isnan(Y[rows]).any():
        omega, process = np.linalg.inv(covariance).astype(np.float64), blocks.processes(kernel)
        for block in local_blocks(blocks.positions, rows, _BLOCK_ROWS):
            Y[block] = process(block).complete(Y[block], omega)
    return Y[rows]


def target_covariance(blocks: Blocks, kernel: LearnedKernel) -> Array:
    """The covariance between the targets, by turns with the completion that it implies."""
    known = ~np.isnan(blocks.Y)
    covariance = np.eye(known.shape[1])
    process = blocks.processes(kernel)
    for _ in range(0 if known.all() else _ROUNDS):
        Z = complete(blocks, kernel, covariance, np.arange(len(known)))
        # For each target, its row and the diagonal of ZᵀC⁻¹Z on the rows where it is known.
        products, squares = np.zeros((2, *covariance.shape))
        for rows in blocks.rows:
            local = process(rows)
            for q, seen in enumerate(known[rows].T):
                alpha = local.leave_one_out(np.where(seen[:, None], Z[rows], np.nan)).alpha
                products[q] += np.einsum("i,ip->p", Z[rows, q], alpha)
                squares[q] += np.einsum("ip,ip->p", Z[rows], alpha)
        covariance = _pool(products, np.maximum(squares, 1e-12), known.sum(axis=0))
    return covariance


def _pool(products: Array, squares: Array, counts: Array) -> Array:
    """One positive definite matrix, whose correlations shrink as far as they are uncertain."""
    own = squares.diagonal()
    # Each pair has two estimates. The one on the rarer target's rows rests less on guessed cells.
    trust = 1 / counts[:, None] ** 2
    weighted = trust * products / np.sqrt(own[:, None] * squares)
    values, vectors = np.linalg.eigh((weighted + weighted.T) / (trust + trust.T))
    shrinkage = max(0.02, products.size / (products.size + counts.sum()))
    correlation = (vectors * ((1 - shrinkage) * np.maximum(values, 0) + shrinkage)) @ vectors.T
    return correlation * np.sqrt(np.outer(own / counts, own / counts))
