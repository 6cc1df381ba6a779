"""Blocks of time, the unit of evidence. The rows of one block share a shock."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from stagger_sym._compiler import kernel, unsigned
from stagger_sym._data.arrays import Bools, Floats, Ints
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.times import DAY_SECONDS

Unit = Literal["day", "part of a day", "rows"]

# A block has at least this many rows. In a short stream that is halved, down to the fewest, until there are so many.
BLOCK_ROWS = 48
FEWEST_BLOCK_ROWS = 6
WANTED_BLOCKS = 16
# Blocks are whole days once the rows cover this many. Before that they are hours, or less, in seconds.
FEWEST_DAYS = 8
PARTS_OF_A_DAY = 3600, 600, 60, 1
# Without days, blocks are doubled to stay within this number, since a shock may be of any length.
MOST_BLOCKS = 384
# This many of the latest blocks are never merged. Before them come so many pairs, then as many fours, and so on.
WHOLE_BLOCKS = 256
BLOCKS_OF_EACH_LENGTH = 64
# A change has lasted once it covers this many blocks. Where rows are counted, it must also cover this many rows,
# or this share of those in view.
LASTING_BLOCKS = 4
LASTING_ROWS = 512
LASTING_SHARE = 1 / 8
# Past this much excess variance, those rows grow with it.
GREAT_EXCESS = 8
# They are also this many times the longest swing that has passed, up to this many.
OUTLASTS = 3
MOST_OUTLASTING_ROWS = 4096
# Greater counts are scaled down to this many, to stay whole numbers.
MOST_ROWS = 2.0**60


class BlockSums(NamedTuple):
    """All that the evidence knows of some rows, by block. Weights and counts come down to the same sums."""

    rows: Floats
    expected: Floats  # positives, under the odds
    residual: Floats  # the positives less those expected
    variance: Floats  # of that, if rows were independent
    shocks: Floats  # how many the block holds, which is 1 unless blocks were merged

    def at(self, blocks: slice | Bools | Ints) -> BlockSums:
        return BlockSums(*(part[blocks] for part in self))


@dataclass(frozen=True)
class Blocks:
    """Of some rows in order, which are known by their places."""

    edges: Ints  # where each block starts, and the last one stops
    shocks: Floats
    unit: Unit
    gaps: Floats  # for each row, the time since the row before. Without times, 1
    lasting: int = LASTING_BLOCKS

    def __len__(self) -> int:
        return len(self.shocks)

    @cached_property
    def is_new_time(self) -> Bools:
        return self.gaps > 0

    @cached_property
    def of_rows(self) -> Ints:
        return np.arange(len(self)).repeat(np.diff(self.edges))

    def sums(self, inside: Ints, labels: Bools, chances: Floats, counts: Floats) -> BlockSums:
        """Of the rows at these places, which must rise."""
        rows, expected, residual, variance = _sums(inside.searchsorted(self.edges), inside, labels, chances, counts)
        return BlockSums(rows, expected, residual, variance, self.shocks)

    def since(self, first: int) -> Blocks:
        """Those from this one on, with their rows' places counted from there."""
        start = self.edges[first]
        return replace(self, edges=self.edges[first:] - start, shocks=self.shocks[first:], gaps=self.gaps[start:])

    def split(self, place: int) -> Blocks:
        """With an edge at this place."""
        at = int(self.edges.searchsorted(place))
        if self.edges[at] == place:
            return self
        shocks = np.insert(self.shocks, at, self.shocks[at - 1])
        return replace(self, edges=np.insert(self.edges, at, place), shocks=shocks)

    def joined(self, start: int, stop: int) -> Blocks:
        """With no edge between these places, so that the rows there count as one shock, unless they lasted."""
        is_within = (start < self.edges) & (self.edges < stop)
        is_within[-1] = False
        if np.count_nonzero(is_within) >= self.lasting:
            return self
        return replace(self, edges=self.edges[~is_within], shocks=self.shocks[~is_within[:-1]])


def blocks_of(kept: KeptRows, *, has_dates: bool, excess: float = 1.0, longest_swing: int = 0) -> Blocks:
    """Times need not be in order: a block may end wherever the day differs from that of the row before.

    Without days a shock may be of any length. So a change must last longer where the `excess` variance is great,
    and must outlast the `longest_swing` so far, which is in rows.
    """
    gaps = _gaps(kept)
    unit, may_start = _unit_of(kept) if has_dates else ("rows", gaps > 0)
    starts, span = _rows_before(kept)
    least = BLOCK_ROWS
    while least > FEWEST_BLOCK_ROWS and span < WANTED_BLOCKS * least:
        least //= 2
    while unit == "rows" and span > MOST_BLOCKS * least:
        least *= 2
    edges = _edges(starts, may_start, least)
    lasting = LASTING_BLOCKS
    if unit != "day":
        count = len(edges) - 1
        outlasting = (
            min(OUTLASTS * longest_swing, MOST_OUTLASTING_ROWS) * span / (kept.numbers[-1] + 1 - kept.numbers[0])
        )
        rows = max(LASTING_ROWS, LASTING_ROWS * excess / GREAT_EXCESS, outlasting)
        share = min(rows / span, LASTING_SHARE)
        lasting = max(int(share * count), lasting)
    firsts = _merged(len(edges) - 1)
    return Blocks(edges[firsts], np.diff(firsts).astype(float), unit, gaps, lasting)


def equal_blocks(edges: Ints) -> Blocks:
    """With these edges, of rows whose times play no part."""
    return Blocks(edges, np.ones(len(edges) - 1), "rows", np.ones(edges[-1]))


def with_closed_times(kept: KeptRows) -> KeptRows:
    """Without the rows of the latest time. More may come, and in any order."""
    if kept.times is None:
        return kept
    others = np.flatnonzero(kept.times != kept.times[-1])
    return kept.at(slice(others[-1] + 1 if len(others) else 0))


def _rows_before(kept: KeptRows) -> tuple[Ints, int]:
    """For each row, how many came before it; and how many there are in all.

    Without times, weights play no part: a block of one row with a great weight would have only one label.
    """
    if kept.times is None or not kept.is_weighted:
        return kept.numbers, int(kept.numbers[-1] + 1 - kept.numbers[0])
    weights = kept.weights * min(MOST_ROWS / kept.weights.sum(), 1)
    ends = weights.cumsum()
    return (ends - weights).astype(np.int64), math.ceil(ends[-1])


def _gaps(kept: KeptRows) -> Floats:
    """A row with no time shares it with no other."""
    gaps = np.ones(len(kept))
    if kept.times is None:
        return gaps
    np.abs(kept.times[1:] - kept.times[:-1], out=gaps[1:])
    gaps[np.isnan(gaps)] = 1
    return gaps


def _is_new(times: Floats) -> Bools:
    return np.append(True, times[1:] != times[:-1])


def _unit_of(kept: KeptRows) -> tuple[Unit, Bools]:
    """Also the rows at which a block may start."""
    if kept.times is None or kept.utc_offsets is None:
        return "rows", np.ones(len(kept), bool)
    local = kept.times + kept.utc_offsets
    is_new_day = _is_new(np.floor(local / DAY_SECONDS))
    days = np.count_nonzero(is_new_day)
    if 2 * days > kept.counts.sum():  # then the days say no more than a count of rows does
        return "rows", is_new_day
    if days >= FEWEST_DAYS or days == np.count_nonzero(_is_new(local)):
        return "day", is_new_day
    for seconds in PARTS_OF_A_DAY:
        is_new = _is_new(np.floor(local / seconds))
        if np.count_nonzero(is_new) >= WANTED_BLOCKS:
            break
    return "part of a day", is_new


def _merged(count: int) -> Ints:
    """The blocks at which a merged one starts, and the count. A block that was merged stays so as the stream grows."""
    blocks = np.arange(count + 1)
    past_whole = np.maximum(count - blocks - WHOLE_BLOCKS, 0)
    lengths = 2 ** np.ceil(np.log2(past_whole / (2 * BLOCKS_OF_EACH_LENGTH) + 1)).astype(int)
    return np.flatnonzero(blocks % lengths == 0)


@kernel
def _edges(numbers: Ints, may_start: Bools, least: int) -> Ints:
    """The last block may be short."""
    edges = np.zeros(len(numbers) + 1, np.int64)
    count = 0
    for place in range(1, len(numbers)):
        if may_start[place] and numbers[place] - numbers[edges[count]] >= least:
            count += 1
            edges[count] = place
    edges[count + 1] = len(numbers)
    return edges[: count + 2]


@kernel
def _sums(edges: Ints, inside: Ints, labels: Bools, chances: Floats, counts: Floats) -> Floats:
    """`edges` part `inside` into blocks."""
    sums = np.empty((4, len(edges) - 1))
    for block in range(len(edges) - 1):
        rows = expected = residual = variance = 0.0
        for at in range(edges[block], edges[block + 1]):
            place = unsigned(inside[unsigned(at)])
            chance = chances[place]
            rows += counts[place]
            expected += counts[place] * chance
            residual += counts[place] * (labels[place] - chance)
            variance += counts[place] * chance * (1 - chance)
        sums[0, block] = rows
        sums[1, block] = expected
        sums[2, block] = residual
        sums[3, block] = variance
    return sums


@kernel
def running_sums(labels: Bools, chances: Floats, counts: Floats) -> Floats:
    """The first four of `BlockSums`, over the rows before each place. Adding up `_sums` is ten times slower."""
    sums = np.empty((4, len(labels) + 1))
    rows = expected = residual = variance = 0.0
    for place in range(len(labels) + 1):
        sums[0, place] = rows
        sums[1, place] = expected
        sums[2, place] = residual
        sums[3, place] = variance
        if place < len(labels):
            chance = chances[place]
            rows += counts[place]
            expected += counts[place] * chance
            residual += counts[place] * (labels[place] - chance)
            variance += counts[place] * chance * (1 - chance)
    return sums
