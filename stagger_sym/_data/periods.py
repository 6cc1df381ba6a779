"""Periods as people write them: a month, a day, a range of dates, or a range of rows."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from stagger_sym._data.arrays import Bools, Ints
from stagger_sym._data.dates import in_iso, is_month, parse_date
from stagger_sym._data.times import Scale, Times, seconds_and_offset
from stagger_sym._errors import StaggerError

# Beside dates, a bare number in this range is a year, and any other is a row.
YEARS = range(1900, 2200)

_RANGE = re.compile(r"\.{2,3}| to |(?<=-\d\d)[/:](?=\d{4}-)|(?<=\d)\u2013| [-\u2013] ")
_WHOLE_NUMBER = re.compile(r"\d{1,18}|\d{1,3}([,_]\d{3}){1,5}")
_EXAMPLES = "2013, 2013-07, 2013-07-04, 2013-07-01..2013-07-15 or rows 0..999"


@dataclass(frozen=True)
class Span:
    """From `start` up to `stop`, in rows or in times. Those are on the local clock, unless an end has an offset."""

    name: str
    start: float
    stop: float
    is_rows: bool
    has_offsets: tuple[bool, bool] = False, False

    def holds(self, rows: Ints, times: Times) -> Bools:
        if self.is_rows:
            return (rows >= self.start) & (rows < self.stop)
        return self.has_begun_by(times) & self.ends_after(times)

    def has_begun_by(self, times: Times) -> Bools:
        return (times.seconds if self.has_offsets[0] else times.local) >= self.start

    def ends_after(self, times: Times) -> Bools:
        return (times.seconds if self.has_offsets[1] else times.local) < self.stop


def read_period(period: Any, scale: Scale | None) -> Span:
    """Both ends are included, except in Python's own `range(0, 1000)` and `0:1000`. Either may be left open.

    >>> read_period("2013-07..2013-08", Scale()).stop == read_period("2013-09-01", Scale()).start
    True
    >>> read_period(range(1000), None)
    Span(name='rows 0 to 999', start=0, stop=1000, is_rows=True, has_offsets=(False, False))
    """
    text = " ".join(_as_text(period).split())
    if python_range := re.fullmatch(r"(?:rows )?(\d{0,18}):(\d{0,18})", text):
        span = _rows(int(python_range[1] or 0), int(python_range[2]) if python_range[2] else math.inf)
    else:
        span = _between(text, scale)
    if span.start >= span.stop and span.has_offsets[0] == span.has_offsets[1]:
        raise StaggerError(f"the period {text!r:.80} is empty: it must begin before it ends")
    return span


def _as_text(period: Any) -> str:
    """Dates, and the periods of pandas and NumPy, print as text that is read here."""
    if isinstance(period, range | slice) and period.step in (None, 1):
        if not isinstance(period.start or period.stop or 0, int | np.integer):
            return _as_text((period.start, period.stop))
        return f"{period.start or 0}:{'' if period.stop is None else period.stop}"
    if isinstance(period, tuple | list) and len(period) == 2:
        return "..".join("" if end is None else str(end) for end in period)
    return str(period)


def _between(text: str, scale: Scale | None) -> Span:
    bare = re.sub(r"(?i)^rows? ?", "", text)
    is_hyphenated = re.fullmatch(r"\d+-\d+", bare) and not re.fullmatch(r"\d{4}-\d\d?", text)
    ends = [end.strip() for end in (bare.split("-") if is_hyphenated else _RANGE.split(bare))]
    given = list(filter(None, ends))
    if len(ends) > 2 or not given:
        raise StaggerError(f"{text!r:.80} is no period; write one such as {_EXAMPLES}")
    numbers = [int(end.replace(",", "")) for end in given if _WHOLE_NUMBER.fullmatch(end)]
    are_times = scale and (scale.is_number or all(number in YEARS for number in numbers))
    if len(numbers) == len(given) and (bare != text or (len(ends) == 2 and not are_times)):
        return _rows(numbers[0] if ends[0] else 0, numbers[-1] + 1 if ends[-1] else math.inf)
    if scale is None:
        raise StaggerError(f"the rows have no times, so {text!r:.80} is no period; give rows, such as 0..999")
    try:
        start, _, start_has_offset = _extent(ends[0], scale)
        _, stop, stop_has_offset = _extent(ends[-1], scale)
    except (ValueError, OverflowError):
        examples = "3, 3..7 or rows 0..999, as the times are plain numbers" if scale.is_number else _EXAMPLES
        raise StaggerError(f"{text!r:.80} is no period; write one such as {examples}") from None
    name = " to ".join(given) if all(ends) else f"from {ends[0]}" if ends[0] else f"up to {ends[1]}"
    return Span(name, start, stop, is_rows=False, has_offsets=(start_has_offset, stop_has_offset))


def _rows(start: int, stop: float) -> Span:
    name = f"rows {start:,} to {stop - 1:,}" if stop < math.inf else f"rows from {start:,}"
    return Span(name, start, stop, is_rows=True)


def _extent(text: str, scale: Scale) -> tuple[float, float, bool]:
    """Its start and stop, and whether it has an offset. An open end is empty."""
    if not text:
        return -math.inf, math.inf, False
    if scale.is_number:
        return float(text), math.nextafter(float(text), math.inf), False
    start, stop = _calendar_extent(text)
    return seconds_and_offset(start)[0], seconds_and_offset(stop)[0], start.tzinfo is not None


def _calendar_extent(text: str) -> tuple[datetime, datetime]:
    """A time stands for all of its last unit: 13:45 is a minute long."""
    if re.fullmatch(r"\d{4}", text):
        return _months(int(text), 1, 12)
    if quarter := re.fullmatch(r"(?i)(\d{4})[- ]?Q([1-4])", re.sub(r"(?i)^(Q\d) (\d+)$", r"\2\1", text)):
        return _months(int(quarter[1]), 3 * int(quarter[2]) - 2, 3)
    start = parse_date(text)
    if start is None:
        raise ValueError(text)
    text = in_iso(text) or text
    if is_month(text):
        return _months(start.year, start.month, 1)
    if clock := re.search(r"[T ]\d\d((?::\d\d)*)", text):
        return start, start + timedelta(hours=1) / 60 ** clock[1].count(":")
    return start, start + timedelta(days=7 if re.search(r"W\d\d$", text) else 1)


def _months(year: int, month: int, count: int) -> tuple[datetime, datetime]:
    years, months = divmod(month - 1 + count, 12)
    return datetime(year, month, 1), datetime(year + years, months + 1, 1)


def extent_in_words(times: Times, scale: Scale) -> str:
    """From the earliest to the latest, written so that either can be given back as a period."""
    ends = times[np.array([np.nanargmin(times.seconds), np.nanargmax(times.seconds)])]
    first, last = (scale.text(*end).removesuffix("T00:00:00") for end in ends.pairs())
    return f"from {first} to {last}"
