"""Categories, and when two spellings are one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from mtritc.cli.tables.cells import Column, fold, is_missing, tidy

_WHOLE = re.compile(r"0*(\d+)(?:[.,]0*)?")  # spreadsheets turn 007 into 7, and pandas 7 into 7.0


def _key(label: str) -> str:
    folded = fold(label)
    whole = _WHOLE.fullmatch(folded)
    return whole[1] if whole else folded.removesuffix(".")


def _spellings(labels: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for label in labels:
        groups[_key(label)].append(label)
    return groups


def _is_word(label: str) -> bool:
    """Whether letter case is unlikely to carry meaning, as it does in Aa and AA."""
    usual = (label.lower(), label.upper(), label.title(), label.capitalize())
    return label in usual and (len(_key(label)) > 2 or _key(label) in ("no", "ok", "on"))


def _labels(column: Column) -> dict[object, str | None]:
    cells = dict.fromkeys(column.cells)
    return {cell: None if is_missing(fold(cell), label=True) else tidy(cell) for cell in cells}


def learn_labels(column: Column, literal: bool) -> list[str | None]:
    """Each cell's label. Unless `literal`, a word takes its commonest spelling in the column."""
    labels = _labels(column)
    if not literal:
        counts = Counter(filter(None, map(labels.get, column.cells)))
        groups = _spellings(label for label, _ in counts.most_common())
        for cell, label in labels.items():
            if label is not None and label != (usual := groups[_key(label)][0]):
                if not (_is_word(label) and _is_word(usual)):
                    fix = "Spell them alike, or keep them apart with --categories."
                    raise column.error(cell, f"may or may not be the same as {usual!r}.", fix)
                labels[cell] = usual
    return [labels[cell] for cell in column.cells]


def match_labels(column: Column, known: Sequence[str]) -> list[str | None]:
    """Each cell's label, spelled as in `known` if just one of those matches it."""
    labels, exact, groups = _labels(column), set(known), _spellings(known)
    for cell, label in labels.items():
        matches = groups.get(_key(tidy(cell)), [])
        if tidy(cell) in exact:
            labels[cell] = tidy(cell)
        elif label is not None and len(matches) == 1:
            labels[cell] = matches[0]
    return [labels[cell] for cell in column.cells]
