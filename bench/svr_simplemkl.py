"""MultipleKernelSVR beside SimpleMKL's reduced-gradient loop around libsvm, on 50 kernels.

python bench/svr_simplemkl.py kin8nm [--C 1] [--limit 100]
"""

import argparse
import time

import numpy as np
from sklearn import svm
from sklearn.metrics.pairwise import rbf_kernel

import mtritc
from svr_speed import problem, timed

GAP, EPSILON = 1e-2, 0.1


def bank(features):
    """(gamma, columns): five widths, on eight single features, on the first four and on all."""
    groups = [[j] for j in range(8)] + [list(range(4)), list(range(features))]
    return [(scale / len(group), group) for group in groups for scale in (0.1, 0.3, 1, 3, 10)]


class SimpleMKL:
    """The method of Rakotomamonjy, Bach, Canu and Grandvalet (2008), on stored matrices."""

    def __init__(self, X, y, C):
        self.y, self.C, self.solves = y, C, 0
        self.Ks = np.empty((50, len(X), len(X)), np.float32)
        for K, (gamma, columns) in zip(self.Ks, bank(X.shape[1]), strict=True):
            K[:] = rbf_kernel(X[:, columns], gamma=gamma)
            K /= 1 - K.mean()

    def solve(self, d):
        """G(d), and β."""
        self.solves += 1
        K = np.tensordot(d.astype(np.float32), self.Ks, 1).astype(float)
        model = svm.SVR(kernel="precomputed", C=self.C, epsilon=EPSILON).fit(K, self.y)
        beta = np.zeros(len(K))
        beta[model.support_] = model.dual_coef_[0]
        return self.y @ beta - EPSILON * np.abs(beta).sum() - beta @ K @ beta / 2, beta

    def descend(self, d, G, beta, q):
        """One outer step: follow the reduced gradient from face to face, then search the line."""
        largest = d.argmax()
        direction = np.where((d > 0) | (q > q[largest]), q - q[largest], 0)
        while True:
            direction[largest] -= direction.sum()
            if not (direction < 0).any():
                return d, G, beta
            room = np.where(direction < 0, d / np.maximum(-direction, 1e-300), np.inf)
            edge = np.maximum(d + room.min() * direction, 0)
            edge[room.argmin()] = 0
            at_edge = self.solve(edge)
            if at_edge[0] >= G:
                break
            d, (G, beta) = edge, at_edge
            direction[room.argmin()] = 0
            largest = d.argmax()
        # Armijo's rule, from the minimum of the parabola through the two ends.
        slope = min(-q @ direction / 2 * room.min(), -1e-300)
        share = -slope / (2 * (at_edge[0] - G - slope))
        for _ in range(10):
            trial = d + share * (edge - d)
            value, solution = self.solve(trial)
            if value < G + 1e-4 * share * slope:
                return trial, value, solution
            share /= 2
        return d, G, beta

    def run(self, deadline):
        """The objective and the relative gap that it reaches."""
        d = np.full(len(self.Ks), 1 / len(self.Ks))
        G, beta = self.solve(d)
        while True:
            single = beta.astype(np.float32)
            q = (self.Ks.reshape(-1, len(beta)) @ single).reshape(len(d), -1) @ beta
            gap = (q.max() - d @ q) / 2 / G
            if gap <= GAP or time.perf_counter() > deadline:
                return G, gap
            d, G, beta = self.descend(d, G, beta, q)


def main(name, C, limit):
    X, y, _, _ = problem(name, 2700)
    kernels = [mtritc.kernels.RBF(gamma, columns) for gamma, columns in bank(X.shape[1])]
    plain, _ = timed(lambda: svm.SVR(C=C).fit(X, y))
    print(f"{name}, C={C:g}: one libsvm fit takes {plain:.3f} s")
    for tol in (1e-3, GAP):  # its default, and the baseline's
        model = mtritc.MultipleKernelSVR(kernels, C=C, tol=tol)
        ours, _ = timed(lambda model=model: model.fit(X, y))
        beta, vectors = model.dual_coef_[0], model.support_vectors_
        G = y[model.support_] @ beta - EPSILON * np.abs(beta).sum()
        G -= beta @ model.kernel_(vectors) @ beta / 2
        print(
            f"mtritc, tol={tol:g}: {ours:.2f} s = {ours / plain:.1f} libsvm fits, "
            f"{model.n_iter_} solves, objective {G:.2f}, gap {model.duality_gap_:.1e}",
            flush=True,
        )
    start = time.perf_counter()
    baseline = SimpleMKL(X, y, C)
    G, gap = baseline.run(start + limit)
    seconds = time.perf_counter() - start
    print(
        f"SimpleMKL{'' if gap <= GAP else ', stopped'}: {seconds:.1f} s = {seconds / ours:.0f}x, "
        f"{baseline.solves} solves, objective {G:.2f}, gap {gap:.1e}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--C", type=float, default=1)
    parser.add_argument("--limit", type=float, default=100, help="seconds for SimpleMKL")
    main(**vars(parser.parse_args()))
