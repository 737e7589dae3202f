"""Brings Dask's collections into this process, for a model that keeps its rows."""

# mypy: allow-untyped-calls

from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from dask.base import compute
from dask.delayed import delayed

from mtritc._dask.collections import blocks, check_kind
from mtritc._util.dask import is_dask

_PROBES = 4  # partitions whose lengths tell whether the others are worth counting
_MARGIN = 2  # they may be longer than the others by this factor


def gather(arguments: dict[str, Any], check_room: Callable[[int, int], None]) -> dict[str, Any]:
    """`fit`'s arguments in memory, from one pass, unless `check_room(rows, columns)` raises."""
    lazy = {name: A for name, A in arguments.items() if is_dask(A)}
    for name, A in lazy.items():
        check_kind(A, name)
    columns = sum(_columns(arguments[name]) for name in ("X", "y"))
    first = next(iter(lazy.values()))
    if isinstance(first, da.Array) and not np.isnan(first.shape[0]):
        check_room(first.shape[0], columns)
    else:
        lengths = [delayed(len)(block) for block in blocks(first)]
        some = compute(*lengths[:: -(-len(lengths) // _PROBES)])
        check_room(int(np.mean(some) * len(lengths) / _MARGIN), columns)
        check_room(sum(compute(*lengths)), columns)
    return arguments | dict(zip(lazy, compute(*lazy.values()), strict=True))


def _columns(A: Any) -> int:
    if not is_dask(A):
        return int(np.prod(np.shape(A)[1:]))
    return int(np.nan_to_num(A.shape[1], nan=1)) if A.ndim > 1 else 1
