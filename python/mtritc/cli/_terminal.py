"""Printing, such that a user's text cannot steer the terminal."""

import io
import sys
import unicodedata
from collections.abc import Sequence


def keep_going_on_odd_characters() -> None:
    """A name that the terminal's encoding lacks is escaped, where it would have been an error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def shows_progress() -> bool:
    """Progress bars are for a person who is watching."""
    return sys.stderr.isatty()


def printable(text: object) -> str:
    """The text on one line, with its control characters spelled out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def say(line: object = "") -> None:
    """A line on stdout."""
    print(printable(line), flush=True)


def complain(kind: str, message: object) -> None:
    """One line on stderr, above any progress bar."""
    from tqdm import tqdm

    tqdm.write(f"{kind.capitalize()}: {printable(' '.join(str(message).split()))}", sys.stderr)


def say_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """The first column is aligned left, and the others right."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        right = [gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True)]
        say("  ".join(["", row[0] + gaps[0], *right]).rstrip())


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
