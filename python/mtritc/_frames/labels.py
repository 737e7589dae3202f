"""Labels, and when two spellings are one."""

import math
import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mtritc._frames.cells import Cells, Spelling, TableWarning, fold, text, tidy
from mtritc._util.types import Array

NEW = -1  # the position of a label that was not seen in training
_WHOLE = re.compile(r"0*(\d+)(?:[.,]0*)?")  # spreadsheets turn 007 into 7, and pandas 7 into 7.0


def _key(label: str) -> str:
    folded = fold(label)
    whole = _WHOLE.fullmatch(folded)
    return whole[1] if whole else folded.removesuffix(".")


def _is_word(label: str) -> bool:
    """Whether letter case is unlikely to carry meaning, as it does in Aa and AA."""
    usual = (label.lower(), label.upper(), label.title(), label.capitalize())
    return label in usual and (len(_key(label)) > 2 or _key(label) in ("no", "ok", "on"))


def learn_labels(cells: Cells, spelling: Spelling, strict: bool) -> tuple[str, ...]:
    """The labels, sorted. Unless they were declared, a word takes its commonest spelling."""
    commonest = (cells.distinct[k] for k in np.argsort(-cells.counts, kind="stable"))
    labels = {cell: tidy(cell) for cell in commonest if not spelling.is_missing(cell, label=True)}
    if cells.categorical:
        return tuple(sorted(set(labels.values())))
    parsed = not all(isinstance(cell, str) for cell in labels)
    spellings: dict[str, str] = {}
    for cell, label in labels.items():
        usual = spellings.setdefault(_key(label), label)
        # A parser may have taken 007 for a number in one chunk of a file, and for text in another.
        if label != usual and not parsed and not (_is_word(label) and _is_word(usual)):
            if strict:
                option = "Spell them alike, or keep them apart with --categories."
                raise cells.error(cell, f"may or may not be the same as {usual!r}", option)
            message = f"{label!r} and {usual!r} are two labels in column {cells.name!r}."
            warnings.warn(f"{message} If they are one, spell them alike.", TableWarning, 2)
            return tuple(sorted(set(labels.values())))
    return tuple(sorted(spellings.values()))


class Matcher:
    """Finds a cell's label: as it is spelled, or else the one that differs in case or zeros."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._exact = {label: position for position, label in enumerate(labels)}

    def positions(self, cells: Cells, spelling: Spelling) -> Array:
        """For each cell its label's position, NEW, or NaN if it is missing."""
        return cells.spread([self._position(text(cell), spelling) for cell in cells.distinct])

    def _position(self, word: str, spelling: Spelling) -> float:
        if word in self._exact or (word := tidy(word)) in self._exact:
            return self._exact[word]
        if spelling.is_missing(word, label=True):
            return math.nan
        alike = self._loose.get(_key(word), [])
        return alike[0] if len(alike) == 1 else NEW

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        groups = defaultdict(list)
        for label, position in self._exact.items():
            groups[_key(label)].append(position)
        return groups
