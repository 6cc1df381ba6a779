"""The loop over rows: match, predict, learn, and hand back to Python when a decision is due."""

from __future__ import annotations

import math

import numpy as np

from stagger_sym._learning.adaptive.kernels.compiler import Record, inlined, kernel
from stagger_sym._learning.adaptive.kernels.conditions import Conditions, any_term_holds
from stagger_sym._learning.adaptive.kernels.lanes import (
    FIRST_TERM,
    LANES,
    Attributes,
    Weights,
    attribute_features,
    follow_scales,
    learn_lanes,
    predict_lanes,
)
from stagger_sym._schema.arrays import UNLABELLED, Bools, Floats, Ints, LabelCodes
from stagger_sym._schema.window import WINDOW_ROWS

DONE, DECISION_DUE, NEEDS_ROOM = range(3)

# The alarm is a bank of CUSUMs: on errors of commission, of omission, and on both, each at several sizes.
ALARMS = 12
# A term on the frontier, or a rule. A rule also predicts by itself, and `trust` is its share of the prediction.
MATCHER = np.dtype(
    [
        ("start", "<i8"),
        ("stop", "<i8"),
        ("negated", "<i8"),
        ("trust", "<f8"),
        ("share", "<f8"),  # of the trust that is handed out anew at every row
        ("log_odds", "<f8", 2),  # when unmatched, when matched
        ("probability", "<f8", 2),
    ]
)
STATE = np.dtype(
    [
        ("rows", "<i8"),
        ("last_label", "<f8"),  # 1, -1, or 0 before any
        ("rules", "<i8"),  # the first matchers are rules, the concept first; the others are terms
        ("hazard", "<f8"),
        ("next_search", "<i8"),
        ("alarm_level", "<f8"),
        ("lane_trust", "<f8", LANES),
        ("lane_share", "<f8"),
        ("alarms", "<f8", ALARMS),
        ("alarm_steps", "<f8", (2, 2, ALARMS)),  # by whether the concept matched, and by label
    ]
)
Matchers = np.ndarray


@kernel
def run(
    rows: Floats,
    labels: LabelCodes,
    probabilities: Floats,
    start: int,
    states: np.ndarray,
    attributes: Attributes,
    weights: Weights,
    matchers: Matchers,
    conditions: Conditions,
    ring_values: Floats,
    ring_positive: Bools,
    ring_probabilities: Floats,
) -> tuple[int, int, int]:
    """Test then train from row `start`. Returns the next row to do, why it stopped, and the rows learned in all."""
    state = states[0]
    room = FIRST_TERM + len(matchers) + 2 * len(attributes)
    slots, amounts, matched = np.empty(room, np.int64), np.empty(room), np.empty(state.rules, np.int64)
    odds, caution = np.empty(LANES), np.empty(LANES)
    for row in range(start, len(rows)):
        count = _compound_features(state, matchers, conditions, rows, row, slots, amounts, matched)
        count = attribute_features(attributes, rows, row, slots, amounts, count)
        if count < 0 and labels[row] != UNLABELLED:
            return row, NEEDS_ROOM, state.rows
        predict_lanes(weights, slots, amounts, abs(count), odds, caution)
        probabilities[row] = _logistic(_mix(state, matchers, matched, odds))
        if labels[row] == UNLABELLED:
            continue
        label, slot = int(labels[row]), state.rows % WINDOW_ROWS
        _reweigh(state, matchers, matched, odds, caution, label)
        learn_lanes(weights, slots, amounts, count, odds, caution)
        follow_scales(attributes, rows, row)
        for column in range(rows.shape[1]):
            ring_values[slot, column] = rows[row, column]
        ring_positive[slot], ring_probabilities[slot] = label, probabilities[row]
        state.rows += 1
        state.last_label = 2.0 * label - 1
        alarmed = _watch(state, matched[0], label)
        if matched[0] != label and (alarmed or state.rows >= state.next_search):
            return row + 1, DECISION_DUE, state.rows
    return len(rows), DONE, state.rows


@kernel
def features(
    rows: Floats, states: np.ndarray, attributes: Attributes, matchers: Matchers, conditions: Conditions
) -> tuple[Ints, Floats, Ints]:
    """For the first row: the slots of its features, their amounts, and which rules match."""
    room = FIRST_TERM + len(matchers) + 2 * len(attributes)
    slots, amounts, matched = np.empty(room, np.int64), np.empty(room), np.empty(states[0].rules, np.int64)
    count = _compound_features(states[0], matchers, conditions, rows, np.int64(0), slots, amounts, matched)
    count = abs(attribute_features(attributes, rows, np.int64(0), slots, amounts, count))
    return slots[:count], amounts[:count], matched


@inlined
def _compound_features(
    state: Record,
    matchers: Matchers,
    conditions: Conditions,
    rows: Floats,
    row: int,
    slots: Ints,
    amounts: Floats,
    matched: Ints,
) -> int:
    count = FIRST_TERM
    for at in range(len(matchers)):
        matcher = matchers[at]
        holds = int(any_term_holds(conditions, matcher.start, matcher.stop, rows, row)) ^ matcher.negated
        if at < state.rules:
            matched[at] = holds
        else:
            slots[count], amounts[count] = FIRST_TERM + at - state.rules, 1.0
            count += holds
    slots[0], slots[1], slots[2] = 0, 1, 2
    amounts[0], amounts[1] = 1.0, state.last_label
    amounts[2] = 2.0 * matched[0] - 1 if matchers[0].stop > matchers[0].start else 0.0
    return count


@inlined
def _logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


@inlined
def _mix(state: Record, matchers: Matchers, matched: Ints, odds: Floats) -> float:
    """Mixing log odds, not probabilities, keeps the prediction a product of factors."""
    mixed = 0.0
    for lane in range(LANES):
        mixed += state.lane_trust[lane] * odds[lane]
    for rule in range(state.rules):
        mixed += matchers[rule].trust * matchers[rule].log_odds[matched[rule]]
    return mixed


@inlined
def _reweigh(state: Record, matchers: Matchers, matched: Ints, odds: Floats, caution: Floats, label: int) -> None:
    """Bayes' rule on the trust. `odds` and `caution` become each lane's pull on means and shrinking of variances."""
    total = 0.0
    for lane in range(LANES):
        probability = _logistic(odds[lane])
        state.lane_trust[lane] *= (probability if label else 1 - probability) + 1e-12
        total += state.lane_trust[lane]
        odds[lane] = (label - probability) * caution[lane]
        caution[lane] *= 0.9 * probability * (1 - probability) * caution[lane]
    for rule in range(state.rules):
        probability = matchers[rule].probability[matched[rule]]
        matchers[rule].trust *= probability if label else 1 - probability
        total += matchers[rule].trust
    kept = (1 - state.hazard) / total
    for lane in range(LANES):
        state.lane_trust[lane] = state.lane_trust[lane] * kept + state.hazard * state.lane_share
    for rule in range(state.rules):
        matchers[rule].trust = matchers[rule].trust * kept + state.hazard * matchers[rule].share


@inlined
def _watch(state: Record, matched: int, label: int) -> bool:
    alarmed = False
    for alarm in range(ALARMS):
        state.alarms[alarm] = max(state.alarms[alarm] + state.alarm_steps[matched, label, alarm], 0.0)
        alarmed |= state.alarms[alarm] > state.alarm_level
    return alarmed
