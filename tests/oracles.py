"""Dense answers that share no code with the compiled solver."""

import numpy as np

from mtritc import reference


def smooth_problem(rows=120, features=4, targets=3, noise=0.2, seed=0, held_out=40):
    """X, Y and X_test, with targets that mix a few smooth functions."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows + held_out, features))
    Y = np.sin(X @ rng.normal(size=(features, 3)) / 1.5) @ rng.normal(size=(3, targets))
    return X[:rows], (Y + noise * rng.normal(size=Y.shape))[:rows], X[rows:]


def dense_parts(model, X, Y):
    """K and P for an unstandardised MTRITC with a numeric gamma."""
    graphs = (model.lambda3, model.lambda4, model.n_neighbors, model.target_graph)
    return reference.rbf_kernel(X, X, model.gamma), reference.graph_penalty(
        X, np.nan_to_num(Y), *graphs
    )


def dense_predictions(X, Y, new, model, U, lambda1):
    """The A-step for this U, one direction at a time, by LAPACK."""
    K, P = dense_parts(model, X, Y)
    MK, eye = K + P @ K, np.eye(len(X))
    B = [np.linalg.solve(u @ u * MK + lambda1 * eye, Y @ u) for u in U.T]
    return reference.rbf_kernel(new, X, model.gamma) @ np.transpose(B) @ U.T


def dense_objective(model, K, Y, P):
    """Eq. (16), from the fitted attributes."""
    A, U = model.latent_coef_, model.structure_
    return reference.objective(K, Y, P, A, U, model.lambda1, model.lambda2)


class EigenProblem:
    """Eq. (16) in the basis that makes H diagonal, by LAPACK, where a round costs O(N Q²)."""

    def __init__(self, K, Y, P):
        values, vectors = np.linalg.eigh(K)
        keep = values > 1e-13 * values[-1]
        features = vectors[:, keep] * np.sqrt(values[keep])
        self.h, turn = np.linalg.eigh(features.T @ (features + P @ features))
        self.R, self.total = turn.T @ (features.T @ Y), np.sum(Y**2)

    def latent(self, U, lambda1):
        g, E = np.linalg.eigh(U.T @ U)
        return (self.R @ U @ E / (np.outer(self.h, g) + lambda1)) @ E.T

    def minimum(self, U, lambda1, lambda2, rounds=300, rebalance=True):
        """Where the alternation gets to from U. Without `rebalance`, it is the paper's."""
        best = self.total
        previous = np.inf
        for _ in range(rounds):
            Z = self.latent(U, lambda1)
            D = np.diag(1 / (2 * np.sqrt((U**2).sum(axis=0) + 1e-30)))
            U = np.linalg.solve(Z.T @ (self.h[:, None] * Z) + lambda2 * D, Z.T @ self.R).T
            if rebalance:
                left, s, right = np.linalg.svd(Z @ U.T, full_matrices=False)
                rank = min(U.shape[1], np.sum(s > 1e-9))
                t = np.cbrt(2 * lambda1 * s[:rank] ** 2 / lambda2)
                Z, U = left[:, :rank] * s[:rank] / t, right[:rank].T * t
            F = Z @ U.T
            value = self.total + np.sum(F * (self.h[:, None] * F - 2 * self.R))
            value += lambda1 * np.sum(Z**2) + lambda2 * np.linalg.norm(U, axis=0).sum()
            best = min(best, value)
            if previous - value < 1e-8 * abs(value):
                break
            previous = value
        return best

    def best_over_ranks(self, lambda1, lambda2, max_rank=None):
        """The lowest minimum from every starting rank, at a weak and a strong ridge."""
        found = []
        for ridge in (1e-4, 1.0):
            gains = self.R.T @ (self.R / (self.h[:, None] + ridge))
            directions = np.linalg.eigh(gains)[1][:, ::-1] * np.sqrt(lambda1 / ridge)
            ranks = range(1, (max_rank or len(gains)) + 1)
            found += [self.minimum(directions[:, :rank], lambda1, lambda2) for rank in ranks]
        return min(found)

    def best_from_random(self, lambda1, lambda2, starts=3):
        """The lowest minimum from random U, with and without rebalancing."""
        shape = (starts, self.R.shape[1], self.R.shape[1])
        return min(
            self.minimum(U, lambda1, lambda2, 60, rebalance)
            for U in np.random.default_rng(0).normal(size=shape)
            for rebalance in (False, True)
        )
