"""How many rows each row stands for, as users give that."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import narwhals as nw
import numpy as np

from stagger_sym._data.arrays import Floats, Ints
from stagger_sym._errors import StaggerError

# Floats count exactly up to nine times as many.
MAX_WEIGHT = 1e15


def read_weights(cells: Any, rows: int) -> Floats:
    """From a series, an array or any other iterable; or from one number, which all the rows share."""
    series = nw.from_native(cells, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        cells = series.to_numpy()
    elif isinstance(cells, Iterable) and not hasattr(cells, "__array__") and not isinstance(cells, str):
        cells = list(cells)
    try:
        weights = np.array(cells, dtype=float)
    except (TypeError, ValueError) as error:
        raise StaggerError(f"the weights must be numbers: {error}") from None
    if weights.ndim == 0:
        weights = np.full(rows, weights)
    if weights.shape != (rows,):
        raise StaggerError(f"there must be one weight for each of the {rows:,} rows; their shape is {weights.shape}")
    bad = np.flatnonzero(~((weights >= 0) & (weights <= MAX_WEIGHT)))
    if len(bad):
        found = "missing" if np.isnan(weights[bad[0]]) else f"{weights[bad[0]]:g}"
        raise StaggerError(f"the weight of row {bad[0]:,} (from 0) is {found}; it must be from 0 to {MAX_WEIGHT:g}")
    return weights


def evenly_drawn(weights: Floats, count: int) -> Ints:
    """The places of so many of the rows that these stand for."""
    ends = weights.cumsum()
    return ends.searchsorted((np.arange(count) + 1 / 2) * (ends[-1] / count)) if len(ends) else np.zeros(0, np.int64)
