"""The call into the compiled solver: a path of penalties on one basis."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mtritc._isa import core
from mtritc._memory import available_bytes
from mtritc._terms import Terms
from mtritc._training import Training


class Penalty(NamedTuple):
    """λ1 tr(BᵀKB) + Σⱼ (λ2 ‖uⱼ‖ + frobenius ‖uⱼ‖²). With only λ1, U stays the identity."""

    lambda1: float
    lambda2: float = 0.0
    frobenius: float = 0.0


@dataclass(frozen=True)
class Graphs:
    """The two graph penalties."""

    lambda3: float = 0.0
    lambda4: float = 0.0
    n_neighbors: int = 0
    target_graph: str = "shifted"


@dataclass(frozen=True)
class Options:
    """How to solve."""

    solver: str = "auto"
    max_rank: int | None = None
    max_iter: int = 1000
    tol: float = 5e-4
    seed: int = 0


def choose_solver(solver: str, rows: int, targets: int, gaps: bool, memory: float) -> str:
    """Settles "auto", and refuses a solver that cannot fit in `memory` bytes."""
    width = -(-targets // 8) * 8  # of a Lanczos block
    needs = {"direct": 8.0 * rows * (3 * rows + 8 * targets), "lanczos": 8.0 * rows * 40 * width}
    if solver == "auto":
        # Lanczos takes a few dozen blocks, and gains nothing once they span a third of the space.
        # With gaps in Y it must start again for each guess at them.
        cheaper = rows <= max(8000 if gaps else 250, 30 * width if width > 32 else 0)
        fits = needs["direct"] <= max(memory, needs["lanczos"])
        solver = "direct" if cheaper and fits else "lanczos"
    if needs[solver] > memory:
        raise MemoryError(
            f"solver={solver!r} needs {needs[solver] / 1e9:.2f} GB for {rows} rows and {targets} "
            f"targets, but {memory / 1e9:.2f} GB is available."
        )
    return solver


class PathSolver:
    """Fits on one kernel matrix, which is computed once for all of them."""

    def __init__(self, training: Training, terms: Terms) -> None:
        self.training, self.terms = training, terms
        self._memory = available_bytes()
        self._workspace = core.Workspace(training.gram(terms), self._memory)

    def solver(self, options: Options) -> str:
        """The solver that `fit` uses with these options."""
        rows, targets = self.training.Y.shape
        gaps = bool(np.isnan(self.training.Y).any())
        return choose_solver(options.solver, rows, targets, gaps, self._memory)

    def fit(
        self,
        penalties: Sequence[Penalty],
        graphs: Graphs,
        options: Options,
        progress: Callable[[int], object] | None = None,
    ) -> list[core.Fit]:
        """One fit for each penalty. The weakest sets the cost, and the others are nearly free."""
        training = self.training
        settings = core.FitOptions(
            getattr(core.Solver, self.solver(options)),
            options.max_rank or training.Y.shape[1],
            options.max_iter,
            options.tol,
            options.seed,
        )
        loss = core.LossOperator(
            training.weights,
            training.graph(graphs.n_neighbors if graphs.lambda3 > 0 else 0, self.terms),
            graphs.lambda3,
            np.nan_to_num(training.Y),
            getattr(core.TargetGraph, graphs.target_graph),
            graphs.lambda4,
        )
        compiled = [core.Penalty(*penalty) for penalty in penalties]
        return core.fit_path(self._workspace, loss, training.Y, compiled, settings, progress)
