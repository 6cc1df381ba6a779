"""What the default learner holds of the rule: the concept, since when, its rivals, and the concepts before it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from sympy import false
from sympy.logic.boolalg import Boolean

from stagger_sym._evidence import Counts
from stagger_sym._learners.default.sharp.recent import Recent
from stagger_sym._results.record import EarlierConcept
from stagger_sym._weights.predictor import Odds, TrustedRule

# For this many rows of a concept, every error prompts a search, any gain counts, and close seconds go on trial.
INFANCY = 64
# For this many it is young: it is probably incomplete, and may share literals with the one before.
YOUTH = 400
# Past this many rivals the least trusted is pruned, and so is one whose share of the prediction falls below this.
MAX_RIVALS = 4
LEAST_TRUST = 1e-4
# Past this many earlier concepts, the one that held longest ago is dropped, and would be new if it came back.
MAX_EARLIER = 8
# A rule chosen on some rows flatters itself on them, so it enters with at most this many times everyone's trust.
MOST_TRUST = 5.0
# Before any row, a rule is taken to err this often, with the weight of this many rows.
FIRST_ERROR_RATE = 0.25
IMAGINED_ROWS = 1.5
# Each of a rule's two rates of error is drawn toward their mean with the weight of this many rows.
POOLED_ROWS = 4.0
# The chance of a drift at any row is taken to be as it has been, starting from one in the first this many rows,
# and never less than one in this many.
FIRST_DRIFT_GAP = 30
LONGEST_DRIFT_GAP = 5000

# Each rule's share of the prediction.
Trust = dict[Boolean, float]


@dataclass(frozen=True)
class Rival:
    """A rule on trial, which would have taken over at `onset`."""

    expr: Boolean
    onset: int


@dataclass
class Rule:
    expr: Boolean = field(default_factory=lambda: false)
    since: int = 0
    first_held: int = 0  # earlier than `since` for a recurrence
    steady_since: int = 0  # when its rates of error last changed
    former_since: int = 0  # the `steady_since` of the rule before, which dating this one's onset looks back to
    is_sharp: bool = False  # as last judged
    follows_sharp: bool = True  # it replaced a sharp rule, or is the first and has not fallen far behind
    drift_id: int = 0  # of the change that began it, and of noise that has not ended; 0 if there is none
    noise_id: int = 0
    suspected: int | None = None  # the onset of a rise in errors that is not explained yet
    rivals: list[Rival] = field(default_factory=list)
    leader: Rival | None = None  # the rival that explains the recent errors best, and seeds the next search
    earlier: list[EarlierConcept] = field(default_factory=list)
    given: Boolean | None = None  # the user's rule, once it has been taken up
    drifts: int = 0
    searches: int = 0
    failed_searches: int = 0
    next_search: int = 0

    def adopt(self, expr: Boolean) -> None:
        self.expr = expr
        self.rivals = []
        self.leader = None

    def replace(self, expr: Boolean, onset: int) -> None:
        """Another concept has held since this row."""
        self.adopt(expr)
        self.since = onset
        self.steady_since = onset
        self.first_held = onset
        self.drifts += 1
        self.drift_id = 0
        self.noise_id = 0
        self.failed_searches = 0
        self.next_search = 0

    def is_noise_open(self, oldest: int) -> bool:
        """While rows from before it are held, noise that was told may yet end, or turn out to be a drift."""
        return bool(self.noise_id) and self.steady_since > max(self.since, oldest) + INFANCY

    def hazard(self, now: int) -> float:
        return max((self.drifts + 1) / (now + FIRST_DRIFT_GAP), 1 / LONGEST_DRIFT_GAP)

    def put_on_trial(self, rival: Rival, trust: Trust, log_trust: float) -> None:
        raise_trust(trust, rival.expr, log_trust)
        others = [other for other in self.rivals if other.expr != rival.expr]
        others.sort(key=lambda other: -trust.get(other.expr, 0.0))
        self.rivals = [rival, *others][:MAX_RIVALS]

    def prune_rivals(self, trust: Trust) -> None:
        self.rivals = [one for one in self.rivals if trust.get(one.expr, 0.0) >= LEAST_TRUST or one == self.leader]

    def predictors(self, recent: Recent, counts: Counts, trust: Trust) -> tuple[TrustedRule, ...]:
        """The concept, whose counts these are; then its rivals; then the earlier concepts."""
        errors = _error_rate(counts)
        odds = [(self.expr, _odds(counts, errors))]
        for rival in self.rivals:
            tallied = recent.counts(rival.expr, max(rival.onset, recent.start))
            odds.append((rival.expr, _odds(tallied, _error_rate(tallied, errors, POOLED_ROWS))))
        odds += [(old.expr, _odds(old.counts, _error_rate(old.counts))) for old in self.earlier]
        unclaimed = dict(trust)  # a rule may be both a rival and an earlier concept
        return tuple(TrustedRule(expr, its_odds, unclaimed.pop(expr, 0.0)) for expr, its_odds in odds)


def raise_trust(trust: Trust, expr: Boolean, log_trust: float) -> None:
    trust[expr] = max(trust.get(expr, 0.0), math.exp(min(log_trust, math.log(MOST_TRUST))))


def _error_rate(counts: Counts, expected: float = FIRST_ERROR_RATE, imagined_rows: float = IMAGINED_ROWS) -> float:
    return (counts.errors + imagined_rows * expected) / (counts.total + imagined_rows)


def _odds(counts: Counts, errors: float) -> Odds:
    unmatched = (counts.infirming_positive + POOLED_ROWS * errors) / (counts.total - counts.matched + POOLED_ROWS)
    matched = 1 - (counts.infirming_negative + POOLED_ROWS * errors) / (counts.matched + POOLED_ROWS)
    return Odds(unmatched, matched)
