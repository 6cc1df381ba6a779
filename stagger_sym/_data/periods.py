"""Periods as people write them: a month, a day, a range of dates, or a range of rows."""

from __future__ import annotations

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from stagger_sym._data.arrays import Bools, Floats, Ints
from stagger_sym._data.times import Scale
from stagger_sym._errors import StaggerError

# Beside dates, a bare number in this range is a year, and any other is a row.
YEARS = range(1900, 2200)

_MONTH_FORMATS = "%Y-%m", "%Y/%m", "%B %Y", "%b %Y"
_DAY_FORMATS = "%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y"
_RANGE = re.compile(r"\.{2,3}| to |(?<=-\d\d)[/:](?=\d{4}-)|(?<=\d)\u2013| [-\u2013] ")
_WHOLE_NUMBER = re.compile(r"\d{1,18}|\d{1,3}([,_]\d{3}){1,5}")
_EXAMPLES = "2013, 2013-07, 2013-07-04, 2013-07-01..2013-07-15 or rows 0..999"


@dataclass(frozen=True)
class Span:
    """From `start` up to `stop`, in rows or on the scale of the times."""

    name: str
    start: float
    stop: float
    is_rows: bool

    def holds(self, rows: Ints, times: Floats) -> Bools:
        places = rows if self.is_rows else times
        return (places >= self.start) & (places < self.stop)


def read_period(period: Any, scale: Scale | None) -> Span:
    """Both ends are included, except in Python's own `range(0, 1000)` and `0:1000`. Either may be left open.

    >>> read_period("2013-07..2013-08", Scale()).stop == read_period("2013-09-01", Scale()).start
    True
    >>> read_period(range(1000), None)
    Span(name='rows 0 to 999', start=0, stop=1000, is_rows=True)
    """
    text = " ".join(_as_text(period).split())
    if python_range := re.fullmatch(r"(?:rows )?(\d{0,18}):(\d{0,18})", text):
        span = _rows(int(python_range[1] or 0), int(python_range[2]) if python_range[2] else math.inf)
    else:
        span = _between(text, scale)
    if span.start >= span.stop:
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
        start = _extent(ends[0], scale)[0] if ends[0] else -math.inf
        stop = _extent(ends[-1], scale)[1] if ends[-1] else math.inf
    except (ValueError, OverflowError):
        examples = "3, 3..7 or rows 0..999, as the times are plain numbers" if scale.is_number else _EXAMPLES
        raise StaggerError(f"{text!r:.80} is no period; write one such as {examples}") from None
    name = " to ".join(given) if all(ends) else f"from {ends[0]}" if ends[0] else f"up to {ends[1]}"
    return Span(name, start, stop, is_rows=False)


def _rows(start: int, stop: float) -> Span:
    name = f"rows {start:,} to {stop - 1:,}" if stop < math.inf else f"rows from {start:,}"
    return Span(name, start, stop, is_rows=True)


def _extent(text: str, scale: Scale) -> tuple[float, float]:
    if scale.is_number:
        return float(text), math.nextafter(float(text), math.inf)
    start, stop = _calendar_extent(text.replace(",", ""))
    return scale.seconds(start), scale.seconds(stop)


def _calendar_extent(text: str) -> tuple[datetime, datetime]:
    """A time stands for all of its last unit: 13:45 is a minute long."""
    if re.fullmatch(r"\d{4}", text):
        return _months(int(text), 1, 12)
    if quarter := re.fullmatch(r"(?i)(\d{4})[- ]?Q([1-4])", re.sub(r"(?i)^(Q\d) (\d+)$", r"\2\1", text)):
        return _months(int(quarter[1]), 3 * int(quarter[2]) - 2, 3)
    for spelling in *_MONTH_FORMATS, *_DAY_FORMATS:
        with suppress(ValueError):
            day = datetime.strptime(text, spelling)
            return _months(day.year, day.month, 1) if spelling in _MONTH_FORMATS else (day, day + timedelta(days=1))
    start = datetime.fromisoformat(text)
    if clock := re.search(r"[T ]\d\d((?::\d\d)*)", text):
        return start, start + timedelta(hours=1) / 60 ** clock[1].count(":")
    return start, start + timedelta(days=7 if re.search(r"W\d\d$", text) else 1)


def _months(year: int, month: int, count: int) -> tuple[datetime, datetime]:
    years, months = divmod(month - 1 + count, 12)
    return datetime(year, month, 1), datetime(year + years, months + 1, 1)


def extent_in_words(times: Floats, scale: Scale) -> str:
    """From the earliest to the latest, written so that either can be given back as a period."""
    ends = (scale.text(float(end(times))).removesuffix("T00:00:00") for end in (np.nanmin, np.nanmax))
    return "from {} to {}".format(*ends)
