"""Regression problems drawn by Hypothesis."""

from dataclasses import dataclass, field

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone

from oracles import smooth_problem


@dataclass
class Problem:
    """Training rows, their targets and new rows. It prints as the numbers that make it."""

    rows: int
    features: int
    targets: int
    seed: int
    X: np.ndarray = field(init=False, repr=False)
    Y: np.ndarray = field(init=False, repr=False)
    new: np.ndarray = field(init=False, repr=False)

    def __post_init__(self) -> None:
        shape = self.rows, self.features, self.targets
        self.X, self.Y, self.new = smooth_problem(*shape, seed=self.seed)

    def predictions(self, model) -> np.ndarray:
        return clone(model).fit(self.X, self.Y).predict(self.new)

    def permutation(self, size: int) -> np.ndarray:
        """One cycle through all the positions, so that none stays in place."""
        cycle = np.random.default_rng(self.seed).permutation(size)
        return np.roll(cycle, 1)[np.argsort(cycle)]

    def assert_close(self, found: np.ndarray, expected: np.ndarray, within: float = 3e-3) -> None:
        """In standard deviations of each target. The default allows for two fits at their `tol`."""
        spread = self.Y.std(axis=0)
        assert_allclose(found / spread, expected / spread, rtol=0, atol=within)


def problems(rows=(20, 130), features=(2, 6), targets=(2, 5)) -> st.SearchStrategy[Problem]:
    """Sizes are drawn between these bounds. The rows straddle a kernel tile, which has 96."""
    sizes = (st.integers(*bounds) for bounds in (rows, features, targets))
    return st.builds(Problem, *sizes, st.integers(0, 2**31))


def examples(count: int) -> settings:
    """`count` examples, or as many times more as the Hypothesis profile has over the seeded one."""
    factor = settings().max_examples / settings.get_profile("seeded").max_examples
    # The `model` fixture is shared between examples, and only its clones are fitted.
    checks = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
    return settings(max_examples=round(count * factor), suppress_health_check=checks)
