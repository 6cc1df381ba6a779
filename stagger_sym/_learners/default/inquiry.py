"""Weighing the accounts of a rule's errors on the window: a better rule, another rule, or noise.

This only gathers evidence, and puts promising rules on trial. `judge_rule` gives the verdict, and the learner acts.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.verdict import (
    NOISE_OVER_STEADY,
    OVER_OTHERS,
    OVER_STEADY,
    Accounts,
    RuleVerdict,
    Standing,
    judge_rule,
)
from stagger_sym._data.arrays import by_column
from stagger_sym._learners.default.recent import Candidate, Noise, Recent
from stagger_sym._learners.default.rule import INFANCY, LEAST_TRUST, YOUTH, Rival, Rule
from stagger_sym._learners.default.searcher import FEW_ROWS, Searcher
from stagger_sym._results.record import KeptRows
from stagger_sym._search.conditions import match_rows

# A question is looked at again when the rows that bear on it have grown by this share.
PACE = 0.1
# Each search that finds nothing lengthens the wait for the next by this factor, up to this many rows.
BACK_OFF, LONGEST_WAIT = 1.4, 8192
# After infancy, a refinement must gain this many nats, or near ties would swap back and forth.
LEAST_GAIN = 0.5
# A sharp rule that is older than the window is refined only if that adds no errors on up to this many rows.
CONFIRMING_ROWS = 8192
# The log odds that errors have risen, at which an inquiry opens.
SUSPICION = -1.0
# In nats: saying that a rule is a new one, or that it is an earlier one.
RULE_COST = 2.25
# When an attribute goes missing or its whole range moves, the concept gives every row one verdict, and one longer
# rule would fit both sides. It is a drift once this many rows should have got the other verdict.
IDLE_ROWS = 10

_NEVER = Dated(-math.inf, 0, 0, 0)


class Finding(NamedTuple):
    verdict: RuleVerdict
    expr: Boolean | None = None  # for a drift or a refinement, the new rule
    dated: Dated = _NEVER  # its evidence is the log odds for a change, or the gain of a refinement
    noise: Noise | None = None
    until: int | None = None  # the end of a burst

    @property
    def is_clear(self) -> bool:
        return self.dated.evidence > NOISE_OVER_STEADY


class Inquiry:
    def __init__(
        self,
        rule: Rule,
        recent: Recent,
        searcher: Searcher,
        trust: dict[Boolean, float],
        standing: Callable[[], Standing],
        kept: Callable[[], KeptRows],
    ) -> None:
        self._rule, self._recent, self._searcher, self._trust = rule, recent, searcher, trust
        self._now, self._log_hazard = recent.now, math.log(rule.hazard(recent.now))
        self._since, self._steady = max(rule.since, recent.start), max(rule.steady_since, recent.start)
        self._standing, self._kept = standing, kept
        self._age, self._is_faint = self._now - rule.since, True

    def hold(self) -> Finding:
        rule, recent = self._rule, self._recent
        noise = recent.noise(rule.expr, self._steady)
        rule.suspected = noise.dated.onset if noise.dated.evidence + self._log_hazard > SUSPICION else None
        watching = self._standing().is_watched
        if not watching:
            rule.suspected = None
        elif rule.suspected is not None:
            return self._explain(self._steady, noise, rule.leader)
        elif rule.is_noise_open(self._recent.start):
            return self._explain(self._since, recent.noise(rule.expr, self._since), rule.leader)
        rule.leader = None
        return self._refine(watching)

    def next_look(self) -> tuple[int, bool]:
        """The row from which an error prompts the next inquiry, and whether the alarm may prompt one sooner."""
        rule, now = self._rule, self._now
        if rule.suspected is None:
            return now + (now - max(rule.steady_since, self._recent.start)) // 4 if rule.is_noise_open(
                self._recent.start
            ) else rule.next_search, self._standing().is_watched
        # A rise that is still not clear after a while is mostly chance, so it is left to the alarm for longer.
        is_left = self._is_faint and now - rule.suspected > INFANCY
        return now + int((now - rule.suspected) * PACE * (3 if is_left else 1)), is_left

    def _refine(self, watching: bool) -> Finding:
        rule, is_infant = self._rule, self._age < INFANCY
        is_given = rule.expr == rule.given  # a few rows cannot tell against the user's rule
        if is_given if is_infant else self._now < rule.next_search:
            return Finding("undecided")
        (best, *others), held = self._search_tenure()
        gain = best.score - held.score
        if (is_given or rule.first_held < rule.since) and self._age < YOUTH:
            gain -= held.cost  # it was not fitted to these rows
        is_constant = not len(best.conditions) + len(held.conditions)
        expr = self._searcher.express(best) if is_constant or gain > (1e-6 if is_infant else LEAST_GAIN) else None
        expr = None if expr == rule.expr else expr
        quiet = self._quiet_drift(expr) if watching and expr is not None else None
        if expr is not None and not quiet and self._is_worse_on_more_rows(best, held):
            expr = None
        self._back_off(succeeded=expr is not None, has_rule=not is_constant, watching=watching)
        for other in others if is_infant else ():
            if other.score > best.score - OVER_OTHERS and (second := self._searcher.express(other)) not in (
                None,
                expr,
                rule.expr,
            ):
                rule.put_on_trial(
                    Rival(second, self._since),
                    self._trust,
                    self._log_trust + other.score - held.score - (expr is None) * gain,
                )
        if expr is None:
            return Finding("undecided")
        return quiet or Finding("refinement", expr, _NEVER._replace(evidence=self._log_trust + gain))

    def _is_worse_on_more_rows(self, best: Candidate, held: Candidate) -> bool:
        """Fitted to the window alone, a sharp rule's thresholds would follow the noise in it for ever."""
        start = max(self._rule.steady_since, self._now - CONFIRMING_ROWS)
        if not self._rule.is_sharp or start >= self._recent.start:
            return False
        kept = self._kept().between(start)
        columns = by_column(kept.values)
        new, old = (match_rows(one.conditions, one.negated, columns, 0, len(kept)) for one in (best, held))
        return kept.tally(new).errors > kept.tally(old).errors

    def _back_off(self, *, succeeded: bool, has_rule: bool, watching: bool) -> None:
        rule = self._rule
        rule.failed_searches = (
            rule.failed_searches // 2
            if succeeded
            else rule.failed_searches + (PACE * BACK_OFF**rule.failed_searches < 5)
        )
        # A hard concept shows nothing until there are enough rows, so the pace holds until the window is full.
        slowest = 1 if has_rule or self._age > self._recent.window.size else PACE
        rule.next_search = self._now + min(
            int(self._age * min(PACE * BACK_OFF**rule.failed_searches, slowest)),
            LONGEST_WAIT if watching else YOUTH * 2,
        )

    def _quiet_drift(self, better: Boolean) -> Finding | None:
        """A rule that wins on the latest rows and loses on those before is no refinement, though no alarm rang."""
        recent, held, start = self._recent, self._rule.expr, self._steady
        dated, _ = recent.drift(held, better, start)
        throughout = recent.steady(better, start) - recent.steady(held, start)
        if self._now - start < FEW_ROWS or dated.evidence + self._log_hazard - max(throughout, 0) < OVER_STEADY:
            return None
        finding = self._explain(start, recent.noise(held, start), Rival(better, dated.onset))
        return None if finding.expr is None else finding

    def _explain(self, start: int, noise: Noise, leader: Rival | None) -> Finding:
        rule, recent, onset = self._rule, self._recent, noise.dated.onset
        burst = recent.burst(rule.expr, start, onset) if self._now - onset > INFANCY // 2 else _NEVER
        seed = (
            Rival(rule.expr, onset) if leader is None else leader if leader.onset > start else Rival(leader.expr, onset)
        )
        challenger, drift = self._challenge(start, seed, max(noise.dated.evidence, burst.evidence))
        accounts = Accounts(*(one.evidence + self._log_hazard for one in (drift, _NEVER, noise.dated, burst)))
        self._is_faint, better = accounts.noise < NOISE_OVER_STEADY, None

        def judge() -> RuleVerdict:
            return judge_rule(accounts, self._now - onset, noise.kind_evidence)

        if challenger is not None and judge() == "drift":
            better, gain = self._best_throughout(start, *self._searcher.search(start, challenger, [], 1))
            idle, idle_since = self._idleness(start)
            if idle > IDLE_ROWS and drift.onset < idle_since:
                challenger = self._searcher.express(self._searcher.search(idle_since, challenger, [], 0)[0][0])
                drift = Dated(drift.evidence, idle_since, idle_since, max(idle_since, drift.latest))
            gain = -math.inf if idle > IDLE_ROWS else min(gain, accounts.drift) if idle > IDLE_ROWS / 3 else gain
            accounts = accounts._replace(refinement=gain)
        elif seed.onset - self._since < YOUTH and self._now >= rule.next_search:
            # A young rule may only have met rows that it never described.
            rule.next_search = self._now + int((self._now - self._since) * PACE)
            better, gain = self._best_throughout(self._since, *self._search_tenure())
            accounts = accounts._replace(refinement=gain)
        verdict = judge()
        if verdict in ("drift", "refinement"):
            expr = challenger if verdict == "drift" else self._searcher.express(better)
            evidence = accounts.drift if verdict == "drift" else self._log_trust + accounts.refinement
            return (
                Finding("undecided")
                if expr in (None, rule.expr)
                else Finding(verdict, expr, drift._replace(evidence=evidence))
            )
        if verdict == "burst":
            noise = recent.noise(rule.expr, start, burst.onset)
        dated = noise.dated._replace(evidence=noise.dated.evidence + self._log_hazard)
        return Finding(verdict, None, dated, noise, burst.onset if verdict == "burst" else None)

    def _challenge(self, start: int, seed: Rival, noise_evidence: float) -> tuple[Boolean | None, Dated]:
        """Put the rules that fit the rows since the onset on trial. Returns the best, if it comes close to noise."""
        rule, recent, onset = self._rule, self._recent, min(seed.onset, self._now - 1)
        found, _ = self._searcher.search(onset, seed.expr, [rule.expr], self._take_turn())
        is_mature = onset - rule.since > YOUTH  # a young rule's terms may stand by luck
        entries: list[tuple[Candidate | Boolean, float]] = [
            (one, one.change_cost if is_mature else one.cost)
            for one in (found if self._now - onset < INFANCY // 2 else found[:1])
        ]
        recalled = max(
            (old.expr for old in rule.earlier), key=lambda expr: self._trust.get(expr, 0.0), default=rule.expr
        )
        if recalled != rule.expr and self._trust.get(recalled, 0.0) > math.sqrt(LEAST_TRUST):
            entries.append((recalled, math.log(len(rule.earlier))))
        weighed = [(*recent.drift(rule.expr, one, start), cost + RULE_COST, one) for one, cost in entries]
        weighed.sort(key=lambda entry: entry[2] - entry[0].evidence)
        best = weighed[0][0]._replace(evidence=weighed[0][0].evidence - weighed[0][2])
        leader = None
        for entry in reversed(weighed):
            dated, advantage, cost, one = entry
            log_trust = min(advantage, dated.evidence) - cost + self._log_hazard
            leads = entry is weighed[0] and best.evidence > noise_evidence - OVER_OTHERS / 2
            if (leads or log_trust > -OVER_OTHERS) and (expr := self._searcher.express(one)) not in (None, rule.expr):
                rule.put_on_trial(Rival(expr, dated.onset), self._trust, log_trust)
                if leads:
                    leader, rule.leader = expr, rule.rivals[0]
        return leader, best

    def _best_throughout(self, start: int, found: list[Candidate], held: Candidate) -> tuple[Candidate, float]:
        """The best rule that a search found, and the evidence that it has held all along, not the concept."""
        best = found[0]
        gain = self._recent.steady(best, start) - best.cost - self._recent.steady(self._rule.expr, start) + held.cost
        return best, gain if best.score > held.score else min(gain, 0.0)

    def _idleness(self, start: int) -> tuple[float, int]:
        """How many rows of the concept's latest run of one verdict should have got the other; and where it began."""
        matched = self._recent.matches(self._rule.expr, start)
        others = np.flatnonzero(matched != matched[-1])
        earlier = int(others[-1]) + 1 if len(others) else len(matched)
        return len(others) / earlier * (len(matched) - earlier), start + earlier

    def _search_tenure(self) -> tuple[list[Candidate], Candidate]:
        familiar = [old.expr for old in self._rule.earlier[-1:] if self._age < YOUTH]
        familiar += [] if self._rule.given is None else [self._rule.given]
        return self._searcher.search(self._since, self._rule.expr, familiar, self._take_turn())

    @property
    def _log_trust(self) -> float:
        return math.log(self._trust.get(self._rule.expr, 0.0) + 1e-300)

    def _take_turn(self) -> int:
        self._rule.searches += 1
        return self._rule.searches
