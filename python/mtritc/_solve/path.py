"""The call into the compiled solver: a path of penalties on one basis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mtritc._core import core
from mtritc._model.terms import Terms
from mtritc._solve.training import Training
from mtritc._util.memory import available_bytes
from mtritc._util.progress import Progress
from mtritc._util.types import Indices

Sums: TypeAlias = tuple[Any, ...]  # over some rows, as core.partition_sums gives them

EXACT_ROWS = 60_000  # past this, an exact fit takes minutes, and "auto" starts from landmarks

# Up to these sizes the direct solver is the quicker. An iterative one needs a few hundred columns,
# and twice that for many targets. With gaps in Y it must start again for each guess at them. One
# plain ridge is a single Cholesky solve, where Lanczos would take about twenty blocks.
_DIRECT_ROWS = 250
_FEW_TARGETS = 32
_DIRECT_ROWS_WITH_MANY = 650
_DIRECT_ROWS_WITH_GAPS = 8000
_RIDGE_ROWS_A_TARGET = 20


class Penalty(NamedTuple):
    """λ1 tr(BᵀKB) + Σⱼ (λ2 ‖uⱼ‖ + frobenius ‖uⱼ‖²). With only λ1, U stays the identity."""

    lambda1: float
    lambda2: float = 0.0
    frobenius: float = 0.0

    @property
    def is_ridge(self) -> bool:
        """Whether it has only λ1."""
        return self.lambda2 == 0 and self.frobenius == 0


@dataclass(frozen=True)
class Graphs:
    """The two graph penalties."""

    lambda3: float = 0.0
    lambda4: float = 0.0
    n_neighbors: int = 0
    target_graph: str = "shifted"

    def loss(
        self, training: Training, terms: Terms, exact: bool, totals: core.TargetTotals | None = None
    ) -> core.LossOperator:
        """M on these rows. With `totals`, they are one partition of the rows."""
        unknown = np.isnan(training.Y)
        return core.LossOperator(
            training.weights,
            training.graph(self.n_neighbors if self.lambda3 > 0 else 0, terms, exact),
            self.lambda3,
            np.where(unknown, 0.0, training.Y) if unknown.any() else training.Y,
            getattr(core.TargetGraph, self.target_graph),
            self.lambda4,
            totals,
        )


@dataclass(frozen=True)
class Options:
    """How to solve."""

    solver: str = "auto"
    max_rank: int | None = None
    max_iter: int = 1000
    tol: float = 5e-4
    seed: int = 0
    n_landmarks: int = 2000
    intercept: bool = False  # on landmarks. With every row one, the fit stays the exact solvers'

    def for_part_of(self, rows: int) -> "Options":
        """For a fit that stands in for one on `rows` rows, and is approximate if that one is."""
        return (
            replace(self, solver="nystrom") if self.solver == "auto" and rows > EXACT_ROWS else self
        )

    def compiled(self, solver: str, rows: int, targets: int) -> core.FitOptions:
        """As the core takes them, with the solver settled."""
        rank = self.max_rank or targets
        intercept = self.intercept and solver == "nystrom" and rows > self.n_landmarks
        return core.FitOptions(
            getattr(core.Solver, solver), rank, self.max_iter, self.tol, self.seed, intercept
        )


def choose_solver(
    options: Options, rows: int, targets: int, gaps: bool, memory: float, one_ridge: bool = False
) -> str:
    """Settles "auto", and refuses a solver that cannot fit in `memory` bytes."""
    width = -(-targets // 8) * 8  # of a Lanczos block
    landmarks = min(rows, options.n_landmarks)
    needs = {
        "direct": 8.0 * rows * (3 * rows + 8 * targets),
        "lanczos": 8.0 * rows * min(40 * width, 2 * rows + 12 * width),
        "nystrom": 8.0 * (landmarks * (5 * landmarks + 3000) + rows * (4 * targets + 30)),
    }
    solver = options.solver
    if solver == "auto":
        if gaps:
            small = rows <= _DIRECT_ROWS_WITH_GAPS
        elif one_ridge:
            small = rows <= max(_DIRECT_ROWS, _RIDGE_ROWS_A_TARGET * width)
        else:
            small = rows <= (_DIRECT_ROWS if targets <= _FEW_TARGETS else _DIRECT_ROWS_WITH_MANY)
        exact = ["direct", "lanczos"] if small else ["lanczos"] if rows <= EXACT_ROWS else []
        fitting = [name for name in [*exact, "nystrom"] if needs[name] <= memory]
        solver = fitting[0] if fitting else min(needs, key=needs.__getitem__)
    if needs[solver] > memory:
        raise MemoryError(
            f"solver={solver!r} needs {needs[solver] / 1e9:.2f} GB for {rows} rows and {targets} "
            f"targets, but {memory / 1e9:.2f} GB is available."
        )
    return solver


def draw_landmarks(rows: int, options: Options) -> Indices:
    """The numbers of the rows that are Nyström's landmarks, in order."""
    count = min(rows, options.n_landmarks)
    return np.sort(np.random.default_rng(options.seed).choice(rows, count, replace=False))


def add_sums(*terms: Sums) -> Sums:
    """Item by item."""
    return tuple(sum(others, first) for first, *others in zip(*terms, strict=True))


class Solved(NamedTuple):
    """A path's fits, and how they were made."""

    fits: list[core.Fit]
    solver: str
    centers: Indices | slice = slice(None)  # the training rows that each B has coefficients for


class PathSolver:
    """Fits on one kernel matrix, which is computed once for all of them."""

    def __init__(self, training: Training, terms: Terms) -> None:
        self.training, self.terms = training, terms
        # Asking the system takes as long as a small fit.
        small = len(training.X) * (len(training.X) + 50 * training.Y.shape[1]) < 2e6
        self._memory = 2e8 if small else available_bytes()
        self._gram = training.gram(terms)
        self._workspaces: dict[tuple[int, ...], core.Workspace] = {}

    @cached_property
    def ridge_unit(self) -> float:
        """What a ridge is weak or strong against: the kernel's diagonal, times the weights."""
        return self._gram.diagonal().mean() * self.training.weights.mean()

    def exact_workspace(self, options: Options) -> core.Workspace | None:
        """The kernel among all the rows, shared with the fit if it can be. None for Nyström's."""
        Y = self.training.Y
        gaps = bool(np.isnan(Y).any())
        solver = choose_solver(options, len(Y), Y.shape[1], gaps, self._memory)
        if solver != "lanczos":  # the direct solver must not find a float32 matrix to check with
            return core.Workspace(self._gram, self._memory, ()) if solver == "direct" else None
        if () not in self._workspaces:
            self._workspaces = {(): core.Workspace(self._gram, self._memory, ())}
        return self._workspaces[()]

    def fit(
        self,
        penalties: Sequence[Penalty],
        graphs: Graphs,
        options: Options,
        progress: Progress | None = None,
    ) -> Solved:
        """One fit for each penalty. The weakest sets the cost, and the others are nearly free."""
        Y = self.training.Y
        one_ridge = len(penalties) == 1 and penalties[0].is_ridge and graphs == Graphs()
        gaps = bool(np.isnan(Y).any())
        solver = choose_solver(options, len(Y), Y.shape[1], gaps, self._memory, one_ridge)
        landmarks = tuple(draw_landmarks(len(Y), options).tolist()) if solver == "nystrom" else ()
        if landmarks and progress:
            progress.start("landmarks", len(Y))
        if landmarks not in self._workspaces:
            self._workspaces = {landmarks: core.Workspace(self._gram, self._memory, landmarks)}
        fits = core.fit_path(
            self._workspaces[landmarks],
            graphs.loss(self.training, self.terms, exact=not landmarks),
            Y,
            [core.Penalty(*penalty) for penalty in penalties],
            options.compiled(solver, *Y.shape),
            progress,
        )
        return Solved(fits, solver, np.array(landmarks) if landmarks else slice(None))
