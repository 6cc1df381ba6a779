"""How good a rule is on some rows, in nats: the evidence of its Table 1, less the cost of writing it down."""

from __future__ import annotations

import math

import numpy as np

from stagger_sym._compiler import light_step, unsigned
from stagger_sym._data.arrays import WINDOW_ROWS

# The beta prior on a rate of errors, as rows imagined in advance. It leans toward rules that are seldom wrong.
PRIOR_WRONG = 0.4
PRIOR_RIGHT = 1.0
# Each literal must also explain this share of what is unexplained, or real data would get long rules for small gains.
SHARE_PER_LITERAL = 0.012
# A rule that informs without beating the majority class, as with rare positives, counts for this much of its evidence.
WORTH_OF_LIFT = 0.1


def _log_rising(start: float) -> np.ndarray:
    return np.array([math.lgamma(start + count) - math.lgamma(start) for count in range(WINDOW_ROWS + 1)])


_WRONG = _log_rising(PRIOR_WRONG)
_RIGHT = _log_rising(PRIOR_RIGHT)
_BOTH = _log_rising(PRIOR_WRONG + PRIOR_RIGHT)


@light_step
def evidence(wrong: int, rows: int) -> float:
    """The log probability of a sequence with this many errors, whatever their rate."""
    return float(_WRONG[unsigned(wrong)] + _RIGHT[unsigned(rows - wrong)] - _BOTH[unsigned(rows)])


@light_step
def table_evidence(hits: int, matched: int, targets: int, rows: int) -> float:
    """With one rate of errors for matched rows and another for the rest. `hits` are the matched targets."""
    return evidence(matched - hits, matched) + evidence(targets - hits, rows - matched)


@light_step
def constant_evidence(targets: int, rows: int) -> float:
    return evidence(min(targets, rows - targets), rows)


@light_step
def score(hits: int, matched: int, targets: int, rows: int, cost: float, size: int) -> float:
    """The gain over having no rule. Half is for informing, and half for making few errors."""
    if size == 0:
        return 0.0
    if hits * rows <= matched * targets:
        return -cost - rows
    informing = table_evidence(hits, matched, targets, rows)
    predicting = evidence(matched - hits + targets - hits, rows)
    if 2 * (matched - hits + targets - hits) > rows:
        predicting = rows * math.log(0.5)
    weight = 1 + SHARE_PER_LITERAL * size
    baseline = constant_evidence(targets, rows) + cost
    return max((informing + predicting) / 2 * weight - baseline, WORTH_OF_LIFT * (informing * weight - baseline))
