"""A penalty from the data: the one of greatest marginal likelihood. See cpp/evidence/choose.hpp."""

from functools import lru_cache

import numpy as np

from mtritc._core import core
from mtritc._model.terms import gram
from mtritc._solve.distinct import distinct_rows
from mtritc._solve.path import Options, PathSolver, Penalty
from mtritc._solve.replicates import may_have_replicates, replicate_groups
from mtritc._util.memory import available_bytes
from mtritc._util.types import Array, Indices

_NORMAL_KURTOSIS = 3.0
# Past this, all the rows would cost as much as the fit. Every few are taken, in the order of their
# targets' size, which stratifies the sample and makes it the same in any order of the rows.
_ALL_ROWS = 3000
_SKETCH = 8  # columns
_KNOWN_SHARE = 0.5  # of the best known target's rows, that the targets which are consulted share


def choose_lambda1(solver: PathSolver, penalty: Penalty, options: Options) -> float:
    """For the other two weights of `penalty`. Every exact solver gets the same answer."""
    training, workspace = solver.training, solver.exact_workspace(options)
    X, Y, weights = training.X, training.Y, training.weights
    if workspace is None:
        X, Y, weights = training.sample(options)
    elif len(X) > _ALL_ROWS:
        step = max(2, len(X) // _ALL_ROWS)
        rows = np.argsort(np.nansum(Y * Y, axis=1), kind="stable")[step // 2 :: step]
        X, Y, weights, workspace = X[rows], Y[rows], weights[rows], None
    if np.isnan(Y).any():
        rows, targets = _complete_block(Y)
        X, Y, weights, workspace = X[rows], Y[rows][:, targets], weights[rows], None
        if not len(rows):
            return 1.0
    if workspace is None:
        workspace = core.Workspace(gram(solver.terms, X), available_bytes(), ())

    original, samples = _samples(X, Y)
    chosen = core.evidence.choose_lambda1(
        workspace, weights, Y, original.tolist(), samples, core.Penalty(*penalty)
    )
    # The best ridge does not change with the number of rows, but a fit's norm grows with it.
    growth = 1.0 if penalty.is_ridge else training.weights.sum() / weights.sum()
    # Variance that lies in a few rows is cheap to fit by spikes, which predict nothing.
    spikes = max(1.0, training.kurtosis / _NORMAL_KURTOSIS)
    return float(min(max(chosen * growth * spikes, 1e-50), 1e50))


def _complete_block(Y: Array) -> tuple[Indices, list[int]]:
    """Some targets, the best known first, and the rows in which they are all known."""
    known = ~np.isnan(Y)
    counts = known.sum(axis=0)
    rows, targets = np.ones(len(Y), bool), []
    for target in np.lexsort((np.nansum(np.abs(Y), axis=0), -counts)):  # ties go by the values
        if (rows & known[:, target]).sum() >= _KNOWN_SHARE * counts.max():
            rows &= known[:, target]
            targets.append(int(target))
    return np.flatnonzero(rows), targets


def _samples(X: Array, Y: Array) -> tuple[Indices, int]:
    """The first copy of each row, and the number of independent samples.

    Counted as rows, replicates that agree would be evidence that there is no noise.
    """
    original = first = np.arange(len(X))
    # A few sums of the features keep the distances well enough, at a share of the cost.
    sketch = X if X.shape[1] <= _SKETCH else np.einsum("ij,kj->ik", X, _directions(X.shape[1]))
    if len(np.unique(sketch.sum(axis=1) + Y[:, 0])) < len(Y):
        first, kind = distinct_rows(np.hstack([X, Y]))
        original = first[kind]
    if may_have_replicates(sketch[first]):
        return original, int(replicate_groups(X[first], Y[first]).max()) + 1
    return original, len(first)


@lru_cache(maxsize=1)
def _directions(features: int) -> Array:
    return np.random.default_rng(0).normal(size=(_SKETCH, features))
