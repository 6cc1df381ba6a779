"""Moving a rule's threshold to where the rows put it, at the roundest value that does about as well."""

from __future__ import annotations

import math

import numpy as np

from stagger_sym._compiler import step
from stagger_sym._data.arrays import Floats
from stagger_sym._data.cuts import roundest
from stagger_sym._search.conditions import AT_MOST, WORD, lowest_bit
from stagger_sym._search.score import score
from stagger_sym._search.sorting import sort
from stagger_sym._search.table import Bits, LiteralTable, append
from stagger_sym._search.terms import Goal, Rest, count

# A rounder threshold may score this many nats less than the best one.
ROUNDING_SLACK = 1.5

_roundest = step(roundest)


@step
def sharpened(table: LiteralTable, goal: Goal, rest: Rest, decided: Bits, literal: int, cost: float, size: int) -> int:
    """The literal with a better threshold, or itself. `decided` are the rows whose verdict rests on it alone."""
    condition = table.conditions[literal]
    if table.totals[0].literals == len(table.sides):
        return literal
    values, is_target = _ordered(table.values[condition.column], decided, goal.target)
    hits = rest.hits
    matched = rest.matched
    targets = 0
    for at in range(len(values)):
        targets += int(is_target[at])
    if condition.negated:  # it holds for missing values too
        all_hits, all_matched = count(decided, goal.target)
        hits = hits + all_hits - targets
        matched = matched + all_matched - len(values)
    takes_low = (condition.relation == AT_MOST) != condition.negated
    scores = np.full(len(values), -math.inf)
    low_hits = 0
    best = 0
    for at in range(len(values) - 1):
        low_hits += int(is_target[at])
        if values[at] < values[at + 1]:
            taken_hits, taken = (low_hits, at + 1) if takes_low else (targets - low_hits, len(values) - at - 1)
            scores[at] = score(hits + taken_hits, matched + taken, goal.targets, goal.rows, cost, size)
            best = at if scores[at] > scores[best] else best
    if len(values) < 2 or scores[best] == -math.inf:
        return literal
    low = _edge(scores, best, -1)
    high = _edge(scores, best, 1)
    threshold = _roundest(values[low], values[high + 1])
    if threshold == condition.value:
        return literal
    return append(table, condition.column, condition.relation, threshold, condition.negated)


@step
def _ordered(values: Floats, rows: Bits, target: Bits) -> tuple[Floats, Floats]:
    """The finite values of these rows, rising, and 1 for each that is a target."""
    kept = np.empty(len(values))
    is_target = np.empty(len(values))
    size = 0
    for at in range(len(rows)):
        word = rows[at]
        while word:
            place = lowest_bit(word)
            kept[size] = values[at * WORD + place]
            is_target[size] = (target[at] >> place) & 1
            size = size + math.isfinite(kept[size])
            word = word & (word - 1)
    return sort(kept[:size], is_target[:size])


@step
def _edge(scores: Floats, best: int, direction: int) -> int:
    """The furthest gap from the best, in this direction, up to which every gap does about as well."""
    edge = best
    at = best + direction
    while 0 <= at < len(scores) and not -math.inf < scores[at] < scores[best] - ROUNDING_SLACK:
        edge = at if scores[at] > -math.inf else edge
        at += direction
    return edge
