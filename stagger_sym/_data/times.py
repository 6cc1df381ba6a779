"""Times as users hold them, and as a model does: seconds since 1970 UTC, or plain numbers, with NaN for missing.

The instant puts rows in order. With its offset it gives the local time, by which rows are dated.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any
from zoneinfo import ZoneInfo

import narwhals as nw
import numpy as np

from stagger_sym._data.arrays import Bools, Floats, Ints
from stagger_sym._data.dates import parse_date
from stagger_sym._errors import StaggerError
from stagger_sym._logic.atoms import is_missing

Time = datetime | float

# Times count as in order if this share of them are no earlier than the one before.
IN_ORDER_SHARE = 0.95
DAY_SECONDS = 86_400
# A zone's offset changes only at a multiple of this.
QUARTER_HOUR = 900
# In place of a zone's name: each time keeps the offset that it came with.
AS_WRITTEN = "as written"

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Python's calendar, less a day at each end for the sake of zones.
EARLIEST, LATEST = ((day - _EPOCH).total_seconds() for day in (datetime(1, 1, 2), datetime(9999, 12, 31)))


@dataclass(frozen=True)
class Scale:
    """What a stream's times are: plain numbers, or dates with or without a zone.

    >>> Scale(zone="America/New_York").text(1372636800.0, 0), Scale(zone=AS_WRITTEN).text(1372636800.0, 7200)
    ('2013-06-30T20:00:00-04:00', '2013-07-01T02:00:00+02:00')
    """

    is_number: bool = False
    zone: str | None = None  # an IANA name, or AS_WRITTEN

    def __str__(self) -> str:
        return "plain numbers" if self.is_number else f"dates with{'' if self.zone else 'out'} a time zone"

    @cached_property
    def named_zone(self) -> ZoneInfo | None:
        return None if self.zone is None or self.zone == AS_WRITTEN else ZoneInfo(self.zone)

    def check_agrees(self, later: Scale) -> None:
        """Zones may differ, since an instant is the same in all."""
        if (self.is_number, self.zone is None) != (later.is_number, later.zone is None):
            raise StaggerError(f"the earlier times are {self}, so they cannot be followed by {later}")

    def value(self, seconds: float, offset: float) -> Time:
        if self.is_number:
            return float(seconds)
        since = timedelta(seconds=seconds)
        if self.zone is None:
            return _EPOCH + since
        return (_UTC_EPOCH + since).astimezone(self.named_zone or timezone(timedelta(seconds=offset)))

    def text(self, seconds: float, offset: float) -> str:
        """ISO 8601, or the number. Empty if it is missing."""
        if math.isnan(seconds):
            return ""
        value = self.value(seconds, offset)
        return value.isoformat() if isinstance(value, datetime) else repr(value).removesuffix(".0")

    def read(self, text: str) -> tuple[float, float]:
        """The reverse of `text`."""
        if not text:
            return math.nan, 0.0
        return (float(text), 0.0) if self.is_number else seconds_and_offset(datetime.fromisoformat(text))


NUMBERS = Scale(is_number=True)
WITHOUT_ZONE = Scale()
WITH_OFFSETS = Scale(zone=AS_WRITTEN)


@dataclass(frozen=True)
class Times:
    seconds: Floats
    offsets: Floats  # how many seconds the local clock is ahead of UTC; 0 without a zone
    scale: Scale | None  # None if all are missing

    @classmethod
    def of(cls, pairs: Iterable[tuple[float, float]], scale: Scale | None) -> Times:
        seconds, offsets = np.array(list(pairs), float).reshape(-1, 2).T
        return cls(seconds, offsets, scale)

    @classmethod
    def without_offsets(cls, seconds: Floats, scale: Scale | None) -> Times:
        return cls(seconds, np.zeros(len(seconds)), scale)

    def __len__(self) -> int:
        return len(self.seconds)

    def __getitem__(self, rows: slice | Ints | Bools) -> Times:
        return Times(self.seconds[rows], self.offsets[rows], self.scale)

    @property
    def local(self) -> Floats:
        """In seconds since 1970 on the local clock."""
        return self.seconds + self.offsets

    @property
    def known(self) -> Times:
        return self[~np.isnan(self.seconds)]

    def pairs(self) -> Iterable[tuple[float, float]]:
        return zip(self.seconds.tolist(), self.offsets.tolist(), strict=True)

    def followed_by(self, later: Times) -> Times:
        seconds = np.append(self.seconds, later.seconds)
        return Times(seconds, np.append(self.offsets, later.offsets), self.scale or later.scale)

    def told_on(self, scale: Scale) -> Times:
        """The same instants, on the clock of this scale's zone if it names one."""
        zone = scale.named_zone
        if zone is None or scale == self.scale:
            return Times(self.seconds, self.offsets, scale)
        offsets = _offsets(self.seconds, lambda since: (_UTC_EPOCH + since).astimezone(zone))
        return Times(self.seconds, offsets, scale)


def first_early(seconds: Floats, latest: float = math.nan) -> int | None:
    """The first place whose time is before the known one that precedes it. `latest` precedes them all."""
    early = _early_places(np.append(latest, seconds))
    return int(early[0]) - 1 if len(early) else None


def is_in_order(seconds: Floats) -> bool:
    """A few rows may come late."""
    steps = max(int(np.count_nonzero(~np.isnan(seconds))) - 1, 0)
    return bool(steps - len(_early_places(seconds)) >= IN_ORDER_SHARE * steps)


def _early_places(seconds: Floats) -> Ints:
    known = np.flatnonzero(~np.isnan(seconds))
    return known[1:][np.diff(seconds[known]) < 0]


def offsets_of_local(local: Floats, zone: ZoneInfo) -> Floats:
    """For times on this zone's clock. An hour that comes twice is taken for the first."""
    return _offsets(local, lambda since: (_EPOCH + since).replace(tzinfo=zone))


def _offsets(seconds: Floats, zoned: Callable[[timedelta], datetime]) -> Floats:
    quarters, places = np.unique(np.nan_to_num(seconds) // QUARTER_HOUR, return_inverse=True)
    times = (zoned(timedelta(seconds=quarter * QUARTER_HOUR)) for quarter in quarters.tolist())
    return np.array([seconds_and_offset(time)[1] for time in times])[places]


def seconds_and_offset(time: datetime) -> tuple[float, float]:
    offset = time.utcoffset()
    if offset is None:
        return (time - _EPOCH).total_seconds(), 0.0
    return (time - _UTC_EPOCH).total_seconds(), offset.total_seconds()


def as_time(value: Any) -> Time | None:
    """One time as a `datetime` or a number; None if it is missing."""
    if type(value) is datetime:
        return value
    if isinstance(value, str):
        return _from_text(value.strip())
    if isinstance(value, np.datetime64):
        seconds = float(_from_numpy(np.array([value]))[0])
        return None if math.isnan(seconds) else WITHOUT_ZONE.value(seconds, 0)
    if is_missing(value):
        return None
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
    is_number = isinstance(value, Real | Decimal) and not isinstance(value, bool | np.timedelta64)
    if is_number and abs(float(value)) < math.inf:
        return float(value)
    raise StaggerError(f"{value!r:.60} is no time; expected a date, a datetime, ISO 8601 text or a finite number")


def read_time(value: Any) -> tuple[float, float, Scale | None]:
    """Its seconds, its offset and its scale."""
    time = as_time(value)
    if time is None:
        return math.nan, 0.0, None
    if not isinstance(time, datetime):
        return time, 0.0, NUMBERS
    if time.tzinfo is None:
        return *seconds_and_offset(time), WITHOUT_ZONE
    # ZoneInfo has its name as `key`, and pytz as `zone`. UTC is only how a time is stored, and names no place.
    name = getattr(time.tzinfo, "key", None) or getattr(time.tzinfo, "zone", None)
    return *seconds_and_offset(time), WITH_OFFSETS if name in (None, "UTC") else Scale(zone=name)


def read_times(cells: Any, rows: int) -> Times:
    """From a series, an array or any other iterable; or from one time, which all the rows share."""
    if isinstance(cells, Times):
        return cells
    if isinstance(cells, str) or not isinstance(cells, Iterable):
        seconds, offset, scale = read_time(cells)
        return Times(np.broadcast_to(seconds, rows), np.broadcast_to(offset, rows), scale)
    if isinstance(cells, Mapping) or len(getattr(cells, "shape", [0])) != 1:
        raise StaggerError(f"the times must be one column, with a time for each row; got a {type(cells).__name__}")
    times = _read_column(cells)
    if len(times) != rows:
        raise StaggerError(f"the frame has {rows:,} rows but there are {len(times):,} times")
    return Times(times.seconds, times.offsets, None) if np.isnan(times.seconds).all() else times


def _read_column(cells: Any) -> Times:
    series = nw.from_native(cells, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        if isinstance(series.dtype, nw.Datetime | nw.Date):
            return _from_series(series)
        cells = series.to_numpy() if series.dtype.is_numeric() else series.to_list()
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "M":
        return Times.without_offsets(_from_numpy(cells), WITHOUT_ZONE)
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf" and not np.isinf(cells).any():
        return Times.without_offsets(cells.astype(float), NUMBERS)
    read = [read_time(cell) for cell in cells]
    first, *others = dict.fromkeys(scale for _, _, scale in read if scale) or [NUMBERS]
    for other in others:
        first.check_agrees(other)
    return Times.of((time[:2] for time in read), None if others else first).told_on(first)


def _from_series(series: nw.Series[Any]) -> Times:
    _, _, scale = read_time(next(iter(series.drop_nulls().head(1).to_list()), None))
    if scale is None or scale.zone is None:
        return Times.without_offsets(_from_numpy(series.to_numpy()), scale)
    local = _from_numpy(series.dt.replace_time_zone(None).to_numpy())
    seconds = _from_numpy(series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy())
    return Times(seconds, np.nan_to_num(local - seconds).round(), scale)


def _from_numpy(times: np.ndarray) -> Floats:
    seconds: Floats = (times.astype("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")
    if ((seconds < EARLIEST) | (seconds > LATEST)).any():
        raise StaggerError("a time lies outside the years 1 to 9999")
    return seconds


def _from_text(text: str) -> datetime | None:
    time = parse_date(text)
    if time is None and text:
        raise StaggerError(f"{text!r:.60} is no time that can be read in just one way, such as 2024-01-31 13:45")
    return time
