"""The concept and its rivals during one decision: who is on trial, who is established, and how far each is trusted."""

from __future__ import annotations

import math

from sympy.logic.boolalg import Boolean

from stagger_sym._evidence import Counts
from stagger_sym._learners.default.beliefs import Beliefs, Rival
from stagger_sym._learners.default.frontier import Mover
from stagger_sym._learners.default.recent import Recent
from stagger_sym._logic.forms import to_form
from stagger_sym._search.lineage import Node
from stagger_sym._weights.predictor import Odds, Voice

# Past this many rivals the least trusted is pruned, and so is one whose share of the prediction falls below this.
MAX_RIVALS, LEAST_TRUST = 4, 1e-4
# A rule chosen on some rows flatters itself on them, so it enters with at most this many times everyone's trust.
MOST_TRUST = 5.0
# A move stands if it tells the label better than each of its sponsors by this many nats.
MOVE_MARGIN = 1.0
# Each of a rule's two rates of error is drawn toward their mean with the weight of this many rows.
POOLED_ROWS = 4.0


class Contest:
    def __init__(self, beliefs: Beliefs, recent: Recent, mover: Mover, trust: dict[Boolean, float]) -> None:
        self._beliefs, self._recent, self._mover, self._trust = beliefs, recent, mover, trust

    @property
    def concept_born(self) -> int:
        return self._mover.concept_born

    def trust(self, expr: Boolean) -> float:
        return self._trust.get(expr, 0.0)

    def raise_trust(self, expr: Boolean, base: float, log_factor: float) -> None:
        self._trust[expr] = max(self.trust(expr), min(base * math.exp(min(log_factor, 100)), MOST_TRUST))

    def put_on_trial(self, rival: Rival) -> None:
        others = [other for other in self._beliefs.rivals if other.expr != rival.expr]
        self._set_rivals([rival, *sorted(others, key=lambda other: -self.trust(other.expr))][:MAX_RIVALS])

    def establish(self, expr: Boolean, start: int) -> None:
        """Make this the concept, and backtrack from the old one on the rows from `start` on."""
        recent = self._recent

        def fails(move: Node, sponsors: list[Node]) -> bool:
            own, *theirs = (recent.steady(recent.matches(node.expr, start), start) for node in (move, *sponsors))
            return any(own < evidence + MOVE_MARGIN for evidence in theirs)

        self._mover.establish(self._mover.propose(expr) if to_form(expr).size else None, fails)
        self._beliefs.rule, self._beliefs.rivals, self._beliefs.leader = expr, [], None

    def prune_rivals(self) -> None:
        beliefs = self._beliefs
        kept = [rival for rival in beliefs.rivals if self.trust(rival.expr) >= LEAST_TRUST or rival == beliefs.leader]
        if len(kept) < len(beliefs.rivals):
            self._set_rivals(kept)

    def voices(self, counts: Counts) -> list[Voice]:
        """The concept, whose counts these are; then its rivals; then the earlier concepts."""
        beliefs, recent, errors = self._beliefs, self._recent, _error_rate(counts)
        odds = [(beliefs.rule, _odds(counts, errors))]
        for rival in beliefs.rivals:
            tallied = recent.counts(rival.expr, max(rival.onset, recent.start))
            odds.append((rival.expr, _odds(tallied, _error_rate(tallied, errors, POOLED_ROWS))))
        odds += [(old.expr, _odds(old.counts, _error_rate(old.counts))) for old in beliefs.archive]
        unclaimed = dict(self._trust)  # a rule may be both a rival and an earlier concept
        return [Voice(expr, its_odds, unclaimed.pop(expr, 0.0)) for expr, its_odds in odds]

    def _set_rivals(self, rivals: list[Rival]) -> None:
        self._beliefs.rivals = rivals
        self._mover.set_rivals([rival.expr for rival in rivals if to_form(rival.expr).size])


def _error_rate(counts: Counts, expected: float = 0.25, imagined_rows: float = 1.5) -> float:
    return (counts.errors + imagined_rows * expected) / (counts.total + imagined_rows)


def _odds(counts: Counts, errors: float) -> Odds:
    unmatched = (counts.infirming_positive + POOLED_ROWS * errors) / (counts.total - counts.matched + POOLED_ROWS)
    return Odds(unmatched, 1 - (counts.infirming_negative + POOLED_ROWS * errors) / (counts.matched + POOLED_ROWS))
