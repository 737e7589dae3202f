"""The models that AutoMTR is compared with. Each takes standardised X, Y and test rows."""

import warnings

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.impute import SimpleImputer
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from accuracy_protocol import cached, split


def trees(X, Y, X_test):
    forest = ExtraTreesRegressor(300, max_features=0.5, random_state=0)
    return forest.fit(X, Y.squeeze()).predict(X_test)


def ridge(X, Y, X_test):
    """RBF kernel ridge, with the width and the penalty of least exact leave-one-out error."""
    distances, across = (euclidean_distances(A, X, squared=True) / X.shape[1] for A in (X, X_test))

    def best_at(octave):
        values, vectors = np.linalg.eigh(np.exp(-(2.0**octave) * distances))
        rotated, squares, fits = vectors.T @ Y, vectors**2, []
        for penalty in np.logspace(-6, 2, 17):
            coef = vectors @ (rotated / (values + penalty)[:, None])
            residuals = coef / (squares @ (1 / (values + penalty)))[:, None]
            fits.append((np.sqrt(np.mean(residuals**2, axis=0)).mean(), coef))
        return min(fits, key=lambda fit: fit[0])

    # Walk downhill in the width, an octave at a time.
    found, octave = {}, 0
    while octave not in found or not {octave - 1, octave + 1} <= found.keys():
        found |= {o: best_at(o) for o in (octave - 1, octave, octave + 1) if o not in found}
        octave = min((o for o in found if abs(o) <= 10), key=lambda o: found[o][0])
    return np.exp(-(2.0**octave) * across) @ found[octave][1]


def boosting(X, Y, X_test):
    each = MultiOutputRegressor(HistGradientBoostingRegressor(random_state=0))
    return each.fit(X, Y).predict(X_test)


def process_kernel(length_scale):
    """A scaled RBF kernel plus noise."""
    return ConstantKernel() * RBF(length_scale) + WhiteKernel(0.1)


def process(X, Y, X_test):
    """One length scale, learned on at most 1,100 random rows, and then a fit on all of them."""
    rows = np.random.default_rng(0).permutation(len(X))[:1100]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = GaussianProcessRegressor(process_kernel(np.sqrt(X.shape[1]))).fit(X[rows], Y[rows])
    return GaussianProcessRegressor(model.kernel_, optimizer=None).fit(X, Y).predict(X_test)


PEERS = {"trees": trees, "ridge": ridge, "boosting": boosting, "GP": process}


@cached
def peer_score(peer: str, name: str, fold: int) -> float:
    """A peer's aRRMSE on one fold, with missing cells at the mean."""
    data = split(name, fold)
    inputs = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler()).fit(data.X)
    outputs = StandardScaler().fit(data.Y)
    X, Y, X_test = (
        inputs.transform(data.X),
        outputs.transform(data.Y),
        inputs.transform(data.X_test),
    )
    return data.score(outputs.inverse_transform(PEERS[peer](X, Y, X_test).reshape(len(X_test), -1)))
