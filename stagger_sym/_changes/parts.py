"""Disjoint groups that hold the difference between two periods.

Each row adds its label, less the mean rate, to its period's rate. So what a group adds to the move is a plain sum.
"""

from __future__ import annotations

from itertools import product

import numpy as np

from stagger_sym._changes.rows import Rows, sums_by
from stagger_sym._changes.slices import DEPTH
from stagger_sym._data.arrays import Bools, dot
from stagger_sym._search.beam import Tests, beam
from stagger_sym._search.bins import holding
from stagger_sym._search.narrowing import Residuals, cost_of, residual_scorer

MAX_PARTS = 4
MAX_CONDITIONS = 3
MAX_VALUES = 3
BEAM = 10
# The search is run at these prices of a name, since at the lower it finds little but long sets of values.
PRICES = 1.0, 10.0
# A part holds at least this share of the move, or of the largest part if that is more.
LEAST_SHARE = 0.1
# It must have these nats when they are discounted for its shocks, which is two standard errors.
LEAST_STEADY = 2.0
# Each condition must raise a part's score by this factor, and each NOT or further value of a set by this one.
WORTH_OF_CONDITION = 1.4
WORTH_OF_VALUE = 1.1


def parts_of(rows: Rows, onset: int) -> list[Tests]:
    """The rows from `onset` on are the second period's. There is none if all rows moved alike."""
    search = _Search(rows, onset)
    while len(search.parts) < MAX_PARTS and (best := search.best()):
        search.take(best)
    return search.parts


class _Search:
    def __init__(self, rows: Rows, onset: int) -> None:
        self._rows = rows
        self.parts: list[Tests] = []
        side = (rows.numbers >= onset).astype(np.int64)
        of_period = rows.weights / np.bincount(side, rows.weights)[side]
        rate = dot(of_period, rows.positive) / 2
        self._shares = of_period / 2
        self._added = (2 * side - 1) * of_period * (rows.positive - rate)
        self._variance = rate * (1 - rate)
        # The move is as sure as the rate of this many rows.
        self._size = 1 / float((1 / np.bincount(side, rows.counts)).sum())
        self._side_of_blocks = side[rows.blocks.edges[:-1]]
        self._is_left = np.ones(len(side), bool)
        self._largest = abs(float(self._added.sum()))

    def take(self, tests: Tests) -> None:
        inside = holding(self._rows.codes, tests)
        self.parts.append(tests)
        self._is_left &= ~inside
        self._largest = max(self._largest, abs(dot(self._added, inside)))

    def best(self) -> Tests | None:
        rows = self._rows
        shares = self._shares * self._is_left
        added = self._added * self._is_left
        beyond_share = added - added.sum() * shares / shares.sum()
        residuals = Residuals.timeless(self._size * beyond_share, self._size * self._variance * shares)
        scorers = (residual_scorer(rows.bins, rows.codes, residuals, price) for price in PRICES)
        found = [tests for scorer in scorers for _, tests in beam(scorer, width=BEAM, longest=DEPTH)]
        found += [(rows.bins.opposite(tests[0]),) for tests in found if len(tests) == 1]
        found += [tests[:at] + tests[at + 1 :] for tests in found if len(tests) > 1 for at in range(len(tests))]
        scores = {own: self._score(own) for tests in dict.fromkeys(found) for own in self._disjoint(tests)}
        return max((tests for tests in scores if scores[tests] > 0), key=scores.__getitem__, default=None)

    def _disjoint(self, tests: Tests) -> list[Tests]:
        """The ways to keep it out of the earlier parts, each by denying one of that part's conditions."""
        rows = self._rows
        inside = holding(rows.codes, tests)
        met = [part for part in self.parts if (inside & holding(rows.codes, part)).any()]
        ways = (tuple(sorted({*tests, *map(rows.bins.opposite, denied)})) for denied in product(*met))
        return [
            way for way in ways if len(way) <= MAX_CONDITIONS and all(len(test.others) < MAX_VALUES for test in way)
        ]

    def _score(self, tests: Tests) -> float:
        """What it holds of the move, times the nats by which that is more than its share. Zero if it is no part."""
        inside = holding(self._rows.codes, tests)
        rest = self._is_left & ~inside
        if not inside.any() or not rest.any():
            return 0.0
        own, own_share = self._sums(inside)
        others, other_share = self._sums(rest)
        if abs(own) < LEAST_SHARE * self._largest or abs(own / own_share) <= abs(others / other_share):
            return 0.0
        gap = own / own_share - others / other_share
        gain = self._size * gap**2 / (2 * self._variance * (1 / own_share + 1 / other_share))
        if gain < cost_of(self._rows.bins, tests):
            return 0.0
        steady = gain / self._excess(inside, own_share / (own_share + other_share))
        values = sum(len(test.others) + test.negated for test in tests)
        worth = WORTH_OF_CONDITION ** len(tests) * WORTH_OF_VALUE**values
        return abs(own) * steady / worth if steady > LEAST_STEADY else 0.0

    def _excess(self, inside: Bools, share: float) -> float:
        """How much more unevenly over time it came by its lead than independent rows would, as with one large order."""
        blocks = self._rows.blocks
        side = self._side_of_blocks
        leads = self._added * (inside - share * self._is_left)
        by_block = sums_by(blocks.of_rows, leads, len(blocks))
        sizes = sums_by(blocks.of_rows, self._shares, len(blocks))
        uneven = by_block - sizes * (np.bincount(side, by_block) / np.bincount(side, sizes))[side]
        return max(dot(uneven, uneven) / (dot(leads, leads / self._rows.counts) + 1e-300), 1.0)

    def _sums(self, inside: Bools) -> tuple[float, float]:
        return dot(self._added, inside), dot(self._shares, inside)
