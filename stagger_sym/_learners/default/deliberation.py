"""What the concept's errors call for: a refinement, or an inquiry that ends in drift, in noise, or in nothing."""

from __future__ import annotations

import math

from stagger_sym._changes.accounts import Dated
from stagger_sym._learners.default.beliefs import Rival
from stagger_sym._learners.default.challenge import challenge
from stagger_sym._learners.default.decision import Decision
from stagger_sym._learners.default.mirages import is_overfitting
from stagger_sym._learners.default.recent import Noise
from stagger_sym._learners.default.refinement import refine, refine_in_doubt
from stagger_sym._learners.default.schedule import PACE
from stagger_sym._results.concept import Concept

# The log odds that errors have risen, at which an inquiry opens, and at which noise may be reported.
SUSPICION, NOISE_OVER_STEADY = -1.0, 2.5
# A rise that is still not clear after this many rows is mostly chance, so it is left to the alarm for longer.
FAINT_ROWS, FAINT_PACE = 80, 0.3
# A burst is over when it explains the rows this many nats better than lasting noise. It is at least this long.
BURST_OVER, SHORTEST_BURST = 4.0, 30
# Lasting noise is reported only after this many rows in which no other rule turned up.
NOISE_PATIENCE = 250
# It also waits until its kind is clear by this many nats, but not beyond this many rows.
KIND_EVIDENCE, KIND_PATIENCE = 3.0, 1500
# Noise is a rise in errors, so it needs this many calm rows before it.
CALM_ROWS = 50

_NO_BURST = Dated(-math.inf, 0, 0, 0)


def deliberate(decision: Decision) -> int:
    """Returns the row from which an error prompts the next decision."""
    beliefs, recent, now = decision.beliefs, decision.recent, decision.now
    noise = recent.noise(beliefs.rule, decision.calm)
    if noise.dated.evidence + decision.log_hazard > SUSPICION:
        decision.suspected = noise.dated.onset
        _inquire(decision, decision.calm, noise)
    elif _noise_is_open(decision):
        _inquire(decision, decision.since, recent.noise(beliefs.rule, decision.since))
    else:
        beliefs.leader = None
        refine(decision)
    if decision.suspected is not None:
        span = now - decision.suspected
        decision.watchful = span > FAINT_ROWS and not _is_clear(decision, noise)
        return now + int(span * (FAINT_PACE if decision.watchful else PACE))
    return now + (now - decision.calm) // 4 if _noise_is_open(decision) else decision.schedule.next_refinement


def _noise_is_open(decision: Decision) -> bool:
    """While the rows before it are held, reported noise may yet end, or turn out to be a drift."""
    return decision.beliefs.tenure.noisy and decision.calm > decision.since + CALM_ROWS


def _inquire(decision: Decision, start: int, noise: Noise) -> None:
    rule, leader, onset = decision.beliefs.rule, decision.beliefs.leader, noise.dated.onset
    burst = decision.recent.burst(rule, start, onset) if decision.now - onset > SHORTEST_BURST else _NO_BURST
    seed = Rival(rule, onset) if leader is None else leader if leader.onset > start else Rival(leader.expr, onset)
    drift = challenge(decision, start, seed, max(noise.dated.evidence, burst.evidence))
    if drift == math.inf or refine_in_doubt(
        decision, seed.onset, max(noise.dated.evidence, drift) + decision.log_hazard
    ):
        return
    tenure, has_ended = decision.beliefs.tenure, burst.evidence - noise.dated.evidence > BURST_OVER
    if start < decision.calm:  # it has been reported
        if has_ended:
            tenure.noisy, tenure.calm_since = False, max(burst.onset, tenure.calm_since)
    elif has_ended:
        _report(decision, start, burst.onset, decision.recent.noise(rule, start, burst.onset))
        tenure.noisy, tenure.calm_since = False, burst.onset
    elif drift < noise.dated.evidence and _has_lasted(decision, noise):
        tenure.noisy, tenure.calm_since = _report(decision, start, decision.now, noise), onset


def _is_clear(decision: Decision, noise: Noise) -> bool:
    return noise.dated.evidence + decision.log_hazard > NOISE_OVER_STEADY


def _has_lasted(decision: Decision, noise: Noise) -> bool:
    waited = decision.now - noise.dated.onset
    patience = NOISE_PATIENCE if noise.kind_evidence > KIND_EVIDENCE else KIND_PATIENCE
    return _is_clear(decision, noise) and waited > patience


def _report(decision: Decision, start: int, stop: int, noise: Noise) -> bool:
    """Close the inquiry. True if the noise was worth entering in the log."""
    rule, onset = decision.beliefs.rule, noise.dated.onset
    before = Concept(rule, decision.recent.counts(rule, start, onset))
    is_worth_it = _is_clear(decision, noise) and before.found and onset - start >= CALM_ROWS
    is_worth_it = is_worth_it and not is_overfitting(decision, start, onset, stop)
    if is_worth_it:
        decision.chronicle.add_noise(noise, before, noise.dated.evidence + decision.log_hazard)
    decision.settle()
    return is_worth_it
