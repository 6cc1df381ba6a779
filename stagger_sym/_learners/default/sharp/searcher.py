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
from stagger_sym._learners.default.sharp.recent import FoundRule, Recent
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
        self._reached: dict[Boolean, FoundRule] = {}
        self._retractions: dict[Node, Retraction] = {}

    def search(
        self, start: int, leader: Boolean, familiar: list[Boolean], turn: int
    ) -> tuple[list[FoundRule], FoundRule]:
        """Returns the rules reached on the rows from `start` on, the best first, and the concept as it is.

        Besides what stands of the concept, it climbs from `leader`, if that is a rival, and from nothing.
        `turn` picks the style.
        """
        concept = self._concept
        rivals = [leader] if concept is None or leader != concept.expr else []
        climber = _Climber(
            self._recent, start, self._parts, self._stock, rivals, familiar, self._kinds, self._max_literals
        )
        backtracker = Backtracker(self._lineage, concept, climber.known, climber.table, climber.goals, start)
        style = _style_of(turn)
        standing = backtracker.whole()
        verdicts = VERDICT_COST * len(standing.slots)
        held = climber.found(standing.copy(), verdicts)
        backtracker.backtrack(standing, thresholds=True)
        self._retractions = standing.retractions
        mended = climber.climbed(standing.copy(), bold=style.mends_boldly)
        if backtracker.backtrack(mended):  # new terms can make old ones needless
            backtracker.backtrack(climber.climbed(mended, bold=False))
        others = climber.other_starts(style, negated=is_negated(leader))
        drafts = [mended, *(backtracker.beside(standing, draft) for draft in others)]
        found = [climber.found(draft, verdicts) for draft in drafts]
        return sorted(found, key=lambda one: -round(one.score, SCORE_DECIMALS)), held

    def express(self, candidate: FoundRule | Boolean | None) -> Boolean | None:
        """The canonical expression, or None if it would break a cap."""
        if not isinstance(candidate, FoundRule):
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


class _Climber:
    """The rows from `start` on, laid out for climbing, with the terms of these nodes and rules as indices."""

    def __init__(
        self,
        recent: Recent,
        start: int,
        parts: list[Node],
        stock: list[Node],
        rivals: list[Boolean],
        familiar: list[Boolean],
        kinds: Ints,
        max_literals: int,
    ) -> None:
        positive = recent.positive(start)
        nodes = [*parts, *stock]
        self._sets = Sets()
        offered = self._sets.folded(recent.translator.flatten([*(node.expr for node in nodes), *rivals]))
        cheap = self._sets.folded(recent.translator.flatten(familiar))
        columns = recent.window.columns
        place = recent.window.place(start)
        self.table, terms, self.goals = lay_out(columns, place, positive, kinds, offered, cheap, max_literals)
        self._sets.fill_in(self.table, columns, place, positive)
        self.known = dict(zip(parts, terms, strict=False))
        self._stock_nodes = stock
        self._stock = terms[len(parts) : len(nodes)]
        self._of_rivals = terms[len(nodes) :]
        self._rows = len(positive)
        self._majority = bool(2 * np.count_nonzero(positive) > len(positive))

    def climbed(self, draft: Draft, *, bold: bool, with_stock: bool = True) -> Draft:
        none = self._stock[:0]
        usable = self._stock if with_stock else none
        if with_stock and draft.retractions:
            usable = usable[[node not in draft.retractions for node in self._stock_nodes]]
        stems = np.array([self.known[node] for node in draft.stems]) if draft.stems else none
        climb(self.table, self.goals[draft.negated], draft.terms[:MAX_TERMS], draft.fixed, Stock(usable, stems), bold)
        return draft

    def other_starts(self, style: _Style, *, negated: bool) -> list[Draft]:
        """Climbed from the rival, which is `negated` or not, and from nothing."""
        polarities = [negated, not negated] if self._rows < FEW_ROWS else [negated != style.flips_polarity]
        drafts = [self.climbed(Draft(one), bold=style.starts_boldly, with_stock=style.uses_stock) for one in polarities]
        if len(self._of_rivals):
            drafts.insert(0, self.climbed(Draft.of(self._of_rivals, negated), bold=style.mends_boldly))
        return drafts

    def found(self, draft: Draft, verdicts: float) -> FoundRule:
        """`verdicts` is the cost of saying which of the concept's terms stand."""
        conditions, score, cost, paid = read_out(self.table, self.goals[draft.negated], draft.terms, draft.fixed)
        negated = draft.negated if len(conditions) else self._majority
        change_cost = min(cost, cost - paid + verdicts)
        return FoundRule(self._sets.unfolded(conditions), negated, score, cost, change_cost, draft.retractions)


def fits(form: Form, max_literals: int) -> bool:
    """Whether the search can hold this rule."""
    longest = max(map(len, form.terms), default=0)
    return len(form.terms) <= MAX_TERMS and longest <= MAX_TERM_LENGTH and form.size <= max_literals


def _negates_a_threshold(form: Form) -> bool:
    """Such a rule says "or missing", which is of no use for a number that has not been."""
    return any(atom.is_threshold and (negated or form.negated) for term in form.terms for atom, negated in term)
