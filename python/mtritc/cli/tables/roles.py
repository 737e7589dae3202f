"""Which columns the user's options name."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from mtritc._frames.cells import tidy
from mtritc._frames.numbers import is_number
from mtritc._util.wording import quoted
from mtritc.cli.tables.layout import name_key
from mtritc.cli.tables.table import Table, TableError


@dataclass(frozen=True)
class Roles:
    """What the columns are for. Each entry of a list is a name, or several with commas between."""

    targets: Sequence[str] = ()
    last: int | None = None  # the targets are this many last columns
    ids: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categories: Sequence[str] = ()
    group: str | None = None
    time: str | None = None
    weights: str | None = None


def possible_names(entries: Sequence[str]) -> list[str]:
    """The names that the entries may mean, before the header is known."""
    return [name for entry in entries for name in {entry, *entry.split(",")} if name.strip()]


def locate(names: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """The position of each wanted column. A name that is spelled exactly so comes first."""
    exact, loose, taken = defaultdict(list), defaultdict(list), set(map(tidy, wanted))
    for position, name in enumerate(names):
        exact[name].append(position)
        if name not in taken:
            loose[name_key(name)].append(position)
    matches = {name: exact[tidy(name)] or loose[name_key(name)] for name in wanted}
    if missing := [name for name, found in matches.items() if not found]:
        raise TableError(f"There is no column {quoted(missing)}. The file has {quoted(names)}.")
    owners: dict[int, str] = {}
    for name, (first, *others) in matches.items():
        if others:
            places = f"Columns {first + 1} and {others[0] + 1}"
            raise TableError(f"{places} are both named {name!r}. Rename one.")
        if owners.setdefault(first, name) != name:
            raise TableError(f"Column {names[first]!r} could be {owners[first]!r} or {name!r}.")
    return [matches[name][0] for name in wanted]


def find_columns(table: Table, entries: Sequence[str]) -> list[int]:
    """The columns that the entries name. An entry that is a name is not split at its commas."""
    keys = set(map(name_key, table.names))
    split = ([entry] if name_key(entry) in keys else entry.split(",") for entry in entries)
    names = dict.fromkeys(name.strip() for names in split for name in names if name.strip())
    return locate(table.names, list(names))


def choose_targets(table: Table, named: list[int], last: int | None, used: list[int]) -> list[int]:
    """Among the `used` columns, the `last` few, or else those that were `named`."""
    if last is None:
        if clash := [table.names[j] for j in named if j not in used]:
            raise TableError(f"{quoted(clash)} cannot be a target and be left out too.")
        return named
    names = [table.names[j] for j in used]
    if last >= len(used):
        raise TableError(f"--last {last} leaves no feature: the columns are {quoted(names)}.")
    if all(map(is_number, names[-last:])):
        raise TableError(
            f"The table starts with numbers ({quoted(names[-last:])}). Add a row of column names "
            "or, if those are the names, give them in --targets."
        )
    return used[-last:]
