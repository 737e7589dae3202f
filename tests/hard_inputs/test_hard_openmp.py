"""Beside scikit-learn's OpenMP. A wheel brings a second copy of it, so each wheel runs this too."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import {first}, {second}
import multiprocessing, sys
import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from threadpoolctl import threadpool_info, threadpool_limits
from mtritc import MKRR
from mtritc._core import core

X = np.random.default_rng(0).normal(size=(1000, 3))
y = np.sin(X).sum(axis=1)
expected = KernelRidge(kernel="rbf", gamma=0.3).fit(X, y).predict(X)

def ours():
    found = MKRR(alpha=1.0, gamma=0.3, standardize=False).fit(X, y).predict(X)
    np.testing.assert_allclose(found, expected, atol=3e-3)

for threads in (2, 1, 3):
    with threadpool_limits(threads, "openmp"):
        pools = [pool for pool in threadpool_info() if pool["user_api"] == "openmp"]
        assert all(pool["num_threads"] == threads for pool in pools)
        assert core.thread_count() == (threads if core.has_openmp else 1)
        ours()
        assert HistGradientBoostingRegressor(max_iter=20).fit(X, y).score(X, y) > 0.8

if sys.platform == "linux":
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply_async(ours).get(60)
"""
LIBRARIES = ["mtritc._core", "sklearn.ensemble"]


@pytest.mark.parametrize(("first", "second"), [LIBRARIES, LIBRARIES[::-1]])
def test_both_fit_on_threads_obey_limits_and_ours_survives_a_fork(first, second):
    program, environment = PROGRAM.format(first=first, second=second), dict(os.environ)
    environment["OMP_NUM_THREADS"] = "2"
    run = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
