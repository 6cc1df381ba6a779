"""The columns that --calendar makes from the time."""

from __future__ import annotations

import polars as pl

from stagger_sym._data.attributes import Kind
from stagger_sym._data.times import Times
from stagger_sym._files.batch import as_datetimes
from stagger_sym._files.cells import BadCell
from stagger_sym._logic.storage import WEEKDAYS, CalendarPart, Stored

# Only parts that soon come round again. The month or its day would stand in for time itself, and hide the changes.
_CALENDAR: dict[CalendarPart, tuple[Kind, pl.Expr]] = {
    "hour": ("numeric", pl.first().dt.hour().cast(pl.Float64)),
    "weekday": ("nominal", pl.first().dt.strftime("%A").cast(pl.Enum(WEEKDAYS))),
    "weekend": ("nominal", pl.first().dt.weekday() > 5),
}


def calendar_kinds(time_column: str) -> dict[str, Kind]:
    return {f"{time_column}_{part}": kind for part, (kind, _) in _CALENDAR.items()}


def calendar(time_column: str, times: Times) -> dict[str, pl.Series]:
    if times.scale and times.scale.is_number:
        raise BadCell(0, "--calendar needs dates, and these times are plain numbers", time_column)
    parts = {f"{time_column}_{part}": value for part, (_, value) in _CALENDAR.items()}
    return as_datetimes(times.local).to_frame().select(**parts).to_dict()


def calendar_storage(time_column: str) -> dict[str, Stored]:
    return {f"{time_column}_{part}": Stored("other", part=part) for part in _CALENDAR}
