"""Describing the same concept better."""

from __future__ import annotations

import math

from sympy.logic.boolalg import Boolean

from stagger_sym._learners.default.beliefs import Rival
from stagger_sym._learners.default.challenge import DRIFT_OVER_STEADY, challenge
from stagger_sym._learners.default.decision import YOUNG, Decision
from stagger_sym._learners.default.schedule import PACE
from stagger_sym._learners.default.searcher import Outcome

# A refinement must gain this many nats, or near ties would swap back and forth.
LEAST_GAIN = 0.5
# For this many rows of a concept every error prompts a search, any gain counts, and close seconds go on trial.
INFANCY = 64
CLOSE_SECOND = 3.0
# On fewer rows than this, a drift that raised no alarm cannot be told from a refinement.
ROWS_FOR_QUIET_DRIFT = 100


def refine(decision: Decision) -> None:
    """When the concept's errors are steady."""
    beliefs, start, is_infant = decision.beliefs, decision.since, decision.age < INFANCY
    if decision.recent.window.is_refilling or (decision.now < decision.schedule.next_refinement and not is_infant):
        return
    outcome = decision.search_tenure()
    best = outcome.candidates[0]
    gain = best.score - outcome.seed.score
    if beliefs.tenure.recalled and decision.age < YOUNG:
        gain -= outcome.seed.cost  # a recalled rule was paid for when it first held
    is_constant = not len(best.conditions) + len(outcome.seed.conditions)
    expr = decision.searcher.express(best, start) if is_constant or gain > (1e-6 if is_infant else LEAST_GAIN) else None
    succeeded = expr is not None and expr != beliefs.rule
    if succeeded and not _is_quiet_drift(decision, expr):
        decision.refine_to(expr, gain)
    if is_infant:
        _try_close_seconds(decision, outcome, start)
    decision.schedule.note_refinement(decision.now, decision.age, succeeded, has_rule=not is_constant)


def refine_in_doubt(decision: Decision, onset: int, change_evidence: float) -> bool:
    """Errors have risen, but a young rule may only have met rows that it never described. True if so."""
    start, schedule = decision.since, decision.schedule
    if decision.recent.window.is_refilling or decision.now < schedule.next_refinement or onset - start >= YOUNG:
        return False
    schedule.next_refinement = decision.now + int((decision.now - start) * PACE)
    (best, *_), held = decision.search_tenure()
    if best.score <= held.score or decision.gain_throughout(best, held, start) < change_evidence + 1:
        return False
    expr = decision.searcher.express(best, start)
    if expr is None or expr == decision.beliefs.rule:
        return False
    decision.refine_to(expr, best.score - held.score)
    return True


def _try_close_seconds(decision: Decision, outcome: Outcome, start: int) -> None:
    contest, rule, (best, *others) = decision.contest, decision.beliefs.rule, outcome.candidates
    for other in others:
        expr = decision.searcher.express(other, start) if other.score > best.score - CLOSE_SECOND else None
        if expr is not None and expr != rule:
            contest.raise_trust(expr, contest.trust(rule), other.score - best.score)
            contest.put_on_trial(Rival(expr, start))


def _is_quiet_drift(decision: Decision, expr: Boolean) -> bool:
    """A rule that wins on the latest rows and loses on those before is no refinement. True if it was dealt with."""
    recent, rule, start = decision.recent, decision.beliefs.rule, decision.calm
    if decision.now - start < ROWS_FOR_QUIET_DRIFT:
        return False
    matched = recent.matches(expr, start)
    dated, _ = recent.drift(rule, matched, start)
    throughout = recent.steady(matched, start) - recent.steady(recent.matches(rule, start), start)
    if dated.evidence + decision.log_hazard - max(throughout, 0) < DRIFT_OVER_STEADY:
        return False
    return challenge(decision, start, Rival(expr, dated.onset), recent.noise(rule, start).dated.evidence) == math.inf
