import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mtritc._model.form import Component, FittedForm
from mtritc._model.format1.intervals import Calibration
from mtritc._model.scaling import Scaling
from mtritc._model.terms import Factor, single

LINEAR = single(Factor("dot", "identity", (0, 1)))
ZERO = Component(LINEAR, np.zeros((1, 2)), np.zeros((1, 2)))
FORM = FittedForm(Scaling.identity(2), (ZERO,), Scaling(np.zeros(2), np.array([1.0, 10.0])))


def by_the_manual(anchors, errors, X, coverage):
    """The steps in docs/model-file.md, for the linear kernel, whose distance is Euclid's."""

    def surroundings(x, others):
        distances = np.linalg.norm(anchors[others] - x, axis=1)
        nearest = np.argsort(distances, kind="stable")[:20]
        return np.nanmean(errors[others][nearest], axis=0), distances[nearest].mean()

    def scale(local, distance):
        usual = np.nanmean(errors, axis=0)
        return np.sqrt(local**2 + usual**2 * (0.02 + 0.2 * (distance / reach) ** 2))

    rows = np.arange(len(anchors))
    own = [surroundings(x, rows != i) for i, x in enumerate(anchors)]
    reach = np.mean([distance for _, distance in own])
    scores = np.sort(errors / [scale(*pair) for pair in own], axis=0)
    chosen = [s[math.ceil((np.sum(~np.isnan(s)) + 1) * coverage) - 1] for s in scores.T]
    radius = FORM.outputs.scale * chosen * [scale(*surroundings(x, rows)) for x in X]
    return Calibration(LINEAR, anchors, errors, reach, scores), radius


@pytest.mark.parametrize("tied", [False, True])
def test_intervals_follow_the_manual_also_among_equal_rows(rng, tied):
    points = rng.normal(size=(650, 2))
    anchors, X = np.split(points[rng.integers(0, 15, 650)] if tied else points, [400])
    residuals = np.where(rng.random((400, 2)) < 0.1, np.nan, rng.normal(size=(400, 2)))
    calibration, radius = by_the_manual(anchors, np.abs(residuals), X, 0.75)
    assert_allclose(calibration.interval(FORM, X, 0.75), [-radius, radius], rtol=1e-5)
