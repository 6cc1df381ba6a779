"""The rows that are scanned for changes, and the factors of given changes, fitted to them together."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.blocks import Blocks, BlockSums
from stagger_sym._compiler import kernel, light_step, summing_step, unsigned
from stagger_sym._data.arrays import Bools, Floats, Ints, dot
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.thinning import thinning_of
from stagger_sym._search.bins import Bins, Codes, Test
from stagger_sym._search.translation import Translator

# The prior variance of a log factor, and of the slope by which a change makes the odds tell more or less.
LEVEL_VARIANCE = 4.0
SLOPE_VARIANCE = 0.25
# A slice is small up to this share of the rows.
SMALL_SHARE = 1 / 3
# Newton's method stops when a step gains no more than this many nats, or after this many.
SMALL_GAIN = 0.5
MAX_STEPS = 8
# Shocks have a heavy tail, so a block's factor is drawn to 1 as if they were this many times their usual size.
SHOCK_REACH = 1.4
# Thinning moves a row of each label across each edge of a block, which adds about this to its residual's variance.
EDGE_VARIANCE = 0.15


class Groups(NamedTuple):
    """Some rows, each in a group that has its own factor. The groups' numbers rise.

    With `sloped`, a group's log factor also follows the rows' log odds. When half of a slice turns positive, the
    odds of its unlikely rows rise the most, and one factor would leave them to be found as a second change.
    """

    rows: Ints
    group: Ints
    sloped: bool
    variance: float = LEVEL_VARIANCE


class Levels(NamedTuple):
    """For each of some periods."""

    rates: Floats
    residuals: Floats  # the rate less the predicted rate
    variances: Floats  # of that, if rows were independent
    shares: Floats  # of all the period's rows


@dataclass
class Rows:
    """Kept rows, oldest first, with the log odds of a model that is blind to time."""

    numbers: Ints
    positive: Bools
    weights: Floats  # how many of the stream's rows each stands for, which gives rates
    counts: Floats  # and how many of the sample's, which gives evidence
    log_odds: Floats
    offsets: Floats  # what thinning one label more than the other adds to the log odds
    thinning: Floats  # how many times surer the rate would be with none thinned
    blocks: Blocks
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
    def everyone(self) -> Ints:
        return np.arange(len(self.numbers))

    @cached_property
    def chances(self) -> Floats:
        return chances_of(self.log_odds)

    @cached_property
    def _centred(self) -> Floats:
        return np.asarray(self.log_odds - self.mean_log_odds)

    @property
    def mean_log_odds(self) -> float:
        return dot(self.log_odds, self.counts) / self._total

    @cached_property
    def _total(self) -> float:
        return float(self.counts.sum())

    def count(self, picked: Bools | Ints | slice) -> float:
        return float(self.counts[picked].sum())

    def share(self, picked: Bools | Ints) -> float:
        return self.count(picked) / self._total

    def place(self, row: int) -> int:
        """Of the first kept row from this one on."""
        return int(self.numbers.searchsorted(row))

    def inside(self, where: Boolean, span: range | None = None) -> Ints:
        """The places of the rows that match, among all or those whose numbers are in this span."""
        places = slice(self.place(span.start), self.place(span.stop)) if span is not None else slice(0, None)
        if where is true:
            return self.everyone[places]
        return places.start + np.flatnonzero(self.matches(where)[places])

    @property
    def plain(self) -> Rows:
        """With odds that know nothing of a row."""
        return replace(self, log_odds=np.full_like(self.log_odds, self.mean_log_odds))

    def with_one_shock(self, spans: Sequence[range]) -> Rows:
        """The rows of each span count as one block."""
        blocks = self.blocks
        for span in spans:
            blocks = blocks.joined(self.place(span.start), self.place(span.stop))
        return replace(self, blocks=blocks)

    def periods(self, rows: Ints, onsets: Sequence[int], *, sloped: bool = True) -> Groups:
        """Many rows get no slope. It would stand in for a move of the riskiest among them, which has a better name."""
        may_be_few = sloped and 0 < len(rows) < len(self.numbers)
        is_few = may_be_few and self.count(rows) < SMALL_SHARE * self.count(slice(rows[0], rows[-1] + 1))
        return Groups(rows, periods_of(rows, self.numbers.searchsorted(onsets).tolist()), bool(is_few))

    @property
    def one_slope(self) -> Groups:
        """For all rows and times. It undoes the shrinkage of the odds, which would show when the inputs move."""
        return Groups(self.everyone, np.zeros(len(self.everyone), np.int64), sloped=True)

    def fit(self, groupings: Sequence[Groups], shocks: float = 0.0, start: Floats | None = None) -> Fit:
        """A factor for each group, on top of the rows' own log odds or those of `start`.

        With `shocks` of some size, each block has one too. A slice's factor is then fitted against the rest of each
        block, and cannot take up a move of everyone's.
        """
        variance = (SHOCK_REACH * shocks) ** 2
        if variance:
            groupings = [*groupings, Groups(self.everyone, self.blocks.of_rows, False, variance)]
        fitted = self.log_odds + self.offsets if start is None else start.copy()
        factors = [np.zeros((groups.group[-1] + 1 if len(groups.group) else 1, 2)) for groups in groupings]
        for _ in range(MAX_STEPS):
            gain = 0.0
            for groups, own in zip(groupings, factors, strict=True):
                gain += _step(*groups, own, self._centred, self.positive, self.counts, fitted)
            if gain < SMALL_GAIN:
                break
        return Fit(self, fitted, factors, variance)

    def levels(self, where: Boolean, ends: Sequence[int]) -> Levels:
        """Of these rows between each two ends, with no change fitted."""
        count = len(ends) - 1
        inside = self.inside(where, range(ends[0], ends[-1]))
        period = periods_of(self.numbers[inside], ends[1:-1])
        weights = self.weights.take(inside)
        positive = self.positive.take(inside)
        missed = weights * (positive - self.chances.take(inside))
        rows = sums_by(period, weights, count).clip(1)
        all_rows = np.diff(np.append(0, self.weights.cumsum())[self.numbers.searchsorted(ends)]).clip(1)
        return Levels(
            rates=sums_by(period, weights * positive, count) / rows,
            residuals=sums_by(period, missed, count) / rows,
            variances=sums_by(period, missed**2 / self.counts.take(inside), count) / rows**2,
            shares=rows / all_rows,
        )


@dataclass
class Fit:
    """The rows' log odds with some factors fitted."""

    rows: Rows
    log_odds: Floats
    factors: list[Floats]  # for each grouping, the level and the slope of each group
    shock_variance: float  # that of the blocks' factors, if they have any

    @cached_property
    def chances(self) -> Floats:
        return chances_of(self.log_odds).clip(1e-6, 1 - 1e-6)

    @cached_property
    def residuals(self) -> Floats:
        return np.asarray(self.rows.counts * (self.rows.positive - self.chances))

    @cached_property
    def unthinned_residuals(self) -> Floats:
        """Against the stream's own chances, for sums with the rows' weights."""
        return np.asarray(self.rows.positive - chances_of(self.log_odds - self.rows.offsets))

    @cached_property
    def variances(self) -> Floats:
        return np.asarray(self.rows.counts * self.chances * (1 - self.chances))

    @cached_property
    def firmness(self) -> Floats:
        """For each block, the variance of a slice that would leave its factor with no other rows to go by."""
        blocks = self.rows.blocks
        if not self.shock_variance:
            return np.full(len(blocks), math.inf)
        return sums_by(blocks.of_rows, self.variances, len(blocks)) + 1 / self.shock_variance

    def log_likelihood(self, inside: Ints) -> float:
        log_odds = self.log_odds.take(inside)
        losses = np.log1p(np.exp(np.where(self.rows.positive.take(inside), -log_odds, log_odds)))
        return -float((self.rows.counts.take(inside) * losses).sum())

    def sums(self, where: Boolean, span: range | None = None) -> BlockSums:
        """For every block, also those that hold none of these rows."""
        rows = self.rows
        sums = rows.blocks.sums(rows.inside(where, span), rows.positive, self.chances, rows.counts)
        if where is not true:
            # A block's factor has taken up part of what its rows missed by, so a large slice has less room to differ.
            return sums._replace(variance=sums.variance * (1 - sums.variance / self.firmness).clip(1e-3))
        worth = self._worth(sums.variance)
        return BlockSums._make([*(part * worth for part in sums[:-1]), sums.shocks])

    def _worth(self, variances: Floats) -> Floats:
        """Thinning keeps the count of each label true, so only a block's expected positives are those of a sample."""
        rows = self.rows
        thinning = rows.thinning[rows.blocks.edges[1:] - 1]
        if thinning.max() == 1:
            return thinning
        lost = np.minimum(self._sampled + EDGE_VARIANCE / (variances + 1e-9), 1)
        return np.asarray(1 / (lost + (1 - lost) / thinning))

    @cached_property
    def _sampled(self) -> float:
        """How much the chances vary among the rows of one label, as a share of the labels' own variance."""
        expected = self.rows.counts * self.chances
        squares = dot(expected, self.chances)
        between = 0.0
        for of_label in self.rows.positive, ~self.rows.positive:
            between += dot(expected, of_label) ** 2 / max(dot(self.rows.counts, of_label), 1e-9)
        return max(squares - between, 0.0) / float(expected.sum() - squares)


def rows_of(kept: KeptRows, log_odds: Floats, blocks: Blocks, bins: Bins, codes: Codes, translator: Translator) -> Rows:
    thinning, offsets = thinning_of(kept)
    return Rows(
        numbers=kept.numbers,
        positive=kept.labels == 1,
        weights=kept.weights,
        counts=kept.counts,
        log_odds=log_odds,
        offsets=offsets,
        thinning=thinning,
        blocks=blocks,
        bins=bins,
        codes=codes,
        matches=cache(lambda expr: translator.schema.matches(expr, kept.values)),
        express=lambda tests: translator.expression(bins.conditions(tests)),
    )


def chances_of(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def periods_of(numbers: Ints, onsets: Sequence[int]) -> Ints:
    """For each row, how many of the onsets are at or before it. Both must rise."""
    return np.arange(len(onsets) + 1).repeat(np.diff([0, *numbers.searchsorted(onsets).tolist(), len(numbers)]))


def sums_by(group: Ints, values: Floats, count: int) -> Floats:
    """As `np.bincount`, but several times faster, for groups whose numbers rise."""
    edges = group.searchsorted(np.arange(count + 1))
    is_filled = edges[:-1] < edges[1:]
    sums = np.zeros(count)
    sums[is_filled] = np.add.reduceat(values, edges[:-1][is_filled])
    return sums


@kernel
def _step(
    rows: Ints,
    group: Ints,
    sloped: bool,
    prior: float,
    factors: Floats,
    centred: Floats,
    positive: Bools,
    counts: Floats,
    fitted: Floats,
) -> float:
    """One Newton step on each group's level and slope, applied to `fitted`. Returns its gain in nats."""
    gain = 0.0
    start = 0
    for own in range(len(factors)):
        stop = start
        while stop < len(rows) and group[unsigned(stop)] == own:
            stop += 1
        members = rows[start:stop]
        start = stop
        if not len(members):
            continue
        first = members[0]
        end = members[-1] + 1
        if end - first == len(members):  # most groups are whole runs of rows, which need no gathering
            sums = _group_sums(fitted[first:end], centred[first:end], positive[first:end], counts[first:end], sloped)
        else:
            sums = _group_sums(fitted[members], centred[members], positive[members], counts[members], sloped)
        level, slope, gained = _solve(sums, factors[own], prior)
        gain += gained
        for row in members:
            fitted[unsigned(row)] += level + slope * centred[unsigned(row)]
    return gain


class _GroupSums(NamedTuple):
    """The first and second derivatives of the log likelihood, by a group's level and slope."""

    level_pull: float
    slope_pull: float
    of_level: float
    of_both: float
    of_slope: float


@summing_step
def _group_sums(log_odds: Floats, centred: Floats, positive: Bools, counts: Floats, sloped: bool) -> _GroupSums:
    level_pull = slope_pull = of_level = of_both = of_slope = 0.0
    for row in range(len(log_odds)):
        chance = _chance(log_odds[row])
        residual = counts[row] * (positive[row] - chance)
        variance = counts[row] * chance * (1 - chance)
        lean = centred[row] * sloped
        level_pull += residual
        slope_pull += residual * lean
        of_level += variance
        of_both += variance * lean
        of_slope += variance * lean * lean
    return _GroupSums(level_pull, slope_pull, of_level, of_both, of_slope)


@light_step
def _chance(log_odds: float) -> float:
    """By a series and squaring, good to six digits. Vector instructions can do that, where they cannot call `exp`."""
    x = min(max(log_odds, -30.0), 30.0) * (-1 / 256)
    against = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(8):
        against *= against
    return 1 / (1 + against)


@light_step
def _solve(sums: _GroupSums, factor: Floats, prior: float) -> tuple[float, float, float]:
    """Moves the factor, and returns the steps of its level and its slope, and their gain.

    They are damped as Bernstein's bound is, or a rare label's first step would overshoot.
    """
    level_pull = sums.level_pull - factor[0] / prior
    slope_pull = sums.slope_pull - factor[1] / SLOPE_VARIANCE
    of_level = sums.of_level + 1 / prior
    of_slope = sums.of_slope + 1 / SLOPE_VARIANCE
    determinant = of_level * of_slope - sums.of_both**2
    level = (level_pull * of_slope - slope_pull * sums.of_both) / determinant
    slope = (slope_pull * of_level - level_pull * sums.of_both) / determinant
    gain = max(level * level_pull + slope * slope_pull, 0.0) / 2
    damping = 1 + math.sqrt(2 * gain / of_level) / 3
    factor[0] += level / damping
    factor[1] += slope / damping
    return level / damping, slope / damping, gain
