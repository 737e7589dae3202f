"""The kernel baselines' time to fit, beside scikit-learn's KernelRidge, on 4,500 rows of scm20d."""

import timeit

import numpy as np
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge

import real_data
from mtritc import MKRR, MMR, MSLR, MSVR, OKL


def main() -> None:
    X, Y, X_test, _ = real_data.standardized_split("scm20d", 4500)
    gamma = 4 / X.shape[1]

    def seconds(model) -> float:
        return min(timeit.repeat(lambda: model.fit(X, Y), number=1, repeat=3))

    peer = seconds(KernelRidge(0.1, kernel="rbf", gamma=gamma))
    print("| model | seconds | over KernelRidge | largest error |\n|---|---|---|---|")
    print(f"| KernelRidge | {peer:.2f} | 1 | |")
    usual = [MKRR(1.0), OKL(1.0), MMR(0.01), MSLR(4e4), MSVR()]
    weaker = [MKRR(0.01), OKL(0.3), MMR(1e-5), MSLR(10.0), MSVR(50.0, 0.5)]
    for model in (m for pair in zip(usual, weaker, strict=True) for m in pair):
        name = repr(model)
        taken = seconds(model.set_params(gamma=gamma))
        exact = clone(model).set_params(tol=1e-6).fit(X, Y)
        error = np.abs(model.predict(X_test) - exact.predict(X_test)).max()
        print(f"| `{name}` | {taken:.2f} | {taken / peer:.2f} | {error:.0e} |")


if __name__ == "__main__":
    main()
