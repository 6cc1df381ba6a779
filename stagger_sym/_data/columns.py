"""Columns of pandas and Polars frames, brought to one shape."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stagger_sym._data.arrays import Bools, Floats, Ints
from stagger_sym._errors import StaggerError
from stagger_sym._logic.atoms import is_missing

# Up to this many, as with labels, a pass over the cells for each value is quicker than sorting them.
FEW_VALUES = 8


@dataclass
class Numbers:
    values: Floats

    def present(self) -> Bools:
        return ~np.isnan(self.values)


@dataclass
class Categories:
    """Each cell as a position in `distinct`; a missing cell is one past the end."""

    positions: NDArray[np.integer[Any]]
    distinct: list[Any]
    declared: bool = False

    def present(self) -> Bools:
        return self.positions < len(self.distinct)

    def in_order_of_appearance(self, cells: slice | Ints | Bools) -> list[int]:
        positions = self.positions[cells]
        if len(self.distinct) <= FEW_VALUES:
            masks = (positions == position for position in range(len(self.distinct)))
            first = {position: mask.argmax() for position, mask in enumerate(masks) if mask.any()}
            return sorted(first, key=first.__getitem__)
        found, places = np.unique(positions, return_index=True)
        return [position for position in found[np.argsort(places)].tolist() if position < len(self.distinct)]


def is_frame(table: Any) -> bool:
    return isinstance(table, pl.DataFrame) or (hasattr(table, "iloc") and hasattr(table, "columns"))


def series_by_name(frame: Any) -> dict[str, Any]:
    if not is_frame(frame):
        raise StaggerError(f"expected a pandas or Polars DataFrame, not a {type(frame).__name__}")
    # Polars would take a name like ^this$ for a pattern in every operation on its series.
    is_polars = isinstance(frame, pl.DataFrame)
    series = {str(name): frame[name].alias("") if is_polars else frame[name] for name in frame.columns}
    if len(series) < len(frame.columns):
        names = [str(name) for name in frame.columns]
        raise StaggerError(f"the frame has two columns named {max(names, key=names.count)!r}")
    return series


def to_column(name: str, series: Any, *, as_categories: bool) -> Numbers | Categories:
    if as_categories or not _holds_numbers(series):
        return to_categories(f"attribute {name!r}", series)
    if isinstance(series, pl.Series):
        return Numbers(series.cast(pl.Float64).to_numpy())
    return Numbers(series.to_numpy(dtype=float, na_value=math.nan))


def to_categories(title: str, cells: Any) -> Categories:
    """From a Polars or pandas series, an array, or any other iterable."""
    try:
        if isinstance(cells, pl.Series):
            return _polars_categories(cells.alias(""))
        if hasattr(cells, "factorize"):
            positions, distinct = cells.factorize()
            return Categories(positions % (len(distinct) + 1), list(distinct), cells.dtype == "category")
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "biu" and cells.ndim == 1:
            return _whole_number_categories(cells)
        return _python_categories(cells)
    except TypeError as error:
        raise StaggerError(f"{title} must hold text, numbers or booleans: {error}") from None


def _holds_numbers(series: Any) -> bool:
    return bool(series.dtype.is_numeric() if isinstance(series, pl.Series) else series.dtype.kind in "iuf")


def _polars_categories(series: pl.Series) -> Categories:
    declared = isinstance(series.dtype, pl.Enum | pl.Categorical)
    if series.dtype == pl.Boolean:
        return Categories(series.cast(pl.UInt8).fill_null(2).to_numpy(), [False, True])
    if series.dtype == pl.String:
        series = series.cast(pl.Categorical(pl.Categories.random()))
        distinct = series.dtype.categories.to_series()  # type: ignore[attr-defined]
    elif isinstance(series.dtype, pl.Enum):
        distinct = series.dtype.categories
    elif declared:
        distinct = series.unique().drop_nulls().cast(pl.String)
        series = series.cast(pl.Enum(distinct))
    else:
        return _python_categories(series.to_list())
    positions = series.to_physical()
    if positions.has_nulls():  # filling wakes Polars' threads, even with nothing to fill
        positions = positions.fill_null(len(distinct))
    return Categories(positions.to_numpy().astype(np.min_scalar_type(len(distinct))), distinct.to_list(), declared)


def _whole_number_categories(cells: np.ndarray) -> Categories:
    if cells.min(initial=0) >= 0 and cells.max(initial=0) <= 1:
        return Categories(cells.astype(np.uint8), np.arange(2).astype(cells.dtype).tolist())
    distinct, positions = np.unique(cells, return_inverse=True)
    return Categories(positions, distinct.tolist())


def _python_categories(cells: Iterable[Any]) -> Categories:
    seen: dict[Any, int] = {}
    positions = [-1 if is_missing(cell) else seen.setdefault(cell, len(seen)) for cell in cells]
    return Categories(np.array(positions, dtype=np.int64) % (len(seen) + 1), list(seen))
