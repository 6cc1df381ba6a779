"""The figures of a change: which rows it compares, and their counts.

Counting depends on the rows alone, and never on when it is asked for.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.verdict import is_return
from stagger_sym._data.arrays import WINDOW_ROWS, Floats, dot
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.schema import Schema
from stagger_sym._evidence import Counts
from stagger_sym._learners.learner import compare_rules
from stagger_sym._results.change import Change, Period, is_masked
from stagger_sym._results.concept import Concept
from stagger_sym._results.subjects import is_noisy_rule, is_of_rate, subject_of

# If a slope has not ended, this last share of it stands in for the state that it leads to.
END_OF_SLOPE = 1 / 8
# A change to other rows that is nearer than this ends no period, as the few rows between would say nothing.
NEAR_ROWS = 1500
# Nor does one that reaches less than this share of the rows.
REACHED = 0.4
# Nothing returns to a state that held for less than this share of the time since.
BRIEF = 1 / 8
# A level is fitted in at most this many steps, until one is this small in log odds.
MOST_STEPS = 12
SMALL_STEP = 0.01


class Periods(NamedTuple):
    before: range
    after: range


class Figures:
    """As of the last kept row. The concept is counted on the rows from `since` on."""

    def __init__(self, schema: Schema, kept: KeptRows, since: int) -> None:
        self._schema = schema
        self._kept = kept
        self._since = since
        self._matches = cache(lambda expr: schema.matches(expr, kept.values))
        self._shared_counts: dict[tuple[Boolean, Boolean], float] = {}
        self.now = int(kept.numbers[-1]) + 1
        self.oldest = kept.oldest(self.now)

    def periods(self, story: list[Change], at: int) -> Periods:
        """The rows that a change compares: back to the lasting change before, and on to the next."""
        change = story[at]
        earlier = self._first_bound(reversed(story[:at]), change)
        later = self._first_bound(story[at + 1 :], change)
        start = _settled_from(earlier, change.onset) if earlier else 0
        stop = later.onset if later else self.now
        if change.kind == "noise":
            return Periods(range(start, change.onset), range(change.onset, change.until or stop))
        return Periods(range(start, change.onset), range(_settled_from(change, stop), stop))

    def counted(
        self,
        change: Change,
        held: Change | None,
        before: Boolean,
        after: Boolean,
        periods: Periods,
        *,
        is_summed_up: bool,
        is_last: bool,
    ) -> Change:
        """The change with these rules. `is_summed_up` says that the rule after it is a summary, and `is_last`
        that no lasting change follows.

        Only what differs from the `held` telling is counted, since the rows may have been thinned since.
        """
        known = held or change
        same_rules = before == known.before.expr and after == known.after.expr
        new = change
        if change is not held or not same_rules:
            new = replace(
                change,
                before=Concept(before, known.before.counts),
                after=Concept(after, known.after.counts),
                old_rule_since=known.old_rule_since,
                disagreements=known.disagreements,
                examples=known.examples,
            )
        if change.pace != "continual":
            same_rows = change.moved == known.moved and (
                is_of_rate(change) or (same_rules and change.kind == known.kind)
            )
            new = self._with_periods(new, periods, known if same_rows else None)
        if held is None or before != known.before.expr or new.period_before != known.period_before:
            new = self._with_rule_before_counted(new, periods.before)
        is_open = is_last and periods.after.stop == self.now and change.kind != "noise"
        if held is None or is_open or not same_rules or new.period_after != known.period_after:
            start = periods.after.start
            if is_open:
                start = max(change.onset, self._since)
            elif not is_summed_up:
                start = _counted_from(change, periods.after)
            rows = self._kept.between(start, periods.after.stop)
            if len(rows):
                new = replace(new, **compare_rules(self._schema, rows, before, after, is_noise=change.kind == "noise"))
        return new

    def effect(self, change: Change, periods: Periods, expected: Floats) -> float | None:
        """Its rate since, less what those rows would have had at the level before.

        `expected` are the chances of the latest kept rows, under odds that are blind to time.
        """
        kept = self._kept.at(slice(len(self._kept) - len(expected), None))
        weights = kept.weights * self._matches(change.where)[-len(expected) :]
        before, after = (slice(*kept.numbers.searchsorted([period.start, period.stop])) for period in periods)
        if not weights[before].any() or not weights[after].any():
            return change.effect
        chances = expected.clip(1e-9, 1 - 1e-9)
        odds = chances / (1 - chances)
        unchanged = odds[after] * _factor(odds[before], kept.labels[before], weights[before])
        return float(np.average(kept.labels[after] - unchanged / (1 + unchanged), weights=weights[after]))

    def undoes(self, new: Change, own: Periods, old: Change, theirs: Periods) -> bool:
        """Whether the new change restores the rates from before the old one."""
        if len(theirs.before) < BRIEF * (new.onset - old.onset):
            return False
        earlier = self._rate(old, theirs.before), self._rate(new, theirs.before)
        now = self._rate(old, own.after), self._rate(new, own.after)
        steps = self._rate(old, theirs.after) - earlier[0], now[1] - self._rate(new, own.before)
        if any(one.effect and is_masked(one.effect, step) for one, step in zip((old, new), steps, strict=True)):
            return False  # the plain rates would not bear a return out
        return is_return(earlier, now, steps, was=new.kind == "recurrence")

    def _first_bound(self, others: Iterable[Change], change: Change) -> Change | None:
        """That ends a period of this change. For a noisy rule, any does."""
        if not is_noisy_rule(change):
            others = (other for other in others if other.kind != "noise" and self._bounds(other, change))
        return next(iter(others), None)

    def _bounds(self, other: Change, change: Change) -> bool:
        """Whether the other change, a lasting one, reaches many of this one's rows."""
        if other.onset == change.onset:
            return False
        if not (is_of_rate(change) and is_of_rate(other)) or change.moved == other.moved:
            return True
        last = change.onset_range[1] if change.pace == "gradual" else change.onset
        if change.kind != "noise" and change.onset - NEAR_ROWS < other.onset < last + NEAR_ROWS:
            return False
        return self._shared(change.where, other.where) > REACHED * self._shared(change.where, true)

    def _shared(self, first: Boolean, second: Boolean) -> float:
        """How many rows of the sample match both."""
        if (first, second) not in self._shared_counts:
            both = self._matches(first) & self._matches(second)
            count = int(np.count_nonzero(both)) if self._counts is None else dot(self._counts, both)
            self._shared_counts[first, second] = count
        return self._shared_counts[first, second]

    @cached_property
    def _counts(self) -> Floats | None:
        return self._kept.counts if self._kept.is_weighted else None

    def _with_periods(self, change: Change, periods: Periods, known: Change | None) -> Change:
        earlier = self._period(change, periods.before, known.period_before if known else None)
        later = self._period(change, periods.after, known.period_after if known else None)
        if earlier is change.period_before and later is change.period_after:
            return change
        return replace(change, period_before=earlier, period_after=later)

    def _with_rule_before_counted(self, change: Change, era: range) -> Change:
        rows = self._kept.between(_counted_from(change, era), era.stop)
        if not len(rows):
            return change
        rule = change.before.expr
        return replace(change, before=Concept(rule, rows.tally(self._schema.matches(rule, rows.values))))

    def _period(self, change: Change, rows: range, known: Period | None) -> Period | None:
        """Exact counts are carried forward while the rows that they gain or lose are still whole."""
        if known and (known.start, known.stop) == (rows.start, rows.stop):
            return known
        if known and known.exact and self._is_whole(known.start, rows.start) and self._is_whole(known.stop, rows.stop):
            gained_before = self._count(change, rows.start, known.start)
            gained_after = self._count(change, known.stop, rows.stop)
            counts = Counts(*map(sum, zip(known.counts, gained_before, gained_after, strict=True)))
            return Period(rows.start, rows.stop, counts, exact=True)
        start = max(rows.start, self.oldest)
        if start >= rows.stop:
            return known
        if known and known.stop == rows.stop and rows.start <= known.start < start:
            return known  # it was counted on rows that are gone
        return Period(start, rows.stop, self._count(change, start, rows.stop), self._is_whole(start, rows.stop))

    def _is_whole(self, first: int, second: int) -> bool:
        rows = self._kept.between(min(first, second), max(first, second))
        return len(rows) == abs(first - second) and not (rows.strides > 1).any()

    def _rate(self, change: Change, rows: range) -> float:
        places = slice(*self._kept.numbers.searchsorted([rows.start, rows.stop]))
        weights = self._kept.weights[places] * subject_of(change).affects(self._matches)[places]
        return dot(weights, self._kept.labels[places] == 1) / weights.sum() if weights.any() else math.nan

    def _count(self, change: Change, start: int, stop: int) -> Counts:
        """Table 1 of the rows that the change affects, negated if its ends are given backwards."""
        if stop < start:
            return Counts(*(-count for count in self._count(change, stop, start)))
        rows = self._kept.between(start, stop)
        return rows.tally(subject_of(change).affects(lambda expr: self._schema.matches(expr, rows.values)))


def agreeing(earlier: Change, change: Change) -> Change:
    """The same rows get the same figures in both changes, though they may have been thinned in between."""
    theirs = earlier.period_after
    own = change.period_before
    if not (theirs and own and is_of_rate(change) and earlier.moved == change.moved):
        return change
    return replace(change, period_before=theirs) if (theirs.start, theirs.stop) == (own.start, own.stop) else change


def _factor(odds: Floats, labels: Floats, weights: Floats) -> float:
    """On these odds, by which they give as many positives as came. Newton's steps are kept short."""
    positives = dot(weights, labels == 1)
    factor = 1.0
    for _ in range(MOST_STEPS):
        chances = factor * odds / (1 + factor * odds)
        step = (positives - dot(weights, chances)) / (dot(weights, chances * (1 - chances)) + 1e-12)
        factor *= math.exp(min(max(step, -2), 2))
        if abs(step) < SMALL_STEP:
            break
    return factor


def _counted_from(change: Change, era: range) -> int:
    """A sharp rule is counted on a window of rows, as it was while it held. A summary needs all that there are."""
    return era.start if is_of_rate(change) else max(era.start, era.stop - WINDOW_ROWS)


def _settled_from(change: Change, stop: int) -> int:
    """The first row of the state that a change led to."""
    if change.kind == "noise":
        return min(change.until or change.onset, stop)
    if change.pace == "gradual":
        return min(change.onset_range[1], stop - int(END_OF_SLOPE * (stop - change.onset)))
    return change.onset
