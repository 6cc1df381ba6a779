"""Putting batches in time order, by way of temporary files, so that they need not fit in memory."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Generator, Iterable, Sequence
from pathlib import Path
from typing import Final

import polars as pl

from stagger_sym._errors import StaggerError
from stagger_sym._files.batch import Batch
from stagger_sym._files.cells import batch_rows

# The files are read once, so speed counts for more than size.
COMPRESSION: Final = "lz4"


def in_time_order(batches: Iterable[Batch], ends: Sequence[int] = ()) -> Generator[Batch]:
    """Rows of one time keep their order, and a row with no time stays behind the row before it.

    The rows before each of `ends` are sorted by themselves, ahead of those after it.
    """
    with tempfile.TemporaryDirectory(prefix="stagger-sym-") as folder:
        parts, aliases = _stored(batches, Path(folder))
        if not parts:
            return
        whole = Path(folder, "sorted")
        rows = pl.concat([pl.scan_parquet(part, glob=False) for part in parts], how="diagonal_relaxed")
        step = batch_rows(len(rows.collect_schema()))
        stage = pl.sum_horizontal(pl.col("row") >= end for end in (0, *ends))
        try:
            # A batch that was part of a larger group of rows would unpack all of that group.
            ordered = rows.sort(stage, "order", "row").drop("order")
            ordered.sink_parquet(whole, compression=COMPRESSION, row_group_size=step)
        except pl.exceptions.PolarsError as error:
            raise StaggerError(f"the rows could not be sorted in {folder} ({str(error).splitlines()[0]})") from None
        yield from _batches_of(pl.scan_parquet(whole, glob=False), aliases, step)


def _stored(batches: Iterable[Batch], folder: Path) -> tuple[list[Path], dict[str, str]]:
    """The files, and the number that stands for each attribute in them, since it may be named like a role."""
    parts: list[Path] = []
    aliases: dict[str, str] = {}
    latest = -math.inf
    for batch in batches:
        times = batch.about["time"]
        order = times.to_physical().cast(pl.Float64).fill_null(strategy="forward").fill_null(latest).alias("order")
        attributes = [cells.alias(aliases.setdefault(cells.name, str(len(aliases)))) for cells in batch.attributes]
        # Until a time has been seen, the column's type is only a guess.
        frame = batch.about.with_columns(order, *attributes, time=times if times.count() else None)
        parts.append(folder / str(len(parts)))
        frame = frame.cast({pl.selectors.enum() | pl.selectors.categorical(): pl.String})
        frame.write_parquet(parts[-1], compression=COMPRESSION)
        latest = order[-1]
    return parts, aliases


def _batches_of(rows: pl.LazyFrame, aliases: dict[str, str], step: int) -> Generator[Batch]:
    total = rows.select(pl.len()).collect().item()
    for start in range(0, total, step):
        frame = rows.slice(start, step).collect()
        attributes = pl.DataFrame({name: frame[alias] for name, alias in aliases.items()} or None, height=len(frame))
        yield Batch(attributes, frame.drop(aliases.values()), (start + len(frame)) / total)
