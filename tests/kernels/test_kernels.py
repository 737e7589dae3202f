import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import kernels as gp
from sklearn.metrics import pairwise

from mtritc import MTRITC
from mtritc.kernels import RBF, Custom, Laplacian, Linear, Matern, Polynomial, Precomputed
from oracles import smooth_problem

X, Y, Z = smooth_problem(110, 4, 2, held_out=101)
G = np.array([0.1, 0.7, 0.02, 0.4])

CASES = {
    "scale": (RBF(), lambda A, B: pairwise.rbf_kernel(A, B, 1 / B.var(axis=0).sum())),
    "rbf": (RBF(G), gp.RBF(1 / np.sqrt(2 * G))),
    "laplacian": (Laplacian(G), lambda A, B: pairwise.laplacian_kernel(A * G, B * G, 1)),
    "linear": (Linear(G), lambda A, B: A * G @ B.T),
    "cubic": (Polynomial(0.3, coef0=2), lambda A, B: pairwise.polynomial_kernel(A, B, 3, 0.3, 2)),
    **{f"{nu}": (Matern(G, nu=nu), gp.Matern(1 / np.sqrt(2 * G), nu=nu)) for nu in (0.5, 1.5, 2.5)},
    "composed": (
        (RBF(0.5, [0, -1]) + np.float64(2) * Custom(pairwise.laplacian_kernel, 1)) * Linear() * 3,
        lambda A, B: (
            (gp.RBF()(A[:, [0, 3]], B[:, [0, 3]]) + 2 * np.exp(-np.abs(A[:, 1:2] - B[:, 1])))
            * (3 * A @ B.T)
        ),
    ),
}


@pytest.mark.parametrize(("kernel", "formula"), CASES.values(), ids=CASES)
def test_values(kernel, formula):
    assert_allclose(kernel(X), formula(X, X), atol=1e-11)
    assert_allclose(kernel(Z, X), formula(Z, X), atol=1e-11)


@pytest.mark.parametrize("solver", ["direct", "lanczos"])
@pytest.mark.parametrize(("kernel", "formula"), CASES.values(), ids=CASES)
def test_a_fit_equals_one_on_the_precomputed_matrix(kernel, formula, solver):
    common = {"lambda1": 3, "lambda3": 0, "standardize": False}
    expected = MTRITC(**common, kernel="precomputed").fit(formula(X, X), Y).predict(formula(Z, X))
    model = MTRITC(**common, kernel=kernel, solver=solver).fit(X, Y)
    assert_allclose(model.predict(Z), expected, atol=1e-3)


def test_a_precomputed_part_follows_its_row_numbers():
    both = np.vstack([X, Z])
    frame = pd.DataFrame(both[:, :2], columns=["a", "b"]).assign(id=range(len(both)))
    table = pairwise.rbf_kernel(
        (both[:, 2:] - X[:, 2:].mean(axis=0)) / X[:, 2:].std(axis=0), gamma=1
    )
    mixed = MTRITC(lambda3=0, kernel=RBF() + Precomputed(table, "id")).fit(frame[: len(X)], Y)
    plain = MTRITC(lambda3=0, kernel=RBF(features=[0, 1]) + RBF(1.0, [2, 3])).fit(X, Y)
    assert_allclose(mixed.predict(frame[len(X) :]), plain.predict(Z), atol=1e-8)
    for wrong in (len(both), -1, 0.5):
        with pytest.raises(ValueError, match="precomputed kernel matrix"):
            mixed.predict(frame[:1].assign(id=wrong))


def test_features_by_name():
    frame = pd.DataFrame(X, columns=list("abcd"))
    assert_allclose(RBF(1.0, ["d", "b"])(frame), pairwise.rbf_kernel(X[:, [3, 1]], gamma=1))


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (RBF(features=["a"]), "only a DataFrame"),
        (RBF(features=[4]), "feature 4"),
        (RBF(features=[]), "empty"),
        (RBF([1, 2]), "2 entries, for 4"),
        (Matern(nu=2), "nu"),
        (Polynomial(coef0=-1), "coef0"),
        (Custom(lambda A, B: pairwise.euclidean_distances(A, B)), "Mercer"),
        (Custom(lambda A, B: np.ones(3)), "shape"),
    ],
)
def test_a_bad_kernel_says_why(kernel, message):
    with pytest.raises(ValueError, match=message):
        kernel(X)
