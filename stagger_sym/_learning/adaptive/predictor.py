"""All that the per-row loop works on: the fitted factors, the rules that predict beside them, and the alarm."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from sympy import false
from sympy.logic.boolalg import Boolean

from stagger_sym._learning.adaptive.factors import Factors
from stagger_sym._learning.adaptive.kernels import loop
from stagger_sym._learning.adaptive.kernels.conditions import CONDITION
from stagger_sym._learning.adaptive.kernels.lanes import FIRST_TERM, LANES
from stagger_sym._learning.adaptive.translation import Translator, is_negated
from stagger_sym._logic.forms import to_form
from stagger_sym._results.explanation import Explanation, Factor, multiply_out
from stagger_sym._schema.arrays import Floats
from stagger_sym._schema.schema import Schema

# How the trust that is handed out at every row is divided: the concept, the earlier concepts, and the lanes.
CONCEPT_SHARE, ARCHIVE_SHARE, LANES_SHARE = 0.2, 0.3, 0.5
# The alarms watch for these shares of right verdicts turning wrong: on matched rows, on unmatched rows, and on both.
_RISES = np.array([0.03, 0.11, 0.24, 0.4])
_RISE_BY_MATCH = np.array([np.concatenate([0 * _RISES, _RISES, _RISES]), np.concatenate([_RISES, 0 * _RISES, _RISES])])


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
    states["alarm_level"] = math.inf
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

    def trust(self) -> list[float]:
        """Each rule's share of the prediction."""
        return list(self.matchers["trust"][: len(self.rules)].tolist())

    def install(self, translator: Translator, voices: list[Voice], archived: int, terms: list[Boolean]) -> None:
        """The last `archived` voices are earlier concepts. Trust that is added comes out of everyone's."""
        rules = [voice.expr for voice in voices]
        if terms != self.factors.terms:
            self.factors.set_terms(terms)
        self.rules, self.conditions = rules, translator.flatten(rules + terms)
        lane_trust = self.states["lane_trust"]
        total = sum(voice.trust for voice in voices) + float(lane_trust.sum())
        lane_trust /= total
        shares = [CONCEPT_SHARE] + [0.0] * (len(voices) - 1 - archived) + [ARCHIVE_SHARE / max(archived, 1)] * archived
        edges = [0, *accumulate(map(translator.size, rules + terms))]
        table = [
            (*edges[at : at + 2], is_negated(voice.expr), voice.trust / total, share, _log_odds(voice.odds), voice.odds)
            for at, (voice, share) in enumerate(zip(voices, shares, strict=True))
        ]
        self.matchers = np.zeros(len(edges) - 1, loop.MATCHER)
        self.matchers[: len(table)] = table
        self.matchers["start"], self.matchers["stop"] = edges[:-1], edges[1:]
        self.states["rules"] = len(rules)

    def set_alarm(self, odds: Odds, level: float, next_search: int, hazard: float) -> None:
        """Wake Python at an error, once errors have risen from `odds` by `level` nats or this row is reached."""
        state = self.states[0]
        errors = np.array([[odds.unmatched], [1 - odds.matched]])
        wrong, right = np.log1p(_RISE_BY_MATCH * (1 - errors) / errors), np.log1p(-_RISE_BY_MATCH)
        state["alarm_steps"] = (right[0], wrong[0]), (wrong[1], right[1])
        state["alarms"] = np.minimum(state["alarms"], min(level, 2 * -math.log(hazard)) / 2)
        state["alarm_level"], state["next_search"], state["hazard"] = level, next_search, hazard

    def explain(self, schema: Schema, row: Floats) -> Explanation:
        factors = self.factors
        slots, amounts, matched = loop.features(
            row[np.newaxis], self.states, factors.attributes, self.matchers, self.conditions
        )
        weights = factors.weights[slots]
        caution = 1 / np.sqrt(1 + amounts**2 @ weights["variance"] * math.pi / 8)
        effects = (amounts * (weights["mean"] @ (caution * self.states["lane_trust"][0]))).tolist()
        bias, last_label, concept = effects[:FIRST_TERM]
        parts: list[tuple[Boolean | None, bool, float]] = [(self.rules[0], bool(matched[0]), concept)]
        for rule, holds, matcher in zip(self.rules, matched.tolist(), self.matchers, strict=False):
            parts.append((rule, bool(holds), float(matcher["trust"] * matcher["log_odds"][holds])))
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


def _log_odds(odds: Odds) -> tuple[float, float]:
    return math.log(odds.unmatched / (1 - odds.unmatched)), math.log(odds.matched / (1 - odds.matched))
