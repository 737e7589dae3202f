"""Training rows as the solvers see them, with whatever several fits on them can share."""

from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np

from mtritc._core import core
from mtritc._frames.validation import Data, check_targets_known
from mtritc._model.form import Component, FittedForm
from mtritc._model.scaling import Scaling
from mtritc._model.terms import Factor, Terms, evaluate, gram, single, squared_distance
from mtritc._util.memory import available_bytes
from mtritc._util.types import Array, Indices
from mtritc.kernels import Kernel
from mtritc.kernels._columns import Columns

_EXACT_NEIGHBOR_ROWS = 30_000  # up to here, the exact search is about as quick
_FEW_FEATURES, _FEW_TREES, _TREES = 4, 4, 12  # either finds over 99% of the neighbours
# Distances are kept from this many features on, with one more for every so many rows, if they take
# at most a small share of the memory. For few rows, asking the system takes as long as the fit.
_WIDE, _ROWS_A_FEATURE, _MEMORY_SHARE, _FEW_ROWS = 48, 12, 0.05, 1500
# A sample for an exact fit takes about a fifth of the time of Nyström's, within these bounds.
_NYSTROM_ROWS_A_PRODUCT, _LEAST_SAMPLE, _MOST_SAMPLE = 200, 500, 4000


class Landmarks(Protocol):
    """What a sample depends on, of the solver's options."""

    @property
    def n_landmarks(self) -> int: ...
    @property
    def seed(self) -> int: ...


def draw_sample(rows: int, options: Landmarks) -> Indices:
    """The numbers of some rows, in order, whose exact fit costs little beside Nyström's of all."""
    cheap = options.n_landmarks * (rows / _NYSTROM_ROWS_A_PRODUCT) ** 0.5
    count = min(max(int(cheap), options.n_landmarks, _LEAST_SAMPLE), _MOST_SAMPLE, rows)
    return np.sort(np.random.default_rng(options.seed).choice(rows, count, replace=False))


def even_sums(Y: Array, weights: Array) -> Array:
    """3 × targets: the weighted sums of the known cells to the powers 0, 2 and 4."""
    with np.errstate(over="ignore"):
        known = ~np.isnan(Y)
        squares = np.where(known, Y * Y, 0)
        return np.array([np.einsum("i,iq->q", weights, A) for A in (known, squares, squares**2)])


class Training:
    """The rows of `data` with a positive weight, standardised if asked.

    `kernel` is needed only for the columns that it reserves. With `induced`, or if X holds only row
    numbers, a row's neighbours are the nearest by the kernel's own distance.
    """

    stands_for = 0  # in a search's fold, how many rows the final fit will have

    def __init__(
        self, data: Data, kernel: Kernel, standardize: bool, *, induced: bool = False
    ) -> None:
        if not data.weights.any():
            raise ValueError("Every training row has a sample_weight of zero.")
        if not data.weights.all():
            data = data.rows(np.flatnonzero(data.weights))
        check_targets_known(data)

        reserved = kernel.reserved(data.X.shape[1], data.feature_names)
        self.inputs, self.outputs = (
            Scaling.standard(A, data.weights) if standardize else Scaling.identity(A.shape[1])
            for A in (data.X, data.Y)
        )
        self.inputs.mean[list(reserved)], self.inputs.scale[list(reserved)] = 0, 1
        self.X, self.Y = self.inputs.apply(data.X), self.outputs.apply(data.Y)
        self.weights, self.flat = data.weights, data.flat
        spread = np.sign(self.inputs.scale) if standardize else None
        self.columns = Columns(self.X, self.weights, data.feature_names, reserved, spread)
        self._features = self.columns.select(None)
        self._induced = induced or not self._features
        self._graphs: dict[tuple[int, bool], core.Graph] = {}

    def form(
        self,
        terms: Terms,
        coef: Array,
        structure: Array | None = None,
        centers: Indices | slice = slice(None),
        intercept: Array | None = None,
    ) -> FittedForm:
        """The model with these coefficients on the training rows `centers`."""
        component = Component(terms, self.X[centers], coef, structure)
        outputs = self.outputs
        if intercept is not None:
            outputs = replace(outputs, mean=outputs.invert(intercept))
        return FittedForm(self.inputs, (component,), outputs, self.flat)

    def sample(self, options: Landmarks) -> tuple[Array, Array, Array]:
        """X, Y and the weights of the rows from `draw_sample`."""
        rows = draw_sample(len(self.X), options)
        return self.X[rows], self.Y[rows], self.weights[rows]

    def gram(self, terms: Terms) -> core.Gram:
        """The kernel among the training rows."""
        factor = terms[0].factors[0]
        plain = ("squared_euclidean", self._features, ())
        if (
            sum(len(term.factors) for term in terms) == 1
            and (factor.metric, factor.features, factor.scales) == plain
            and self._distances is not None
        ):
            looked_up = Factor("table", factor.profile, (0,), factor.gamma, table=self._distances)
            rows = np.arange(len(self.X), dtype=np.float64)[:, None]
            return gram((replace(single(looked_up)[0], weight=terms[0].weight),), rows)
        return gram(terms, self.X)

    def graph(self, n_neighbors: int, terms: Terms, exact: bool = True) -> core.Graph:
        """S0. Unless it must be `exact`, a large one is approximate."""
        key = n_neighbors, exact or len(self.X) <= _EXACT_NEIGHBOR_ROWS
        if key not in self._graphs:
            induced = self._induced
            source = terms if induced else squared_distance(self._features)
            if n_neighbors == 0:
                found = np.empty((len(self.X), 0), np.intp)
            elif key[1]:
                found = core.nearest_neighbors(self.gram(source), n_neighbors, induced)
            else:
                few = len(self._features) <= _FEW_FEATURES and not induced
                trees = _FEW_TREES if few else _TREES
                found = core.approximate_neighbors(
                    self.gram(source), n_neighbors, induced, trees, 0
                )
            self._graphs[key] = core.Graph(found)
        return self._graphs[key]

    @property
    def power(self) -> float:
        """The mean square of the targets that are not all zero: 1 if they are standardised."""
        total, squares, _ = self.even_sums[:, self.even_sums[1] > 0]
        return float(np.mean(squares / total)) if len(total) else 1.0

    @property
    def kurtosis(self) -> float:
        """The mean over the same targets, about zero: 3 if they are normal, and more for spikes."""
        sums = self.even_sums
        total, squares, fourths = sums[:, (sums[1] > 0) & np.isfinite(sums[2])]
        return float(np.mean(fourths / squares / squares * total)) if len(total) else 1.0

    @cached_property
    def even_sums(self) -> Array:
        """Of the training targets."""
        return even_sums(self.Y, self.weights)

    @cached_property
    def _distances(self) -> Array | None:
        """The squared distances, for wide data, where they cost more than the rest of a fit."""
        rows = len(self.X)
        wide = len(self._features) >= max(_WIDE, rows / _ROWS_A_FEATURE)
        if wide and (rows < _FEW_ROWS or 8 * rows**2 < _MEMORY_SHARE * available_bytes()):
            return evaluate(squared_distance(self._features), self.X)
        return None
