"""`mtritc demo`."""

import time

from sklearn.datasets import load_digits
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from mtritc import MTRITC
from mtritc._util.types import Array
from mtritc.metrics import arrmse


def digit_halves() -> tuple[Array, Array]:
    """The upper half of each 8 × 8 digit, and the pixels of its lower half that ever have ink."""
    pixels = load_digits().data
    upper, lower = pixels[:, :32], pixels[:, 32:]
    return upper, lower[:, lower.any(axis=0)]


def run() -> None:
    """Fits MTR-ITC and scikit-learn's KernelRidge, and prints the results."""
    X, X_test, Y, Y_test = train_test_split(*digit_halves(), random_state=0)
    inputs, outputs = StandardScaler().fit(X), StandardScaler().fit(Y)
    X, X_test = inputs.transform(X), inputs.transform(X_test)
    Y, Y_test = outputs.transform(Y), outputs.transform(Y_test)

    print("The lower half of each handwritten digit, from its upper half")
    print(f"{len(X)} training rows, {len(X_test)} held out, {X.shape[1]} features, ", end="")
    print(f"{Y.shape[1]} targets\n")
    print(f"{'model':<12} {'held-out aRRMSE':>15} {'latent rank':>12} {'fit time':>10}")
    for name, model in [("MTR-ITC", MTRITC()), ("KernelRidge", KernelRidge(kernel="rbf"))]:
        start = time.perf_counter()
        model.fit(X, Y)
        seconds = time.perf_counter() - start
        error = arrmse(Y_test, model.predict(X_test), Y.mean(axis=0))
        print(f"{name:<12} {error:>15.3f} {getattr(model, 'rank_', '-'):>12} {seconds:>8.3f} s")
    print("\nAn aRRMSE of 1 is what predicting the mean gives. Both models use their defaults.")
