"""Searching conjunctions for the rows whose factor moved, and choosing the one that names them best."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.findings import Findings, Step
from stagger_sym._changes.rows import SMALL_SHARE, Fit, Rows, sums_by
from stagger_sym._data.arrays import Bools, Floats, Ints, dot
from stagger_sym._search.beam import Grown, Scorer, beam
from stagger_sym._search.bins import RARE_BIN, Test
from stagger_sym._search.narrowing import Residuals, cost_of, residual_scorer

BEAM = 5
DEPTH = 3
# The search tries onsets between this many stretches of blocks, and hands on this many of its best.
STRETCHES = 24
FINALISTS = 3
# It scores a slice roughly, by its gain less its whole cost. One that scores under this is not worth weighing.
LEAST_SCORE = 0.0
# A step that is sure already may take a name that scores less.
LEAST_TO_NAME = -5.0
# No conjunction fits a great change exactly, so past this many nats the cost of conditions grows with the gain.
GREAT_GAIN = 140.0
# Some rows are the home of a label, or of an episode, if they are few and hold this share of it.
NEARLY_ALL = 0.85


class Named(NamedTuple):
    where: Boolean
    cost: float  # of naming it, in nats


class Division(NamedTuple):
    """How a move of the rate is divided between a slice and the rest."""

    share: float  # the slice's, of everyone's move. It passes 1 if the rest moved the other way
    of_rest: float  # how far the rest moved, as a share of how far the slice did
    of_rest_in_odds: float  # the same in log odds. Rows that were unlikely move little in their rate
    of_rows: float  # the slice's share of the rows


class _Means(NamedTuple):
    move: float
    in_odds: float
    share: float


def candidates(fit: Fit) -> Iterator[Named]:
    """The slices that seem to have moved most against the rest."""
    rows = fit.rows
    of_blocks = _stretches(len(rows.blocks))
    if of_blocks[-1]:
        totals = sums_by(of_blocks, fit.firmness, of_blocks[-1] + 1)
        residuals = Residuals(fit.residuals, fit.variances, of_blocks[rows.blocks.of_rows], totals)
        for score, tests in _finalists(residual_scorer(rows.bins, rows.codes, residuals)):
            if score > LEAST_SCORE:
                yield from _either_side(rows, tests)


def best_name(fit: Fit, others: Findings, step: Step, known: list[Named]) -> Named:
    """The slice that best tells which rows moved at this step. It is the step's own if no other overlaps that."""
    rows = fit.rows
    held = Named(step.where, step.cost)
    span = others.span(rows, step.where, step.onset)
    found = (*_names_at(fit, span, step.onset), *known, held)
    names = {name.where: name for name in found if name.where is not true}
    own = rows.inside(held.where, span)

    def overlaps(where: Boolean) -> bool:
        shared = rows.count(own[rows.matches(where)[own]])
        return bool(2 * shared > min(rows.count(own), rows.count(rows.inside(where, span))))

    def gain(where: Boolean) -> float:
        inside = rows.inside(where, others.shared_span(rows, step, where))
        steady = rows.fit([rows.periods(inside, [])], start=fit.log_odds)
        moved = rows.fit([rows.periods(inside, [step.onset])], start=steady.log_odds)
        levels = moved.factors[0][:, 0]
        if (levels[-1] > levels[0]) != step.rises:
            return -math.inf
        return moved.log_likelihood(inside) - steady.log_likelihood(inside)

    gains = {where: gain(where) for where in names if overlaps(where)}
    if max(gains.values(), default=0) <= 0:
        return held
    cost_scale = max(max(gains.values()) / GREAT_GAIN, 1.0)
    # The present name gets a nat, or near ties would swap at every look.
    return names[max(gains, key=lambda where: gains[where] - cost_scale * names[where].cost + (where == held.where))]


def move_of(fit: Fit, where: Boolean, span: range, onset: int) -> Division:
    rows = fit.rows
    inside = rows.matches(where)
    own = _means(fit, inside, span, onset)
    rest = _means(fit, ~inside, span, onset)
    if not own.move * own.in_odds:
        return Division(0.0, math.inf, math.inf, own.share)
    of_rest = rest.move / own.move
    whole = own.share + of_rest * rest.share
    return Division(own.share / whole if whole > 0 else math.inf, of_rest, rest.in_odds / own.in_odds, own.share)


def home_of_rare_label(fit: Fit, span: range, onset: int, known: list[Named]) -> Named | None:
    """The few rows that alone have the rarer label. Everyone's odds fit their move as well, but it lies in them."""
    rows = fit.rows
    within = rows.inside(true, span)
    rate = np.average(rows.positive[within], weights=rows.weights[within])
    rarer = within[rows.positive[within] == (rate < 1 / 2)]
    if min(rate, 1 - rate) > SMALL_SHARE:
        return None

    def is_home(name: Named) -> bool:
        has_label = rows.count(rarer[rows.matches(name.where)[rarer]]) > NEARLY_ALL * rows.count(rarer)
        return name.where is not true and has_label and holds_all(fit, name.where, span, onset)

    return next(filter(is_home, known), None) or next(filter(is_home, names_of_added(fit, span, onset)), None)


def holds_all(fit: Fit, where: Boolean, span: range, onset: int) -> bool:
    """Whether these are few rows, in which nearly all of the move lies."""
    move = move_of(fit, where, span, onset)
    return move.of_rows < SMALL_SHARE and NEARLY_ALL < move.share < math.inf


def names_of_added(fit: Fit, span: range, onset: int) -> list[Named]:
    """The slices whose chances, not odds, moved most against the rest, if that pays for their names."""
    counts = fit.rows.counts
    missed = fit.residuals / counts
    variance = np.average((missed - np.average(missed, weights=counts)) ** 2, weights=counts)
    scorer = _scorer_at(fit, span, onset, counts * variance)
    return [_named(fit.rows, tests) for score, tests in _finalists(scorer) if score > 0]


def _means(fit: Fit, inside: Bools, span: range, onset: int) -> _Means:
    rows = fit.rows
    residuals = []
    in_odds = []
    shares = []
    for side in slice(rows.place(span.start), rows.place(onset)), slice(rows.place(onset), rows.place(span.stop)):
        weights = rows.weights[side] * inside[side]
        count = weights.sum()
        positives = dot(weights, rows.positive[side])
        missed = dot(weights, fit.unthinned_residuals[side])
        residuals.append(missed / max(count, 1))
        in_odds.append(_log_odds(positives, count) - _log_odds(positives - missed, count))
        shares.append(count / max(rows.weights[side].sum(), 1))
    return _Means(residuals[1] - residuals[0], in_odds[1] - in_odds[0], float(np.mean(shares)))


def _log_odds(positives: float, count: float) -> float:
    return math.log((positives + 1) / (count - positives + 1))


def _names_at(fit: Fit, span: range, onset: int) -> Iterator[Named]:
    """A change may multiply the odds of its rows or add to their chances, and each is found by its own weighting."""
    rows = fit.rows
    even = rows.counts * (fit.variances.sum() / rows.counts.sum())
    for variances in fit.variances, even:
        scorer = _scorer_at(fit, span, onset, variances)
        for score, best in _finalists(scorer)[:2]:
            for tests in _variants(scorer, best) if score > LEAST_TO_NAME else ():
                yield from _either_side(rows, tests)


def _either_side(rows: Rows, tests: tuple[Test, ...]) -> Iterator[Named]:
    """A single test and its opposite differ from the rest alike, and either may hold the move."""
    yield _named(rows, tests)
    if len(tests) == 1:
        yield _named(rows, (rows.bins.opposite(tests[0]),))


def _scorer_at(fit: Fit, span: range, onset: int, variances: Floats) -> Scorer:
    """Of a move at this onset, on the span's residuals. They are made to sum to zero on each side."""
    rows = fit.rows
    within = slice(rows.place(span.start), rows.place(span.stop))
    side = (rows.numbers[within] >= onset).astype(np.int64)
    variances = variances[within]
    totals = sums_by(side, variances, 2) + 1e-9
    means = sums_by(side, fit.residuals[within], 2) / totals
    residuals = Residuals(fit.residuals[within] - variances * means[side], variances, side, totals)
    return residual_scorer(rows.bins, np.ascontiguousarray(rows.codes[:, within]), residuals)


def _named(rows: Rows, tests: tuple[Test, ...]) -> Named:
    return Named(plainly(rows, tests), cost_of(rows.bins, tests))


def plainly(rows: Rows, tests: tuple[Test, ...]) -> Boolean:
    return rows.express(tuple(_plainest(rows, test) for test in tests))


def _plainest(rows: Rows, test: Test) -> Test:
    """Where the rows have only two values, "is yes" in place of "is not no"."""
    if not (test.negated and rows.bins.nominal[test.column]):
        return test
    listed = {test.low, *test.others}
    others = [code for code in np.flatnonzero(np.bincount(rows.codes[test.column])).tolist() if code not in listed]
    return Test.among(test.column, others, False) if 0 < len(others) <= len(listed) and others[0] > RARE_BIN else test


def _stretches(blocks: int) -> Ints:
    """Each block's. They are even, with the latest halved again and again, since a new change is there."""
    ages = np.arange(blocks)[::-1]
    latest = np.floor(1.5 * np.log2(ages + 1))
    marks = np.where(ages < 2 * blocks / STRETCHES, latest, blocks + ages * STRETCHES // blocks)
    return np.append(0, np.cumsum(np.diff(marks) != 0))


def _finalists(scorer: Scorer) -> list[Grown]:
    found = beam(scorer, width=BEAM, longest=DEPTH)
    return [Grown(score, tuple(sorted(tests))) for score, tests in found[:FINALISTS]]


def _variants(scorer: Scorer, tests: tuple[Test, ...]) -> Iterator[tuple[Test, ...]]:
    """The conjunction and those with a test less, each test chosen again given the others."""
    for size in range(len(tests), max(len(tests) - 2, 0), -1):
        for kept in combinations(tests, size):
            chosen = kept
            for _ in range(size):
                found = scorer(chosen[1:], BEAM)
                chosen = found[0].tests if found else (*chosen[1:], chosen[0])
            yield chosen
