"""One process on the features as they are: GaussianProcess's recipe."""

from dataclasses import dataclass, replace

import numpy as np

from mtritc._core import core
from mtritc._frames.validation import Data
from mtritc._gp.blocks import Block, dense_blocks, patterns, pools
from mtritc._gp.condition import condition
from mtritc._gp.cutting import cut_regions, places
from mtritc._gp.detail import Plan, has_detail, region_size
from mtritc._gp.directions import principal_directions
from mtritc._gp.hyperprior import Hyperprior
from mtritc._gp.large import fit_large, landmarks_among
from mtritc._gp.learning import Lbfgs, Task, learn
from mtritc._model.gp.feature_map import FeatureMap
from mtritc._model.gp.form import Directions, Member, ProcessForm
from mtritc._model.gp.prior import Noise, Prior
from mtritc._model.gp.process import Process
from mtritc._model.gp.regions import Regions
from mtritc._model.terms import Factor, Term, Terms, diagonal
from mtritc._solve.path import EXACT_ROWS, Graphs, Options, PathSolver, Penalty
from mtritc._solve.training import Training
from mtritc._util.progress import Progress
from mtritc._util.runner import Runner
from mtritc._util.types import Array
from mtritc.kernels import Linear

# Hyperpriors, as deviations of logarithms. They only keep the descent off the plateaus.
_LOOSE = 5.0
_NOISE_DEVIATION = 10.0  # interpolation lies some 20 below the start
_START_NOISE = 0.1  # of the targets' variance
_TERM_DEVIATION = 1.0  # between the default's terms, so that neither can turn into noise
# The default's length scales differ less from each other where the rows are too few to tell.
_LEAST_SCALE_DEVIATION, _ROWS_A_FEATURE = 0.5, 4

# Small blocks find the way cheaply, and large ones finish it.
_FIRST_BLOCK, _FIRST_ROWS, _FIRST_TOLERANCE = 192, 3000, 2e-4  # in nats for each known cell
_LAST_BLOCK, _LAST_ROWS, _LAST_TOLERANCE = 1250, 5000, 1e-3
_FEW_ROWS, _EXACT_TOLERANCE = 256, 1e-6  # one small block costs next to nothing

_FACTORED_ROWS = 6000  # a factor of these takes 150 MB and under a second
_REGION_ROWS = 2000  # past that, for the variance: each row then costs what 50,000 centres do
_LANCZOS_TOL = 1e-4
_LEAST_RIDGE = 1e-9  # of the kernel's diagonal: below it, float64 cannot reach that tolerance
_MANY_TARGETS = 64


@dataclass(frozen=True, eq=False)
class PlainFit:
    """The model, and what was learned."""

    form: ProcessForm
    prior: Prior
    log_likelihood: float
    steps: int


def default_terms(deviations: Array) -> Terms:
    """A smooth term and a rougher one, on one length scale for each feature."""
    features, varying = tuple(range(len(deviations))), int(np.count_nonzero(deviations)) or 1
    scales = tuple((1 / np.where(deviations > 0, deviations, np.inf)).tolist())
    smooth = Factor("squared_euclidean", "exponential", features, 0.5 / varying, scales)
    return Term(1.0, (smooth,)), Term(0.1, (replace(smooth, profile="matern32"),))


def fit_plain(
    training: Training,
    terms: Terms,
    noise: float | None,
    steps: int,
    pooled: bool,
    seed: int,
    progress: Progress,
) -> PlainFit:
    """Learns the kernel, and the noise if that is None, and conditions on all the rows.

    `pooled` draws the length scales towards each other.
    """
    X, weights = training.X, training.weights
    rows = np.arange(len(X))
    Y, directions = _latent(training.Y)
    varying = np.flatnonzero(np.nanmax(np.abs(Y), axis=0) > 0)
    count = np.count_nonzero(np.nanmax(np.abs(training.Y), axis=0) > 0)
    power = float(np.nanmean(training.Y**2) * training.Y.shape[1] / count) if count else 1.0
    usual = _START_NOISE * power * weights.mean()
    prior, taken = Prior(FeatureMap(X.shape[1]), terms, Noise(usual if noise is None else noise)), 0
    if steps > 0 and count > 0:
        hyperprior = _hyperprior(prior, X, power, noise is None, pooled)
        # These variables, each counted count / len(varying) times, have the targets' likelihood.
        share = len(varying) / count
        targets = Y[:, varying] * np.sqrt(share)
        stages = _stages(terms, X, targets, steps, 1 / share)
        (learned,) = learn(
            [Task(hyperprior, X, targets, weights, stages, power=1 / share)], progress
        )
        prior, taken = learned.prior, learned.steps

    members, log_likelihood = [], 0.0
    plan = Plan(region_size(len(X)), seed, Runner(progress), given_noise=noise is not None)
    for block in patterns(Y, rows):
        process, squares, log_determinant = _conditioned(training, prior, Y, block, plan)
        scales = np.nanmean(Y[:, block.targets] ** 2, axis=0) / power
        counted = scales.sum() if directions else len(block.targets)
        constant = log_determinant + np.log(2 * np.pi)
        log_likelihood -= len(block.rows) * (squares + counted * constant) / 2
        ones = np.ones(len(block.targets))
        members.append(
            Member((process,), block.targets, ones, ones, scales if directions else ones)
        )
    form = ProcessForm(training.inputs, tuple(members), directions, training.outputs, training.flat)
    return PlainFit(form, prior, float(log_likelihood), taken)


def _latent(Y: Array) -> tuple[Array, Directions | None]:
    """The targets, or the directions of many, within each pattern of unknown ones."""
    if Y.shape[1] <= _MANY_TARGETS or not np.nan_to_num(Y).any():
        return Y, None
    families = np.empty(Y.shape[1], np.intp)
    for number, block in enumerate(patterns(Y, np.arange(len(Y)))):
        families[block.targets] = number
    directions, latent, _ = principal_directions(Y, families)
    return latent, directions


def _hyperprior(prior: Prior, X: Array, power: float, noise: bool, pooled: bool) -> Hyperprior:
    """Every number of the kernel is free. It starts at the size of the targets."""
    size = diagonal(prior.terms, X[:: -(-len(X) // _FIRST_ROWS)]).mean()
    if not np.isfinite(size):
        raise ValueError("The kernel overflows on these features. Scale them.")
    terms = tuple(replace(t, weight=t.weight * power / (size or 1)) for t in prior.terms)
    hyperprior = Hyperprior(replace(prior, terms=terms))
    for term in terms:
        hyperprior.vary(hyperprior.slots(term, "weight"), _LOOSE)
    factors = list(dict.fromkeys(factor for term in terms for factor in term.factors))
    if pooled:
        hyperprior.vary_width(_LOOSE, *factors)
    for factor in factors:
        if pooled:
            hyperprior.vary(hyperprior.slots(factor, "gamma"), _TERM_DEVIATION)
        elif factor.profile != "identity":  # whose gamma is one more weight
            hyperprior.vary_width(_LOOSE, factor)
        if factor.coef0 > 0:
            hyperprior.vary(hyperprior.slots(factor, "coef0"), _LOOSE)
    for factor in {id(f.scales): f for f in factors if f.scales}.values():
        supported = np.sqrt(len(X) / len(factor.scales) / _ROWS_A_FEATURE)
        deviation = np.clip(supported, _LEAST_SCALE_DEVIATION, _LOOSE) if pooled else _LOOSE
        hyperprior.vary(hyperprior.slots(factor, "scales"), deviation)
    if noise:
        hyperprior.vary(hyperprior.slots(prior.noise, "level"), _NOISE_DEVIATION)
    return hyperprior


def _stages(terms: Terms, X: Array, Y: Array, steps: int, power: float) -> list[Lbfgs]:
    points, among = places(terms, X), pools(Y, np.arange(len(X)))

    def stage(size: int, most_rows: int, tolerance: float) -> Lbfgs:
        blocks = dense_blocks(points, among, size, most_rows)
        cells = power * sum(len(block.rows) * len(block.targets) for block in blocks)
        return Lbfgs(blocks, steps, tolerance * cells)

    if len(X) <= _FEW_ROWS:
        return [Lbfgs(among, steps, _EXACT_TOLERANCE * power * Y.size)]
    first = stage(_FIRST_BLOCK, _FIRST_ROWS, _FIRST_TOLERANCE)
    return [first, stage(_LAST_BLOCK, _LAST_ROWS, _LAST_TOLERANCE)]


def _conditioned(
    training: Training, prior: Prior, Y: Array, block: Block, plan: Plan
) -> tuple[Process, float, float]:
    """The process for one pattern, with Σ yᵀC⁻¹y and log det C, each for an average row."""
    X, weights, targets = training.X, training.weights, Y[:, block.targets]
    rows, large = block.rows, len(block.rows) > EXACT_ROWS and has_detail(prior.terms)
    regions = cut_regions(prior.terms, X, rows, _FACTORED_ROWS, _REGION_ROWS)
    if large:
        plan.runner.progress.start(f"fitting all {len(rows):,} rows", 2)
    noises, runner = prior.noise.level / weights[None], plan.runner if large else None
    solution = condition(prior.terms, X, regions, noises, targets, runner=runner)
    centers, coef, detail = rows, solution.coefs[0][0], None
    if large:
        centers = landmarks_among(rows, plan.seed)
        own = X if len(rows) == len(X) else X[rows]
        coef, detail, _ = fit_large(prior, X[centers], own, targets[rows], weights[rows], plan)
    elif len(regions.rows) > 1:
        coef = _by_lanczos(training, prior, targets, block, plan.seed)
    process = Process(prior, X, weights, Regions.whole(centers), (coef,), regions, detail)
    return process, solution.squares.sum(), solution.log_determinant[0]


def _by_lanczos(training: Training, prior: Prior, Y: Array, block: Block, seed: int) -> Array:
    """C⁻¹Y, as kernel ridge regression with the noise for its penalty."""
    data = Data(training.X, Y, training.weights).rows(block.rows)
    path = PathSolver(Training(data, Linear(), standardize=False), prior.terms)
    ridge = max(prior.noise.level, _LEAST_RIDGE * path.ridge_unit)
    (fit,) = path.fit(
        [Penalty(ridge)], Graphs(), Options("lanczos", tol=_LANCZOS_TOL, seed=seed)
    ).fits
    return core.row_products(fit.B, fit.U)
