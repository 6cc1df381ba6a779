"""Rival accounts of the recent rows: nothing changed; the same rule with more errors; or another rule.

Each is a log probability of the labels, summed over every row at which the change could have begun.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from stagger_sym._compiler import kernel, light_step, step, unsigned
from stagger_sym._data.arrays import Bools, Floats, Ints
from stagger_sym._search.score import evidence

# Noise that raises both kinds of error by different amounts could mimic any drift, so it is held less likely.
UNEVEN_NOISE_COST = 3.0
# The range of an onset leaves out this much of its probability on each side.
ONSET_TAIL = 0.025


class Dated(NamedTuple):
    """An account. Its rows count from the first one weighed."""

    evidence: float
    onset: int
    earliest: int
    latest: int


class Errors(NamedTuple):
    commissions: int
    matched: int
    omissions: int
    unmatched: int


@step
def _running(matched: Bools, positive: Bools) -> Ints:
    """The first three fields of `Errors` before each row, and after the last."""
    totals = np.empty((len(matched) + 1, 3), np.int64)
    commissions = 0
    matches = 0
    omissions = 0
    totals[0, 0] = 0
    totals[0, 1] = 0
    totals[0, 2] = 0
    for row in range(len(matched)):
        commissions = commissions + int(matched[row] > positive[row])
        matches = matches + int(matched[row])
        omissions += int(matched[row] < positive[row])
        totals[unsigned(row + 1), 0] = commissions
        totals[unsigned(row + 1), 1] = matches
        totals[unsigned(row + 1), 2] = omissions
    return totals


@light_step
def _between(totals: Ints, start: int, stop: int) -> Errors:
    first = unsigned(start)
    last = unsigned(stop)
    matched = totals[last, 1] - totals[first, 1]
    return Errors(
        totals[last, 0] - totals[first, 0], matched, totals[last, 2] - totals[first, 2], stop - start - matched
    )


@light_step
def _joined(first: Errors, second: Errors) -> Errors:
    return Errors(first[0] + second[0], first[1] + second[1], first[2] + second[2], first[3] + second[3])


@light_step
def _noisy(wrong: int, rows: int) -> float:
    """Noise at its worst makes labels random. It does not reverse them."""
    return evidence(wrong, rows) if 2 * wrong <= rows else evidence(rows // 2, rows)


@light_step
def _fit(errors: Errors) -> float:
    """With one rate of errors or one of each kind, whichever suits."""
    even = _noisy(errors.commissions + errors.omissions, errors.matched + errors.unmatched)
    return max(even, evidence(errors.commissions, errors.matched) + evidence(errors.omissions, errors.unmatched))


@light_step
def _rose(wrong_before: int, before: int, wrong_after: int, after: int) -> bool:
    return wrong_after * before > wrong_before * after


@light_step
def _random_noise(before: Errors, after: Errors) -> float:
    wrong = after.commissions + after.omissions
    rows = after.matched + after.unmatched
    if not _rose(before.commissions + before.omissions, before.matched + before.unmatched, wrong, rows):
        return -math.inf
    uneven = _noisy(after.commissions, after.matched) + _noisy(after.omissions, after.unmatched) - UNEVEN_NOISE_COST
    return _fit(before) + max(_noisy(wrong, rows), uneven)


@light_step
def _systematic_noise(before: Errors, after: Errors) -> float:
    best = -math.inf
    if _rose(before.commissions, before.matched, after.commissions, after.matched):
        unchanged = _joined(before, Errors(0, 0, after.omissions, after.unmatched))
        best = _fit(unchanged) + _noisy(after.commissions, after.matched)
    if _rose(before.omissions, before.unmatched, after.omissions, after.unmatched):
        unchanged = _joined(before, Errors(after.commissions, after.matched, 0, 0))
        best = max(best, _fit(unchanged) + _noisy(after.omissions, after.unmatched))
    return best


@step
def _date(by_onset: Floats) -> Dated:
    """`by_onset` is used up."""
    best = -math.inf
    total = 0.0
    for onset in range(len(by_onset)):
        if by_onset[onset] > best:
            best = by_onset[onset]
    if best == -math.inf:
        return Dated(-math.inf, 0, 0, 0)
    for onset in range(len(by_onset)):
        by_onset[onset] = math.exp(by_onset[onset] - best) if by_onset[onset] > best - 12 else 0.0
        total += by_onset[onset]
    earliest = 0
    median = 0
    latest = 0
    below = 0.0
    for onset in range(len(by_onset)):
        if by_onset[onset]:
            below += by_onset[onset] / total
        earliest = earliest + (below < ONSET_TAIL)
        median = median + (below < 0.5)
        latest += below < 1 - ONSET_TAIL
    return Dated(best + math.log(total), median, earliest, latest)


@kernel
def weigh_steady(matched: Bools, positive: Bools) -> float:
    return _fit(_between(_running(matched, positive), 0, len(matched)))


@kernel
def weigh_noise(matched: Bools, positive: Bools) -> tuple[float, Dated, Dated]:
    """No change, random noise, and systematic noise."""
    totals = _running(matched, positive)
    rows = len(matched)
    random = np.full(rows + 1, -math.inf)
    systematic = np.full(rows + 1, -math.inf)
    for onset in range(1, rows):
        before = _between(totals, 0, onset)
        after = _between(totals, onset, rows)
        random[onset], systematic[onset] = _random_noise(before, after), _systematic_noise(before, after)
    return _fit(_between(totals, 0, rows)), _date(random), _date(systematic)


@kernel
def weigh_burst(matched: Bools, positive: Bools, onset: int) -> Dated:
    """Noise that began at this row and is over. What is dated is its end."""
    totals = _running(matched, positive)
    rows = len(matched)
    by_end = np.full(rows + 1, -math.inf)
    for end in range(onset + 1, rows):
        calm = _joined(_between(totals, 0, onset), _between(totals, end, rows))
        noisy = _between(totals, onset, end)
        by_end[end] = max(_random_noise(calm, noisy), _systematic_noise(calm, noisy)) - math.log(end - onset + 100)
    return _date(by_end)


@kernel
def weigh_drift(old: Bools, new: Bools, positive: Bools, predicted: Floats) -> tuple[Dated, float]:
    """The old rule and then the new; and how much likelier that makes the labels than the predictions did."""
    old_totals = _running(old, positive)
    new_totals = _running(new, positive)
    rows = len(old)
    by_onset = np.full(rows + 1, -math.inf)
    advantage = np.full(rows + 1, -math.inf)
    likelihood = 1.0
    log_likelihood = 0.0
    best = -math.inf
    for onset in range(rows - 1, -1, -1):
        before = _between(old_totals, 0, onset)
        after = _between(new_totals, onset, rows)
        # Often the rule changes and the noise does not.
        by_onset[onset] = max(_fit(before) + _fit(after) - 1, _fit(_joined(before, after)) - 0.5)
        likelihood *= max(predicted[onset] if positive[onset] else 1 - predicted[onset], 1e-12)
        if likelihood < 1e-200:
            likelihood, log_likelihood = 1.0, log_likelihood + math.log(likelihood)
        best = max(best, by_onset[onset])
        if by_onset[onset] > best - 12:
            advantage[onset] = by_onset[onset] - _fit(before) - log_likelihood - math.log(likelihood)
    return _date(by_onset), _date(advantage).evidence
