"""Knowing rows again by their content, whatever their file is now called and however it is packed.

A part that begins with an earlier one is known by a digest. One whose rows only overlap is lined up with the hashes
that are kept of the latest rows.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stagger_sym._data.arrays import Bools, Ints
from stagger_sym._files.survey import Hashes
from stagger_sym._results.bookmark import Part

# What has become of a row. One that is `DONE` has been learned, or waits in the model, or was skipped.
UNREAD, UNLABELLED, DONE = range(3)
States = NDArray[np.int8]

MAX_PARTS = 20_000
# The hashes of this many of the latest rows are kept.
HASHED_ROWS = 2**17
# Fewer rows than this may well be repeated by chance, unless they have times.
TELLING_ROWS = 16
# Rows are lined up by runs of at least and at most this many, long enough to agree by chance this seldom.
SHORTEST_RUN = 4
LONGEST_RUN = 64
CHANCE = 1e-6
# Rows are lined up one by one, in any order, if this share of them are distinct and half of them agree.
DISTINCT = 0.9

_ODD = np.uint64(0x9E3779B97F4A7C15)


class Known(NamedTuple):
    """Of the rows of one part."""

    states: States
    earlier: list[Part]  # those in which some of them were read
    doubted: int | None = None  # the first row that may be new, or one that was read and has been changed


class Ledger:
    """`is_dated` says that rows have times, so that two which are alike are seldom two events."""

    def __init__(self, parts: Sequence[Part], *, is_dated: bool) -> None:
        self._parts = [part for part in reversed(parts) if part.digest is not None]
        self._is_dated = is_dated
        self._by_first: dict[int | None, list[Part]] = {}
        for part in self._parts:
            self._by_first.setdefault(part.first, []).append(part)

    def known(self, name: str, hashes: Hashes) -> Known:
        states = np.zeros(len(hashes), np.int8)
        earlier = []
        start = 0
        while part := self._part_at(name, hashes, start):
            states[start : start + part.rows] = states_of(part)
            earlier.append(part)
            start += part.rows
        if start == len(hashes):
            return Known(states, earlier)
        ordered = np.sort(hashes[start:])
        others = [part for part in self._parts if part not in earlier and _share_a_row(ordered, _hashes_of(part))]
        rest = self._lined_up(others, hashes[start:])
        states[start:] = rest.states
        doubted = None if rest.doubted is None else start + rest.doubted
        if not earlier and not rest.earlier and self._begins_as_a_long_part(hashes):
            doubted = 1
        return Known(states, earlier + rest.earlier, doubted)

    def _part_at(self, name: str, hashes: Hashes, start: int) -> Part | None:
        """The longest that these rows repeat from `start` on."""
        if start == len(hashes):
            return None
        candidates: list[Part] = [*self._by_first.get(int(hashes[start]), ()), *self._by_first.get(None, ())]
        for part in sorted(candidates, key=lambda part: -part.rows):
            if start + part.rows > len(hashes):
                continue
            states = states_of(part)
            is_in_place = not start and (self._is_dated or part.name == name or part.rows == len(hashes))
            is_telling = np.count_nonzero(states == DONE) >= (1 if is_in_place else TELLING_ROWS)
            if is_telling and _digest(hashes[start : start + part.rows], states) == part.digest:
                return part
        return None

    def _begins_as_a_long_part(self, hashes: Hashes) -> bool:
        """One of which too few hashes are kept to line these rows up."""
        alike = self._by_first.get(int(hashes[0]), ()) if self._is_dated else ()
        return any(len(_hashes_of(part)) < part.rows for part in alike)

    def _lined_up(self, parts: list[Part], hashes: Hashes) -> Known:
        states = np.zeros(len(hashes), np.int8)
        is_found = np.zeros(len(hashes), bool)
        overlaps = [(part, places) for part in parts if (places := _places_in(part, hashes)).max() >= 0]
        for part, places in overlaps:
            states = np.maximum(states, np.where(places >= 0, states_of(part)[places], UNREAD))
            is_found |= places >= 0
        doubted = []
        for part, places in overlaps:
            may_be_edited = self._is_dated or len(hashes) > part.rows
            overlap = _Overlap(part, places, may_be_edited=may_be_edited)
            for gap in _stretches(~is_found):
                own = overlap.states_in(gap)
                if own is None:
                    doubted.append(gap.start)
                elif own.any():
                    states[gap] = own
                    is_found[gap] = True
        return Known(states, [part for part, _ in overlaps], min(doubted, default=None))


class _Overlap:
    """`places` has, for each new row, its place in the earlier part or -1."""

    def __init__(self, part: Part, places: Ints, *, may_be_edited: bool) -> None:
        self._places = places
        self._states = states_of(part)
        self._unhashed = part.rows - len(_hashes_of(part))
        self._may_be_edited = may_be_edited
        self._found = np.concatenate([[-1], np.sort(places[places >= 0]), [part.rows]])

    def states_in(self, gap: slice) -> States | None:
        """Of rows that were not found. They are new, unless rows are gone from the same place. None if in doubt."""
        count = gap.stop - gap.start
        before = self._places[gap.start - 1] if gap.start else -1
        after = self._places[gap.stop] if gap.stop < len(self._places) else -1
        gone_after = range(before + 1, self._found[self._found.searchsorted(before) + 1]) if before >= 0 else range(0)
        gone_before = range(self._found[self._found.searchsorted(after) - 1] + 1, after) if after >= 0 else range(0)
        states = np.zeros(count, np.int8)
        if not gone_after and not gone_before:
            return states
        if before >= 0 and after >= 0:
            is_same = gone_after == gone_before and len(gone_after) == count
            return self._states[gone_after] if is_same and self._are_edited(gone_after) else None
        if gone_after:
            if len(gone_after) > count or (self._states[gone_after] == DONE).any():
                return None
            states[: len(gone_after)] = self._states[gone_after]
            return states
        return self._states_at_start(gone_before, count)

    def _states_at_start(self, gone: range, count: int) -> States | None:
        if count > len(gone):
            return None
        own = gone[-count:]
        is_older = gone.stop <= self._unhashed and (self._states[gone] == DONE).all()
        was_unlabelled = not (self._states[own] == DONE).any()
        is_same = count == len(gone) and self._are_edited(gone)
        return self._states[own] if is_older or was_unlabelled or is_same else None

    def _are_edited(self, rows: range) -> bool:
        return self._may_be_edited or not (self._states[rows] == DONE).any()


def as_part(name: str, states: States, hashes: Hashes | None) -> Part:
    """Up to the last row that was dealt with. A pipe has no hashes."""
    rows = len(states) - int((states[::-1] != UNREAD).argmax()) if states.any() else 0
    states = states[:rows]
    is_open = states != DONE
    packed = zlib.compress(states[is_open.argmax() :].tobytes(), 1) if is_open.any() else b""
    if hashes is None:
        return Part(name, rows, None, states=packed)
    first = int(hashes[0]) if rows and states[0] == DONE else None
    latest = hashes[max(rows - HASHED_ROWS, 0) : rows]
    return Part(name, rows, _digest(hashes[:rows], states), first, packed, latest.astype("<u8").tobytes())


def states_of(part: Part) -> States:
    states = np.full(part.rows, DONE, np.int8)
    if part.states:
        last = np.frombuffer(zlib.decompress(part.states), np.int8)
        states[part.rows - len(last) :] = last
    return states


def bounded(earlier: Sequence[Part], present: Sequence[Part]) -> tuple[Part, ...]:
    """The oldest lose their hashes, and then are forgotten. None of the `present` input is."""
    kept = []
    room = HASHED_ROWS
    for part in reversed([*earlier[max(len(earlier) + len(present) - MAX_PARTS, 0) :], *present]):
        hashes = _hashes_of(part)
        hashes = hashes[max(len(hashes) - room, 0) :]
        room -= len(hashes)
        kept.append(replace(part, hashes=hashes.tobytes()))
    return tuple(reversed(kept))


def _hashes_of(part: Part) -> Hashes:
    return np.frombuffer(part.hashes, "<u8")


def _digest(hashes: Hashes, states: States) -> int:
    """A row that had no label is left out, since that may have been filled in."""
    factors = np.arange(1, 2 * len(hashes), 2, dtype=np.uint64)
    factors *= hashes
    return int(factors.sum(where=states == DONE))


def _share_a_row(ordered: Hashes, others: Hashes) -> bool:
    return bool((ordered.take(ordered.searchsorted(others), mode="clip") == others).any())


def _places_in(part: Part, new: Hashes) -> Ints:
    """For each new row, its place in the part or -1."""
    old = _hashes_of(part)
    _, counts = np.unique(old, return_counts=True)
    is_distinct = len(old) >= TELLING_ROWS and len(counts) > DISTINCT * len(old)
    places = _places_of(_numbered(new), _numbered(old)) if is_distinct else np.full(len(new), -1)
    if 2 * np.count_nonzero(places >= 0) < max(min(len(old), len(new)), TELLING_ROWS):
        chance_of_a_pair = min(float(counts @ (counts - 1) + 1) / len(old) ** 2, 0.99)
        needed = math.ceil(math.log(CHANCE / (len(old) * len(new))) / math.log(chance_of_a_pair))
        length = min(max(needed, SHORTEST_RUN), LONGEST_RUN)
        places = np.full(len(new), -1)
        starts = _places_of(_runs(new, length), _runs(old, length))
        places[: len(starts)] = starts
        places = _extended(places, new, old)
        places = _backwards(_extended(_backwards(places, len(old)), new[::-1], old[::-1]), len(old))
    return np.where(places >= 0, places + part.rows - len(old), -1)


def _places_of(new: Hashes, old: Hashes) -> Ints:
    """Only of the keys that are there once on each side."""
    places = np.full(len(new), -1)
    new_once = _once(new)
    old_once = _once(old)
    _, in_new, in_old = np.intersect1d(new[new_once], old[old_once], assume_unique=True, return_indices=True)
    places[new_once[in_new]] = old_once[in_old]
    return places


def _once(keys: Hashes) -> Ints:
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    return np.asarray(firsts[counts == 1])


def _numbered(hashes: Hashes) -> Hashes:
    """So that the second of two like rows matches only a second."""
    order = np.argsort(hashes, kind="stable")
    repeats = np.empty(len(hashes), np.uint64)
    repeats[order] = np.arange(len(hashes)) - hashes[order].searchsorted(hashes[order])
    return hashes + repeats * _ODD


def _runs(hashes: Hashes, length: int) -> Hashes:
    """A hash of the run of rows that starts at each."""
    runs = np.zeros(max(len(hashes) - length + 1, 0), np.uint64)
    for ahead in range(length):
        runs = runs * _ODD + hashes[ahead : ahead + len(runs)]
    return runs


def _extended(places: Ints, new: Hashes, old: Hashes) -> Ints:
    """The rows after one that was found are found too, for as long as they agree."""
    rows = np.arange(len(new))
    last_found = np.maximum.accumulate(np.where(places >= 0, rows, 0))
    guesses = places[last_found] + rows - last_found
    is_free = np.ones(len(old) + 1, bool)
    is_free[places] = False
    is_free[-1] = False
    within = guesses.clip(0, len(old))
    agrees = (places[last_found] >= 0) & is_free[within] & (old.take(within, mode="clip") == new)
    misses = np.cumsum(~agrees)
    return np.where(agrees & (misses == misses[last_found]), guesses, places)


def _backwards(places: Ints, count: int) -> Ints:
    return np.where(places >= 0, count - 1 - places, -1)[::-1]


def _stretches(marked: Bools) -> Iterator[slice]:
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False)).tolist()
    return map(slice, edges[::2], edges[1::2])
