"""Growing one conjunction to go with the rest of a rule."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from stagger_sym._compiler import light_step, popcount, step, unsigned
from stagger_sym._data.arrays import Floats, Ints
from stagger_sym._search.score import constant_evidence, score, table_evidence
from stagger_sym._search.table import Bits, LiteralTable, padded, word_of

MAX_TERM_LENGTH = 8
# Past its first literal, a beam is at most this wide.
NARROW_BEAM = 6
# A first literal that points away from the targets may still begin a good term, but ranks this many nats lower.
WRONG_WAY_COST = 5.0
# The table's scratch counts, by column: its targets, its other rows, and which of its sides are nominated.
_HITS, _MISSES, _SIDES = range(3)
# A term's literals could be named in any order, so each after the first costs less. The full saving would overfit.
_ANY_ORDER = 0.7 * np.log(np.arange(1, MAX_TERM_LENGTH + 1))
# A term is a row of indices into the table, padded with this.
NONE = -1


class Goal(NamedTuple):
    """What the terms are to cover: the positive rows or, for a rule with NOT around it, the negative ones."""

    target: Bits
    everything: Bits
    targets: int
    rows: int
    max_size: int


class Rest(NamedTuple):
    """The other terms of the rule."""

    uncovered: Bits
    hits: int
    matched: int
    cost: float
    size: int


@light_step
def length(term: Ints) -> int:
    count = 0
    while count < MAX_TERM_LENGTH and term[count] != NONE:
        count += 1
    return count


@light_step
def copy_term(source: Ints, destination: Ints) -> None:
    for at in range(MAX_TERM_LENGTH):
        destination[at] = source[at]


@step
def blank_terms(count: int) -> Ints:
    return np.full((count, MAX_TERM_LENGTH), NONE, dtype=np.int64)


@light_step
def cost_of_first(table: LiteralTable, term: Ints, literals: int) -> float:
    cost = 0.0
    for at in range(literals):
        cost += table.costs[term[at]] - _ANY_ORDER[at]
    return cost


@light_step
def narrow(table: LiteralTable, term: Ints, rows: Bits, into: Bits) -> float:
    """Write which of these rows the term matches, and return its cost."""
    for word in range(len(rows)):
        into[word] = rows[word]
    for at in range(length(term)):
        for word in range(len(rows)):
            into[word] &= word_of(table, term[at], word)
    return cost_of_first(table, term, length(term))


@light_step
def count(rows: Bits, target: Bits) -> tuple[int, int]:
    """How many of the rows are targets, and how many there are."""
    hits = 0
    matched = 0
    for word in range(len(rows)):
        hits += popcount(rows[word] & target[word])
        matched += popcount(rows[word])
    return hits, matched


@step
def rest_of(table: LiteralTable, goal: Goal, terms: Ints, left_out: int) -> Rest:
    uncovered = goal.everything.copy()
    matched_rows = goal.everything.copy()
    cost = 0.0
    size = 0
    for slot in range(len(terms)):
        if slot != left_out and terms[slot, 0] != NONE:
            cost += narrow(table, terms[slot], uncovered, matched_rows)
            size += length(terms[slot])
            for word in range(len(uncovered)):
                uncovered[word] &= ~matched_rows[word]
    missed, unmatched = count(uncovered, goal.target)
    return Rest(uncovered, goal.targets - missed, goal.rows - unmatched, cost, size)


@light_step
def score_with(table: LiteralTable, goal: Goal, rest: Rest, term: Ints) -> float:
    """The score of the rest with this term ORed in. A blank term adds nothing."""
    if term[0] == NONE:
        return score(rest.hits, rest.matched, goal.targets, goal.rows, rest.cost, rest.size)
    if rest.size + length(term) > goal.max_size:
        return -math.inf
    rows = table.scratch_rows
    cost = rest.cost + narrow(table, term, rest.uncovered, rows)
    hits, matched = count(rows, goal.target)
    return score(rest.hits + hits, rest.matched + matched, goal.targets, goal.rows, cost, rest.size + length(term))


@step
def grow(table: LiteralTable, goal: Goal, rest: Rest, stem: Ints, width: int, best: Ints, best_score: float) -> float:
    """Beam search for a term that extends `stem` and beats `best_score`. It is written to `best`.

    The beam holds the terms that say most about the rows still uncovered. It ends when a literal more says no more.
    """
    beam = blank_terms(1)
    beam_size = 1
    promise = -math.inf
    copy_term(stem, beam[0])
    for depth in range(length(stem), min(MAX_TERM_LENGTH, goal.max_size - rest.size)):
        elected = blank_terms(width)
        promises = np.full(width, -math.inf)
        for parent in range(beam_size):
            best_score = _extend(table, goal, rest, beam[: parent + 1], elected, promises, best, best_score)
        if promises[0] <= promise:
            break
        # Two literals may say what neither says alone, so the first is not held against the second.
        promise = promises[0] if depth > 0 else -math.inf
        beam = elected
        beam_size = 0
        width = min(width, NARROW_BEAM)
        while beam_size < len(promises) and promises[beam_size] > -math.inf:
            beam_size += 1
    return best_score


@light_step
def _extend(
    table: LiteralTable,
    goal: Goal,
    rest: Rest,
    beam: Ints,
    elected: Ints,
    promises: Floats,
    best: Ints,
    best_score: float,
) -> float:
    """Try the beam's last term ANDed with each literal: for the best term so far, and for a place in the next beam."""
    parent = beam[-1]
    rows = table.scratch_rows
    parent_cost = narrow(table, parent, rest.uncovered, rows)
    depth = length(parent)
    open_targets = goal.targets - rest.hits
    open_rows = goal.rows - rest.matched
    size = rest.size + depth + 1
    baseline = constant_evidence(open_targets, open_rows)
    (parent_hits, parent_matched) = count(rows, goal.target)
    least_cost = rest.cost + parent_cost + table.totals[0].least_cost - _ANY_ORDER[depth]
    least_hits = _least_hits(goal, rest, parent_hits, least_cost, size, best_score)
    if least_hits > parent_hits:
        return best_score
    counts = table.scratch_counts
    _count_columns(table, goal)
    for nominee in range(_nominate(table, goal, rest, beam, least_hits, parent_hits, parent_matched)):
        literal = table.scratch_literals[nominee]
        hits = counts[_HITS, unsigned(literal >> 1)]
        misses = counts[_MISSES, unsigned(literal >> 1)]
        hits, matched = (parent_hits - hits, parent_matched - hits - misses) if literal & 1 else (hits, hits + misses)
        cost = rest.cost + parent_cost + table.costs[unsigned(literal)] - _ANY_ORDER[depth]
        as_it_is = score(rest.hits + hits, rest.matched + matched, goal.targets, goal.rows, cost, size)
        if as_it_is > best_score:
            best_score = as_it_is
            copy_term(parent, best)
            best[depth] = literal
        promise = table_evidence(hits, matched, open_targets, open_rows) - baseline
        if hits * open_rows <= matched * open_targets:
            promise = -abs(promise) - WRONG_WAY_COST
        promise -= (cost - rest.cost) / 2
        if promise > promises[-1] and hits < matched and _at_best(goal, rest, hits, cost, size + 1) > best_score:
            _elect(parent, literal, promise, elected, promises)
    return best_score


@light_step
def _count_columns(table: LiteralTable, goal: Goal) -> None:
    """Count the scratch rows under each column."""
    bits = table.bits
    rows = table.scratch_rows
    columns = padded(table.totals[0].columns)
    for side in range(2):
        found = table.scratch_counts[_MISSES if side else _HITS]
        for column in range(columns):
            found[column] = 0
        for word in range(len(rows)):
            wanted = rows[word] & (goal.target[word] ^ -side)
            for column in range(columns if wanted else 0):
                found[column] += popcount(wanted & bits[word, column])


@light_step
def _nominate(
    table: LiteralTable, goal: Goal, rest: Rest, beam: Ints, least_hits: int, all_hits: int, everyone: int
) -> int:
    """List and count the literals worth scoring: they keep enough hits, drop some rows, and point to the targets."""
    counts = table.scratch_counts
    depth = length(beam[-1])
    columns = table.totals[0].columns
    targets = goal.targets - rest.hits
    rows = goal.rows - rest.matched
    sides = counts[_SIDES]
    all_lean = all_hits * rows - everyone * targets
    least_lean = 0 if depth else -rows * rows - 1
    for column in range(padded(columns)):
        hits = counts[_HITS, column]
        matched = counts[_HITS, column] + counts[_MISSES, column]
        lean = hits * rows - matched * targets
        itself = (hits >= least_hits) & (matched < everyone) & (lean > least_lean)
        opposite = (all_hits - hits >= least_hits) & (matched > 0) & (all_lean - lean > least_lean)
        sides[column] = (itself + 2 * opposite) & table.sides[column]
    for earlier in range(len(beam) - 1 if depth == 1 else 0):  # that pair was tried the other way round
        sides[beam[earlier, 0] >> 1] &= ~(1 << (beam[earlier, 0] & 1))
    nominees = table.scratch_literals
    found = 0
    for column in range(columns):
        nominees[unsigned(found)] = 2 * column
        nominees[unsigned(found + (sides[column] & 1))] = 2 * column + 1
        found += (sides[column] + 1) >> 1
    return found


@light_step
def _at_best(goal: Goal, rest: Rest, hits: int, cost: float, size: int) -> float:
    """The score with a term that matches this many targets and nothing else."""
    return score(rest.hits + hits, rest.matched + hits, goal.targets, goal.rows, cost, size)


@light_step
def _least_hits(goal: Goal, rest: Rest, most: int, cost: float, size: int, best_score: float) -> int:
    """The fewest targets with which a term could beat the best score, by bisection; more than `most` if none will."""
    low = 1
    high = most + 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if _at_best(goal, rest, middle, cost, size) > best_score else (middle + 1, high)
    return low


@light_step
def _elect(parent: Ints, literal: int, promise: float, elected: Ints, promises: Floats) -> None:
    """Insert a term into the beam, which is sorted, unless it is there with its literals in another order."""
    depth = length(parent)
    for place in range(len(promises) if depth else 0):
        shared = 0
        for at in range(depth + 1):
            shared += elected[place, at] == literal
            for other in range(depth):
                shared += elected[place, at] == parent[other]
        if shared > depth:
            return
    place = len(promises) - 1
    while place > 0 and promises[place - 1] < promise:
        promises[place] = promises[place - 1]
        copy_term(elected[place - 1], elected[place])
        place -= 1
    promises[place] = promise
    copy_term(parent, elected[place])
    elected[place, depth] = literal
