"""Literals as flat arrays. A run of conditions up to `ends_term` is a conjunction; the runs are ORed.

A set of values takes an entry for each. All but the last are LISTED; that one is EQUALS, and has the set's flags.

Rows are matched a word at a time: one integer holds a bit for each of up to 64 rows, the first row's lowest.
Values are given attribute by row.
"""

from __future__ import annotations

import numpy as np

from stagger_sym._compiler import Struct, kernel, light_step, popcount, record_type
from stagger_sym._data.arrays import Bools, Floats, Ints

EQUALS, AT_MOST, ABOVE, MISSING, LISTED = range(5)
WORD = 64

CONDITION = record_type(
    [("column", "<i8"), ("relation", "<i8"), ("value", "<f8"), ("negated", "?"), ("ends_term", "?")]
)
Conditions = np.ndarray


@light_step
def bit(flag: bool | np.bool_, place: int) -> int:
    return np.int64(flag) << place  # type: ignore[return-value]


@light_step
def first_bits(count: int) -> int:
    return -1 if count >= WORD else (1 << max(count, 0)) - 1


@light_step
def lowest_bit(word: int) -> int:
    return popcount(~word & (word - 1))


@light_step
def word_holding(condition: Struct, values: Floats) -> int:
    """Bits past the last value are arbitrary."""
    value = condition.value
    word = 0
    if condition.relation == AT_MOST:
        for row in range(len(values)):
            word |= bit(values[row] <= value, row)
    elif condition.relation == ABOVE:
        for row in range(len(values)):
            word |= bit(values[row] > value, row)
    elif condition.relation == MISSING:
        for row in range(len(values)):
            word |= bit(values[row] != values[row], row)
    else:
        for row in range(len(values)):
            word |= bit(values[row] == value, row)
    return ~word if condition.negated else word


@light_step
def word_matching(conditions: Conditions, start: int, stop: int, columns: Floats, first: int, rows: int) -> int:
    """Which of some rows, from `first` on, any term in this range of the conditions holds for."""
    matched = 0
    term = -1
    listed = 0
    for at in range(start, stop):
        condition = conditions[at]
        word = word_holding(condition, columns[condition.column, first : first + rows])
        if condition.relation == LISTED:
            listed |= word
            continue
        term = term & (word & ~listed if condition.negated else word | listed)
        listed = 0
        if condition.ends_term:
            matched = matched | term
            term = -1
    return matched


@kernel
def match_rows(conditions: Conditions, negated: bool, columns: Floats, start: int, stop: int) -> Bools:
    """Which of the rows at these places a rule holds for."""
    matched = np.empty(stop - start, dtype=np.bool_)
    for first in range(start, stop, WORD):
        rows = min(WORD, stop - first)
        word = word_matching(conditions, 0, len(conditions), columns, first, rows)
        flags = matched[first - start :]
        for at in range(rows):
            flags[at] = (word >> at) & 1 != negated
    return matched


@kernel
def count_matches(conditions: Conditions, edges: Ints, columns: Floats, positive: Bools, start: int) -> Ints:
    """For each rule, whose conditions lie between two edges: the positives that it matches, and all that it matches."""
    counts = np.zeros((len(edges) - 1, 2), dtype=np.int64)
    for first in range(0, len(positive), WORD):
        rows = min(WORD, len(positive) - first)
        everything = first_bits(rows)
        positives = 0
        for at in range(rows):
            positives |= bit(positive[first + at], at)
        for rule in range(len(counts)):
            word = word_matching(conditions, edges[rule], edges[rule + 1], columns, start + first, rows)
            counts[rule, 0] += popcount(word & positives)
            counts[rule, 1] += popcount(word & everything)
    return counts


@kernel
def match_bits(conditions: Conditions, edges: Ints, columns: Floats) -> Ints:
    """For each rule, whose conditions lie between two edges: a word of bits for each word of rows."""
    bits = np.zeros((len(edges) - 1, -(-columns.shape[1] // WORD)), np.int64)
    for word in range(bits.shape[1]):
        count = min(WORD, columns.shape[1] - word * WORD)
        for rule in range(len(bits)):
            matched = word_matching(conditions, edges[rule], edges[rule + 1], columns, word * WORD, count)
            bits[rule, word] = matched & first_bits(count)
    return bits
