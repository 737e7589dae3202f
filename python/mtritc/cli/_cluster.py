"""`mtritc fit --scheduler`: a folder of Parquet files, fitted on a Dask cluster."""

# mypy: allow-untyped-calls

from pathlib import Path
from typing import Any

from pandas.api.types import is_numeric_dtype
from sklearn.model_selection import ShuffleSplit

from mtritc._saving.save import save, snapshot
from mtritc._tuning import PathSearchCV
from mtritc._util.wording import count, names, quoted
from mtritc.cli._models import OFFERS
from mtritc.cli._rewording import reworded
from mtritc.cli._summary import say_facts
from mtritc.cli._terminal import say, shows_progress
from mtritc.cli.tables.roles import Roles, choose_targets, find_columns
from mtritc.cli.tables.table import Table, TableError

try:
    import dask.dataframe as dd
    from distributed import Client, KilledWorker
except ImportError as error:
    raise ImportError(
        "--scheduler needs Dask: pip install 'dask[array,dataframe,distributed]'"
    ) from error

_ON_DASK = ("mtritc", "mkrr", "okl", "mmr", "mslr")


def run(address: str, folder: Path, roles: Roles, name: str, seed: int, output: Path) -> None:
    """Tunes on a fifth of the partitions, refits on all, and saves the model on this machine."""
    name = "mtritc" if name == "auto" else name  # AutoMTR needs the rows in memory
    title, search = OFFERS[name].title, _search(name, seed)
    for option in ("categories", "group", "time", "weights"):
        if getattr(roles, option):
            raise ValueError(f"--{option} cannot be used with --scheduler.")

    # The workers open the files, from working directories of their own.
    frame = dd.read_parquet(folder.resolve(strict=True))
    features, targets, ids = _columns(frame, roles)
    if frame.npartitions < 2:
        raise ValueError(f"Tuning holds out whole files, so {folder} needs two or more.")
    say(f"Fitting {title} to {folder}: {count(frame.npartitions, 'partition')}")
    say_facts({"targets": names(targets, 20), "numbers": names(features)})
    used = dd.read_parquet(folder.resolve(), columns=features + targets)
    try:
        with Client(address), reworded(title):
            search.fit(used[features], used[targets])
    except KilledWorker as error:
        raise MemoryError(f"Workers died, perhaps on too large a file. {error}") from None

    model = snapshot(search)
    model.identifiers = tuple(ids)
    model.about["estimator"] = title
    save(model, output)
    say(
        f"Saved {title}, an approximation on {count(len(search.centers_), 'landmark')}, to {output}"
    )
    say(f"Its relative error was {-search.best_score_:.3f} on the partitions that it was tuned on.")


def _search(name: str, seed: int) -> Any:
    if name not in _ON_DASK:
        raise ValueError(
            f"{OFFERS[name].title} needs all the rows in memory. With --scheduler, --model must "
            f"be one of {names(_ON_DASK)}."
        )
    search = OFFERS[name].make()
    owner = search.estimator if isinstance(search, PathSearchCV) else search
    owner.set_params(solver="nystrom", random_state=seed)
    held_out = ShuffleSplit(1, test_size=0.2, random_state=seed)
    return search.set_params(cv=held_out, verbose=shows_progress())


def _columns(frame: Any, roles: Roles) -> list[list[str]]:
    """The names of the features, the targets and the identifiers."""
    table = Table(list(frame.columns))
    named, ids, ignored = (find_columns(table, n) for n in (roles.targets, roles.ids, roles.ignore))
    used = [j for j in range(len(table.names)) if j not in ids + ignored]
    targets = choose_targets(table, named, roles.last, used)
    if words := [table.names[j] for j in used if not is_numeric_dtype(frame.dtypes.iloc[j])]:
        raise TableError(
            f"With --scheduler, features and targets must be numbers, unlike {quoted(words)}. "
            "Encode those, or name them in --ignore."
        )
    features = [j for j in used if j not in targets]
    if not features:
        raise TableError("No column is left to predict from.")
    return [[table.names[j] for j in some] for some in (features, targets, ids)]
