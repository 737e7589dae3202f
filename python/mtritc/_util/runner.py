"""Where the independent parts of a fit are computed, and how far they have come."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypeVar

from mtritc._util.progress import Progress

Map: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any], int], Iterator[Any]]
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Runner:
    """By default, it works in this process and shows nothing. mtritc._dask.workers has a Map."""

    progress: Progress = field(default_factory=Progress)
    workers: Map | None = None
    steps: float = 1.0  # of the progress, that one call of `map` stands for

    def part(self, share: float) -> "Runner":
        """For this share of the work."""
        return replace(self, steps=share * self.steps)

    def map(
        self, function: Callable[[_Item], _Result], items: Iterable[_Item], count: int
    ) -> Iterator[_Result]:
        """The results for `count` items, in order. Only a few items are made ahead of those."""
        results = self.workers(function, items, count) if self.workers else map(function, items)
        for result in results:
            self.progress(self.steps / count)
            yield result

    def skip(self) -> None:
        """Counts the work as done."""
        self.progress(self.steps)
