"""Running searches from several starting points, and turning what they find into canonical expressions."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Ints
from stagger_sym._learners.default.recent import Recent
from stagger_sym._logic.canonical import SeenValues, canonical, shortened
from stagger_sym._logic.cubes import TooComplexError
from stagger_sym._logic.forms import Form, to_expr, to_form
from stagger_sym._search.climb import MAX_TERMS, search
from stagger_sym._search.conditions import Conditions
from stagger_sym._search.terms import MAX_TERM_LENGTH
from stagger_sym._search.translation import is_negated

# On this few rows searches are cheap, so none is left out.
FEW_ROWS = 128
# Errors that come in runs would buy a long rule. Where a row is worth less than this, literals cost more to match.
RUNS_OF_ERRORS = 0.7


class Candidate(NamedTuple):
    """A rule as the kernel found it. Most never reach SymPy, because they are no better than what is held."""

    conditions: Conditions
    negated: bool
    score: float
    cost: float


class Outcome(NamedTuple):
    candidates: list[Candidate]  # best first
    seed: Candidate


class Searcher:
    def __init__(self, recent: Recent, kinds: Ints, stock: list[Boolean], max_literals: int, seen: SeenValues) -> None:
        self._recent, self._kinds, self._max_literals = recent, kinds, max_literals
        self._seen = seen
        self._stock = recent.translator.flatten(stock)

    def search(self, start: int, seed: Boolean, familiar: list[Boolean], turn: int) -> Outcome:
        """Climb from the seed, and from nothing. `turn` rotates the polarity and the boldness of the fresh start."""
        recent, flatten = self._recent, self._recent.translator.flatten
        positive, known, nothing = recent.positive(start), flatten(familiar), flatten([])

        def climb(conditions: Conditions, negated: bool, stock: Conditions, bold: bool) -> tuple[Candidate, Candidate]:
            found = search(
                recent.window.values,
                start,
                positive != negated,
                self._kinds,
                conditions,
                stock,
                known,
                self._max_literals,
                bold,
                max(1.0, RUNS_OF_ERRORS / recent.independence),
            )
            reached = Candidate(found.conditions, negated, found.score, found.cost)
            return reached, Candidate(conditions, negated, found.seed_score, found.seed_cost)

        polarity = is_negated(seed)
        seeded, seed_as_is = climb(flatten([seed]), polarity, self._stock, turn % 4 == 3)
        polarities = (polarity, not polarity) if len(positive) < FEW_ROWS else (polarity != (turn % 2 == 1),)
        stock = nothing if turn % 3 == 0 else self._stock
        fresh = [climb(nothing, negated, stock, turn % 4 < 2)[0] for negated in polarities]
        return Outcome(sorted([seeded, *fresh], key=lambda candidate: -candidate.score), seed_as_is)

    def matches(self, candidate: Candidate, start: int, constant: Boolean) -> np.ndarray:
        negated = candidate.negated if len(candidate.conditions) else is_negated(constant)
        return self._recent.flat_matches(candidate.conditions, negated, start)

    def express(self, candidate: Candidate, start: int) -> Boolean | None:
        """The canonical expression, or None if it would break a cap."""
        if not len(candidate.conditions):
            return self._recent.majority(start)
        try:
            expr = canonical(to_expr(self._recent.translator.form(candidate.conditions, candidate.negated)))
            if _negates_a_threshold(to_form(expr)):
                expr = shortened(expr, self._seen)
        except TooComplexError:
            return None
        form = to_form(expr)
        fits = len(form.terms) <= MAX_TERMS and all(len(term) <= MAX_TERM_LENGTH for term in form.terms)
        return expr if fits and form.size <= self._max_literals else None


def _negates_a_threshold(form: Form) -> bool:
    """Such a rule says "or missing", which is of no use for a number that has not been."""
    return any(atom.is_threshold and (negated or form.negated) for term in form.terms for atom, negated in term)
