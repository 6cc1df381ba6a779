"""Hill climbing on whole rules: specialize or generalize a term, drop one, or OR in another."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from stagger_sym._compiler import kernel, light, step, variable
from stagger_sym._data.arrays import Bools, Floats, Ints
from stagger_sym._search.conditions import ABOVE, AT_MOST, CONDITION, Conditions
from stagger_sym._search.score import table_evidence
from stagger_sym._search.table import Table, build_table, index_of, pack
from stagger_sym._search.terms import (
    MAX_TERM_LENGTH,
    NONE,
    Goal,
    Rest,
    blank_terms,
    copy_term,
    count,
    grow,
    length,
    narrow,
    rest_of,
    score_with,
)
from stagger_sym._search.thresholds import sharpened

MAX_TERMS = 20
MAX_ROUNDS = 30
# Room in the table for sharpened thresholds.
SHARPENED = 96
# A move must gain this many nats, so that rounding errors make no moves.
LEAST_GAIN = 1e-6
BEAM = 6
# A bold search first climbs with cheaper literals, to reach rules whose terms pay only together, as a multiplexer's
# do. Its beam starts wide enough to try this many pairs of literals, for concepts like exclusive or.
BOLD_COST, BOLD_PAIRS = 0.6, 10_000


class Found(NamedTuple):
    conditions: Conditions
    score: float
    cost: float
    seed_score: float
    seed_cost: float


@kernel
def search(
    ring: Floats,
    start: int,
    target: Bools,
    kinds: Ints,
    seed: Conditions,
    stock: Conditions,
    familiar: Conditions,
    max_size: int,
    bold: bool,
) -> Found:
    """The best disjunction that can be reached from `seed`, for the `target` rows among those from `start` on.

    The terms in `stock` are tried before any is grown. The literals in `familiar` cost less, as a rule that has
    changed in part is described by saying which of the old literals it keeps.
    """
    table = build_table(ring, start, start + len(target), kinds, len(seed) + len(stock) + len(familiar) + SHARPENED)
    for at in range(len(familiar)):
        literal = index_of(table, familiar[at])
        table.costs[literal] = min(table.costs[literal], math.log(len(familiar)) + 0.7)
    bits, everything = pack(target), pack(np.ones(len(target), dtype=np.bool_))
    goal = Goal(bits, everything, count(everything, bits)[0], len(target), max_size)
    terms, stock_terms = _to_terms(table, seed, MAX_TERMS), _to_terms(table, stock, len(stock))
    blank = blank_terms(1)[0]
    first = rest_of(table, goal, terms, len(terms))
    seed_score, literals = score_with(table, goal, first, blank), max(table.used[0], 1)
    if bold:
        _scale_costs(table, BOLD_COST)
        _climb(table, goal, terms, stock_terms, min(max(BEAM, BOLD_PAIRS // literals), literals))
        _scale_costs(table, 1 / BOLD_COST)
    _climb(table, goal, terms, stock_terms, min(BEAM, literals))
    last = rest_of(table, goal, terms, len(terms))
    conditions = _to_conditions(table, terms, last.size)
    return Found(conditions, score_with(table, goal, last, blank), last.cost, seed_score, first.cost)


@light
def _scale_costs(table: Table, factor: float) -> None:
    for costs in table.costs, table.choices:
        for at in range(len(costs)):
            costs[at] *= factor


@step
def _climb(table: Table, goal: Goal, terms: Ints, stock: Ints, width: int) -> None:
    _revise_all(table, goal, terms, np.bool_(False))
    for _ in range(MAX_ROUNDS):
        if not _add_term(table, goal, terms, stock, width) and not _revise_all(table, goal, terms, np.bool_(True)):
            break
        _revise_all(table, goal, terms, np.bool_(False))


@step
def _add_term(table: Table, goal: Goal, terms: Ints, stock: Ints, width: int) -> bool:
    slot = 0
    while slot < len(terms) and terms[slot, 0] != NONE:
        slot += 1
    if slot == len(terms):
        return False
    rest, blank = rest_of(table, goal, terms, slot), blank_terms(1)[0]
    best_score = score_with(table, goal, rest, blank) + LEAST_GAIN
    for at in range(len(stock)):
        with_stock = score_with(table, goal, rest, stock[at])
        if with_stock > best_score:
            best_score = with_stock
            copy_term(stock[at], terms[slot])
    grow(table, goal, rest, blank, min(width, BEAM), terms[slot], best_score)
    if terms[slot, 0] == NONE and width > BEAM:
        grow(table, goal, rest, blank, width, terms[slot], best_score)
    return bool(terms[slot, 0] != NONE)


@step
def _revise_all(table: Table, goal: Goal, terms: Ints, regrow: np.bool_) -> bool:
    improved = False
    for slot in range(len(terms)):
        if terms[slot, 0] != NONE:
            rest = rest_of(table, goal, terms, slot)
            before = score_with(table, goal, rest, terms[slot])
            if regrow:
                grow(table, goal, rest, blank_terms(1)[0], variable(BEAM // 2), terms[slot], before + LEAST_GAIN)
            else:
                _revise(table, goal, rest, terms[slot], before)
            _sharpen(table, goal, rest, terms[slot])
            improved |= score_with(table, goal, rest, terms[slot]) > before + LEAST_GAIN
    return improved


@step
def _revise(table: Table, goal: Goal, rest: Rest, term: Ints, best_score: float) -> None:
    """Drop the term, or drop, replace or add a literal: whichever scores best."""
    original, stem = term.copy(), term.copy()
    for dropped in range(length(original) + 1):
        _without(original, dropped, stem)
        shorter = score_with(table, goal, rest, stem)
        if shorter > best_score:
            best_score = shorter
            copy_term(stem, term)
        best_score = grow(table, goal, rest, stem, variable(1), term, best_score + LEAST_GAIN)
    blank = blank_terms(1)[0]
    if score_with(table, goal, rest, blank) > best_score:
        copy_term(blank, term)


@step
def _sharpen(table: Table, goal: Goal, rest: Rest, term: Ints) -> None:
    for at in range(length(term)):
        if table.conditions[term[at]].relation not in (AT_MOST, ABOVE):
            continue
        stem, decided = term.copy(), rest.uncovered.copy()
        _without(term, at, stem)
        cost = rest.cost + narrow(table, stem, rest.uncovered, decided) + table.costs[term[at]]
        before, original = score_with(table, goal, rest, term), term[at]
        term[at] = sharpened(table, goal, rest, decided, original, cost, rest.size + length(term))
        if term[at] != original and score_with(table, goal, rest, term) < before:
            term[at] = original


@light
def _without(term: Ints, dropped: int, into: Ints) -> None:
    for at in range(MAX_TERM_LENGTH):
        source = at + (at >= dropped)
        into[at] = term[source] if source < MAX_TERM_LENGTH else NONE


@step
def _to_terms(table: Table, conditions: Conditions, room: int) -> Ints:
    terms, slot, at = blank_terms(room), 0, 0
    for index in range(len(conditions)):
        if slot < room and at < MAX_TERM_LENGTH:
            terms[slot, at] = index_of(table, conditions[index])
        slot, at = (slot + 1, 0) if conditions[index].ends_term else (slot, at + 1)
    return terms


@step
def _to_conditions(table: Table, terms: Ints, size: int) -> Conditions:
    conditions, filled = np.zeros(size, CONDITION), 0
    for slot in range(len(terms)):
        for at in range(length(terms[slot])):
            conditions[filled] = table.conditions[terms[slot, at]]
            conditions[filled].ends_term = at == length(terms[slot]) - 1
            filled += 1
    return conditions


@kernel
def strongest_literals(ring: Floats, start: int, positive: Bools, kinds: Ints) -> tuple[Conditions, Floats]:
    """Every literal on offer, with the evidence of its Table 1."""
    table = build_table(ring, start, start + len(positive), kinds, variable(0))
    target, everything = pack(positive), pack(np.ones(len(positive), dtype=np.bool_))
    strengths, term, rows = np.empty(table.used[0]), blank_terms(1)[0], everything.copy()
    for literal in range(len(strengths)):
        term[0] = literal
        narrow(table, term, everything, rows)
        hits, matched = count(rows, target)
        strengths[literal] = table_evidence(hits, matched, count(everything, target)[0], len(positive))
    return table.conditions[: len(strengths)], strengths
