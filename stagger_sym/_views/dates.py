"""Rows as dates in words, no more precise than what is known of them. Without dates, as row numbers."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from datetime import datetime, timedelta

import numpy as np

from stagger_sym._data.arrays import Floats
from stagger_sym._data.times import is_in_order, seconds_and_offset
from stagger_sym._logic.wording import printable
from stagger_sym._results.source import Source

DAY = timedelta(days=1)
MINUTE = timedelta(minutes=1)
SECOND = timedelta(seconds=1)
# A stream is told in the largest of those units that it holds more than this many of.
# An onset that is known to within as many is "about" a time, and any other lies "between" two.
FEW_UNITS = 7
# Rows that are under this share of their days' rows are "part of" those days.
WHOLE_SHARE = 0.9


class Dates:
    """
    >>> dates = Dates(Source(times={0: "2013-03-01", 700: "2013-03-08", 800: "2013-03-09"}), rows=900)
    >>> dates.onset(750, (720, 760)), dates.span(0, 800)
    ('8 March 2013', '1 to 8 March 2013')
    >>> Dates(Source(), rows=9000).onset(4321, (4200, 4500))
    'about row 4,300'
    """

    def __init__(self, source: Source, rows: int) -> None:
        self._source = source
        self._total = rows
        self._rows = sorted(row for row, text in source.times.items() if text)
        self._unit, self._times = _in_units([source.times[row] for row in self._rows])

    def __bool__(self) -> bool:
        return bool(self._times)

    def onset(self, row: int, bounds: tuple[int, int]) -> str:
        """A row that is only known to lie within these bounds."""
        first = min(row, bounds[0])
        last = max(row, bounds[1])
        if not self._are_dated(first, last):
            if first == last:
                return f"row {row:,}{self._number_at(row)}"
            rounded = round(row, 1 - len(str(last - first)))
            return f"about row {rounded if first <= rounded <= last else row:,}{self._number_at(row)}"
        doubt = self._time(last) - self._time(first)
        pause = self._time(row) - self._time(max(row - 1, first))  # in which no row came, such as a winter
        if doubt - pause > FEW_UNITS * self._unit:
            return f"some time {self.between(first, last)}"
        return f"{'about ' * bool(doubt or not self._is_known(last))}{self._words(self._time(row))}"

    def between(self, first: int, last: int) -> str:
        if not self._are_dated(first, last):
            return f"between rows {first:,} and {last:,}"
        if self._time(first) == self._time(last):
            return f"{self._preposition} {self._words(self._time(first))}"
        return f"between {self._ends(first, last, 'and')}"

    def span(self, start: int, stop: int) -> str:
        """The times of the first and last of these rows; empty if they have none."""
        return self._ends(start, stop - 1, "to") if self._are_dated(start, stop - 1) else ""

    def with_rows(self, start: int, stop: int) -> str:
        """The numbers of weighted rows would pass for counts, so they are given only where there are no dates."""
        span = self.span(start, stop)
        rows = row_range(start, stop)
        if span and self._source.is_weighted:
            return span
        return f"{span} ({rows})" if span else rows

    def during(self, start: int, stop: int) -> str:
        """With its preposition. The rows are named too, since they seldom begin and end with a day."""
        if not self.span(start, stop):
            return f"in {row_range(start, stop)}"
        if self._unit != DAY or self._are_whole_days(start, stop):
            return f"{self._preposition_for(start, stop)} {self.with_rows(start, stop)}"
        first_day = self._rows_of_day(start)
        last_day = self._rows_of_day(stop - 1)
        begins_late = not self._are_whole_days(start, min(first_day.stop, stop))
        ends_early = not self._are_whole_days(max(last_day.start, start), stop)
        whole_start = first_day.stop if begins_late else start
        whole_stop = last_day.start if ends_early else stop
        if whole_start >= whole_stop:
            return f"for part of {self.with_rows(start, stop)}"
        days = f"{self._preposition_for(whole_start, whole_stop)} {self.span(whole_start, whole_stop)}"
        sides = "days before and after" if begins_late and ends_early else "day before" if begins_late else "day after"
        return f"{days}, and for part of the {sides} ({row_range(start, stop)})"

    def _rows_of_day(self, row: int) -> range:
        bounds = [*self._rows, self._total]
        day = self._time(row)
        return range(bounds[bisect_left(self._times, day)], bounds[bisect_right(self._times, day)])

    def _are_whole_days(self, start: int, stop: int) -> bool:
        return stop - start >= WHOLE_SHARE * (self._rows_of_day(stop - 1).stop - self._rows_of_day(start).start)

    def _preposition_for(self, start: int, stop: int) -> str:
        return "from" if self._time(start) < self._time(stop - 1) else self._preposition

    @property
    def _preposition(self) -> str:
        return "on" if self._unit == DAY else "at"

    def _are_dated(self, first: int, last: int) -> bool:
        has_times = bool(self) and all(map(self._source.time_of, (first, last)))
        return has_times and self._time(first) <= self._time(last)

    def _time(self, row: int) -> datetime:
        return self._times[max(bisect_right(self._rows, row) - 1, 0)]

    def _is_known(self, row: int) -> bool:
        """Whether the kept times around a row leave it no other date."""
        following = bisect_left(self._rows, row)
        return following == len(self._rows) or self._times[following] - self._time(row) <= self._unit

    def _number_at(self, row: int) -> str:
        """For a time column of plain numbers."""
        time = self._source.time_of(row)
        return f" ({printable(self._source.time_column or 'time')} {time})" if time and not _is_date(time) else ""

    def _words(self, time: datetime) -> str:
        clock = {DAY: "", MINUTE: f"{time:%H:%M} on ", SECOND: f"{time:%H:%M:%S} on "}[self._unit]
        return f"{clock}{time.day} {time:%B} {time.year}"

    def _ends(self, first: int, last: int, link: str) -> str:
        """What the two times share is said once."""
        early, late = (self._words(self._time(row)).split() for row in (first, last))
        if early == late:
            return " ".join(late)
        if self._unit == DAY:
            early = early[: 3 if early[2] != late[2] else 2 if early[1] != late[1] else 1]
        elif early[1:] == late[1:]:
            early = early[:1]
        return " ".join([*early, link, *late])


def row_range(start: int, stop: int) -> str:
    """Both ends are included, as a reader expects."""
    return f"rows {start:,} to {stop - 1:,}" if stop - start > 1 else f"row {start:,}"


def _is_date(text: str) -> bool:
    return re.match(r"\d{4}-\d\d-\d\d", text) is not None


def _in_units(texts: list[str]) -> tuple[timedelta, list[datetime]]:
    """The unit in which to tell these times, and each cut down to it. No times, unless they are dates in order."""
    if not texts or not all(map(_is_date, texts)):
        return DAY, []
    written = [datetime.fromisoformat(text) for text in texts]
    times = [time.replace(tzinfo=None) for time in written]
    length = max(times) - min(times)
    has_clock = any(time.time() != datetime.min.time() for time in times)
    unit = next((unit for unit in (DAY, MINUTE) if length > FEW_UNITS * unit or not has_clock), SECOND)
    times = [time - (time - datetime.min) % unit for time in times]
    # Clocks go back in autumn while the instants go on; and rows may be shuffled within each unit.
    in_order = is_in_order(_seconds(written)) or is_in_order(_seconds(times))
    return unit, times if in_order and length else []


def _seconds(times: list[datetime]) -> Floats:
    return np.array([seconds_and_offset(time)[0] for time in times])
