"""AutoMTR on Dask's collections, with and without a cluster."""

import _thread
import os
import subprocess
import sys
import time
from functools import partial

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mtritc
from mtritc._auto import constants
from mtritc._dask.workers import cluster_map
from mtritc._util.progress import Progress
from scale_cluster import local_cluster

auto = partial(mtritc.AutoMTR, effort="quick", max_iter=8)


def table(rows):
    """With labels, dates and missing cells. The last label is only in the last rows."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(-1, 1, (rows, 2)), columns=["a", "b"])
    X["site"] = np.where(
        np.arange(rows) > 0.9 * rows, "west", random.choice(["north", "east"], rows)
    )
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 400, rows), "D")
    u = np.sin(30 * X.a) * np.sin(20 * X.b) + 2 * (X.site == "west")
    Y = pd.DataFrame({"u": u, "v": u + (X.day.dt.day_of_week > 4)})
    return X.assign(b=X.b.mask(random.random(rows) < 0.02)), Y + 0.1 * random.normal(size=Y.shape)


X, Y = table(150)


@pytest.fixture(scope="module")
def model():
    return auto().fit(X, Y)


def test_a_dataframe_gives_the_model_of_its_rows(model):
    lazy = dd.from_pandas(X.join(Y).assign(w=1.0), npartitions=4)
    fitted = auto().fit(lazy[list(X)], lazy[list(Y)], lazy["w"])
    assert_allclose(fitted.predict(X), model.predict(X))
    assert fitted.score(lazy[list(X)], lazy[list(Y)]) == pytest.approx(model.score(X, Y))


def test_predictions_are_lazy_and_keep_the_index(model):
    def unreadable(block):
        raise OSError("computed")

    rows = X.set_axis(X.index * 3)
    lazy = dd.from_pandas(rows, npartitions=3)
    broken = model.predict_interval(lazy.map_partitions(unreadable, meta=lazy))
    with pytest.raises(OSError, match="computed"):
        broken[0].compute()
    found = [model.predict(lazy), *model.predict(lazy, True), *model.predict_interval(lazy, 0.8)]
    expected = [model.predict(X), *model.predict(X, True), *model.predict_interval(X, 0.8)]
    for frame, values in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(frame.compute(), pd.DataFrame(values, rows.index, list(Y)))
    assert_array_equal(model.in_domain(lazy).compute(), model.in_domain(X))
    with pytest.raises(ValueError, match="coverage"):
        model.predict_interval(lazy, 90)


def test_arrays_and_one_target():
    A, y = X[["a", "b"]].to_numpy(), Y["u"].to_numpy()
    lazy = da.from_array(A, (40, 1))
    fitted = auto().fit(lazy, da.from_array(y, 70))
    low, high = da.compute(*fitted.predict_interval(lazy))
    assert_allclose([low, high], auto().fit(A, y).predict_interval(A))


@pytest.mark.parametrize("kind", ["array", "frame"])
def test_more_rows_than_the_client_can_hold_are_refused_before_they_are_read(kind):
    made = []

    def partition(number):
        made.append(number)
        return pd.DataFrame(np.zeros((200_000, 3)), columns=list("abc"))

    frame = dd.from_map(partition, range(20_000), meta=partition(-1))
    rows = da.zeros((4 * 10**9, 3), chunks=(10**7, 3)) if kind == "array" else frame
    with pytest.raises(MemoryError, match=r"allows [\d,]+ rows"):
        auto().fit(rows, rows)
    assert len(made) < 10


@pytest.fixture
def client():
    with local_cluster(2 * 10**9) as client:
        yield client


@pytest.mark.slow
def test_the_workers_give_the_same_model_even_if_one_is_killed(client, monkeypatch):
    limits = {"WHOLE_ROWS": 3000, "RACED_ROWS": {"quick": 2600}, "MEDIUM_ROWS": 2500}
    for name, value in limits.items():
        monkeypatch.setattr(constants, name, value)
        client.run(exec, f"from mtritc._auto import constants; constants.{name} = {value}", {})
    rows, targets = table(4000)
    expected = auto().fit(rows, targets).predict(X)
    before, start = set(client.run(os.getpid).values()), Progress.__call__

    def kill_once(progress, steps):
        if psutil.pid_exists(min(before)) and not killed:
            killed.append(psutil.Process(min(before)).kill())
        start(progress, steps)

    killed = []
    monkeypatch.setattr(Progress, "__call__", kill_once)
    fitted = auto().fit(*(dd.from_pandas(A, npartitions=3) for A in (rows, targets)))
    assert killed
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    assert_allclose(fitted.predict(X), expected, atol=1e-6)


@pytest.mark.slow
@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_withdraws_the_tasks(client):
    def consume():
        for _ in cluster_map()(time.sleep, [0.3] * 500, 10):
            _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt):
        consume()
    while client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)):
        time.sleep(0.1)
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) < 20


@pytest.mark.slow
def test_the_command_line_fits_its_default_model_on_a_cluster(client, tmp_path):
    rows = X.join(Y).assign(batch=np.arange(len(X)) // 3, line=np.arange(len(X)) % 3)
    dd.from_pandas(rows, npartitions=3).to_parquet(tmp_path / "table")
    program = [sys.executable, "-c", "from mtritc.cli import main; main()", "fit", "table"]
    options = [
        "-t",
        "u,v",
        "--group",
        "batch",
        "--categories",
        "line",
        "--effort",
        "quick",
        "-o",
        "m",
        "--scheduler",
    ]
    command = [*program, *options, client.scheduler.address]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "Saved AutoMTR" in done.stdout, done.stderr
    features = X.assign(line=rows["line"].astype("category"))
    expected = mtritc.AutoMTR(effort="quick").fit(features, Y, groups=rows["batch"])
    assert_allclose(mtritc.load(tmp_path / "m").predict(features), expected.predict(features))
