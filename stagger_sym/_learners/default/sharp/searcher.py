"""Searching the window for a better rule: backtrack from the concept, then climb from what stands."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
from sympy import false, true
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Ints
from stagger_sym._learners.default.frontier import Frontier
from stagger_sym._learners.default.proposals import Derivation
from stagger_sym._learners.default.sharp.recent import Candidate, Recent
from stagger_sym._logic.canonical import SeenValues, shortened
from stagger_sym._logic.cubes import TooComplexError
from stagger_sym._logic.forms import Form, to_form
from stagger_sym._search.backtracking import Backtracker, Draft, Retraction
from stagger_sym._search.climb import MAX_TERMS, Stock, climb, lay_out, read_out
from stagger_sym._search.lineage import Lineage, Node
from stagger_sym._search.sets import Sets
from stagger_sym._search.terms import MAX_TERM_LENGTH
from stagger_sym._search.translation import is_negated

# On this few rows searches are cheap and the best rule is often the wrong one, so none is left out.
FEW_ROWS = 128
# Scores are compared to this many decimals, so that of two ways to one rule, that from what stands comes first.
SCORE_DECIMALS = 6
# In nats: saying of one of the concept's terms whether it stands, or which of its sponsors does.
VERDICT_COST = 1.0


class _Style(NamedTuple):
    """No search can afford to try every way, so successive ones take turns."""

    mends_boldly: bool  # in climbing from what stands, and from a rival
    starts_boldly: bool  # in climbing from nothing, as are the two below
    flips_polarity: bool
    uses_stock: bool


def _style_of(turn: int) -> _Style:
    return _Style(
        mends_boldly=turn % 4 == 3, starts_boldly=turn % 4 < 2, flips_polarity=turn % 2 == 1, uses_stock=turn % 3 > 0
    )


class Searcher:
    """For the searches of one decision. It remembers how each rule that it puts into SymPy was reached."""

    def __init__(
        self, recent: Recent, kinds: Ints, frontier: Frontier, lineage: Lineage, max_literals: int, seen: SeenValues
    ) -> None:
        self._recent = recent
        self._kinds = kinds
        self._max_literals = max_literals
        self._seen = seen
        self._lineage = lineage
        self._concept = frontier.concept
        self._stock = list(frontier.terms)
        self._reached: dict[Boolean, Candidate] = {}
        self._retractions: dict[Node, Retraction] = {}

    def search(
        self, start: int, leader: Boolean, familiar: list[Boolean], turn: int
    ) -> tuple[list[Candidate], Candidate]:
        """Returns the rules reached on the rows from `start` on, the best first, and the concept as it is.

        Besides what stands of the concept, it climbs from `leader`, if that is a rival, and from nothing.
        `turn` picks the style.
        """
        recent = self._recent
        concept = self._concept
        positive = recent.positive(start)
        majority = bool(2 * np.count_nonzero(positive) > len(positive))
        nodes = [*self._parts, *self._stock]
        rivals = [leader] if concept is None or leader != concept.expr else []
        sets = Sets()
        offered = sets.folded(recent.translator.flatten([*(node.expr for node in nodes), *rivals]))
        cheap = sets.folded(recent.translator.flatten(familiar))
        columns = recent.window.columns
        place = recent.window.place(start)
        table, terms, goals = lay_out(columns, place, positive, self._kinds, offered, cheap, self._max_literals)
        sets.fill_in(table, columns, place, positive)
        known = dict(zip(self._parts, terms, strict=False))
        stock = terms[len(self._parts) : len(nodes)]
        backtracker = Backtracker(self._lineage, concept, known, table, goals, start)

        def candidate(draft: Draft) -> Candidate:
            conditions, score, cost, paid = read_out(table, goals[draft.negated], draft.terms, draft.fixed)
            negated = draft.negated if len(conditions) else majority
            change_cost = min(cost, cost - paid + verdicts)
            return Candidate(sets.unfolded(conditions), negated, score, cost, change_cost, draft.retractions)

        def climbed(draft: Draft, bold: bool, with_stock: bool = True) -> Draft:
            usable = stock if with_stock else stock[:0]
            if with_stock and draft.retractions:
                usable = stock[[node not in draft.retractions for node in self._stock]]
            stems = np.array([known[node] for node in draft.stems]) if draft.stems else stock[:0]
            offered = Stock(usable, stems)
            climb(table, goals[draft.negated], draft.terms[:MAX_TERMS], draft.fixed, offered, bold)
            return draft

        style = _style_of(turn)
        standing = backtracker.whole()
        verdicts = VERDICT_COST * len(standing.slots)
        held = candidate(standing.copy())
        backtracker.backtrack(standing, thresholds=True)
        self._retractions = standing.retractions
        mended = climbed(standing.copy(), style.mends_boldly)
        if backtracker.backtrack(mended):  # new terms can make old ones needless
            backtracker.backtrack(climbed(mended, False))
        polarity = is_negated(leader)
        polarities = (polarity, not polarity) if len(positive) < FEW_ROWS else (polarity != style.flips_polarity,)
        others = [climbed(Draft(one), style.starts_boldly, with_stock=style.uses_stock) for one in polarities]
        if rivals and len(terms) > len(nodes):
            others.insert(0, climbed(Draft.of(terms[len(nodes) :], polarity), style.mends_boldly))
        found = [mended, *(backtracker.beside(standing, draft) for draft in others)]
        return sorted(map(candidate, found), key=lambda one: -round(one.score, SCORE_DECIMALS)), held

    def express(self, candidate: Candidate | Boolean | None) -> Boolean | None:
        """The canonical expression, or None if it would break a cap."""
        if not isinstance(candidate, Candidate):
            return candidate
        translator = self._recent.translator
        expr = exact = true if candidate.negated else false
        try:
            if len(candidate.conditions):
                expr = exact = translator.expression(candidate.conditions, negated=candidate.negated)
            if _negates_a_threshold(to_form(expr)):
                expr = shortened(expr, self._seen)
        except TooComplexError:
            return None
        if not fits(to_form(expr), self._max_literals):
            return None
        if expr != exact or is_negated(expr) != candidate.negated:
            candidate = candidate._replace(conditions=translator.flatten([expr]), negated=is_negated(expr))
        self._reached[expr] = candidate
        return expr

    def derivation(self, expr: Boolean) -> Derivation:
        """Of a rule that a search has reached. Any other, such as one that held before, is taken as it is written."""
        reached = self._reached.get(expr)
        if reached is None:
            return Derivation(expr, to_form(expr).terms, to_form(expr).negated, self._retractions)
        return Derivation(
            expr, list(self._recent.translator.terms(reached.conditions)), reached.negated, reached.retractions
        )

    @cached_property
    def _parts(self) -> list[Node]:
        """The terms of the concept and all that they grew from, oldest first."""
        ancestry = self._lineage.ancestry(self._concept) if self._concept else []
        return [node for node in reversed(ancestry) if not self._lineage.is_rule(node)]


def fits(form: Form, max_literals: int) -> bool:
    """Whether the search can hold this rule."""
    longest = max(map(len, form.terms), default=0)
    return len(form.terms) <= MAX_TERMS and longest <= MAX_TERM_LENGTH and form.size <= max_literals


def _negates_a_threshold(form: Form) -> bool:
    """Such a rule says "or missing", which is of no use for a number that has not been."""
    return any(atom.is_threshold and (negated or form.negated) for term in form.terms for atom, negated in term)
