"""`mtritc evaluate`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mtritc._util.atomic import write_atomically
from mtritc._util.wording import digits
from mtritc.cli._held_out import compare
from mtritc.cli._models import OFFERS
from mtritc.cli._options import BASELINES, COMPARED
from mtritc.cli._pls import is_collinear
from mtritc.cli._rows import take
from mtritc.cli._summary import describe, say_errors, size
from mtritc.cli._terminal import complain, say, say_table
from mtritc.cli.report.verdict import verdict
from mtritc.cli.tables.examples import Examples


def run(
    title: str,
    data: Examples,
    models: Sequence[str] | None,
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
    if models is None:
        models = COMPARED
        if is_collinear(data.X):
            models = (*COMPARED, "pls")
            facts["baselines"] = "The columns are collinear, so PLS is compared too."
            say(facts["baselines"])
    comparison = compare(data, models, folds, seed, effort, explain=report is not None)
    for name, error in comparison.failures.items():
        complain("warning", f"{OFFERS[name].title} failed, and is left out. {error}")

    say()
    say(f"Mean relative error on {comparison.folds}")
    rows = [
        [
            OFFERS[name].title,
            digits(relative, 3),
            digits(comparison.trials[name].seconds, 1),
            "(a baseline)" if name in BASELINES else name,
        ]
        for name, relative in comparison.ranking.items()
    ]
    say_table(["model", "relative", "seconds a fold", "fit --model"], rows)
    for sentence in verdict(comparison):
        say(sentence)
    best = comparison.best
    say_errors(f"Error of {OFFERS[best].title}", comparison.errors[best].to_dict("index"))
    if report is not None:
        page = render(title, facts, data, comparison)
        write_atomically(report, page.encode(errors="backslashreplace"))
        say()
        say(f"Wrote {report}")
