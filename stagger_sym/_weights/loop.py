"""The loop over rows: match, predict, learn, and hand back to Python when a decision is due."""

from __future__ import annotations

import math

import numpy as np

from stagger_sym._compiler import Struct, kernel, light_step, record_type, unsigned
from stagger_sym._data.arrays import POSITIVE, UNLABELLED, Floats, Ints, LabelCodes
from stagger_sym._search.conditions import WORD, Conditions, word_matching
from stagger_sym._weights import alarm, mixture
from stagger_sym._weights.experts import (
    BIAS,
    EXPERTS,
    FIRST_TERM,
    LAST_LABEL,
    RULE,
    SETTLED,
    Attributes,
    Weights,
    attribute_features,
    follow_scales,
    learn_experts,
    predict_experts,
)

DONE, INQUIRY_DUE, LOOK_DUE, NEEDS_ROOM = range(4)

# A term on the frontier, or a rule. A rule also predicts by itself, and `trust` is its share of the prediction.
MATCHER = record_type(
    [
        ("start", "<i8"),
        ("stop", "<i8"),
        ("negated", "<i8"),
        ("trust", "<f8"),
        ("share", "<f8"),  # of the trust that is handed out anew at every row
        ("probability", "<f8", 2),  # when unmatched, when matched
    ]
)
STATE = record_type(
    [
        ("rows", "<i8"),
        ("last_label", "<f8"),  # 1, -1, or 0 before any
        ("rules", "<i8"),  # the first matchers are rules, the concept first; the others are terms
        *mixture.FIELDS,
        *alarm.FIELDS,
    ]
)
Matchers = np.ndarray


@kernel
def run(
    rows: Floats,
    settled: Floats,
    labels: LabelCodes,
    probabilities: Floats,
    start: int,
    states: np.ndarray,
    attributes: Attributes,
    weights: Weights,
    matchers: Matchers,
    conditions: Conditions,
    predicted: Floats,
    place: int,
) -> tuple[int, int, int]:
    """Test then train from row `start`. Returns the next row to do, why it stopped, and how many it learned.

    `settled` are the rows' settled log odds, which the experts weigh like any other feature. The probabilities
    of the rows that are learned are also written to `predicted`, from `place` on.
    """
    state = states[0]
    learned = 0
    room = FIRST_TERM + len(matchers) + 2 * len(attributes)
    slots = np.empty(room, np.int64)
    amounts = np.empty(room)
    matched = np.empty(state.rules, np.int64)
    chances = np.empty(mixture.MODELS)
    caution = np.empty(EXPERTS)
    columns = np.empty((rows.shape[1], min(WORD, len(rows))))
    words = np.empty(len(matchers), np.int64)
    for row in range(start, len(rows)):
        bit = (row - start) % WORD
        if bit == 0:
            _match_ahead(matchers, conditions, rows, row, columns, words)
        count = _compound_features(state, matchers, words, bit, slots, amounts, matched)
        amounts[SETTLED] = settled[row]
        count = attribute_features(attributes, rows, row, slots, amounts, count)
        if count < 0 and labels[row] != UNLABELLED:
            return row, NEEDS_ROOM, learned
        predict_experts(weights, slots, amounts, abs(count), chances, caution)
        chances[EXPERTS] = 1 / (1 + math.exp(-settled[row]))
        with_rules, without_rules = mixture.mix(state, matchers, matched, chances)
        probabilities[row] = state.reliance * with_rules + (1 - state.reliance) * without_rules
        if labels[row] == UNLABELLED:
            continue
        label = int(labels[row] == POSITIVE)
        mixture.reweigh(state, matchers, matched, chances, with_rules, without_rules, label)
        learn_experts(weights, slots, amounts, count, chances, caution, label)
        follow_scales(attributes, rows, row)
        predicted[place + learned] = probabilities[row]
        learned += 1
        state.rows += 1
        state.last_label = 2.0 * label - 1
        is_look_due = alarm.watch_rate(state, chances[EXPERTS], label)
        if alarm.watch(state, matched[0], label):
            return row + 1, INQUIRY_DUE, learned
        if is_look_due:
            return row + 1, LOOK_DUE, learned
    return len(rows), DONE, learned


@kernel
def features(
    rows: Floats, states: np.ndarray, attributes: Attributes, matchers: Matchers, conditions: Conditions
) -> tuple[Ints, Floats, Ints]:
    """For the first row: the slots of its features, their amounts, and which rules match."""
    room = FIRST_TERM + len(matchers) + 2 * len(attributes)
    slots = np.empty(room, np.int64)
    amounts = np.empty(room)
    matched = np.empty(states[0].rules, np.int64)
    words = np.empty(len(matchers), np.int64)
    _match_ahead(matchers, conditions, rows[:1], 0, np.empty((rows.shape[1], 1)), words)
    count = _compound_features(states[0], matchers, words, 0, slots, amounts, matched)
    count = abs(attribute_features(attributes, rows, 0, slots, amounts, count))
    return slots[:count], amounts[:count], matched


@light_step
def _match_ahead(
    matchers: Matchers, conditions: Conditions, rows: Floats, row: int, columns: Floats, words: Ints
) -> None:
    """Each matcher's verdicts on a word of rows. They stand until the next decision, which ends the run."""
    count = min(WORD, len(rows) - row)
    for column in range(rows.shape[1]):
        for ahead in range(count):
            columns[column, ahead] = rows[unsigned(row + ahead), column]
    for at in range(len(matchers)):
        matcher = matchers[at]
        words[at] = word_matching(conditions, matcher.start, matcher.stop, columns, 0, count) ^ -matcher.negated


@light_step
def _compound_features(
    state: Struct,
    matchers: Matchers,
    words: Ints,
    bit: int,
    slots: Ints,
    amounts: Floats,
    matched: Ints,
) -> int:
    count = FIRST_TERM
    for rule in range(len(matched)):
        matched[rule] = (words[rule] >> bit) & 1
    for term in range(len(words) - len(matched)):
        slots[count] = FIRST_TERM + term
        amounts[count] = 1.0
        count += (words[len(matched) + term] >> bit) & 1
    for slot in range(FIRST_TERM):
        slots[slot] = slot
    amounts[BIAS] = 1.0
    amounts[LAST_LABEL] = state.last_label
    amounts[SETTLED] = 0.0
    amounts[RULE] = 2.0 * matched[0] - 1 if matchers[0].stop > matchers[0].start else 0.0
    return count
