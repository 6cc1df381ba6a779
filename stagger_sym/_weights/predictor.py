"""All that the per-row loop works on: the fitted factors, the rules that predict beside them, and the alarm."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from sympy import false
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Floats, LabelCodes
from stagger_sym._data.outcomes import Outcomes
from stagger_sym._data.schema import Schema
from stagger_sym._logic.forms import to_form
from stagger_sym._results.explanation import Explanation
from stagger_sym._results.record import Record, Weights
from stagger_sym._search.conditions import CONDITION
from stagger_sym._search.translation import Translator, is_negated
from stagger_sym._weights import alarm, loop
from stagger_sym._weights.experts import BIAS, EXPERTS, FIRST_TERM, LAST_LABEL, RULE, SETTLED
from stagger_sym._weights.factors import Factors
from stagger_sym._weights.mixture import MARK_ROWS, MARKS, MODELS, lead_of_concept
from stagger_sym._weights.settled import Parts, explanation

# How the trust that is handed out at every row is divided: the concept, the earlier concepts, and the experts.
CONCEPT_SHARE = 0.2
EARLIER_SHARE = 0.3
EXPERTS_SHARE = 0.5
# At first the mixture with rules is thought this likely to be the better one.
FIRST_RELIANCE = 0.99
# With this many rows at hand, a rebuilt model's bold experts learn from those alone.
ROWS_TO_RELEARN = 1000
NEVER = 2**62
_TINY = 1e-300


class Odds(NamedTuple):
    """The chance of a positive label when a rule does not match, and when it does."""

    unmatched: float
    matched: float


@dataclass(frozen=True)
class TrustedRule:
    """A rule that has a say in the prediction."""

    expr: Boolean
    odds: Odds
    trust: float = 0.0


def _first_state() -> np.ndarray:
    states = np.zeros(1, loop.STATE)
    states["rules"] = 1
    states["expert_trust"] = 1 / MODELS
    states["expert_share"] = EXPERTS_SHARE / MODELS
    states["alarm_level"] = math.inf
    states["reliance"] = FIRST_RELIANCE
    states["surge_factor"] = 1
    states["next_look"] = NEVER
    return states


def _first_matchers() -> np.ndarray:
    matchers = np.zeros(1, loop.MATCHER)
    matchers["probability"] = 0.5
    return matchers


@dataclass
class Predictor:
    factors: Factors = field(default_factory=Factors)
    rules: list[Boolean] = field(default_factory=lambda: [false])  # the concept, its rivals, then earlier concepts
    states: np.ndarray = field(default_factory=_first_state)
    matchers: np.ndarray = field(default_factory=_first_matchers)
    conditions: np.ndarray = field(default_factory=lambda: np.zeros(0, CONDITION))

    def trust(self) -> dict[Boolean, float]:
        """Each rule's share of the prediction."""
        trust = defaultdict[Boolean, float](float)
        for rule, share in zip(self.rules, self.matchers["trust"].tolist(), strict=False):
            trust[rule] += share
        return dict(trust)

    @property
    def next_search(self) -> int:
        """The row from which an error prompts an inquiry, with or without an alarm."""
        return int(self.states[0]["next_search"])

    def lead(self, start: int, stop: int) -> float:
        """How much better the concept alone predicted than the experts, in nats, on half of these rows of the window.

        It goes by the second best quarter of them, as the first holds the errors of learning, and the last may
        hold those of a change that has not been noticed.
        """
        last = stop // MARK_ROWS
        first = min(-(-start // MARK_ROWS), last)
        return lead_of_concept(self.states, first, last)

    def run(
        self,
        schema: Schema,
        outcomes: Outcomes,
        rows: Floats,
        settled: Floats,
        labels: LabelCodes,
        out: Floats,
        start: int,
    ) -> tuple[int, int]:
        """Test then train from row `start`, into `out`. Returns the next row to do, and why the loop stopped.

        The store is advanced past the rows that were learned.
        """
        factors = self.factors
        if len(factors.attributes) < rows.shape[1]:
            factors.make_room(schema)
        state = self.states, factors.attributes, factors.weights, self.matchers, self.conditions
        store = outcomes.store
        done, reason, learned = loop.run(rows, settled, labels, out, start, *state, outcomes.probabilities, store.count)
        store.advance(learned)
        if reason == loop.NEEDS_ROOM:
            factors.make_room(schema)
        return done, reason

    def set_rate_alarm(self, rise: float, allowed: int, due: int | None) -> None:
        """Stop at row `due`, or from row `allowed` on if the log odds seem to be off by `rise`. Zero never rings."""
        self.states["surge_factor"] = math.exp(rise)
        self.states["surges"] = 1
        self.states["look_allowed"] = allowed
        self.states["next_look"] = NEVER if due is None else due

    @contextmanager
    def without_last_label(self) -> Iterator[None]:
        last = float(self.states["last_label"][0])
        self.states["last_label"] = 0.0
        try:
            yield
        finally:
            self.states["last_label"] = last

    def install(
        self, translator: Translator, trusted: Sequence[TrustedRule], earlier: int, terms: list[Boolean]
    ) -> None:
        """The last `earlier` trusted are earlier concepts. Trust that is added comes out of everyone's."""
        rules = [one.expr for one in trusted]
        if terms != self.factors.terms:
            self.factors.set_terms(terms)
        self.rules, (self.conditions, edges) = rules, translator.flatten_apart(rules + terms)
        expert_trust = self.states["expert_trust"]
        total = sum(one.trust for one in trusted) + float(expert_trust.sum())
        expert_trust /= total
        shares = [CONCEPT_SHARE] + [0.0] * (len(trusted) - 1 - earlier) + [EARLIER_SHARE / max(earlier, 1)] * earlier
        table = [
            (0, 0, is_negated(one.expr), one.trust / total, share, one.odds)
            for one, share in zip(trusted, shares, strict=True)
        ]
        self.matchers = np.zeros(len(edges) - 1, loop.MATCHER)
        self.matchers[: len(table)] = table
        self.matchers["start"] = edges[:-1]
        self.matchers["stop"] = edges[1:]
        self.states["rules"] = len(rules)

    def flatten_again(self, translator: Translator) -> None:
        """After the rules or the terms were rewritten."""
        self.conditions, edges = translator.flatten_apart(self.rules + self.factors.terms)
        self.matchers["start"] = edges[:-1]
        self.matchers["stop"] = edges[1:]

    def set_alarm(self, level: float, next_search: int, next_allowed: int, hazard: float, reset: bool) -> None:
        """Wake Python at an error from `next_allowed` on, once errors have risen by `level` nats or a search is due."""
        ceiling = 0.0 if reset else min(level / 2, -math.log(hazard))
        alarm.arm(self.states, self.matchers, level, ceiling, max(next_search, next_allowed), next_allowed, hazard)

    def explain(self, schema: Schema, row: Floats, settled: Parts) -> Explanation:
        factors = self.factors
        slots, amounts, matched = loop.features(
            row[np.newaxis], self.states, factors.attributes, self.matchers, self.conditions
        )
        weights = factors.weights[slots]
        amounts[SETTLED] = settled.log_odds
        caution = 1 / np.sqrt(1 + amounts**2 @ weights["variances"] * math.pi / 8)
        chances = self.matchers["probability"][np.arange(len(matched)), matched]
        log_odds = np.concatenate(
            [amounts @ weights["means"] * caution, [settled.log_odds], np.log(chances / (1 - chances))]
        )
        expert_says, (settled_say,), rule_says = np.split(
            _as_mean_of_log_odds(self._shares(), log_odds), [EXPERTS, MODELS]
        )
        fitted = weights["means"] @ (caution * expert_says)
        effects = (amounts * fitted).tolist()
        power = float(fitted[SETTLED] + settled_say)
        parts: list[tuple[Boolean | None, bool, float]] = [(self.rules[0], bool(matched[0]), effects[RULE])]
        parts += zip(self.rules, map(bool, matched), (rule_says * log_odds[MODELS:]).tolist(), strict=True)
        narrower = {column: expr for column, (expr, _) in settled.of_attributes.items()}
        owners = factors.owners(schema, row, slots[FIRST_TERM:].tolist(), narrower)
        parts += [(owner, True, effect) for owner, effect in zip(owners, effects[FIRST_TERM:], strict=True)]
        parts += [(expr, True, power * weight) for expr, weight in settled.all]
        return explanation(effects[BIAS] + effects[LAST_LABEL] + power * settled.prior, parts)

    def recorded(self, schema: Schema) -> Weights:
        trust = self.states["expert_trust"][0, :EXPERTS]
        weights = self.factors.recorded(schema, trust / trust.sum(), has_rule=to_form(self.rules[0]).size > 0)
        return replace(weights, concept_share=float(self._shares()[MODELS]))

    def restore(self, record: Record, outcomes: Outcomes, since: int, settled: Floats, hazard: float) -> None:
        """Call after `install`. The experts start from the record, and relearn the rows from `since` on."""
        states = self.states
        rows = np.ascontiguousarray(outcomes.window.values(since))
        labels = outcomes.positive(since).astype(np.int8)
        self.factors.restore(record.schema, record.weights, outcomes.window)
        if len(rows) >= ROWS_TO_RELEARN:
            self.factors.restart_bold_experts(record.schema)
        never = np.iinfo(np.int64).max
        self.set_alarm(math.inf, never, never, hazard, reset=True)
        states["rows"] = since
        scratch = Outcomes()  # the predictions that were made stay
        scratch.reserve(len(rows), 0)
        self.run(record.schema, scratch, rows, settled, labels, np.empty(len(rows)), 0)
        # Rows that are learned twice say nothing of who predicts better, so the record's trust stands in for them.
        marks = np.arange(1 - MARKS, 1)
        lead_per_row = min(record.weights.concept_share - 0.5, 0) / 10
        states["totals"] = 0.0
        states["marks"] = 0.0
        states["marks"][0, (record.rows // MARK_ROWS + 1 + marks) % MARKS, -1] = -marks * MARK_ROWS * lead_per_row
        states["last_label"] = 1 if record.timeline.baselines.last_was_positive else -1

    def _shares(self) -> Floats:
        """The weight of each expert's probability in the prediction, and then of each rule's."""
        reliance = self.states["reliance"][0]
        experts = self.states["expert_trust"][0]
        rules = self.matchers["trust"][: len(self.rules)]
        per_trust = reliance / (experts.sum() + rules.sum())
        return np.concatenate([experts * (per_trust + (1 - reliance) / experts.sum()), per_trust * rules])


def _as_mean_of_log_odds(shares: Floats, log_odds: Floats) -> Floats:
    """The weights under which a mean of log odds equals the mean of probabilities that `shares` give.

    Each share is scaled by the slope of the logistic curve between its own point and the mean's. That is what lets
    a mixture be written as a product of factors.
    """
    mean = np.logaddexp.reduce(np.log(shares + _TINY) - np.logaddexp(0, -log_odds))
    mean -= np.logaddexp.reduce(np.log(shares + _TINY) - np.logaddexp(0, log_odds))
    half_gap = np.maximum(np.abs(log_odds - mean) / 2, _TINY)
    says = shares * np.sinh(half_gap) / half_gap / np.cosh(log_odds / 2)
    return np.asarray(says / says.sum())
