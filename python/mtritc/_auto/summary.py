"""What a fitted AutoMTR has learned, in a form that a person can read."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtritc._auto.penalties import PENALTIES
from mtritc._auto.recipe import Fit
from mtritc._model.auto.form import AutoForm
from mtritc._model.gp.process import Process
from mtritc._model.terms import Term, evaluate
from mtritc._util.types import Array, Indices

_ROWS = 100  # on which shares are measured
_MEASURED_COLUMNS = 30  # on all those rows. In a wider table, the others get a few rows each.
_LEAST_ROWS = 3
_LEAST_AXIS = 1e-3  # of the fits' variance, for a latent variable to be shown


@dataclass(frozen=True, eq=False)
class Summary:
    """The plain arrays behind AutoMTR's tables. The costly ones are made at first use."""

    form: AutoForm
    names: tuple[str, ...]  # of each of the form's members
    penalties: tuple[Array, ...]  # for each: PENALTIES × its latent variables
    predictions: Array  # of the held-out rows
    errors: Array

    @classmethod
    def of(cls, fit: Fit) -> "Summary":
        """It keeps none of the trials."""
        names = tuple(standing.entrant.recipe.name for standing in fit.standings)
        penalties = tuple(standing.shrinkage.shares for standing in fit.standings)
        return cls(fit.form, names, penalties, fit.predictions, fit.errors)

    @cached_property
    def structure(self) -> Array:
        """Targets × latent variables: the held-out fits' principal axes, each times its size."""
        fits = self.predictions / np.sqrt(len(self.predictions))
        _, sizes, axes = np.linalg.svd(fits, full_matrices=False)
        shown = sizes**2 > _LEAST_AXIS * np.sum(sizes**2)
        structure = axes[shown].T * sizes[shown]
        largest = np.take_along_axis(structure, np.abs(structure).argmax(axis=0)[None], 0)
        return structure * np.sign(largest)

    @cached_property
    def blend(self) -> dict[tuple[str, str], Array]:
        """For each kind of member and of penalty, its weight in each target."""
        processes = self.form.processes
        targets = len(processes.outputs.mean)
        loadings = processes.directions.loadings**2 if processes.directions else np.eye(targets)
        loadings /= np.maximum(loadings.sum(axis=1, keepdims=True), 1e-300)
        weights: dict[tuple[str, str], Array] = defaultdict(lambda: np.zeros(targets))
        for name, member, shares in zip(self.names, processes.members, self.penalties, strict=True):
            for penalty, share in zip(PENALTIES, shares, strict=True):
                weights[name, penalty] += loadings[:, member.columns] @ (member.shares * share)
        return dict(weights)

    @cached_property
    def kernel_weights(self) -> dict[str, float]:
        """Each term's share of the variation that the kernels expect."""
        weights: dict[str, float] = defaultdict(float)
        members = self.form.processes.members
        total = sum(member.shares.sum() for member in members)
        for name, member in zip(self.names, members, strict=True):
            for process in member.processes:
                for term, share in zip(
                    process.prior.terms, self._term_shares(process), strict=True
                ):
                    weight = share * member.shares.sum() / total / len(member.processes)
                    weights[f"{name} {self._term_name(term)}"] += weight
        return dict(weights)

    @cached_property
    def importances(self) -> Array:
        """How far the predictions move when a column of the table is taken from another row."""
        features = self.form.inputs
        used = np.unique(np.concatenate([features.sources, features.flagged, features.coded]))
        moves = np.zeros(len(features.schema.columns))
        if len(used) > _MEASURED_COLUMNS:
            moves[used] = self._moves(
                used, max(_LEAST_ROWS, _ROWS * _MEASURED_COLUMNS // len(used))
            )
            used = np.argsort(-moves, kind="stable")[:_MEASURED_COLUMNS]
        moves[used] = self._moves(used, _ROWS)
        return moves / (moves.sum() or 1)

    @cached_property
    def _rows(self) -> Array:
        rows = self.form.conformal.local.rows
        chosen = rows[np.random.default_rng(0).permutation(len(rows))[:_ROWS]]
        chosen[:, self.form.inputs.group] = np.arange(len(chosen)) - len(chosen)  # all new
        return chosen

    def _moves(self, columns: Indices, count: int) -> Array:
        """The mean squared change for each of the table's columns, on so many rows."""
        features, mean = self.form.inputs, self.form.processes.mean
        sources = np.concatenate([features.sources, features.flagged, [-1], features.coded, [-1]])
        rows, others = self._rows[:count], np.roll(self._rows, 1, axis=0)[:count]
        usual, moves = mean(rows), []
        for some in np.array_split(columns, max(1, len(columns) * len(rows) // _ROWS**2 * 10)):
            moved = np.where((sources == some[:, None])[:, None], others, rows)
            found = mean(moved.reshape(-1, rows.shape[1])).reshape(len(some), *usual.shape)
            moves.append(np.mean((found - usual) ** 2, axis=(1, 2)))
        return np.concatenate(moves)

    def _term_shares(self, process: Process) -> Array:
        Z = process.prior.feature_map.apply(self._rows)
        matrices = (evaluate((term,), Z) for term in process.prior.terms)
        variations = np.array([max(K.diagonal().mean() - K.mean(), 0) for K in matrices])
        return variations / (variations.sum() or 1)

    def _term_name(self, term: Term) -> str:
        features = self.form.inputs
        if any(factor.features == tuple(features.trends) for factor in term.factors):
            return "dates"
        factor = next(factor for factor in term.factors if factor.metric != "hamming")
        if factor.metric == "matches":
            return "groups" if factor.features == (features.group,) else "labels"
        names = {"dot": "linear", "manhattan": "laplacian"}
        return names.get(
            factor.metric, "rbf" if factor.profile == "exponential" else factor.profile
        )
