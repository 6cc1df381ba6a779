"""The window as it stands at one decision, and the questions that are put to it: counts and accounts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._changes import accounts
from stagger_sym._changes.accounts import Dated
from stagger_sym._data.arrays import Bools
from stagger_sym._data.outcomes import Outcomes
from stagger_sym._evidence import Counts, from_totals, tally
from stagger_sym._results.change import NoiseKind
from stagger_sym._search.backtracking import Retraction
from stagger_sym._search.conditions import Conditions, count_matches, match_rows
from stagger_sym._search.lineage import Node
from stagger_sym._search.translation import Translator, is_negated


class Noise(NamedTuple):
    """What a rule's own errors say."""

    dated: Dated
    kind: NoiseKind
    kind_evidence: float


class FoundRule(NamedTuple):
    """A rule as the kernel found it. Most never reach SymPy, because they are no better than what is held."""

    conditions: Conditions
    negated: bool
    score: float
    cost: float
    change_cost: float  # of saying it as a change to the concept: what stands, and what is added
    retractions: Mapping[Node, Retraction]  # of the backtracking that it went on from


class Recent:
    """Every `start` is a row of the model's life that the window holds. Evidence is in nats over "nothing changed"."""

    def __init__(self, outcomes: Outcomes, translator: Translator) -> None:
        self.outcomes = outcomes
        self.window = outcomes.window
        self.translator = translator
        self.start = self.window.start
        self.now = self.window.rows
        self._positive = outcomes.positive(self.start)
        self._predicted = outcomes.predicted(self.start)
        self._matches: dict[Boolean, Bools] = {}

    def positive(self, start: int, stop: int | None = None) -> Bools:
        return self._positive[start - self.start : None if stop is None else stop - self.start]

    def matches(self, rule: Boolean | FoundRule, start: int, stop: int | None = None) -> Bools:
        if isinstance(rule, FoundRule):
            return self._match(rule.conditions, rule.negated, start)
        known = self._matches.get(rule)
        if known is None or len(known) < self.now - start:
            known = self._match(self.translator.flatten([rule]), is_negated(rule), start)
            self._matches[rule] = known
        first = self.now - len(known)
        return known[start - first : None if stop is None else stop - first]

    def _match(self, conditions: Conditions, negated: bool, start: int) -> Bools:
        window = self.window
        return match_rows(conditions, negated, window.columns, window.place(start), window.place(self.now))

    def counts(self, rule: Boolean, start: int, stop: int | None = None) -> Counts:
        return tally(self.matches(rule, start, stop), self.positive(start, stop))

    def counts_of_all(self, rules: list[Boolean], start: int) -> list[Counts]:
        positive = self.positive(start)
        found = count_matches(
            *self.translator.flatten_apart(rules), self.window.columns, positive, self.window.place(start)
        ).tolist()
        rows = len(positive)
        positives = int(np.count_nonzero(positive))
        return [
            from_totals(*((positives - hits, rows - matched) if is_negated(rule) else (hits, matched)), positives, rows)
            for rule, (hits, matched) in zip(rules, found, strict=True)
        ]

    def steady(self, rule: Boolean | FoundRule, start: int) -> float:
        """The log probability of the labels, if this rule held throughout."""
        return accounts.weigh_steady(self.matches(rule, start), self.positive(start))

    def noise(self, rule: Boolean, start: int, stop: int | None = None) -> Noise:
        steady, random, systematic = accounts.weigh_noise(self.matches(rule, start, stop), self.positive(start, stop))
        margin = abs(random.evidence - systematic.evidence)
        if random.evidence >= systematic.evidence:
            return Noise(_placed(random, steady, start), "random", margin)
        return Noise(_placed(systematic, steady, start), "systematic", margin)

    def burst(self, rule: Boolean, start: int, onset: int) -> Dated:
        """Noise since `onset` that is over, dated by its end."""
        ended = accounts.weigh_burst(self.matches(rule, start), self.positive(start), onset - start)
        return _placed(ended, self.steady(rule, start), start)

    def drift(self, old: Boolean, new: Boolean | FoundRule, start: int) -> tuple[Dated, float]:
        """A switch from one rule to another; and its log likelihood ratio over the predictions that were made."""
        predicted = self._predicted[start - self.start :]
        matched = self.matches(old, start), self.matches(new, start)
        dated, advantage = accounts.weigh_drift(*matched, self.positive(start), predicted)
        return _placed(dated, self.steady(old, start), start), advantage


def _placed(dated: Dated, steady: float, start: int) -> Dated:
    evidence, onset, earliest, latest = dated
    return Dated(float(evidence - steady), start + int(onset), start + int(earliest), start + int(latest))
