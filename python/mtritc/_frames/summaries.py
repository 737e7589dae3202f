"""Finds rows of totals, subtotals and statistics by their values, whatever they are called.

A row is one if its cells equal a statistic of the rows beside it, to the digits shown, and a row of
data would hardly do so by chance. This module says where to look, and `matches` weighs the chance.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from mtritc._frames.matches import MOST, POSSIBLE, Block, near_sums
from mtritc._util.types import Array, Indices

_UNLIKELY = 1e-5  # the chance below which a match is no accident
_RARE = 1e-3  # the chance below which one match can lead others
_COLUMNS = 4  # so many of the last, and as many of the most varied, are enough to tell
_EDGE = 12  # the most rows of statistics that stand together
_STEADY = 150  # rows. Of more, those at the edges hardly move the mean
_LONG = 1000  # rows. Of more, a total stands out at a glance, and a mean does no harm
_FAR = 20  # times a column's usual largest size: the least that such a total reaches
_TRIES = 8  # rows that look like one group's subtotal and are examined


def find_summaries(columns: list[Array]) -> Indices:
    """The rows of some columns, with NaN for their gaps, that sum up other rows."""
    values = _telling(columns) if columns else np.empty((0, 0))
    found = np.zeros(len(values), bool)
    if not values.size:
        return np.flatnonzero(found)
    with np.errstate(all="ignore"):
        thorough = _may_hide_total(values)
        subtotals = partial(_subtotals, longest=len(values) if thorough else _LONG)
        for search in (subtotals, _at_edges, _anywhere) if thorough else (subtotals, _at_edges):
            if rows := search(values[~found] if found.any() else values):
                found[np.flatnonzero(~found)[rows]] = True
        if thorough and not found.any():
            found[_stale_total(values)] = True
    # Where most rows follow from the others, they are a regular grid.
    return np.flatnonzero(found & (2 * found.sum() <= len(found)))


def _sample(values: Array) -> Array:
    return values[:: 1 + len(values) // _LONG]


def _telling(columns: list[Array]) -> Array:
    variety = np.array([np.sum(np.diff(np.sort(_sample(column))) > 0) for column in columns])
    varying = np.flatnonzero(variety)
    most = varying[np.argsort(variety[varying], kind="stable")[-_COLUMNS:]]
    return np.array([columns[j] for j in np.union1d(varying[-_COLUMNS:], most)]).T


def _may_hide_total(values: Array) -> bool:
    """Whether a search through all the rows could be worth its time."""
    if len(values) <= _LONG:
        return True
    usual = np.quantile(np.abs(np.nan_to_num(_sample(values))), 0.99, axis=0)
    return bool((np.fmax(np.fmax.reduce(values), -np.fmin.reduce(values)) > _FAR * usual).any())


def _together(chances: list[float]) -> float:
    """The chance of several matches. One must be rare by itself, and a weak one counts against."""
    if min(chances, default=1) > _RARE:
        return 1.0
    return POSSIBLE * math.prod(min(chance, 1) / POSSIBLE for chance in chances)


def _at_edges(values: Array) -> list[int]:
    """The statistics of the whole table, above it or below it."""
    n, best = len(values), _UNLIKELY
    found: list[int] = []
    if n > _STEADY and not _has_odd_edge(values):
        return found
    for top, bottom in np.ndindex(_EDGE + 1, _EDGE + 1):
        if min(top, bottom) > 1 or n - top - bottom < 3:
            continue
        block = Block(values[top : n - bottom])
        sides = [range(top - 1, -1, -1), range(n - bottom, n)]  # each from the inside out
        rows = [*sides[0], *sides[1]]
        chances = dict(zip(rows, block.chances(values[rows]), strict=True))
        if (chance := _together(list(chances.values()))) < best:
            best, found = chance, []
            for side in sides:
                # Rows beyond a lone total were added later. Among several, all are statistics.
                matched = [k for k, i in enumerate(side) if chances[i] < POSSIBLE]
                found += side if len(matched) > 1 else side[: max(matched, default=-1) + 1]
    return found


def _has_odd_edge(values: Array) -> bool:
    """Whether a first or last row is extreme, or near the mean or the deviation, in most cells."""
    core, ends = values[_EDGE:-_EDGE], values[np.r_[:_EDGE, -_EDGE:0]]
    sample = Block(_sample(core))
    near = 0.15 * sample.deviation  # about five standard errors of the sample's mean
    central = np.abs(ends - sample.mean) <= near
    extreme = (ends <= np.fmin.reduce(core)) | (ends >= np.fmax.reduce(core))
    hits = np.sum([central | extreme, np.abs(ends - sample.deviation) <= near], axis=2)
    return bool((hits >= np.maximum(1, MOST * np.sum(~np.isnan(ends), axis=1))).any())


def _anywhere(values: Array) -> list[int]:
    """The sum or the mean of all the other rows."""
    known = ~np.isnan(values)
    sums, counts = np.nansum(values, axis=0) - values, known.sum(axis=0) - known
    for i in near_sums(values, sums, counts)[:_TRIES]:
        if Block(np.delete(values, i, axis=0)).chance(values[i]) * len(values) < _UNLIKELY:
            return [i]
    return []


def _stale_total(values: Array) -> list[int]:
    """A last row within a tenth of the sums, and far beyond every other: it was not updated."""
    last, total = values[-1], np.nansum(values[:-1], axis=0)
    stale = np.abs(last - total) <= 0.1 * np.abs(total)
    if stale.any():
        stale &= np.abs(total) > 8 * np.fmax.reduce(np.abs(values[:-1]), initial=0)
    return [-1] if stale.sum() >= max(2, MOST * np.sum(~np.isnan(last))) else []


def _subtotals(values: Array, longest: int) -> list[int]:
    """The statistics below each group of rows, or above each. A grand total may come first."""
    for direction, start in ((1, 0), (-1, 0), (1, 1), (-1, 1)):
        chain = list(_chain(values[::direction], start, longest))
        alone = len(chain) == 1 and not start + 4 < chain[0][0].start < len(values) - _EDGE
        if _together([chance for _, chance in chain]) < _UNLIKELY and not alone:
            return [i if direction == 1 else -1 - i for rows, _ in chain for i in rows]
    return []


def _chain(values: Array, start: int, longest: int) -> Iterator[tuple[range, float]]:
    """Each run of rows that sums up those since the last run, and the chance of its first row."""
    length, evidence = 64, 1.0
    while start < len(values) - 1:
        rows = values[start : start + length]
        known = ~np.isnan(rows)
        sums, counts = np.where(known, rows, 0).cumsum(axis=0), known.cumsum(axis=0)
        ends = (1 + near_sums(rows[1:], sums[:-1], counts[:-1])[:_TRIES]).tolist()
        chances = {i: i * Block(rows[:i]).chance(rows[i]) for i in ends}
        found = [i for i in ends if chances[i] < POSSIBLE]
        # The sum of one row or the mean of two is no evidence, but it must not end a chain.
        found += [i for i in ends if evidence < _RARE and chances[i] < np.inf and i <= _EDGE]
        if found:
            block, stop = Block(rows[: found[0]]), start + found[0] + 1
            while stop < len(values) and block.chance(values[stop]) < POSSIBLE:
                stop += 1
            yield range(start + found[0], stop), chances[found[0]]
            start, length, evidence = stop, 64, evidence * chances[found[0]]
        elif length >= min(longest, len(values) - start):
            return
        else:
            length *= 16
