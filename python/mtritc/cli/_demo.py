"""`mtritc demo`."""

import time
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_digits
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.preprocessing import StandardScaler

from mtritc import MTRITCCV, AutoMTR
from mtritc._util.types import Array
from mtritc.cli._terminal import say
from mtritc.metrics import arrmse

_TRAINING_ROWS = 600  # few enough for all three to be tuned in seconds


def digit_centres() -> tuple[Array, Array]:
    """The 56 outer pixels of each 8 × 8 digit, and the 2 × 4 in its centre."""
    images = load_digits().images
    central = np.zeros((8, 8), bool)
    central[3:5, 2:6] = True
    return images[:, ~central], images[:, central]


def tuned_kernel_ridge(X: Array) -> TransformedTargetRegressor:
    """An RBF kernel's width and the penalty, by five folds. KernelRidge has no intercept."""
    grid = {"alpha": [0.01, 0.03, 0.1, 0.3], "gamma": 2.0 ** np.arange(-2, 2) / X.var(axis=0).sum()}
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, scoring="neg_mean_squared_error")
    return TransformedTargetRegressor(search, transformer=StandardScaler())


def run() -> None:
    """Tunes and fits each model on the same rows, and prints its error on the others."""
    X, X_test, Y, Y_test = train_test_split(
        *digit_centres(), train_size=_TRAINING_ROWS, random_state=0
    )
    # The pixels share a unit, and z-scores would inflate those that seldom have ink.
    models: dict[str, Any] = {
        "AutoMTR": AutoMTR(effort="quick"),
        "MTR-ITC": MTRITCCV(standardize=False),
        "KernelRidge": tuned_kernel_ridge(X),
    }
    say("The eight central pixels of each handwritten digit, from the pixels around them")
    say(f"{len(X)} training rows, {len(X_test)} held out, {X.shape[1]} features, 8 targets")
    say()
    say(f"{'model':<12} {'held-out aRRMSE':>15} {'tuning and fit':>16}")
    for name, model in models.items():
        start = time.perf_counter()
        model.fit(X, Y)
        seconds = time.perf_counter() - start
        error = arrmse(Y_test, model.predict(X_test), Y.mean(axis=0))
        say(f"{name:<12} {error:>15.3f} {seconds:>14.1f} s")
    say()
    say("An aRRMSE of 0 is perfect, and 1 is what predicting the mean gives.")
    say("Each model is tuned on the training rows alone, and scikit-learn's KernelRidge by a grid.")
    say('AutoMTR runs with effort="quick". The digits are Alpaydin and Kaynak\'s (UCI, 1998).')
