"""One learned kernel, and the candidate fits on it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mtritc._auto.completion import complete, target_covariance
from mtritc._auto.family import LearnedKernel
from mtritc._auto.process import Blocks, second_moments
from mtritc._auto.regions import Region, regions
from mtritc._core import core
from mtritc._frames.validation import Data
from mtritc._model.form import Component, gate_weights
from mtritc._model.terms import Factor, Term, Terms, evaluate, single
from mtritc._solve.path import Graphs, Options, PathSolver, Penalty, Solved
from mtritc._solve.training import Training
from mtritc._util.types import Array, Indices
from mtritc.kernels import RBF

PENALTIES = ("ridge", "latent", "latent + neighbour graph", "latent + target graph")
STRENGTHS = 2.0 ** np.arange(-3, 8)  # the ridge, or the leading direction's, over the noise

Candidate: TypeAlias = tuple[int, int]
Method: TypeAlias = Literal["exact", "regions", "landmarks"]
Mask: TypeAlias = NDArray[np.bool_]

_NEIGHBORS = 5
_TABLE_ROWS = 3000  # up to here, the folds share one kernel matrix


class Refitted(NamedTuple):
    """A member's part of the model."""

    components: list[Component]
    structure: Array | None  # U of the candidate that is shown
    solver: str


class Member:
    """A candidate is one of PENALTIES at one of STRENGTHS. Arrays of them have those two axes."""

    def __init__(
        self, name: str, kernel: LearnedKernel, blocks: Blocks, method: Method, seed: int
    ) -> None:
        self.name, self.kernel, self._blocks, self._method = name, kernel, blocks, method
        self.terms = tuple(map(_with_intercept, kernel.terms()))
        self.residuals, variances = blocks.leave_one_out(kernel)
        self._covariance = target_covariance(blocks, kernel)
        small = len(blocks.X) <= _TABLE_ROWS
        self._table = evaluate(self.terms, blocks.X) if small else None

        # The squared norm of the fit's leading direction, in the kernel's space.
        alpha = np.nan_to_num(self.residuals / variances)
        fitted = np.nan_to_num(blocks.Y) - kernel.noise * blocks.spread[:, None] * alpha
        norms = np.einsum("ip,iq->pq", alpha, fitted)
        self._square = max(np.linalg.eigvalsh(norms + norms.T)[-1] / 2, 1e-6)

        # The graphs bias the fit, so they may pull only as hard as it is uncertain.
        error = float(np.clip(second_moments(self.residuals).diagonal().mean(), 1e-6, 1))
        self._graphs = {
            Graphs(): [0, 1],
            Graphs(lambda3=0.03 * error, n_neighbors=_NEIGHBORS): [2],
            Graphs(lambda4=0.2 * error): [3],
        }
        # The tolerance bounds the worst row of the weakest fit, and the others are far better.
        tol = 0.05 * float(np.sqrt(error))
        solver = "nystrom" if method == "landmarks" else "auto"
        self._options = Options(solver, max_iter=100, tol=tol, seed=seed)

    def validate(
        self, train: Indices, test: Indices, wanted: Mask, advance: Callable[[int], object]
    ) -> Array:
        """The wanted candidates' predictions for the rows `test`, from the rows `train`."""
        terms, X = self._source()
        predictions = np.zeros((*wanted.shape, len(test), self._blocks.Y.shape[1]))
        for rows, gate in self._regions(train):
            weights = (
                np.ones(len(test)) if gate is None else gate_weights(gate, self._blocks.X[test])
            )
            inside = np.flatnonzero(weights)
            if len(inside) == 0:
                continue
            candidates, solved = self._fit(rows, wanted, advance)
            latent = Component(terms, X[solved.centers], solved.coef())(X[test[inside]])
            for candidate, targets in zip(candidates, solved.targets(latent), strict=True):
                predictions[candidate][inside] += weights[inside, None] * targets
        return predictions

    def refit(
        self, weights: Array, shown: Candidate | None, advance: Callable[[int], object]
    ) -> Refitted:
        """The sum of the candidates, with these weights for each target, on all the rows."""
        wanted, X = weights.sum(axis=2) > 0, self._blocks.X
        if shown is not None:
            wanted[shown] = True
        if not wanted.any():
            return Refitted([], None, "")
        components = []
        for rows, gate in self._regions(np.arange(len(X))):
            candidates, solved = self._fit(rows, wanted, advance)
            fits = dict(zip(candidates, solved.fits, strict=True))
            parts = [core.row_products(f.B, f.U) * weights[c] for c, f in fits.items()]
            components.append(
                Component(self.terms, X[solved.centers], np.sum(parts, axis=0), gate=gate)
            )
        structure = None if shown is None else np.array(fits[shown].U)
        solver = solved.solver if self._method == "exact" else "regions"
        return Refitted(components, structure, solver)

    def _regions(self, rows: Indices) -> list[Region]:
        several = self._method == "regions"
        return regions(self._blocks.X, rows, self.terms) if several else [Region(rows)]

    def _fit(
        self, rows: Indices, wanted: Mask, advance: Callable[[int], object]
    ) -> tuple[list[Candidate], Solved]:
        """The wanted candidates, and their fits on these rows. There must be at least one."""
        terms, X = self._source()
        Y = complete(self._blocks, self.kernel, self._covariance, rows)
        data = Data(X[rows], Y, 1 / self._blocks.spread[rows])
        path = PathSolver(Training(data, RBF(), standardize=False, induced=True), terms)

        # Along a direction whose fit has the squared norm s², MTR-ITC's ridge is ∛(λ1 / 4s⁴).
        square, ridges = self._square * len(rows) / len(X), self.kernel.noise * STRENGTHS
        candidates: list[Candidate] = []
        fits: list[core.Fit] = []
        for graphs, kinds in self._graphs.items():
            batch = [(kind, int(at)) for kind in kinds for at in np.flatnonzero(wanted[kind])]
            penalties = [
                Penalty(4 * square**2 * ridges[at] ** 3, 1.0) if kind else Penalty(ridges[at])
                for kind, at in batch
            ]
            if batch:
                solved = path.fit(penalties, graphs, self._options)
                candidates, fits = candidates + batch, fits + solved.fits
        advance(1)
        return candidates, Solved(fits, solved.solver, rows[solved.centers])

    def _source(self) -> tuple[Terms, Array]:
        """The kernel and its rows, looked up in the table if there is one."""
        if self._table is None:
            return self.terms, self._blocks.X
        numbers = np.arange(len(self._table), dtype=np.float64)[:, None]
        return single(Factor("table", "identity", (0,), table=self._table)), numbers


def _with_intercept(term: Term) -> Term:
    """Adds the Gaussian process's constant 1 to the linear term."""
    (factor,) = term.factors
    if factor.metric != "dot":
        return term
    return Term(1.0, (replace(factor, profile="polynomial", gamma=term.weight, coef0=1.0),))
