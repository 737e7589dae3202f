"""AutoMTR's recipe, from a table to a model."""

from dataclasses import dataclass

import numpy as np

from mtritc._auto import constants
from mtritc._auto.calibration import calibrate, find_bounds, find_repeats, without_bias
from mtritc._auto.extension import extend, raced_rows
from mtritc._auto.folds import draw_folds
from mtritc._auto.members import Setting, recipes, smooth
from mtritc._auto.race import Standing, finish, held_out_rows, race
from mtritc._auto.sample import Sample, Table, group_means
from mtritc._auto.trials import Bench
from mtritc._auto.warm_start import Lessons
from mtritc._frames import Schema
from mtritc._model.auto.domain import Domain
from mtritc._model.auto.features import Features
from mtritc._model.auto.form import AutoForm
from mtritc._model.gp.form import Member, ProcessForm, mix
from mtritc._model.neighbors import known_mean
from mtritc._util.runner import Runner
from mtritc._util.types import Array, Indices


@dataclass(frozen=True, eq=False)
class Fit:
    """The model, and how it came about."""

    form: AutoForm
    standings: list[Standing]
    predictions: Array  # of the held-out rows, in standard units
    errors: Array  # their root mean square, for each target
    lessons: Lessons


def fit_auto(
    table: Table,
    schema: Schema,
    effort: str,
    steps: int,
    seed: int,
    runner: Runner,
    earlier: Lessons | None = None,
) -> Fit:
    """Learns everything from the table, or goes on from an earlier fit if that suits it."""
    whole = Sample.of(table, Features.learn(schema, table.cells))
    if whole.X.shape[1] > constants.WIDE_FEATURES and whole.X.size > constants.WIDE_CELLS:
        effort = "quick"
    rows = raced_rows(whole, effort, seed)
    sample = whole if len(rows) == len(whole.X) else whole.select(rows)
    folds = draw_folds(sample, effort, seed)
    bench = Bench(Setting(sample), folds, steps, len(whole.X), seed, runner)
    candidates, raced = recipes(bench.setting, effort), len(sample.X)
    if not len(sample.varying):
        standings = []
    elif earlier is not None and earlier.suits(bench, candidates):
        bench, raced = earlier.warm(bench), earlier.raced
        standings = finish(bench, earlier.entrants(bench, candidates))
    else:
        standings = race(bench, candidates, effort == "normal" and raced <= constants.SMALL_ROWS)
    if standings and sample is not whole:
        standings = extend(bench, standings, whole, rows)
    form, predictions, errors = _model(table, whole, rows, bench, standings)
    return Fit(
        form, standings, predictions, errors, Lessons.of(bench, candidates, standings, raced)
    )


def _model(
    table: Table, sample: Sample, raced: Indices, bench: Bench, standings: list[Standing]
) -> tuple[AutoForm, Array, Array]:
    """Sums the members, and calibrates that sum on the rows that they held out. Also gives its
    predictions for those, and their errors. The bench has the rows `raced` of the sample."""
    rows = raced[held_out_rows(bench, len(bench.folds))]
    parts = [_member(bench, standing, sample.Y[rows]) for standing in standings]
    mean, variance = mix(parts, (len(rows), sample.Y.shape[1]))
    if sample.directions:
        mean, variance = sample.directions.means(mean), sample.directions.variances(variance)

    # From here on, each repeat of a held-out row counts as the measurement that it is.
    place = np.full(len(sample.X), -1)
    place[rows] = np.arange(len(rows))
    measured = np.flatnonzero(place[sample.merged_into] >= 0)
    at = place[sample.merged_into[measured]]
    Y = sample.outputs.apply(table.Y[measured])
    errors = np.sqrt(known_mean((Y - mean[at]) ** 2, 1.0))
    bounds, outputs = find_bounds(table.Y, errors), sample.outputs
    if sample.time is None:
        outputs = without_bias(outputs, Y, mean[at], table.weights[measured], bounds)

    Y = outputs.apply(table.Y)
    repeats = find_repeats(table, sample, Y, known_mean((Y[measured] - mean[at]) ** 2, 1.0))
    merged = group_means(Y, sample.merged_into, table.weights)[sample.merged_into]
    scatter = known_mean((Y - merged) ** 2, 0.0)
    most = min(
        constants.MOST_SCORES,
        max(constants.MOST_SCORE_CELLS // Y.shape[1], constants.LEAST_SCORES),
    )
    step = -(-len(at) // most)
    measured, at = measured[::step], at[::step]
    members = tuple(member for member, _, _ in parts)
    leader = max(members, key=lambda member: member.shares.sum(), default=None)
    metric = leader.processes[0].prior if leader else smooth(bench.setting).origin
    conformal = calibrate(sample, rows[at], Y[measured], mean[at], variance[at], scatter, metric)

    features = sample.features
    # With a time, later dates are what the model is for.
    tested = np.arange(0 if sample.time is None else features.plain.start, len(features.views))
    domain = Domain.learn(sample.X, tested, np.array(features.codes), sample.units)
    processes = ProcessForm(features, members, sample.directions, outputs, table.flat)
    return AutoForm(processes, bounds, conformal, domain, repeats), mean, errors


def _member(bench: Bench, standing: Standing, Y: Array) -> tuple[Member, Array, Array]:
    """The member, with its mean and variance at the held-out rows, whose latent targets are Y."""
    columns, processes, variances = standing.entrant.columns, [], []
    for trial in standing.entrant.trials:
        process, variance = bench.process(trial, standing.shrinkage.apply)
        processes.append(process)
        variances.append(variance)
    variance = np.concatenate(variances)
    scales = known_mean((Y[:, columns] - standing.predictions) ** 2, 1.0) / variance.mean()
    # Held-out rows may be easier than what lies between them, so the likelihood's own scale stands.
    rung = bench.ladder.index(1.0)
    scales = np.maximum(
        scales, np.mean([t.solution.squares[rung] for t in standing.entrant.trials], axis=0)
    )
    cost = len(processes[0].variance_regions.rows[0]) ** 2
    consulted = min(max(1, constants.VARIANCE_WORK // cost), len(processes))
    member = Member(tuple(processes), columns, standing.shares, standing.doubts, scales, consulted)
    return member, standing.predictions, np.outer(variance, scales)
