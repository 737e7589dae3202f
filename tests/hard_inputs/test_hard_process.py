"""Size, memory, Python threads and signals."""

import _thread
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from estimators import each
from mtritc import MTRITC
from mtritc._solve import path
from oracles import smooth_problem

X, Y, NEW = smooth_problem(400, 3, 3)


def fit_and_predict(model):
    return clone(model).fit(X, Y).predict(NEW)


@each()
def test_runs_change_no_bit_and_python_threads_change_no_answer(model):
    expected = fit_and_predict(model)
    assert_array_equal(fit_and_predict(model), expected)
    with threadpool_limits(1), ThreadPoolExecutor(2) as pool:
        limited = threadpool_limits.wrap(1, "openmp")(fit_and_predict)
        for other in pool.map(limited, [model] * 2):
            assert_allclose(other, expected, atol=5e-3)


@pytest.mark.usefixtures("ctrl_c")
@pytest.mark.parametrize(("solver", "width"), [("direct", 3), ("lanczos", 3), ("lanczos", 100)])
def test_ctrl_c_stops_a_long_fit_inside_the_core(solver, width):
    rows, targets, _ = smooth_problem(9000, 20, width)
    model = MTRITC(1e-6, solver=solver)
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt) as stop:
        model.fit(rows, targets)
    assert "fit_path" in str(stop.traceback[-1].statement)
    assert_array_equal(model.set_params(lambda1=9).fit(X, Y).predict(NEW), fit_and_predict(model))


def test_with_little_memory_auto_recomputes_the_kernel_and_direct_refuses(monkeypatch):
    rows, targets, new = smooth_problem(2000, 3, 2)
    expected = MTRITC().fit(rows, targets).predict(new)
    monkeypatch.setattr(path, "available_bytes", lambda: 11e6)
    assert_allclose(MTRITC().fit(rows, targets).predict(new), expected, atol=1e-3)
    with pytest.raises(MemoryError, match=r"solver='direct' needs 0\.10 GB"):
        MTRITC(solver="direct").fit(rows, targets)


def test_predicting_many_rows_takes_memory_for_a_batch_only():
    rows, targets, _ = smooth_problem(50, 100, 1)
    model, many = MTRITC(1.0).fit(rows, targets), np.zeros((200_000, 100), np.float32)
    tracemalloc.start()
    predicted = model.predict(many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < many.nbytes / 2
    assert_array_equal(predicted[-1:], model.predict(many[:1]))
