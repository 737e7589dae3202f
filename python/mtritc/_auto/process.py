"""What a learned kernel says about the targets, as a Gaussian process on blocks of rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import minimize

from mtritc._auto.blocks import block_size, local_blocks
from mtritc._auto.family import Family, LearnedKernel
from mtritc._core import core
from mtritc._model.terms import compile_term
from mtritc._solve.resolution import finest_doublings, probes
from mtritc._util.types import Array, Indices

_FREEDOM = 4.0  # of the prior on each target's scale


class Blocks:
    """Rows X with targets Y, where NaN is unknown, and relative noise variances `spread`."""

    def __init__(self, X: Array, Y: Array, spread: Array) -> None:
        self.X, self.Y, self.spread = X, Y, spread
        self.positions = X[:, X.shape[1] // 2 :]
        self.rows = local_blocks(self.positions, np.arange(len(X)), block_size(Y))

    def objective(self, theta: Array, family: Family, temper: float) -> tuple[float, Array]:
        """−log posterior, and its gradient. The likelihood is raised to the power `temper`."""
        kernel, prior = family.kernel(theta), family.precision * theta
        terms, blocks = list(map(compile_term, kernel.terms())), [r.tolist() for r in self.rows]
        evidence = core.learning.block_evidence(
            terms, self.X, kernel.noise * self.spread, self.Y, blocks, _FREEDOM
        )
        value = 0.5 * float(np.sum(prior * theta)) + temper * evidence.value
        return value, prior + temper * family.gradient(theta, evidence)

    def learn(
        self, family: Family, temper: float, steps: int, advance: Callable[[int], object]
    ) -> LearnedKernel:
        """The kernel after at most `steps` of L-BFGS from the prior's mode.

        If a much narrower kernel is more likely than that as it stands, it is the start instead.
        """
        usual = family.kernel(family.narrowed(0))
        if steps == 0:
            return usual
        descend = partial(
            minimize,
            self.objective,
            args=(family, temper),
            method="L-BFGS-B",
            jac=True,
            callback=lambda _: advance(1),
            options={"maxiter": steps, "maxfun": 2 * steps, "maxcor": 20},
        )
        result = descend(family.narrowed(0))
        finest = finest_doublings(usual.terms()[0].factors[0], self.X)
        starts = [family.narrowed(doublings) for doublings in probes(finest)]
        values = [self.objective(theta, family, temper)[0] for theta in starts]
        if min(values, default=np.inf) < result.fun:
            result = descend(starts[int(np.argmin(values))])
        return replace(family.kernel(result.x), steps=result.nit)

    def leave_one_out(self, kernel: LearnedKernel) -> tuple[Array, Array]:
        """Each cell's residual when its row is left out, and its variance. NaN if it is unknown."""
        alpha, precision = np.empty_like(self.Y), np.empty_like(self.Y)
        process = self.processes(kernel)
        for rows in self.rows:
            result = process(rows).leave_one_out(self.Y[rows])
            alpha[rows], precision[rows] = result.alpha, result.precision
        variances = 1 / np.where(precision > 0, precision, np.nan)
        return alpha * variances, variances

    def processes(self, kernel: LearnedKernel) -> Callable[[Indices], core.learning.Process]:
        """A function from some row numbers to the process on those rows."""
        terms = [compile_term(term) for term in kernel.terms()]
        noise = kernel.noise * self.spread
        return lambda rows: core.learning.Process(terms, self.X[rows], noise[rows])


def second_moments(A: Array) -> Array:
    """The mean product of each pair of columns, over the rows where neither is NaN."""
    known, filled = (~np.isnan(A)).astype(np.float64), np.nan_to_num(A)
    pairs = np.einsum("ip,iq->pq", known, known)
    return np.einsum("ip,iq->pq", filled, filled) / np.maximum(pairs, 1)


def unit_columns(A: Array) -> Array:
    """A with a mean square of 1 in each column that is not all zero."""
    sizes = np.sqrt(np.nanmean(A**2, axis=0))
    return A / np.where(sizes > 0, sizes, 1)
