"""Sorting inside kernels. NumPy's sort takes Numba seconds to compile, and is slower on so few numbers."""

from __future__ import annotations

import math

import numpy as np

from stagger_sym._compiler import light_step, step, unsigned
from stagger_sym._data.arrays import Floats

# Shell sort's gaps, after Ciura.
_GAPS = np.array([301, 132, 57, 23, 10, 4, 1])


@light_step
def finite_range(values: Floats) -> tuple[float, float]:
    lowest = math.inf
    highest = -math.inf
    for row in range(len(values)):
        value = values[row]
        if not lowest <= value <= highest and math.isfinite(value):
            lowest = min(lowest, value)
            highest = max(highest, value)
    return lowest, highest


@step
def sort(values: Floats, carried: Floats) -> tuple[Floats, Floats]:
    """Finite values, rising, and what each carried. They are dealt into even buckets, which leaves little to do."""
    size = len(values)
    (lowest, highest) = finite_range(values)
    scale = min((size - 1) / max(highest / 2 - lowest / 2, 1e-300), 1e300)
    buckets = np.empty(size, np.int64)
    ends = np.zeros(size + 1, np.int64)
    fullest = 0
    for at in range(size):
        buckets[at] = int((values[at] / 2 - lowest / 2) * scale)
        ends[unsigned(buckets[at] + 1)] += 1
    for bucket in range(size):
        fullest = max(fullest, ends[bucket + 1])
        ends[bucket + 1] += ends[bucket]
    ordered = np.empty(size)
    beside = np.empty(size)
    for at in range(size):
        place = unsigned(ends[unsigned(buckets[at])])
        ordered[place] = values[at]
        beside[place] = carried[at]
        ends[unsigned(buckets[at])] += 1
    for gap in _GAPS:
        if gap == 1 or 4 * gap < fullest:
            _insert_all(ordered, beside, gap)
    return ordered, beside


@light_step
def _insert_all(values: Floats, carried: Floats, gap: int) -> None:
    for start in range(gap, len(values)):
        value = values[start]
        own = carried[start]
        at = start
        while at >= gap and values[at - gap] > value:
            values[at] = values[at - gap]
            carried[at] = carried[at - gap]
            at -= gap
        values[at] = value
        carried[at] = own
