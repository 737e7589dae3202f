import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from mtritc import MTRITC, plot
from mtritc.stats import friedman
from paper_published import TABLE_2

NAMES = ["$x$", r"_$\broken$", "<script>"]


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture
def model(rng):
    X = rng.normal(size=(40, 3))
    return MTRITC().fit(X, pd.DataFrame(np.sin(X), columns=NAMES))


def results(models):
    index = pd.MultiIndex.from_product(
        [["$d$"], models, range(2), range(3)], names=["dataset", "model", "fold", "target"]
    )
    frame = index.to_frame(index=False)
    return frame.assign(rrmse=frame["target"] ** 2 + frame["fold"], error=None)


def labels(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_models_beyond_the_critical_difference_are_grey(ax):
    assert plot.critical_difference(friedman(TABLE_2), ax=ax) is ax
    grey = {text.get_text() for text in ax.texts if text.get_color() != "C0"}
    assert grey == {"MSVR (5.2)", "mKRR (5.7)", "MTFL (6.4)"}
    assert_allclose(ax.lines[-1].get_xdata(), [1, 1.7 + 2.55], atol=0.005)


def test_boxes_are_over_the_targets_after_averaging_the_folds(ax):
    plot.target_boxes(results(["a"]), ax=ax)
    (median,) = (line for line in ax.lines if line.get_color() == "C0")
    assert_allclose(median.get_ydata(), 1.5)


def test_the_star_is_on_the_least_error(ax):
    errors = pd.DataFrame([[3, np.nan, 1], [2, 4, 5]], [0.1, 1.0], [0.001, 0.01, 10.0])
    plot.sensitivity(errors.rename_axis(index="lambda3", columns="lambda4"), ax=ax)
    assert_allclose(ax.lines[0].get_xydata(), [[2, 0]])
    assert (ax.get_xlabel(), labels(ax.xaxis)) == ("lambda4", ["0.001", "0.01", "10"])


def test_a_models_figures_show_its_attributes(model):
    left, right = Figure().subplots(1, 2)
    plot.structure(SimpleNamespace(best_estimator_=model), ax=left)
    assert_allclose(left.images[0].get_array(), model.structure_)
    plot.convergence(model, ax=right)
    assert_allclose(right.lines[2].get_ydata(), model.history_["latent_step"])


def test_bars_keep_the_largest(ax):
    model = SimpleNamespace(feature_importances_=[0.2, 0.1, 0.7], feature_names_in_=list("abc"))
    plot.relevances(model, top=2, ax=ax)
    assert labels(ax.yaxis) == ["a", "c"]
    assert [bar.get_width() for bar in ax.patches] == [0.2, 0.7]


def test_one_target_is_drawn_in_its_own_units(ax):
    plot.predicted_against_true([10, 20], [11, 18], ax=ax)
    assert_allclose(ax.collections[0].get_offsets(), [[10, 11], [20, 18]])


def test_a_model_without_the_attribute_is_named(ax):
    with pytest.raises(ValueError, match=r"fitted model with structure_.*MTRITC"):
        plot.structure(MTRITC(), ax=ax)


@pytest.mark.parametrize("figure", sorted(set(plot.__all__) - {"convergence"}))
def test_users_text_stays_text(ax, model, figure):
    table = pd.DataFrame(np.eye(3), NAMES, NAMES)
    arguments = {
        "critical_difference": [friedman(table)],
        "target_boxes": [results(NAMES)],
        "sensitivity": [table],
        "structure": [model],
        "kernel_weights": [table[NAMES[0]]],
        "relevances": [table[NAMES[0]]],
        "predicted_against_true": [table, table],
    }
    getattr(plot, figure)(*arguments[figure], ax=ax)
    with rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.StringIO(), format="svg")
    for name in ("$x$", r"_$\broken$", "&lt;script&gt;"):
        assert f">{name}" in svg.getvalue()
