"""Keeping the times of a bounded set of rows, from which any row of the past can be dated."""

from __future__ import annotations

import datetime
from collections.abc import Iterable

import numpy as np
import polars as pl

from stagger_sym._data.arrays import Ints

# The latest rows are dated exactly: the time is kept wherever it changes.
RECENT_ROWS = 2048
# Of older rows, an even sample is kept, and the first of each day. Each has a stride that doubles to stay within this.
MAX_SAMPLE = 2048


def with_times(kept: dict[int, str], times: pl.Series, rows: int, pinned: Iterable[int]) -> dict[int, str]:
    """What `Source.times` holds after `rows` rows, of which the last had these `times`.

    A `pinned` row keeps its exact time, if it was first pinned while it was recent. No row's place in the result
    depends on where a batch ended.
    """
    dated = np.concatenate(
        [np.fromiter(kept, np.int64), rows - len(times) + times.is_not_null().arg_true().to_numpy().astype(np.int64)]
    )
    if not len(dated):
        return {}
    exact_from, recent_from = max(rows - len(times) - RECENT_ROWS - 1, int(dated[0])), rows - RECENT_ROWS - 1
    texts, times = list(kept.values()), times.drop_nulls()
    sample = range(0, rows, _stride(rows - 1))
    wanted = {*sample, *dated[_day_starts(texts, times)].tolist(), *pinned, recent_from, rows - 1}
    candidates = wanted.union(dated[dated > recent_from].tolist())
    known = sorted(row for row in candidates if exact_from <= row < rows or row in kept)
    # A row that is not listed has the time of the last one before it.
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
