"""Which members are tried, and which go on. Time goes only to those that earn a weight."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from mtritc._auto import constants
from mtritc._auto.grids import doubt, fewest_levels, settle_ties
from mtritc._auto.members import Recipe, rough
from mtritc._auto.penalties import Shrinkage, choose_shrinkage
from mtritc._auto.sample import Sample
from mtritc._auto.trials import Bench, Entrant
from mtritc._auto.weights import Judge
from mtritc._model.neighbors import known_mean
from mtritc._util.types import Array, Indices


@dataclass(frozen=True, eq=False)
class Standing:
    """An entrant's part in the model."""

    entrant: Entrant
    shrinkage: Shrinkage
    predictions: Array  # held-out rows × its columns
    shares: Array  # its weight in the mean of each of those
    doubts: Array  # and in the variance


def race(bench: Bench, recipes: list[Recipe], thorough: bool) -> list[Standing]:
    """Tries every recipe on the first fold, and takes those that count through the others.

    The first recipe is also tried on each group of targets by itself. Where that wins clearly, so
    is every other. Unless it is `thorough`, those groups are the families of related targets.
    """
    sample = bench.setting.sample
    fine, coarse = (target_groups(sample, finely) for finely in (True, thorough))
    entrants = [Entrant(r, sample.varying) for r in recipes if not r.separate]
    entrants += [Entrant(r, group) for r in recipes if r.separate for group in fine]
    entrants += [
        Entrant(recipes[0], g) for g in coarse if len(coarse) > 1 and _well_known(sample, g)
    ]
    if len(np.unique(sample.units[bench.folds[0].held.rows])) < constants.LEAST_RACED:
        return finish(bench, entrants)
    bench.run(entrants, 1)
    standings = weigh(bench, entrants)
    alone = [
        s
        for s in standings
        if s.entrant.recipe is recipes[0] and _wins_alone(bench, s, entrants[0])
    ]
    later = [Entrant(r, s.entrant.columns) for r in recipes[1:] if not r.separate for s in alone]
    entrants = [standing.entrant for standing in standings]
    if later:
        bench.run(later, 1)
        entrants = [standing.entrant for standing in weigh(bench, entrants + later)]
    return finish(bench, entrants)


def finish(bench: Bench, entrants: list[Entrant]) -> list[Standing]:
    """Takes the entrants through all the folds."""
    bench.run(entrants, len(bench.folds))
    return weigh(bench, entrants)


def held_out_rows(bench: Bench, folds: int) -> Indices:
    """Those of the first folds, in the order of `Entrant.predictions`."""
    return np.concatenate([fold.held.rows for fold in bench.folds[:folds]])


def weigh(bench: Bench, entrants: list[Entrant]) -> list[Standing]:
    """The entrants that earn a weight, on the folds that they have been through."""
    sample, rows = bench.setting.sample, held_out_rows(bench, len(entrants[0].trials))
    units, recentred = sample.units[rows], sample.time is None
    judge = Judge.of(sample.Y[rows], sample.weights[rows], units, recentred, bench.seed)
    fits = []
    residuals = np.zeros((len(entrants), len(rows), len(sample.varying)))
    present = np.array([np.isin(sample.varying, entrant.columns) for entrant in entrants])
    for number, entrant in enumerate(entrants):
        rungs, columns = entrant.predictions(), entrant.columns
        shrinkage = choose_shrinkage(rungs, bench.ladder, columns, judge, not sample.directions)
        fits.append((shrinkage, shrinkage.apply(rungs)))
        errors = judge.Y[:, columns] - judge.unbiased(fits[-1][1], columns)
        residuals[number][:, present[number]] = np.nan_to_num(errors)
    weights, doubts = judge.combine(residuals, present), np.zeros(present.shape)

    if (levels := fewest_levels(sample)) is not None:
        likelihoods = np.full(present.shape, -np.inf)
        for number, entrant in enumerate(entrants):
            if not entrant.recipe.stochastic:
                likelihoods[number, present[number]] = entrant.likelihoods(bench.ladder.index(1.0))
            if entrant.recipe.hyperprior is rough and present[number].all():
                doubts[number] = doubt(levels)
        weights = settle_ties(weights, residuals, likelihoods)

    weights = _without_the_slight(
        weights, present * np.nanmean(sample.Y[:, sample.varying] ** 2, 0)
    )
    doubts = np.maximum(doubts, weights)
    return [
        Standing(entrant, *fits[n], weights[n, present[n]], doubts[n, present[n]])
        for n, entrant in enumerate(entrants)
        if doubts[n].any()
    ]


def _without_the_slight(weights: Array, variances: Array) -> Array:
    """Members × targets, where the members that matter little to every target have no weight."""
    overall = (weights * variances).sum(axis=1) / variances.sum(axis=1)
    kept = (overall >= constants.LEAST_WEIGHT) | (
        weights.max(axis=1) >= constants.LEAST_TARGET_WEIGHT
    )
    kept[weights.argmax(axis=0)] = True
    return kept[:, None] * weights / weights[kept].sum(axis=0)


def _well_known(sample: Sample, columns: Indices) -> bool:
    """Rarely known targets do better to borrow, and their few rows could hide that."""
    known = ~np.isnan(sample.Y[:, columns]).all(axis=1)
    return bool(known.sum() >= min(constants.WELL_KNOWN_ROWS, len(sample.Y) / 2))


def _wins_alone(bench: Bench, standing: Standing, shared: Entrant) -> bool:
    """Whether a group's own kernel is far better than the same recipe's for all the targets."""
    columns = standing.entrant.columns
    Y = bench.setting.sample.Y[bench.folds[0].held.rows][:, columns]
    together = shared.predictions()[..., np.isin(shared.columns, columns)]
    own, *rungs = (known_mean((Y - A) ** 2, 0.0).sum() for A in (standing.predictions, *together))
    return standing.entrant is not shared and own < constants.CLEAR_GAIN**2 * min(rungs)


def target_groups(sample: Sample, finely: bool) -> list[Indices]:
    """The varying latent variables, in groups that may each want a kernel of their own."""
    columns, families = sample.varying, sample.families[sample.varying]
    count = max(constants.MOST_TARGET_GROUPS, len(np.unique(families)))
    if len(columns) < 2 or count > constants.MOST_UNRELATED_GROUPS:
        return [columns]
    if sample.directions or not finely:
        labels = families
    else:
        filled = np.nan_to_num(sample.Y[:, columns])
        distances = 1 - np.abs(np.corrcoef(filled.T))[np.triu_indices(len(columns), 1)]
        tree = linkage(np.round(np.maximum(distances, 0), 9), "average")
        labels = fcluster(tree, 1 - constants.ALIKE_TARGETS, "distance")
        if labels.max() > count:
            labels = fcluster(tree, count, "maxclust")
    return [columns[labels == label] for label in np.unique(labels)]
