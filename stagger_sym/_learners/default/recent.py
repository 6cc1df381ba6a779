"""The window as it stands at one decision, and the questions that are put to it: counts, accounts and searches."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
from sympy import false, true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes import accounts
from stagger_sym._changes.accounts import Dated
from stagger_sym._data.arrays import Bools, Ints
from stagger_sym._data.window import Window
from stagger_sym._evidence import Counts, from_totals, tally
from stagger_sym._logic.canonical import SeenValues, canonical, shortened
from stagger_sym._logic.cubes import TooComplexError
from stagger_sym._logic.forms import Form, to_expr, to_form
from stagger_sym._results.change import NoiseKind
from stagger_sym._search.climb import MAX_TERMS, search
from stagger_sym._search.conditions import Conditions, count_matches, match_rows
from stagger_sym._search.terms import MAX_TERM_LENGTH
from stagger_sym._search.translation import Translator, is_negated

# On this few rows searches are cheap and the best rule is often the wrong one, so none is left out.
FEW_ROWS = 128


class Noise(NamedTuple):
    """What a rule's own errors say."""

    dated: Dated
    kind: NoiseKind
    kind_evidence: float


class Candidate(NamedTuple):
    """A rule as the kernel found it. Most never reach SymPy, because they are no better than what is held."""

    conditions: Conditions
    negated: bool
    score: float
    cost: float


class Recent:
    """Every `start` is a row of the model's life that the window holds. Evidence is in nats over "nothing changed"."""

    def __init__(self, window: Window, translator: Translator) -> None:
        self.window, self.translator = window, translator
        self.start, self.now = window.start, window.rows
        self._matches: dict[Boolean, Bools] = {}

    @cached_property
    def _positive(self) -> Bools:
        return self.window.slice_of(self.window.positive, self.start)

    def positive(self, start: int, stop: int | None = None) -> Bools:
        return self._positive[start - self.start : None if stop is None else stop - self.start]

    def matches(self, rule: Boolean | Candidate, start: int, stop: int | None = None) -> Bools:
        if isinstance(rule, Candidate):
            return match_rows(rule.conditions, rule.negated, self.window.values, start, self.now)
        known = self._matches.get(rule)
        if known is None or len(known) < self.now - start:
            conditions = self.translator.flatten([rule])
            known = self._matches[rule] = match_rows(conditions, is_negated(rule), self.window.values, start, self.now)
        first = self.now - len(known)
        return known[start - first : None if stop is None else stop - first]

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

    def steady(self, rule: Boolean | Candidate, start: int) -> float:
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

    def drift(self, old: Boolean, new: Boolean | Candidate, start: int) -> tuple[Dated, float]:
        """A switch from one rule to another; and its log likelihood ratio over the predictions that were made."""
        predicted = self.window.slice_of(self.window.probabilities, start)
        matched = self.matches(old, start), self.matches(new, start)
        dated, advantage = accounts.weigh_drift(*matched, self.positive(start), predicted)
        return _placed(dated, self.steady(old, start), start), advantage


class Searcher:
    """Runs searches from several starting points, and turns what they find into canonical expressions."""

    def __init__(self, recent: Recent, kinds: Ints, stock: list[Boolean], max_literals: int, seen: SeenValues) -> None:
        self._recent, self._kinds, self._max_literals, self._seen = recent, kinds, max_literals, seen
        self._stock = recent.translator.flatten(stock)

    def search(
        self, start: int, seed: Boolean, familiar: list[Boolean], turn: int
    ) -> tuple[list[Candidate], Candidate]:
        """Climb from the seed, and from nothing. Returns what was reached, the best first, and the seed as it is.

        `turn` rotates the polarity and the boldness of the fresh start.
        """
        recent, flatten = self._recent, self._recent.translator.flatten
        positive, known, nothing = recent.positive(start), flatten(familiar), flatten([])
        majority = bool(2 * np.count_nonzero(positive) > len(positive))

        def climb(conditions: Conditions, negated: bool, stock: Conditions, bold: bool) -> tuple[Candidate, Candidate]:
            values, target = recent.window.values, positive != negated
            found = search(values, start, target, self._kinds, conditions, stock, known, self._max_literals, bold)
            reached = Candidate(
                found.conditions, negated if len(found.conditions) else majority, found.score, found.cost
            )
            return reached, Candidate(conditions, negated, found.seed_score, found.seed_cost)

        polarity = is_negated(seed)
        seeded, seed_as_is = climb(flatten([seed]), polarity, self._stock, turn % 4 == 3)
        polarities = (polarity, not polarity) if len(positive) < FEW_ROWS else (polarity != (turn % 2 == 1),)
        stock = nothing if turn % 3 == 0 else self._stock
        fresh = [climb(nothing, negated, stock, turn % 4 < 2)[0] for negated in polarities]
        return sorted([seeded, *fresh], key=lambda candidate: -candidate.score), seed_as_is

    def express(self, candidate: Candidate | Boolean) -> Boolean | None:
        """The canonical expression, or None if it would break a cap."""
        if not isinstance(candidate, Candidate):
            return candidate
        if not len(candidate.conditions):
            return true if candidate.negated else false
        try:
            expr = canonical(to_expr(self._recent.translator.form(candidate.conditions, candidate.negated)), sets=False)
            if _negates_a_threshold(to_form(expr)):
                expr = shortened(expr, self._seen, sets=False)
        except TooComplexError:
            return None
        form = to_form(expr)
        fits = len(form.terms) <= MAX_TERMS and all(len(term) <= MAX_TERM_LENGTH for term in form.terms)
        return expr if fits and form.size <= self._max_literals else None


def _placed(dated: Dated, steady: float, start: int) -> Dated:
    return Dated(float(dated.evidence - steady), *(start + int(row) for row in dated[1:]))


def _negates_a_threshold(form: Form) -> bool:
    """Such a rule says "or missing", which is of no use for a number that has not been."""
    return any(atom.is_threshold and (negated or form.negated) for term in form.terms for atom, negated in term)
