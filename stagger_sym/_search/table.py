"""The literals that a search may use, each as a bit column over the rows searched.

Counting bits is most of a search, and two things each halve it. The positive rows come first, so that nearly every
word is of one label. And a column serves two literals: 2n is column n itself, and 2n + 1 its opposite.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from stagger_sym._compiler import Struct, light_step, record_type, step, unsigned
from stagger_sym._data.arrays import MAX_VALUES, Bools, Floats, Ints
from stagger_sym._data.attributes import Attribute
from stagger_sym._data.cuts import roundest
from stagger_sym._search.conditions import ABOVE, AT_MOST, CONDITION, EQUALS, MISSING, WORD, Conditions, word_holding
from stagger_sym._search.sorting import finite_range, sort

SET_ASIDE, NOMINAL, NUMERIC = range(3)

# A number is first cut at this many quantiles of a sample; the cuts that a rule uses are then sharpened.
CUTS = 11
CUT_SAMPLE = 96
# Of an attribute with more than this many values, those are offered that are in one row out of this many.
FEW_VALUES = 32
RAREST_VALUE = 256
# "Is not" costs this much more than "is", in nats.
NEGATION_COST = 0.7

_roundest = step(roundest)
Bits = np.ndarray


TOTALS = record_type([("literals", "<i8"), ("columns", "<i8"), ("least_cost", "<f8")])


class LiteralTable(NamedTuple):
    conditions: Conditions
    costs: Floats
    sides: Ints  # by column: 1 if it is offered alone, and 3 if its opposite is too
    bits: Bits  # word by column
    totals: np.ndarray  # one record
    values: Floats  # attribute by row
    choices: Floats  # for each attribute, the cost of naming one of its atoms
    scratch_rows: Bits
    scratch_counts: Ints  # three numbers for each column
    scratch_literals: Ints


@light_step
def word_of(table: LiteralTable, literal: int, word: int) -> int:
    """Bits past the last row are arbitrary."""
    return int(table.bits[word, unsigned(literal >> 1)] ^ -(literal & 1))


@light_step
def is_offered(table: LiteralTable, literal: int) -> bool:
    return bool(table.sides[literal >> 1] >> (literal & 1) & 1)


@light_step
def padded(columns: int) -> int:
    """A loop over this many leaves no remainder that vector instructions cannot take."""
    return (columns + 31) // 32 * 32


@step
def build_table(columns: Floats, start: int, positive: Bools, kinds: Ints, spare: int) -> LiteralTable:
    """`spare` is the room to leave for literals that are added later."""
    rows = len(positive)
    attributes = len(kinds)
    places = _positives_first(positive)
    values = np.empty((attributes, rows))
    _gather(columns, start, places, values)
    sampled = places[:: rows // CUT_SAMPLE + 1]
    points = [_points(values[column], sampled, kinds[column]) for column in range(attributes)]
    room = spare
    in_play = 0
    choices = np.empty(attributes)
    for column in range(attributes):
        room += 2 * len(points[column]) + 2
        in_play += kinds[column] != SET_ASIDE
    for column in range(attributes):
        atoms = len(points[column]) * (2 if kinds[column] == NUMERIC else 1)
        choices[column] = math.log(max(in_play, 2) * max(atoms, 2))
    room = padded(room)
    bits = np.empty(((rows + WORD - 1) // WORD, room), np.int64)
    literals = np.empty(2 * room, CONDITION), np.zeros(2 * room), np.zeros(room, np.int64)
    scratch = np.empty(len(bits), np.int64), np.empty((3, room), np.int64), np.empty(2 * room, np.int64)
    table = LiteralTable(*literals, bits, np.zeros(1, TOTALS), values, choices, *scratch)
    for column in range(attributes):
        if kinds[column] != SET_ASIDE:
            _offer(table, column, kinds[column], points[column])
    return table


@step
def _positives_first(positive: Bools) -> Ints:
    """Each row's place in the table."""
    places = np.empty(len(positive), np.int64)
    of_positive = 0
    of_negative = 0
    for row in range(len(positive)):
        of_negative += positive[row]
    for row in range(len(positive)):
        places[row] = of_positive if positive[row] else of_negative
        of_positive = of_positive + positive[row]
        of_negative = of_negative + 1 - positive[row]
    return places


@light_step
def _gather(columns: Floats, start: int, places: Ints, values: Floats) -> None:
    for column in range(len(values)):
        for row in range(len(places)):
            values[column, unsigned(places[row])] = columns[column, unsigned(start + row)]


@step
def _points(values: Floats, sampled: Ints, kind: int) -> Floats:
    if kind == NOMINAL:
        return _common_codes(values)
    return _cuts(values, sampled) if kind == NUMERIC else np.empty(0)


@step
def count_codes(codes: Floats) -> Ints:
    counts = np.zeros(MAX_VALUES, np.int64)
    for row in range(len(codes)):
        if codes[row] >= 0:
            counts[unsigned(codes[row])] += 1
    return counts


@step
def _common_codes(values: Floats) -> Floats:
    seen = 0  # a bit for each of the first codes, and one for all the others
    for row in range(len(values)):
        seen |= 1 << int(min(values[row], FEW_VALUES)) if values[row] >= 0 else 0
    codes = np.empty(RAREST_VALUE)
    found = 0
    if seen >> FEW_VALUES:
        counts = count_codes(values)
        for code in range(MAX_VALUES):
            if counts[code] * RAREST_VALUE >= len(values):
                codes[found] = code
                found = found + 1
        return codes[:found]
    for code in range(FEW_VALUES):
        codes[found] = code
        found += (seen >> code) & 1
    return codes[:found]


@step
def _cuts(values: Floats, sampled: Ints) -> Floats:
    lowest, highest = finite_range(values)
    if not lowest < highest:
        return np.empty(0)
    sample = np.empty(CUT_SAMPLE + 2)
    size = 2
    sample[0] = lowest
    sample[1] = highest
    for row in sampled:
        if math.isfinite(values[row]):
            sample[size] = values[row]
            size = size + 1
    sample = sample[:size]
    sample, _ = sort(sample, sample)
    # The first and last cuts set off the tails, where rare positives tend to be.
    # Of a sparse column, the sample may hold the lowest and the highest value alone.
    first = 1 + size // 64
    last = max(size - 3 - size // 64, 0)
    cuts = np.empty(CUTS + 2)
    found = 0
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


@light_step
def _offer(table: LiteralTable, column: int, kind: int, points: Floats) -> None:
    values = table.values[column]
    missing = 0
    for row in range(len(values)):
        missing += values[row] != values[row]
    if 0 < missing < len(values):
        _describe(table, append(table, column, MISSING, 0.0, False) + 1, column, MISSING, 0.0, True)
    for point in points:
        opposite = append(table, column, AT_MOST if kind == NUMERIC else EQUALS, point, False) + 1
        if kind == NUMERIC and missing:
            append(table, column, ABOVE, point, False)
        elif kind == NUMERIC:
            _describe(table, opposite, column, ABOVE, point, False)
        elif len(points) + (missing > 0) > 2:  # of two values, "is not" one says the same as "is" the other
            _describe(table, opposite, column, EQUALS, point, True)


@light_step
def _describe(table: LiteralTable, literal: int, column: int, relation: int, value: float, negated: bool) -> None:
    table.totals[0].literals += 1
    table.sides[literal >> 1] |= 1 << (literal & 1)
    condition = table.conditions[literal]
    condition.column = column
    condition.relation = relation
    condition.value = value
    condition.negated = negated
    table.costs[literal] = table.choices[column] + NEGATION_COST * negated


@light_step
def append(table: LiteralTable, column: int, relation: int, value: float, negated: bool) -> int:
    """Add a literal with bits of its own, and return its number."""
    at = int(table.totals[0].columns)
    table.totals[0].columns += 1
    _describe(table, 2 * at, column, relation, value, negated)
    condition = table.conditions[2 * at]
    values = table.values[column]
    bits = table.bits
    for word in range(len(bits)):
        bits[word, at] = word_holding(condition, values[WORD * word : WORD * word + WORD])
    return 2 * at


@light_step
def index_of(table: LiteralTable, wanted: Struct) -> int:
    """The literal's place in the table, to which it is added if need be."""
    conditions = table.conditions
    for at in range(2 * table.totals[0].columns):
        known = conditions[at]
        same_atom = known.column == wanted.column and known.relation == wanted.relation and known.value == wanted.value
        if same_atom and known.negated == wanted.negated and is_offered(table, at):
            return at
    return append(table, wanted.column, wanted.relation, wanted.value, wanted.negated)


def kind_of(attribute: Attribute) -> int:
    """As the searches take it."""
    return NOMINAL if attribute.is_nominal else NUMERIC if attribute.is_measurement else SET_ASIDE
