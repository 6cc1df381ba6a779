"""Peers that watch each day's rate of the label: a Laney p' chart, and FOCuS. Both start again after an alert."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from days import DatedRun

# After a start or an alert, this many days only set the limits.
BASELINE_DAYS = 20
# The mean range of two standard normal values, by which control charts turn a moving range into a spread.
MEAN_RANGE = 1.128
# Thresholds are sought between these, by halving their ratio this often.
LOWEST, HIGHEST, HALVINGS = 1.0, 1000.0, 10


class Days(NamedTuple):
    positives: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, dated: DatedRun) -> Days:
        _, day, rows = np.unique(dated.days, return_inverse=True, return_counts=True)
        return cls(np.bincount(day, dated.run.labels), rows)


# Gives a statistic for each day after the baseline, from that day and those before it.
Chart = Callable[[Days], Iterator[float]]


def _scores(days: Days, known: int) -> np.ndarray:
    """Laney's, for the first `known` days and the next: binomial z-scores, over the spread that they really have."""
    rate = (days.positives[:known].sum() + 0.5) / (days.rows[:known].sum() + 1)
    rows = days.rows[: known + 1]
    binomial = (days.positives[: known + 1] - rate * rows) / np.sqrt(rate * (1 - rate) * rows)
    spread = np.abs(np.diff(binomial[:known])).mean() / MEAN_RANGE
    return binomial / max(spread, 1e-9)


def laney(days: Days) -> Iterator[float]:
    for day in range(BASELINE_DAYS, len(days.rows)):
        yield abs(_scores(days, day)[-1])


def focus(days: Days) -> Iterator[float]:
    """For a change in the mean of Laney's scores, so that it too allows for shocks."""
    from changepoint_online import Focus, Gaussian

    detector = Focus(Gaussian())
    for day in range(BASELINE_DAYS, len(days.rows)):
        scores = _scores(days, day)
        for score in scores if day == BASELINE_DAYS else scores[-1:]:
            detector.update(score)
        yield detector.statistic()


def alerts(chart: Chart, days: Days, threshold: float) -> list[int]:
    """The last row of each day that brought one."""
    last_rows = np.cumsum(days.rows) - 1
    found = []
    start = 0
    while True:
        statistics = enumerate(chart(Days(days.positives[start:], days.rows[start:])), start + BASELINE_DAYS)
        day = next((day for day, statistic in statistics if statistic > threshold), None)
        if day is None:
            return found
        found.append(int(last_rows[day]))
        start = day + 1


def threshold_for(chart: Chart, steady: Sequence[Days], allowed: int) -> float:
    """About the lowest that gives no more than this many alerts in all, on streams where nothing lasts."""
    low, high = LOWEST, HIGHEST
    for _ in range(HALVINGS):
        middle = (low * high) ** 0.5
        if sum(len(alerts(chart, days, middle)) for days in steady) > allowed:
            low = middle
        else:
            high = middle
    return high
