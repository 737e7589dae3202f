"""The kernels that can be learned, as functions of a vector of log-parameters."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mtritc._core import core
from mtritc._model.terms import Factor, Term, Terms
from mtritc._util.types import Array

# Priors, as deviations of logarithms.
_LOOSE = 3.0  # each term's weight and width, and the noise
_SHARED = 1.0  # a feature's relevance, in all the terms at once
_OWN = 0.5  # and in each term apart from that

_NOISE_FLOOR = 1e-7  # times the kernel's size: it keeps the covariance safe to invert


class Part(NamedTuple):
    """One term of a learned kernel."""

    name: str
    metric: str
    profile: str
    gamma: float = 1.0  # gives each profile of a distance the slope −1 at zero
    selective: bool = True  # whether its features differ in relevance


LAPLACIAN = Part("laplacian", "manhattan", "exponential")
MATERN32 = Part("matern32", "squared_euclidean", "matern32", 1 / 3)
MATERN52 = Part("matern52", "squared_euclidean", "matern52", 3 / 5)
RBF = Part("rbf", "squared_euclidean", "exponential")
LINEAR = Part("linear", "dot", "identity")


@dataclass(frozen=True, eq=False)
class LearnedKernel:
    """A sum of terms, and the variance of the noise in the same units."""

    parts: tuple[Part, ...]
    weights: Array
    relevances: Array  # terms × features: the multiplier of each feature's part of the metric
    noise: float
    steps: int = 0  # that it took to learn

    def terms(self) -> Terms:
        """The kernel on the rows of `Views.apply`. The Laplacian takes the positions."""
        d = self.relevances.shape[1]

        def factor(part: Part, relevances: Array) -> Factor:
            manhattan = part.metric == "manhattan"
            features = range(d, 2 * d) if manhattan else range(d)
            scales = relevances if manhattan else np.sqrt(relevances)
            return Factor(
                part.metric, part.profile, tuple(features), part.gamma, tuple(scales.tolist())
            )

        factors = map(factor, self.parts, self.relevances)
        return tuple(Term(float(w), (f,)) for w, f in zip(self.weights, factors, strict=True))


class Family:
    """Maps θ to a LearnedKernel. θ = 0 is the prior's mode, where each metric is about 0.6.

    θ holds the log weight of each term, its log width, the log noise, and then rows of deviations,
    one for each feature: a row that the terms share, and a row for each term.
    """

    def __init__(self, parts: tuple[Part, ...], X: Array) -> None:
        self.parts = parts
        count, d = len(parts), X.shape[1] // 2
        positions = float(X[:, d:].std(axis=0).sum()) or 1.0
        typical = {"dot": d, "squared_euclidean": 2 * d, "manhattan": positions}
        self._unit = np.array([[0.6 / typical[part.metric]] for part in parts])
        self._linear = np.array([part.metric == "dot" for part in parts])
        self._selective = np.array([[part.selective] for part in parts])
        # One feature among d moves the likelihood little. Longer steps even out the curvature.
        self._stride = max(1.0, np.sqrt(d) / 4)
        self.precision = np.repeat([_LOOSE**-2, self._stride**2], [2 * count + 1, (count + 1) * d])

    def kernel(self, theta: Array) -> LearnedKernel:
        """The kernel at θ."""
        weights, relevances, noise = self._unpack(theta)
        floor = _NOISE_FLOOR * (1 + self._sizes(weights, relevances).sum())
        return LearnedKernel(self.parts, weights, relevances, noise + floor)

    def narrowed(self, doublings: int) -> Array:
        """The prior's mode, but with each squared distance doubled this many times."""
        powers = [
            {"squared_euclidean": 1, "manhattan": 0.5, "dot": 0}[p.metric] for p in self.parts
        ]
        theta = np.zeros(len(self.precision))
        theta[len(powers) : 2 * len(powers)] = np.log(2) * doublings * np.array(powers)
        return theta

    def gradient(self, theta: Array, evidence: core.learning.Evidence) -> Array:
        """The gradient by θ, from those by the logarithms of `kernel(θ)`'s own numbers."""
        weights, relevances, noise = self._unpack(theta)
        by_noise = evidence.noise / self.kernel(theta).noise
        by_floor = by_noise * _NOISE_FLOOR * self._sizes(weights, relevances)
        terms = evidence.terms
        by_weight = np.array([term.weight for term in terms]) + by_floor.sum(axis=1)
        by_relevance = np.array([t.relevances for t in terms]) + self._linear[:, None] * by_floor
        by_deviation = self._stride * self._selective * by_relevance
        return np.concatenate(
            [
                by_weight,
                by_relevance.sum(axis=1),
                [by_noise * noise],
                _SHARED * by_deviation.sum(axis=0),
                _OWN * by_deviation.ravel(),
            ]
        )

    def _unpack(self, theta: Array) -> tuple[Array, Array, float]:
        count = len(self.parts)
        deviations = self._stride * theta[2 * count + 1 :].reshape(count + 1, -1)
        spread = self._selective * (_SHARED * deviations[0] + _OWN * deviations[1:])
        weights = np.where(self._linear, 0.2, 0.5) * _exp(theta[:count])
        relevances = self._unit * _exp(theta[count : 2 * count, None] + spread)
        return weights, relevances, 0.2 * float(_exp(theta[2 * count]))

    def _sizes(self, weights: Array, relevances: Array) -> Array:
        """Terms × features, summing to the mean of k(x, x)."""
        even = 1 / relevances.shape[1]
        return weights[:, None] * np.where(self._linear[:, None], relevances, even)


def _exp(logarithm: Array) -> Array:
    """Capped far beyond any optimum, so that a wild trial step stays finite."""
    return np.exp(np.clip(logarithm, -30, 30))
