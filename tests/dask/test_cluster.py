"""A real cluster, whose workers are processes of their own, on loopback."""

import os
import subprocess
import sys

import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose

import mtritc
from mtritc import MKRR, MTRITC
from mtritc.cli import _cluster
from mtritc.cli.tables.roles import Roles
from oracles import smooth_problem
from scale_cluster import local_cluster

X, Y, NEW = smooth_problem(2400, 4, 3)
LIMIT = 600_000_000


@pytest.fixture(scope="module")
def client():
    with local_cluster(LIMIT) as client:
        yield client


def fitted(X, Y, **settings):
    return MTRITC(lambda3=0, lambda4=0.2, solver="nystrom", **{"n_landmarks": 150} | settings).fit(
        X, Y
    )


@pytest.mark.slow
def test_data_larger_than_a_workers_memory_fits(client):
    rows = da.random.default_rng(0).random((600_000, 128), chunks=(10_000, -1))
    assert rows.nbytes > LIMIT
    workers = client.run(os.getpid)
    model = fitted(
        rows,
        2 * rows[:, :2],
        kernel=mtritc.kernels.Linear(features=[0, 1]),
        n_landmarks=10,
        lambda1=1.0,
    )
    assert client.run(os.getpid) == workers  # none was restarted
    # The target graph shrinks the fit a little.
    assert_allclose(model.predict(np.full((1, 128), 0.75)), [[1.5, 1.5]], atol=0.06)


@pytest.mark.slow
def test_evaluate_runs_on_the_workers(client):
    models, data = {"MKRR": MKRR(), "MTRITC": MTRITC()}, (X[:200], Y[:200])
    with joblib.parallel_config(backend="dask"):
        before = client.run(lambda dask_worker: dask_worker.state.executed_count)
        spread = mtritc.evaluate(models, data, cv=3, verbose=False)
        assert client.run(lambda dask_worker: dask_worker.state.executed_count) != before
    assert_allclose(spread.rrmse, mtritc.evaluate(models, data, cv=3, verbose=False).rrmse, 1e-3)


@pytest.mark.slow
def test_the_command_line_fits_a_folder_of_parquet_files(client, tmp_path):
    table = pd.DataFrame(np.hstack([X, Y]), columns=list("abcdxyz")).assign(site="s")
    dd.from_pandas(table[:90], npartitions=3).to_parquet(tmp_path / "table")

    program = [sys.executable, "-c", "from mtritc.cli import main; main()", "fit", "table"]
    options = ["-t", "x,y,z", "--id", "site", "-o", "m.model", "--model", "mkrr"]
    command = [*program, *options, "--scheduler", client.scheduler.address]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "Saved MKRR, an approximation on 90 landmarks" in done.stdout, done.stderr
    predicted = mtritc.load(tmp_path / "m.model").predict(table[list("abcd")][90:])
    assert mtritc.metrics.arrmse(Y[90:], predicted) < 0.7


@pytest.mark.parametrize(
    ("roles", "model", "message"),
    [
        (Roles(["x"]), "mtritc", "must be numbers, unlike 'site'"),
        (Roles(["site"]), "auto", "targets must be numbers, unlike 'site'"),
        (Roles(["x"], ids=["site"]), "mtritc", "needs two or more"),
        (Roles(["x"], group="site"), "mtritc", "--group is for the model auto"),
        (Roles(["x"], weights="site"), "mtritc", "--weights is for the model auto"),
        (Roles(["x"]), "svr", "SVR needs all the rows in memory"),
    ],
)
def test_the_command_line_names_what_it_cannot_fit(client, tmp_path, roles, model, message):
    pd.DataFrame({"a": [1.0], "x": [2.0], "site": ["s"]}).to_parquet(tmp_path / "0.parquet")
    with pytest.raises(ValueError, match=message):
        _cluster.run(client.scheduler.address, tmp_path, roles, model, 0, "normal", tmp_path / "m")


@pytest.mark.slow
def test_the_result_is_that_of_one_process_even_if_a_worker_is_killed(client, tmp_path):
    expected = fitted(X, Y).predict(NEW)
    rows, targets = da.from_array(X, (200, 4)), da.from_array(Y, (200, 3))
    assert_allclose(
        fitted(rows, targets).predict(da.from_array(NEW)).compute(), expected, atol=1e-6
    )

    reads = tmp_path / "reads"

    def die_in_the_third_pass(block, block_id=None):
        if block_id[0] == 8:
            with reads.open("a") as log:
                log.write("x")
            if reads.read_text() == "xxx":
                psutil.Process().kill()
        return block

    model = fitted(rows.map_blocks(die_in_the_third_pass, meta=X[:0]), targets)
    assert reads.read_text() == "xxxx"  # the pass that sums H read it again
    assert_allclose(model.predict(NEW), expected, atol=1e-6)
