"""Columns that are made from others."""

from __future__ import annotations

import polars as pl

from stagger_sym._data.attributes import Kind
from stagger_sym._files.cells import BadCell

_WEEKDAYS = pl.Enum(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"])
_CALENDAR: dict[str, tuple[Kind, pl.Expr]] = {
    "hour": ("numeric", pl.first().dt.hour().cast(pl.Float64)),
    "weekday": ("nominal", pl.first().dt.strftime("%A").cast(_WEEKDAYS)),
    "day": ("numeric", pl.first().dt.day().cast(pl.Float64)),
    "month": ("nominal", pl.first().dt.strftime("%B").cast(pl.Categorical)),
}


def calendar_kinds(time_column: str) -> dict[str, Kind]:
    return {f"{time_column}_{part}": kind for part, (kind, _) in _CALENDAR.items()}


def calendar(time_column: str, times: pl.Series) -> dict[str, pl.Series]:
    if not times.dtype.is_temporal():
        raise BadCell(0, "--calendar needs dates, and these times are plain numbers", time_column)
    parts = {f"{time_column}_{part}": value for part, (_, value) in _CALENDAR.items()}
    return times.to_frame().select(**parts).to_dict()
