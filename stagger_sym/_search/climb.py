"""The forward search: AND a literal to a term, or OR a term to the rule, for as long as that scores better.

A term keeps its literals in the order in which they were added, so a rule spells out the moves that made it.
The first `fixed[slot]` literals of a term are established, and only backtracking can take them out.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from stagger_sym._compiler import kernel, light_step, step
from stagger_sym._data.arrays import Bools, Floats, Ints
from stagger_sym._search.conditions import ABOVE, AT_MOST, CONDITION, WORD, Conditions, first_bits
from stagger_sym._search.score import score, table_evidence
from stagger_sym._search.table import LiteralTable, build_table, index_of, is_offered
from stagger_sym._search.terms import (
    MAX_TERM_LENGTH,
    NONE,
    Goal,
    Rest,
    blank_terms,
    copy_term,
    cost_of_first,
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
SHARPENED = 224
# A move must gain this many nats, so that rounding errors make no moves.
LEAST_GAIN = 1e-6
BEAM = 6
# A bold search first climbs with cheaper literals, to reach rules whose terms pay only together, as a multiplexer's
# do. Its beam starts wide enough to try this many pairs of literals, for concepts like exclusive or.
BOLD_COST = 0.6
BOLD_PAIRS = 10_000


class Found(NamedTuple):
    conditions: Conditions
    score: float
    cost: float
    fixed_cost: float  # that of the established literals, which were paid for when they were found


class Stock(NamedTuple):
    """What is tried before a term is grown from nothing."""

    terms: Ints  # as they are
    stems: Ints  # with more literals


@kernel
def lay_out(
    columns: Floats, start: int, positive: Bools, kinds: Ints, known: Conditions, familiar: Conditions, max_size: int
) -> tuple[LiteralTable, Ints, tuple[Goal, Goal]]:
    """The table for searches on these rows; the `known` terms as indices into it; and the goal of each polarity.

    The literals in `familiar` cost less, as a rule that has changed in part is described by saying which of the old
    literals it keeps.
    """
    table = build_table(columns, start, positive, kinds, len(known) + len(familiar) + SHARPENED)
    for at in range(len(familiar)):
        literal = index_of(table, familiar[at])
        table.costs[literal] = min(table.costs[literal], math.log(len(familiar)) + 0.7)
    terms = blank_terms(len(known))
    slot = 0
    at = 0
    for index in range(len(known)):
        if at < MAX_TERM_LENGTH:
            terms[slot, at] = index_of(table, known[index])
        slot, at = (slot + 1, 0) if known[index].ends_term else (slot, at + 1)
    rows = len(positive)
    positives = 0
    for row in range(rows):
        positives += int(positive[row])
    goals = (
        Goal(_span(0, positives, rows), _span(0, rows, rows), positives, rows, max_size),
        Goal(_span(positives, rows, rows), _span(0, rows, rows), rows - positives, rows, max_size),
    )
    return table, terms[:slot], goals


@step
def _span(start: int, stop: int, rows: int) -> Ints:
    """A column of bits in which these are set."""
    bits = np.empty((rows + WORD - 1) // WORD, np.int64)
    for word in range(len(bits)):
        bits[word] = first_bits(stop - word * WORD) & ~first_bits(start - word * WORD)
    return bits


@kernel
def climb(table: LiteralTable, goal: Goal, terms: Ints, fixed: Ints, stock: Stock, bold: bool) -> None:
    """Make `terms` the best disjunction that can be reached from them."""
    literals = max(table.totals[0].literals, 1)
    if bold:
        _scale_costs(table, BOLD_COST)
        _climb(table, goal, terms, fixed, stock, min(max(BEAM, BOLD_PAIRS // literals), literals))
        _scale_costs(table, 1 / BOLD_COST)
    _climb(table, goal, terms, fixed, stock, min(BEAM, literals))


@kernel
def read_out(table: LiteralTable, goal: Goal, terms: Ints, fixed: Ints) -> Found:
    whole = rest_of(table, goal, terms, len(terms))
    conditions = np.zeros(whole.size, CONDITION)
    filled = 0
    fixed_cost = 0.0
    for slot in range(len(terms)):
        fixed_cost += cost_of_first(table, terms[slot], fixed[slot])
        for at in range(length(terms[slot])):
            conditions[filled] = table.conditions[terms[slot, at]]
            conditions[filled].ends_term = at == length(terms[slot]) - 1
            filled += 1
    whole_score = score(whole.hits, whole.matched, goal.targets, goal.rows, whole.cost, whole.size)
    return Found(conditions, whole_score, whole.cost, fixed_cost)


@kernel
def scores_in_place(table: LiteralTable, goal: Goal, terms: Ints, slot: int, options: Ints, sharpen: bool) -> Floats:
    """The rule's score with each of the options in this slot. The last may first have its thresholds sharpened."""
    rest = rest_of(table, goal, terms, slot)
    scores = np.empty(len(options))
    if sharpen:
        _sharpen(table, goal, rest, options[-1], 0)
    for at in range(len(options)):
        scores[at] = score_with(table, goal, rest, options[at])
    return scores


@kernel
def promises(table: LiteralTable, goal: Goal, terms: Ints, options: Ints) -> Floats:
    """How much each option says about the rows that the rule leaves: nothing, if it points away from the targets."""
    rest = rest_of(table, goal, terms, len(terms))
    found = np.full(len(options), -math.inf)
    targets = goal.targets - rest.hits
    rows = goal.rows - rest.matched
    for at in range(len(options)):
        narrow(table, options[at], rest.uncovered, table.scratch_rows)
        hits, matched = count(table.scratch_rows, goal.target)
        if hits * rows > matched * targets:
            found[at] = table_evidence(hits, matched, targets, rows)
    return found


@light_step
def _scale_costs(table: LiteralTable, factor: float) -> None:
    for costs in table.costs, table.choices:
        for at in range(len(costs)):
            costs[at] *= factor


@step
def _climb(table: LiteralTable, goal: Goal, terms: Ints, fixed: Ints, stock: Stock, width: int) -> None:
    totals = table.totals[0]
    totals.least_cost = math.inf
    for literal in range(2 * totals.columns):
        if is_offered(table, literal):
            totals.least_cost = min(totals.least_cost, table.costs[literal])
    _revise_all(table, goal, terms, fixed, False)
    for _ in range(MAX_ROUNDS):
        added = _add_term(table, goal, terms, stock, width)
        if not added and not _revise_all(table, goal, terms, fixed, True):
            break
        _revise_all(table, goal, terms, fixed, False)


@step
def _add_term(table: LiteralTable, goal: Goal, terms: Ints, stock: Stock, width: int) -> bool:
    slot = 0
    while slot < len(terms) and terms[slot, 0] != NONE:
        slot += 1
    if slot == len(terms):
        return False
    rest = rest_of(table, goal, terms, slot)
    blank = blank_terms(1)[0]
    best_score = score_with(table, goal, rest, blank) + LEAST_GAIN
    for at in range(len(stock.terms)):
        with_stock = score_with(table, goal, rest, stock.terms[at])
        if with_stock > best_score:
            best_score = with_stock
            copy_term(stock.terms[at], terms[slot])
    for at in range(len(stock.stems)):
        best_score = grow(table, goal, rest, stock.stems[at], 1, terms[slot], best_score + LEAST_GAIN)
    best_score += LEAST_GAIN
    grow(table, goal, rest, blank, min(width, BEAM), terms[slot], best_score)
    if terms[slot, 0] == NONE and width > BEAM:
        grow(table, goal, rest, blank, width, terms[slot], best_score)
    return bool(terms[slot, 0] != NONE)


@step
def _revise_all(table: LiteralTable, goal: Goal, terms: Ints, fixed: Ints, regrow: bool) -> bool:
    improved = False
    for slot in range(len(terms)):
        if terms[slot, 0] != NONE and not (regrow and fixed[slot]):
            rest = rest_of(table, goal, terms, slot)
            before = score_with(table, goal, rest, terms[slot])
            if regrow:
                grow(table, goal, rest, blank_terms(1)[0], BEAM // 2, terms[slot], before + LEAST_GAIN)
            else:
                _revise(table, goal, rest, terms[slot], fixed[slot], before)
            _sharpen(table, goal, rest, terms[slot], fixed[slot])
            improved |= score_with(table, goal, rest, terms[slot]) > before + LEAST_GAIN
    return improved


@step
def _revise(table: LiteralTable, goal: Goal, rest: Rest, term: Ints, fixed: int, best_score: float) -> None:
    """Add a literal, or take back or replace what is not fixed: whichever scores best."""
    original = term.copy()
    stem = term.copy()
    for dropped in range(fixed, length(original) + 1):
        _without(original, dropped, stem)
        shorter = score_with(table, goal, rest, stem)
        if shorter > best_score:
            best_score = shorter
            copy_term(stem, term)
        best_score = grow(table, goal, rest, stem, 1, term, best_score + LEAST_GAIN)
    blank = blank_terms(1)[0]
    if not fixed and score_with(table, goal, rest, blank) > best_score:
        copy_term(blank, term)


@step
def _sharpen(table: LiteralTable, goal: Goal, rest: Rest, term: Ints, fixed: int) -> None:
    for at in range(fixed, length(term)):
        if table.conditions[term[at]].relation not in (AT_MOST, ABOVE):
            continue
        stem = term.copy()
        decided = rest.uncovered.copy()
        _without(term, at, stem)
        cost = rest.cost + narrow(table, stem, rest.uncovered, decided) + table.costs[term[at]]
        before = score_with(table, goal, rest, term)
        original = term[at]
        term[at] = sharpened(table, goal, rest, decided, original, cost, rest.size + length(term))
        if term[at] != original and score_with(table, goal, rest, term) < before:
            term[at] = original


@light_step
def _without(term: Ints, dropped: int, into: Ints) -> None:
    for at in range(MAX_TERM_LENGTH):
        source = at + (at >= dropped)
        into[at] = term[source] if source < MAX_TERM_LENGTH else NONE


def strongest_literals(columns: Floats, start: int, positive: Bools, kinds: Ints) -> tuple[Conditions, Floats]:
    """Every literal on offer, with the evidence of its Table 1."""
    nothing = np.zeros(0, CONDITION)
    table, _, (goal, _) = lay_out(columns, start, positive, kinds, nothing, nothing, 1)
    literals, strengths = _strengths(table, goal)
    return table.conditions[literals], strengths


@kernel
def _strengths(table: LiteralTable, goal: Goal) -> tuple[Ints, Floats]:
    literals = np.empty(table.totals[0].literals, np.int64)
    strengths = np.empty(table.totals[0].literals)
    term = blank_terms(1)[0]
    found = 0
    for literal in range(2 * table.totals[0].columns):
        if is_offered(table, literal):
            term[0] = literal
            narrow(table, term, goal.everything, table.scratch_rows)
            hits, matched = count(table.scratch_rows, goal.target)
            literals[found], strengths[found] = literal, table_evidence(hits, matched, goal.targets, goal.rows)
            found += 1
    return literals, strengths
