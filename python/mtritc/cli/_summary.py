"""What the commands print about a table and about a model's error."""

from collections.abc import Mapping

from mtritc._util.wording import count, digits, names
from mtritc.cli._terminal import say, say_table
from mtritc.cli.tables.examples import Examples


def describe(data: Examples) -> dict[str, str]:
    """How the table was read, by topic. Topics that do not apply are left out."""
    X, Y = data.X, data.Y
    sizes = {name: X[name].nunique() for name in X.select_dtypes("category")}
    gaps = {"features": X.isna().to_numpy().sum(), "targets": Y.isna().to_numpy().sum()}
    empty = [f"{name} (empty)" for name in data.empty]
    skipped = [f"{count(data.skipped, 'row')} without a target"] * bool(data.skipped)
    called = {n: f"{n} (in {data.units[n]})" if n in data.units else n for n in [*X, *Y]}
    facts = {
        "targets": names([called[name] for name in Y], 20),
        "numbers": names([called[name] for name in X.select_dtypes("number")]),
        "categories": names([f"{name} ({n})" for name, n in sizes.items()], 50),
        "dates": names(list(X.select_dtypes("datetime"))),
        "identifiers": names(data.ids),
        **row_roles(data),
        "missing cells": " and ".join(f"{n:,} in the {part}" for part, n in gaps.items() if n),
        "left out": names(data.not_data + skipped + empty),
    }
    return {topic: fact for topic, fact in facts.items() if fact}


def row_roles(data: Examples) -> dict[str, str]:
    """The columns that say how the rows belong together, and how much each counts."""
    roles = {"groups": data.groups, "time": data.times, "weights": data.weights}
    return {role: str(column.name) for role, column in roles.items() if column is not None}


def size(data: Examples) -> str:
    """The numbers of rows, features and targets."""
    rows, features = data.X.shape
    return f"{count(rows, 'row')}, {count(features, 'feature')}, {count(data.Y.shape[1], 'target')}"


def say_facts(facts: Mapping[str, object]) -> None:
    """A line for each topic."""
    for topic, fact in facts.items():
        say(f"  {topic + ':':<15} {fact}")


def say_read(name: str, data: Examples) -> None:
    """What was taken from the file."""
    say(f"Read {name}{f' ({data.place})' if data.place else ''}: {size(data)}")
    say_facts(describe(data))


def say_errors(heading: str, errors: Mapping[str, Mapping[str, float | None]]) -> None:
    """The errors of one model, which are given by target."""
    say()
    say(heading)
    rows = [
        [name, digits(e["rmse"]), digits(e["mae"]), digits(e["relative"], 3)]
        for name, e in errors.items()
    ]
    say_table(["target", "RMSE", "MAE", "relative"], rows)
    say("RMSE and MAE are in the target's units. Relative: 0 is perfect, 1 is guessing the mean.")
