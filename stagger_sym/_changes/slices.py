"""Searching conjunctions for the rows whose factor moved, and choosing the one that names them best."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.evidence import STRETCH_ROWS, periods_of
from stagger_sym._changes.findings import Findings, FollowedSlice
from stagger_sym._changes.rows import Rows
from stagger_sym._data.arrays import Floats, Ints
from stagger_sym._search.beam import Grown, beam
from stagger_sym._search.bins import Test, holding
from stagger_sym._search.narrowing import Residuals, cost_of, narrowings, residual_scorer

BEAM, DEPTH = 5, 3
# The search tries onsets between this many stretches, and hands on this many of its best. Rows then date them.
STRETCHES, FINALISTS = 24, 2
# No conjunction fits a great change exactly, so past this many nats the cost of conditions grows with the gain.
GREAT_GAIN = 140.0


def candidates(rows: Rows, found: Findings) -> Iterator[tuple[FollowedSlice, float]]:
    """The slices that seem to have moved most against the rest, each with its gain less its cost."""
    series, stretch = rows.against_the_rest(found.groupings(rows)), _stretches(len(rows.numbers))
    if stretch[-1]:
        residuals = _residuals(series.residuals, series.variances, stretch)._replace(has_shocks=found.shocks > 0)
        for score, tests in _finalists(rows, residuals):
            yield FollowedSlice(rows.express(tests), (), cost_of(rows.bins, tests)), score


def named(rows: Rows, others: Findings, one: FollowedSlice) -> FollowedSlice:
    """The same steps, with the conditions that best tell which rows moved then."""
    onsets, everyone = one.onsets, rows.periods(rows.everyone, sorted({*others.everyone.onsets, *one.onsets}))
    rest = [everyone, *others.groupings(rows)[1:]]
    series, held, taken = rows.series(rows.fit(rest)), rows.matches(one.where), {other.where for other in others.slices}
    side = rows.periods(rows.everyone, onsets).group % 2
    choices: dict[Boolean, tuple[Test, ...]] = {}
    # A change may multiply the odds of its rows or add to their chances, and each is found by its own weighting.
    for variances in series.variances, np.full(len(side), series.variances.mean()):
        residuals = _residuals(series.residuals, variances, side)
        for tests in (
            variant for _, best in _finalists(rows, residuals) for variant in _variants(rows, residuals, best)
        ):
            inside = holding(rows.codes, tests)
            if 2 * np.count_nonzero(inside & held) > min(map(np.count_nonzero, (inside, held))):
                choices[rows.express(tests)] = tests
    costs = {where: cost_of(rows.bins, tests) for where, tests in choices.items() if where not in taken}
    costs[one.where] = one.cost

    def gain(where: Boolean) -> float:
        fits = (rows.fit([*rest, rows.periods(rows.inside(where), at)]) for at in ([], onsets))
        steady, moved = map(rows.log_likelihood, fits)
        return moved - steady

    gains = {where: gain(where) for where in costs}
    cost_scale = max(max(gains.values()) / GREAT_GAIN, 1.0)
    # The present name gets a nat, or near ties would swap at every look.
    best = max(gains, key=lambda where: gains[where] - cost_scale * costs[where] + (where == one.where))
    where = _moving_side(rows, choices[best][0], onsets) if len(choices.get(best, ())) == 1 else best
    return replace(one, where=best if where in taken else where, cost=costs[best], named=rows.stop)


def _moving_side(rows: Rows, test: Test, onsets: list[int]) -> Boolean:
    """A test and its opposite differ from the rest alike. The smaller side is named, unless it hardly moved."""
    smaller, larger = sorted(
        (rows.express((one,)) for one in (test, rows.bins.opposite(test))), key=lambda where: len(rows.inside(where))
    )
    own, other = (np.ptp(rows.levels(where, [rows.start, *onsets, rows.stop]).residuals) for where in (smaller, larger))
    return smaller if 2 * own > other else larger


def _residuals(values: Floats, variances: Floats, stretch: Ints) -> Residuals:
    return Residuals(values, variances, stretch, np.bincount(stretch, variances, 2).astype(float) + 1e-9)


def _stretches(count: int) -> Ints:
    """Even ones, with the latest halved again and again, since a new change is there."""
    width = max(count // STRETCHES, STRETCH_ROWS)
    latest = (age for age in (width // 8, width // 4, width // 2, width * 3 // 2) if STRETCH_ROWS <= age < count)
    ages = np.unique([*range(width, count - width // 2, width), *latest])
    return periods_of(np.arange(count), (count - ages[::-1]).tolist())


def _finalists(rows: Rows, residuals: Residuals) -> list[Grown]:
    found = beam(residual_scorer(rows.bins, rows.codes, residuals), width=BEAM, longest=DEPTH)
    return [Grown(score, tuple(sorted(tests))) for score, tests in found[:FINALISTS]]


def _variants(rows: Rows, residuals: Residuals, tests: tuple[Test, ...]) -> Iterator[tuple[Test, ...]]:
    """The conjunction and those with a test less, each test chosen again given the others."""
    for size in range(len(tests), max(len(tests) - 2, 0), -1):
        for kept in combinations(tests, size):
            chosen = kept
            for _ in range(size):
                found = narrowings(rows.bins, rows.codes, residuals, np.flatnonzero(holding(rows.codes, chosen[1:])), 1)
                chosen = (*chosen[1:], found[0].test if found else chosen[0])
            yield chosen
