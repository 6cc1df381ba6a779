"""Cut points for numeric attributes: round numbers that follow the stream."""

from __future__ import annotations

import bisect
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from stagger_sym._data.arrays import Floats, Ints

# A cut may sit this far from its quantile, as a share of the gap between cuts, to be round or to stay put.
SLACK = 0.4


def follow_cuts(values: Floats, count: int, previous: Sequence[float] = ()) -> list[float]:
    """Up to `count` rising cuts near even quantiles of the values. A previous cut that still fits stays.

    >>> follow_cuts(np.arange(1, 100) * 0.97, 3)
    [20.0, 50.0, 70.0]
    """
    return cuts_of_ordered(ordered_finite(values), count, previous)


def ordered_finite(values: Floats) -> Floats:
    ordered = np.sort(values)
    is_finite = len(ordered) and math.isfinite(ordered[0]) and math.isfinite(ordered[-1])
    return ordered if is_finite else ordered[np.isfinite(ordered)]


def cuts_of_ordered(ordered: Floats, count: int, previous: Sequence[float]) -> list[float]:
    if not len(ordered) or ordered[0] == ordered[-1]:
        return []
    cuts = set()
    largest = float(ordered[-1])
    for low, high in ordered.take(_places(len(ordered), count)).tolist():
        if low == high:  # where values tie, the cut goes in the gap above them; for the largest value, in the gap below
            low = low if low < largest else float(ordered[ordered.searchsorted(low) - 1])
            high = float(ordered[ordered.searchsorted(low, side="right")])
        kept = bisect.bisect_left(previous, low)
        cuts.add(previous[kept] if kept < len(previous) and previous[kept] < high else roundest(low, high))
    return sorted(cuts)


@lru_cache(maxsize=64)
def _places(values: int, count: int) -> Ints:
    """For each cut, the two places between which it may sit."""
    return ((np.arange(1, count + 1)[:, np.newaxis] + [-SLACK, SLACK]) / (count + 1) * values).astype(int)


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits in [low, high), a last digit of 5 being rounder than the others.

    Numba compiles this too.

    >>> roundest(0.62, 0.71), roundest(0.62, 0.68), roundest(1234, 2500), roundest(-3, 8)
    (0.7, 0.65, 2000.0, 0.0)
    """
    if low <= 0 < high:
        return 0.0
    if max(-low, high) > 1e300:  # rounding up could pass the largest float
        return low
    middle = low / 2 + high / 2
    coarsest = math.floor(math.log10(max(abs(low), abs(high))))
    for digits in range(-coarsest, 17 - coarsest):
        candidate = round(round(middle * 2, digits - 1) / 2, digits)
        candidate = candidate if low <= candidate < high else round(middle, digits)
        if low <= candidate < high:
            return candidate
    return low
