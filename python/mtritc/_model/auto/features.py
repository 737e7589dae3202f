"""From a table's cells to the rows that AutoMTR's members see."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtritc._frames import Schema
from mtritc._model.auto.calendar import VIEWS, views_of, weekday
from mtritc._model.auto.normal import Normal
from mtritc._model.scaling import Scaling
from mtritc._util.types import Array, Indices, Mask

NEW = -1.0  # the code of a label, or a group, that no training row has
_BLANK = -2.0
_VALUE, _CHOICE, _TREND = "value", "choice", "trend"  # a number; one of two labels; a date itself
_LEAST_FLAGGED = 3  # blank cells, and as many others, from which a column's flag could be learned
_FLAG = 2.0  # a flag that is set in half the rows then varies like a z-score
_USUAL_BLANKS = 0.1  # of a column. From here on, the noise that was learned allows for them.
# Balanced and orthogonal, so that the first three blank cells of a row move independently.
_SIGNS = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]], float)


@dataclass(frozen=True, eq=False)
class Features:
    """Takes the result of `schema.read` to these columns, in order:

    - measures, as z-scores with the blanks filled: first the dates' trends, then the rest;
    - a flag for each of the columns `flagged`, set where it is blank;
    - a column of zeros, so that there is always one such feature;
    - a code for each of the columns `coded`: a label's, or a date's weekday;
    - the row's group, which is NEW.
    """

    schema: Schema
    sources: Indices  # for each measure, the table's column
    views: tuple[str, ...]  # and what it takes from that
    scaling: Scaling
    normal: Normal
    limits: Array  # 2 × measures: the range of the z-scores, which a filled cell stays in
    rarely_blank: Indices  # the measures
    flagged: Indices
    coded: Indices

    @classmethod
    def learn(cls, schema: Schema, cells: Array) -> "Features":
        """The features of these training rows. What does not vary in them is left out."""
        wanted: list[tuple[int, str]] = []
        coded = []
        for j, column in enumerate(schema.columns):
            if np.isnan(cells[:, j]).all():
                continue
            if column.kind == "date":
                views = views_of(cells[:, j])
                wanted = [(j, _TREND), *wanted, *((j, view) for view in views)]
                coded += [j] * ("weekend" in views)
            elif column.kind == "label" and len(column.labels) > 2:
                coded.append(j)
            else:
                wanted.append((j, _CHOICE if column.kind == "label" else _VALUE))
        sources, views = np.array([j for j, _ in wanted], np.intp), [view for _, view in wanted]
        measures = _measures(cells, sources, views)
        every = Scaling.standard(measures, np.ones(len(cells)))
        kept = np.flatnonzero(every.scale)
        scaling = Scaling(every.mean[kept], every.scale[kept])
        scores = scaling.apply(measures[:, kept])

        blank = np.isnan(cells)
        gappy = [
            j for j in sources if _LEAST_FLAGGED <= blank[:, j].sum() <= len(cells) - _LEAST_FLAGGED
        ]
        flags = {
            blank[:, j].tobytes(): j for j in gappy
        }  # columns that go blank together share one
        return cls(
            schema,
            sources[kept],
            tuple(views[k] for k in kept),
            scaling,
            Normal.learn(scores)[0],
            np.array([np.nanmin(scores, axis=0), np.nanmax(scores, axis=0)]),
            np.flatnonzero(np.isnan(scores).mean(axis=0) < _USUAL_BLANKS),
            np.array(sorted(flags.values()), np.intp),
            np.array(coded, np.intp),
        )

    def apply(self, A: Array) -> Array:
        """The rows as the members see them."""
        result = np.empty((len(A), self.group + 1))
        scores = self._scores(A)
        if (blank := np.isnan(scores)).any():
            scores[blank] = np.clip(self.normal.fill(scores), *self.limits)[blank]
        result[:, : len(self.views)] = scores
        result[:, len(self.views) : self.plain.stop - 1] = _FLAG * np.isnan(A[:, self.flagged])
        result[:, self.plain.stop - 1] = 0
        for code, j in zip(self.codes, self.coded, strict=True):
            values = weekday(A[:, j]) if self.schema.columns[j].kind == "date" else A[:, j]
            result[:, code] = np.where(np.isnan(values), _BLANK, values)
        result[:, self.group] = NEW
        return result

    def alternatives(self, A: Array, rows: Array) -> tuple[Indices, Array]:
        """Which of `rows = apply(A)` had a cell filled, and draws × those, filled otherwise."""
        blank = np.zeros((len(A), len(self.views)), bool)
        blank[:, self.rarely_blank] = np.isnan(self._scores(A)[:, self.rarely_blank])
        which = np.flatnonzero(blank.any(axis=1))
        signs = np.tile(_SIGNS, -(-len(self.views) // _SIGNS.shape[1]))
        draws = np.tile(rows[which], (len(signs), 1, 1))
        draws[..., : len(self.views)] += self.normal.scatter(blank[which], signs)
        return which, draws

    def has_third_label(self, A: Array) -> Mask:
        """Whether each row has a new label in a column that had one or two, and so has no code."""
        columns = enumerate(self.schema.columns)
        few = [j for j, column in columns if column.kind == "label" and j not in self.coded]
        return np.asarray((A[:, few] == NEW).any(axis=1))

    @property
    def trends(self) -> range:
        """The result's columns that hold a date itself."""
        return range(self.views.count(_TREND))

    @cached_property
    def plain(self) -> range:
        """Those that hold any other number."""
        return range(self.trends.stop, len(self.views) + len(self.flagged) + 1)

    @property
    def codes(self) -> range:
        """Those that hold codes."""
        return range(self.plain.stop, self.group)

    @property
    def group(self) -> int:
        """The last one."""
        return self.plain.stop + len(self.coded)

    def _scores(self, A: Array) -> Array:
        return self.scaling.apply(_measures(A, self.sources, self.views))


def _measures(cells: Array, sources: Indices, views: Sequence[str]) -> Array:
    result = cells[:, sources]
    for k, view in enumerate(views):
        if view == _CHOICE:
            result[result[:, k] == NEW, k] = np.nan
        elif view not in (_VALUE, _TREND):
            result[:, k] = VIEWS[view](result[:, k])
    return result
