"""Changes that only seem so, where no short rule is true.

A rule flatters itself on the rows it was fitted to. Predictions were made before their labels came, so they are the
check. It uses the later half of the rows before the onset, because the earlier half holds the mistakes of learning.
"""

from __future__ import annotations

import math

from stagger_sym._data.arrays import Bools
from stagger_sym._learners.default.decision import Decision

# The standard errors by which wrong predictions must rise for a doubtful change to be reported.
RISE_FOR_NOISE, RISE_FOR_DRIFT = 2.5, 1.5


def is_overfitting(decision: Decision, start: int, onset: int, stop: int) -> bool:
    """The concept's errors rose only because it was fitted to the rows before the onset."""
    middle, mistakes = (start + onset) // 2, decision.recent.mistakes
    is_fresh = decision.contest.concept_born > middle
    return is_fresh and _rise(mistakes(middle, onset), mistakes(onset, stop)) < RISE_FOR_NOISE


def is_another_approximation(decision: Decision, start: int, onset: int) -> bool:
    """Predictions beat the concept and are no worse since the onset: another rule fits that stretch by chance."""
    recent, middle = decision.recent, (start + onset) // 2
    before = recent.mistakes(middle, onset)
    is_approximate = recent.counts(decision.beliefs.rule, middle, onset).errors > int(before.sum())
    return is_approximate and _rise(before, recent.mistakes(onset, decision.now)) < RISE_FOR_DRIFT


def _rise(before: Bools, after: Bools) -> float:
    if not (len(before) and len(after)):
        return 0.0
    pooled = (before.sum() + after.sum()) / (len(before) + len(after))
    error = math.sqrt(pooled * (1 - pooled) * (1 / len(before) + 1 / len(after)))
    return float(after.mean() - before.mean()) / error if error else 0.0
