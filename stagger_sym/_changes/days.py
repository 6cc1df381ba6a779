"""Two periods along time: the few days that hold their difference, and the rate of some rows step by step."""

from __future__ import annotations

import math
from datetime import date, datetime, timedelta

import numpy as np

from stagger_sym._data.arrays import Bools, Floats
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.times import DAY_SECONDS
from stagger_sym._results.comparison import FewDays, Point

# Days are few up to this many, and this share of their period's.
MOST_DAYS = 8
MOST_OF_A_PERIOD = 1 / 4
# A move of fewer standard errors than this may be halved by leaving out any day.
LEAST_ERRORS = 3.0
# A period is cut into at most this many steps, or this many where it has no times. Steps are days if it has so many.
MOST_STEPS = 40
UNDATED_STEPS = 12
FEWEST_DAYS = 3

_EPOCH = datetime(1970, 1, 1)


def few_days(first: KeptRows, second: KeptRows) -> FewDays | None:
    """Those without which less than half of the move would be left, if they are few. The rows must have dates."""
    sides = [_Days(first), _Days(second)]
    move = sides[1].rate - sides[0].rate
    if abs(move) <= LEAST_ERRORS * math.sqrt(sum(side.variance for side in sides)):
        return None
    sign = math.copysign(1, move)
    taken: list[date] = []
    while sign * (sides[1].rate - sides[0].rate) >= abs(move) / 2:
        falls = [sides[0].falls(-sign), sides[1].falls(sign)]
        side = int(falls[1].max() > falls[0].max())
        if len(taken) == MOST_DAYS or falls[side].max() <= 0:
            return None
        taken.append(sides[side].leave_out(int(falls[side].argmax())))
    return FewDays(tuple(sorted(taken)), (sides[0].rate, sides[1].rate))


class _Days:
    def __init__(self, kept: KeptRows) -> None:
        self._days, day = np.unique(_local(kept) // DAY_SECONDS, return_inverse=True)
        self._rows = np.bincount(day, kept.weights).astype(float)
        self._hits = np.bincount(day, kept.weights * kept.labels).astype(float)
        self._left_out = 0
        self.variance = self.rate * (1 - self.rate) / kept.counts.sum()

    @property
    def rate(self) -> float:
        return float(self._hits.sum() / self._rows.sum())

    def falls(self, sign: float) -> Floats:
        """For each day, how far the rate would fall without it; or rise, with a negative sign."""
        if self._left_out + 1 > MOST_OF_A_PERIOD * len(self._days):
            return np.zeros(1)
        without = (self._hits.sum() - self._hits) / (self._rows.sum() - self._rows)
        return np.asarray(sign * (self.rate - without) * ~np.isnan(self._days))

    def leave_out(self, at: int) -> date:
        self._rows[at] = 0
        self._hits[at] = 0
        self._left_out += 1
        return (_EPOCH + timedelta(days=self._days[at])).date()


def rates_over_time(kept: KeptRows, inside: Bools, *, has_dates: bool) -> tuple[Point, ...]:
    """The steps depend on the period's rows alone, so all its groups have the same."""
    times = _local(kept)
    if np.isnan(times).any():
        step = kept.stretches(UNDATED_STEPS)
        names = [""] * UNDATED_STEPS
    else:
        days = times // DAY_SECONDS * DAY_SECONDS
        distinct, places = np.unique(
            days if has_dates and len(np.unique(days)) >= FEWEST_DAYS else times, return_inverse=True
        )
        size = math.ceil(len(distinct) / MOST_STEPS)
        step = places // size
        names = [_span_in_words(distinct[at : at + size], has_dates=has_dates) for at in range(0, len(distinct), size)]
    rows = np.bincount(step, kept.weights * inside, len(names)).tolist()
    hits = np.bincount(step, kept.weights * inside * kept.labels, len(names)).tolist()
    return tuple(
        Point(name, round(own), hit / own if own else None) for name, own, hit in zip(names, rows, hits, strict=True)
    )


def _span_in_words(times: Floats, *, has_dates: bool) -> str:
    ends = dict.fromkeys([float(times[0]), float(times[-1])])
    if not has_dates:
        return " to ".join(f"{end:.15g}" for end in ends)
    return " to ".join(str(_EPOCH + timedelta(seconds=round(end))).removesuffix(" 00:00:00") for end in ends)


def _local(kept: KeptRows) -> Floats:
    if kept.times is None or kept.utc_offsets is None:
        return np.full(len(kept), math.nan)
    return np.asarray(kept.times + kept.utc_offsets)
