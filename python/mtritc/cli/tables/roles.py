"""Which columns the user's options name."""

from collections.abc import Sequence
from dataclasses import dataclass

from mtritc._util.wording import quoted
from mtritc.cli.tables.cells import TableError
from mtritc.cli.tables.header import locate, name_key
from mtritc.cli.tables.numbers import looks_numeric
from mtritc.cli.tables.table import Table


@dataclass(frozen=True)
class Roles:
    """What the columns are for. Each entry is a name, or several with commas between them."""

    targets: Sequence[str] = ()
    last: int | None = None  # the targets are this many last columns
    ids: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categories: Sequence[str] = ()
    group: str | None = None
    time: str | None = None


def possible_names(entries: Sequence[str]) -> list[str]:
    """The names that the entries may mean, before the header is known."""
    return [name for entry in entries for name in {entry, *entry.split(",")} if name.strip()]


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
    if all(map(looks_numeric, names[-last:])):
        raise TableError(
            f"The table starts with numbers ({quoted(names[-last:])}). Add a row of column names "
            "or, if those are the names, give them in --targets."
        )
    return used[-last:]
