"""Lines of a CSV file that need no closer look, read at the speed of pandas' parser."""

import io
import re
from collections.abc import Sequence
from functools import cache, partial

import pandas as pd

from mtritc.cli.tables.cells import Column, LazyCells

_BLANK_LINE = re.compile(r"\n[,\s]*?\n")
_GAPS = ["", "NA", "NaN", "nan", "?"]
# Before 3.1, pandas loses a number's last digits unless it is asked not to.
_EXACT = (
    {}
    if tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
    else {"float_precision": "round_trip"}
)


def are_plain(lines: Sequence[str], width: int) -> bool:
    """Whether each line is `width` cells between commas, none quoted and not all empty."""
    text = "".join(lines)
    return (
        not any(character in text for character in '"\0\ufeff')
        and text.count("\n") == len(lines)
        and {line.count(",") for line in lines} == {width - 1}
        and not _BLANK_LINE.search("\n" + text)
    )


def plain_columns(lines: Sequence[str], names: Sequence[str], first_row: int) -> list[Column]:
    """The columns of such lines. A cell's text is made only if somebody asks for it."""
    text = "".join(lines).replace("\r\n", "\n")
    frame = pd.read_csv(
        io.StringIO(text),
        header=None,
        na_values=_GAPS,
        keep_default_na=False,
        low_memory=False,
        **_EXACT,
    )
    every_cell = cache(lambda: text[:-1].replace("\n", ",").split(","))

    def cells(j: int) -> list[str]:
        return [cell.lstrip(" ") for cell in every_cell()[j :: len(names)]]

    rows = range(first_row, first_row + len(lines))
    numbers = (c.to_numpy(float) if c.dtype.kind in "if" else None for _, c in frame.items())
    return [
        Column(name, LazyCells(partial(cells, j)), rows, values)
        for j, (name, values) in enumerate(zip(names, numbers, strict=True))
    ]
