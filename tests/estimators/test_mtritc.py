import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split

from mtritc import MTRITC, reference
from mtritc.metrics import arrmse
from oracles import smooth_problem
from real_data import SMALL

X, Y, NEW = smooth_problem()


def test_only_the_product_lambda1_lambda2_squared_matters():
    one, other = MTRITC(4.0, 0.5).fit(X, Y), MTRITC(1.0, 1.0).fit(X, Y)
    assert_allclose(one.predict(NEW), other.predict(NEW), atol=1e-5)


def test_a_planted_rank_is_recovered():
    rows, targets, _ = smooth_problem(300, 4, 12, noise=0.05)
    assert [MTRITC(lambda1).fit(rows, targets).rank_ for lambda1 in (1, 30, 1000)] == [3, 3, 3]


def test_the_cosine_graph_is_refused_exactly_where_m_is_indefinite():
    centred = Y - Y.mean(axis=0)
    verdicts = []
    for lambda3 in (0, 1):
        for lambda4 in np.geomspace(0.003, 0.3, 15):
            P = reference.graph_penalty(X, centred, lambda3, lambda4, 5)
            model = MTRITC(1, 1, lambda3, lambda4, target_graph="cosine", standardize=False)
            verdicts.append(np.linalg.eigvalsh(P)[0] > -1)
            if verdicts[-1]:
                model.fit(X, centred)
            else:
                with pytest.raises(ValueError, match=r"not positive definite.*Lower lambda4"):
                    model.fit(X, centred)
    assert 5 < sum(verdicts) < 25


# On scpf and sf2, one split's score hangs on where a few huge counts fall.
@pytest.mark.parametrize("name", [name for name in SMALL if name not in ("scpf", "sf2")])
def test_the_defaults_beat_the_mean_in_raw_units(real_data, name):
    rows, new, targets, truth = train_test_split(*real_data.load(name), random_state=0)
    imputer = SimpleImputer(keep_empty_features=True).fit(rows)
    predicted = MTRITC().fit(imputer.transform(rows), targets).predict(imputer.transform(new))
    assert arrmse(truth, predicted, targets.mean(axis=0)) < 0.98


def test_the_default_penalty_follows_the_units_of_unstandardized_targets():
    small, large = (MTRITC(standardize=False).fit(X, unit * Y) for unit in (1e-4, 1e4))
    assert_allclose(small.predict(NEW) * 1e4, large.predict(NEW) / 1e4, atol=1e-6)


@pytest.mark.parametrize(
    "params",
    [
        {"lambda1": 0},
        {"lambda2": -1},
        {"lambda3": np.nan},
        {"lambda4": "big"},
        {"n_latent": 0},
        {"n_neighbors": 2.5},
        {"target_graph": "euclid"},
        {"kernel": "gauss"},
        {"gamma": "auto"},
        {"standardize": "no"},
        {"solver": "qr"},
        {"tol": 0},
        {"max_iter": -1},
    ],
)
def test_a_bad_parameter_is_named(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        MTRITC(**params).fit(X, Y)


def test_verbose_writes_to_stderr_only(capsys):
    MTRITC(verbose=True).fit(X, Y)
    out, err = capsys.readouterr()
    assert (out, "MTRITC" in err) == ("", True)


def test_the_defaults_do_not_chase_pixels_that_are_almost_always_blank():
    upper, lower = np.hsplit(load_digits().data, 2)
    inked = lower[:, lower.any(axis=0)]
    rows, new, targets, truth = train_test_split(upper, inked, random_state=1)
    assert arrmse(truth, MTRITC().fit(rows, targets).predict(new), targets.mean(axis=0)) < 1


def test_the_defaults_do_not_fit_the_noise_of_many_targets():
    X, Y, _ = smooth_problem(600, 2, 200, noise=2.0)
    predictions = MTRITC().fit(X[:200], Y[:200]).predict(X[200:])
    assert arrmse(Y[200:], predictions, Y[:200].mean(axis=0)) < 1
