"""Finds the row of column names among titles and notes, and columns by their names."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

from mtritc._util.wording import quoted
from mtritc.cli.tables.cells import TableError, fold, tidy

Row: TypeAlias = tuple[int, Sequence[Any]]  # its number, and its cells

HEAD_ROWS = 100  # the header is one of these first rows that are not empty


def name_key(name: object) -> str:
    """What is left of a name without its letter case, spaces and underscores."""
    return re.sub(r"[ _]", "", fold(name))


def is_blank(cells: Sequence[Any]) -> bool:
    """Whether a row holds nothing but spaces."""
    return all(isinstance(cell, str) and not cell.strip() for cell in cells)


def find_header(head: Sequence[Row], wanted: Collection[str]) -> tuple[int, int]:
    """The position in `head` of the header, and how many of the `wanted` names it has.

    It is the first row with the most of those names, or failing that, the first well-filled one.
    """
    keys = {key for key in map(name_key, wanted) if re.search(r"[^\d.,-]", key)}
    filled = [sum(cell != "" for cell in cells) for _, cells in head]
    most = max(filled)
    scores = []
    for position, (_, cells) in enumerate(head):
        found = len(keys.intersection(name_key(c) for c in cells if _may_be_name(c))) if keys else 0
        scores.append((found, filled[position] > max(most / 2, min(2, most - 1)), -position))
        if scores[-1][:2] == (len(keys), True):
            break
    found, _, position = max(scores)
    return -position, found


def _may_be_name(cell: object) -> bool:
    return isinstance(cell, str) and bool(cell.strip("0123456789.,- "))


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
