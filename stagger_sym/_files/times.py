"""A file's column of times: dates as text, Unix times, a spreadsheet's serial dates, or plain numbers."""

from __future__ import annotations

import math
import re
import typing
import warnings
from dataclasses import dataclass

import numpy as np
import polars as pl

from stagger_sym._data.arrays import Floats
from stagger_sym._data.dates import NEEDS_ORDER, DateOrder, evident_order, parse_date
from stagger_sym._data.spelling import quoted
from stagger_sym._data.times import (
    DAY_SECONDS,
    EARLIEST,
    LATEST,
    NUMBERS,
    WITH_OFFSETS,
    WITHOUT_ZONE,
    Scale,
    Times,
    offsets_of_local,
    read_times,
    seconds_and_offset,
)
from stagger_sym._errors import StaggerWarning
from stagger_sym._files.cells import BadCell, refuse_first
from stagger_sym._files.values import available_text, has_text
from stagger_sym._logic.storage import StoredType
from stagger_sym._results.source import DateSpelling

# Unix times from 1973 to 2286, in seconds and in finer units, each with how many make a second.
_UNIX_UNITS = [(1e8, 1e10, 1.0), (1e11, 1e13, 1e3), (1e14, 1e16, 1e6), (1e17, 1e19, 1e9)]
# A spreadsheet's number for 1 January 1970, and those for 1990 and 2050, between which numbers look like dates.
_SERIAL_EPOCH = 25_569
_LIKELY_SERIALS = (32_874, 54_789)

# What every database reads as a time.
_PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.Z+-]*)?")

_PAST_THE_HOUR = r"([T ][0-9][0-9]?):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))?"

_Kind = typing.Literal["dates", "unix", "serial", "numbers"]


@dataclass
class TimeFormat:
    """What the first times show is settled, and later ones must be alike."""

    order: DateSpelling | None = None
    learned_order: DateSpelling | None = None  # that of the files which the model learned from
    kind: _Kind | None = None
    zone: str | None = None  # the name of the zone in which the times are told
    units_per_second: float = 1.0  # of Unix times
    has_offsets: bool = False
    stored_type: StoredType = "other"
    has_warned: bool = False

    def settle(self, sample: pl.Series) -> None:
        if not has_text(sample.dtype):  # it is refused when its first row is read
            return
        texts = available_text(sample).drop_nulls()
        self.settle_order(texts)
        if self.kind is None and len(texts):
            self.kind = self._kind_of(texts)
            first = parse_date(texts[0], self._day_order or "dmy") if self.kind == "dates" else None
            self.has_offsets = first is not None and first.tzinfo is not None
            if first and _PLAIN_ISO.fullmatch(texts[0]):
                self.stored_type = "instant" if self.has_offsets else "local time"

    def settle_order(self, sample: pl.Series) -> None:
        self.order = self.order or evident_order(_unordered(sample))

    def needs_order(self, sample: pl.Series) -> bool:
        return self.order is None and len(_unordered(sample)) > 0

    def read(self, cells: pl.Series) -> Times:
        if self.kind is None:  # by the first value, wherever the batches end
            self.settle(available_text(cells).drop_nulls().head(1))
        if self.kind is None:
            return Times.without_offsets(np.full(len(cells), math.nan), None)
        if self.kind == "numbers":
            if self.zone:
                raise BadCell(0, "--zone needs dates, and these times are plain numbers")
            return Times.without_offsets(self._numbers(cells), NUMBERS)
        if self.kind == "unix":
            seconds = self._numbers(cells) / self.units_per_second
            return self._dated(cells, seconds, np.full(len(cells), 0.0 if self.zone else math.nan))
        if self.kind == "serial":
            seconds = ((self._numbers(cells) - _SERIAL_EPOCH) * DAY_SECONDS).round()
            return self._dated(cells, seconds, np.full(len(cells), math.nan))
        if cells.dtype in (pl.Date, pl.Datetime):
            times = read_times(cells.alias(""), len(cells))
            is_zoned = getattr(cells.dtype, "time_zone", None) is not None
            return self._dated(cells, times.seconds, times.offsets if is_zoned else np.full(len(cells), math.nan))
        return self._dated(cells, *self._parsed(available_text(cells)))

    @property
    def _day_order(self) -> DateOrder | None:
        return None if self.order == "serial" else self.order

    def _kind_of(self, texts: pl.Series) -> _Kind:
        first = texts.cast(pl.Float64, strict=False)[0]
        # Digits such as 2024050212 are a Unix time too, but of true ones few spell a date.
        if first is None or 2 * sum(parse_date(text) is not None for text in texts) > len(texts):
            return "dates"
        if "serial" in (self.order, self.learned_order):
            return "serial"
        for low, high, units in _UNIX_UNITS:
            if low <= first < high:
                self.units_per_second = units
                return "unix"
        if texts.cast(pl.Float64, strict=False).is_between(*_LIKELY_SERIALS).all():
            message = f"the times in column {texts.name} are shown as plain numbers, such as {texts[0]}"
            advice = "if they are a spreadsheet's dates, as they look, add --date-order serial"
            warnings.warn(f"{message}; {advice}", StaggerWarning, stacklevel=2)
        return "numbers"

    def _numbers(self, cells: pl.Series) -> Floats:
        texts = available_text(cells)
        numbers = texts.cast(pl.Float64, strict=False)
        is_number = numbers.is_finite().fill_null(False)
        refuse_first(texts.is_not_null() & ~is_number, "is not a time like the numbers before it", texts)
        return numbers.to_numpy()

    def _parsed(self, texts: pl.Series) -> tuple[Floats, Floats]:
        """Each cell's seconds and offset. Where none is written, the offset is NaN."""
        self._check_order(texts)
        # Parsing is slow, so it is done once for each hour.
        _, minutes, seconds = texts.str.extract_groups(_PAST_THE_HOUR).struct.unnest()
        seconds = seconds.str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)
        past_the_hour = (60 * minutes.cast(pl.Float64).fill_null(0) + seconds).to_numpy()
        hours = texts.str.replace(_PAST_THE_HOUR, "${1}:00")
        distinct = hours.drop_nulls().unique(maintain_order=True)
        places = hours.replace_strict(distinct, range(len(distinct)), default=len(distinct)).to_numpy()
        parsed = []
        for hour in distinct.to_list():
            time = parse_date(hour, self._day_order)
            if time is None:
                position = hours.index_of(hour) or 0
                problem = "is not a date or time; one way to write it is 2024-01-31 13:45"
                raise BadCell(position, f"{quoted(texts[position])} {problem}")
            instant, offset = seconds_and_offset(time)
            parsed.append((instant, offset if time.tzinfo else math.nan))
        instants, offsets = np.array([*parsed, (math.nan, math.nan)])[places].T
        return instants + past_the_hour, offsets

    def _check_order(self, texts: pl.Series) -> None:
        if self.order is None and len(unordered := _unordered(texts)):
            self.order = evident_order(unordered.head(1)) or self.learned_order
            if self.order is None:
                problem = "may have the day or the month first; add --date-order dmy or --date-order mdy"
                raise BadCell(texts.index_of(unordered[0]) or 0, f"{quoted(unordered[0])} {problem}")

    def _dated(self, cells: pl.Series, seconds: Floats, offsets: Floats) -> Times:
        """Where the offset is NaN, the seconds are on a local clock."""
        refuse_first(pl.Series((seconds < EARLIEST) | (seconds > LATEST)), "lies outside the years 1 to 9999", cells)
        is_dated = ~np.isnan(seconds)
        is_local = is_dated & np.isnan(offsets)
        scale = Scale(zone=self.zone)
        if scale.named_zone is None:
            problem = "differs from the times before it in having an offset or none; name the zone with --zone"
            refuse_first(pl.Series(is_dated & (is_local == self.has_offsets)), problem, cells)
            return Times(seconds, np.nan_to_num(offsets), WITH_OFFSETS if self.has_offsets else WITHOUT_ZONE)
        if is_local.any():
            self._warn_of_local_times(cells.name)
            seconds = np.where(is_local, seconds - offsets_of_local(seconds, scale.named_zone), seconds)
        return Times.without_offsets(seconds, None).told_on(scale)

    def _warn_of_local_times(self, column: str) -> None:
        if not self.has_warned and self.zone != "UTC":
            self.has_warned = True
            message = f"times in column {column} that have no offset are taken to be local time in {self.zone} already"
            warnings.warn(message, StaggerWarning, stacklevel=2)


def _unordered(cells: pl.Series) -> pl.Series:
    """The cells in which the day or the month could come first."""
    if cells.dtype != pl.String:
        return pl.Series([], dtype=pl.String)
    texts = cells.alias("").str.strip_chars()
    return texts.filter(texts.str.contains(NEEDS_ORDER))
