"""Each attribute cut into at most 256 bins, so that a byte stands for a value and sums by bin are cheap."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stagger_sym._compiler import kernel, light_step, unsigned
from stagger_sym._data.arrays import Bools, Floats, Ints, by_column
from stagger_sym._data.cuts import cuts_of_ordered, ordered_finite
from stagger_sym._search.conditions import ABOVE, AT_MOST, CONDITION, EQUALS, LISTED, MISSING, WORD, Conditions
from stagger_sym._search.table import NOMINAL, NUMERIC, count_codes

# An attribute's first bin is for missing. A nominal one's second is for the values too rare to have their own.
MISSING_BIN = 0
RARE_BIN = 1
MAX_BINS = 256
_FIRST_VALUE = RARE_BIN + 1
# Intervals of a number. With twice as many, no benchmark gains.
INTERVALS = 32
# Cuts are placed on an even sample of this many rows.
SAMPLE_ROWS = 4096
# A label with less than this share of the rows is given this share while bins are chosen, so that they part its rows.
RARE_SHARE = 0.05
RAISED_SHARE = 0.25
# A set holds at most this many values. An attribute with fewer than this many needs none, as NOT does as well.
MAX_SET = 24
FEWEST_FOR_SETS = 4

Codes = NDArray[np.uint8]  # by attribute, then by row


class Test(NamedTuple):
    """A condition on bins: the attribute's bin is from `low` to `high` or one of `others`; or if negated, is not."""

    column: int
    low: int
    high: int
    negated: int
    others: tuple[int, ...] = ()

    @classmethod
    def among(cls, column: int, codes: list[int], negated: int) -> Test:
        first, *others = sorted(codes)
        return cls(column, first, first, negated, tuple(others))


@dataclass
class Bins:
    """The bins of attribute c are `firsts[c]` up to `firsts[c + 1]`. One that is set aside has none."""

    firsts: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))
    nominal: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    edges: np.ndarray = field(default_factory=lambda: np.zeros(0))  # an interval's upper cut, or a value's code

    @classmethod
    def fitted(cls, values: Floats, kinds: Ints, previous: Bins, positive: Bools | None = None) -> Bins:
        """Cuts of the previous bins stay if they still fit."""
        values = values if positive is None else _with_rare_label_repeated(values, positive)
        sample = values[:: -(-len(values) // SAMPLE_ROWS)]
        edges = []
        for column, kind in enumerate(kinds.tolist()):
            if kind == NOMINAL:
                edges.append([-math.inf, -1.0, *_frequent_codes(values[:, column])])
            elif kind == NUMERIC:
                edges.append([-math.inf, *_cuts(sample[:, column], previous.of(column)[1:-1].tolist()), math.inf])
            else:
                edges.append([])
        return cls.with_edges(edges, kinds == NOMINAL)

    @classmethod
    def with_edges(cls, edges: list[list[float]], nominal: Bools) -> Bins:
        return cls(np.cumsum([0, *map(len, edges)]), nominal, np.concatenate([[], *edges]))

    @property
    def ranges(self) -> list[slice]:
        return [slice(*pair) for pair in pairwise(self.firsts.tolist())]

    def of(self, column: int) -> Floats:
        return self.edges[self.firsts[column] : self.firsts[column + 1]] if column < len(self.nominal) else np.zeros(0)

    def encode(self, values: Floats) -> Codes:
        return _encode(by_column(values), self.firsts, self.nominal, self.edges)

    def ending_at(self, column: int, code: int) -> Test | None:
        """The test for this value, or for the intervals up to this one, if that can be put in words."""
        if self.nominal[column] or code == MISSING_BIN:
            return None if code == RARE_BIN else Test(column, code, code, False)
        return Test(column, 1, code, False) if code < len(self.of(column)) - 1 else None

    def opposite(self, test: Test) -> Test:
        """For a threshold, the other side of it, which a missing value is not on either."""
        if self.nominal[test.column] or test.high == MISSING_BIN or test.negated:
            return test._replace(negated=not test.negated)
        low, high = (test.high + 1, len(self.of(test.column)) - 1) if test.low == 1 else (1, test.low - 1)
        return Test(test.column, low, high, False)

    def conditions(self, tests: tuple[Test, ...]) -> Conditions:
        """The same conjunction, on values."""
        entries: list[tuple[int, int, float, int, bool]] = []
        for test in tests:
            entries += [(test.column, LISTED, self.of(test.column)[code], False, False) for code in test.others]
            entries.append((*self._on_values(test), test.negated, False))
        conditions = np.array(entries, CONDITION)
        conditions["ends_term"][-1] = True
        return conditions

    def _on_values(self, test: Test) -> tuple[int, int, float]:
        column = test.column
        edges = self.of(test.column)
        if test.high == MISSING_BIN:
            return column, MISSING, 0.0
        if self.nominal[column]:
            return column, EQUALS, edges[test.low]
        return (column, AT_MOST, edges[test.high]) if test.low == 1 else (column, ABOVE, edges[test.low - 1])


def holding(codes: Codes, tests: tuple[Test, ...]) -> Bools:
    """The rows that pass every test."""
    holds = np.ones(codes.shape[1], bool)
    for test in tests:
        holds &= _passes(codes[test.column], test)
    return holds


def passing(codes: Codes, test: Test, rows: Ints) -> Ints:
    """Those of these rows that pass the test."""
    return rows.compress(_passes(codes[test.column].take(rows), test))


def _passes(codes: Codes, test: Test) -> Bools:
    holds = (codes >= test.low) & (codes <= test.high)
    for code in test.others:
        holds |= codes == code
    return np.not_equal(holds, bool(test.negated))


def _with_rare_label_repeated(values: Floats, positive: Bools) -> Floats:
    rare = np.flatnonzero(positive != (2 * np.count_nonzero(positive) > len(positive)))
    if not 0 < len(rare) < RARE_SHARE * len(values):
        return values
    return np.concatenate([values, values[rare.repeat(int(RAISED_SHARE * len(values) / len(rare)))]])


def _frequent_codes(codes: Floats) -> Floats:
    counts = _count_codes(np.ascontiguousarray(codes))
    (present,) = counts.nonzero()
    if len(present) > MAX_BINS - _FIRST_VALUE:
        present = np.sort(np.argsort(-counts, kind="stable")[: MAX_BINS - _FIRST_VALUE])
    return present.astype(float)


def _cuts(values: Floats, previous: list[float]) -> list[float]:
    """A value that fills many bins, as zero often does, is counted as one, which leaves bins for the others."""
    ordered = ordered_finite(values)
    most = max(len(ordered) // INTERVALS, 1)
    if (ordered[most:] == ordered[:-most]).any():
        distinct, counts = np.unique(ordered, return_counts=True)
        for _ in range(4):
            counts = np.minimum(counts, max(counts.sum() // INTERVALS, 1))
        ordered = distinct.repeat(counts)
    cuts = cuts_of_ordered(ordered, INTERVALS - 1, previous)
    return cuts if (ordered != np.floor(ordered)).any() else sorted({float(math.floor(cut)) for cut in cuts})


@kernel
def _count_codes(codes: Floats) -> Ints:
    return count_codes(codes)


@kernel
def _encode(columns: Floats, firsts: Ints, nominal: Bools, edges: Floats) -> Codes:
    codes = np.zeros((len(nominal), columns.shape[1]), np.uint8)
    found = np.empty(WORD, np.int64)
    for column in range(len(nominal)):
        own = edges[firsts[column] : firsts[column + 1]]
        for first in range(0, columns.shape[1] if len(own) else 0, WORD):
            cells = columns[column, first : first + WORD]
            _find_bins(cells, own, nominal[column], found)
            for row in range(len(cells)):
                codes[column, unsigned(first + row)] = found[row]
    return codes


@light_step
def _find_bins(cells: Floats, edges: Floats, nominal: bool, found: Ints) -> None:
    """Trying each edge on many rows at once is faster than halving for each row."""
    for row in range(len(cells)):
        found[row] = cells[row] == cells[row]  # the bin for missing; or the next, for rare values or the lowest
    if nominal and edges[-1] == len(edges) - 1 - _FIRST_VALUE:  # every code up to the last has its bin
        for row in range(len(cells)):
            found[row] = int(cells[row]) + _FIRST_VALUE if 0 <= cells[row] <= edges[-1] else found[row]
        return
    for code in range(MISSING_BIN + 1, len(edges)):
        edge = edges[code]
        if nominal:
            for row in range(len(cells)):
                found[row] = code if cells[row] == edge else found[row]
        else:
            for row in range(len(cells)):
                found[row] += cells[row] > edge
