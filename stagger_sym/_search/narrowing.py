"""The AND move on binned rows: the test on each attribute that best narrows a conjunction.

It serves two scores, both made of sums of residuals and of their variances. With one stretch of time, a conjunction
scores what a factor for its rows would gain. With several, it scores what moving that factor at some time would gain.
"""

from __future__ import annotations

import math
from typing import NamedTuple, TypeVar

import numpy as np

from stagger_sym._compiler import inlined, kernel, light
from stagger_sym._data.arrays import Bools, Floats, Ints
from stagger_sym._search.bins import MAX_BINS, MISSING_BIN, RARE_BIN, Bins, Codes, Test

RESIDUAL, VARIANCE = range(2)
# Added to a sum of variances. It is a prior on the log of a factor, and keeps a handful of rows from scoring high.
PRIOR_VARIANCE = 2.0

_Sums = TypeVar("_Sums", float, Floats)


class Residuals(NamedTuple):
    """Each row's label less its prediction, the variance of that, and its stretch of time."""

    values: Floats
    variances: Floats
    stretch: Ints
    totals: Floats  # the sum of the variances in each stretch
    has_shocks: bool = False  # if so, a slice's gain is divided by its own excess variance

    @classmethod
    def timeless(cls, values: Floats, variances: Floats) -> Residuals:
        return cls(values, variances, np.zeros(len(values), np.int64), np.ones(1))


class Narrowed(NamedTuple):
    gain: float
    test: Test


def narrowings(bins: Bins, codes: Codes, residuals: Residuals, rows: Ints, most: int) -> list[Narrowed]:
    """Among these rows, the best test of each attribute, the best first."""
    gains, tests = _best_tests(codes, bins.firsts, bins.nominal, *residuals, rows)
    best = np.argsort(-gains, kind="stable")[:most]
    return [
        Narrowed(gain, Test(*test))
        for gain, test in zip(gains[best].tolist(), tests[best].tolist(), strict=True)
        if gain > 0
    ]


def cost_of(bins: Bins, tests: tuple[Test, ...]) -> float:
    """In nats: naming each test's attribute, its bin and the side."""
    firsts = bins.firsts
    return sum(math.log(2 * len(bins.nominal) * int(firsts[column + 1] - firsts[column] - 1)) for column, *_ in tests)


def gain(residual: _Sums, variance: _Sums) -> _Sums:
    """The nats that a factor gains on rows with these sums. Numba compiles this too.

    It is Bernstein's bound. Half the squared z-score would make too much of a few positives where none is expected.
    """
    gained: _Sums = residual * residual / (2 * (variance + np.abs(residual) / 3 + PRIOR_VARIANCE))
    return gained


_gain = inlined(gain)


@kernel
def _best_tests(
    codes: Codes,
    firsts: Ints,
    nominal: Bools,
    values: Floats,
    variances: Floats,
    stretch: Ints,
    totals: Floats,
    has_shocks: bool,
    rows: Ints,
) -> tuple[Floats, Ints]:
    gains, tests = np.zeros(len(nominal)), np.zeros((len(nominal), 4), np.int64)
    sums, chosen = np.empty((MAX_BINS + 1, len(totals), 2)), np.empty((len(totals), 2))
    picked, when = np.empty((len(rows), 2)), np.empty(len(rows), np.uint8)
    for at in range(len(rows)):
        picked[at, RESIDUAL], picked[at, VARIANCE], when[at] = values[rows[at]], variances[rows[at]], stretch[rows[at]]
    for column in range(len(nominal)):
        bins = firsts[column + 1] - firsts[column]
        if bins:
            _sum_by_bin(codes[column], rows, picked, when, sums[: bins + 1])
            gains[column] = _best_test(sums[: bins + 1], nominal[column], totals, has_shocks, chosen, tests[column])
            tests[column, 0] = column
    return gains, tests


@light
def _sum_by_bin(codes: Codes, rows: Ints, picked: Floats, when: Codes, sums: Floats) -> None:
    """`sums[b]` becomes the sums over all the bins before b, for each stretch."""
    flat, width = sums.reshape(-1), np.uint64(2 * sums.shape[1])
    for at in range(len(flat)):
        flat[at] = 0.0
    for at in range(len(rows)):
        cell = (np.uint64(codes[np.uint64(rows[at])]) + np.uint64(1)) * width + np.uint64(2 * when[at])
        flat[cell] += picked[at, RESIDUAL]
        flat[cell + np.uint64(1)] += picked[at, VARIANCE]
    for at in range(int(width), len(flat)):
        flat[at] += flat[at - int(width)]


@light
def _best_test(sums: Floats, nominal: bool, totals: Floats, has_shocks: bool, chosen: Floats, test: Ints) -> float:
    last, best = len(sums) - 2, 0.0
    everything, has_missing = _variance(sums, last + 1), _variance(sums, MISSING_BIN + 1) > 0
    for code in range(last + 1):
        for side in range(2):
            if code == MISSING_BIN or nominal:
                low, high, negations = code, code, 0 if side or code == RARE_BIN else 2
            else:
                low, high = (code + 1, last) if side else (1, code)
                negations = 0 if code == last else 1 + has_missing  # with none missing, a negation is the other side
            if not negations or not 0 < _variance(sums, high + 1) - _variance(sums, low) < everything * (1 - 1e-9):
                continue
            for negated in range(negations):
                _choose(sums, low, high, negated, chosen)
                score = (
                    _gain(chosen[0, RESIDUAL], chosen[0, VARIANCE])
                    if len(totals) == 1
                    else _moved(chosen, totals, best if has_shocks else math.inf)
                )
                if score > best:
                    best, test[1], test[2], test[3] = score, low, high, negated
    return best


@inlined
def _variance(sums: Floats, code: int) -> float:
    total = 0.0
    for stretch in range(sums.shape[1]):
        total += sums[code, stretch, VARIANCE]
    return total


@inlined
def _choose(sums: Floats, low: int, high: int, negated: int, chosen: Floats) -> None:
    for stretch in range(len(chosen)):
        for part in range(2):
            within = sums[high + 1, stretch, part] - sums[low, stretch, part]
            chosen[stretch, part] = sums[len(sums) - 1, stretch, part] - within if negated else within


@inlined
def _moved(chosen: Floats, totals: Floats, to_beat: float) -> float:
    """The gain of the best split into before and after, over the excess variance if it passes `to_beat`."""
    residual, variance = 0.0, 0.0
    for stretch in range(len(chosen)):
        # Each stretch's residuals sum to zero, so a large slice has less room to differ from the rest.
        chosen[stretch, VARIANCE] *= max(1 - chosen[stretch, VARIANCE] / totals[stretch], 0.0)
        residual, variance = residual + chosen[stretch, RESIDUAL], variance + chosen[stretch, VARIANCE]
    best, split, mean, before, variance_before = 0.0, 0, residual / (variance + 1e-9), 0.0, 0.0
    for stretch in range(len(chosen) - 1):
        before += chosen[stretch, RESIDUAL] - mean * chosen[stretch, VARIANCE]
        variance_before += chosen[stretch, VARIANCE]
        score = _gain(before, variance_before * (variance - variance_before) / (variance + 1e-9))
        if score > best:
            best, split = score, stretch
    return best / _excess(chosen, split) if best > to_beat else best


@inlined
def _excess(chosen: Floats, split: int) -> float:
    """How much more neighbouring stretches differ than independent rows would, less what chance could add."""
    total, pairs = 0.0, 0
    for stretch in range(len(chosen) - 1):
        first, second = chosen[stretch, VARIANCE], chosen[stretch + 1, VARIANCE]
        if stretch != split and first > 0 and second > 0:
            gap = (chosen[stretch, RESIDUAL] * second - chosen[stretch + 1, RESIDUAL] * first) / (first + second)
            total, pairs = total + gap * gap / (first * second / (first + second) + abs(gap) / 3), pairs + 1
    return max(total / pairs - 2 / math.sqrt(pairs), 1.0) if pairs else 1.0
