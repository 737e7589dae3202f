"""A cluster's workers, for the independent parts of a fit whose rows the client holds."""

# mypy: allow-untyped-calls

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import dask
from distributed import Client, Future, default_client

from mtritc._util.runner import Map
from mtritc._util.threads import serial_blas

_TASKS_A_THREAD = 8  # at least, so that the threads finish together
_MOST_ITEMS = 32  # in a task: enough to hide its overhead
_AHEAD = 3  # tasks for each thread that are sent before their turn


def large_tasks() -> Any:
    """A context. Data is meant to travel in the tasks: the scheduler keeps it, so it outlives any
    worker."""
    return dask.config.set({"distributed.admin.large-graph-warning-threshold": "4 GB"})


def cluster_map() -> Map | None:
    """On the current Client. Without one, this process's own threads do better than Dask's."""
    try:
        return partial(_map, default_client())
    except ValueError:
        return None


def _map(
    client: Client, function: Callable[[Any], Any], items: Iterable[Any], count: int
) -> Iterator[Any]:
    threads, items = max(1, sum(client.nthreads().values())), iter(items)
    size = min(max(1, count // (_TASKS_A_THREAD * threads)), _MOST_ITEMS)
    pending: deque[Future[list[Any]]] = deque()
    try:
        while batch := list(islice(items, size)):
            with large_tasks():  # a partial keeps Dask from searching the items for its own objects
                pending.append(client.submit(partial(_each, function, batch), pure=False))
            if len(pending) > _AHEAD * threads:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:  # as after Ctrl-C
        if pending:
            client.cancel(list(pending))


def _each(function: Callable[[Any], Any], batch: list[Any]) -> list[Any]:
    with serial_blas():
        return list(map(function, batch))
