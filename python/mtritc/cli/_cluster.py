"""`mtritc fit --scheduler`: a folder of Parquet files, fitted on a Dask cluster."""

# mypy: allow-untyped-calls

from pathlib import Path
from typing import Any, NamedTuple

from pandas.api.types import is_numeric_dtype
from sklearn.model_selection import ShuffleSplit

from mtritc._auto.estimator import AutoMTR
from mtritc._saving.save import save, snapshot
from mtritc._tuning import PathSearchCV
from mtritc._util.wording import count, names, quoted
from mtritc.cli._models import OFFERS
from mtritc.cli._rewording import reworded
from mtritc.cli._summary import say_facts
from mtritc.cli._terminal import say, shows_progress
from mtritc.cli.tables.roles import Roles, choose_targets, find_columns, locate
from mtritc.cli.tables.table import Table, TableError

try:
    import dask.dataframe as dd
    from distributed import Client, KilledWorker
except ImportError as error:
    raise ImportError(
        "--scheduler needs Dask: pip install 'dask[array,dataframe,distributed]'"
    ) from error

_ON_DASK = ("auto", "mtritc", "mkrr", "okl", "mmr", "mslr")
_ARGUMENTS = {"weights": "sample_weight", "group": "groups", "time": "time"}  # for AutoMTR.fit


def run(
    address: str, folder: Path, roles: Roles, name: str, seed: int, effort: str, output: Path
) -> None:
    """Fits on the workers, and saves the model on this machine."""
    title, auto = OFFERS[name].title, name == "auto"
    estimator = AutoMTR(effort=effort, random_state=seed) if auto else _search(name, seed)
    for option in () if auto else ("categories", *_ARGUMENTS):
        if getattr(roles, option):
            raise ValueError(f"With --scheduler, --{option} is for the model auto alone.")

    # The workers open the files, from working directories of their own.
    frame = dd.read_parquet(folder.resolve(strict=True))
    columns = _Columns.of(frame, roles, auto)
    if frame.npartitions < 2 and not auto:
        raise ValueError(f"Tuning holds out whole files, so {folder} needs two or more.")
    say(f"Fitting {title} to {folder}: {count(frame.npartitions, 'partition')}")
    say_facts({"targets": names(columns.targets, 20), "features": names(columns.features)})
    read = dict.fromkeys([*columns.features, *columns.targets, *columns.arguments.values()])
    used = dd.read_parquet(folder.resolve(), columns=list(read))
    X = used[columns.features].astype(dict.fromkeys(columns.categories, "category"))
    arguments = {argument: used[column] for argument, column in columns.arguments.items()}
    try:
        with Client(address), reworded(title, table_notes=True):
            estimator.set_params(verbose=shows_progress()).fit(
                X, used[columns.targets], **arguments
            )
    except KilledWorker as cause:
        raise MemoryError(f"Workers died, perhaps on too large a file. {cause}") from None

    model = snapshot(estimator)
    model.identifiers = tuple(columns.ids)
    model.about["estimator"] = title
    save(model, output)
    if auto:
        say(f"Saved {title} to {output}")
        error, where = estimator.validation_error_.mean(), "rows that it held out"
    else:
        landmarks = count(len(estimator.centers_), "landmark")
        say(f"Saved {title}, an approximation on {landmarks}, to {output}")
        error, where = -estimator.best_score_, "partitions that it was tuned on"
    say(f"Its relative error was {error:.3f} on the {where}.")


def _search(name: str, seed: int) -> Any:
    """It tunes on a fifth of the partitions, and refits on all."""
    if name not in _ON_DASK:
        raise ValueError(
            f"{OFFERS[name].title} needs all the rows in memory. With --scheduler, --model must "
            f"be one of {names(_ON_DASK)}."
        )
    search = OFFERS[name].make()
    owner = search.estimator if isinstance(search, PathSearchCV) else search
    owner.set_params(solver="nystrom", random_state=seed)
    held_out = ShuffleSplit(1, test_size=0.2, random_state=seed)
    return search.set_params(cv=held_out)


class _Columns(NamedTuple):
    """The names of the columns in each role."""

    features: list[str]
    targets: list[str]
    ids: list[str]
    categories: list[str]
    arguments: dict[str, str]

    @classmethod
    def of(cls, frame: Any, roles: Roles, auto: bool) -> "_Columns":
        """Only AutoMTR takes features that are not numbers."""
        table = Table(list(frame.columns))
        named, ids, ignored, declared = (
            [table.names[j] for j in find_columns(table, entries)]
            for entries in (roles.targets, roles.ids, roles.ignore, roles.categories)
        )
        given = {argument: getattr(roles, option) for option, argument in _ARGUMENTS.items()}
        arguments = {a: table.names[locate(table.names, [n])[0]] for a, n in given.items() if n}
        spare = {*ids, *ignored, *(name for a, name in arguments.items() if a != "time")}
        used = [j for j, name in enumerate(table.names) if name not in spare]
        eligible = [j for j in used if table.names[j] != arguments.get("time")]
        chosen = choose_targets(table, locate(table.names, named), roles.last, eligible)
        targets = [table.names[j] for j in chosen]
        features = [table.names[j] for j in used if j not in chosen]
        if not features:
            raise TableError("No column is left to predict from.")
        numbers = targets if auto else features + targets
        if words := [name for name in numbers if not is_numeric_dtype(frame.dtypes[name])]:
            what = "targets" if auto else "this model's features and targets"
            raise TableError(
                f"With --scheduler, {what} must be numbers, unlike {quoted(words)}. Encode those, "
                "or name them in --ignore."
            )
        return cls(features, targets, ids, [n for n in declared if n in features], arguments)
