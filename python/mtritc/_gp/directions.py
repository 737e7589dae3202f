"""Many targets as a few latent variables, which is MTR-ITC's own idea."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from mtritc._model.gp.form import Directions
from mtritc._util.types import Array, Indices

_MOST_DIRECTIONS = (
    256  # besides one for each family. Past these, what is left of real targets is noise
)
_NEGLIGIBLE = 1e-10  # of a family's variance: predictions lose 1e-5 of their deviation
_MOST_COMPARED = (
    3000  # targets. More are one family, since comparing all pairs would cost the most.
)
_RELATED = 0.5  # correlation. With few rows, it must also be too high for chance.
_CHANCE = 5.0  # standard errors


def related_families(Y: Array) -> Indices:
    """A number for each target. Targets that are linked by a chain of correlations share one."""
    if Y.shape[1] > _MOST_COMPARED:
        return np.zeros(Y.shape[1], np.intp)
    unit = Y / np.maximum(np.linalg.norm(Y, axis=0), 1e-300)
    least = max(_RELATED, np.tanh(_CHANCE / np.sqrt(len(Y))))
    return connected_components(np.abs(unit.T @ unit) > least, directed=False)[1]


def principal_directions(Y: Array, families: Indices) -> tuple[Directions, Array, Indices]:
    """The directions, the latent variables, and each one's family, with the largest variable first.

    Each family has directions of its own, since principal directions would mix unrelated targets.
    Their loadings are orthonormal, and the variables keep the targets' units. NaN marks the rows on
    which a whole family is unknown.
    """
    parts = []
    for family in np.unique(families):
        targets = np.flatnonzero(families == family)
        known = ~np.isnan(Y[:, targets[0]])
        variances, vectors = _spectrum(Y[np.ix_(known, targets)])
        remaining = np.cumsum(variances[::-1])[::-1]
        count = np.count_nonzero(remaining > _NEGLIGIBLE * remaining[0])
        parts += [(variances[k], family, targets, vectors[:, k]) for k in range(count)]
    most = _MOST_DIRECTIONS + len(np.unique(families))
    kept = sorted(parts, key=lambda part: -part[0])[:most]
    loadings = np.zeros((Y.shape[1], len(kept)))
    for k, (_, _, targets, vector) in enumerate(kept):
        loadings[targets, k] = vector
    latent = np.nan_to_num(Y) @ loadings
    leftover = np.nanmean((Y - latent @ loadings.T) ** 2, axis=0)
    latent[np.isnan(Y[:, [part[2][0] for part in kept]])] = np.nan
    return Directions(loadings, leftover), latent, np.array([part[1] for part in kept], np.intp)


def _spectrum(A: Array) -> tuple[Array, Array]:
    """The eigenvalues of AᵀA / rows, descending, and their vectors, by way of A's shorter side."""
    wide = A.shape[1] > len(A)
    values, vectors = np.linalg.eigh(A @ A.T if wide else A.T @ A)
    values, vectors = np.maximum(values[::-1], 0), vectors[:, ::-1][:, : 2 * _MOST_DIRECTIONS]
    if wide:
        vectors = A.T @ vectors
        vectors /= np.maximum(np.linalg.norm(vectors, axis=0), 1e-300)
    return values[: vectors.shape[1]] / len(A), vectors
