"""Factors fitted together, so that characterizations which overlap do not count their evidence twice.

Each expert is a logistic model over the same features, whose every weight has a mean and a variance (assumed density
filtering). The experts differ in how large they expect weights to be, and in how fast they expect them to move.
"""

from __future__ import annotations

import math

import numpy as np

from stagger_sym._compiler import Struct, light_step, record_type
from stagger_sym._data.arrays import Floats, Ints
from stagger_sym._search.table import NOMINAL, NUMERIC

EXPERTS = 4
BIAS, LAST_LABEL, RULE, SETTLED, TERM, VALUE, INTERVAL, SLOPE = range(8)
# By kind of feature, then by expert: steady; steady and bold; drifting; and one whose prior odds move fast.
START_VARIANCE = np.array(
    [
        [1.0, 1.0, 1.0, 1.0],
        [0.1, 0.1, 0.1, 0.1],
        [1.0, 3.0, 1.0, 0.0],
        [0.3, 0.3, 0.3, 0.3],
        [0.3, 10.0, 2.0, 0.0],
        [0.3, 10.0, 1.0, 1.0],
        [0.3, 1.0, 0.3, 1.0],
        [1.0, 5.0, 1.0, 1.0],
    ]
)
VARIANCE_PER_ROW = np.array(
    [
        [1e-3, 1e-5, 1e-2, 1.0],
        [1e-5, 1e-5, 1e-4, 1e-3],
        [0.0, 1e-5, 1e-2, 0.0],
        [1e-5, 1e-5, 1e-4, 1e-4],
        [1e-4, 1e-4, 1e-2, 0.0],
        [1e-5, 1e-5, 1e-2, 1e-4],
        [1e-5, 1e-5, 1e-3, 1e-4],
        [1e-4, 1e-5, 1e-3, 1e-2],
    ]
)
# Keeps a weight that no row informs from growing ever less sure.
MAX_VARIANCE = 25.0
# A row shrinks variances by this share of what the approximation gives, which treats the weights as independent.
SHRINKING = 0.9

# The first weights; then come those of the frontier's terms, then the attributes'.
FIRST_TERM = 4
# An attribute's own weights: one for missing; then a number's slope, or one that stands for any value not taken in
# and is never learned; then one for each interval or value.
MISSING_SLOT = 0
SLOPE_SLOT = 1
UNKNOWN_SLOT = 1
FIRST_VALUE = 2
INTERVAL_CUTS = 7
# A number's centre and spread follow about this many recent rows, and it counts as at most this many spreads out.
SCALE_ROWS = 1000
MAX_SPREADS = 4.0

WEIGHT = record_type([("means", "<f8", EXPERTS), ("variances", "<f8", EXPERTS), ("growth", "<f8", EXPERTS)])
ATTRIBUTE = record_type(
    [
        ("kind", "<i8"),
        ("first", "<i8"),
        ("slots", "<i8"),
        ("seen", "<i8"),
        ("centre", "<f8"),
        ("spread", "<f8"),
        ("cuts", "<f8", INTERVAL_CUTS),
    ]
)
Weights = np.ndarray
Attributes = np.ndarray
ByExpert = tuple[float, float, float, float]
_ZEROS = 0.0, 0.0, 0.0, 0.0


@light_step
def attribute_features(attributes: Attributes, rows: Floats, row: int, slots: Ints, amounts: Floats, count: int) -> int:
    """Append the row's features to the first `count`. Returns how many there are, negated if a value has no slot."""
    sign = 1
    for column in range(len(attributes)):
        attribute = attributes[column]
        value = rows[row, column]
        if attribute.kind not in (NOMINAL, NUMERIC):
            continue
        if value != value:
            slot = MISSING_SLOT
        elif attribute.kind == NOMINAL:
            slot = FIRST_VALUE + int(value)  # an unknown value is -1
            if slot >= attribute.slots:
                slot = UNKNOWN_SLOT
                sign = -1
        else:
            slot = FIRST_VALUE
            for cut in range(INTERVAL_CUTS):
                slot += value > attribute.cuts[cut]
            slots[count], amounts[count] = attribute.first + SLOPE_SLOT, _standardized(attribute, value)
            count += 1
        slots[count] = attribute.first + slot
        amounts[count] = 1.0
        count += 1
    return sign * count


@light_step
def _standardized(attribute: Struct, value: float) -> float:
    spreads = (value - attribute.centre) / attribute.spread if attribute.spread > 0 else 0.0
    return float(min(max(spreads, -MAX_SPREADS), MAX_SPREADS))


@light_step
def follow_scales(attributes: Attributes, rows: Floats, row: int) -> None:
    for column in range(len(attributes)):
        attribute = attributes[column]
        value = rows[row, column]
        if attribute.kind == NUMERIC and abs(value) < 1e150:
            attribute.seen += 1
            rate = 1 / min(attribute.seen, SCALE_ROWS)
            gap = value - attribute.centre
            if attribute.seen > 20 and attribute.spread > 0:  # one wild value must not flatten all that follow
                gap = min(max(gap, -10 * attribute.spread), 10 * attribute.spread)
            attribute.centre += rate * gap
            attribute.spread = math.sqrt((1 - rate) * (attribute.spread**2 + rate * gap * gap))


@light_step
def predict_experts(
    weights: Weights, slots: Ints, amounts: Floats, count: int, chances: Floats, caution: Floats
) -> None:
    """Each expert's P(positive), and the share of its summed means that its uncertainty leaves standing."""
    means = variances = _ZEROS
    for at in range(count):
        weight = weights[slots[at]]
        amount = amounts[at]
        means = _plus(means, weight.means, amount)
        variances = _plus(variances, weight.variances, amount * amount)
    for expert in range(EXPERTS):
        caution[expert] = 1 / math.sqrt(1 + variances[expert] * (math.pi / 8))
        chances[expert] = 1 / (1 + math.exp(-means[expert] * caution[expert]))


@light_step
def _plus(sums: ByExpert, parts: Floats, times: float) -> ByExpert:
    """A tuple stays in registers, where an array would be stored at every step."""
    return (
        sums[0] + parts[0] * times,
        sums[1] + parts[1] * times,
        sums[2] + parts[2] * times,
        sums[3] + parts[3] * times,
    )


@light_step
def learn_experts(
    weights: Weights, slots: Ints, amounts: Floats, count: int, chances: Floats, caution: Floats, label: int
) -> None:
    """`chances` and `caution` are used up: they become each expert's pull on means and its shrinking of variances."""
    for expert in range(EXPERTS):
        chance = chances[expert]
        scale = caution[expert]
        chances[expert] = (label - chance) * scale
        caution[expert] = SHRINKING * chance * (1 - chance) * scale * scale
    pull = _plus(_ZEROS, chances, 1.0)
    shrink = _plus(_ZEROS, caution, 1.0)
    for at in range(count):
        weight = weights[slots[at]]
        amount = amounts[at]
        for expert in range(EXPERTS):
            gain = weight.variances[expert] * amount
            weight.means[expert] += gain * pull[expert]
            variance = weight.variances[expert] - gain * gain * shrink[expert] + weight.growth[expert]
            weight.variances[expert] = min(variance, MAX_VARIANCE)
