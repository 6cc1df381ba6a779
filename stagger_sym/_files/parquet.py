"""Parquet, whose columns keep their types. A nested field is named by its path."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import IO

import numpy as np
import polars as pl

from stagger_sym._errors import StaggerError
from stagger_sym._files.cells import MAX_NESTING, Cells, Origin, batch_rows
from stagger_sym._files.names import column_names

PARQUET_MARK = b"PAR1"

_INTERVAL = ["months", "days", "nanoseconds"]


def read_parquet(file: IO[bytes], origin: Origin) -> Iterator[Cells]:
    _set_up_polars()
    try:
        scan = pl.scan_parquet(file, hive_partitioning=False)
        flat = _unnested(scan, origin)
        paths = {".".join(path): path for path in _paths(scan.collect_schema()) if len(path) > 1}
        stored = flat.collect_schema().names()
        flat = flat.rename(dict(zip(stored, column_names(stored, origin), strict=True)))
        total = flat.select(pl.len()).collect().item()
        step = batch_rows(len(stored))
        for start in range(0, max(total, 1), step):
            frame = pl.DataFrame(map(_with_offset_written_out, flat.slice(start, step).collect()))
            places = start + 1 + np.arange(len(frame))
            progress = (start + len(frame)) / max(total, 1)
            yield Cells(frame, places, origin, progress=progress, is_typed=True, paths=paths)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise StaggerError(f"{origin.name} is damaged, or is not Parquet ({str(error).splitlines()[0]})") from None


@functools.cache
def _set_up_polars() -> None:
    # Without these, no column can be read of a file that has an INTERVAL, or a zone such as +05:30.
    os.environ.setdefault("POLARS_IMPORT_INTERVAL_AS_STRUCT", "1")
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    if hasattr(pl.Config, "reload_env_vars"):  # older versions read the variable when they need it
        pl.Config.reload_env_vars()
    # Polars 1 would take these for the numbers that store them.
    for name in "pandas.period", "pandas.interval":
        if pl.get_extension_type(name) is None:
            pl.register_extension_type(name, pl.Extension)


def _with_offset_written_out(cells: pl.Series) -> pl.Series:
    """Polars can do nothing with times whose zone is a bare offset, so they become ISO 8601 text."""
    dtype = cells.dtype
    if not isinstance(dtype, pl.Datetime) or not (dtype.time_zone or "").startswith(("+", "-")):
        return cells
    offset = datetime.strptime(str(dtype.time_zone), "%z").utcoffset()
    local = cells.alias("").to_physical().cast(pl.Datetime(dtype.time_unit)) + offset
    return local.dt.strftime(f"%Y-%m-%dT%H:%M:%S%.6f{dtype.time_zone}").alias(cells.name)


def _paths(fields: Mapping[str, pl.DataType], above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for name, dtype in fields.items():
        if isinstance(dtype, pl.Struct):
            yield from _paths(pl.Schema(dtype.to_schema(), check_dtypes=False), (*above, name))
        else:
            yield *above, name


def _unnested(scan: pl.LazyFrame, origin: Origin) -> pl.LazyFrame:
    for _ in range(MAX_NESTING):
        nested = {name: dtype for name, dtype in scan.collect_schema().items() if isinstance(dtype, pl.Struct)}
        if not nested:
            return scan
        intervals = [name for name, dtype in nested.items() if list(dtype.to_schema()) == _INTERVAL]
        blanks = [pl.lit(None, pl.Binary).alias(name) for name in intervals]  # to be set aside
        scan = scan.drop(pl.selectors.by_name(intervals)).with_columns(blanks)
        scan = scan.unnest(pl.selectors.by_name(nested.keys() - intervals), separator=".")
    raise StaggerError(f"{origin.name} is nested deeper than the limit of {MAX_NESTING} levels")
