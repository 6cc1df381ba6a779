"""Marks that date any row, also one that the store has dropped or that a model's file leaves out."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from itertools import starmap

import numpy as np

from stagger_sym._data.arrays import Ints
from stagger_sym._data.times import DAY_SECONDS, Scale, Times, first_early
from stagger_sym._results.history import Event, Journal
from stagger_sym._results.source import Source

# The latest rows are dated exactly: the time is marked wherever it changes.
RECENT_ROWS = 2048
# Of older rows, an even sample is marked, and the first of each day. The stride of each doubles to stay within this.
MAX_SAMPLE = 2048
# Thinning goes over all the marks, so it is done only at multiples of this, not for each row of a live stream.
THINNING_ROWS = 1024
# A row without a time is dated by the last that had one, if that is at most this many rows back.
MAX_GAP = 64


def mark_rows(journal: Journal, times: Times, scale: Scale, rows: int, first_event: int) -> None:
    """Take in the times of the rows that brought a model to `rows`. The result is the same in batches of any size.

    The rows that the events from `first_event` on name keep their exact times for as long as those are in the log.
    """
    source = journal.source
    source.zone = scale.zone
    carried = _carried(source, times, scale, rows)
    fresh = rows % THINNING_ROWS
    if len(carried) > fresh:
        thinned = carried[: len(carried) - fresh]
        source.times = _thinned(source.times, thinned, scale, rows - fresh, _named_rows(journal.events))
        carried = carried[len(thinned) :]
    _append(source, carried, scale, rows)
    first = next(iter(source.times), rows)
    named = (row for row in _named_rows(journal.events_since(first_event)) if first < row < rows)
    if new := {row: source.time_of(row) or "" for row in named if row not in source.times}:
        source.times = dict(sorted((source.times | new).items()))


def _carried(source: Source, times: Times, scale: Scale, rows: int) -> Times:
    """The times from the stream's first on, with each carried over a short gap. The source is told of their order."""
    start = rows - len(times)
    numbers = np.arange(start, rows)
    is_dated = ~np.isnan(times.seconds)
    last = Times.of([scale.read(next(reversed(source.times.values()), ""))], scale)
    dated_by = np.maximum.accumulate(np.where(is_dated, numbers, -1))
    carried = last.followed_by(times)[np.maximum(dated_by + 1 - start, 0)]
    if source.first_out_of_order is None and (early := first_early(times.seconds, last.seconds[0])) is not None:
        source.first_out_of_order = start + early
    dated_by = np.maximum(dated_by, source.last_dated)
    carried.seconds[numbers - dated_by > MAX_GAP] = math.nan
    source.last_dated = int(dated_by[-1])
    if source.times:
        return carried
    return carried[int(is_dated.argmax()) if is_dated.any() else len(carried) :]


def _append(source: Source, times: Times, scale: Scale, rows: int) -> None:
    last = next(reversed(source.times.values()), None)
    previous = None
    for row, time in enumerate(times.pairs(), rows - len(times)):
        if time != previous and (text := scale.text(*time)) != last:
            source.times[row] = last = text
        previous = time


def _named_rows(events: Iterable[Event]) -> list[int]:
    """Those that were recent when an event named them. Whether an older row's time is at hand depends on the batch."""
    return [
        row
        for event in events
        for row in (event.change.onset, event.change.detected, event.change.until)
        if row is not None and row >= event.row - RECENT_ROWS
    ]


def _thinned(marks: dict[int, str], times: Times, scale: Scale, rows: int, named: Collection[int]) -> dict[int, str]:
    """The marks worth keeping after `rows` rows, from the earlier `marks` and the `times` of the rows since."""
    first_new = rows - len(times)
    texts = list(marks.values())
    dated = np.append(np.fromiter(marks, np.int64), np.arange(first_new, rows))
    recent_from = rows - RECENT_ROWS
    exact_from = max(first_new - RECENT_ROWS, int(dated[0]))
    day_starts = dated[_day_starts(texts, times, scale)].tolist()
    wanted = {*range(0, rows, _stride(rows - 1)), *day_starts, *named, recent_from}
    candidates = wanted.union(dated[dated > recent_from].tolist())
    known = sorted(row for row in candidates if exact_from <= row < rows or row in marks)
    # From `exact_from` on, a row that has no mark has the time of the last one before it that has.
    places = np.searchsorted(dated, known, side="right") - 1
    old = places[places < len(texts)]
    new = places[places >= len(texts)] - len(texts)
    found = [*(texts[place] for place in old.tolist()), *starmap(scale.text, times[new].pairs())]
    return {
        row: text
        for row, text, previous in zip(known, found, [None, *found], strict=False)
        if text != previous or row in wanted
    }


def _day_starts(earlier: list[str], times: Times, scale: Scale) -> Ints:
    """The places at which a day later than all before it begins. Times that are plain numbers have no days."""
    if scale.is_number:
        return np.zeros(1, np.int64)
    earlier_days = (np.array(earlier, "U10").astype("M8[D]") - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    days = np.fmax.accumulate(np.append(earlier_days, np.floor(times.local / DAY_SECONDS)))
    periods = (days - days[0]) // _stride(int(days[-1] - days[0]))
    return np.flatnonzero(np.diff(periods, prepend=-1))


def _stride(last: int) -> int:
    return 1 << (last // MAX_SAMPLE).bit_length()
