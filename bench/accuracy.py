"""AutoMTR's error, coverage and time on the suite and the paper's sets, beside its peers.

    python bench/accuracy.py [--released FOLDER] [--models A,B] [suite] [paper] [DATA SET ...]

FOLDER holds release 0.1.0, as `pip install --no-deps --target FOLDER` of that commit leaves it. The
models are normal, quick, untimed (normal, with neither `time` nor `groups`), released, CatBoost,
PLS, and no-MEMBER for normal without that member. It needs the extra `bench`.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import mtritc
import real_data
from accuracy_peers import PEERS, peer_predictions
from accuracy_protocol import cached, folds, geometric_mean, split, suite
from paper_published import TABLE_2


def timed(call):
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def without(member: str):
    from mtritc._auto import recipe

    listed = recipe.recipes
    return patch.object(
        recipe, "recipes", lambda *a: [r for r in listed(*a) if member not in r.name]
    )


@cached
def run_fold(model: str, name: str, fold: int) -> dict:
    """The figures of one fold, with the errors and the hits of each test cell."""
    data = split(name, fold)
    if model in PEERS:
        predictions, seconds = timed(lambda: peer_predictions(model, data))
        return {"error": data.score(predictions), "fit": seconds}
    fitted = mtritc.AutoMTR(**{"effort": "quick"} if model == "quick" else {})
    known = {} if model in ("released", "untimed") else data.known
    with without(model[3:]) if model.startswith("no-") else nullcontext():
        _, seconds = timed(lambda: fitted.fit(data.X, data.Y, **known))
    predictions, predicting = min(
        (timed(lambda: fitted.predict(data.X_test)) for _ in "ab"), key=lambda p: p[1]
    )
    low, high = fitted.predict_interval(data.X_test, 0.9)
    found = {
        "error": data.score(predictions),
        "fit": seconds,
        "predict": predicting,
        "width": np.mean((high - low) / data.Y.std(axis=0)),
        "inside": (low <= data.Y_test) & (data.Y_test <= high),
        "residuals": (data.Y_test - predictions) / data.Y.std(axis=0),
    }
    if model != "released":
        low, high = fitted.predict_interval(data.X_test, 0.9, joint=True)
        found["together"] = ((low <= data.Y_test) & (data.Y_test <= high)).all(axis=1)
    if fold == 0:
        with tempfile.TemporaryDirectory() as folder:
            mtritc.save(fitted, Path(folder, "model"))
            found["MB"] = Path(folder, "model").stat().st_size / 1e6
    return found


def measure(model: str, name: str) -> dict[str, float]:
    """Means over the folds. A biased target's mean error is beyond 3 standard errors and 2%."""
    runs = [run_fold(model, name, fold) for fold in folds(name)]
    found = {
        key: np.mean([run[key] for run in runs if key in run])
        for key in runs[0]
        if np.isscalar(runs[0][key])
    }
    pooled = {
        key: np.concatenate([run[key] for run in runs]) for key in runs[0].keys() - found.keys()
    }
    for title, key in (("cover", "inside"), ("joint", "together")):
        found |= {title: 100 * pooled[key].mean()} if key in pooled else {}
    if (residuals := pooled.get("residuals")) is not None:
        allowed = np.maximum(3 * residuals.std(axis=0) / np.sqrt(len(residuals)), 0.02)
        found["biased"] = np.sum(np.abs(residuals.mean(axis=0)) > allowed)
    return found


def measure_released(folder: str, name: str) -> dict[str, float]:
    figures = f"accuracy.measure('released', {name!r})"
    code = f"import accuracy, pickle, sys; pickle.dump({figures}, sys.stdout.buffer)"
    paths = os.pathsep.join([folder, str(Path(__file__).parent)])
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | {"PYTHONPATH": paths},
        stdout=subprocess.PIPE,
        check=True,
    )
    return pickle.loads(done.stdout)


def ratios(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """For each of our models, geometric means of its figures over those of the others."""
    about, released = suite(), tables.get("released")
    arena = about["kind"] == "arena"
    errors = {
        "arena: error / TabPFN-3's": about["peer_error"][arena],
        "rest of suite: error / better of peer, released": about[["peer_error", "released"]].min(
            axis=1
        )[~arena],
        "paper's sets: error / the paper's": TABLE_2["MTR-ITC"],
    }
    found = {}
    for model, table in tables.items():
        shares = {title: table["error"] / theirs for title, theirs in errors.items()}
        if released is not None and "predict" in table:
            covered = released["cover"].between(85, 95)
            shares["width / released, where that covered"] = (
                table["width"] / released["width"][covered]
            )
            for key in ("error", "fit", "predict", "MB"):
                shares[f"suite: {key} / released"] = (table[key] / released[key]).reindex(
                    about.index
                )
        found[model] = {
            title: geometric_mean(s.dropna()) for title, s in shares.items() if s.notna().any()
        }
    return pd.DataFrame(found)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", default=["suite", "paper"])
    parser.add_argument("--released", metavar="FOLDER")
    parser.add_argument("--models", default="normal,quick,released,CatBoost,PLS")
    options = parser.parse_args()
    sets = {"suite": list(suite().index), "paper": real_data.PAPER}
    names = [name for given in options.names for name in sets.get(given, [given])]
    tables = {}
    for model in options.models.split(","):
        if model != "released":
            tables[model] = pd.DataFrame({name: measure(model, name) for name in names}).T
        elif options.released:
            tables[model] = pd.DataFrame(
                {name: measure_released(options.released, name) for name in names}
            ).T
        if model in tables:
            print(f"\n{model}\n{tables[model].round(3).to_string()}", flush=True)
    print(f"\n{ratios(tables).round(3).to_string()}")


if __name__ == "__main__":
    main()
