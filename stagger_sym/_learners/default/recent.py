"""The window as it stands at one decision, and the questions that are put to it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sympy import false, true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes import accounts
from stagger_sym._changes.accounts import Dated
from stagger_sym._data.arrays import Bools
from stagger_sym._data.window import Window
from stagger_sym._evidence import Counts, from_totals, tally
from stagger_sym._results.change import NoiseKind
from stagger_sym._search.conditions import Conditions, count_matches, match_rows
from stagger_sym._search.translation import Translator, is_negated


@dataclass(frozen=True)
class Noise:
    """What a rule's own errors say. Evidence is in nats over "nothing changed"; rows count over the model's life."""

    dated: Dated
    kind: NoiseKind
    kind_evidence: float


class Recent:
    """Every `start` is a row of the model's life that the window still holds.

    Evidence is scaled by `independence`: what a row is worth when the concept's errors come in runs.
    """

    def __init__(self, window: Window, translator: Translator, independence: float = 1.0) -> None:
        self.window, self.translator, self.independence = window, translator, independence
        self.start, self.now = window.start, window.rows
        self._matches: dict[Boolean, Bools] = {}

    @cached_property
    def _positive(self) -> Bools:
        return self.window.slice_of(self.window.positive, self.start)

    def positive(self, start: int, stop: int | None = None) -> Bools:
        return self._positive[start - self.start : None if stop is None else stop - self.start]

    def matches(self, rule: Boolean, start: int, stop: int | None = None) -> Bools:
        known = self._matches.get(rule)
        if known is None or len(known) < self.now - start:
            known = self._matches[rule] = self.flat_matches(self.translator.flatten([rule]), is_negated(rule), start)
        first = self.now - len(known)
        return known[start - first : None if stop is None else stop - first]

    def flat_matches(self, conditions: Conditions, negated: bool, start: int) -> Bools:
        return match_rows(conditions, negated, self.window.values, start, self.now)

    def counts(self, rule: Boolean, start: int, stop: int | None = None) -> Counts:
        return tally(self.matches(rule, start, stop), self.positive(start, stop))

    def counts_of_all(self, rules: list[Boolean], start: int) -> list[Counts]:
        positive = self.positive(start)
        found = count_matches(*self.translator.flatten_apart(rules), self.window.values, positive, start).tolist()
        rows, positives = len(positive), int(np.count_nonzero(positive))
        return [
            from_totals(*((positives - hits, rows - matched) if is_negated(rule) else (hits, matched)), positives, rows)
            for rule, (hits, matched) in zip(rules, found, strict=True)
        ]

    def majority(self, start: int) -> Boolean:
        return true if 2 * np.count_nonzero(self.positive(start)) > self.now - start else false

    def steady(self, matched: Bools, start: int) -> float:
        return self.independence * accounts.weigh_steady(matched, self.positive(start))

    def noise(self, rule: Boolean, start: int, stop: int | None = None) -> Noise:
        steady, random, systematic = accounts.weigh_noise(self.matches(rule, start, stop), self.positive(start, stop))
        margin = self.independence * abs(random.evidence - systematic.evidence)
        if random.evidence >= systematic.evidence:
            return Noise(self._placed(random, self.independence * steady, start), "random", margin)
        return Noise(self._placed(systematic, self.independence * steady, start), "systematic", margin)

    def burst(self, rule: Boolean, start: int, onset: int) -> Dated:
        """Noise since `onset` that is over, dated by its end."""
        matched = self.matches(rule, start)
        ended = accounts.weigh_burst(matched, self.positive(start), onset - start)
        return self._placed(ended, self.steady(matched, start), start)

    def drift(self, old: Boolean, new: Bools, start: int) -> tuple[Dated, float]:
        """A switch to the rule that matches `new`; and its log likelihood ratio over the predictions that were made."""
        matched, predicted = self.matches(old, start), self.window.slice_of(self.window.probabilities, start)
        dated, advantage = accounts.weigh_drift(matched, new, self.positive(start), predicted)
        return self._placed(dated, self.steady(matched, start), start), advantage

    def mistakes(self, start: int, stop: int) -> Bools:
        """The rows on which the prediction that was made was wrong."""
        predicted = self.window.slice_of(self.window.probabilities, start, stop) > 0.5
        return np.not_equal(predicted, self.positive(start, stop))

    def _placed(self, dated: Dated, steady: float, start: int) -> Dated:
        evidence = self.independence * dated.evidence - steady
        return Dated(evidence, start + dated.onset, start + dated.earliest, start + dated.latest)
