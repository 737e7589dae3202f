"""`mtritc evaluate`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mtritc._util.atomic import write_atomically
from mtritc._util.wording import digits
from mtritc.cli._held_out import compare
from mtritc.cli._models import OFFERS, TableModel
from mtritc.cli._options import BASELINES
from mtritc.cli._rows import fit_arguments, take
from mtritc.cli._summary import describe, say_errors, size
from mtritc.cli._terminal import complain, say, say_table
from mtritc.cli.tables.examples import Examples


def run(
    title: str,
    data: Examples,
    models: Sequence[str],
    report: Path | None,
    folds: int = 5,
    max_rows: int = 5000,
    seed: int = 0,
    effort: str = "normal",
) -> None:
    """Prints the ranking and the best model's errors, and writes the report."""
    if report is not None:
        from mtritc.cli.report.page import render  # a missing library should stop the run now
    facts = {"size": size(data), **describe(data)}
    if len(data.Y) > max_rows:
        facts["sample"] = f"{max_rows:,} random rows are used. --max-rows changes that."
        say(facts["sample"])
        chosen = np.random.default_rng(seed).choice(len(data.Y), max_rows, replace=False)
        data = take(data, np.sort(chosen))
    comparison = compare(data, models, folds, seed, effort)
    for name, error in comparison.failures.items():
        complain("warning", f"{name} failed, and is left out. {error}")

    say()
    say(f"Mean relative error on {comparison.folds}")
    ranking = comparison.ranking
    options = {OFFERS[name].title: name for name in models if name not in BASELINES}
    rows = [
        [name, digits(row.relative, 3), f"{row.seconds:.1f}", options.get(name, "(a baseline)")]
        for name, row in ranking.iterrows()
    ]
    say_table(["model", "relative", "seconds a fold", "fit --model"], rows)
    best = ranking.index[0]
    say_errors(f"Error of {best}", comparison.errors[best].to_dict("index"))
    if report is not None:
        auto = TableModel("auto", fit_arguments(data), seed, effort).fit(data.X, data.Y).model_
        page = render(title, facts, comparison, auto.feature_importances_)
        write_atomically(report, page.encode(errors="backslashreplace"))
        say()
        say(f"Wrote {report}")
