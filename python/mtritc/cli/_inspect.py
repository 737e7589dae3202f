"""`mtritc inspect`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mtritc._model.file.schema import read_model
from mtritc._util.wording import count, names
from mtritc.cli._predict import schema_of, targets_of
from mtritc.cli._summary import say_errors, say_facts
from mtritc.cli._terminal import say, say_table


def run(path: Path, as_json: bool) -> None:
    """Prints the columns that the model needs and gives, and what its file says about it."""
    model = read_model(path)
    about, features = model.about, schema_of(model).columns
    called = model.features or [f"column {j + 1}" for j in range(len(features))]
    kinds = {name: c.labels or c.kind for name, c in zip(called, features, strict=True)}
    if as_json:
        columns = {
            "targets": targets_of(model),
            "features": kinds,
            "identifiers": model.identifiers,
            "gives": model.gives,
        }
        print(json.dumps(about | columns, indent=2))
        return
    say(f"{path.name}: {about.get('estimator')}, saved by mtritc {about.get('release')}")
    facts = {
        "fitted on": count(about["rows"], "row") if "rows" in about else "",
        "targets": names(targets_of(model), 20),
        "numbers": names([name for name, kind in kinds.items() if kind == "number"], 20),
        "categories": names(
            [f"{n} ({names(kind, 6)})" for n, kind in kinds.items() if isinstance(kind, tuple)], 20
        ),
        "dates": names([name for name, kind in kinds.items() if kind == "date"]),
        "identifiers": names(
            [*model.identifiers, *(name for name, kind in kinds.items() if kind == "identifier")]
        ),
        **about.get("roles", {}),
        "gives": names(model.gives),
        "effort": about.get("parameters", {}).get("effort", ""),
        "latent rank": str(about.get("rank", "")),
        "tuned": _settings(about.get("best_params", {})),
    }
    say_facts({topic: fact for topic, fact in facts.items() if fact})
    if "errors" in about:
        say_errors(f"Error on {about['held_out']}", about["errors"])
    if isinstance(shares := about.get("feature_importances"), dict):
        say()
        say("The features that matter most")
        largest = sorted(zip(called, shares.values(), strict=True), key=lambda pair: -pair[1])
        say_table(["feature", "share"], [[name, f"{share:.1%}"] for name, share in largest[:10]])


def _settings(values: Mapping[str, Any]) -> str:
    return names(
        [f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in values.items()]
    )
