"""The watch for episodes: rows whose rate is outside its usual range, shocks included, and beyond chance."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from sympy import true

from stagger_sym._changes import slices
from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.blocks import BlockSums, equal_blocks, running_sums
from stagger_sym._changes.evidence import UNKNOWN_SHOCKS, Shocks, Trials, shocks_of
from stagger_sym._changes.findings import Episode, Findings
from stagger_sym._changes.rows import Fit, chances_of
from stagger_sym._changes.steps import LEAST_EFFECT
from stagger_sym._data.arrays import Floats, Ints

# An episode is this many of the usual deviations out, and has this many nats against independent rows.
UNUSUAL = 2.3
BEYOND_CHANCE = 13.0
# One that a lasting change brings back within this many was the start of that change.
EXPLAINED = 2.0
# The usual range is never taken to be narrower than that of shocks of this size, in log odds. Part of a day must be
# further out, since its hours may differ much more than days do.
LEAST_SIZE = 0.1
LEAST_SIZE_IN_A_DAY = 0.5
# Rows that are not whole blocks are tested more often, so their squared deviations must be greater by this much
# times one more than the log of how many such runs fill a block.
MORE_IN_A_BLOCK = 2.0
# Shocks within a block are measured on this many of the latest rows, in runs of this many.
RECENT_ROWS = 4096
RUN_ROWS = 32
# It has passed when the rows since favour the usual level by this many nats.
PASSED = 4.0
# The other level is this many deviations out, so a rate within half of that counts as usual. But it is at least
# these log odds, or the episode's own.
FURTHEST = 4.0
LEAST_FURTHEST = 1.0
# None begins within this many blocks after a step.
BLOCKS_OF_A_STEP = 2
# The latest rows are worth another look soon if they have come this share of the way to an episode.
NEARLY = 0.75


@dataclass(frozen=True)
class UsualRange:
    """As of the last scan."""

    shocks: Shocks = UNKNOWN_SHOCKS
    within_blocks: float = UNKNOWN_SHOCKS.most  # the size of shocks that last for a few rows
    rate: float = 0.0


class Watched(NamedTuple):
    found: Findings
    is_restless: bool  # an episode is open, or is near


class _Unusual(NamedTuple):
    """Some rows, by their places."""

    reach: float  # 1 at the edge of the usual range, or of chance if that is further
    start: int
    stop: int
    rise: float
    evidence: float


def usual_range(fit: Fit, shocks: Shocks, since: int) -> UsualRange:
    """`since` is the row from which everyone's level has held."""
    rows = fit.rows
    recent = rows.everyone[-RECENT_ROWS:]
    is_weighted = (rows.counts != 1).any()
    starts = np.arange(0, len(recent), RUN_ROWS)
    if is_weighted:  # part of a time may then be the positives of a count, without its negatives
        starts = np.unique(np.maximum.accumulate(np.arange(len(recent)) * rows.blocks.is_new_time[recent])[starts])
    runs = equal_blocks(np.append(starts, len(recent)))
    within = shocks_of(runs.sums(recent - recent[0], rows.positive[recent], fit.chances[recent], rows.counts[recent]))
    held = slice(min(rows.place(since), len(rows.numbers) - 1), None)
    return UsualRange(shocks, within.most, float(np.average(rows.positive[held], weights=rows.weights[held])))


class Watch:
    """`fit` has the present odds. The rows from place `closed` on share the latest time, of which more may come."""

    def __init__(self, fit: Fit, usual: UsualRange, closed: int) -> None:
        rows = fit.rows
        self._fit = fit
        self._rows = rows
        self._usual = usual
        self._closed = closed
        self._block_rows = float(np.median(np.diff(rows.blocks.edges)))
        self._chances = chances_of(fit.log_odds - rows.offsets).clip(1e-6, 1 - 1e-6)
        self._totals = running_sums(rows.positive, self._chances, rows.weights)

    def updated(self, found: Findings, judged: int) -> Watched:
        """Whole blocks that ended by row `judged` have been looked at before."""
        later, is_restless = self._updated(found, judged)
        told = {(episode.key, episode.until) for episode in found.episodes}
        episodes = (one if (one.key, one.until) in told else self._named(found, one) for one in later.episodes)
        return Watched(replace(later, episodes=tuple(episodes)), is_restless)

    def _updated(self, found: Findings, judged: int) -> Watched:
        """The rows of the episodes are not yet named."""
        rows = self._rows
        found = self._followed(found)
        while not found.open_episode:
            floor = self._floor(found)
            unusual = self._first_in_blocks(floor, rows.place(judged)) or self._latest(floor)
            if unusual.reach < 1:
                return Watched(found, unusual.reach > NEARLY)
            found = self._followed(self._with_new(found, unusual, floor))
        return Watched(found, True)

    def in_hindsight(self, found: Findings, since: int) -> Findings:
        """With the episodes from this row on that the present odds show, and the odds of their time did not."""
        earlier = replace(found, episodes=tuple(episode for episode in found.episodes if episode.onset < since))
        if earlier.open_episode:
            return found
        again = self._updated(earlier, since).found
        told = [range(episode.onset, episode.until or self._rows.stop) for episode in found.episodes]
        missed = [
            self._named(found, episode)
            for episode in again.episodes
            if episode.until and not any(episode.onset < span.stop and span.start < episode.until for span in told)
        ]
        episodes = sorted([*found.episodes, *missed], key=lambda episode: episode.onset)
        return replace(found, episodes=tuple(episodes), keys=again.keys)

    def is_explained(self, episode: Episode) -> bool:
        """Whether it is within the usual range of the present odds."""
        start = self._rows.place(episode.onset)
        stop = self._rows.place(episode.until or self._rows.stop)
        if start >= stop:
            return False
        unusual = self._strongest(np.array([start]), stop, self._size, EXPLAINED)
        return unusual.reach < 1 or unusual.rise * episode.rise < 0

    @property
    def edge(self) -> float:
        """Of the usual range, in log odds."""
        return UNUSUAL * self._size

    @property
    def _size(self) -> float:
        least = LEAST_SIZE_IN_A_DAY if self._rows.blocks.unit == "part of a day" else LEAST_SIZE
        return max(self._usual.shocks.most, least)

    def _floor(self, found: Findings) -> int:
        """The first place at which another may begin. The first rows after a step are part of that."""
        rows = self._rows
        edges = rows.blocks.edges
        places = [rows.place(span.stop) for span in found.passed]
        for step in found.steps:
            if step.onset >= rows.start:
                block = int(edges.searchsorted(rows.place(step.onset))) + BLOCKS_OF_A_STEP
                places.append(int(edges[min(block, len(edges) - 1)]))
        return max(places, default=0)

    def _first_in_blocks(self, floor: int, judged: int) -> _Unusual | None:
        """Among the runs of whole blocks that are too short to have lasted. The last block may still grow."""
        blocks = self._rows.blocks
        ends = 1 + np.flatnonzero((blocks.edges[1:-1] > max(judged, floor)) & (blocks.edges[1:-1] <= self._closed))
        for end in ends.tolist():
            starts = np.unique(blocks.edges[max(end - blocks.lasting, 0) : end].clip(floor))
            unusual = self._strongest(starts, int(blocks.edges[end]), self._size, UNUSUAL)
            if unusual.reach >= 1:
                return unusual
        return None

    def _latest(self, floor: int) -> _Unusual:
        """Among the runs of rows that go on to the last. Weighted rows are judged only when their time is over."""
        blocks = self._rows.blocks
        stop = self._closed if (self._rows.counts != 1).any() else int(blocks.edges[-1])
        first = max(int(blocks.edges[max(len(blocks) - blocks.lasting, 0)]), floor)
        starts = first + np.flatnonzero(blocks.is_new_time[first:stop])
        size = max(self._size, self._usual.within_blocks, LEAST_SIZE_IN_A_DAY)
        runs = np.maximum(self._block_rows / (stop - starts), 1)
        return self._strongest(starts, stop, size, np.sqrt(UNUSUAL**2 + MORE_IN_A_BLOCK * (1 + np.log(runs))))

    def _strongest(self, starts: Ints, stop: int, size: float, deviations: float | Floats) -> _Unusual:
        """Of the runs from each of the `starts` to the stop. The plain rate must show it too."""
        if not len(starts):
            return _Unusual(0.0, stop, stop, 0.0, 0.0)
        rows, expected, residual, variance = self._totals[:, [stop]] - self._totals[:, starts]
        trials = Trials.of(BlockSums(rows, expected, residual, variance, np.ones(len(rows))))
        deviances = trials.deviances(np.zeros(1))[:, 0]
        squares = deviances / (1 + size**2 * trials.spread / self._shocks_in(starts, stop))
        reaches = np.sqrt(np.minimum(squares / deviations**2, deviances / (2 * BEYOND_CHANCE)))
        rate = self._usual.rate
        plain = expected + residual - rows * rate
        is_shown = (2 * plain * residual >= residual**2) & (plain**2 >= BEYOND_CHANCE * rows * rate * (1 - rate))
        reaches[~is_shown | (abs(residual) < LEAST_EFFECT * abs(plain))] = 0
        best = int(reaches.argmax())
        hits = trials.hits[best]
        chance = trials.chance[best]
        rise = math.log((hits + 1 / 2) / (trials.total[best] - hits + 1 / 2) * (1 - chance) / chance)
        rise = math.copysign(rise, residual[best])
        return _Unusual(float(reaches[best]), int(starts[best]), stop, rise, float(squares[best]) / 2)

    def _shocks_in(self, starts: Ints, stop: int) -> Floats:
        """How many independent ones each run holds. Further ones count half, since the heavy tail shows in a sum."""
        edges = self._rows.blocks.edges
        blocks = np.interp(stop, edges, np.arange(len(edges))) - np.interp(starts, edges, np.arange(len(edges)))
        return np.asarray(1 + np.maximum(blocks - 1, 0) / self._usual.shocks.length / 2)

    def _with_new(self, found: Findings, unusual: _Unusual, floor: int) -> Findings:
        """One that follows close on another, the same way, is more of that one."""
        rows = self._rows
        blocks = rows.blocks
        last_block = max(int(blocks.edges[blocks.of_rows[unusual.stop - 1]]), unusual.start)
        through = int(rows.numbers[last_block]) + 1
        block_before = int(blocks.edges[max(blocks.of_rows[unusual.start] - 1, 0)])
        for last in found.episodes[-1:]:
            if last.rise * unusual.rise > 0 and (last.until or 0) >= rows.numbers[block_before]:
                return found.with_last_episode(replace(last, until=None, through=through))
        first = max(block_before, floor)
        starts = first + np.flatnonzero(blocks.is_new_time[first : last_block + 1])
        starts = np.append(starts, unusual.start)
        onset = int(rows.numbers[starts[self._leads(first, unusual.stop, unusual.rise)[starts - first].argmin()]])
        episode = Episode(true, Dated(unusual.evidence, onset, onset, onset), unusual.rise, found.keys + 1, through)
        if unusual.stop > self._closed:
            episode = replace(episode, through=rows.stop, is_sure=False)
        return replace(found, episodes=(*found.episodes, episode), keys=episode.key)

    def _followed(self, found: Findings) -> Findings:
        """The open episode, if there is one, is closed if it has passed."""
        rows = self._rows
        episode = found.open_episode
        if episode is None:
            return found
        start = rows.place(episode.onset)
        through = rows.place(episode.through)
        ends = through + np.flatnonzero(rows.blocks.is_new_time[through : self._closed + 1])
        if not len(ends):
            return found
        if not episode.is_sure and self._strongest(np.array([start]), int(ends[0]), self._size, UNUSUAL).reach < 1:
            return replace(found, episodes=found.episodes[:-1])
        leads = self._leads(through, int(ends[-1]), episode.rise)[ends - through]
        most = np.maximum.accumulate(leads)
        peaks = np.maximum.accumulate(np.where(leads == most, ends, 0))
        # A lull is no end: the rows since must be as many as the episode's, or make up a block.
        is_long = ends - peaks >= np.minimum(peaks - start, self._block_rows)
        has_passed = is_long & (most - leads > PASSED)
        episode = replace(episode, is_sure=True)
        if has_passed.any():
            stop = int(peaks[has_passed.argmax()])
            evidence = self._strongest(np.array([start]), stop, self._size, UNUSUAL).evidence
            began = episode.began._replace(evidence=max(evidence, episode.began.evidence))
            episode = replace(episode, began=began, until=int(rows.numbers[stop]))
        return found.with_last_episode(episode)

    def _leads(self, start: int, stop: int, rise: float) -> Floats:
        """The nats by which the rows from `start` up to each place favour an episode's level over the usual one."""
        rise = math.copysign(max(FURTHEST * self._size, min(abs(rise), LEAST_FURTHEST)), rise)
        gains = self._rows.positive[start:stop] * rise - np.log1p(self._chances[start:stop] * math.expm1(rise))
        return np.append(0, np.cumsum(self._rows.weights[start:stop] * gains))

    def _named(self, found: Findings, episode: Episode) -> Episode:
        """With the few rows in which it lies, if there are such."""
        span = range(max([self._rows.start, *(step.onset for step in found.steps)]), episode.until or self._rows.stop)
        if episode.onset <= span.start:
            return episode
        wheres = (name.where for name in slices.names_of_added(self._fit, span, episode.onset))
        holding = (where for where in wheres if slices.holds_all(self._fit, where, span, episode.onset))
        return replace(episode, where=next(holding, true))
