"""Parquet, whose columns come with their types."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from stagger_sym._errors import StaggerError
from stagger_sym._files.cells import BATCH_CELLS, Cells, Origin
from stagger_sym._files.json_lines import MAX_NESTING
from stagger_sym._files.names import column_names


def read_parquet(path: Path) -> Iterator[Cells]:
    origin = Origin(str(path), "row")
    try:
        scan = _flattened(pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False), origin)
        stored = scan.collect_schema().names()
        scan = scan.rename(dict(zip(stored, column_names(stored, origin), strict=True)))
        total, step = scan.select(pl.len()).collect().item(), BATCH_CELLS // max(len(stored), 1)
        for start in range(0, max(total, 1), step):
            frame = scan.slice(start, step).collect()
            places = start + 1 + np.arange(len(frame))
            yield Cells(frame, places, origin, progress=(start + len(frame)) / max(total, 1))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise StaggerError(f"{path} is damaged, or is not Parquet ({str(error).splitlines()[0]})") from None


def _flattened(scan: pl.LazyFrame, origin: Origin) -> pl.LazyFrame:
    for _ in range(MAX_NESTING):
        nested = [name for name, dtype in scan.collect_schema().items() if isinstance(dtype, pl.Struct)]
        if not nested:
            return scan
        scan = scan.unnest(pl.selectors.by_name(nested), separator=".")
    raise StaggerError(f"{origin.name} is nested deeper than the limit of {MAX_NESTING} levels")
