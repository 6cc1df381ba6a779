"""Cut points for numeric attributes: round numbers that follow the stream."""

from __future__ import annotations

import bisect
import math
from collections.abc import Sequence

import numpy as np

from stagger_sym._data.arrays import Floats

# A cut may sit this far from its quantile, as a share of the gap between cuts, to be round or to stay put.
SLACK = 0.4


def follow_cuts(values: Floats, count: int, previous: Sequence[float] = ()) -> list[float]:
    """Up to `count` rising cuts near even quantiles of the values. A previous cut that still fits stays.

    >>> follow_cuts(np.arange(1, 100) * 0.97, 3)
    [20.0, 50.0, 70.0]
    """
    ordered = np.sort(values[np.isfinite(values)])
    if not len(ordered) or ordered[0] == ordered[-1]:
        return []
    steps = np.arange(1, count + 1)
    lows = ordered[((steps - SLACK) / (count + 1) * len(ordered)).astype(int)]
    highs = ordered[((steps + SLACK) / (count + 1) * len(ordered)).astype(int)]
    # Where values tie, the cut goes in the gap above them; for the largest value, in the gap below.
    lows = np.minimum(lows, ordered[np.searchsorted(ordered, ordered[-1]) - 1])
    highs = np.maximum(highs, ordered[np.searchsorted(ordered, lows, side="right")])
    cuts = set()
    for low, high in zip(lows.tolist(), highs.tolist(), strict=True):
        kept = bisect.bisect_left(previous, low)
        cuts.add(previous[kept] if kept < len(previous) and previous[kept] < high else roundest(low, high))
    return sorted(cuts)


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
        for candidate in round(round(middle * 2, digits - 1) / 2, digits), round(middle, digits):
            if low <= candidate < high:
                return candidate
    return low
