"""Learns hyperparameters by the marginal likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from mtritc._core import core
from mtritc._gp.blocks import Block
from mtritc._gp.hyperprior import Hyperprior
from mtritc._model.gp.prior import Prior
from mtritc._model.terms import compile_for_rows
from mtritc._solve.resolution import finest_doublings, probes
from mtritc._util.types import Array


class Lbfgs(NamedTuple):
    """A stage on fixed blocks. cpp/gp/descent.hpp describes both kinds of stage."""

    blocks: list[Block]
    steps: int
    tolerance: float


class Adam(NamedTuple):
    """A stage that draws a new block from the pools at each step."""

    pools: list[Block]
    steps: int
    near_rows: int
    random_rows: int
    seed: int
    pace: float = 1.0  # times the hyperprior's rates


class Learned(NamedTuple):
    """The end of a descent."""

    prior: Prior
    theta: Array
    value: float  # −log posterior, if the last stage was L-BFGS
    steps: int


@dataclass(frozen=True, eq=False)
class Task:
    """A prior to learn. Y is NaN where unknown, and a row's noise is divided by its weight."""

    hyperprior: Hyperprior
    X: Array
    Y: Array
    weights: Array
    stages: Sequence[Lbfgs | Adam]
    nu: float = np.inf  # finite for Student's t process, which gives each target a scale of its own
    power: float = 1.0  # of the likelihood
    start: Array | None = None  # θ, if not the hyperprior's

    @cached_property
    def objective(self) -> core.gp.Objective:
        """−log posterior, as a function of θ and some blocks."""
        prior = self.hyperprior.origin
        terms, X, _ = compile_for_rows(prior.terms, self.X, self.X)
        return core.gp.Objective(
            terms,
            self.hyperprior.ties(),
            replace(prior.feature_map, inputs=X.shape[1]).compiled,
            prior.noise.features,
            self.hyperprior.compiled,
            np.require(X, requirements="C"),
            np.require(self.Y, requirements="C"),
            self.weights,
            self.nu,
        )

    def compiled(self) -> tuple[core.gp.Objective, Array, list[core.gp.Lbfgs | core.gp.Adam]]:
        """As the core takes it."""
        stages: list[core.gp.Lbfgs | core.gp.Adam] = []
        for stage in self.stages:
            blocks = [block.compiled(self.power) for block in stage[0]]
            if isinstance(stage, Lbfgs):
                stages.append(core.gp.Lbfgs(blocks, stage.steps, stage.tolerance))
            elif blocks:
                rates, sizes = (
                    stage.pace * self.hyperprior.rates,
                    (stage.near_rows, stage.random_rows),
                )
                stages.append(core.gp.Adam(blocks, stage.steps, rates, *sizes, stage.seed))
        return self.objective, self.hyperprior.start if self.start is None else self.start, stages


def learn(tasks: Sequence[Task], advance: Callable[[int], object] | None = None) -> list[Learned]:
    """Runs the tasks side by side.

    Detail that is finer than a kernel looks like noise to it. So where a much narrower kernel, as
    it stands, is more likely than what L-BFGS found, that is the start of a second descent.
    """
    results = _descend(tasks, advance)
    again = {
        number: replace(task, start=start)
        for number, task in enumerate(tasks)
        if (start := _narrower_start(task, results[number].value)) is not None
    }
    for number, result in zip(again, _descend(list(again.values()), advance), strict=True):
        results[number] = result
    return results


def likeliest(task: Task, blocks: Sequence[Block], thetas: Sequence[Array]) -> tuple[Array, float]:
    """The θ with the least −log posterior on these blocks, and that value."""
    compiled = [block.compiled(task.power) for block in blocks]
    return min(((theta, task.objective(theta, compiled)[0]) for theta in thetas), key=itemgetter(1))


def _descend(tasks: Sequence[Task], advance: Callable[[int], object] | None) -> list[Learned]:
    found = core.gp.descend([task.compiled() for task in tasks], advance)
    return [
        Learned(task.hyperprior.at(theta), theta, value, steps)
        for task, (theta, value, steps) in zip(tasks, found, strict=True)
    ]


def _narrower_start(task: Task, reached: float) -> Array | None:
    last, prior = task.stages[-1], task.hyperprior.origin
    factors = (factor for term in prior.terms for factor in term.factors)
    usual = next((f for f in factors if f.metric in ("squared_euclidean", "manhattan")), None)
    if usual is None or task.start is not None or not isinstance(last, Lbfgs) or last.steps == 0:
        return None
    finest = finest_doublings(usual, prior.feature_map.apply(task.X))
    starts = [task.hyperprior.narrowed(doublings) for doublings in probes(finest)]
    start, value = likeliest(task, last.blocks, starts) if starts else (None, np.inf)
    return start if value < reached else None
