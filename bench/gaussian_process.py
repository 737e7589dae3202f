"""GaussianProcess beside scikit-learn's and GPyTorch's.

python bench/gaussian_process.py [learn] [predict] [simulators] [--rows N ...]
"""

import argparse
import warnings

import numpy as np
from scipy.stats import qmc
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import real_data
from accuracy_protocol import geometric_mean, split
from mtritc import GaussianProcess
from mtritc.metrics import arrmse
from timing import duration, header, measure, row, versus

MOST_PEER_ROWS = 1000  # scikit-learn's gradient takes 8 rows² × features bytes, several times over


def scikit_learn(features: int, least_noise: float = 1e-5) -> GaussianProcessRegressor:
    """An RBF kernel with one length scale for each feature, and a white one."""
    scales = RBF(np.full(features, np.sqrt(features)))
    kernel = ConstantKernel() * scales + WhiteKernel(0.1, (least_noise, 1e5))
    return GaussianProcessRegressor(kernel, normalize_y=True)


def gpytorch_fit(X: np.ndarray, y: np.ndarray) -> None:
    """Fifty Adam steps on the exact model, in single precision, as in its own tutorial."""
    import gpytorch
    import torch

    class Model(gpytorch.models.ExactGP):
        def __init__(self) -> None:
            super().__init__(rows, target, gpytorch.likelihoods.GaussianLikelihood())
            self.mean = gpytorch.means.ConstantMean()
            self.kernel = gpytorch.kernels.ScaleKernel(
                gpytorch.kernels.RBFKernel(ard_num_dims=X.shape[1])
            )

        def forward(self, x):
            return gpytorch.distributions.MultivariateNormal(self.mean(x), self.kernel(x))

    rows, target = torch.tensor(X).float(), torch.tensor(y).float()
    model = Model().train()
    likelihood = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    adam = torch.optim.Adam(model.parameters(), lr=0.1)
    for _ in range(50):
        adam.zero_grad()
        (-likelihood(model(rows), target)).backward()
        adam.step()


def table(rows: int) -> tuple[np.ndarray, ...]:
    """Twenty features and four targets of scm20d."""
    X, Y, X_test, Y_test = real_data.standardized_split("scm20d", rows)
    return X[:, :20], Y[:, :4], X_test[:, :20], Y_test[:, :4]


def learn(sizes: list[int]) -> None:
    header(
        "rows", "ours", "GPyTorch", "ratio", "scikit-learn", "ratio", "our error", "scikit-learn's"
    )
    for rows in sizes:
        X, Y, X_test, Y_test = table(rows)
        ours = measure(lambda X=X, Y=Y: GaussianProcess().fit(X, Y))
        torch = measure(lambda X=X, Y=Y: gpytorch_fit(X, Y[:, 0]), budget=3)
        errors, times = [arrmse(Y_test, ours.result.predict(X_test))], ("-", "-")
        if rows <= MOST_PEER_ROWS:
            peer = measure(lambda X=X, Y=Y: scikit_learn(20).fit(X, Y))
            errors, times = (
                [*errors, arrmse(Y_test, peer.result.predict(X_test))],
                versus(ours, peer)[1:],
            )
        row(rows, *versus(ours, torch), *times, *(f"{error:.4f}" for error in errors))


def predict() -> None:
    X, Y, _, _ = table(1000)
    ours, peer = GaussianProcess().fit(X, Y), scikit_learn(20).set_params(optimizer=None).fit(X, Y)
    header("work", "ours", "scikit-learn", "ratio", "our MB", "scikit-learn's")
    for rows in (100_000, 400_000):
        new = np.random.default_rng(0).normal(size=(rows, 20))
        mine = measure(lambda new=new: ours.predict(new, return_std=True))
        if rows > 100_000:
            row(f"{rows:,} rows", duration(mine.seconds), "-", "-", f"{mine.megabytes:.0f}", "-")
            continue
        its = measure(lambda new=new: peer.predict(new, return_std=True))
        row(f"{rows:,} rows", *versus(mine, its), f"{mine.megabytes:.0f}", f"{its.megabytes:.0f}")
    one = X[:1] + 0.1
    mine = measure(lambda: (ours.predict(one, return_std=True), ours.predict_gradient(one)), 0.3)
    row(
        "one row, ours with its gradient",
        *versus(mine, measure(lambda: peer.predict(one, return_std=True), 0.3)),
        "-",
        "-",
    )


def borehole(seed: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The flow of water through a borehole (Morris, Mitchell and Ylvisaker, 1993), from 80 runs."""
    low, high = (
        [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855],
        [0.15, 5e4, 115600, 1110, 116, 820, 1680, 12045],
    )
    X = qmc.scale(designs(8, 80, seed), low, high)
    rw, r, Tu, Hu, Tl, Hl, L, Kw = X.T
    spread = np.log(r / rw)
    return (
        X,
        2 * np.pi * Tu * (Hu - Hl) / (spread * (1 + 2 * L * Tu / (spread * rw**2 * Kw) + Tu / Tl)),
        80,
    )


def oscillation(seed: int) -> tuple[np.ndarray, np.ndarray, int]:
    """A damped cosine at 200 points, from 200 runs."""
    X, t = (
        qmc.scale(designs(4, 200, seed), [0.5, 0.05, 1, 0], [1.5, 0.3, 1.6, 1]),
        np.linspace(0, 10, 200),
    )
    amplitude, damping, frequency, phase = X.T[:, :, None]
    return X, amplitude * np.exp(-damping * t) * np.cos(frequency * t + phase), 200


def designs(factors: int, runs: int, seed: int) -> np.ndarray:
    """A Latin hypercube, followed by another to test on."""
    return np.vstack(
        [
            qmc.LatinHypercube(factors, seed=2 * seed + i).random(n)
            for i, n in enumerate((runs, 1000))
        ]
    )


def flyer(seed: int) -> tuple[np.ndarray, np.ndarray, int]:
    data = split("flyer", 0)
    return np.vstack([data.X, data.X_test]), np.vstack([data.Y, data.Y_test]), len(data.Y)


def simulators() -> None:
    header("simulator", "designs", "our error", "scikit-learn's", "ratio", "worst")
    for simulator, count in ((borehole, 8), (oscillation, 3), (flyer, 1)):
        errors = []
        for X, Y, runs in map(simulator, range(count)):
            models = (
                GaussianProcess(),
                make_pipeline(StandardScaler(), scikit_learn(X.shape[1], 1e-10)),
            )
            errors.append(
                [arrmse(Y[runs:], m.fit(X[:runs], Y[:runs]).predict(X[runs:])) for m in models]
            )
        ours, its = geometric_mean(np.array(errors))
        worst = max(a / b for a, b in errors)
        row(
            simulator.__name__,
            count,
            f"{ours:.4f}",
            f"{its:.4f}",
            f"{ours / its:.2f}",
            f"{worst:.2f}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["learn", "predict", "simulators"])
    parser.add_argument("--rows", nargs="+", type=int, default=[200, 1000, 5000])
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    for part in options.parts:
        learn(options.rows) if part == "learn" else {"predict": predict, "simulators": simulators}[
            part
        ]()
