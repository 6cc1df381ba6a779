"""Weighing a step of given rows, and dating it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import ONSET_TAIL, Dated
from stagger_sym._changes.blocks import LASTING_BLOCKS
from stagger_sym._changes.evidence import weigh_step
from stagger_sym._changes.findings import Step
from stagger_sym._changes.rows import Fit

# The nats that a step needs, which tables whose days or weeks are shuffled seldom reach.
NEEDED = 8.0
# Beside a step that is sure, this many make another likely.
LIKELY = 3.0
# A slice pays this share of the cost of naming it, since many of the names that were tried are near copies.
PRICE = 0.5
# Like rows must show this share of the plain rate's move. The odds are never exact, so some of it always remains.
LEAST_EFFECT = 1 / 5
# Within a few days nothing shows how much days differ, so a step must then be this great, in log odds,
# beyond this many of the shocks that do show.
GROSS = 1.0
GROSS_SHOCKS = 2.0
# A step's onset may later move by this many blocks, or by its age when it was found.
NEAR_BLOCKS = 6
# It is dated anew only if another row is more likely by this many nats.
REDATE = 1.0


class Candidate(NamedTuple):
    """A step, weighed by blocks. Its rows are given by their numbers."""

    where: Boolean
    span: range  # what was compared
    evidence: float
    rise: float = 0.0  # in log odds
    onset: int = 0
    onsets: range = range(0)  # all that are plausible
    has_lasted: bool = False
    excess: float = 1.0  # of its rows' variance

    @property
    def rises(self) -> bool:
        return self.rise > 0


def weighed(fit: Fit, where: Boolean, span: range, old: Step | None = None) -> Candidate:
    """The best step of these rows within the span; or the one near the `old` step, which must go the same way."""
    rows = fit.rows
    sums = fit.sums(where, span)
    blocks = np.flatnonzero(sums.rows)
    if len(blocks) <= rows.blocks.lasting:
        return Candidate(where, span, -math.inf)
    starts = rows.numbers[rows.blocks.edges[:-1]]
    ends = np.append(starts[1:], rows.stop)
    # The level before it must have lasted too.
    allowed = blocks >= blocks[0] + (LASTING_BLOCKS if span.start > rows.start else rows.blocks.lasting)
    if old:
        allowed &= (ends[blocks] > old.reach.start) & (starts[blocks] < old.reach.stop)
    onsets = np.flatnonzero(allowed)
    if not len(onsets):
        return Candidate(where, span, -math.inf)
    step = weigh_step(sums.at(blocks), range(onsets[0], onsets[-1] + 1))
    if old and (step.rise > 0) != old.rises:
        return Candidate(where, span, -math.inf)
    plausible = range(max(starts[blocks[step.earliest - 1]], span.start), min(ends[blocks[step.latest]], span.stop))
    has_lasted = blocks[-1] + 1 - blocks[step.onset] >= rows.blocks.lasting
    if rows.blocks.unit == "part of a day":
        has_lasted &= abs(step.rise) > GROSS + GROSS_SHOCKS * step.shocks.size
    onset = int(starts[blocks[step.onset]])
    return Candidate(where, span, step.evidence, step.rise, onset, plausible, has_lasted, step.shocks.excess)


def step_of(fit: Fit, candidate: Candidate, cost: float) -> Step:
    rows = fit.rows
    began = dated(fit, candidate)
    own = rows.blocks.of_rows[rows.place(began.onset)]
    near = int(rows.numbers[rows.blocks.edges[max(own - NEAR_BLOCKS, 0)]])
    age = candidate.span.stop - began.onset
    reach = range(min(began.earliest, near, began.onset - age), candidate.span.stop)
    return Step(candidate.where, began, candidate.rises, reach, cost)


def dated(fit: Fit, candidate: Candidate, old: Step | None = None) -> Dated:
    """Row by row among the plausible blocks, with shocks making each row count for less. No time is split."""
    rows = fit.rows
    inside = rows.inside(candidate.where, candidate.span)
    sides = rows.fit([rows.periods(inside, [candidate.onset], sloped=False)], start=fit.log_odds).factors[0]
    before = sides[0, 0]
    after = sides[-1, 0]
    first = rows.place(candidate.onsets.start)
    last = rows.place(candidate.onsets.stop)
    near = inside[(first <= inside) & (inside < last)]
    log_odds = fit.log_odds[near]
    gains = np.zeros(last - first)
    gains[near - first] = rows.positive[near] * (after - before)
    gains[near - first] -= np.logaddexp(0, log_odds + after) - np.logaddexp(0, log_odds + before)
    gains *= rows.counts[first:last]
    places = first + np.flatnonzero(rows.blocks.is_new_time[first:last])
    places = places[places > inside[0]]
    if not len(places):
        return Dated(candidate.evidence, candidate.onset, candidate.onset, candidate.onset)
    fits = gains[::-1].cumsum()[::-1][places - first] / candidate.excess
    # It may have begun at any time, so the first row after a long pause is a likely onset.
    gaps = rows.blocks.gaps[places]
    fits += np.log1p(gaps / np.median(gaps))
    below = np.cumsum(np.exp(fits - fits.max()))
    shares = np.array([ONSET_TAIL, 1 / 2, 1 - ONSET_TAIL])
    earliest, onset, latest = rows.numbers[places[below.searchsorted(below[-1] * shares)]].tolist()
    if old and earliest <= old.onset <= latest:
        own = min(int(places.searchsorted(rows.place(old.onset))), len(places) - 1)
        onset = old.onset if fits[own] > fits.max() - REDATE else onset
    return Dated(candidate.evidence, onset, earliest, latest)
