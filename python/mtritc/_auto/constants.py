"""AutoMTR's tuned numbers. They were chosen by errors on held-out parts of training rows."""

from typing import NamedTuple


class Weights(NamedTuple):
    """The prior of a dense layer, for inputs whose variances sum to 1."""

    deviation: float
    start: float  # the size of the random start, in deviations
    rate: float  # Adam's step, likewise


class Schedule(NamedTuple):
    """How Adam learns a feature map."""

    steps: int
    near_rows: int  # in each block
    random_rows: int


# Folds. Each member is learned on the rows outside a fold, and scored on those inside.
FOLDS = {"normal": 6, "quick": 3}  # more give each kernel more rows, and more to average
SMALL_ROWS = 2500  # up to here, the folds hold out every row in turn
MEDIUM_ROWS = 10_000  # up to here two folds do, and past it one: a kernel then varies little
HELD_OUT_SHARE, MOST_HELD_OUT = 0.2, 3000  # of one such fold
TIME_STEPS, TIME_FOLDS = 8, 4  # with a time: the runs of rows, and the latest that are held out

# Replicates: so many units, whose targets vary within them by less than this share.
LEAST_REPLICATED, REPLICATE_SCATTER = 8, 0.01
# A large table has none if, in four blocks of 5,000 rows, this share are samples of their own.
SCREENED_BLOCKS, NEARLY_ALL = (5000, 4), 0.995
MOST_LAYERS = 3  # rows of each that a kernel is learned on

# Targets.
MOST_PLAIN_TARGETS = 32  # more go through their principal directions
MOST_LEARNED_TARGETS = 32  # the leading directions tell a kernel all that it needs
MOST_TARGET_GROUPS = 8  # with a kernel each, unless more are unrelated
MOST_UNRELATED_GROUPS = 48  # each costs a model of its own
WELL_KNOWN_ROWS = 100  # or half of all, for a group to have a kernel of its own
COVARIANCE_NOISE = 0.2  # of the usual, for the targets' covariance: learned noises are lower too
ALIKE_TARGETS = 0.98  # at this correlation they want the same kernel

# Where a kernel starts.
USUAL_METRIC = 0.6  # between two random rows
USUAL_NOISE = 0.2
AXIS_POWER = 0.5  # of a principal axis's size: halfway between ridge and whitening
# On a spectrum's linear terms. From lower down, all is taken for noise.
AXIS_GAIN, RIDGE_GAIN = 200.0, 1e5

# Hyperpriors, as deviations of logarithms.
LOOSE = 3.0  # each term's weight and width, and the noise
LOOSER = 5.0  # a spectrum's linear term
SHARED = 1.5  # a feature's relevance, in all the terms at once
OWN = 1.0  # and in each term apart from that
MAPPED_OWN = 0.5  # the same, where a learned warp has a relevance too
AXIS = 1.0  # a principal axis's relevance
LABEL = 1.5  # a label column's relevance
WARP = 1.0  # each rise of a warp
MIXED_RELEVANCE, NETWORK_RELEVANCE = 1.5, 0.7  # a network can select its inputs by itself
NU = 4.0  # degrees of freedom of the prior on each target's scale

# Past both of these, normal effort takes several times as long as quick, for the same error.
WIDE_FEATURES, WIDE_CELLS = 1000, 500_000

# Feature maps.
MOST_MAPPED_FEATURES = 250  # with more, a learned map costs the most and overfits
WARP_SEGMENTS = 16
MIXTURES, NETWORK_OUTPUTS = 16, 8
NETWORKS = {"network": (32,)}  # the hidden layers
LARGE_NETWORKS = {"network": (64,), "deep network": (64, 64)}
MIXING, HIDDEN, OUTPUT = Weights(1.5, 0.15, 0.12), Weights(2.5, 0.25, 0.1), Weights(3.0, 0.2, 0.1)
STARTING_ROWS = 256  # whose random sums are a first layer's start
COLLINEAR_FEATURES = 16  # from this many, a table is a spectrum if this share of its variance
COLLINEAR_VARIANCE, COLLINEAR_AXES = 0.99, 0.25  # lies on this share of its axes
MOST_AXES, LEAST_AXIS = 64, 1e-12  # of the largest one's variance

# Learning.
USUAL_STEPS = 50  # the default max_iter, at which Adam takes the steps below
MOST_PATIENCE = 4  # times those, however large max_iter is
LBFGS_BLOCK, LBFGS_ROWS = 384, 4600  # whole tiles; more rows would cost more than they tell
LBFGS_TOLERANCE = 3e-4  # nats for each cell
SMALL_ADAM, LARGE_ADAM = Schedule(150, 144, 144), Schedule(2000, 300, 84)
ADAM_RATE, WARP_RATE, NOISE_RATE = 0.1, 0.07, 0.25  # the noise may have the farthest to go

# Conditioning.
EXACT_ROWS, REGION_ROWS = 4600, 4000  # one factor of these takes a third of a second
# Past this, landmarks go under the regions. On fewer rows they cost more accuracy than they give.
# The members are then learned and chosen on so many random rows.
WHOLE_ROWS = 50_000
RACED_ROWS = {"normal": 50_000, "quick": 25_000}
LEAST_DRAWN_UNITS = 1000  # for those rows to be drawn as whole units
EXACT_VARIANCE_ROWS, VARIANCE_REGION_ROWS = 1500, 500
# A row's variance costs the square of the rows, for each fold. Where that is much, the folds'
# kernels are nearly the same, so only as many are consulted as this allows.
VARIANCE_WORK = 2_500_000
# Multiples of the learned noise, up to so many rows. With more, the likelihood errs less.
NOISE_LADDERS = (
    (250, (1e-4, 1e-3, 0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 40.0)),
    (600, (0.03, 0.3, 1.0, 3.0, 10.0, 40.0)),
    (1200, (0.4, 1.0, 4.0)),
)
SHORTEST_LADDER = (1.0, 3.0)
HEAVY_TAILS = 6.0  # the kurtosis of residuals from which outliers are worth discounting

# Weights.
RESAMPLES = 64
LEAST_RESAMPLED = 16  # units. Of fewer, the rows are resampled.
GREEDY_STEPS = 12
LEAST_WEIGHT = 0.06  # a member needs this overall,
LEAST_TARGET_WEIGHT = 0.3  # or this in one target
LEAST_RACED = 45  # units in the first fold. Fewer could put out a good member by chance.
CLEAR_GAIN = 0.8  # a group's error with a kernel of its own, for all recipes to be tried on it

# Designed experiments.
MOST_LEVELS, BALANCE = 10, 0.5  # of a factor, and its rarest level's count over its commonest's
DESIGNED_SHARE = 0.5  # of the numbers are factors
TIE_RATIO, TIE_ERROR = 1.15, 0.02  # a member ties within this ratio of the blend, or this error
LEVEL_DOUBT = 0.1

# Warm starts.
LEAST_WARMTH = 0.1  # of the usual steps
MOST_GROWTH = 2.0  # of the rows, before the members are chosen again

# Bounds. A target's least or greatest value is one if the rows on it are this many, this share of
# all, and this share of those on any value between.
LEAST_PILE, PILE_SHARE, PILE_HEIGHT = 5, 0.05, 0.7
EXACT_ERROR = 0.05  # of a target's deviation
MOST_STRETCH = 1.0  # that takes out a bias
SHIFT_ROUNDS = 20

# Intervals.
MOST_SCORES = 4000  # rows, which fix a tail of 5% to within a third of a point
LEAST_SCORES, MOST_SCORE_CELLS = 400, 2_000_000  # with thousands of targets
LEAST_VARIANCE = 1e-16  # what rounding leaves of an exact prediction
PREDICTION_RUNS = (0, 0.05, 0.2, 0.5, 0.8, 0.95, 1)  # finer in the tails, where noise changes most
FLAT_ROWS = 10  # imagined rows in each run, whose error is the usual one
NEIGHBOR_TRUSTS = (0, 0.25, 0.5, 0.75, 0.9)
SEEN_QUANTILE = 0.98

# Repeats are remembered if they are this share of the rows, and have this much error in common.
REPEATED_SHARE, LEAST_SHARED_ERROR = 0.02, 0.5
