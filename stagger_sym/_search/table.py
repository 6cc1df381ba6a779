"""The literals that a search may use, each as a bit column over the rows searched."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from stagger_sym._compiler import Struct, inlined, light, step
from stagger_sym._data.arrays import Bools, Floats, Ints
from stagger_sym._data.cuts import roundest
from stagger_sym._search.conditions import (
    ABOVE,
    AT_MOST,
    CONDITION,
    EQUALS,
    MISSING,
    WORD,
    Conditions,
    next_word,
    transpose,
    word_holding,
)

SET_ASIDE, NOMINAL, NUMERIC = range(3)

# A number is first cut at this many quantiles of a sample; the cuts that a rule uses are then sharpened.
CUTS, CUT_SAMPLE = 11, 96
# Of an attribute with more than this many values, those are offered that are in one row out of this many.
FEW_VALUES, RAREST_VALUE = 32, 256
# "Is not" costs this much more than "is", in nats.
NEGATION_COST = 0.7

_roundest = step(roundest)
Bits = np.ndarray


class Table(NamedTuple):
    conditions: Conditions
    bits: Bits  # word by literal
    costs: Floats
    used: Ints  # one number: how many literals are filled in
    values: Floats  # attribute by row
    choices: Floats  # for each attribute, the cost of naming one of its atoms
    scratch_rows: Bits
    scratch_counts: Ints  # three numbers for each literal


@step
def pack(flags: Bools) -> Bits:
    bits = np.zeros((len(flags) + 63) // 64, dtype=np.int64)
    for row in range(len(flags)):
        bits[row >> 6] |= np.int64(flags[row]) << (row & 63)
    return bits


@inlined
def padded(literals: int) -> int:
    """A loop over this many leaves no remainder that vector instructions cannot take."""
    return (literals + 31) // 32 * 32


@step
def build_table(ring: Floats, start: int, stop: int, kinds: Ints, spare: int) -> Table:
    """`spare` is the room to leave for literals that are added later."""
    rows, attributes = stop - start, len(kinds)
    values = np.empty((attributes, rows))
    row = start
    while row < stop:
        slot, count = next_word(ring, row, stop)
        transpose(ring, slot, count, values, row - start)
        row += count
    points = [_points(values[column], kinds[column]) for column in range(attributes)]
    room, in_play, choices = spare, 0, np.empty(attributes)
    for column in range(attributes):
        room += 2 * len(points[column]) + 2
        in_play += kinds[column] != SET_ASIDE
    for column in range(attributes):
        atoms = len(points[column]) * (2 if kinds[column] == NUMERIC else 1)
        choices[column] = math.log(max(in_play, 2) * max(atoms, 2))
    room = padded(room)
    bits = np.zeros(((rows + WORD - 1) // WORD, room), dtype=np.int64)
    scratch = np.empty(len(bits), np.int64), np.empty((3, room), np.int64)
    table = Table(np.zeros(room, CONDITION), bits, np.zeros(room), np.zeros(1, np.int64), values, choices, *scratch)
    for column in range(attributes):
        if kinds[column] != SET_ASIDE:
            _offer(table, column, kinds[column], points[column])
    return table


@step
def _points(values: Floats, kind: int) -> Floats:
    if kind == NOMINAL:
        return _common_codes(values)
    return _cuts(values) if kind == NUMERIC else np.empty(0)


@step
def _common_codes(values: Floats) -> Floats:
    seen = 0  # a bit for each of the first codes, and one for all the others
    for row in range(len(values)):
        seen |= 1 << int(min(values[row], FEW_VALUES)) if values[row] >= 0 else 0
    if seen >> FEW_VALUES:
        highest = 0
        for value in values:
            highest = int(value) if value > highest else highest
        counts = np.zeros(highest + 1, dtype=np.int64)
        for value in values:
            if value >= 0:
                counts[int(value)] += 1
        return np.flatnonzero(counts * RAREST_VALUE >= len(values)).astype(np.float64)
    codes, found = np.empty(FEW_VALUES), 0
    for code in range(FEW_VALUES):
        codes[found] = code
        found += (seen >> code) & 1
    return codes[:found]


@step
def _cuts(values: Floats) -> Floats:
    sample, size = np.empty(CUT_SAMPLE + 2), 0
    lowest, highest, stride = math.inf, -math.inf, len(values) // CUT_SAMPLE + 1
    for row in range(len(values)):
        if math.isfinite(values[row]):
            lowest, highest = min(lowest, values[row]), max(highest, values[row])
            if row % stride == 0:
                size = _insert(sample, size, values[row])
    if not lowest < highest:
        return np.empty(0)
    size = _insert(sample, _insert(sample, size, lowest), highest)
    # The first and last cuts set off the tails, where rare positives tend to be.
    # Of a sparse column, the sample may hold the lowest and the highest value alone.
    first, last = 1 + size // 64, max(size - 3 - size // 64, 0)
    cuts, found = np.empty(CUTS + 2), 0
    for cut in range(CUTS + 2):
        below = min(max(cut * size // (CUTS + 1), first), last)
        while sample[below] == highest:
            below -= 1
        above = below + 1
        while sample[above] == sample[below]:
            above += 1
        if found == 0 or cuts[found - 1] < sample[below]:
            cuts[found] = _roundest(sample[below], sample[above])
            found += 1
    return cuts[:found]


@light
def _insert(ordered: Floats, size: int, value: float) -> int:
    at = size
    while at > 0 and ordered[at - 1] > value:
        ordered[at] = ordered[at - 1]
        at -= 1
    ordered[at] = value
    return size + 1


@light
def _offer(table: Table, column: int, kind: int, points: Floats) -> None:
    values = table.values[column]
    missing = 0
    for row in range(len(values)):
        missing += values[row] != values[row]
    if 0 < missing < len(values):
        _append_with_opposite(table, column, MISSING, 0.0, missing > 0)
    for point in points:
        if kind == NUMERIC:
            append(table, column, AT_MOST, point, False)
            append(table, column, ABOVE, point, False)
        else:
            # Of two values, "is not" one says the same as "is" the other.
            _append_with_opposite(table, column, EQUALS, point, len(points) + (missing > 0) > 2)


@light
def _append_with_opposite(table: Table, column: int, relation: int, value: float, opposite: bool) -> None:
    at = append(table, column, relation, value, False)
    if opposite:
        other = _describe(table, column, relation, value, True)
        bits = table.bits
        for word in range(len(bits)):
            bits[word, other] = ~bits[word, at]


@light
def _describe(table: Table, column: int, relation: int, value: float, negated: bool) -> int:
    at = int(table.used[0])
    table.used[0] += 1
    condition = table.conditions[at]
    condition.column, condition.relation, condition.value, condition.negated = column, relation, value, negated
    table.costs[at] = table.choices[column] + NEGATION_COST * negated
    return at


@light
def append(table: Table, column: int, relation: int, value: float, negated: bool) -> int:
    """Add a literal, and return its index. Bits past the last row are arbitrary."""
    at = _describe(table, column, relation, value, negated)
    condition, values, bits = table.conditions[at], table.values[column], table.bits
    for word in range(len(bits)):
        bits[word, at] = word_holding(condition, values[WORD * word : WORD * word + WORD])
    return at


@light
def index_of(table: Table, wanted: Struct) -> int:
    """The literal's place in the table, to which it is added if need be."""
    conditions = table.conditions
    for at in range(table.used[0]):
        known = conditions[at]
        same_atom = known.column == wanted.column and known.relation == wanted.relation and known.value == wanted.value
        if same_atom and known.negated == wanted.negated:
            return at
    return append(table, wanted.column, wanted.relation, wanted.value, wanted.negated)
