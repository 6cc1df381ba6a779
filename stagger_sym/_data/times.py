"""Times as users hold them, and as a model does: seconds since 1970 UTC, or plain numbers, with NaN for missing."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import narwhals as nw
import numpy as np
import polars as pl

from stagger_sym._data.arrays import Floats
from stagger_sym._errors import StaggerError
from stagger_sym._logic.atoms import is_missing

Time = datetime | float

DAY_SECONDS = 86_400
# A zone's offset changes only at a multiple of this.
QUARTER_HOUR = 900

_EPOCH, _UTC_EPOCH = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
# Python's calendar, less a day at each end for the sake of zones.
_EARLIEST, _LATEST = ((day - _EPOCH).total_seconds() for day in (datetime(1, 1, 2), datetime(9999, 12, 31)))


@dataclass(frozen=True)
class Scale:
    """What a stream's times are: plain numbers, or dates, which are told in `zone` if they have one.

    >>> scale = Scale(zone="America/New_York")
    >>> scale.text(1372636800.0), scale.days(np.array([1372636800.0])).astype("M8[D]").tolist()
    ('2013-06-30T20:00:00-04:00', [datetime.date(2013, 6, 30)])
    """

    is_number: bool = False
    zone: str | None = None  # an IANA name, or an offset such as +0200

    def __str__(self) -> str:
        return "plain numbers" if self.is_number else f"dates with{'' if self.zone else 'out'} a time zone"

    @cached_property
    def tzinfo(self) -> tzinfo | None:
        if self.zone is None or self.zone == "UTC":
            return UTC if self.zone else None
        return datetime.strptime(self.zone, "%z").tzinfo if self.zone[0] in "+-" else ZoneInfo(self.zone)

    def check_agrees(self, later: Scale) -> None:
        """Zones may differ, since an instant is the same in all."""
        if (self.is_number, self.zone is None) != (later.is_number, later.zone is None):
            raise StaggerError(f"the earlier times are {self}, so they cannot be followed by {later}")

    def value(self, seconds: float) -> Time:
        if self.is_number:
            return float(seconds)
        since = timedelta(seconds=seconds)
        return (_UTC_EPOCH + since).astimezone(self.tzinfo) if self.zone else _EPOCH + since

    def text(self, seconds: float) -> str:
        """ISO 8601, or the number. Empty if it is missing."""
        if math.isnan(seconds):
            return ""
        value = self.value(seconds)
        return value.isoformat() if isinstance(value, datetime) else repr(value).removesuffix(".0")

    def read(self, text: str) -> float:
        """The reverse of `text`."""
        if not text:
            return math.nan
        return float(text) if self.is_number else self.seconds(datetime.fromisoformat(text))

    def seconds(self, time: datetime) -> float:
        """A time without a zone is read on this scale's clock."""
        if time.tzinfo is None and self.zone:
            time = time.replace(tzinfo=self.tzinfo)
        return (time - (_UTC_EPOCH if time.tzinfo else _EPOCH)).total_seconds()

    def days(self, seconds: Floats) -> Floats:
        """Each time's day on this scale's clock, counted from 1970."""
        if self.zone:
            starts, places = np.unique(np.nan_to_num(seconds) // QUARTER_HOUR * QUARTER_HOUR, return_inverse=True)
            local = ((_UTC_EPOCH + timedelta(seconds=start)).astimezone(self.tzinfo) for start in starts.tolist())
            offsets = [(time.utcoffset() or timedelta()).total_seconds() for time in local]
            seconds = seconds + np.array(offsets)[places]
        return np.floor(seconds / DAY_SECONDS)


_NUMBERS, _WITHOUT_ZONE = Scale(is_number=True), Scale()


class Times(NamedTuple):
    seconds: Floats
    scale: Scale | None  # None if all are missing

    def as_series(self) -> pl.Series:
        """Polars knows zones by name alone, so times with a bare offset are told in UTC."""
        numbers = pl.Series(self.seconds, nan_to_null=True)
        if self.scale is None or self.scale.is_number:
            return numbers
        zone = self.scale.zone and ("UTC" if self.scale.zone[0] in "+-" else self.scale.zone)
        return (numbers * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us", zone))


def as_time(value: Any) -> Time | None:
    """One time as a `datetime` or a number; None if it is missing."""
    if type(value) is datetime:
        return value
    if isinstance(value, str):
        return _from_text(value.strip())
    if isinstance(value, np.datetime64):
        seconds = float(_from_numpy(np.array([value]))[0])
        return None if math.isnan(seconds) else _WITHOUT_ZONE.value(seconds)
    if is_missing(value):
        return None
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
    if (
        isinstance(value, Real | Decimal)
        and not isinstance(value, bool | np.timedelta64)
        and abs(float(value)) < math.inf
    ):
        return float(value)
    raise StaggerError(f"{value!r:.60} is no time; expected a date, a datetime, ISO 8601 text or a finite number")


def read_time(value: Any) -> tuple[float, Scale | None]:
    time = as_time(value)
    if not isinstance(time, datetime):
        return (math.nan, None) if time is None else (time, _NUMBERS)
    if time.tzinfo is None:
        return (time - _EPOCH).total_seconds(), _WITHOUT_ZONE
    # ZoneInfo has its name as `key`, and pytz as `zone`.
    name = getattr(time.tzinfo, "key", None) or getattr(time.tzinfo, "zone", None)
    zone = name or (f"{time:%z}" if time.utcoffset() else "UTC")
    return (time - _UTC_EPOCH).total_seconds(), Scale(zone=zone)


def read_times(cells: Any, rows: int) -> Times:
    """From a series, an array or any other iterable; or from one time, which all the rows share."""
    if isinstance(cells, str) or not isinstance(cells, Iterable):
        time, scale = read_time(cells)
        return Times(np.broadcast_to(time, rows), scale)
    if isinstance(cells, Mapping) or len(getattr(cells, "shape", [0])) != 1:
        raise StaggerError(f"the times must be one column, with a time for each row; got a {type(cells).__name__}")
    seconds, scale = _read_column(cells)
    if len(seconds) != rows:
        raise StaggerError(f"the frame has {rows:,} rows but there are {len(seconds):,} times")
    return Times(seconds, None if np.isnan(seconds).all() else scale)


def _read_column(cells: Any) -> Times:
    series = nw.from_native(cells, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        if isinstance(series.dtype, nw.Datetime | nw.Date):
            first = next(iter(series.drop_nulls().head(1).to_list()), None)
            if getattr(first, "tzinfo", None):
                series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
            return Times(_from_numpy(series.to_numpy()), read_time(first)[1])
        cells = series.to_numpy() if series.dtype.is_numeric() else series.to_list()
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "M":
        return Times(_from_numpy(cells), _WITHOUT_ZONE)
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf" and not np.isinf(cells).any():
        return Times(cells.astype(float), _NUMBERS)
    read = [read_time(cell) for cell in cells]
    first_scale, *others = dict.fromkeys(scale for _, scale in read if scale) or [_NUMBERS]
    for other in others:
        first_scale.check_agrees(other)
    return Times(np.array([seconds for seconds, _ in read], float), first_scale)


def _from_numpy(times: np.ndarray) -> Floats:
    seconds: Floats = (times.astype("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")
    if ((seconds < _EARLIEST) | (seconds > _LATEST)).any():
        raise StaggerError("a time lies outside the years 1 to 9999")
    return seconds


def _from_text(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text + "-01" * bool(re.fullmatch(r"\d{4}-\d\d", text))) if text else None
    except ValueError:
        raise StaggerError(f"{text!r:.60} is no time in ISO 8601, such as 2024-01-31 or 2024-01-31 13:45") from None
