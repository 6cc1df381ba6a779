"""One decision: refine the concept, put a rival on trial, or conclude that it was drift or noise."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._learning.adaptive.frontier import Mover
from stagger_sym._learning.adaptive.kernels.accounts import Dated
from stagger_sym._learning.adaptive.predictor import Voice
from stagger_sym._learning.adaptive.recent import Noise, Recent
from stagger_sym._learning.adaptive.searcher import Candidate, Searcher
from stagger_sym._learning.adaptive.tenure import MAX_ARCHIVED, Archived, Tenure, error_rate, odds_of
from stagger_sym._lineage import Error, Node
from stagger_sym._logic.forms import to_form
from stagger_sym._results.concept import Concept

if TYPE_CHECKING:
    from stagger_sym._learning.adaptive.learner import AdaptiveLearner

SUSPICION = -2.0
DRIFT_OVER_STEADY = 6.0
DRIFT_OVER_NOISE = 3.0
DRIFT_OVER_REFINEMENT = 4.0
NOISE_OVER_STEADY = 5.0
BURST_OVER = 4.0
NOISE_PATIENCE = 250
KIND_EVIDENCE = 3.0
REFINEMENT_GAIN = 0.5
MAX_RIVALS = 4
LEAST_TRUST = -4.0
PACE = 0.1
YOUNG = 400


class Challenge(NamedTuple):
    candidate: Candidate | None
    expr: Boolean | None
    dated: Dated
    advantage: float
    cost: float


class Deliberation:
    def __init__(self, learner: AdaptiveLearner) -> None:
        self.learner = learner
        self.recent = recent = Recent(learner.window, learner.translator)
        self.now = recent.now
        error: Error = "omission" if recent.positive(self.now - 1)[0] else "commission"
        self.mover = Mover(learner.frontier, learner.lineage, self.now - 1, error)
        stock = [node.expr for node in learner.frontier.terms]
        kinds = learner.predictor.factors.attributes["kind"].copy()
        self.searcher = Searcher(recent, kinds, stock, learner.max_literals)
        self.log_hazard = math.log(learner.hazard)
        self.trust = dict(zip(learner.predictor.rules[::-1], learner.predictor.trust()[::-1], strict=True))
        self.suspected: int | None = None

    @property
    def since(self) -> int:
        return max(self.learner.tenure.since, self.recent.start)

    @property
    def calm(self) -> int:
        return max(self.learner.tenure.calm_since, self.recent.start)

    def run(self) -> None:
        learner, schedule = self.learner, self.learner.schedule
        noise = self.recent.noise(learner.rule, self.calm)
        if noise.dated.evidence + self.log_hazard > SUSPICION:
            self.suspected = noise.dated.onset
            self.inquire(self.calm, noise)
        elif learner.tenure.noisy and self.calm > self.since + 50:
            self.inquire(self.since, self.recent.noise(learner.rule, self.since))
        else:
            learner.schedule.lead = None
            if self.now >= schedule.next_refinement or self.now - self.since < 64:
                self.refine()
        self.install()

    def turn(self) -> int:
        self.learner.schedule.searches += 1
        return self.learner.schedule.searches

    def familiar(self) -> list[Boolean]:
        learner = self.learner
        return [learner.archive[-1].expr] if learner.archive and self.now - learner.tenure.since < YOUNG else []

    def refine(self) -> None:
        learner, recent, schedule, start = self.learner, self.recent, self.learner.schedule, self.since
        outcome = self.searcher.search(start, learner.rule, self.familiar(), self.turn())
        best, age = outcome.candidates[0], self.now - learner.tenure.since
        gain = best.score - outcome.seed.score
        if learner.tenure.recalled and age < YOUNG:
            gain -= outcome.seed.cost
        improves = gain > REFINEMENT_GAIN * (age > 32) + 1e-6 or not len(best.conditions) + len(outcome.seed.conditions)
        expr = self.searcher.express(best, start) if improves else None
        if expr is None or expr == learner.rule:
            schedule.failures += 1
        else:
            schedule.failures = schedule.failures // 2
            if not self.is_quiet_drift(expr, best, outcome.seed):
                self.adopt(expr, gain)
        if age < 64:
            for candidate in outcome.candidates[1:]:
                if candidate.score > best.score - 3 and (other := self.searcher.express(candidate, start)) is not None:
                    trust = self.trust.get(learner.rule, 0) * math.exp(candidate.score - best.score)
                    self.try_out(other, trust, start)
        age = self.now - learner.tenure.since
        schedule.next_refinement = self.now + min(int(age * min(PACE * 1.4 ** min(schedule.failures, 9), 1)), 4096)

    def is_quiet_drift(self, expr: Boolean, found: Candidate, seed: Candidate) -> bool:
        """A rule that wins on the latest rows and loses on those before is no refinement."""
        recent, start = self.recent, self.calm
        if self.now - start < 100:
            return False
        dated, _ = recent.drift(self.learner.rule, recent.matches(expr, start), start)
        old = recent.steady(recent.matches(self.learner.rule, start), start)
        throughout = recent.steady(recent.matches(expr, start), start) - old
        if dated.evidence + self.log_hazard - max(throughout, 0) < DRIFT_OVER_STEADY:
            return False
        noise = recent.noise(self.learner.rule, start)
        return self.challenge(start, dated.onset, expr, noise.dated.evidence)

    def inquire(self, start: int, noise: Noise) -> None:
        learner, recent = self.learner, self.recent
        onset = noise.dated.onset
        burst = recent.burst(learner.rule, start, onset) if self.now - onset > 30 else Dated(-math.inf, 0, 0, 0)
        seed = learner.schedule.lead if learner.schedule.lead is not None else learner.rule
        if learner.schedule.lead is not None and learner.schedule.lead_onset > start:
            onset = learner.schedule.lead_onset
        if self.challenge(start, onset, seed, max(noise.dated.evidence, burst.evidence)):
            return
        if self.now >= learner.schedule.next_refinement and onset - self.since < YOUNG and self.refine_in_doubt(noise):
            return
        self.consider_noise(start, noise, burst)

    def refine_in_doubt(self, noise: Noise) -> bool:
        learner, recent, start = self.learner, self.recent, self.since
        outcome = self.searcher.search(start, learner.rule, self.familiar(), self.turn())
        best = outcome.candidates[0]
        gain = self.gain_throughout(best, outcome.seed, start)
        learner.schedule.next_refinement = self.now + int((self.now - start) * PACE)
        if gain < max(noise.dated.evidence, self.best_drift) + self.log_hazard + 1 or best.score <= outcome.seed.score:
            return False
        expr = self.searcher.express(best, start)
        if expr is None or expr == learner.rule:
            return False
        self.adopt(expr, best.score - outcome.seed.score)
        return True

    def gain_throughout(self, found: Candidate, seed: Candidate, start: int) -> float:
        recent = self.recent
        new = recent.steady(self.searcher.matches(found, start, recent.majority(start)), start) - found.cost
        return new - recent.steady(recent.matches(self.learner.rule, start), start) + seed.cost

    def challenge(self, start: int, onset: int, seed: Boolean, noise_evidence: float) -> bool:
        """Look for another rule on the rows since the onset. True if the concept changed."""
        learner, recent, rule = self.learner, self.recent, self.learner.rule
        onset = min(onset, self.now - 1)
        outcome, constant = self.searcher.search(onset, seed, [rule], self.turn()), recent.majority(onset)
        challenges = []
        for candidate in outcome.candidates[: 3 if self.now - onset < 32 else 1]:
            dated, advantage = recent.drift(rule, self.searcher.matches(candidate, start, constant), start)
            challenges.append(Challenge(candidate, None, dated, advantage, candidate.cost + 1))
        recalled = max(learner.archive, key=lambda old: self.trust.get(old.expr, 0), default=None)
        if recalled and self.trust.get(recalled.expr, 0) > 0.01 and recalled.expr != rule:
            dated, advantage = recent.drift(rule, recent.matches(recalled.expr, start), start)
            challenges.append(Challenge(None, recalled.expr, dated, advantage, math.log(len(learner.archive)) + 2))
        challenges.sort(key=lambda challenge: challenge.cost - challenge.dated.evidence)
        best = challenges[0]
        self.best_drift = evidence = best.dated.evidence - best.cost
        decisive = evidence + self.log_hazard > DRIFT_OVER_STEADY and evidence - noise_evidence > DRIFT_OVER_NOISE
        for challenge in challenges[::-1]:
            log_trust = challenge.advantage - challenge.cost + self.log_hazard
            leads = challenge is best and evidence > noise_evidence - 2
            if log_trust < LEAST_TRUST and not leads:
                continue
            expr = challenge.expr if challenge.candidate is None else self.searcher.express(challenge.candidate, onset)
            if expr is None or expr == rule:
                continue
            self.try_out(expr, math.exp(min(log_trust, 5)), challenge.dated.onset)
            if leads:
                learner.schedule.lead, learner.schedule.lead_onset = expr, challenge.dated.onset
                if decisive:
                    return self.conclude(expr, challenge.dated._replace(evidence=evidence + self.log_hazard), start)
        return False

    def conclude(self, expr: Boolean, dated: Dated, start: int) -> bool:
        """Drift, unless one rule fits the rows on both sides of the onset about as well."""
        learner = self.learner
        outcome = self.searcher.search(start, learner.rule, [], 0)
        joint = max(
            outcome.candidates[0], self.searcher.search(start, expr, [], 1).candidates[0], key=lambda c: c.score
        )
        gain = self.gain_throughout(joint, outcome.seed, start)
        if dated.evidence - gain > DRIFT_OVER_REFINEMENT:
            self.drift(expr, dated)
            return True
        if gain > dated.evidence + 1 and (refined := self.searcher.express(joint, start)) is not None:
            self.adopt(refined, joint.score - outcome.seed.score)
            return True
        return False

    def try_out(self, expr: Boolean, trust: float, onset: int) -> None:
        learner = self.learner
        if expr == learner.rule:
            return
        self.trust[expr] = max(self.trust.get(expr, 0), trust)
        rivals = {**dict(learner.schedule.rivals), expr: onset}
        kept = sorted(rivals, key=lambda rival: (rival != expr, -self.trust.get(rival, 0)))[:MAX_RIVALS]
        learner.schedule.rivals = [(rival, rivals[rival]) for rival in kept]
        nodes = {node.expr: node for node in learner.frontier.rivals}
        self.mover.set_rivals([nodes.get(rival) or self.mover.propose(rival) for rival in kept if to_form(rival).size])

    def establish(self, expr: Boolean, start: int) -> None:
        recent = self.recent

        def fails(move: Node) -> bool:
            return self.fails(move, recent, start)

        self.mover.establish(self.mover.propose(expr) if to_form(expr).size else None, fails)
        self.learner.rule, self.learner.schedule.rivals, self.learner.schedule.lead = expr, [], None
        self.learner.predictor.states["alarms"] = 0
        self.suspected = None

    def fails(self, move: Node, recent: Recent, start: int) -> bool:
        """A move fails when it no longer tells the label better than each of its sponsors."""
        lineage = self.learner.lineage
        if lineage.operator(move) == "NOT":
            return False
        own = recent.steady(recent.matches(move.expr, start), start)
        return any(own < recent.steady(recent.matches(s.expr, start), start) + 1 for s in lineage.sponsors(move))

    def adopt(self, expr: Boolean, gain: float) -> None:
        learner = self.learner
        former = self.trust.get(learner.rule, 0)
        self.trust[expr] = max(self.trust.get(expr, 0), min(former * math.exp(min(gain, 30)), 50))
        self.establish(expr, self.since)
        self.revise_latest_change()

    def drift(self, expr: Boolean, dated: Dated) -> None:
        learner, tenure, changes = self.learner, self.learner.tenure, self.learner.journal.changes
        onset = min(max(dated.onset, self.since + 1), self.now - 1)
        former_since = tenure.calm_since
        if tenure.noisy and changes[-1].onset >= dated.earliest - 100:
            changes.pop()  # what looked like noise was this drift
            former_since = tenure.since
        before = Concept(learner.rule, self.recent.counts(learner.rule, self.since, onset))
        if before.found:
            learner.archive.append(Archived(before.expr, before.counts, tenure.first_held))
        learner.tenure = Tenure(onset, onset, former_since, onset)
        self.establish(expr, onset)
        learner.journal.add_change(self.dated_change(before, dated._replace(onset=onset), self.now - 1))
        del learner.archive[:-MAX_ARCHIVED]
        learner.schedule.failures, learner.schedule.next_refinement = 0, 0
        learner.schedule.drifts += 1

    def dated_change(self, before: Concept, dated: Dated, detected: int):
        learner, recent = self.learner, self.recent
        earlier = next(
            (old for old in reversed(learner.archive) if old.expr != before.expr and self.same(old.expr, learner.rule)),
            None,
        )
        if earlier:
            learner.archive.remove(earlier)
            learner.tenure.first_held = earlier.first_held
        elif not learner.tenure.recalled:
            learner.tenure.first_held = dated.onset
        learner.tenure.since = learner.tenure.calm_since = dated.onset
        recalled = learner.tenure.recalled
        return learner.date_change(
            "recurrence" if recalled else "drift",
            before,
            learner.rule,
            onset=dated.onset,
            onset_range=(min(dated.earliest, dated.onset), max(dated.onset, min(dated.latest, detected))),
            detected=detected,
            evidence=dated.evidence,
            recurs_from=learner.tenure.first_held if recalled else None,
        )

    def same(self, first: Boolean, second: Boolean) -> bool:
        if first == second:
            return True
        if not set(to_form(first).attributes) & set(to_form(second).attributes):
            return False
        one, other = self.recent.matches(first, self.recent.start), self.recent.matches(second, self.recent.start)
        matched = np.count_nonzero(one)
        return bool(np.count_nonzero(one != other) < 0.05 * min(matched, len(one) - matched))

    def revise_latest_change(self) -> None:
        """The latest drift is dated and named again as its new rule is refined."""
        learner, recent, tenure, changes = self.learner, self.recent, self.learner.tenure, self.learner.journal.changes
        if not changes or changes[-1].kind == "noise" or tenure.since < recent.start:
            return
        latest, start = changes[-1], max(tenure.former_since, recent.start)
        if self.same(latest.before.expr, learner.rule):
            changes.pop()
            old = learner.archive.pop() if latest.before.found else None
            learner.tenure = Tenure(
                tenure.former_since, self.now - 1, 0, old.first_held if old else tenure.former_since
            )
            return
        dated = Dated(latest.evidence, latest.onset, *latest.onset_range)
        if latest.onset - start >= min(100, (latest.onset - tenure.former_since)):
            redated, _ = recent.drift(latest.before.expr, recent.matches(learner.rule, start), start)
            if start < redated.onset <= latest.detected:
                dated = redated._replace(evidence=latest.evidence)
        changes[-1] = self.dated_change(latest.before, dated, latest.detected)

    def consider_noise(self, start: int, noise: Noise, burst: Dated) -> None:
        learner, tenure = self.learner, self.learner.tenure
        ended = burst.evidence - noise.dated.evidence > BURST_OVER
        if start < self.calm:  # already reported
            if ended:
                tenure.noisy, tenure.calm_since = False, max(burst.onset, tenure.calm_since)
            return
        if ended:
            noise = self.recent.noise(learner.rule, start, burst.onset)
        waited = self.now - noise.dated.onset
        is_clear = noise.dated.evidence + self.log_hazard > NOISE_OVER_STEADY
        if not ended:
            is_kind_clear = noise.kind_evidence > KIND_EVIDENCE or waited > 1500
            if not (is_clear and waited > NOISE_PATIENCE and is_kind_clear and self.best_drift < noise.dated.evidence):
                return
        onset = noise.dated.onset
        before = Concept(learner.rule, self.recent.counts(learner.rule, start, onset))
        reported = is_clear and before.found and onset - start >= 50
        if reported:
            learner.journal.add_change(
                learner.date_change(
                    "noise",
                    before,
                    learner.rule,
                    onset=onset,
                    onset_range=(noise.dated.earliest, noise.dated.latest),
                    detected=self.now - 1,
                    evidence=noise.dated.evidence + self.log_hazard,
                    noise=noise.kind,
                )
            )
        tenure.calm_since, tenure.noisy = burst.onset if ended else onset, reported and not ended
        learner.predictor.states["alarms"] = 0
        self.suspected = None

    def install(self) -> None:
        learner, recent, schedule = self.learner, self.recent, self.learner.schedule
        counts = recent.counts(learner.rule, self.calm, self.suspected)
        odds, errors = odds_of(counts), error_rate(counts)
        if any(self.trust.get(rival, 0) < 1e-4 and rival != schedule.lead for rival, _ in schedule.rivals):
            schedule.rivals = [(r, o) for r, o in schedule.rivals if self.trust.get(r, 0) >= 1e-4 or r == schedule.lead]
            kept = dict(schedule.rivals)
            self.mover.set_rivals([node for node in learner.frontier.rivals if node.expr in kept])
        voices = [Voice(learner.rule, odds, self.trust.pop(learner.rule, 0))]
        for rival, onset in schedule.rivals:
            tallied = recent.counts(rival, max(onset, recent.start))
            voices.append(Voice(rival, odds_of(tallied, error_rate(tallied, errors, 4)), self.trust.pop(rival, 0)))
        voices += [Voice(old.expr, odds_of(old.counts), self.trust.pop(old.expr, 0)) for old in learner.archive]
        terms = [node.expr for node in learner.frontier.terms]
        learner.predictor.install(learner.translator, voices, len(learner.archive), terms)
        if self.suspected is None:
            level, due = -self.log_hazard + 1, schedule.next_refinement
            if learner.tenure.noisy and self.calm > self.since + 50:
                due = self.now + (self.now - self.calm) // 4
        else:
            level, due = math.inf, self.now + int((self.now - self.suspected) * PACE)
        learner.predictor.set_alarm(odds, level, due, learner.hazard)
