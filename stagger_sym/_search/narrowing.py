"""The AND move on binned rows: the test on each attribute that best narrows a conjunction.

It serves two scores, both made of sums of residuals and of their variances. With one stretch of time, a conjunction
scores what a factor for its rows would gain. With several, it scores what moving that factor at some time would gain.
"""

from __future__ import annotations

import math
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np

from stagger_sym._compiler import kernel, light_step, unsigned
from stagger_sym._data.arrays import Bools, Floats, Ints
from stagger_sym._search.beam import Grown, Scorer, Tests
from stagger_sym._search.bins import (
    FEWEST_FOR_SETS,
    MAX_BINS,
    MAX_SET,
    MISSING_BIN,
    RARE_BIN,
    Bins,
    Codes,
    Test,
    holding,
    passing,
)

RESIDUAL, VARIANCE = range(2)
# Added to a sum of variances. It is a prior on the log of a factor, and keeps a handful of rows from scoring high.
PRIOR_VARIANCE = 2.0
# A set stops growing after this many values that did not better it.
PATIENCE = 4
# Neighbouring rows often add to one sum, and each must wait for the last. So this many attributes take turns.
INTERLEAVED = 4
# The kernel gives a test as these fields. If it is a set, its values follow.
LOW, HIGH, NEGATED, SET_SIZE = range(4)

_Sums = TypeVar("_Sums", float, Floats)
_Scratch = tuple[Floats, Ints, Floats, Floats]


class Residuals(NamedTuple):
    """Each row's label less its prediction, the variance of that, and its stretch of time."""

    values: Floats
    variances: Floats
    stretch: Ints
    totals: Floats  # the sum of the variances in each stretch

    @classmethod
    def timeless(cls, values: Floats, variances: Floats) -> Residuals:
        return cls(values, variances, np.zeros(len(values), np.int64), np.ones(1))


class Narrowed(NamedTuple):
    gain: float
    test: Test


def residual_scorer(bins: Bins, codes: Codes, residuals: Residuals, price: float = 1.0) -> Scorer:
    """A conjunction scores its gain, less `price` times the cost of naming it."""
    insides: dict[Tests, Ints] = {}
    # A search often comes to one stem again, with its tests in another order.
    known: dict[tuple[frozenset[Test], int], list[Narrowed]] = {}
    cost_of_test = cache(lambda test: cost_of(bins, (test,)))

    def inside(stem: Tests) -> Ints:
        if stem and stem[:-1] in insides:
            return passing(codes, stem[-1], insides[stem[:-1]])
        return np.flatnonzero(holding(codes, stem))

    def scorer(stem: Tests, most: int) -> list[Grown]:
        key = frozenset(stem), most
        if key not in known:
            insides[stem] = inside(stem)
            known[key] = narrowings(bins, codes, residuals, insides[stem], most, price)
        cost = sum(map(cost_of_test, stem))
        return [Grown(gain - price * (cost + cost_of_test(test)), (*stem, test)) for gain, test in known[key]]

    return scorer


def narrowings(
    bins: Bins, codes: Codes, residuals: Residuals, rows: Ints, most: int, price: float = 1.0
) -> list[Narrowed]:
    """Among these rows, the best test of each attribute, the best first.

    They are compared by their gain, less `price` times the cost of the further values of a set.
    """
    scores, tests = _best_tests(codes, bins.firsts, bins.nominal, *residuals, rows, price)
    found = []
    for column in np.argsort(-scores, kind="stable")[: min(most, np.count_nonzero(scores))].tolist():
        low, high, negated, size, *listed = tests[column].tolist()
        test = Test.among(column, listed[:size], negated) if size else Test(column, low, high, negated)
        found.append(Narrowed(float(scores[column]) + price * len(test.others) * _cost_of_bin(bins, column), test))
    return found


def cost_of(bins: Bins, tests: tuple[Test, ...]) -> float:
    """In nats: naming each test's attribute, the side, and its bin or each of its values."""
    return sum(
        math.log(2 * len(bins.nominal)) + (1 + len(test.others)) * _cost_of_bin(bins, test.column) for test in tests
    )


def _cost_of_bin(bins: Bins, column: int) -> float:
    return math.log(bins.firsts[column + 1] - bins.firsts[column] - 1)


def gain(residual: _Sums, variance: _Sums) -> _Sums:
    """The nats that a factor gains on rows with these sums. Numba compiles this too.

    It is Bernstein's bound. Half the squared z-score would make too much of a few positives where none is expected.
    """
    gained: _Sums = residual * residual / (2 * (variance + np.abs(residual) * (1 / 3) + PRIOR_VARIANCE))
    return gained


_gain = light_step(gain)


@kernel
def _best_tests(
    codes: Codes,
    firsts: Ints,
    nominal: Bools,
    values: Floats,
    variances: Floats,
    stretch: Ints,
    totals: Floats,
    rows: Ints,
    price: float,
) -> tuple[Floats, Ints]:
    gains = np.zeros(len(nominal))
    tests = np.zeros((len(nominal), SET_SIZE + 1 + MAX_SET), np.int64)
    sums = np.empty((INTERLEAVED, MAX_BINS + 1, len(totals), 2))
    chosen = np.empty((len(totals), 2))
    scratch = np.empty(MAX_BINS + 1), np.empty(MAX_SET, np.int64), np.zeros((3, len(totals), 2)), chosen
    picked = np.empty((len(rows), 2))
    when = np.empty(len(rows), np.uint8)
    for at in range(len(rows)):
        row = unsigned(rows[at])
        picked[at, RESIDUAL] = values[row]
        picked[at, VARIANCE] = variances[row]
        when[at] = stretch[row]
    for column in range(len(nominal)):
        if column % INTERLEAVED == 0:
            _sum_by_bin(codes, firsts, column, rows, picked, when, sums)
        bins = firsts[column + 1] - firsts[column]
        if bins:
            own = sums[column % INTERLEAVED, : bins + 1]
            charge = price * math.log(bins - 1)
            gains[column] = _best_test(own, nominal[column], totals, scratch, tests[column])
            if nominal[column] and bins > RARE_BIN + FEWEST_FOR_SETS and gains[column] > charge:
                gains[column] = _best_set(own, totals, charge, gains[column], scratch, tests[column])
    return gains, tests


@light_step
def _sum_by_bin(codes: Codes, firsts: Ints, first: int, rows: Ints, picked: Floats, when: Codes, sums: Floats) -> None:
    """For some attributes from `first` on: `sums[turn, b]` becomes each stretch's sums over all the bins before b."""
    flat = sums.reshape(INTERLEAVED, -1)
    width = 2 * sums.shape[2]
    last = len(firsts) - 2
    for turn in range(INTERLEAVED):
        for at in range(_cells(firsts, min(first + turn, last), width)):
            flat[turn, at] = 0.0
    for at in range(len(rows)):
        row = unsigned(rows[at])
        place = width + 2 * int(when[at])
        residual = picked[at, RESIDUAL]
        variance = picked[at, VARIANCE]
        for turn in range(INTERLEAVED):
            cell = int(codes[unsigned(min(first + turn, last)), row]) * width + place
            flat[turn, unsigned(cell)] += residual
            flat[turn, unsigned(cell + 1)] += variance
    for turn in range(INTERLEAVED):
        for at in range(_cells(firsts, min(first + turn, last), width) - width):
            flat[turn, unsigned(at + width)] += flat[turn, at]


@light_step
def _cells(firsts: Ints, column: int, width: int) -> int:
    """The codes of an attribute that has no bins are zero, and are summed all the same."""
    return int(max(firsts[column + 1] - firsts[column], 1) + 1) * width


@light_step
def _best_test(sums: Floats, nominal: bool, totals: Floats, scratch: _Scratch, test: Ints) -> float:
    last = len(sums) - 2
    best = 0.0
    (below, _, _, chosen) = scratch
    for code in range(last + 2):
        below[code] = _variance(sums, code)
    everything = below[last + 1]
    has_missing = below[MISSING_BIN + 1] > 0
    for code in range(last + 1):
        for side in range(2):
            if code == MISSING_BIN or nominal:
                low = code
                high = code
                negations = 0 if side or code == RARE_BIN else 2
            else:
                low, high = (code + 1, last) if side else (1, code)
                negations = 0 if code == last else 1 + has_missing  # with none missing, a negation is the other side
            if not negations or not 0 < below[high + 1] - below[low] < everything * (1 - 1e-9):
                continue
            for negated in range(negations):
                _choose(sums, low, high, negated, chosen)
                score = _score(chosen, totals, best)
                if score > best:
                    best = score
                    test[LOW] = low
                    test[HIGH] = high
                    test[NEGATED] = negated
    return best


@light_step
def _best_set(sums: Floats, totals: Floats, charge: float, best: float, scratch: _Scratch, test: Ints) -> float:
    """Take values in the order of how far they lean, one way and then the other. `test` holds the best single one."""
    leans, taken, within, chosen = scratch  # `within` is laid out as `sums`, with the set and the rest as its two bins
    last = len(sums) - 2
    _choose(sums, test[LOW], test[HIGH], 0, chosen)
    _, split = _best_split(chosen, totals)
    for side in range(2):
        for code in range(last + 1):
            leans[code] = (2 * side - 1) * _lean(sums, code, split) if code > RARE_BIN else 0.0
        best_size = 1
        for size in range(1, MAX_SET + 1):
            code = taken[size - 1] = _take_greatest(leans, last)
            if not code or size > best_size + PATIENCE:
                break
            for stretch in range(len(chosen)):
                for part in range(2):
                    earlier = within[1, stretch, part] if size > 1 else 0.0
                    within[1, stretch, part] = earlier + sums[code + 1, stretch, part] - sums[code, stretch, part]
                    within[2, stretch, part] = sums[last + 1, stretch, part]
            for negated in range(2 if size > 1 else 0):
                _choose(within, 0, 0, negated, chosen)
                score = _score(chosen, totals, best) - (size - 1) * charge
                if score > best:
                    best = score
                    best_size = size
                    test[NEGATED] = negated
                    test[SET_SIZE] = size
                    for at in range(size):
                        test[SET_SIZE + 1 + at] = taken[at]
    return best


@light_step
def _take_greatest(leans: Floats, last: int) -> int:
    """Its code, or 0 when none is left above zero."""
    greatest = 0
    for code in range(last + 1):
        greatest = code if leans[code] > leans[greatest] else greatest
    leans[greatest] = 0.0
    return greatest


@light_step
def _lean(sums: Floats, code: int, split: int) -> float:
    """The log factor of one value's rows up to the split, less that of its later rows."""
    residual = 0.0
    variance = PRIOR_VARIANCE
    later_residual = 0.0
    later_variance = PRIOR_VARIANCE
    for stretch in range(sums.shape[1]):
        own_residual = sums[code + 1, stretch, RESIDUAL] - sums[code, stretch, RESIDUAL]
        own_variance = sums[code + 1, stretch, VARIANCE] - sums[code, stretch, VARIANCE]
        if stretch <= split:
            residual = residual + own_residual
            variance = variance + own_variance
        else:
            later_residual = later_residual + own_residual
            later_variance = later_variance + own_variance
    return residual / variance - later_residual / later_variance


@light_step
def _score(chosen: Floats, totals: Floats, to_beat: float) -> float:
    """Over time, the gain is divided by the excess variance if it passes `to_beat`."""
    if len(totals) == 1:
        return float(_gain(chosen[0, RESIDUAL], chosen[0, VARIANCE]))
    best, split = _best_split(chosen, totals)
    return best / _excess(chosen, split) if best > to_beat else best


@light_step
def _variance(sums: Floats, code: int) -> float:
    total = 0.0
    for stretch in range(sums.shape[1]):
        total += sums[code, stretch, VARIANCE]
    return total


@light_step
def _choose(sums: Floats, low: int, high: int, negated: int, chosen: Floats) -> None:
    first = unsigned(low)
    stop = unsigned(high + 1)
    whole = unsigned(len(sums) - 1)
    for stretch in range(len(chosen)):
        for part in range(2):
            within = sums[stop, stretch, part] - sums[first, stretch, part]
            chosen[stretch, part] = sums[whole, stretch, part] - within if negated else within


@light_step
def _best_split(chosen: Floats, totals: Floats) -> tuple[float, int]:
    """The gain of the best split into before and after, and the last stretch before it."""
    residual = 0.0
    variance = 0.0
    for stretch in range(len(chosen)):
        # Each stretch's residuals sum to zero, so a large slice has less room to differ from the rest.
        chosen[stretch, VARIANCE] *= max(1 - chosen[stretch, VARIANCE] / totals[stretch], 0.0)
        residual = residual + chosen[stretch, RESIDUAL]
        variance = variance + chosen[stretch, VARIANCE]
    best = 0.0
    split = 0
    before = 0.0
    variance_before = 0.0
    per_variance = 1 / (variance + 1e-9)
    for stretch in range(len(chosen) - 1):
        before += chosen[stretch, RESIDUAL] - residual * per_variance * chosen[stretch, VARIANCE]
        variance_before += chosen[stretch, VARIANCE]
        score = _gain(before, variance_before * (variance - variance_before) * per_variance)
        if score > best:
            best = score
            split = stretch
    return best, split


@light_step
def _excess(chosen: Floats, split: int) -> float:
    """How much more neighbouring stretches differ than independent rows would, less what chance could add."""
    total = 0.0
    pairs = 0
    for stretch in range(len(chosen) - 1):
        first = chosen[stretch, VARIANCE]
        second = chosen[stretch + 1, VARIANCE]
        if stretch != split and first > 0 and second > 0:
            gap = (chosen[stretch, RESIDUAL] * second - chosen[stretch + 1, RESIDUAL] * first) / (first + second)
            total = total + gap * gap / (first * second / (first + second) + abs(gap) / 3)
            pairs = pairs + 1
    return max(total / pairs - 2 / math.sqrt(pairs), 1.0) if pairs else 1.0
