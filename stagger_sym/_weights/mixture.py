"""Mixing the experts' probabilities with the rules' own, each by how well it has predicted (Bayes' rule).

At every row a little trust is handed out anew, so that one that was wrong for long can take over in a few rows.
"""

from __future__ import annotations

import math

import numpy as np

from stagger_sym._compiler import Struct, kernel, light_step
from stagger_sym._data.arrays import WINDOW_ROWS, Floats, Ints
from stagger_sym._weights.experts import EXPERTS

# The settled odds, as they are, follow the experts as one more model.
MODELS = EXPERTS + 1
# Rules earn their trust on the rows that they were found on. Where that does not carry over, as with labels that
# follow no sharp rule, the experts alone do better; `reliance` finds that out. It stays this far from 0 and from 1.
LEAST_RELIANCE = 1e-3
# To compare the concept with the experts, running totals are noted once in this many rows, as far back as the window:
# the rows by the concept's verdict and by label, and last the experts' log likelihood.
MARK_ROWS = 8
TOTALS = 5
MARKS = WINDOW_ROWS // MARK_ROWS + 2
# Keeps trust above zero after a prediction that was certain and wrong.
_FLOOR = 1e-12

FIELDS = [
    ("hazard", "<f8"),  # the share of all trust that is handed out anew at every row
    ("expert_trust", "<f8", MODELS),
    ("expert_share", "<f8"),
    ("reliance", "<f8"),  # the weight of the mixture with rules, against the one without
    ("totals", "<f8", TOTALS),
    ("marks", "<f8", (MARKS, TOTALS)),  # a ring
]


@light_step
def mix(state: Struct, matchers: np.ndarray, matched: Ints, chances: Floats) -> tuple[float, float]:
    """P(positive) with the rules and without them."""
    of_experts = 0.0
    expert_trust = 0.0
    of_rules = 0.0
    rule_trust = 0.0
    for expert in range(MODELS):
        of_experts += state.expert_trust[expert] * chances[expert]
        expert_trust += state.expert_trust[expert]
    for rule in range(state.rules):
        of_rules += matchers[rule].trust * matchers[rule].probability[matched[rule]]
        rule_trust += matchers[rule].trust
    return (of_experts + of_rules) / (expert_trust + rule_trust), of_experts / expert_trust


@light_step
def _likelihood(chance: float, label: int) -> float:
    return (chance if label else 1 - chance) + _FLOOR


@light_step
def reweigh(
    state: Struct,
    matchers: np.ndarray,
    matched: Ints,
    chances: Floats,
    with_rules: float,
    without_rules: float,
    label: int,
) -> None:
    for_rules = state.reliance * _likelihood(with_rules, label)
    against = (1 - state.reliance) * _likelihood(without_rules, label)
    state.reliance = min(max(for_rules / (for_rules + against), LEAST_RELIANCE), 1 - LEAST_RELIANCE)
    state.totals[2 * matched[0] + label] += 1
    state.totals[TOTALS - 1] += math.log(_likelihood(without_rules, label))
    for part in range(TOTALS):
        state.marks[(state.rows // MARK_ROWS + 1) % MARKS, part] = state.totals[part]
    total = 0.0
    for expert in range(MODELS):
        state.expert_trust[expert] *= _likelihood(chances[expert], label)
        total += state.expert_trust[expert]
    for rule in range(state.rules):
        matchers[rule].trust *= _likelihood(matchers[rule].probability[matched[rule]], label)
        total += matchers[rule].trust
    kept = (1 - state.hazard) / total
    for expert in range(MODELS):
        state.expert_trust[expert] = state.expert_trust[expert] * kept + state.hazard * state.expert_share
    for rule in range(state.rules):
        matchers[rule].trust = matchers[rule].trust * kept + state.hazard * matchers[rule].share


@kernel
def lead_of_concept(states: np.ndarray, first: int, last: int) -> float:
    """Twice its lead over the experts in the second best quarter of the rows between these two marks."""
    marks = states[0].marks
    best = -math.inf
    second = -math.inf
    start = marks[first % MARKS]
    stop = marks[last % MARKS]
    for quarter in range(4):
        before = marks[(first + quarter * (last - first) // 4) % MARKS]
        after = marks[(first + (quarter + 1) * (last - first) // 4) % MARKS]
        lead = before[TOTALS - 1] - after[TOTALS - 1]
        for cell in range(TOTALS - 1):
            rows = stop[cell] - start[cell]
            with_other_label = stop[cell ^ 1] - start[cell ^ 1]
            if rows:
                lead += (after[cell] - before[cell]) * math.log(rows / (rows + with_other_label))
        best, second = max(best, lead), max(second, min(best, lead))
    return 2 * second
