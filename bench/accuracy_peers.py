"""The peers in the accuracy benchmarks. Each takes standardised X, Y and test rows."""

import numpy as np
import pandas as pd
from sklearn.cross_decomposition import PLSRegression
from sklearn.impute import SimpleImputer
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from accuracy_protocol import Split, cached, split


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


def catboost(X, Y, X_test):
    """With its defaults, and one model for each target."""
    from catboost import CatBoostRegressor

    model = CatBoostRegressor(verbose=False, allow_writing_files=False)
    return np.column_stack([model.fit(X, y).predict(X_test) for y in Y.T])


def pls(X, Y, X_test):
    """One model for each target, with up to 25 components chosen by five folds."""
    counts = range(1, min(25, np.linalg.matrix_rank(X) * 3 // 4) + 1)
    search = GridSearchCV(
        PLSRegression(scale=False),
        {"n_components": counts},
        cv=KFold(5, shuffle=True, random_state=0),
        scoring="neg_mean_squared_error",
    )
    return np.column_stack([search.fit(X, y).predict(X_test) for y in Y.T])


PEERS = {"ridge": ridge, "CatBoost": catboost, "PLS": pls}


def numbers(data: Split) -> tuple[np.ndarray, np.ndarray]:
    """Both sides' features, with one-hot labels, and a date's weekday, day of the year and hour."""
    table = pd.concat([data.X, data.X_test])
    for name, dates in table.select_dtypes("datetime").items():
        parts = {
            f"{name} {p}": getattr(dates.dt, p) for p in ("day_of_week", "day_of_year", "hour")
        }
        table = table.assign(**parts, **{name: dates.astype("int64")})
    X = pd.get_dummies(table).to_numpy(float)
    return X[: len(data.X)], X[len(data.X) :]


def peer_predictions(peer: str, data: Split) -> np.ndarray:
    """With missing cells at the mean."""
    X, X_test = numbers(data)
    inputs = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler()).fit(X)
    outputs = StandardScaler().fit(data.Y)
    found = PEERS[peer](inputs.transform(X), outputs.transform(data.Y), inputs.transform(X_test))
    return outputs.inverse_transform(found.reshape(len(X_test), -1))


@cached
def peer_score(peer: str, name: str, fold: int) -> float:
    """A peer's aRRMSE on one fold."""
    data = split(name, fold)
    return data.score(peer_predictions(peer, data))
