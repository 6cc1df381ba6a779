"""Evidence that a rate moved, from the residuals of rows in time order. All of it is in nats."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stagger_sym._changes.accounts import ONSET_TAIL, Dated
from stagger_sym._data.arrays import Floats, Ints, dot
from stagger_sym._search.narrowing import gain

# The rows in view are cut into at most this many stretches, each of at least this many rows.
STRETCHES, STRETCH_ROWS = 128, 32
# A difference or a window this many standard errors out is no ordinary shock.
UNUSUAL = 3.0
# Over stretches twice as long, the variance of a shock that outlasts them doubles. Below this it has levelled off.
STILL_GROWING = 1.7
# Under shocks, no stretch of a slice counts for more than this many standard errors.
CLIP = 2.0
# The variances of shocks that are tried.
_TRIALS = np.append(0, np.geomspace(0.1, 1e4, 128))


class Series(NamedTuple):
    """Rows of one slice, oldest first."""

    numbers: Ints
    residuals: Floats  # the label less the prediction
    variances: Floats
    thinning: Floats  # how many of the stream's rows there are for each one kept, at that time

    def worth(self, shocks: float) -> Floats:
        """What each row counts for as evidence. A thinned row is further from its neighbours, so it shares less."""
        return self.thinning / (self.thinning + shocks)

    def between(self, start: int, stop: int) -> Series:
        return self.at(slice(*np.searchsorted(self.numbers, [start, stop])))

    def at(self, rows: slice | Ints) -> Series:
        return Series(self.numbers[rows], self.residuals[rows], self.variances[rows], self.thinning[rows])


class WeighedSpan(NamedTuple):
    evidence: float
    start: int
    stop: int


def stretches_of(numbers: Ints, most: int = STRETCHES) -> Ints:
    """Each row's stretch. They cover equal spans of the stream."""
    count = min(most, max(len(numbers) // STRETCH_ROWS, 1))
    return np.asarray((numbers - numbers[0]) * count // (numbers[-1] + 1 - numbers[0]))


def periods_of(numbers: Ints, onsets: Sequence[int]) -> Ints:
    """For each row, how many of the onsets are at or before it. Both must rise."""
    return np.arange(len(onsets) + 1).repeat(np.diff([0, *numbers.searchsorted(onsets).tolist(), len(numbers)]))


def sums_by(group: Ints, values: Floats, count: int = 0) -> Floats:
    """As `np.bincount`, but several times faster, for groups whose numbers rise."""
    edges = group.searchsorted(np.arange(max(count, group[-1] + 1 if len(group) else 0) + 1))
    sums, is_filled = np.zeros(len(edges) - 1), edges[:-1] < edges[1:]
    sums[is_filled] = np.add.reduceat(values, edges[:-1][is_filled])
    return sums


def shock_variance(series: Series, stretch: Ints, onsets: Sequence[int]) -> float:
    """What shocks that rows share add to the variance of a long sum, as a multiple of that of independent rows.

    It is read from the differences of neighbouring stretches, less the steps that are known. Shocks may outlast
    a stretch, so longer ones are tried while it still grows quickly. It is zero unless the excess is beyond chance.
    """
    period, found = periods_of(series.numbers, onsets), 0.0
    predicted = sums_by(period, series.variances)
    means = sums_by(period, series.residuals) / (predicted + 1e-9)
    residuals = series.residuals - means.take(period) * series.variances
    # Where the rate is far from the predictions, so is their variance from that of independent rows.
    scales = (sums_by(period, residuals**2) + 1) / (predicted + 1)
    variances = series.variances * np.maximum(scales, 1).take(period)
    parts = residuals, variances, variances * series.thinning
    sums = np.array([sums_by(stretch, part) for part in parts])
    while sums.shape[1] >= STRETCHES // 8:
        residual, variance, unthinned = sums[:, sums[1] > 0]
        own, shared = 1 / (variance + 1), 1 / (unthinned + 1)
        expected = own[1:] + own[:-1] + np.outer(_TRIALS, shared[1:] + shared[:-1])
        ratios = np.minimum(np.diff(residual * own) ** 2 / expected, UNUSUAL**2).sum(axis=1) / max(len(own) - 1, 1)
        if ratios[0] > 1 + UNUSUAL * math.sqrt(3 / max(len(own), 1)):
            finer, found = found, max(found, _TRIALS[np.count_nonzero(ratios[:-1] > 1)])
            if found < STILL_GROWING * finer:
                break
        sums = np.add.reduceat(sums, np.arange(0, sums.shape[1], 2), axis=1)
    return float(found)


def clipped(series: Series, shocks: float) -> Series:
    """With no stretch far out, so that one storm, however great, cannot pass for a lasting change."""
    stretch = stretches_of(series.numbers)
    limit = CLIP * np.sqrt(sums_by(stretch, series.variances * (1 + shocks / series.thinning)))
    shrunk = np.minimum(limit / (np.abs(sums_by(stretch, series.residuals)) + 1e-9), 1)
    return series._replace(residuals=series.residuals * shrunk[stretch])


def partition(series: Series, shocks: float, penalty: float, shortest: int) -> list[int]:
    """The onsets that fit the stretches best, by least squares with a penalty for each, at least `shortest` apart."""
    stretch, worth = stretches_of(series.numbers), series.worth(shocks)
    residual, variance = (np.append(0, np.cumsum(sums_by(stretch, part * worth))) for part in series[1:3])
    edges = np.linspace(series.numbers[0], series.numbers[-1] + 1, len(residual))
    gains = gain(residual - residual[:, np.newaxis], np.abs(variance - variance[:, np.newaxis])) - penalty
    gains[edges - edges[:, np.newaxis] <= shortest] = -math.inf
    best, previous = np.zeros(len(edges)), [0]
    for stop in range(1, len(edges)):
        totals = best[:stop] + gains[:stop, stop]
        previous.append(int(totals.argmax()))
        best[stop] = totals[previous[-1]]
    onsets, at = list[int](), previous[-1]
    while at:
        onsets, at = [int(edges[at]), *onsets], previous[at]
    return onsets


def split_gains(series: Series, shocks: float) -> Floats:
    """For each row but the first, the gain of one factor before it and another from it on."""
    worth = series.worth(shocks)
    variances = series.variances * worth
    variance = variances.sum()
    residuals = series.residuals - series.variances * (dot(series.residuals, worth) / variance)
    # The predictions' own variance is wrong where the rate is far from them, so the observed one corrects it.
    scale = (dot(residuals, residuals) + 1) / (series.variances.sum() + 1)
    before, variance_before = np.cumsum(residuals * worth)[:-1], np.cumsum(variances)[:-1]
    return gain(before, scale * variance_before * (1 - variance_before / variance))


def date(numbers: Ints, gains: Floats) -> Dated:
    """The evidence for a change at any of these rows, and where it was. `gains` are those of `split_gains`."""
    best = float(gains.max())
    below = np.cumsum(np.exp(gains - best))
    earliest, median, latest = np.searchsorted(below, below[-1] * np.array([ONSET_TAIL, 0.5, 1 - ONSET_TAIL]))
    onset = (numbers[median] + numbers[median + 1] + 1) // 2
    evidence = best + math.log(below[-1] / len(gains))
    return Dated(evidence, int(onset), int(numbers[earliest]) + 1, int(numbers[latest + 1]))


class Windows:
    """Runs of rows, weighed as episodes."""

    def __init__(self, series: Series, shocks: float) -> None:
        self._numbers, self._shocks = series.numbers, shocks
        self._residuals, self._variances = (np.append(0, np.cumsum(part)) for part in series[1:3])

    def weigh(self, start: int, stop: int) -> float:
        """The evidence that the rows in this range were an episode."""
        first, last = np.searchsorted(self._numbers, [start, stop]).tolist()
        return float(self._evidence(np.array([first]), max(last - first, 1))[0])

    def strongest(self, longest: int, taken: list[tuple[int, int]]) -> WeighedSpan | None:
        """Apart from the `taken` ones. It must be over: as many rows again are back near the predictions."""
        rows, best, width = len(self._numbers), WeighedSpan(-math.inf, 0, 0), STRETCH_ROWS
        while width <= min(longest, rows // 8):
            starts = np.arange(0, rows - 2 * width + 1, width // 4)
            inside, following = (self._sums(starts + skip, width)[0] for skip in (0, width))
            is_open = following * inside < inside * inside / 3
            for start, stop in taken:
                is_open &= (self._numbers[starts] >= stop) | (self._numbers[starts + width] <= start)
            weighed = np.where(is_open, self._evidence(starts, width), -math.inf)
            at = int(starts[weighed.argmax()])
            best, width = max(best, WeighedSpan(float(weighed.max()), at, at + width)), width * 2
        if best.evidence <= 0:
            return None
        start, stop = self._trimmed(best.start, best.stop)
        is_apart = all(stop <= first or last <= start for first, last in taken)
        return WeighedSpan(self.weigh(start, stop), start, stop) if is_apart else None

    def _sums(self, starts: Ints, width: int) -> tuple[Floats, Floats]:
        return self._residuals[starts + width] - self._residuals[starts], self._variances[
            starts + width
        ] - self._variances[starts]

    def _evidence(self, starts: Ints, width: int) -> Floats:
        """That against independent rows, but no more than the squared z-score among the usual shocks."""
        residual, variance = self._sums(starts, width)
        independent = gain(residual, variance) - math.log(4 * len(self._numbers) / width)
        return np.asarray(np.minimum(independent, residual**2 / ((variance + 1) * (1 + self._shocks))))

    def _trimmed(self, start: int, stop: int) -> tuple[int, int]:
        """Move each end to the row where the residuals cross half their mean inside."""
        mean = np.divide(*self._sums(np.array([start]), stop - start))[0]
        walk = np.sign(mean) * (self._residuals - self._variances * mean / 2)
        first, middle = max(2 * start - stop, 0), (start + stop) // 2
        start, stop = first + int(walk[first:middle].argmin()), middle + int(walk[middle : 2 * stop - start].argmax())
        return int(self._numbers[start]), int(self._numbers[min(stop, len(self._numbers) - 1)])


def ramp(series: Series, onsets: list[int], shocks: float) -> tuple[int, int] | None:
    """The rows over which a steady slope fits about as well as steps at these onsets, each of which has its cost."""
    stretch = stretches_of(series.numbers, STRETCHES // 4)
    worth = series.worth(shocks)
    steps = periods_of(series.numbers, onsets)
    stepped, variances = (sums_by(steps, part * worth) for part in series[1:3])
    whole = stepped.sum() ** 2 / variances.sum()
    step_gain = ((stepped**2 / (variances + 1e-9)).sum() - whole) / 2 - (len(onsets) - 1) * math.log(STRETCHES)
    residual, variance, moment = (
        sums_by(stretch, part * worth) for part in (*series[1:3], series.variances * series.numbers)
    )
    middles, ends = (
        moment / (variance + 1e-9),
        np.linspace(series.numbers[0], series.numbers[-1] + 1, len(variance) + 1),
    )
    starts, stops = (ends[side, np.newaxis] for side in np.triu_indices(len(ends), 1))
    shapes = ((middles - starts) / (stops - starts)).clip(0, 1)
    shapes -= (shapes @ variance / variance.sum())[:, np.newaxis]
    gains = (shapes @ residual) ** 2 / (2 * (shapes**2 @ variance) + 1e-9)
    # It stands for the steps, so it must reach them; and it leaves some rows before it to compare with.
    # If a slope elsewhere fits far better, neither tells the whole, and the steps at least have been tested.
    slack, needed = ends[1] - ends[0], max(step_gain, gains.max() - math.log(STRETCHES))
    gains[((starts == ends[0]) | (starts > onsets[0] + slack) | (stops < onsets[-1] - slack))[:, 0]] = -math.inf
    best = int(gains.argmax())
    return (int(starts[best, 0]), int(stops[best, 0])) if gains[best] > needed else None
