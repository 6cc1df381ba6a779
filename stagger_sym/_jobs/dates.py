"""Keeping the times of enough rows for reports to speak in dates."""

from __future__ import annotations

import datetime
from dataclasses import dataclass

import numpy as np
import polars as pl

from stagger_sym._results.change import Change
from stagger_sym._results.history import Journal

# An even sample of at most this many rows is dated, at a stride that doubles.
MAX_SAMPLE = 512
# A change's onset has its exact time if it is no more than this many rows before its detection.
LOOK_BACK = 4096


@dataclass
class Calendar:
    recent: pl.Series | None = None  # the times of the latest learned rows
    latest: datetime.datetime | float | None = None
    first_out_of_order: int | None = None  # a row of the input

    def note(self, journal: Journal, rows: int, learned: pl.DataFrame) -> None:
        """`learned` has the `row` and `time` of those just learned, which bring the model to `rows`."""
        self._check_order(learned.drop_nulls("time"))
        earlier = [] if self.recent is None else [self.recent.cast(learned["time"].dtype)]
        times = pl.concat([*earlier, learned["time"]])
        first, source = rows - len(times), journal.source
        stride = 1 << ((rows - 1) // MAX_SAMPLE).bit_length()
        wanted = {*range(0, rows, stride), rows - 1}
        wanted.update(row for change in journal.changes for row in _rows_of(change))
        new = sorted(row for row in wanted - source.times.keys() if first <= row < rows)
        dated = zip(new, times.gather([row - first for row in new]).to_list(), strict=True)
        kept = source.times | {row: _as_text(time) for row, time in dated if time is not None}
        source.times = {row: kept[row] for row in sorted(wanted & kept.keys())}
        self.recent = times.gather(np.arange(len(times))[-LOOK_BACK - 1 :])  # a copy, which lets the batch go

    def _check_order(self, dated: pl.DataFrame) -> None:
        if self.first_out_of_order is None and len(dated):
            times = dated["time"]
            backwards = dated["row"].filter(times < times.shift(1, fill_value=self.latest or times[0]))
            self.first_out_of_order, self.latest = next(iter(backwards), None), times[-1]


def _rows_of(change: Change) -> list[int]:
    return [row for row in (change.onset, change.detected) if row >= change.detected - LOOK_BACK]


def _as_text(time: datetime.datetime | float) -> str:
    return time.isoformat() if isinstance(time, datetime.datetime) else repr(time).removesuffix(".0")
