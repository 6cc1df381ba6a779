"""Scoring conjunctions for the beam, by any function of their rows' weight and of the positives among them.

Unlike `narrowing`, which runs at every scan, this is asked seldom, so its scores are plain NumPy.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from stagger_sym._compiler import kernel
from stagger_sym._data.arrays import Bools, Floats, Ints
from stagger_sym._search.beam import Grown, Tests, beam
from stagger_sym._search.bins import FEWEST_FOR_SETS, MAX_SET, MISSING_BIN, RARE_BIN, Bins, Codes, Test, passing
from stagger_sym._search.narrowing import cost_of

# To a reader, a NOT is this share of a condition.
NOT_LENGTH = 0.02
# Of a wide table, only this many attributes are searched: those with the best single tests.
MAX_ATTRIBUTES = 32
# Values are ordered as if each had this many positives fewer, or more, so that one with a few rows does not lead.
DOUBTED_HITS = 1.0

# From a conjunction's positives, rows, length, and cost in nats; or from arrays of these, for many at once.
Score = Callable[[Any, Any, Any, Any], Any]


class Grower:
    """Each row has a weight, and `hits` are the part of it that is positive.

    A conjunction's length is its conditions, and `value_length` more for each further value of a set.
    """

    def __init__(self, bins: Bins, codes: Codes, hits: Floats, weights: Floats, value_length: float) -> None:
        self.bins = bins
        self.codes = codes
        self.hits = hits
        self.weights = weights
        self._value_length = value_length
        self._rows: Ints | None = None
        self._cost_of_test = cache(lambda test: cost_of(bins, (test,)))
        self._list_tests(np.flatnonzero(np.diff(bins.firsts)))

    def length_of(self, tests: Tests) -> float:
        return sum(1 + self._value_length * len(test.others) + NOT_LENGTH * test.negated for test in tests)

    def cost_of(self, tests: Tests) -> float:
        return sum(map(self._cost_of_test, tests))

    def focus(self, rows: Ints, score: Score) -> None:
        """Leave out all but the most telling attributes."""
        if len(self._columns) > MAX_ATTRIBUTES:
            self._list_tests(np.sort([one.tests[0].column for one in self.narrowed(rows, score, (), MAX_ATTRIBUTES)]))

    def inside(self, rows: Ints, tests: Tests) -> Ints:
        self._turn_to(rows)
        if (key := frozenset(tests)) not in self._insides:
            self._insides[key] = passing(self.codes, tests[-1], self.inside(rows, tests[:-1]))
        return self._insides[key]

    def scored(self, rows: Ints, tests: Tests, score: Score) -> Grown:
        inside = self.inside(rows, tests)
        sums = self.hits.take(inside).sum(), self.weights.take(inside).sum()
        return Grown(float(score(*sums, self.length_of(tests), self.cost_of(tests))), tests)

    def grown(self, rows: Ints, score: Score, longest: int, stems: int) -> list[Grown]:
        """From each of the best single tests, the conjunction that AND moves lead to. The best is first.

        One wide beam would fill with near copies of the best, and gave worse summaries.
        """
        found = [self._lengthened(rows, score, stem, longest) for stem in self.narrowed(rows, score, (), stems)]
        return sorted(found, key=lambda one: -one.score)

    def polished(self, rows: Ints, tests: Tests, score: Score, longest: int) -> Grown:
        """Each test is dropped or chosen again, given the others, where that pays; then more are added."""
        best = self.scored(rows, tests, score)
        for test in tests:
            rest = tuple(other for other in best.tests if other != test)
            for other in self._step(rows, rest, score), *([self.scored(rows, rest, score)] if rest else []):
                best = other if other.score > best.score and set(other.tests) != set(best.tests) else best
        return self._lengthened(rows, score, best, longest)

    def _lengthened(self, rows: Ints, score: Score, stem: Grown, longest: int) -> Grown:
        longer = beam(partial(self.narrowed, rows, score), width=1, longest=longest, stem=stem)
        return max([stem, *longer], key=lambda one: one.score)

    def narrowed(self, rows: Ints, score: Score, stem: Tests, most: int) -> list[Grown]:
        """The stem with one more test: the best of each attribute, the best first."""
        inside = self.inside(rows, stem)
        key = frozenset(stem)
        if not len(self._columns) or not len(inside):
            return []
        line, hits, weights, is_split = self._splits[key] = self._splits.get(key) or self._split(inside)
        lengths = self._lengths + self.length_of(stem)
        costs = self._costs + self.cost_of(stem)
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = np.where(is_split, score(hits, weights, lengths, costs), -math.inf)
        found: list[Grown] = []
        while len(found) < most and scores[at := int(scores.argmax())] > -math.inf:
            column = int(self._tested[at])
            negated = int(self._negated[at])
            run = (line[self._starts[at] : self._stops[at]] - self.bins.firsts[column]).tolist()
            is_set = self.bins.nominal[column]
            test = Test.among(column, run, negated) if is_set else Test(column, run[0], run[-1], negated)
            found.append(Grown(float(scores[at]), (*stem, test)))
            scores[self._tested == column] = -math.inf
        return found

    def _turn_to(self, rows: Ints | None) -> None:
        """A search meets the same conjunctions again and again, so their counts are held while its rows stay."""
        if rows is None or rows is not self._rows:
            self._rows = rows
            self._insides: dict[frozenset[Test], Ints] = {} if rows is None else {frozenset(): rows}
            self._splits: dict[frozenset[Test], tuple[Ints, Floats, Floats, Bools]] = {}

    def _split(self, inside: Ints) -> tuple[Ints, Floats, Floats, Bools]:
        """The line of bins; and for each test, the positives and the weight that pass, and whether some fail."""
        by_bin = _sums_by_bin(self.codes, self.bins.firsts, self._columns, inside, self.hits, self.weights)
        total = by_bin[:, self.bins.firsts[self._columns[0]] : self.bins.firsts[self._columns[0] + 1]].sum(axis=1)
        line = self._bins
        values = self._values
        # A test is a run of bins: in their own order, or for a set, in that of their rates, rising or falling.
        if len(values):
            leaning = by_bin.take(values, axis=1)
            with np.errstate(divide="ignore"):
                keys = [(DOUBTED_HITS - side * leaning[0]) / leaning[1] for side in (1, -1)]
            line = np.concatenate([line, *(values[np.lexsort((key, self._column_of[values]))] for key in keys)])
        running = np.zeros((2, len(line) + 1))
        np.cumsum(by_bin.take(line, axis=1), axis=1, out=running[:, 1:])
        within = running.take(self._stops, axis=1) - running.take(self._starts, axis=1)
        hits, weights = np.where(self._negated, total[:, np.newaxis] - within, within)
        return line, hits, weights, (weights > 1e-6 * total[1]) & (weights < (1 - 1e-6) * total[1])

    def _step(self, rows: Ints, stem: Tests, score: Score) -> Grown:
        return next(iter(self.narrowed(rows, score, stem, 1)), Grown(-math.inf, stem))

    def _list_tests(self, columns: Ints) -> None:
        """Every test of these attributes, as a run in the line of bins that `narrowed` lays out."""
        self._turn_to(None)
        firsts = self.bins.firsts
        nominal = self.bins.nominal
        counts = np.diff(self.bins.firsts)
        self._columns = columns.astype(np.int64)
        self._column_of = np.arange(len(counts)).repeat(counts)
        self._bins = np.flatnonzero(np.isin(self._column_of, columns))
        column = self._column_of[self._bins]
        code = self._bins - firsts[column]
        place = np.arange(len(column))
        single = (code == MISSING_BIN) | (nominal[column] & (code != RARE_BIN))
        cut = ~nominal[column] & (code != MISSING_BIN) & (code < counts[column] - 1)
        listed = nominal[column] & (code > RARE_BIN) & (counts[column] > RARE_BIN + FEWEST_FOR_SETS)
        self._values = self._bins[listed]
        size = code[listed] - RARE_BIN
        is_set = (size > 1) & (size <= MAX_SET)
        set_stops = len(place) + np.flatnonzero(is_set) + 1
        runs = [
            (column[single], place[single], place[single] + 1),
            (column[cut], (place - code + 1)[cut], place[cut] + 1),
            (column[cut], place[cut] + 1, (place - code + counts[column])[cut]),
            *((column[listed][is_set], stops - size[is_set], stops) for stops in (set_stops, set_stops + len(size))),
        ]
        self._tested, self._starts, self._stops = np.tile(np.hstack(runs), 2)
        self._negated = np.arange(len(self._tested)) >= len(self._tested) // 2
        others = (self._stops - self._starts - 1) * nominal[self._tested]
        self._lengths = 1 + self._value_length * others + NOT_LENGTH * self._negated
        self._costs = math.log(2 * max(len(counts), 1)) + (1 + others) * np.log(counts[self._tested] - 1)


@kernel
def _sums_by_bin(codes: Codes, firsts: Ints, columns: Ints, rows: Ints, hits: Floats, weights: Floats) -> Floats:
    sums = np.zeros((2, firsts[-1]))
    for at in range(len(rows)):
        row = np.uint64(rows[at])
        hit = hits[row]
        weight = weights[row]
        for place in range(len(columns)):
            column = np.uint64(columns[place])
            cell = np.uint64(firsts[column] + codes[column, row])
            sums[0, cell] += hit
            sums[1, cell] += weight
    return sums
