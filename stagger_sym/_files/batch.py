"""Typed rows, ready for a model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from stagger_sym._data.arrays import Floats, Ints
from stagger_sym._data.frames import as_float64
from stagger_sym._data.times import AS_WRITTEN, Scale, Times, read_times

# Before the name of a column whose cells `about` carries as text.
CELL = "cell of "
# Those of the rows that a count stands for.
COUNTED_LABELS = "yes", "no"


@dataclass(frozen=True)
class Batch:
    """`about` has the input's `row`, from 0, and where there are such columns `label`, `positive`, `key` and `id`.

    `weight` is how many rows each stands for. If there is `hits`, so many of those are positive, whatever `label` says.
    Times are there as `time_columns` gives them.
    """

    attributes: Any  # a Polars frame from a file, or a library user's frame in Narwhals
    about: pl.DataFrame
    progress: float | None = None

    def __len__(self) -> int:
        return len(self.about)

    def __getitem__(self, rows: slice | Ints) -> Batch:
        about = self.about[rows]
        # Polars cannot take rows from a frame with no columns.
        attributes = self.attributes[rows] if self.attributes.shape[1] else pl.DataFrame(height=len(about))
        return Batch(attributes, about, self.progress)

    @property
    def cells(self) -> int:
        return len(self) * (int(self.attributes.shape[1]) + self.about.width)


def by_label(batch: Batch) -> tuple[Batch, Ints]:
    """Each count as a row for its positives and one for its negatives. Also the place of the first for each."""
    about = batch.about
    if "hits" not in about.columns:
        return batch, np.arange(len(batch))
    hits = about["hits"].to_numpy()
    weights = np.column_stack([hits, about["weight"].to_numpy() - hits]).ravel()
    both = batch[np.arange(len(batch)).repeat(2)]
    is_positive = pl.Series(np.arange(len(both)) % 2 == 0)
    has_label = pl.col("label").is_not_null()
    label = pl.when(is_positive).then(pl.lit(COUNTED_LABELS[0])).otherwise(pl.lit(COUNTED_LABELS[1]))
    columns = {"label": pl.when(has_label).then(label), "positive": pl.when(has_label).then(is_positive)}
    about = both.about.drop("hits").with_columns(weight=weights, **columns)
    return Batch(both.attributes, about, batch.progress), np.arange(0, len(both), 2)


def weights_in(about: pl.DataFrame) -> Floats:
    return about["weight"].to_numpy() if "weight" in about.columns else np.ones(len(about))


def time_columns(times: Times) -> dict[str, pl.Series]:
    """`time` is a plain number, or a datetime. With a zone that is in UTC, and `offset` leads to the local clock."""
    if times.scale and times.scale.is_number:
        return {"time": pl.Series(times.seconds, nan_to_null=True)}
    columns = {"time": as_datetimes(times.seconds)}
    if times.scale and times.scale.zone:
        columns["offset"] = pl.Series(times.offsets)
    return columns


def times_in(about: pl.DataFrame, zone: str | None = None) -> Times:
    """The reverse of `time_columns`, given the zone if it has a name. Without those columns, all are missing."""
    times = read_times(about.get_column("time", default=None), len(about))
    if times.scale is None or "offset" not in about.columns:
        return times
    return Times(times.seconds, about["offset"].fill_null(0).to_numpy(), Scale(zone=zone or AS_WRITTEN))


def as_datetimes(seconds: Floats) -> pl.Series:
    return (pl.Series(seconds, nan_to_null=True) * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us"))


def joined(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    attributes = _stacked([batch.attributes for batch in batches])
    about = _stacked([batch.about for batch in batches])
    return Batch(attributes, about, batches[-1].progress)


def _stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Columns may come and go, and each batch has the categories that were known when it was read."""
    dtypes: dict[str, pl.DataType] = {}
    for frame in frames:
        for cells in frame:
            if cells.name not in dtypes or cells.count():  # the type of an empty column may be only a guess
                dtypes[cells.name] = _holding_both(dtypes.get(cells.name, cells.dtype), cells.dtype)
    if not dtypes:
        return pl.DataFrame(height=sum(map(len, frames)))
    alike = ([_as_type(cells, dtypes[cells.name]) for cells in part] or [_gap(dtypes, len(part))] for part in frames)
    return pl.concat(map(pl.DataFrame, alike), how="diagonal", rechunk=True)


def _as_type(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    if column.dtype == dtype:
        return column
    return as_float64(column) if dtype == pl.Float64 else column.cast(dtype)


def _gap(dtypes: dict[str, pl.DataType], rows: int) -> pl.Series:
    name, dtype = next(iter(dtypes.items()))
    return pl.Series(name, [None] * rows, dtype=dtype)


def _holding_both(earlier: pl.DataType, later: pl.DataType) -> pl.DataType:
    if earlier != later and isinstance(earlier, pl.Enum) and isinstance(later, pl.Enum):
        return pl.Enum(pl.concat([earlier.categories, later.categories]).unique())
    return earlier if earlier == pl.String or later == pl.Float32 else later
