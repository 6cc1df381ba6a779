"""Fitting factors to the kept rows one at a time: a table for each attribute, and conjunctions for what those miss."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from stagger_sym._compiler import kernel, light_step, unsigned
from stagger_sym._data.arrays import Bools, Floats, Ints
from stagger_sym._search.beam import Grown, Tests, beam
from stagger_sym._search.bins import MAX_BINS, MISSING_BIN, RARE_BIN, Bins, Codes, Test, holding
from stagger_sym._search.conditions import WORD, lowest_bit
from stagger_sym._search.narrowing import Residuals, narrowings, residual_scorer

# Prior variances of log factors: a value's, the step from one interval of a number to the next, and a conjunction's.
VALUE_VARIANCE = 0.15
STEP_VARIANCE = 0.06
CONJUNCTION_VARIANCE = 0.05
# A conjunction must gain this share of what it costs to name. Its factor is shrunk, so a false one does little harm.
COST_SHARE = 0.2
MAX_LENGTH = 4


class Booster:
    """Holds each row's odds, and keeps them in step as the factors move."""

    def __init__(self, bins: Bins, codes: Codes, positive: Bools, counts: Floats, log_odds: Floats) -> None:
        self._bins = bins
        self._codes = codes
        self._positive = positive
        self._counts = counts
        self._odds = np.exp(log_odds)

    def refit(self, tables: Floats, bits: Ints, weights: Floats) -> float:
        """One Newton step on each table and each conjunction, in place. Returns the step of the prior log odds."""
        bins = self._bins
        return _refit(
            self._codes, bins.firsts, bins.nominal, self._positive, self._counts, self._odds, tables, bits, weights
        )

    def grow(self, attempts: int, seed: int) -> Iterator[tuple[Tests, float]]:
        """New conjunctions with their log factors. Each is narrowed from a stem, one AND at a time."""
        chances = self._odds / (1 + self._odds)
        residuals = Residuals.timeless(
            self._counts * (self._positive - chances), self._counts * chances * (1 - chances)
        )
        for stem in self._stems(attempts, np.random.default_rng(seed)):
            scorer = residual_scorer(self._bins, self._codes, residuals, COST_SHARE)
            found = beam(scorer, width=1, longest=MAX_LENGTH, stem=Grown(-math.inf, (stem,)))
            if found and found[0].score > 0:
                yield found[0].tests, self._fit_factor(found[0].tests, residuals)

    def _fit_factor(self, tests: Tests, residuals: Residuals) -> float:
        """Its log. The odds and the residuals of its rows follow."""
        rows = np.flatnonzero(holding(self._codes, tests))
        weight = _next_weight(residuals.values[rows].sum(), residuals.variances[rows].sum(), 0.0)
        self._odds[rows] *= math.exp(weight)
        chances = self._odds[rows] / (1 + self._odds[rows])
        residuals.values[rows] = self._counts[rows] * (self._positive[rows] - chances)
        residuals.variances[rows] = self._counts[rows] * chances * (1 - chances)
        return weight

    def _stems(self, count: int, random: np.random.Generator) -> Iterator[Test]:
        """The tables leave no residual in any single test, so a stem is chosen for what it says of the label."""
        bins = self._bins
        rows = len(self._positive)
        rate = np.average(self._positive, weights=self._counts)
        labels = Residuals.timeless(self._counts * (self._positive - rate), self._counts * (rate * (1 - rate)))
        telling = narrowings(bins, self._codes, labels, np.arange(rows), count)
        for turn in range(count if telling else 0):
            test = telling[int(len(telling) * random.random() ** 2)].test
            if turn % 2:  # the attribute's best test, and by turns one that a random row passes
                test = bins.ending_at(test.column, int(self._codes[test.column, random.integers(rows)])) or test
            yield bins.opposite(test) if random.random() < 0.5 else test


def _next_weight(residual: float, variance: float, weight: float) -> float:
    """Drawn toward zero by one standard error, so that a conjunction which was found by chance drops out."""
    pull = residual + weight * variance
    target = math.copysign(max(abs(pull) - math.sqrt(variance), 0.0), pull) / (variance + 1 / CONJUNCTION_VARIANCE)
    return min(max(target, weight - 1), weight + 1)


_compiled_next_weight = light_step(_next_weight)


@kernel
def _refit(
    codes: Codes,
    firsts: Ints,
    nominal: Bools,
    positive: Bools,
    counts: Floats,
    odds: Floats,
    tables: Floats,
    bits: Ints,
    weights: Floats,
) -> float:
    pulls = np.empty(MAX_BINS)
    variances = np.empty(MAX_BINS)
    rows = np.empty(len(odds), np.int64)
    prior = 0.0
    for column in range(len(nominal)):
        table = tables[firsts[column] : firsts[column + 1]]
        if len(table):
            prior += _refit_table(codes[column], nominal[column], positive, counts, odds, table, pulls, variances)
    for at in range(len(weights)):
        weights[at] = _refit_conjunction(bits[at], positive, counts, odds, weights[at], rows)
    return prior


@light_step
def _refit_table(
    codes: Codes,
    nominal: bool,
    positive: Bools,
    counts: Floats,
    odds: Floats,
    table: Floats,
    pulls: Floats,
    variances: Floats,
) -> float:
    """What all the bins share goes to the prior odds, and is returned."""
    for code in range(len(table)):
        pulls[code] = 0.0
        variances[code] = 0.0
    for row in range(len(odds)):
        chance = odds[row] / (1 + odds[row])
        pulls[codes[row]] += counts[row] * (positive[row] - chance)
        variances[codes[row]] += counts[row] * chance * (1 - chance)
    residual = 0.0
    variance = 1.0
    for code in range(len(table)):
        residual = residual + pulls[code]
        variance = variance + variances[code]
    shared = min(max(residual / variance, -1.0), 1.0)
    for code in range(len(table)):
        pulls[code] += variances[code] * (table[code] - shared)
    for code in range(len(table) if nominal else MISSING_BIN + 1):
        pulls[code] = 0.0 if code == RARE_BIN else pulls[code] / (variances[code] + 1 / VALUE_VARIANCE)
    if not nominal:
        _smooth(pulls[MISSING_BIN + 1 : len(table)], variances[MISSING_BIN + 1 : len(table)])
    for code in range(len(table)):
        move = min(max(pulls[code] - table[code], -1.0), 1.0)
        table[code] += move
        pulls[code] = math.exp(move + shared)
    for row in range(len(odds)):
        odds[row] *= pulls[codes[row]]
    return shared


@light_step
def _smooth(pulls: Floats, variances: Floats) -> None:
    """`pulls` become the intervals' log factors, each tied to its neighbours: a tridiagonal system, solved in place."""
    tie = 1 / STEP_VARIANCE
    last = len(pulls) - 1
    for at in range(last + 1):
        variances[at] += 1 / len(pulls) + tie * (int(at > 0) + int(at < last))
        if at:
            variances[at] -= tie * tie / variances[at - 1]
            pulls[at] += tie * pulls[at - 1] / variances[at - 1]
    for at in range(last, -1, -1):
        pulls[at] = (pulls[at] + (tie * pulls[at + 1] if at < last else 0.0)) / variances[at]


@light_step
def _refit_conjunction(words: Ints, positive: Bools, counts: Floats, odds: Floats, weight: float, rows: Ints) -> float:
    count = 0
    residual = 0.0
    variance = 0.0
    for at in range(len(words)):
        word = words[at]
        while word:
            row = unsigned(at * WORD + lowest_bit(word))
            chance = odds[row] / (1 + odds[row])
            residual = residual + counts[row] * positive[row] - counts[row] * chance
            variance += counts[row] * chance * (1 - chance)
            rows[count] = row
            count = count + 1
            word = word & (word - 1)
    moved = _compiled_next_weight(residual, variance, weight)
    factor = math.exp(moved - weight)
    for at in range(count):
        odds[rows[at]] *= factor
    return float(moved)


@kernel
def sum_weights(codes: Codes, prior: float, firsts: Ints, tables: Floats, bits: Ints, weights: Floats) -> Floats:
    """Each row's log odds. `bits` say which rows each conjunction matches."""
    log_odds = np.full(codes.shape[1], prior)
    for column in range(len(codes)):
        table = tables[firsts[column] : firsts[column + 1]]
        for row in range(len(log_odds) if len(table) else 0):
            log_odds[row] += table[codes[column, row]]
    for conjunction in range(len(weights)):
        for at in range(bits.shape[1]):
            word = bits[conjunction, at]
            while word:
                log_odds[unsigned(at * WORD + lowest_bit(word))] += weights[conjunction]
                word &= word - 1
    return log_odds
