"""The rows that are scanned for changes, and the factors of given changes, fitted to them together."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.evidence import Series, periods_of, stretches_of, sums_by
from stagger_sym._compiler import kernel, step, unsigned
from stagger_sym._data.arrays import Bools, Floats, Ints
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.thinning import thinning_of
from stagger_sym._search.bins import Bins, Codes, Test
from stagger_sym._search.translation import Translator

# The prior variance of a log factor, and of the slope by which a change makes the odds tell more or less.
LEVEL_VARIANCE, SLOPE_VARIANCE = 4.0, 0.25
# Newton's method stops when a step gains no more than this many nats, or after this many.
SMALL_GAIN, MAX_STEPS = 0.5, 8


class Groups(NamedTuple):
    """Some rows, each in a group that has its own factor. The groups' numbers rise.

    With `sloped`, a group's log factor also follows the rows' log odds. When half of a slice turns positive, the
    odds of its unlikely rows rise the most, and one factor would leave them to be found as a second change.
    """

    rows: Ints
    group: Ints
    sloped: bool


class Levels(NamedTuple):
    """For each of some periods."""

    rates: Floats
    residuals: Floats  # the rate less the predicted rate
    variances: Floats  # of that, if rows were independent


@dataclass
class Rows:
    """Kept rows, oldest first, with the log odds of a model that is blind to time."""

    numbers: Ints
    positive: Bools
    weights: Floats
    log_odds: Floats
    offsets: Floats  # what thinning one label more than the other adds to the log odds
    thinning: Floats
    bins: Bins
    codes: Codes
    matches: Callable[[Boolean], Bools]
    express: Callable[[tuple[Test, ...]], Boolean]

    @property
    def start(self) -> int:
        return int(self.numbers[0])

    @property
    def stop(self) -> int:
        return int(self.numbers[-1]) + 1

    @cached_property
    def whole_from(self) -> int:
        """The row from which none has been thinned."""
        return int(self.numbers[np.count_nonzero(self.thinning[:-1] > 1)])

    @cached_property
    def everyone(self) -> Ints:
        return np.arange(len(self.numbers))

    @cached_property
    def stretches(self) -> Groups:
        """One factor for everyone in each stretch of time. It takes up the shocks, so that a slice must differ."""
        return Groups(self.everyone, stretches_of(self.everyone), sloped=False)

    @cached_property
    def _chances(self) -> Floats:
        return np.asarray(1 / (1 + np.exp(-self.log_odds)))

    @cached_property
    def _centred(self) -> Floats:
        return np.asarray(self.log_odds - self.log_odds.mean())

    def inside(self, where: Boolean) -> Ints:
        return self.everyone if where is true else np.flatnonzero(self.matches(where))

    def against_the_rest(self, groupings: Sequence[Groups]) -> Series:
        """Residuals that sum to zero in each stretch."""
        series, stretch = self.series(self.fit([*groupings, self.stretches])), self.stretches.group
        left = sums_by(stretch, series.residuals) / sums_by(stretch, series.variances)
        return series._replace(residuals=series.residuals - left[stretch] * series.variances)

    def periods(self, rows: Ints, onsets: Sequence[int], *, sloped: bool = True) -> Groups:
        return Groups(rows, periods_of(self.numbers if rows is self.everyone else self.numbers[rows], onsets), sloped)

    def fit(self, groupings: Sequence[Groups]) -> Floats:
        """The rows' log odds, with a factor for each group."""
        return self.fit_factors(groupings)[0]

    def fit_factors(self, groupings: Sequence[Groups]) -> tuple[Floats, list[Floats]]:
        """Also the level and the slope of each group."""
        fitted, centred = self.log_odds + self.offsets, self._centred
        factors = [np.zeros((groups.group[-1] + 1 if len(groups.group) else 1, 2)) for groups in groupings]
        for _ in range(MAX_STEPS):
            steps = [
                _step(*groups, own, centred, self.positive, fitted)
                for groups, own in zip(groupings, factors, strict=True)
            ]
            if sum(steps) < SMALL_GAIN:
                break
        return fitted, factors

    def levels(self, where: Boolean, ends: Sequence[int]) -> Levels:
        """Of these rows between each two ends, with no change fitted."""
        inside = self.inside(where)
        inside = inside[slice(*inside.searchsorted(self.numbers.searchsorted([ends[0], ends[-1]])))]
        period = periods_of(self.numbers[inside], ends[1:-1])
        weights, positive = self.weights.take(inside), self.positive.take(inside)
        missed = weights * (positive - self._chances.take(inside))
        rows, *sums = (
            sums_by(period, part, len(ends) - 1) for part in (weights, weights * positive, missed, missed**2)
        )
        rates, residuals, squares = (total / rows.clip(1) for total in sums)
        return Levels(rates, residuals, squares / rows.clip(1))

    def log_likelihood(self, fitted: Floats) -> float:
        return float(-np.log1p(np.exp(np.where(self.positive, -fitted, fitted))).sum())

    def series(self, fitted: Floats) -> Series:
        chances = (1 / (1 + np.exp(-fitted))).clip(1e-6, 1 - 1e-6)
        return Series(self.numbers, self.positive - chances, chances * (1 - chances), self.thinning)


def rows_of(kept: KeptRows, log_odds: Floats, bins: Bins, codes: Codes, translator: Translator) -> Rows:
    thinning, offsets = thinning_of(kept)
    return Rows(
        numbers=kept.numbers,
        positive=kept.labels == 1,
        weights=kept.weights,
        log_odds=log_odds,
        offsets=offsets,
        thinning=thinning,
        bins=bins,
        codes=codes,
        matches=cache(lambda expr: translator.schema.matches(expr, kept.values)),
        express=lambda tests: translator.conjunction(bins.conditions(tests)),
    )


@kernel
def _step(
    rows: Ints, group: Ints, sloped: bool, factors: Floats, centred: Floats, positive: Bools, fitted: Floats
) -> float:
    """One Newton step on each group's level and slope, applied to `fitted`. Returns its gain in nats."""
    pulls, curvatures, gain = np.zeros((len(factors), 2)), np.zeros((len(factors), 3)), 0.0
    chances, start = np.empty(len(rows)), 0
    for at in range(len(rows)):
        chances[at] = fitted[unsigned(rows[at])]
    for at in range(len(rows)):
        chances[at] = _chance(chances[at])
    while start < len(rows):
        own, pull, slope_pull, of_level, of_both, of_slope = group[start], 0.0, 0.0, 0.0, 0.0, 0.0
        while start < len(rows) and group[unsigned(start)] == own:
            row, chance = unsigned(rows[unsigned(start)]), chances[unsigned(start)]
            residual, variance, lean = positive[row] - chance, chance * (1 - chance), centred[row] if sloped else 0.0
            pull, slope_pull, of_level = pull + residual, slope_pull + residual * lean, of_level + variance
            of_both, of_slope, start = of_both + variance * lean, of_slope + variance * lean * lean, start + 1
        pulls[own, 0], pulls[own, 1] = pull, slope_pull
        curvatures[own, 0], curvatures[own, 1], curvatures[own, 2] = of_level, of_both, of_slope
    for own in range(len(factors)):
        gain += _solve(pulls[own], curvatures[own], factors[own])
    for at in range(len(rows)):
        row, own = unsigned(rows[at]), unsigned(group[at])
        fitted[row] += pulls[own, 0] + pulls[own, 1] * centred[row]
    return gain


@step
def _chance(log_odds: float) -> float:
    """By a series and squaring, good to six digits. Vector instructions can do that, where they cannot call `exp`."""
    x = min(max(log_odds, -30.0), 30.0) * (-1 / 256)
    against = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(8):
        against *= against
    return 1 / (1 + against)


@step
def _solve(pull: Floats, curvature: Floats, factor: Floats) -> float:
    """`pull` becomes the step. It is damped as Bernstein's bound is, or a rare label's first step would overshoot."""
    level_pull, slope_pull = pull[0] - factor[0] / LEVEL_VARIANCE, pull[1] - factor[1] / SLOPE_VARIANCE
    of_level, of_both, of_slope = curvature[0] + 1 / LEVEL_VARIANCE, curvature[1], curvature[2] + 1 / SLOPE_VARIANCE
    determinant = of_level * of_slope - of_both * of_both
    level = (level_pull * of_slope - slope_pull * of_both) / determinant
    slope = (slope_pull * of_level - level_pull * of_both) / determinant
    gain = max(level * level_pull + slope * slope_pull, 0.0) / 2
    size = math.sqrt(2 * gain / of_level)
    pull[0], pull[1] = level / (1 + size / 3), slope / (1 + size / 3)
    factor[0] += pull[0]
    factor[1] += pull[1]
    return gain
