"""One learned kernel, and the candidate fits on it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mtritc._auto._completion import complete, target_covariance
from mtritc._auto._family import LearnedKernel
from mtritc._auto._process import Blocks, second_moments
from mtritc._form import Component
from mtritc._isa import core
from mtritc._path import Graphs, Options, PathSolver, Penalty
from mtritc._terms import Factor, Term, Terms, evaluate, single
from mtritc._training import Training
from mtritc._types import Array, Indices
from mtritc._validation import Data
from mtritc.kernels import RBF

PENALTIES = ("ridge", "latent", "latent + neighbour graph", "latent + target graph")
STRENGTHS = 2.0 ** np.arange(-3, 8)  # the ridge, or the leading direction's, over the noise

Mask: TypeAlias = NDArray[np.bool_]

_NEIGHBORS = 5
_TABLE_ROWS = 3000  # up to here, the folds share one kernel matrix


class Fits(NamedTuple):
    """Some candidates, solved on the same rows."""

    by_candidate: dict[tuple[int, int], core.Fit]
    centers: Indices  # the rows that have coefficients: all of them, or Nyström's landmarks
    solver: str


class _KernelTraining(Training):
    """Rows as they are, whose neighbours are the nearest by the learned kernel."""

    def __init__(self, data: Data) -> None:
        super().__init__(data, RBF(), standardize=False)
        self._features = ()


class Member:
    """A candidate is one of PENALTIES at one of STRENGTHS. Arrays of them have those two axes."""

    def __init__(self, name: str, kernel: LearnedKernel, blocks: Blocks, seed: int) -> None:
        self.name, self.kernel, self._blocks = name, kernel, blocks
        self.terms = tuple(map(_with_intercept, kernel.terms()))
        self.residuals, variances = blocks.leave_one_out(kernel)
        self._covariance = target_covariance(blocks, kernel)
        small = len(blocks.X) <= _TABLE_ROWS
        self._table = evaluate(self.terms, blocks.X) if small else None

        # Along a direction whose fit has the squared norm s², MTR-ITC's ridge is ∛(λ1 / 4s⁴).
        alpha = np.nan_to_num(self.residuals / variances)
        fitted = np.nan_to_num(blocks.Y) - kernel.noise * blocks.spread[:, None] * alpha
        norms = np.einsum("ip,iq->pq", alpha, fitted)
        square = max(np.linalg.eigvalsh(norms + norms.T)[-1] / 2, 1e-6)
        ridges = kernel.noise * STRENGTHS
        latent = [Penalty(4 * square**2 * ridge**3, 1.0) for ridge in ridges]
        self._penalties = [[Penalty(ridge) for ridge in ridges], latent, latent, latent]

        # The graphs bias the fit, so they may pull only as hard as it is uncertain.
        error = float(np.clip(second_moments(self.residuals).diagonal().mean(), 1e-6, 1))
        self._graphs = {
            Graphs(): [0, 1],
            Graphs(lambda3=0.03 * error, n_neighbors=_NEIGHBORS): [2],
            Graphs(lambda4=0.2 * error): [3],
        }
        # The tolerance bounds the worst row of the weakest fit, and the others are far better.
        self._options = Options(max_iter=100, tol=0.05 * float(np.sqrt(error)), seed=seed)

    def validate(
        self, train: Indices, test: Indices, wanted: Mask, advance: Callable[[int], object]
    ) -> Array:
        """The wanted candidates' predictions for the rows `test`, from the rows `train`."""
        fits, centers, _ = self._fit(train, wanted, advance)
        coef = np.hstack([fit.B for fit in fits.values()])
        terms, X = self._source()
        latent = Component(terms, X[centers], coef)(X[test])
        parts = np.split(latent, np.cumsum([fit.B.shape[1] for fit in fits.values()]), axis=1)
        predictions = np.zeros((*wanted.shape, len(test), self._blocks.Y.shape[1]))
        for (candidate, fit), part in zip(fits.items(), parts, strict=False):
            predictions[candidate] = np.einsum("ik,qk->iq", part, fit.U)
        return predictions

    def refit(self, wanted: Mask, advance: Callable[[int], object]) -> Fits:
        """The wanted candidates, on all the rows."""
        return self._fit(np.arange(len(self._blocks.X)), wanted, advance)

    def _source(self) -> tuple[Terms, Array]:
        """The kernel and its rows, looked up in the table if there is one."""
        if self._table is None:
            return self.terms, self._blocks.X
        numbers = np.arange(len(self._table), dtype=np.float64)[:, None]
        return single(Factor("table", "identity", (0,), table=self._table)), numbers

    def _fit(self, rows: Indices, wanted: Mask, advance: Callable[[int], object]) -> Fits:
        terms, X = self._source()
        Y = complete(self._blocks, self.kernel, self._covariance, rows)
        path = PathSolver(_KernelTraining(Data(X[rows], Y, 1 / self._blocks.spread[rows])), terms)
        fits: dict[tuple[int, int], core.Fit] = {}
        for graphs, kinds in self._graphs.items():
            candidates = [(kind, int(at)) for kind in kinds for at in np.flatnonzero(wanted[kind])]
            if candidates:
                penalties = [self._penalties[kind][at] for kind, at in candidates]
                fits.update(
                    zip(candidates, path.fit(penalties, graphs, self._options), strict=True)
                )
        advance(1)
        return Fits(fits, rows[path.centers(self._options)], path.solver(self._options))


def _with_intercept(term: Term) -> Term:
    """Adds the Gaussian process's constant 1 to the linear term."""
    (factor,) = term.factors
    if factor.metric != "dot":
        return term
    return Term(1.0, (replace(factor, profile="polynomial", gamma=term.weight, coef0=1.0),))
