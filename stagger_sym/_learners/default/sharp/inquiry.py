"""Weighing the accounts of a rule's errors on the window: a better rule, another rule, or noise.

This gathers evidence, paces the searches, and puts promising rules on trial. `judge_rule` gives the verdict.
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
    Accounts,
    RuleVerdict,
    Standing,
    judge_rule,
)
from stagger_sym._data.arrays import by_column
from stagger_sym._learners.default.sharp.recent import FoundRule, Noise, Recent
from stagger_sym._learners.default.sharp.rule import INFANCY, LEAST_TRUST, YOUTH, Rival, Rule, Trust
from stagger_sym._learners.default.sharp.searcher import Searcher
from stagger_sym._search.conditions import match_rows

# A question is looked at again when the rows that bear on it have grown by this share.
PACE = 0.1
# Each search that finds nothing lengthens the wait for the next by this factor.
BACK_OFF = 1.4
# Failures stop counting at this pace, so that a few successes bring the searches back.
SLOWEST_PACE = 5
# The longest wait in rows: while the alarm watches the rule, and while only searches can notice a new one.
LONGEST_WAIT = 8192
LONGEST_UNWATCHED_WAIT = 2 * YOUTH
# A refinement must gain this many nats, or near ties would swap back and forth. In infancy, more than rounding does.
LEAST_GAIN = 0.5
LEAST_INFANT_GAIN = 1e-6
# A sharp rule that is older than the window is refined only if that adds no errors on up to this many rows.
CONFIRMING_ROWS = 8192
# The log odds that errors have risen, at which an inquiry opens.
SUSPICION = -1.0
# In nats: saying that a rule is a new one, or that it is an earlier one.
RULE_COST = 2.25
# For this many rows after an onset, too few to choose by, every rule found goes on trial, and no burst can be over.
FRESH_ROWS = INFANCY // 2
# An earlier concept is weighed as the new rule once its share of the prediction has grown to this.
RECALLED_TRUST = math.sqrt(LEAST_TRUST)
# When an attribute goes missing or its whole range moves, the concept gives every row one verdict, and one longer
# rule would fit both sides. It is a drift once this many rows should have got the other verdict. From this many on,
# no refinement may outweigh the drift.
IDLE_ROWS = 10
NEARLY_IDLE_ROWS = IDLE_ROWS / 3

_NEVER = Dated(-math.inf, 0, 0, 0)
_TINY = 1e-300


class Finding(NamedTuple):
    verdict: RuleVerdict
    expr: Boolean | None = None  # for a drift or a refinement, the new rule
    dated: Dated = _NEVER  # its evidence is the log odds for a change, or the gain of a refinement
    noise: Noise | None = None
    until: int | None = None  # the end of a burst
    is_faint: bool = True  # the errors have not clearly risen

    @property
    def is_clear(self) -> bool:
        return self.dated.evidence > NOISE_OVER_STEADY


class _Challenger(NamedTuple):
    """A rule that may have taken over from the concept."""

    rule: FoundRule | Boolean
    dated: Dated
    advantage: float  # over the predictions that were made
    cost: float

    @property
    def evidence(self) -> float:
        return self.dated.evidence - self.cost


class Inquiry:
    def __init__(self, rule: Rule, recent: Recent, searcher: Searcher, trust: Trust) -> None:
        self._rule = rule
        self._recent = recent
        self._searcher = searcher
        self._trust = trust
        self._now = recent.now
        self._age = recent.now - rule.since
        self._log_hazard = math.log(rule.hazard(recent.now))
        self._since = max(rule.since, recent.start)
        self._steady = max(rule.steady_since, recent.start)

    def hold(self, standing: Callable[[], Standing]) -> Finding:
        """The rule's `standing` leaves out the rows under suspicion, so it is read once those are known."""
        rule = self._rule
        noise = self._recent.noise(rule.expr, self._steady)
        is_suspect = noise.dated.evidence + self._log_hazard > SUSPICION
        rule.suspected = noise.dated.onset if is_suspect else None
        is_watched = standing().is_watched
        if not is_watched:
            rule.suspected = None
        elif is_suspect:
            return self._explain(self._steady, noise)
        elif rule.is_noise_open(self._recent.start):
            return self._explain(self._since, self._recent.noise(rule.expr, self._since))
        rule.leader = None
        return self._refine(is_watched)

    def _refine(self, is_watched: bool) -> Finding:
        """With no rise in errors to explain, look for a rule that has been better all along."""
        rule = self._rule
        is_infant = self._age < INFANCY
        is_given = rule.expr == rule.given
        # A few rows cannot tell against the user's rule.
        is_due = not is_given if is_infant else self._now >= rule.next_search
        if not is_due:
            return Finding("undecided")
        (best, *others), held = self._search_tenure()
        gain = best.score - held.score
        if (is_given or rule.first_held < rule.since) and self._age < YOUTH:
            gain -= held.cost  # it was not fitted to these rows
        has_rule = len(best.conditions) + len(held.conditions) > 0
        better = None
        if not has_rule or gain > (LEAST_INFANT_GAIN if is_infant else LEAST_GAIN):
            better = self._other_than_concept(best)
        if better is not None and self._is_worse_on_more_rows(best, held):
            better = None
        self._back_off(succeeded=better is not None, has_rule=has_rule, is_watched=is_watched)
        if is_infant:
            self._try_close_seconds(others, best, held, better, gain)
        if better is None:
            return Finding("undecided")
        return Finding("refinement", better, _NEVER._replace(evidence=self._log_trust + gain))

    def _try_close_seconds(
        self, others: list[FoundRule], best: FoundRule, held: FoundRule, adopted: Boolean | None, gain: float
    ) -> None:
        for other in others:
            if other.score <= best.score - OVER_OTHERS:
                continue
            second = self._other_than_concept(other)
            if second is not None and second != adopted:
                log_trust = self._log_trust + other.score - held.score
                if adopted is None:
                    log_trust -= gain
                self._rule.put_on_trial(Rival(second, self._since), self._trust, log_trust)

    def _is_worse_on_more_rows(self, best: FoundRule, held: FoundRule) -> bool:
        """Fitted to the window alone, a sharp rule's thresholds would follow the noise in it for ever."""
        start = max(self._rule.steady_since, self._now - CONFIRMING_ROWS)
        if not self._rule.is_sharp or start >= self._recent.start:
            return False
        kept = self._recent.outcomes.kept().between(start)
        columns = by_column(kept.values)

        def errors(rule: FoundRule) -> int:
            return kept.tally(match_rows(rule.conditions, rule.negated, columns, 0, len(kept))).errors

        return errors(best) > errors(held)

    def _back_off(self, *, succeeded: bool, has_rule: bool, is_watched: bool) -> None:
        rule = self._rule
        if succeeded:
            rule.failed_searches //= 2
        elif PACE * BACK_OFF**rule.failed_searches < SLOWEST_PACE:
            rule.failed_searches += 1
        pace = min(PACE * BACK_OFF**rule.failed_searches, 1)
        # A hard concept shows nothing until there are enough rows, so the pace holds until the window is full.
        if not has_rule and self._age <= self._recent.window.size:
            pace = PACE
        longest = LONGEST_WAIT if is_watched else LONGEST_UNWATCHED_WAIT
        rule.next_search = self._now + min(int(self._age * pace), longest)

    def _explain(self, start: int, noise: Noise) -> Finding:
        """Weigh each account of the rise in errors, on the rows from `start` on."""
        rule = self._rule
        onset = noise.dated.onset
        waited = self._now - onset
        burst = self._recent.burst(rule.expr, start, onset) if waited > FRESH_ROWS else _NEVER
        seed = rule.leader or Rival(rule.expr, onset)
        if seed.onset <= start:
            seed = Rival(seed.expr, onset)
        challenger, drift = self._challenge(start, seed, max(noise.dated.evidence, burst.evidence))
        accounts = Accounts(*(one.evidence + self._log_hazard for one in (drift, _NEVER, noise.dated, burst)))
        undecided = Finding("undecided", is_faint=accounts.noise < NOISE_OVER_STEADY)
        better = None
        if challenger is not None and judge_rule(accounts, waited, noise.kind_evidence) == "drift":
            better, gain = self._best_throughout(start, *self._searcher.search(start, challenger, [], turn=1))
            idle, idle_since = self._idleness(start)
            if idle > IDLE_ROWS and drift.onset < idle_since:
                (best, *_), _ = self._searcher.search(idle_since, challenger, [], turn=0)
                challenger = self._searcher.express(best)
                drift = Dated(drift.evidence, idle_since, idle_since, max(idle_since, drift.latest))
            accounts = accounts._replace(refinement=min(gain, _most_for_refinement(idle, accounts.drift)))
        elif seed.onset - self._since < YOUTH and self._now >= rule.next_search:
            # A young rule may only have met rows that it never described.
            rule.next_search = self._now + int((self._now - self._since) * PACE)
            better, gain = self._best_throughout(self._since, *self._search_tenure())
            accounts = accounts._replace(refinement=gain)
        verdict = judge_rule(accounts, waited, noise.kind_evidence)
        if verdict == "drift":
            return self._new_rule(verdict, challenger, drift._replace(evidence=accounts.drift)) or undecided
        if verdict == "refinement":
            gained = drift._replace(evidence=self._log_trust + accounts.refinement)
            return self._new_rule(verdict, better, gained) or undecided
        if verdict == "undecided":
            return undecided
        until = burst.onset if verdict == "burst" else None
        if until is not None:
            noise = self._recent.noise(rule.expr, start, until)
        dated = noise.dated._replace(evidence=noise.dated.evidence + self._log_hazard)
        return Finding(verdict, None, dated, noise, until)

    def _new_rule(self, verdict: RuleVerdict, rule: FoundRule | Boolean | None, dated: Dated) -> Finding | None:
        expr = self._other_than_concept(rule)
        return None if expr is None else Finding(verdict, expr, dated)

    def _challenge(self, start: int, seed: Rival, noise_evidence: float) -> tuple[Boolean | None, Dated]:
        """Put the rules that fit the rows since the onset on trial. Returns the best, if it comes close to noise."""
        rule = self._rule
        challengers = []
        for entrant, cost in self._entrants(seed):
            dated, advantage = self._recent.drift(rule.expr, entrant, start)
            challengers.append(_Challenger(entrant, dated, advantage, cost + RULE_COST))
        challengers.sort(key=lambda one: -one.evidence)
        best = challengers[0]
        leader = None
        for one in reversed(challengers):
            log_trust = min(one.advantage, one.dated.evidence) - one.cost + self._log_hazard
            leads = one is best and best.evidence > noise_evidence - OVER_OTHERS / 2
            if not leads and log_trust <= -OVER_OTHERS:
                continue
            expr = self._other_than_concept(one.rule)
            if expr is not None:
                rival = Rival(expr, one.dated.onset)
                rule.put_on_trial(rival, self._trust, log_trust)
                if leads:
                    rule.leader = rival
                    leader = expr
        return leader, best.dated._replace(evidence=best.evidence)

    def _entrants(self, seed: Rival) -> list[tuple[FoundRule | Boolean, float]]:
        """What a search since the onset finds, and the likeliest earlier concept; each with the cost of naming it."""
        rule = self._rule
        onset = min(seed.onset, self._now - 1)
        found, _ = self._searcher.search(onset, seed.expr, [rule.expr], self._take_turn())
        if self._now - onset >= FRESH_ROWS:
            found = found[:1]
        is_mature = onset - rule.since > YOUTH  # a young rule's terms may stand by luck
        entrants: list[tuple[FoundRule | Boolean, float]]
        entrants = [(one, one.change_cost if is_mature else one.cost) for one in found]
        earlier = [old.expr for old in rule.earlier]
        recalled = max(earlier, key=lambda expr: self._trust.get(expr, 0.0), default=rule.expr)
        if recalled != rule.expr and self._trust.get(recalled, 0.0) > RECALLED_TRUST:
            entrants.append((recalled, math.log(len(earlier))))
        return entrants

    def _best_throughout(self, start: int, found: list[FoundRule], held: FoundRule) -> tuple[FoundRule, float]:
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

    def _search_tenure(self) -> tuple[list[FoundRule], FoundRule]:
        """Search all the rows on which the concept has held."""
        rule = self._rule
        familiar = []
        if rule.earlier and self._age < YOUTH:
            familiar.append(rule.earlier[-1].expr)
        if rule.given is not None:
            familiar.append(rule.given)
        return self._searcher.search(self._since, rule.expr, familiar, self._take_turn())

    def _other_than_concept(self, rule: FoundRule | Boolean | None) -> Boolean | None:
        """Its expression; or None if that is the concept, or would break a cap."""
        expr = self._searcher.express(rule)
        return None if expr == self._rule.expr else expr

    @property
    def _log_trust(self) -> float:
        return math.log(self._trust.get(self._rule.expr, 0.0) + _TINY)

    def _take_turn(self) -> int:
        self._rule.searches += 1
        return self._rule.searches


def _most_for_refinement(idle: float, drift: float) -> float:
    """The evidence that one longer rule may have, where the concept has been idle on this many rows."""
    if idle > IDLE_ROWS:
        return -math.inf
    return drift if idle > NEARLY_IDLE_ROWS else math.inf
