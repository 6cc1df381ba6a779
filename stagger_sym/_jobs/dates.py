"""Keeping the times of a bounded set of rows, from which any row of the past can be dated."""

from __future__ import annotations

import datetime
from collections.abc import Collection

import numpy as np
import polars as pl

from stagger_sym._data.arrays import Ints
from stagger_sym._results.source import Source

# The latest rows are dated exactly: the time is kept wherever it changes.
RECENT_ROWS = 2048
# Of older rows, an even sample is kept, and the first of each day. Each has a stride that doubles to stay within this.
MAX_SAMPLE = 2048
# Thinning goes over all that is kept, so it is done only at multiples of this, not for each row of a live stream.
THINNING_ROWS = 256


def add_times(source: Source, times: pl.Series, rows: int, pinned: Collection[int]) -> None:
    """Take in the times of the rows that brought a model to `rows`. The result is the same in batches of any size.

    A `pinned` row keeps its exact time for good, if it was first pinned while it was recent.
    """
    since_thinning = rows % THINNING_ROWS
    if len(times) > since_thinning:
        source.times = _thinned(source.times, times[: len(times) - since_thinning], rows - since_thinning, pinned)
        times = times.tail(since_thinning)
    last = next(reversed(source.times.values()), None)
    for row, time in enumerate(times, rows - len(times)):
        if time is not None and (text := _as_text(time)) != last:
            source.times[row] = last = text
    first = next(iter(source.times), rows)
    if new := {row: str(source.time_of(row)) for row in pinned if first < row < rows and row not in source.times}:
        source.times = dict(sorted((source.times | new).items()))


def _thinned(kept: dict[int, str], times: pl.Series, rows: int, pinned: Collection[int]) -> dict[int, str]:
    """The times worth keeping after `rows` rows, from those `kept` before and the `times` of the rows since."""
    first_new = rows - len(times)
    new_rows = np.arange(first_new, rows)[times.is_not_null().to_numpy()]
    dated, texts, times = np.append(np.fromiter(kept, np.int64), new_rows), list(kept.values()), times.drop_nulls()
    if not len(dated):
        return {}
    recent_from, exact_from = rows - RECENT_ROWS, max(first_new - RECENT_ROWS, int(dated[0]))
    wanted = {*range(0, rows, _stride(rows - 1)), *dated[_day_starts(texts, times)].tolist(), *pinned, recent_from}
    candidates = wanted.union(dated[dated > recent_from].tolist())
    known = sorted(row for row in candidates if exact_from <= row < rows or row in kept)
    # From `exact_from` on, a row that is not dated has the time of the last one before it that is.
    places = np.searchsorted(dated, known, side="right") - 1
    old, new = places[places < len(texts)], places[places >= len(texts)] - len(texts)
    found = [*(texts[place] for place in old.tolist()), *map(_as_text, times.gather(new).to_list())]
    return {
        row: text
        for row, text, previous in zip(known, found, [None, *found], strict=False)
        if text != previous or row in wanted
    }


def _day_starts(earlier: list[str], times: pl.Series) -> Ints:
    """The places at which a day later than all before it begins. Times that are plain numbers have no days."""
    earlier_days = pl.Series(earlier, dtype=pl.String).str.head(10).str.to_date("%Y-%m-%d", strict=False)
    new_days = times.cast(pl.Date) if times.dtype.is_temporal() else earlier_days.clear(len(times))
    days = pl.concat([earlier_days, new_days]).to_physical().fill_null(0).cum_max().to_numpy()
    periods = (days - days[0]) // _stride(int(days[-1] - days[0]))
    return np.flatnonzero(np.diff(periods, prepend=-1))


def _stride(last: int) -> int:
    return 1 << (last // MAX_SAMPLE).bit_length()


def _as_text(time: datetime.datetime | float) -> str:
    return time.isoformat() if isinstance(time, datetime.datetime) else repr(time).removesuffix(".0")
