"""Segments: the few groups of kept rows whose rate differs most from the rest.

They are searched for on two thirds of the rows, each among the rows that the earlier ones left. One is told only if
the other third bears it out.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from stagger_sym._changes.evidence import error_of_sum
from stagger_sym._data.arrays import Bools, Ints, dot
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.schema import Schema
from stagger_sym._results.concept import Concept, Segment
from stagger_sym._search.bins import Bins, holding
from stagger_sym._search.growing import Grower, Score
from stagger_sym._search.table import kind_of
from stagger_sym._search.translation import Translator

MAX_SEGMENTS = 5
MAX_SEARCHES = 8
MAX_CONDITIONS = 3
STEMS = 3
# The share of the rows that is kept from the search.
CHECKED_SHARE = 1 / 3
# Each condition must raise a segment's gain by this factor, besides paying for its name. A further value of a set
# counts as this share of one.
WORTH_OF_CONDITION = 1.08
VALUE_LENGTH = 0.03
# People look for the rarer label, so a group that has more of it counts this many times as much.
INTEREST_IN_RARER = 2.0
# A segment must gain this share of what the first did, and its odds must be this many times the rest's, or as few.
LEAST_SHARE_OF_FIRST = 0.02
LEAST_ODDS_RATIO = 1.25
# Two groups are near copies if this share of the rows in either are in both.
NEAR_COPY = 0.5
# Standard errors: of a 95% interval, and by which the rows kept from the search must bear a segment out.
INTERVAL_ERRORS = 1.96
CHECK_ERRORS = 2.3
# Rows that are near in time may share a shock, which is measured on this many stretches of them.
# A segment's difference must be spread over about this many of those, or one burst would make a segment.
STRETCHES = 24
FEWEST_STRETCHES = 4


class _Rate(NamedTuple):
    value: float
    rows: float  # how many independent ones would tell it as surely


def segments_of(kept: KeptRows, schema: Schema) -> tuple[Segment, ...]:
    # Multiples of the golden ratio spread evenly, and keep in step with no cycle of the stream.
    is_checked = kept.numbers[kept.line_starts] * (math.sqrt(5) - 1) / 2 % 1 < CHECKED_SHARE
    left = np.flatnonzero(~is_checked)
    positive = kept.labels == 1
    if not 0 < np.count_nonzero(positive[left]) < len(left):
        return ()
    kinds = list(map(kind_of, schema.attributes))
    bins = Bins.fitted(kept.values[left], np.array(kinds), Bins(), positive[left])
    squares = (kept.labels - np.average(kept.labels, weights=kept.weights)) ** 2
    weights = (
        kept.weights * dot(kept.weights, squares) / dot(kept.weights * kept.strides, squares)
    )  # thinned rows count for less
    grower = Grower(bins, bins.encode(kept.values), weights * positive, weights, VALUE_LENGTH)
    grower.focus(left, _score(grower, left))
    segments: list[Segment] = []
    taken = list[Bools]()
    least = 0.0
    for _ in range(MAX_SEARCHES):
        score = _score(grower, left)
        grown = grower.grown(left, score, MAX_CONDITIONS, STEMS)
        best = grower.polished(left, grown[0].tests, score, MAX_CONDITIONS) if grown else None
        if best is None or best.score <= least or len(segments) == MAX_SEGMENTS:
            break
        inside = holding(grower.codes, best.tests)
        least = least or LEAST_SHARE_OF_FIRST * best.score
        searched = left[inside[left]]
        is_higher = positive[searched] @ weights[searched] / weights[searched].sum() > _mean(grower, left)
        if _stands_out(kept, inside, is_checked, is_higher) and not any(_is_near_copy(inside, one) for one in taken):
            rule = Concept(Translator(schema).expression(bins.conditions(best.tests)), kept.tally(inside))
            # The search flatters a segment, so its interval is as wide as the rows kept from it would give.
            interval = _interval(rule.precision, _rate(kept, inside).rows * CHECKED_SHARE)
            share = rule.counts.matched / rule.counts.total
            segments.append(Segment(rule.expr, share, rule.precision, interval, rule.rate_elsewhere))
            taken.append(inside)
        left = left[~inside[left]]
    return tuple(segments)


def _mean(grower: Grower, rows: Ints) -> float:
    return float(grower.hits[rows].sum() / grower.weights[rows].sum())


def _score(grower: Grower, rows: Ints) -> Score:
    """The nats that a group gains by having a rate of its own, less charges."""
    usual = min(max(_mean(grower, rows), 1e-9), 1 - 1e-9)

    def score(hits: Any, weight: Any, length: Any, cost: Any) -> Any:
        rate = np.clip(hits / weight, 1e-9, 1 - 1e-9)
        gain = weight * (rate * np.log(rate / usual) + (1 - rate) * np.log((1 - rate) / (1 - usual)))
        interest = np.where((rate > usual) == (usual < 0.5), INTEREST_IN_RARER, 1.0)
        return interest * (gain / WORTH_OF_CONDITION ** (length - 1) - cost)

    return score


def _stands_out(kept: KeptRows, inside: Bools, is_checked: Bools, is_higher: bool) -> bool:
    """Whether the group differs from all other rows the way that it did in the search: by enough, and not by chance."""
    if not (inside & is_checked).any() or not (~inside & is_checked).any():
        return False
    sides = (inside, ~inside) if is_higher else (~inside, inside)
    high, low = (_rate(kept, side).value for side in sides)
    if high * (1 - low) <= LEAST_ODDS_RATIO * low * (1 - high):
        return False
    residuals = kept.weights * (kept.labels - np.average(kept.labels, weights=kept.weights))
    by_stretch = np.bincount(kept.stretches(STRETCHES), residuals * inside)
    if by_stretch.sum() ** 2 < FEWEST_STRETCHES * by_stretch @ by_stretch:
        return False
    checked = [_rate(kept, side & is_checked) for side in sides]
    pooled = sum(one.value * one.rows for one in checked) / sum(one.rows for one in checked)
    variance = pooled * (1 - pooled) * sum(1 / one.rows for one in checked)
    return checked[0].value - checked[1].value > CHECK_ERRORS * math.sqrt(variance)


def _is_near_copy(inside: Bools, other: Bools) -> bool:
    """The rest of a group says the same as the group."""
    return any(
        np.count_nonzero(inside & side) > NEAR_COPY * np.count_nonzero(inside | side) for side in (other, ~other)
    )


def _rate(kept: KeptRows, inside: Bools) -> _Rate:
    """Thinning, and shocks that rows share, make them count for fewer."""
    places = np.flatnonzero(inside)
    weights = kept.weights[places]
    labels = kept.labels[places]
    total = float(weights.sum())
    rate = float(weights @ labels) / total
    if not 0 < weights @ labels < total:
        return _Rate(rate, total**2 / float(weights @ kept.strides[places]))
    error = error_of_sum(labels - rate, weights, kept.counts[places], kept.stretches(STRETCHES)[places])
    return _Rate(rate, rate * (1 - rate) * (total / error) ** 2)


def _interval(rate: float, rows: float) -> tuple[float, float]:
    """Wilson's."""
    imagined = INTERVAL_ERRORS**2
    middle = (rate * rows + imagined / 2) / (rows + imagined)
    reach = INTERVAL_ERRORS * math.sqrt(rate * (1 - rate) * rows + imagined / 4) / (rows + imagined)
    return min(max(middle - reach, 0.0), rate), max(min(middle + reach, 1.0), rate)
