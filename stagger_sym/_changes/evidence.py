"""The one model of a rate: a level that may step, a shock for each block with a heavy tail, and binomial sampling.

Everything here is a pure function of sums by block. Levels and shocks are in log odds, and evidence is in nats.
"""

from __future__ import annotations

import math
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stagger_sym._changes.blocks import BlockSums
from stagger_sym._compiler import kernel, light_step, summing_step
from stagger_sym._data.arrays import Floats, Ints

# The levels that are tried, around that of all the blocks together. They are closest where they are most likely.
LEVELS = 0.125 * np.sinh(0.25 * np.arange(-19, 21))
LEVEL_PRIOR = np.gradient(LEVELS) / (1 + LEVELS**2)
LEVEL_PRIOR /= LEVEL_PRIOR.sum()
# The sizes of shocks that are tried. With zero among them, independent rows need no method of their own.
SIZES = np.append(0, 0.05 * math.sqrt(2) ** np.arange(12))
# A shock follows Student's t with this many degrees of freedom. They are doubled, up to this many times,
# as far as sampling outweighs the shock.
FREEDOM = 4
MAX_DOUBLINGS = 8
# The level of all the blocks together is found in this many of Newton's steps.
CENTRING_STEPS = 6
# Neighbouring blocks are compared with their scores cut to this, and are never taken to be more alike than this.
CLIP = 2.5
MOST_ALIKE = 0.9
# Few blocks leave the size in doubt. It is at most `Shocks.most` with this probability.
SURE = 0.9
# The blocks at which a step may have begun leave out this much of its probability on each side.
ONSET_TAIL = 0.01
# Independent rows seldom show this much excess variance.
PLAIN_EXCESS = 2.0
# Residuals of any unit are scaled to this variance for each stretch, for which the sizes above suit.
STRETCH_VARIANCE = 25.0
# They reach to this much excess. Great counts may have more, and are then scaled down further.
MOST_EXCESS = 100.0
# A slope may begin and end at this many evenly spaced rows.
SLOPE_ENDS = 33
_TINY = 1e-100


class Shocks(NamedTuple):
    size: float = 0.0
    most: float = 0.0  # the size may be as great as this
    likeness: float = 0.0  # the correlation of neighbouring blocks
    excess: float = 1.0  # the variance of a long sum, as a multiple of that of independent rows

    @property
    def length(self) -> float:
        """How many blocks are worth one that is independent."""
        return (1 + self.likeness) / (1 - self.likeness)

    @property
    def are_plain(self) -> bool:
        """Whether the rate swings by clearly more than chance."""
        return self.excess > PLAIN_EXCESS


UNKNOWN_SHOCKS = Shocks(most=float(SIZES[-1]))


class WeighedStep(NamedTuple):
    """Its onset is the first block after it."""

    evidence: float
    onset: int
    earliest: int
    latest: int
    rise: float
    shocks: Shocks


class WeighedSlope(NamedTuple):
    start: int
    stop: int
    lead: float  # over the steps that it would replace


class Trials(NamedTuple):
    """Each block as so many like trials, with the same mean and variance as its rows."""

    total: Floats
    hits: Floats
    chance: Floats

    @classmethod
    def of(cls, sums: BlockSums) -> Trials:
        chance = (sums.expected / sums.rows).clip(1e-4, 1 - 1e-4)
        # There must be enough of them to hold the residual.
        fewest = np.maximum(sums.residual / (1 - chance), -sums.residual / chance)
        count = np.maximum(sums.variance / (chance * (1 - chance)), fewest)
        return cls(count, (count * chance + sums.residual).clip(0, count), chance)

    def centred(self) -> Trials:
        """With the chances moved to the level of all the blocks together."""
        return self._replace(chance=_centred(*self))

    @property
    def spread(self) -> Floats:
        """The variance midway between what was expected and what came. A shock adds its square times this."""
        midway = (self.chance + self.hits / self.total) / 2
        return np.asarray(self.total * midway * (1 - midway))

    def deviances(self, levels: Floats) -> Floats:
        """By block and level: twice the nats by which the block's own rate fits it better."""
        return _deviances(self.total, self.hits, self.chance, levels)


def weigh_step(sums: BlockSums, onsets: range) -> WeighedStep:
    """The evidence for a step at one of these blocks. It sums over the onset, both levels and the shocks' size."""
    model = _Model(sums)
    before, after = model.fits(both_ways=True)
    stepped = (before + after[:, ::-1])[:, onsets.start : onsets.stop]
    by_onset = _log_sum(stepped, axis=0)
    onset = onsets[int(by_onset.argmax())]
    evidence = _log_sum(by_onset, axis=0) - math.log(len(onsets)) - _log_sum(before[:, -1], axis=0)
    shocks, (first_level, second_level) = model.shocks(_log_sum(stepped, axis=1), [onset])
    tempering = 1 / shocks.length
    below = np.cumsum(np.exp(tempering * (by_onset - by_onset.max())))
    earliest, latest = below.searchsorted([ONSET_TAIL * below[-1], (1 - ONSET_TAIL) * below[-1]])
    rise = second_level - first_level
    return WeighedStep(float(evidence) * tempering, onset, onsets[earliest], onsets[latest], rise, shocks)


def shocks_of(sums: BlockSums) -> Shocks:
    """The one estimate of shocks, for blocks whose level holds."""
    sums = sums.at(sums.variance > 0)
    if len(sums.rows) < 2:
        return UNKNOWN_SHOCKS
    model = _Model(sums)
    (fits,) = model.fits(both_ways=False)
    shocks, _ = model.shocks(fits[:, -1], [])
    return shocks


def excess_variance(residual: Floats, variance: Floats, shocks: Floats) -> float:
    """What shocks multiply the variance of any sum by. By block: its part of the sum, and the variance of that."""
    # Even chances stand in for the real ones, which only set the scale of the shocks.
    return shocks_of(BlockSums(4 * variance, 2 * variance, residual, variance, shocks)).excess


def error_of_sum(residuals: Floats, weights: Floats, counts: Floats, stretch: Ints) -> float:
    """The standard error of their weighted sum, with the shocks that the rows of each stretch of time share.

    Each residual is that of `counts` independent rows.
    """
    weighted = weights * residuals
    variance = float((np.square(weighted) / counts).sum())
    if not variance:
        return 0.0
    squares = np.bincount(stretch, weights**2 / counts).astype(float)
    whole = STRETCH_VARIANCE * len(squares)
    while True:
        sums = np.bincount(stretch, weighted).astype(float) * math.sqrt(whole / variance)
        if np.median(np.square(sums)) <= MOST_EXCESS * STRETCH_VARIANCE:
            break
        variance *= MOST_EXCESS / 4
    excess = excess_variance(sums, squares * whole / squares.sum(), np.ones(len(squares)))
    return math.sqrt(excess * variance)


def weigh_slope(sums: BlockSums, edges: Ints, onsets: list[int], *, rises: bool) -> WeighedSlope:
    """The steady slope that fits best in place of steps at these rows. `edges` are the rows that part the blocks."""
    middles = (edges[:-1] + edges[1:]) / 2
    periods = np.searchsorted(onsets, middles)
    levels = np.bincount(periods, sums.residual) / (np.bincount(periods, sums.variance) + 1e-9)
    whole = sums.residual.sum() ** 2 / sums.variance.sum()
    step_gain = (levels[periods] @ sums.residual - whole) / 2
    ends = np.linspace(edges[0], edges[-1], SLOPE_ENDS)
    starts, stops = (ends[side] for side in np.triu_indices(SLOPE_ENDS, 1))
    # It stands for the steps, so it must reach them; and it leaves some rows before it to compare with.
    slack = ends[1] - ends[0]
    reaches = (starts > ends[0]) & (starts <= max(onsets[0] + slack, ends[1]))
    reaches &= stops >= min(onsets[-1] - slack, ends[-1])
    starts = starts[reaches, np.newaxis]
    stops = stops[reaches, np.newaxis]
    shapes = ((middles - starts) / (stops - starts)).clip(0, 1)
    shapes -= np.average(shapes, axis=1, weights=sums.variance)[:, np.newaxis]
    pulls = (shapes * sums.residual).sum(axis=1) * (1 if rises else -1)
    gains = pulls.clip(0) ** 2 / (2 * (shapes**2 * sums.variance).sum(axis=1) + 1e-9)
    best = int(gains.argmax())
    height = shapes[best] @ sums.residual / (shapes[best] ** 2 @ sums.variance + 1e-9)
    excess = min(_excess_around(sums, levels[periods]), _excess_around(sums, height * shapes[best]))
    # Each further step has an onset and a level to choose.
    lead = (gains[best] - step_gain) / excess + (len(onsets) - 1) * math.log(SLOPE_ENDS)
    is_a_move = gains[best] / excess > 2 * math.log(SLOPE_ENDS)
    return WeighedSlope(int(starts[best, 0]), int(stops[best, 0]), float(lead) if is_a_move else -math.inf)


def _excess_around(sums: BlockSums, levels: Floats) -> float:
    moved = levels * sums.variance
    return shocks_of(sums._replace(expected=sums.expected + moved, residual=sums.residual - moved)).excess


class _Model:
    def __init__(self, sums: BlockSums) -> None:
        self._trials = Trials.of(sums).centred()
        self._deviances = self._trials.deviances(LEVELS)
        self._spreads = self._trials.spread / sums.shocks

    def fits(self, *, both_ways: bool) -> Floats:
        """By way, size and count: the log probability of so many blocks at one level, the first or the last ones."""
        return _running_fits(self._deviances, self._spreads, 1 + both_ways)

    def shocks(self, by_size: Floats, onsets: list[int]) -> tuple[Shocks, list[float]]:
        """From the log probability of each size. Also the level between each two onsets."""
        size, most = _quantiles_of_size(by_size)
        widths = 1 + size**2 * self._spreads
        levels = []
        scores = np.empty(len(widths))
        for start, stop in pairwise([0, *onsets, len(widths)]):
            part = slice(start, stop)
            count, hits, chance = (array[part] for array in self._trials)
            levels.append(_likeliest_level(count, hits, chance, self._deviances[part], widths[part], scores[part]))
            scores[part] -= scores[part].mean()
        likeness = _likeness(scores, share=1 - 1 / float(widths.mean()))
        # The size is the scale of the shocks, and their heavy tail makes their variance greater.
        added = float((widths - 1) @ self._trials.total / self._trials.total.sum()) * FREEDOM / (FREEDOM - 2)
        excess = (1 + added) * (1 + likeness) / (1 - likeness)
        return Shocks(size, most, likeness, excess), levels


def _quantiles_of_size(by_size: Floats) -> list[float]:
    """The median and the `SURE` one. Parabolas fill in between the sizes, which many blocks tell closely."""
    # Great counts rule out a size of zero so firmly that the parabola through it would overshoot.
    by_size = np.append(max(by_size[0], by_size[1] - 4 * abs(by_size[2] - by_size[1]) - 10), by_size[1:])
    sizes, parabolas = _between_sizes()
    logs = parabolas @ by_size
    below = np.exp(logs - logs.max()).cumsum()
    return [float(sizes[below.searchsorted(below[-1] * share)]) for share in (1 / 2, SURE)]


@cache
def _between_sizes() -> tuple[Floats, Floats]:
    """Finer sizes; and for each, the weights on `SIZES` that give the parabola through the nearest three."""
    places = np.linspace(0, len(SIZES) - 1, 8 * len(SIZES))
    nearest = places.round().astype(int).clip(1, len(SIZES) - 2)
    lower, middle, upper = (np.eye(len(SIZES))[nearest + side] for side in (-1, 0, 1))
    away = (places - nearest)[:, np.newaxis]
    parabolas = middle + away * (upper - lower) / 2 + away**2 * (upper + lower - 2 * middle) / 2
    return np.interp(places, np.arange(len(SIZES)), SIZES), parabolas


def _likeness(scores: Floats, share: float) -> float:
    """Shocks that outlast a block make neighbours alike. `share` of a block's variance is from shocks."""
    count = len(scores)
    seen = scores[1:] @ scores[:-1] / (scores @ scores + count / 4)
    # Fitting the levels hides some of it.
    return min(max(float(seen + 4 * share / count), 0.0), MOST_ALIKE)


def _log_sum(logs: Floats, axis: int) -> Floats:
    greatest = logs.max(axis=axis, keepdims=True)
    return np.asarray(np.log(np.exp(logs - greatest).sum(axis=axis)) + greatest.squeeze(axis))


@kernel
def _centred(count: Floats, hits: Floats, chance: Floats) -> Floats:
    moved = chance.copy()
    factor = 1.0
    for _ in range(CENTRING_STEPS):
        residual = 0.0
        variance = 1 / 4
        for block in range(len(count)):
            residual += hits[block] - count[block] * moved[block]
            variance += count[block] * moved[block] * (1 - moved[block])
        factor *= math.exp(residual / (variance + abs(residual) / 2))
        for block in range(len(count)):
            moved[block] = _times_odds(chance[block], factor)
    return moved


@light_step
def _times_odds(chance: float, factor: float) -> float:
    return chance * factor / (1 - chance + chance * factor)


@kernel
def _likeliest_level(
    count: Floats, hits: Floats, chance: Floats, deviances: Floats, widths: Floats, scores: Floats
) -> float:
    """No block counts as further from it than `CLIP`. `scores` become how far each is."""
    losses = np.zeros(deviances.shape[1])
    for block in range(len(count)):
        for at in range(len(losses)):
            losses[at] += min(deviances[block, at] / widths[block], CLIP**2) / 2
    best = 0
    for at in range(len(losses)):
        losses[at] -= math.log(LEVEL_PRIOR[at])
        if losses[at] < losses[best]:
            best = at
    factor = math.exp(LEVELS[best])
    for block in range(len(count)):
        side = np.sign(hits[block] / count[block] - _times_odds(chance[block], factor))
        scores[block] = side * min(math.sqrt(deviances[block, best] / widths[block]), CLIP)
    return float(LEVELS[best])


@kernel
def _deviances(count: Floats, hits: Floats, chance: Floats, levels: Floats) -> Floats:
    deviances = np.empty((len(count), len(levels)))
    factors = np.exp(levels)
    for block in range(len(count)):
        misses = count[block] - hits[block]
        expected = count[block] * chance[block]
        best = _count_log(hits[block], expected) + _count_log(misses, count[block] - expected)
        for at in range(len(levels)):
            fit = hits[block] * levels[at] - count[block] * math.log(1 + chance[block] * (factors[at] - 1))
            deviances[block, at] = max(2 * (best - fit), 0.0)
    return deviances


@light_step
def _count_log(count: float, expected: float) -> float:
    return count * math.log(count / expected) if count > 1e-9 else 0.0


@kernel
def _running_fits(deviances: Floats, spreads: Floats, ways: int) -> Floats:
    """The chances of the levels are carried from block to block, so that a block takes one logarithm and not many."""
    blocks, levels = deviances.shape
    fits = np.zeros((ways, len(SIZES), blocks + 1))
    chances = np.empty((ways, levels))
    densities = np.empty((blocks, levels))
    scales = np.empty(blocks)
    for size in range(len(SIZES)):
        for block in range(blocks):
            scales[block] = _student(deviances[block], 1 + SIZES[size] ** 2 * spreads[block], densities[block])
        for way in range(ways):
            for at in range(levels):
                chances[way, at] = LEVEL_PRIOR[at]
        for done in range(blocks):
            for way in range(ways):
                block = blocks - 1 - done if way else done
                chance = _updated(chances[way], densities[block])
                fits[way, size, done + 1] = fits[way, size, done] + math.log(chance * scales[block])
    return fits


@summing_step
def _updated(chances: Floats, densities: Floats) -> float:
    """By Bayes' rule, in place. Returns the chance of the block."""
    total = 0.0
    for at in range(len(densities)):
        total += chances[at] * densities[at]
    share = 1 / total
    for at in range(len(densities)):
        chances[at] = max(chances[at] * densities[at] * share, _TINY)
    return total


@light_step
def _student(deviances: Floats, width: float, densities: Floats) -> float:
    """Fills in the densities, less the factor that they share, which it returns. Powers are taken by squaring."""
    power = (FREEDOM + 1) / 2
    doublings = 0
    while doublings < MAX_DOUBLINGS and (width - 1) * (power * math.sqrt(2) - (FREEDOM + 1) / 2) < FREEDOM:
        power *= 2
        doublings += 1
    freedom = 2 * power - 1
    for at in range(len(densities)):
        base = width * freedom / (width * freedom + deviances[at])
        densities[at] = max(base * base * math.sqrt(base), _TINY)
    for _ in range(doublings):
        for at in range(len(densities)):
            densities[at] = max(densities[at] * densities[at], _TINY)
    return (1 - 1 / (4 * freedom)) / math.sqrt(width)
