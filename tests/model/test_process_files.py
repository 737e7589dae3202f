"""The files of AutoMTR and GaussianProcess."""

import json
import tracemalloc
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mtritc
from file_layout import array_at, leaves, pack, unpack
from mtritc import kernels
from mtritc._auto import constants
from mtritc._gp import detail, large, plain
from mtritc._model.gp.regions import Regions

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(120, 3)), columns=["a", "b", "c"])
Y = pd.DataFrame({"u": np.sin(2 * X.a + X.b), "v": np.maximum(100 * X.a * X.b, 0)})
Y += RNG.normal(0, 0.05, Y.shape) * [1, 0]
CURVES = np.sin(np.outer(X.a, np.linspace(0, 2, 70))) + RNG.normal(0, 0.01, (120, 70))
MIXED = X.assign(
    b=X.b.mask(X.c > 1.5),
    site=RNG.choice(list("pqrs"), 120),
    wet=RNG.choice(["no", "yes"], 120),
    day=pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(0, 20_000, 120), "h"),
)
TWICE = np.tile(np.arange(40), 2)
SMALL_REGIONS = {
    constants: {
        "WHOLE_ROWS": 110,
        "RACED_ROWS": {"quick": 100},
        "SMALL_ROWS": 50,
        "MEDIUM_ROWS": 50,
        "EXACT_VARIANCE_ROWS": 50,
        "VARIANCE_REGION_ROWS": 40,
    },
    plain: {"_FACTORED_ROWS": 80, "_REGION_ROWS": 60, "EXACT_ROWS": 100},
    large: {"_LANDMARKS": 5},
    detail: {"_LEAST_REGION": 70, "_MOST_REGION": 70},
}

auto = partial(mtritc.AutoMTR, effort="quick", max_iter=5)
process = partial(mtritc.GaussianProcess, max_iter=5)
CASES = {
    "auto mixed": (
        auto(effort="normal", max_iter=20),
        MIXED,
        Y + MIXED[["site"]].eq("p").to_numpy(),
    ),
    "auto groups": (auto(), X, Y.mask(Y > 150), RNG.uniform(1, 2, 120), np.arange(120) // 4),
    "auto curves": (auto(), X, CURVES),
    "auto repeats": (auto(), X.iloc[TWICE], RNG.normal(size=40)[TWICE]),
    "auto labels only": (auto(), MIXED[["site"]], Y),
    "auto constant": (auto(), X, np.ones(120)),
    "auto regions": (auto(), X, Y),
    "process": (process(kernels.Matern() + kernels.Linear()), X, Y.mask(Y > 150)),
    "process vector": (process(), X, Y.u, RNG.uniform(1, 2, 120)),
    "process curves": (process(), X, CURVES),
    "process regions": (process(), X, Y),
}


@cache
def fitted(name):
    """The model, and some rows: training rows, and others with what its table allows."""
    model, rows, *rest = CASES[name]
    with pytest.MonkeyPatch.context() as patch:
        for module, values in SMALL_REGIONS.items() if "regions" in name else ():
            for constant, value in values.items():
                patch.setattr(module, constant, value)
        model.fit(rows, *rest)
    odd = {"a": np.linspace(-5, 5, 6), "site": [*"pqrsp", "new"]}
    if "auto" in name:
        odd["c"] = [0, 1, np.nan, 0, 1, 2]
    return model, pd.concat([rows[:4], rows[:6].assign(**{c: odd[c] for c in odd if c in rows})])


def answers(model, rows, name):
    found = [
        model.predict(rows),
        *model.predict(rows, return_std=True),
        model.predict_gradient(rows),
    ]
    if "process" in name:
        return [*found, model.predict(rows, return_cov=True)[1], model.sample_y(rows, 3)]
    joint = model.predict_interval(rows, 0.7, joint=True)
    return [*found, *model.predict_interval(rows, 0.8), *joint, model.in_domain(rows)]


def saved(name, path):
    mtritc.save(fitted(name)[0], path)
    return unpack(path.read_bytes())


@pytest.mark.parametrize("name", CASES)
def test_a_loaded_model_gives_the_same_bits_and_saves_the_same_bytes(name, tmp_path):
    model, rows = fitted(name)
    mtritc.save(model, tmp_path / "m")
    loaded = mtritc.load(tmp_path / "m")
    for found, expected in zip(
        answers(loaded, rows, name), answers(model, rows, name), strict=True
    ):
        assert_array_equal(found, expected, strict=True)
    mtritc.save(loaded, tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "m").read_bytes()


def test_the_cases_reach_the_optional_parts(tmp_path):
    forms = {name: saved(name, tmp_path / "m")[0]["form"] for name in CASES}
    assert forms["auto repeats"]["repeats"]
    assert forms["auto curves"]["processes"]["directions"]
    assert forms["process curves"]["directions"]
    assert all(
        word in json.dumps(forms["auto mixed"]) for word in ("warp", "dense", "hamming", "sin year")
    )
    assert "matches" in json.dumps(forms["auto groups"])
    assert fitted("auto regions")[0].solver_ == "regions"
    assert (
        len(forms["process regions"]["members"][0]["processes"][0]["variance_regions"]["rows"]) > 1
    )


def spoiled(value):
    """What might stand in a field's place."""
    nearly = [value[1:], value + value] if isinstance(value, list) else []
    nearly += [value - 1, value + 1, value + 8] if type(value) is int else []
    return [None, -1, 0, 10**30, "__class__", [], {}, *nearly * 3]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["auto mixed", "auto repeats", "auto regions", "process curves"])
def test_a_wrong_field_under_a_right_checksum_is_a_value_error_or_harmless(name, tmp_path, rng):
    document, arrays = saved(name, tmp_path / "m")
    (model, rows), places, refusals = fitted(name), list(leaves(document["form"])), 0
    for place in rng.choice(len(places), 80):
        node, key = places[place]
        right, choices = node[key], spoiled(node[key])
        node[key] = choices[rng.integers(len(choices))]
        (tmp_path / "m").write_bytes(pack(document, arrays))
        node[key] = right
        try:
            found = answers(mtritc.load(tmp_path / "m"), rows, name)
        except ValueError as error:
            refusals += "does not hold a valid model" in str(error)
        else:
            assert found[0].size == model.predict(rows).size
    assert refusals > 40


@pytest.mark.parametrize("name", ["auto repeats", "auto curves", "process regions"])
def test_an_array_of_another_shape_is_refused_when_the_file_is_opened(name, tmp_path):
    document, arrays = saved(name, tmp_path / "m")
    shapes = {
        key: node[key]["shape"] for node, key in leaves(document["form"]) if is_array(node[key])
    }
    any_length = {"scores", "rows", "columns", "rarely_blank", *range(99)}
    for key, shape in shapes.items():
        for axis, right in enumerate(shape):
            fixed = right > 0 and (axis > 0 or key not in any_length)
            for wrong in [10**9] + [right - 1] * fixed:
                shape[axis] = wrong
                (tmp_path / "m").write_bytes(pack(document, arrays))
                with pytest.raises(ValueError, match="does not hold a valid model"):
                    mtritc.load(tmp_path / "m")
            shape[axis] = right


def is_array(value):
    return isinstance(value, dict) and "dtype" in value


def test_a_region_that_is_too_large_to_factor_is_refused_at_once(tmp_path):
    saved("process vector", tmp_path / "m")
    model = mtritc.load(tmp_path / "m")
    (member,) = model.form.members
    huge = replace(member.processes[0], variance_regions=Regions.whole(np.zeros(10**5, np.intp)))
    model.form = replace(model.form, members=(replace(member, processes=(huge,)),))
    mtritc.save(model, tmp_path / "m")
    tracemalloc.start()
    with pytest.raises(ValueError, match="its regions do not fit"):
        mtritc.load(tmp_path / "m")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


def documented_map(feature_map, Z, array):
    for layer in feature_map["layers"]:
        P = array(layer["parameters"])
        if layer["type"] == "dense":
            u = Z[:, layer["first"] :][:, : len(P) - 1] @ P[:-1] + P[-1]
            added = (u + np.sqrt(u**2 + 1)) / 2 if layer["rectified"] else u
        else:
            z, knots = Z[:, layer["first"] :][:, : P.shape[1]], array(layer["knots"])
            widths = np.where(np.diff(knots, axis=0) > 0, np.diff(knots, axis=0), np.inf)
            ramps = np.clip((z[:, None] - knots[:-1]) / widths, 0, 1)
            beyond = (z - z.clip(knots[0], knots[-1])) / np.maximum(knots[-1] - knots[0], 1e-300)
            added = (P * (ramps - array(layer["means"]))).sum(axis=1) + P.sum(axis=0) * beyond
        Z = np.hstack([Z, added])
    return Z


def documented_factor(factor, A, B):
    scales = np.array(factor["scales"] or 1.0)
    a, b = A[:, None, factor["features"]], B[:, factor["features"]]
    cells = {
        "dot": a * b * scales**2,
        "squared_euclidean": ((a - b) * scales) ** 2,
        "manhattan": abs((a - b) * scales),
        "hamming": (a != b) * scales,
        "matches": (a == b) * scales,
    }
    u = factor["gamma"] * cells[factor["metric"]].sum(axis=2)
    r = np.sqrt({"matern12": 2, "matern32": 6, "matern52": 10}.get(factor["profile"], 0) * abs(u))
    return {
        "identity": lambda: u,
        "polynomial": lambda: (u + factor["coef0"]) ** factor["degree"],
        "exponential": lambda: np.exp(-u),
        "matern12": lambda: np.exp(-r),
        "matern32": lambda: (1 + r) * np.exp(-r),
        "matern52": lambda: (1 + r + r**2 / 3) * np.exp(-r),
    }[factor["profile"]]()


def documented_mean(process, rows, array):
    detail = documented_mean(process["detail"], rows, array) if "detail" in process else 0
    prior, regions = process.get("prior", process), process["regions"]
    Z, centers = (
        documented_map(prior["feature_map"], A, array) for A in (rows, array(process["rows"]))
    )
    K = sum(
        term["weight"]
        * np.prod([documented_factor(f, Z, centers) for f in term["factors"]], axis=0)
        for term in prior["kernel"]
    )
    shares = [np.ones((len(Z), 1))]
    for node, cut in enumerate(array(regions["cuts"])):
        second = np.clip(Z[:, regions["features"]] @ cut[:-1] + cut[-1], 0, 1)[:, None]
        shares += [shares[node] * (1 - second), shares[node] * second]
    parts = zip(shares[len(shares) // 2 :], regions["rows"], process["coefficients"], strict=True)
    return detail + sum(share * (K[:, array(own)] @ array(coef)) for share, own, coef in parts)


@pytest.mark.parametrize("name", ["auto mixed", "auto groups", "auto regions"])
def test_the_documented_format_predicts_from_the_members_rows(name, tmp_path):
    (document, arrays), (model, table) = saved(name, tmp_path / "m"), fitted(name)
    array, form = partial(array_at, arrays), document["form"]["processes"]
    rows = model.form_.inputs.apply(model.form_.inputs.schema.read(table))
    latent = np.zeros((len(rows), 2))
    for member in form["members"]:
        mean = np.mean([documented_mean(p, rows, array) for p in member["processes"]], axis=0)
        latent[:, array(member["columns"])] += array(member["shares"]) * mean
    found = array(form["outputs"]["mean"]) + array(form["outputs"]["scale"]) * latent
    bounded = found.clip(*array(document["form"]["bounds"]))
    assert_allclose(bounded, model.predict(table), rtol=1e-6, atol=1e-6)
