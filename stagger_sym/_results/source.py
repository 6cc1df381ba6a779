"""Where a model's rows came from, for reports to speak in the user's terms."""

from __future__ import annotations

import math
import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from stagger_sym._data.arrays import Ints
from stagger_sym._data.times import WITHOUT_ZONE, Scale, Time, Times, is_in_order
from stagger_sym._logic.storage import Stored
from stagger_sym._results.bookmark import Bookmark
from stagger_sym._results.change import Change
from stagger_sym._results.waiting import Waiting

# Which of the day and the month comes first, or that dates are a spreadsheet's serial numbers.
DateSpelling = Literal["dmy", "mdy", "serial"]


@dataclass(frozen=True)
class Notation:
    """How the files so far wrote their values, for a later one that does not show it, and for exports."""

    marks: dict[str, str] = field(default_factory=dict)  # each column's decimal mark
    units: dict[str, str] = field(default_factory=dict)  # its currency or percent sign
    date_order: DateSpelling | None = None
    stored: dict[str, Stored] = field(default_factory=dict)  # how the latest that had each column stored it


@dataclass
class Source:
    """A model that was fed through the library knows only of times."""

    target: str | None = None
    time_column: str | None = None
    # Marks: the ISO 8601 times of a bounded set of rows. They are an even sample, each day's first, and recent ones
    # where the time changed. Empty text marks rows that came without times.
    times: dict[int, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    nominal: list[str] = field(default_factory=list)
    bookmark: Bookmark | None = None
    used: list[str] = field(default_factory=list)  # if there are any, no other column is an attribute
    target_is_condition: bool = False  # and so no column's name
    calendar: bool = False
    sort: bool = False
    notation: Notation | None = None
    zone: str | None = None  # in which the times are told, as `Scale` has it
    last_dated: int = 0  # the last row that came with a time
    first_out_of_order: int | None = None  # the first row whose time was before that of the row before
    # An earlier release saved it, which may have turned a file's offsets into UTC and then dropped them.
    offsets_dropped: bool = False
    is_weighted: bool = False  # some row has stood for more or fewer than one
    weight_column: str | None = None
    out_of_column: str | None = None  # with this, `target` counts the positives
    waiting: Waiting | None = None

    @property
    def scale(self) -> Scale | None:
        """None if no row has had a time."""
        first = next(iter(self.times.values()), None)
        return None if first is None else Scale(not re.match(r"\d{4}-\d\d-\d\d", first), self.zone)

    @property
    def has_dates(self) -> bool:
        """And not plain numbers, or no times."""
        return self.scale is not None and not self.scale.is_number

    @property
    def latest_seconds(self) -> float:
        """The time of the last row that had one, or NaN."""
        text = next((text for text in reversed(self.times.values()) if text), "")
        return self.scale.read(text)[0] if self.scale else math.nan

    def without_rows(self) -> Source:
        return replace(self, bookmark=self.bookmark and self.bookmark.without_rows(), waiting=None)

    def time_of(self, row: int) -> str | None:
        """The time of this row, or else of the last row before it that has a mark."""
        marked = sorted(self.times)
        before = bisect_right(marked, row)
        return (self.times[marked[before - 1]] or None) if before else None

    def day_of(self, row: int) -> str | None:
        """The time of the first mark on this row's day. Times that are plain numbers have no days."""
        time = self.time_of(row)
        scale = self.scale
        if time is None or scale is None or scale.is_number:
            return time
        return next(text for text in self.times.values() if text[:10] == time[:10])

    def marks(self) -> tuple[Ints, Times]:
        """The rows and their times, in order of row."""
        scale = self.scale or WITHOUT_ZONE
        rows = sorted(self.times)
        return np.array(rows, np.int64), Times.of((scale.read(self.times[row]) for row in rows), self.scale)

    def tell_in(self, zone: str) -> None:
        """The times so far must have a zone already, unless they are in UTC."""
        scale = Scale(zone=zone)
        self.zone = zone
        self.times = {row: scale.text(*scale.read(text)) for row, text in self.times.items()}

    def take_for_utc(self, zone: str) -> None:
        """For a model whose offsets were dropped, once its input shows that there were some."""
        self.offsets_dropped = False
        self.tell_in(zone)

    def dating(self) -> Callable[[Change], Change]:
        """A function that gives a change its times."""
        scale = self.scale
        if scale is None:
            return lambda change: change
        rows = sorted(self.times)
        # A mark says nothing of the rows after it unless the times are in order.
        in_order = self.first_out_of_order is None or is_in_order(self.marks()[1].seconds)

        def time(row: int | None) -> Time | None:
            if row is None or row < rows[0] or not (in_order or row in self.times):
                return None
            text = self.times[rows[bisect_right(rows, row) - 1]]
            return scale.value(*scale.read(text)) if text else None

        return lambda change: replace(
            change, onset_time=time(change.onset), detected_time=time(change.detected), until_time=time(change.until)
        )
