"""A member, learned on the rows outside a fold and tested on those inside."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from mtritc._auto import constants
from mtritc._auto.folds import Fold
from mtritc._auto.members import Draw, Recipe, Setting, rough
from mtritc._auto.sample import Sample
from mtritc._gp.blocks import Block, dense_blocks, pools
from mtritc._gp.completion import Completion
from mtritc._gp.condition import KNOWN, HeldOut, Solution, condition
from mtritc._gp.cutting import cut_regions
from mtritc._gp.detail import Plan, region_size
from mtritc._gp.large import fit_large, landmarks_among
from mtritc._gp.learning import Adam, Lbfgs, Learned, Task, learn
from mtritc._model.gp.prior import Prior
from mtritc._model.gp.process import Process
from mtritc._model.gp.regional_fit import RegionalFit
from mtritc._model.gp.regions import Regions
from mtritc._model.neighbors import known_mean
from mtritc._util.runner import Runner
from mtritc._util.types import Array, Indices

_UNKNOWN_WEIGHT = 1e-9  # of a row that has none of a member's targets


@dataclass(frozen=True, eq=False)
class Trial:
    """The process is conditioned on all the rows, at each rung of the ladder of noises."""

    learned: Learned
    weights: Array
    regions: Regions
    solution: Solution
    held: HeldOut
    detail: RegionalFit | None = None


@dataclass(eq=False)
class Entrant:
    """A recipe for some of the latent variables, with its trial on each fold so far."""

    recipe: Recipe
    columns: Indices
    trials: list[Trial] = field(default_factory=list)
    earlier: Sequence[Array] = ()  # θ on each fold, from the fit that this one warms up from

    def predictions(self) -> Array:
        """Rungs × the held-out rows of its folds × its columns."""
        return np.concatenate([trial.solution.predictions for trial in self.trials], axis=1)

    def likelihoods(self, rung: int) -> Array:
        """Each column's log likelihood for a row, at the scale that suits it, up to a constant."""
        solutions = [trial.solution for trial in self.trials]
        costs = [np.log(s.squares[rung] + 1e-300) + s.log_determinant[rung] for s in solutions]
        return -np.mean(costs, axis=0) / 2


@dataclass(frozen=True, eq=False)
class Bench:
    """Runs trials on one sample. `steps` is max_iter."""

    setting: Setting
    folds: list[Fold]
    steps: int
    table_rows: int  # of which the sample may be a part
    seed: int
    runner: Runner
    warmth: float = 1.0  # the share of the usual learning that a warm start needs

    def run(self, entrants: Sequence[Entrant], folds: int) -> None:
        """Brings each entrant up to so many folds."""
        pending = [(e, fold) for e in entrants for fold in range(len(e.trials), folds)]
        # The longest go first, so that the threads finish together.
        pending.sort(key=lambda pair: not pair[0].recipe.stochastic)
        self.runner.progress.start("trying members", len(pending))
        if self.runner.workers is None:
            trials = self.trials(pending)
        else:
            alone = replace(self, runner=Runner()).trials
            each = ([(replace(entrant, trials=[]), fold)] for entrant, fold in pending)
            done = self.runner.part(len(pending)).map(alone, each, len(pending))
            trials = [trial for (trial,) in done]
        for (entrant, _), trial in zip(pending, trials, strict=True):
            entrant.trials.append(trial)

    def on_landmarks(
        self, trial: Trial, columns: Indices, sample: Sample, held: HeldOut, runner: Runner
    ) -> Trial:
        """The trial, with its mean fitted to `sample`, of which the bench's may be a part."""
        prior, own = trial.learned.prior, self.setting.sample.X
        landmarks = landmarks_among(np.arange(len(own)), self.seed)
        Y, weights = self._targets(prior, columns, sample, held)
        plan = Plan(region_size(self.table_rows), self.seed, runner)
        fit = fit_large(prior, own[landmarks], sample.X, Y, weights, plan, held)
        solution = trial.solution._replace(
            coefs=[fit.coef[None]], predictions=fit.predictions[None]
        )
        return replace(
            trial, regions=Regions.whole(landmarks), solution=solution, detail=fit.detail
        )

    @property
    def is_large(self) -> bool:
        """Whether the means are fitted on landmarks."""
        return self.table_rows > constants.WHOLE_ROWS

    @cached_property
    def ladder(self) -> tuple[float, ...]:
        """The multiples of the learned noise. If outliers are discounted, as many rungs follow."""
        rows = len(self.setting.sample.X)
        ladders = (rungs for most, rungs in constants.NOISE_LADDERS if rows <= most)
        return (1.0,) if self.is_large else next(ladders, constants.SHORTEST_LADDER)

    def process(self, trial: Trial, shrink: Callable[[Array], Array]) -> tuple[Process, Array]:
        """The trial with its rungs mixed by `shrink`, and its variance at its held-out rows."""
        sample, prior = self.setting.sample, trial.learned.prior
        Z = prior.feature_map.apply(sample.X)
        regions, noise = _variance_regions(prior, Z), prior.noise(Z)
        latent = trial.solution.variances[self.ladder.index(1.0)]
        if len(regions.rows) > 1 and not self.is_large:  # the trial's were larger
            noises, nothing = (noise / trial.weights)[None], np.zeros((len(Z), 1))
            (latent,) = condition(prior.terms, Z, regions, noises, nothing, trial.held).variances
        coefs, detail = tuple(map(shrink, trial.solution.coefs)), trial.detail
        if detail is not None:
            detail = replace(detail, coefs=tuple(shrink(coef[None]) for coef in detail.coefs))
        process = Process(prior, sample.X, trial.weights, trial.regions, coefs, regions, detail)
        return process, latent + noise[trial.held.rows]

    def trials(self, pending: Sequence[tuple[Entrant, int]]) -> list[Trial]:
        """One for each entrant and fold, in this process. They are learned side by side."""
        trials = []
        for pair, learned in zip(pending, learn([self._task(*p) for p in pending]), strict=True):
            trials.append(self._trial(pair[0].columns, self.folds[pair[1]].held, learned))
            self.runner.progress(1)
        return trials

    def _task(self, entrant: Entrant, fold: int) -> Task:
        sample, recipe = self.setting.sample, entrant.recipe
        random = np.random.default_rng([self.seed, fold, *recipe.name.encode()])
        hyperprior = recipe.hyperprior(self.setting, Draw(self.folds[fold].learning, random))
        start = entrant.earlier[fold] if entrant.earlier else None
        if start is not None and len(start) != len(hyperprior.start):
            start = None

        Y = sample.Y[:, entrant.columns[: constants.MOST_LEARNED_TARGETS]]
        weights, power, nu = sample.weights, 1.0, constants.NU if Y.shape[1] > 1 else np.inf
        if sample.directions:  # they keep their sizes: the small ones matter least, and are rough
            Y, nu = Y / np.sqrt(np.mean(Y**2)), np.inf
        elif recipe.on_ranks:
            Y = _normal_scores(Y)
        else:
            power = _independence(Y)
            if self._discounts is not None and not recipe.stochastic:
                weights = weights * self._discounts

        rows = self.folds[fold].learning
        layers = _layers(sample.units, rows) if sample.replicated else [rows]
        power *= len(layers[0]) / sum(map(len, layers))
        among = [pool for layer in layers for pool in pools(Y, layer)]
        share = 1.0 if start is None else self.warmth
        stage = (
            self._adam(among, share, random)
            if recipe.stochastic
            else self._lbfgs(among, share, power)
        )
        return Task(hyperprior, sample.X, Y, weights, [stage], nu, power, start)

    def _adam(self, among: list[Block], share: float, random: np.random.Generator) -> Adam:
        large = len(self.setting.sample.X) > constants.SMALL_ROWS
        steps, *rows = constants.LARGE_ADAM if large else constants.SMALL_ADAM
        patience = min(self.steps / constants.USUAL_STEPS, constants.MOST_PATIENCE)
        seed = int(random.integers(2**31))
        return Adam(among, math.ceil(steps * share * patience), rows[0], rows[1], seed, share)

    def _lbfgs(self, among: list[Block], share: float, power: float) -> Lbfgs:
        blocks = dense_blocks(self._ranks, among, constants.LBFGS_BLOCK, constants.LBFGS_ROWS)
        cells = power * sum(len(block.rows) * len(block.targets) for block in blocks)
        return Lbfgs(blocks, math.ceil(share * self.steps), constants.LBFGS_TOLERANCE * cells)

    def _trial(self, columns: Indices, held: HeldOut, learned: Learned) -> Trial:
        sample, prior = self.setting.sample, learned.prior
        Z = prior.feature_map.apply(sample.X)
        Y, weights = self._targets(prior, columns, sample, held)
        noises = np.outer(self.ladder, prior.noise(Z) / weights)
        if self._discounts is not None and sample.time is None:
            noises = np.vstack([noises, noises / self._discounts])
        if self.is_large:  # only the variances and the likelihood come from these
            regions = _variance_regions(prior, Z)
        else:
            sizes = constants.EXACT_ROWS, constants.REGION_ROWS
            regions = cut_regions(prior.terms, Z, np.arange(len(Z)), *sizes)
        solution = condition(prior.terms, Z, regions, noises, Y, held)
        trial = Trial(learned, weights, regions, solution, held)
        return self.on_landmarks(trial, columns, sample, held, Runner()) if self.is_large else trial

    def _targets(
        self, prior: Prior, columns: Indices, sample: Sample, held: HeldOut
    ) -> tuple[Array, Array]:
        """Those columns, with their unknown cells completed, and the rows' weights."""
        Y, weights = sample.Y[:, columns], sample.weights
        if sample.replicated:  # together, a sample's rows count as one
            weights = weights / np.bincount(sample.units)[sample.units]
        if np.isnan(Y).any():
            weights = weights * np.where(np.isnan(Y).all(axis=1), _UNKNOWN_WEIGHT, 1)
            Z = prior.feature_map.apply(sample.X)
            completion = Completion(prior.terms, Z, prior.noise(Z) / weights)
            covariance = self._covariance[np.ix_(columns, columns)]
            known = np.flatnonzero(held.sets == KNOWN)
            Y[known] = completion.complete(Y, covariance, known)  # without the held-out rows' help
            Y = completion.complete(Y, covariance, np.arange(len(Y)))
        return Y, weights

    @cached_property
    def _pilot(self) -> Completion:
        """A kernel that needs no learning."""
        sample = self.setting.sample
        prior = rough(self.setting).origin
        Z = prior.feature_map.apply(sample.X)
        return Completion(prior.terms, Z, prior.noise(Z) / sample.weights)

    @cached_property
    def _ranks(self) -> Array:
        """The rows' places, for cutting them into blocks."""
        X, features = self.setting.sample.X, self.setting.sample.features
        codes = X[:, features.codes] / np.maximum(X[:, features.codes].std(axis=0), 1)
        return np.hstack([self._pilot.Z[:, X.shape[1] :], X[:, features.trends], codes])

    @cached_property
    def _covariance(self) -> Array:
        """Between the targets."""
        pilot = replace(self._pilot, noise=constants.COVARIANCE_NOISE * self._pilot.noise)
        return pilot.target_covariance(self.setting.sample.Y)

    @cached_property
    def _discounts(self) -> Array | None:
        """Weights that let an outlying row count by the size of its residual r, not by its square.

        Its noise is (1 + r²) / 2 times the usual. None unless the residuals have heavy tails.
        """
        sample, pilot = self.setting.sample, self._pilot
        if len(sample.X) > constants.SMALL_ROWS:
            return None
        Y, rows = (
            sample.Y[:, sample.varying[: constants.MOST_LEARNED_TARGETS]],
            np.arange(len(sample.X)),
        )
        regions = cut_regions(
            pilot.terms, pilot.Z, rows, constants.EXACT_VARIANCE_ROWS, constants.EXACT_VARIANCE_ROWS
        )
        solution = condition(
            pilot.terms,
            pilot.Z,
            regions,
            pilot.noise[None],
            np.nan_to_num(Y),
            HeldOut(sample.units),
        )
        squares = (Y - solution.predictions[0]) ** 2
        squares /= np.maximum(known_mean(squares, 1.0), 1e-300)
        if np.nanmean(squares**2) < constants.HEAVY_TAILS:
            return None
        return 2 / (1 + known_mean(squares.T, 1.0))


def _variance_regions(prior: Prior, Z: Array) -> Regions:
    sizes = constants.EXACT_VARIANCE_ROWS, constants.VARIANCE_REGION_ROWS
    return cut_regions(prior.terms, Z, np.arange(len(Z)), *sizes)


def _layers(units: Indices, rows: Indices) -> list[Indices]:
    """The first row of each unit, then the second, and so on for a few."""
    layers: list[Indices] = []
    while len(rows) and len(layers) < constants.MOST_LAYERS:
        first = np.sort(np.unique(units[rows], return_index=True)[1])
        layers.append(rows[first])
        rows = np.delete(rows, first)
    return layers


def _normal_scores(Y: Array) -> Array:
    """Each known cell's rank in its column, as a quantile of the standard normal distribution."""
    ranks = rankdata(Y, axis=0, nan_policy="omit")
    scores = ndtri(ranks / (np.count_nonzero(~np.isnan(Y), axis=0) + 1))
    return (scores - np.nanmean(scores, axis=0)) / np.nanstd(scores, axis=0)


def _independence(Y: Array) -> float:
    """The effective number of targets over their count: 1 if uncorrelated, and 1/Q if all equal."""
    known, filled = (~np.isnan(Y)).astype(float), np.nan_to_num(Y)
    correlations = filled.T @ filled / np.maximum(known.T @ known, 1)
    return Y.shape[1] / max(float(np.sum(correlations**2)), Y.shape[1])
