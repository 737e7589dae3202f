"""Fits on a Dask cluster of this machine: python bench/scale_cluster.py [landmarks] [auto]"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import dask.array as da
import numpy as np
import psutil
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_limits

from mtritc import MTRITC, AutoMTR
from scale import generated, rmse
from timing import _status, duration, header, measure, once, row

ROWS, FEATURES, PARTITION, LIMIT = 1_250_000, 64, 25_000, 600_000_000


@contextmanager
def local_cluster(memory_limit: int, count: int = 2) -> Iterator[Client]:
    """A client of worker processes with one thread each, on loopback."""
    workers = {"n_workers": count, "threads_per_worker": 1, "memory_limit": memory_limit}
    with (
        LocalCluster(host="127.0.0.1", dashboard_address=None, **workers) as cluster,
        Client(cluster) as client,
    ):
        yield client


def landmarks() -> None:
    """MTRITC, on more data than a worker can hold."""
    X = da.random.default_rng(0).random((ROWS, FEATURES), chunks=(PARTITION, -1))
    Y = da.sin(3 * X[:, :4] + X[:, 4:8])
    new = np.random.default_rng(1).random((1000, FEATURES))
    model = MTRITC(lambda3=0, solver="nystrom", n_landmarks=200)
    print(f"{(X.nbytes + Y.nbytes) / 1e9:.2f} GB of data, and {LIMIT / 1e9:.2f} GB for a worker")

    header("where", "time", "peak memory of a worker", "workers replaced", "largest difference")
    with local_cluster(LIMIT) as client:
        model.fit(X[: 2 * PARTITION], Y[: 2 * PARTITION])  # the workers import the package
        results, delay = {}, None
        for label in ("two workers", "two workers, one killed"):
            workers = set(client.run(os.getpid).values())
            if delay:
                threading.Timer(delay, psutil.Process(min(workers)).kill).start()
            found = measure(lambda: model.fit(X, Y), budget=0.01)
            replaced = len(workers - set(client.run(os.getpid).values()))
            peak = f"{max(client.run(_status, 'VmHWM').values()) / 1e3:.2f} GB"
            results[label] = (duration(found.seconds), peak, replaced), model.predict(new)
            delay = 0.7 * found.seconds  # in the pass that sums H

    rows, targets = da.compute(X, Y)
    found = measure(lambda: model.fit(rows, targets), budget=0.01)
    row("one process, rows in memory", duration(found.seconds), "", "", "")
    for label, (cells, predicted) in results.items():
        row(label, *cells, f"{np.abs(predicted - model.predict(new)).max():.1e}")


def auto(rows: int = 400_000) -> None:
    """AutoMTR at quick effort. Each process has one thread, the client too."""
    (X, Y), test = generated(rows, 1), generated(20_000, 2)
    lazy, model = [da.from_array(A, (50_000, -1)) for A in (X, Y)], AutoMTR(effort="quick")
    found = once(model.fit, X, Y)
    expected, seconds = model.predict(test[0]), found.seconds
    header("where", "time", "workers replaced", "held-out RMSE", "largest difference")
    row("in memory, on two threads", duration(seconds), "", f"{rmse(model, *test):.4f}", "")
    for label, count in (("one worker", 1), ("two workers", 2), ("two workers, one killed", 2)):
        with local_cluster(4 * 10**9, count) as client, threadpool_limits(1):
            client.run(lambda: AutoMTR())  # the workers import the package
            workers = set(client.run(os.getpid).values())
            if "killed" in label:
                threading.Timer(0.7 * seconds, psutil.Process(min(workers)).kill).start()
            found = once(model.fit, *lazy)
            replaced = len(workers - set(client.run(os.getpid).values()))
        difference = f"{np.abs(model.predict(test[0]) - expected).max():.1e}"
        row(label, duration(found.seconds), replaced, f"{rmse(model, *test):.4f}", difference)


if __name__ == "__main__":
    cases = {case.__name__: case for case in (landmarks, auto)}
    for name in sys.argv[1:] or cases:
        cases[name]()
