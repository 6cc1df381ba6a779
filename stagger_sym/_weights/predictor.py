"""All that the per-row loop works on: the fitted factors, the rules that predict beside them, and the alarm."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from sympy import false
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Floats
from stagger_sym._data.schema import Schema
from stagger_sym._data.window import Window
from stagger_sym._logic.forms import to_form
from stagger_sym._results.explanation import Explanation, Factor, multiply_out
from stagger_sym._results.record import Record, Weights
from stagger_sym._search.conditions import CONDITION
from stagger_sym._search.translation import Translator, is_negated
from stagger_sym._weights import alarm, loop
from stagger_sym._weights.factors import Factors
from stagger_sym._weights.lanes import FIRST_TERM, LANES

# How the trust that is handed out at every row is divided: the concept, the earlier concepts, and the lanes.
CONCEPT_SHARE, ARCHIVE_SHARE, LANES_SHARE = 0.2, 0.3, 0.5
# Errors are taken to be independent until the runs among them outweigh this many imagined errors, and this much
# correlation, which drifts alone can cause.
IMAGINED_ERRORS, CHANCE_CORRELATION = 30, 0.05
# At first the mixture with rules is thought this likely to be the better one.
FIRST_HEED = 0.99
_TINY = 1e-300


class Odds(NamedTuple):
    """The chance of a positive label when a rule does not match, and when it does."""

    unmatched: float
    matched: float


@dataclass
class Voice:
    """A rule that has a say in the prediction."""

    expr: Boolean
    odds: Odds
    trust: float = 0.0


def _first_state() -> np.ndarray:
    states = np.zeros(1, loop.STATE)
    states["rules"], states["lane_trust"], states["lane_share"] = 1, 1 / LANES, LANES_SHARE / LANES
    states["alarm_level"], states["heed"] = math.inf, FIRST_HEED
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

    def independence(self) -> float:
        """What a row is worth as evidence, from 1 down, given how much likelier an error is just after another."""
        (right_right, right_wrong), (wrong_right, wrong_wrong) = self.states["error_pairs"][0].tolist()
        errors = (right_wrong + wrong_wrong + 1) / (right_right + right_wrong + wrong_right + wrong_wrong + 2)
        after_error = (wrong_wrong + IMAGINED_ERRORS * errors) / (wrong_right + wrong_wrong + IMAGINED_ERRORS)
        correlation = max((after_error - errors) / (1 - errors) - CHANCE_CORRELATION, 0.0)
        return float((1 - correlation) / (1 + correlation))

    def install(self, translator: Translator, voices: list[Voice], archived: int, terms: list[Boolean]) -> None:
        """The last `archived` voices are earlier concepts. Trust that is added comes out of everyone's."""
        rules = [voice.expr for voice in voices]
        if terms != self.factors.terms:
            self.factors.set_terms(terms)
        self.rules, (self.conditions, edges) = rules, translator.flatten_apart(rules + terms)
        lane_trust = self.states["lane_trust"]
        total = sum(voice.trust for voice in voices) + float(lane_trust.sum())
        lane_trust /= total
        shares = [CONCEPT_SHARE] + [0.0] * (len(voices) - 1 - archived) + [ARCHIVE_SHARE / max(archived, 1)] * archived
        table = [
            (0, 0, is_negated(voice.expr), voice.trust / total, share, voice.odds)
            for voice, share in zip(voices, shares, strict=True)
        ]
        self.matchers = np.zeros(len(edges) - 1, loop.MATCHER)
        self.matchers[: len(table)] = table
        self.matchers["start"], self.matchers["stop"] = edges[:-1], edges[1:]
        self.states["rules"] = len(rules)

    def set_alarm(self, level: float, next_search: int, next_allowed: int, hazard: float, reset: bool) -> None:
        """Wake Python at an error from `next_allowed` on, once errors have risen by `level` nats or a search is due."""
        ceiling = 0.0 if reset else min(level / 2, -math.log(hazard))
        alarm.arm(self.states, self.matchers, level, ceiling, max(next_search, next_allowed), next_allowed, hazard)

    def explain(self, schema: Schema, row: Floats) -> Explanation:
        factors = self.factors
        slots, amounts, matched = loop.features(
            row[np.newaxis], self.states, factors.attributes, self.matchers, self.conditions
        )
        weights = factors.weights[slots]
        caution = 1 / np.sqrt(1 + amounts**2 @ weights["variances"] * math.pi / 8)
        chances = self.matchers["probability"][np.arange(len(matched)), matched]
        log_odds = np.concatenate([amounts @ weights["means"] * caution, np.log(chances / (1 - chances))])
        lane_says, rule_says = np.split(_as_mean_of_log_odds(self._shares(), log_odds), [LANES])
        effects = (amounts * (weights["means"] @ (caution * lane_says))).tolist()
        bias, last_label, concept = effects[:FIRST_TERM]
        parts: list[tuple[Boolean | None, bool, float]] = [(self.rules[0], bool(matched[0]), concept)]
        parts += zip(self.rules, map(bool, matched), (rule_says * log_odds[LANES:]).tolist(), strict=True)
        owners = factors.owners(schema, row, slots[FIRST_TERM:].tolist())
        parts += [(owner, True, effect) for owner, effect in zip(owners, effects[FIRST_TERM:], strict=True)]
        prior, merged = bias + last_label, defaultdict[tuple[Boolean, bool], float](float)
        for expr, holds, effect in parts:
            if expr is None or to_form(expr).size == 0:
                prior += effect
            else:
                merged[expr, holds] += effect
        return multiply_out(
            math.exp(prior), (Factor(*key, math.exp(effect)) for key, effect in merged.items() if effect)
        )

    def recorded(self, schema: Schema) -> Weights:
        trust = self.states["lane_trust"][0]
        weights = self.factors.recorded(schema, trust / trust.sum(), has_rule=to_form(self.rules[0]).size > 0)
        return replace(weights, concept_share=float(self._shares()[LANES]))

    def restore(self, record: Record, window: Window, since: int, hazard: float) -> None:
        """Call after `install`. The lanes start alike, and grow apart again by relearning the rows from `since` on."""
        factors, states = self.factors, self.states
        factors.restore(record.schema, record.weights, window)
        rows, positive = window.between(since)
        never = np.iinfo(np.int64).max
        self.set_alarm(math.inf, never, never, hazard, reset=True)
        states["rows"] = since
        loop.run(
            rows,
            positive.astype(np.int8),
            np.empty(len(rows)),
            0,
            states,
            factors.attributes,
            factors.weights,
            self.matchers,
            self.conditions,
            window.values,
            window.positive,
            window.probabilities.copy(),  # the predictions that were made stay
        )
        states["last_label"] = 1 if record.timeline.baselines.last_was_positive else -1

    def _shares(self) -> Floats:
        """The weight of each lane's probability in the prediction, and then of each rule's."""
        heed, lanes = self.states["heed"][0], self.states["lane_trust"][0]
        rules = self.matchers["trust"][: len(self.rules)]
        per_trust = heed / (lanes.sum() + rules.sum())
        return np.concatenate([lanes * (per_trust + (1 - heed) / lanes.sum()), per_trust * rules])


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
