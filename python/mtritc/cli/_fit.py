"""`mtritc fit`."""

from pathlib import Path

from mtritc._saving.save import as_json, save
from mtritc._util.wording import count
from mtritc.cli._held_out import compare
from mtritc.cli._models import OFFERS, TableModel
from mtritc.cli._summary import row_roles, say_errors
from mtritc.cli._terminal import complain, say
from mtritc.cli.tables.examples import Examples

_ENOUGH_ROWS = 1500  # more held-out rows would cost a fit each time, and change little


def run(data: Examples, name: str, folds: int, seed: int, effort: str, output: Path) -> None:
    """The model is saved before its error is estimated, and again with the estimate."""
    offer = OFFERS[name]
    rows = len(data.Y if offer.takes_gaps else data.Y.dropna())
    model = TableModel(name, seed, effort).fit(data).saved()
    model.identifiers = tuple(data.ids)
    model.about.update(rows=rows, roles=row_roles(data))
    save(model, output)
    which = "" if rows == len(data.Y) else " that have every target"
    say(f"Saved {offer.title}, fitted on {count(rows, 'row')}{which}, to {output}")
    if not folds:
        return
    try:
        comparison = compare(data, [name], folds, seed, effort, _ENOUGH_ROWS)
    except ValueError as error:
        complain("warning", f"The error could not be estimated. {error}")
        return
    errors = as_json(comparison.errors[name].to_dict("index"))
    model.about.update(held_out=comparison.folds, errors=errors)
    save(model, output)
    say_errors(f"Error on {comparison.folds}", errors)
