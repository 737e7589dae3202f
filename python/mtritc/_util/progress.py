"""Progress bars, on stderr."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

_STAGE = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left"


@dataclass(frozen=True)
class Progress:
    """Takes the number of steps that were finished. Without a `bar`, it shows nothing."""

    label: str = ""
    bar: Any = None

    def __call__(self, steps: float) -> None:
        if self.bar is not None:
            left = self.bar.total - self.bar.n if self.bar.total else steps
            self.bar.update(min(steps, left))

    def start(self, stage: str, steps: float) -> None:
        """Begins a stage of a known length, and shows the time that is left of it."""
        if self.bar is not None:
            self.bar.bar_format = _STAGE
            self.bar.set_description_str(f"{self.label}, {stage}", refresh=False)
            self.bar.reset(steps)


@contextmanager
def progress_bar(
    verbose: object, label: str, unit: str, total: int | None = None
) -> Iterator[Progress]:
    """The steps are shown if `verbose`."""
    if not verbose:
        yield Progress()
        return
    from tqdm.auto import tqdm

    with tqdm(desc=label, unit=unit, total=total, miniters=0, smoothing=0) as bar:
        yield Progress(label, bar)
