"""Ties the numbers of a Prior to free parameters θ, each with a normal prior of its own."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mtritc._core import core
from mtritc._model.gp.feature_map import Layer, Warp
from mtritc._model.gp.prior import Noise, Prior
from mtritc._model.terms import Factor, Term
from mtritc._util.types import Array, Indices

_USUAL_RATE = 0.1  # Adam's step in a logarithm: a hundred steps can cross any likely range


class Hyperprior:
    """θ = 0 is the prior that it was made from. Nothing is learned until `vary` says so.

    Each number has a slot, in the order that cpp/gp/objective.hpp gives. The methods that find
    slots return copies × numbers: a Factor or a tuple of scales that stands in several terms has a
    copy in each, and the copies move together.
    """

    def __init__(self, prior: Prior) -> None:
        self.origin = prior
        self._values: list[Array] = []
        self._positive: list[bool] = []
        self._slots: dict[tuple[int, str], list[Indices]] = defaultdict(list)
        for term in prior.terms:
            self._place(term, "weight", term.weight)
            for factor in term.factors:
                self._place(factor, "gamma", factor.gamma)
                self._place(factor, "coef0", factor.coef0)
                self._place(factor.scales, "scales", factor.scales)
        self._place(prior.noise, "level", prior.noise.level)
        self._place(prior.noise, "slopes", prior.noise.slopes, positive=False)
        for layer in prior.feature_map.layers:
            self._place(layer, "parameters", layer.parameters, positive=isinstance(layer, Warp))
        self._links: list[tuple[Indices, Indices, Array]] = []
        self.start, self.rates, self._deviations = np.empty((3, 0))
        self._widths: list[tuple[Indices, float]] = []

    def slots(self, owner: Term | Factor | Noise | Layer, name: str) -> Indices:
        """Of one attribute."""
        key = getattr(owner, name) if name == "scales" else owner
        return np.array(self._slots[id(key), name])

    def vary(
        self,
        slots: Indices,
        deviation: ArrayLike,
        *,
        coefficients: ArrayLike = 1.0,
        start: ArrayLike = 0.0,
        rate: float = _USUAL_RATE,
    ) -> Indices:
        """Adds a parameter for each column of `slots`, and returns their positions in θ.

        Times its coefficient, it is added to the logarithm of each number in its column, or to the
        number itself if that can be negative.
        """
        added = len(self.start) + np.arange(slots.shape[1])
        links = np.broadcast_arrays(slots, added, np.asarray(coefficients, float))
        self._links.append((links[0].ravel(), links[1].ravel(), links[2].ravel()))
        self.start = np.append(self.start, np.broadcast_to(start, added.shape))
        self.rates = np.append(self.rates, np.full(len(added), rate))
        self._deviations = np.append(self._deviations, np.broadcast_to(deviation, added.shape))
        return added

    def vary_width(self, deviation: float, *factors: Factor) -> None:
        """Adds one parameter for the gammas of factors on one metric, which `narrowed` raises."""
        power = {"squared_euclidean": 1.0, "manhattan": 0.5}.get(factors[0].metric, 0.0)
        slots = np.vstack([self.slots(factor, "gamma") for factor in factors])
        self._widths.append((self.vary(slots, deviation), power))

    def narrowed(self, doublings: int) -> Array:
        """The start, but with each squared distance doubled this many times."""
        theta = self.start.copy()
        for position, power in self._widths:
            theta[position] += np.log(2) * doublings * power
        return theta

    def ties(self) -> list[int]:
        """For each factor, the first that has the very same scales on the same metric."""
        first: dict[object, int] = {}
        factors = (factor for term in self.origin.terms for factor in term.factors)
        return [
            first.setdefault((f.metric, f.features, id(f.scales), id(f.table), id(f.function)), n)
            for n, f in enumerate(factors)
        ]

    def at(self, theta: Array) -> Prior:
        """The prior with these parameters."""
        ends = np.cumsum([len(values) for values in self._values])
        found: Iterator[Array] = iter(np.split(self.compiled.values(theta), ends))

        def factor(f: Factor) -> Factor:
            gamma, coef0, scales = next(found).item(), next(found).item(), next(found).tolist()
            return replace(f, gamma=gamma, coef0=coef0, scales=tuple(scales))

        old = self.origin
        terms = tuple(Term(next(found).item(), tuple(map(factor, t.factors))) for t in old.terms)
        noise = Noise(next(found).item(), old.noise.features, tuple(next(found).tolist()))
        layers = tuple(
            replace(layer, parameters=next(found).reshape(layer.parameters.shape))
            for layer in old.feature_map.layers
        )
        return Prior(replace(old.feature_map, layers=layers), terms, noise)

    @cached_property
    def compiled(self) -> core.gp.Parameterization:
        """As the core takes it. Call `vary` no more after this."""
        none = np.empty(0, np.intp)
        slots, parameters, coefficients = map(
            np.concatenate, zip((none,) * 3, *self._links, strict=True)
        )
        return core.gp.Parameterization(
            np.concatenate(self._values),
            self._positive,
            slots.tolist(),
            parameters.tolist(),
            coefficients,
            self._deviations**-2,
        )

    def _place(self, owner: object, name: str, values: ArrayLike, positive: bool = True) -> None:
        flat = np.ravel(np.asarray(values, float))
        self._slots[id(owner), name].append(len(self._positive) + np.arange(len(flat)))
        self._values.append(flat)
        self._positive += [positive] * len(flat)
