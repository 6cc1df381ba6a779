"""The slice that moved most against the rest at an onset that is given, as when two periods are compared.

The scan gives every block its own factor, which also takes up whatever follows the weekday. Here only each period
has one, and a slice must have moved steadily, not in one storm.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sympy import true

from stagger_sym._changes.blocks import BlockSums
from stagger_sym._changes.evidence import excess_variance
from stagger_sym._changes.findings import Findings, Step
from stagger_sym._changes.rows import Fit, Rows, sums_by
from stagger_sym._changes.slices import DEPTH, GREAT_GAIN
from stagger_sym._data.arrays import Ints
from stagger_sym._search.beam import Grown, Tests, beam
from stagger_sym._search.bins import holding
from stagger_sym._search.narrowing import Residuals, cost_of, gain, residual_scorer

# It runs once, and not at every scan, so it can be wider than the scan's.
BEAM = 10
# So many of its best are grown again.
REGROWN = 2
# A slice needs this many nats beyond the cost of naming it. Discounted for shocks, it may fall as many short.
MARGIN = 2.0
# But however cheap its name, it needs this many then, which is nearly three plain standard errors.
STEADY = 3.0


class Gain(NamedTuple):
    """In nats."""

    plain: float  # if rows were independent
    steady: float  # discounted for the slice's own shocks


def moved_slice(rows: Rows, found: Findings) -> Step | None:
    """One more than those `found`, whose only step is the onset."""
    (onset,) = found.onsets(true)
    best = _Search(rows.fit(found.groupings(rows)), onset).best()
    if best is None:
        return None
    sides = [best, (rows.bins.opposite(best[0]),)] if len(best) == 1 else [best]
    # A test and its opposite differ from the rest alike, so the one whose own rate moved more is named.
    where = max(map(rows.express, sides), key=lambda where: np.ptp(rows.levels(where, [0, onset, rows.stop]).residuals))
    return None if where in found.slices else replace(found.steps[0], where=where)


class _Search:
    def __init__(self, fit: Fit, onset: int) -> None:
        rows = fit.rows
        side = (rows.numbers >= onset).astype(np.int64)
        self._fit = fit
        self._rows = rows
        self._residuals = Residuals(fit.residuals, fit.variances, side, sums_by(side, fit.variances, 2))
        self._side_of_blocks = side[rows.blocks.edges[:-1]]
        self._totals = self._sums(rows.everyone)
        self._gains: dict[Tests, Gain] = {}

    def best(self) -> Tests | None:
        """The greatest move of those that pass, in which every condition pays for itself."""
        self._explore()
        cost_scale = max(max((one.steady for one in self._gains.values()), default=0) / GREAT_GAIN, 1.0)

        def passes(tests: Tests) -> bool:
            (plain, steady) = self._gain(tests)
            cost = self._cost(tests)
            if plain < cost + MARGIN or steady < max(cost - MARGIN, STEADY):
                return False
            shorter = (self._gain(part).steady - cost_scale * self._cost(part) for part in _parts(tests) if part)
            return steady - cost_scale * cost > max(shorter, default=-math.inf)

        ranked = sorted(self._gains, key=lambda tests: cost_scale * self._cost(tests) - self._gain(tests).plain)
        return next(filter(passes, ranked), None)

    def _explore(self) -> None:
        """Weigh what the beam finds. The best are grown again from each of their parts, which chooses a test anew."""
        bins = self._rows.bins
        scorer = residual_scorer(bins, self._rows.codes, self._residuals)
        found = beam(scorer, width=BEAM, longest=DEPTH)
        for best in found[:REGROWN]:
            for part in filter(None, _parts(best.tests)):
                found += beam(scorer, width=BEAM, longest=DEPTH, stem=Grown(-math.inf, part))
        for _, tests in found:
            self._gain(tuple(sorted(tests)))
            if len(tests) == 1:  # either side of a single test may hold the slice
                self._gain((bins.opposite(tests[0]),))

    def _cost(self, tests: Tests) -> float:
        return cost_of(self._rows.bins, tests)

    def _gain(self, tests: Tests) -> Gain:
        if tests not in self._gains:
            inside = self._sums(np.flatnonzero(holding(self._rows.codes, tests)))
            self._gains[tests] = _gain_of_gap(inside, self._totals, self._side_of_blocks)
        return self._gains[tests]

    def _sums(self, inside: Ints) -> BlockSums:
        return self._rows.blocks.sums(inside, self._rows.positive, self._fit.chances, self._rows.counts)


def _parts(tests: Tests) -> list[Tests]:
    return [tests[:at] + tests[at + 1 :] for at in range(len(tests))]


def _gain_of_gap(inside: BlockSums, totals: BlockSums, side: Ints) -> Gain:
    """The evidence that the gap between some rows and the rest is not the same in both periods."""
    share = (np.bincount(side, inside.variance) / np.bincount(side, totals.variance))[side]
    gaps = inside.residual - share * totals.residual
    spreads = inside.variance * (1 - 2 * share) + share**2 * totals.variance
    spread = np.bincount(side, spreads)
    if spread.min() < 1e-9:
        return Gain(0.0, 0.0)
    means = np.bincount(side, gaps) / spread
    weight = spread.prod() / spread.sum()
    plain = float(gain(weight * (means[1] - means[0]), weight))
    if plain < STEADY:
        return Gain(plain, plain)
    left = gaps - means[side] * spreads
    return Gain(plain, plain / excess_variance(left, spreads, inside.shocks))
