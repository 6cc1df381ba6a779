"""Looking for another rule on the rows since a suspected onset, and deciding whether the concept drifted to it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._learners.default.beliefs import Rival
from stagger_sym._learners.default.decision import Decision
from stagger_sym._learners.default.mirages import is_another_approximation
from stagger_sym._learners.default.searcher import Candidate

# The nats by which drift must beat each other account before it is reported.
DRIFT_OVER_STEADY, DRIFT_OVER_NOISE, DRIFT_OVER_REFINEMENT = 6.0, 4.0, 4.0
# A challenger that is at most this many nats behind noise seeds the next search.
LEADER_BEHIND_NOISE = 2.0
# One that would get less than this log share of the prediction does not go on trial, unless it leads.
LEAST_LOG_TRUST = -4.0
# When an attribute goes missing or its whole range moves, the concept gives every row one verdict, and a patchwork
# would fit both sides of the onset. It is a drift after this many such rows; from the lower number on, that is awaited.
IDLE_ROWS, MAYBE_IDLE_ROWS = 10, 3
# On this few rows the best rule is often the wrong one, so the runners-up are weighed too.
FEW_ROWS = 32
# In nats: saying that the new rule is a new one, or an earlier one. An earlier one is weighed once it has this trust.
NEW_COST, RECALL_COST, RECALL_TRUST = 2.5, 2.0, 0.01


class Challenger(NamedTuple):
    rule: Candidate | Boolean  # just found, or an earlier concept
    dated: Dated  # with the evidence over the concept, less the cost of the rule
    advantage: float  # the same over the predictions that were made


def challenge(decision: Decision, start: int, seed: Rival, noise_evidence: float) -> float:
    """Returns the evidence for drift, which is infinite if the concept was replaced."""
    beliefs, contest, onset = decision.beliefs, decision.contest, min(seed.onset, decision.now - 1)
    challengers = sorted(_challengers(decision, start, onset, seed.expr), key=lambda one: -one.dated.evidence)
    evidence = challengers[0].dated.evidence
    for challenger in reversed(challengers):
        log_trust = min(challenger.advantage, challenger.dated.evidence) + decision.log_hazard
        leads = challenger is challengers[0] and evidence > noise_evidence - LEADER_BEHIND_NOISE
        if log_trust < LEAST_LOG_TRUST and not leads:
            continue
        rule = challenger.rule
        expr = decision.searcher.express(rule, onset) if isinstance(rule, Candidate) else rule
        if expr is None or expr == beliefs.rule:
            continue
        rival = Rival(expr, challenger.dated.onset)
        contest.raise_trust(expr, 1, log_trust)
        contest.put_on_trial(rival)
        if leads:
            beliefs.leader, posterior = rival, evidence + decision.log_hazard
            is_decisive = posterior > DRIFT_OVER_STEADY and evidence - noise_evidence > DRIFT_OVER_NOISE
            if is_decisive and _conclude(decision, expr, challenger.dated._replace(evidence=posterior), start):
                return math.inf
    return evidence


def _challengers(decision: Decision, start: int, onset: int, seed: Boolean) -> list[Challenger]:
    beliefs, recent, searcher, trust = decision.beliefs, decision.recent, decision.searcher, decision.contest.trust
    outcome, constant = (
        searcher.search(onset, seed, [beliefs.rule], decision.schedule.take_turn()),
        recent.majority(onset),
    )
    found = outcome.candidates if decision.now - onset < FEW_ROWS else outcome.candidates[:1]
    entries = [(one, searcher.matches(one, start, constant), one.cost + NEW_COST) for one in found]
    recalled = max((old.expr for old in beliefs.archive), key=trust, default=None)
    if recalled is not None and recalled != beliefs.rule and trust(recalled) > RECALL_TRUST:
        entries.append((recalled, recent.matches(recalled, start), math.log(len(beliefs.archive)) + RECALL_COST))
    challengers = []
    for rule, matched, cost in entries:
        dated, advantage = recent.drift(beliefs.rule, matched, start)
        challengers.append(Challenger(rule, dated._replace(evidence=dated.evidence - cost), advantage - cost))
    return challengers


def _conclude(decision: Decision, expr: Boolean, dated: Dated, start: int) -> bool:
    """Drift, unless one rule fits the rows on both sides of the onset about as well. True if either is clear."""
    searcher = decision.searcher
    from_old, from_new = searcher.search(start, decision.beliefs.rule, [], 0), searcher.search(start, expr, [], 1)
    joint = max(from_old.candidates[0], from_new.candidates[0], key=lambda candidate: candidate.score)
    gain = decision.gain_throughout(joint, from_old.seed, start)
    idle, idle_since = _idleness(decision, start)
    if idle > IDLE_ROWS and dated.onset < idle_since:  # the challenger may be the patchwork
        plain = searcher.express(searcher.search(idle_since, expr, [], 0).candidates[0], idle_since)
        if plain is not None and plain != decision.beliefs.rule:
            expr, dated = plain, Dated(dated.evidence, idle_since, idle_since, max(idle_since, dated.latest))
    if dated.evidence - gain > DRIFT_OVER_REFINEMENT or idle > IDLE_ROWS:
        is_chance = idle < MAYBE_IDLE_ROWS and is_another_approximation(decision, start, dated.onset)
        decision.drift_to(expr, dated, reported=not is_chance)
        return True
    refined = searcher.express(joint, start) if gain > dated.evidence + 1 and idle < MAYBE_IDLE_ROWS else None
    if refined is not None:
        decision.refine_to(refined, joint.score - from_old.seed.score)
    return refined is not None


def _idleness(decision: Decision, start: int) -> tuple[float, int]:
    """How many rows of the concept's latest run of one verdict should have got the other; and where that run began."""
    matched = decision.recent.matches(decision.beliefs.rule, start)
    others = np.flatnonzero(matched != matched[-1])
    earlier = int(others[-1]) + 1 if len(others) else len(matched)
    return len(others) / earlier * (len(matched) - earlier) * decision.recent.independence, start + earlier
