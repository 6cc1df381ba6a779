"""Comparing the rows of two periods.

The periods are laid end to end. One set of odds is fitted to both, with a factor for the second period and for
each slice that moved. What those factors do to the rate is from the relation, and the rest is from the inputs.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.blocks import blocks_of
from stagger_sym._changes.contrast import moved_slice
from stagger_sym._changes.days import few_days, rates_over_time
from stagger_sym._changes.evidence import shocks_of
from stagger_sym._changes.findings import Findings, Step
from stagger_sym._changes.parts import parts_of
from stagger_sym._changes.rows import Rows, chances_of
from stagger_sym._changes.slices import plainly
from stagger_sym._changes.suspects import suspects_of
from stagger_sym._data.arrays import Bools, Floats, Ints
from stagger_sym._data.frames import FrameEncoder
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.schema import Schema
from stagger_sym._data.thinning import thinning_of
from stagger_sym._evidence import Counts, from_totals
from stagger_sym._logic.forms import Form, to_expr, to_form
from stagger_sym._results.comparison import Comparison, Part, Slice
from stagger_sym._search.bins import MAX_BINS, Bins
from stagger_sym._search.narrowing import Residuals, cost_of, narrowings
from stagger_sym._search.table import NOMINAL, NUMERIC, SET_ASIDE
from stagger_sym._search.translation import Translator
from stagger_sym._weights.settled import Settled

MAX_SLICES = 5
MAX_INPUTS = 3
# The odds and the periods' factors are fitted by turns, this often.
ROUNDS = 6
# An attribute is set aside if the periods' distributions of it overlap by less than this: it tells the time.
LEAST_OVERLAP = 0.1
# So does a number that, in a sample of this many rows, moves at least this often, and this share of the time one way.
CLOCK_SAMPLE = 128
CLOCK_MOVES = 7
CLOCK_SHARE = 0.97
# An input is named if it alone would give this share of all that came from the inputs.
NAMED_SHARE = 0.25
# The odds are only fitted, so the part from the inputs may be off by about this share of itself.
MISFIT = 0.1
Z_95 = 1.96
# A slice's own rate must have moved by this many standard errors.
OWN_ERRORS = 3.0


def compare(
    schema: Schema, kept: KeptRows, first: Bools, second: Bools, names: tuple[str, str], *, has_dates: bool
) -> Comparison:
    """`first` and `second` pick the periods from the kept rows. Neither may be empty."""
    pair = _Pair(schema, kept, first, second, has_dates=has_dates)
    found = pair.moved_slices()
    everyone = pair.counted(true)
    before, after = (counts.positives / counts.total for counts in everyone.counts)
    from_inputs = pair.from_inputs(found)
    margin = math.hypot(Z_95 * pair.standard_error(found), MISFIT * from_inputs)
    return Comparison(
        periods=names,
        rows=(everyone.counts[0].total, everyone.counts[1].total),
        rates=(before, after),
        from_inputs=from_inputs,
        from_relation=after - before - from_inputs,
        margin=margin,
        slices=tuple(pair.counted(where) for where in found.slices if pair.has_moved(where)),
        inputs=pair.moved_inputs(from_inputs) if 2 * abs(from_inputs) > margin else (),
        set_aside=pair.set_aside,
        exact=bool(pair.kept.strides.max() == 1),
        parts=pair.parts(has_dates=has_dates),
        suspects=tuple(pair.counted(plainly(pair.rows, tests)) for tests in suspects_of(pair.rows, pair.onset)),
        few_days=few_days(*map(pair.kept.at, pair.sides)) if has_dates else None,
    )


def encoded(frame: Any, positive: Bools, weights: Floats | None = None) -> tuple[Schema, KeptRows]:
    """Rows that no model has learned, in the form that `compare` takes."""
    schema = Schema()
    rows = len(positive)
    encoder = FrameEncoder(schema, frame)
    schema.add(encoder.kinds)
    values = encoder.encode(slice(0, rows), admit=np.ones(rows, bool))
    kept = KeptRows.consecutive(rows, values, positive, np.zeros(rows))
    return schema, kept if weights is None else replace(kept, weights=weights)


class _Pair:
    """Its rows are numbered from 0, and those from `onset` on are the second period's."""

    def __init__(self, schema: Schema, kept: KeptRows, first: Bools, second: Bools, *, has_dates: bool) -> None:
        places = np.concatenate([np.flatnonzero(first), np.flatnonzero(second)])
        self.kept, self.onset, self.translator = kept.at(places), int(first.sum()), Translator(schema)
        self.sides = slice(self.onset), slice(self.onset, None)
        self.everyone = Findings((Step(true, Dated(0.0, self.onset, self.onset, self.onset), rises=True),))
        values = self.kept.values
        kinds = _kinds(schema, self.kept.values)
        apart = self._histograms(Bins.fitted(values, kinds, Bins())).min(axis=0).sum(axis=1) < LEAST_OVERLAP
        self.set_aside = tuple(sorted(one.name for one, aside in zip(schema.attributes, apart, strict=True) if aside))
        kinds[apart] = SET_ASIDE
        bins = Bins.fitted(values, kinds, Bins())
        (thinning, offsets) = thinning_of(kept)
        share = (self.kept.weights @ self.kept.labels + 1) / (self.kept.weights.sum() + 2)
        self.kinds, self.settled = kinds, Settled(prior=math.log(share / (1 - share)))
        self.rows = Rows(
            numbers=np.arange(len(places)),
            positive=self.kept.labels == 1,
            weights=self.kept.weights,
            counts=self.kept.counts,
            log_odds=np.full(len(places), self.settled.prior),
            offsets=offsets[places],
            thinning=thinning[places],
            blocks=blocks_of(replace(self.kept, numbers=np.arange(len(places))), has_dates=has_dates).split(self.onset),
            bins=bins,
            codes=bins.encode(values),
            matches=cache(lambda expr: schema.matches(expr, values)),
            express=lambda tests: self.translator.expression(bins.conditions(tests)),
        )
        self._fit(self.everyone, ROUNDS)

    def moved_slices(self) -> Findings:
        found = self.everyone
        while len(found.slices) < MAX_SLICES and (one := moved_slice(self.rows, found)):
            found = found.adding(one)
            self._fit(found, 1)
        return found

    def has_moved(self, where: Boolean) -> bool:
        """A slice may differ from the rest only because the rest moved. Its plain rate must bear the move out."""
        rates, residuals, variances, _ = self.rows.levels(where, [0, self.onset, self.rows.stop])
        effect = residuals[1] - residuals[0]
        plain = rates[1] - rates[0]
        return bool(abs(effect) > OWN_ERRORS * math.sqrt(variances.sum()) and effect * plain > 0)

    def counted(self, where: Boolean) -> Slice:
        first, second = (self.kept.at(side).tally(self.rows.matches(where)[side]) for side in self.sides)
        return Slice(where, (first, second))

    def parts(self, *, has_dates: bool) -> tuple[Part, ...]:
        def part(own: Slice, *, is_rest: bool) -> Part:
            inside = self.rows.matches(own.where)
            course = (rates_over_time(self.kept.at(side), inside[side], has_dates=has_dates) for side in self.sides)
            return Part(own.where, own.counts, is_rest, tuple(course))

        wheres = [plainly(self.rows, tests) for tests in parts_of(self.rows, self.onset)]
        everyone = self.counted(true).counts
        named = [part(self.counted(where), is_rest=False) for where in wheres]
        named.sort(key=lambda one: -abs(one.from_share + one.from_rate))
        terms = tuple(term for where in wheres for term in to_form(where).terms)
        # It takes what the others leave, so that the parts add up though their counts are rounded.
        first, second = (_without(whole, [one.counts[side] for one in named]) for side, whole in enumerate(everyone))
        rest = Slice(to_expr(Form(terms, True)) if terms else true, (first, second))
        return *named, part(rest, is_rest=True)

    def from_inputs(self, found: Findings) -> float:
        """The move of the rate if all rows had had the first period's factors, averaged with that for the second's."""
        rows = self.rows
        fitted = found.groupings(self.rows)
        centred = rows.log_odds - rows.mean_log_odds
        log_odds = np.tile(rows.log_odds, (2, 1))
        for groups, factors in zip(fitted, rows.fit(fitted).factors, strict=True):
            log_odds[:, groups.rows] += factors[:, :1] + factors[:, 1:] * centred[groups.rows]
        chances = chances_of(log_odds).mean(axis=0)
        before, after = (np.average(chances[side], weights=rows.weights[side]) for side in self.sides)
        return float(after - before)

    def standard_error(self, found: Findings) -> float:
        """Of the move for like rows. Shocks that rows share widen it, and so do periods whose inputs differ."""
        rows = self.rows
        fit = rows.fit(found.groupings(rows))
        shared = shocks_of(fit.sums(true)).excess - 1
        chances = chances_of(fit.log_odds - rows.offsets)
        variances = (rows.weights / rows.counts + shared) * rows.weights * (rows.positive - chances) ** 2
        # One more row of doubt, or a handful of like labels would leave none.
        first, second = ((variances[side].sum() + 1) / rows.weights[side].sum() ** 2 for side in self.sides)
        # Rows are compared only within a bin, so the attribute whose bins are shared least sets the doubt.
        before, after = self._histograms(rows.bins)
        precisions = (before * after / (first * after + second * before + 1e-300)).sum(axis=1)
        return float(precisions.clip(LEAST_OVERLAP / (first + second)).min(initial=1 / (first + second)) ** -0.5)

    def moved_inputs(self, from_inputs: float) -> tuple[Slice, ...]:
        """The conditions that best tell the periods apart, by what their move alone would do to the rate."""
        rows = self.rows
        is_second = self.rows.numbers >= self.onset
        share = rows.share(is_second)
        residuals = Residuals.timeless(rows.counts * (is_second - share), rows.counts * (share * (1 - share)))
        parts = {}
        for gain, test in narrowings(rows.bins, rows.codes, residuals, rows.everyone, len(self.kinds)):
            if gain > cost_of(rows.bins, (test,)):
                one = self.counted(rows.express((test,)))
                if one.shares[1] < one.shares[0]:
                    one = self.counted(rows.express((rows.bins.opposite(test),)))
                moved = one.shares[1] - one.shares[0]
                pairs = zip(one.rates, one.rates_elsewhere, strict=True)
                gaps = [own - other for own, other in pairs if own is not None and other is not None]
                parts[one] = moved * sum(gaps) / max(len(gaps), 1) / from_inputs
        named = sorted((one for one in parts if parts[one] > NAMED_SHARE), key=lambda one: -parts[one])
        return tuple(named[:MAX_INPUTS])

    def _fit(self, found: Findings, rounds: int) -> None:
        """The periods' factors are held fixed, so that the odds learn only from differences within a period."""
        rows = self.rows
        values = self.kept.values
        for seed in range(rounds if (self.kinds != SET_ASIDE).any() else 0):
            offsets = rows.fit(found.groupings(rows, sloped=False)).log_odds - rows.log_odds
            self.settled.refit(self.kept, offsets, self.kinds, self.translator, seed)
            rows.log_odds = self.settled.log_odds(values, self.translator)

    def _histograms(self, bins: Bins) -> Floats:
        """Shares of the rows, by period, attribute and bin."""
        codes = bins.encode(self.kept.values)
        shares = []
        for side in self.sides:
            weights = self.kept.weights[side]
            shares.append([np.bincount(own[side], weights / weights.sum(), MAX_BINS) for own in codes])
        return np.reshape(shares, (2, len(codes), MAX_BINS))


def _without(whole: Counts, parts: list[Counts]) -> Counts:
    positives = whole.positives - sum(part.confirming_positive for part in parts)
    rows = whole.total - sum(part.matched for part in parts)
    return from_totals(positives, rows, whole.positives, whole.total)


def _kinds(schema: Schema, values: Floats) -> Ints:
    """A number that moves one way within these rows tells the time, whatever it does in the latest."""
    sample = values[:: max(len(values) // CLOCK_SAMPLE, 1)]
    rises = (sample[1:] > sample[:-1]).sum(axis=0)
    falls = (sample[1:] < sample[:-1]).sum(axis=0)
    # It may jump back once, where the periods meet.
    is_clock = np.maximum(rises, falls) >= np.maximum(CLOCK_MOVES, CLOCK_SHARE * (rises + falls - 1))
    kinds = [
        NOMINAL if one.is_nominal else NUMERIC if one.kind == "numeric" else SET_ASIDE for one in schema.attributes
    ]
    return np.array([SET_ASIDE if clock else kind for kind, clock in zip(kinds, is_clock, strict=True)], np.int64)
