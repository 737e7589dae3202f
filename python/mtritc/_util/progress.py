"""Progress bars, on stderr."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(
    verbose: object, label: str, unit: str, total: int | None = None
) -> Iterator[Callable[[int], object]]:
    """Yields a function that takes a number of finished steps. It shows them if `verbose`."""
    if not verbose:
        yield lambda steps: None
        return
    from tqdm.auto import tqdm

    with tqdm(desc=label, unit=unit, total=total) as bar:
        yield bar.update
