import os
import pickle
import struct
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

import mtritc
from file_layout import array_at, leaves, pack, unpack
from mtritc import kernels

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(40, 3)), columns=["a", "b", "é<c>"])
Y = pd.DataFrame({"u": np.sin(X.a) + X.b, "v": 100 * X.a * X.b, "w": X.a + 7})
MIXED = X.assign(kind=RNG.choice(["p", "q"], 40), b=X.b.mask(X.a > 1))
GRAM = np.exp(-np.square(X.to_numpy()[:, None] - X.to_numpy()).sum(axis=2))
COMPOSED = 2 * kernels.Matern(features=["a"]) * kernels.Linear() + kernels.Laplacian()

CASES = {
    "MTRITC": (mtritc.MTRITC(), X, Y),
    "composed": (mtritc.MTRITC(kernel=COMPOSED), X, Y),
    "float32 vector": (mtritc.MTRITC(), X.to_numpy(np.float32), Y.u.to_numpy()),
    "precomputed": (mtritc.MTRITC(kernel="precomputed"), GRAM, Y),
    "table": (mtritc.MKRR(kernel=kernels.Precomputed(GRAM)), np.arange(40.0)[:, None], Y),
    "MTRITCCV": (mtritc.MTRITCCV(lambda3s=[0], lambda4s=[0], gammas=[0.3], cv=2), X, Y),
    "PathSearchCV": (mtritc.PathSearchCV(mtritc.OKL(), {"alpha": [0.1, 1]}, cv=2), X, Y),
    "AutoMTR": (mtritc.AutoMTR(max_iter=3), MIXED, Y),
    "SVR": (mtritc.SVR(kernel="sigmoid"), X, Y.u),
    "no support vectors": (mtritc.SVR(epsilon=1e6), X, Y),
    "SVRCV": (mtritc.SVRCV(Cs=[1, 3], epsilons=[0.1], gammas=[0.3], cv=2), X, Y),
    **{
        name: (getattr(mtritc, name)(), X, Y)
        for name in ["MKRR", "OKL", "MMR", "MSLR", "MSVR", "RobustMTFL", "MultipleKernelSVR"]
    },
}

PREDICT_ALL = """
import pathlib, pickle, sys, mtritc
folder = pathlib.Path(sys.argv[1])
rows = pickle.loads((folder / "rows").read_bytes())
models = {name: mtritc.load(folder / name) for name in rows}
found = {name: models[name].predict(rows[name]) for name in rows}
found["intervals"] = models["AutoMTR"].predict_interval(rows["AutoMTR"], 0.8)
(folder / "found").write_bytes(pickle.dumps(found))
"""


@pytest.mark.slow
def test_every_estimator_predicts_the_same_bits_in_a_new_process(tmp_path):
    expected = {}
    for name, (model, features, targets) in CASES.items():
        mtritc.save(model.fit(features, targets), tmp_path / name)
        expected[name] = model.predict(features)
    expected["intervals"] = CASES["AutoMTR"][0].predict_interval(MIXED, 0.8)
    (tmp_path / "rows").write_bytes(pickle.dumps({name: case[1] for name, case in CASES.items()}))
    subprocess.run([sys.executable, "-c", PREDICT_ALL, tmp_path], check=True)
    found = pickle.loads((tmp_path / "found").read_bytes())
    for name, values in expected.items():
        assert_array_equal(found[name], values, err_msg=name, strict=True)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The bytes of a model file, and a function that loads other bytes."""
    path = tmp_path_factory.mktemp("saved") / "m.model"
    mtritc.save(mtritc.MTRITC().fit(X, Y), path)

    def load(content):
        path.write_bytes(content)
        return mtritc.load(path)

    return path.read_bytes(), load


def test_the_documented_format_predicts_without_this_library(saved):
    document, arrays = unpack(saved[0])
    array = partial(array_at, arrays)
    form = document["form"]
    (component,) = form["components"]
    (term,) = component["kernel"]
    rows = (X[document["features"]].to_numpy() - array(form["inputs"]["mean"])) / array(
        form["inputs"]["scale"]
    )
    distances = np.square(rows[:, None] - array(component["centers"])).sum(axis=2)
    K = term["weight"] * np.exp(-term["factors"][0]["gamma"] * distances)
    fit = K @ array(component["coefficients"]) @ array(component["structure"]).T
    fit = fit * array(form["outputs"]["scale"]) + array(form["outputs"]["mean"])
    np.testing.assert_allclose(fit, mtritc.MTRITC().fit(X, Y).predict(X), rtol=1e-9, atol=1e-9)


@settings(max_examples=150)
@given(st.data())
def test_a_file_that_is_cut_or_altered_anywhere_is_refused(saved, data):
    content, load = saved
    place = data.draw(st.integers(1, 40) | st.integers(1, len(content) - 1))
    with pytest.raises(ValueError, match="is cut short"):
        load(content[:place])
    altered = bytearray(content)
    altered[place] ^= data.draw(st.integers(1, 255))
    cause = "not an mtritc" if place < 8 else "altered|cut short" if place < 32 else "altered"
    with pytest.raises(ValueError, match=cause):
        load(altered)


def test_other_kinds_and_newer_formats_are_named(saved):
    content, load = saved
    for other in [b"", b"a,b\n1,2\n", pickle.dumps(Ridge())]:
        with pytest.raises(ValueError, match="not an mtritc model file"):
            load(other)
    with pytest.raises(ValueError, match="has been altered"):
        load(content + b"\n")
    with pytest.raises(ValueError, match="format 3, which is newer"):
        load(pack(*unpack(content), version=3))
    with pytest.raises(ValueError, match="does not hold a valid model"):
        load(pack(b"[" * 100_000, b""))


@pytest.mark.parametrize("shape", [[10**9, 3], [0, 10**9], [2**62, 2**62], [2000, 2000], [-1, 3]])
def test_absurd_sizes_are_refused_before_anything_is_allocated(saved, shape):
    content, load = saved
    document, arrays = unpack(content)
    document["form"]["components"][0]["coefficients"]["shape"] = shape
    tracemalloc.start()
    with pytest.raises(ValueError, match="cannot fit in it"):
        load(pack(document, arrays))
    with pytest.raises(ValueError, match="cut short"):
        load(content[:24] + struct.pack("<Q", 10**9) + content[32:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6


@settings(max_examples=150)
@given(st.data())
def test_a_wrong_field_under_a_right_checksum_is_refused_or_harmless(saved, data):
    content, load = saved
    document, arrays = unpack(content)
    node, key = data.draw(st.sampled_from(list(leaves(document["form"]))))
    node[key] = data.draw(st.sampled_from([None, -1, 0, 1, 10**30, "__class__", [], {}, [[0]]]))
    try:
        model = load(pack(document, arrays))
    except ValueError as error:
        refusal = str(error)
    else:
        refusal = None
        with np.errstate(all="ignore"):
            assert model.form.components[0](np.zeros((2, 3))).size == 6
    assert refusal is None or "does not hold a valid model" in refusal


def test_a_loaded_model_checks_columns_and_saves_again(saved, tmp_path):
    content, load = saved
    model = load(content)
    assert (model.target_names_, model.about["estimator"]) == (["u", "v", "w"], "MTRITC")
    with pytest.raises(ValueError, match="out of place: 'b', 'a'"):
        model.predict(X[["b", "a", "é<c>"]])
    with pytest.raises(ValueError, match="Only AutoMTR has intervals"):
        model.predict_interval(X)
    mtritc.save(model, tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == content


def test_equal_arrays_are_stored_once_and_nearly_equal_ones_twice(saved, tmp_path):
    model = saved[1](saved[0])
    (part,) = model.form.components
    coef = part.coef.copy(order="K")
    coef[-1, -1] += 1
    twin = replace(part, centers=part.centers.copy(order="K"), coef=coef)
    model.form = replace(model.form, components=(part, twin))
    mtritc.save(model, tmp_path / "m")
    one, other = unpack((tmp_path / "m").read_bytes())[0]["form"]["components"]
    assert one["centers"] == other["centers"]
    assert_array_equal(mtritc.load(tmp_path / "m").predict(X), model.predict(X))


def test_what_cannot_be_saved_is_refused(tmp_path):
    with pytest.raises(ValueError, match="kernel is a Python function"):
        mtritc.save(mtritc.MTRITC(kernel=lambda A, B: A @ B.T).fit(X, Y), tmp_path / "m")
    with pytest.raises(NotFittedError):
        mtritc.save(mtritc.MTRITC(), tmp_path / "m")
    with pytest.raises(TypeError, match="not Ridge"):
        mtritc.save(Ridge().fit(X, Y), tmp_path / "m")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("failure", [OSError("disk full"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    (tmp_path / "m").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        mtritc.save(mtritc.MTRITC().fit(X, Y), tmp_path / "m")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"m": b"old"}


@pytest.mark.skipif(os.name != "posix", reason="links and modes")
def test_saving_over_a_private_file_through_a_link_keeps_both(tmp_path):
    (tmp_path / "m").touch(0o600)
    (tmp_path / "link").symlink_to("m")
    mtritc.save(mtritc.MTRITC().fit(X, Y), tmp_path / "link")
    assert mtritc.load(tmp_path / "m").n_features_in_ == 3
    assert (tmp_path / "m").stat().st_mode & 0o777 == 0o600
