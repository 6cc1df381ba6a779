"""The slice that moved most against the rest at an onset that is given, as when two periods are compared.

The scan gives every stretch of time its own factor, which also takes up whatever follows the hour or the weekday.
Here only each period has one, and a slice must have moved steadily, not in one storm.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stagger_sym._changes import evidence
from stagger_sym._changes.evidence import Series
from stagger_sym._changes.findings import Findings, FollowedSlice
from stagger_sym._changes.rows import Groups, Rows
from stagger_sym._changes.slices import DEPTH, GREAT_GAIN
from stagger_sym._search.beam import Grown, Tests, beam
from stagger_sym._search.bins import holding
from stagger_sym._search.narrowing import Residuals, cost_of, gain, residual_scorer

# It runs once, and not at every scan, so it can be wider than the scan's.
BEAM = 10
# So many of its best are grown again.
REGROWN = 2
# Shocks are read from this many stretches of each period. Shorter ones would part a morning from its evening.
STRETCHES = 16
# A slice needs this many nats beyond the cost of naming it. Discounted for shocks, it may fall as many short.
MARGIN = 2.0
# But however cheap its name, it needs this many then, which is nearly three standard errors.
STEADY = 4.0


class Gain(NamedTuple):
    """In nats."""

    plain: float  # if rows were independent
    steady: float  # discounted for the slice's own shocks


def moved_slice(rows: Rows, found: Findings) -> FollowedSlice | None:
    """One more than those `found`, whose only step is the onset."""
    (onset,) = found.everyone.onsets
    best = _Search(rows, rows.series(rows.fit(groupings(rows, found))), onset).best()
    if best is None:
        return None
    sides = [best, (rows.bins.opposite(best[0]),)] if len(best) == 1 else [best]
    # A test and its opposite differ from the rest alike, so the one whose own rate moved more is named.
    where = max(map(rows.express, sides), key=lambda where: np.ptp(rows.levels(where, [0, onset, rows.stop]).residuals))
    return None if where in found.wheres else replace(found.everyone, where=where)


def groupings(rows: Rows, found: Findings) -> list[Groups]:
    """The periods share a slope, which undoes the odds' shrinkage. One each would hide a move of the riskiest rows."""
    periods = rows.periods(rows.everyone, found.everyone.onsets, sloped=False)
    return [periods, *found.groupings(rows)[1:], rows.periods(rows.everyone, [])]


def shocks_in(series: Series, onset: int) -> float:
    return evidence.shock_variance(series, evidence.stretches_of(series.numbers), [onset])


class _Search:
    def __init__(self, rows: Rows, series: Series, onset: int) -> None:
        self._rows, self._series, self._has_shocks = rows, series, shocks_in(series, onset) > 0
        side = (rows.numbers >= onset).astype(np.int64)
        self._residuals = Residuals(
            series.residuals, series.variances, side, np.add.reduceat(series.variances, [0, onset])
        )
        within = np.concatenate([np.arange(count) * STRETCHES // count for count in np.bincount(side)])
        self._stretch = within + STRETCHES * side
        self._totals = self._sums(rows.everyone)
        self._gains: dict[Tests, Gain] = {}

    def best(self) -> Tests | None:
        """The greatest move of those that pass, in which every condition pays for itself."""
        self._explore()
        cost_scale = max(max((one.steady for one in self._gains.values()), default=0) / GREAT_GAIN, 1.0)

        def passes(tests: Tests) -> bool:
            (plain, steady), cost = self._gain(tests), self._cost(tests)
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
            self._gains[tests] = _gain_of_gap(inside, self._totals, self._has_shocks)
        return self._gains[tests]

    def _sums(self, rows: np.ndarray) -> np.ndarray:
        """Of the residuals and of their variances, by period and stretch."""
        sums = [np.bincount(self._stretch[rows], part[rows], 2 * STRETCHES) for part in self._series[1:3]]
        return np.reshape(sums, (2, 2, STRETCHES))


def _parts(tests: Tests) -> list[Tests]:
    return [tests[:at] + tests[at + 1 :] for at in range(len(tests))]


def _gain_of_gap(inside: np.ndarray, totals: np.ndarray, has_shocks: bool) -> Gain:
    """The evidence that the gap between some rows and the rest is not the same in both periods."""
    (residual, variance), (all_residual, all_variance) = inside, totals
    share = variance.sum(axis=1, keepdims=True) / all_variance.sum(axis=1, keepdims=True)
    gaps, spreads = residual - share * all_residual, variance * (1 - 2 * share) + share**2 * all_variance
    spread = spreads.sum(axis=1)
    if spread.min() < 1e-9:
        return Gain(0.0, 0.0)
    means, weight = gaps.sum(axis=1) / spread, spread.prod() / spread.sum()
    plain = float(gain(weight * (means[1] - means[0]), weight))
    # How much more the stretches differ than those of independent rows would. Each period counts by its doubt.
    scatter = ((gaps - means[:, np.newaxis] * spreads) ** 2).sum(axis=1) / spread * STRETCHES / (STRETCHES - 1)
    excess, freedom = float(weight * (scatter / spread).sum()), 2 * (STRETCHES - 1)
    if has_shocks:  # Student's t, since the excess is known only roughly
        return Gain(plain, freedom / 2 * math.log1p(2 * plain / max(excess, 1) / freedom))
    return Gain(plain, plain / max(excess - 2 * math.sqrt(2 / freedom), 1))
