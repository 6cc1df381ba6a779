"""Backtracking on a rule: walk its DAG newest first, and take back each move that fails on the present rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from stagger_sym._data.arrays import Ints
from stagger_sym._search.climb import LEAST_GAIN, MAX_TERMS, promises, scores_in_place
from stagger_sym._search.lineage import Lineage, Node
from stagger_sym._search.table import LiteralTable
from stagger_sym._search.terms import MAX_TERM_LENGTH, NONE, Goal, blank_terms


class Retraction(NamedTuple):
    reason: str
    since: int | None  # the first row that the move was judged on


@dataclass
class Draft:
    """A rule in the making. The second half of `terms` is room for those of a rule that is set beside it."""

    negated: bool
    terms: Ints = field(default_factory=blank_terms(2 * MAX_TERMS).copy)
    fixed: Ints = field(default_factory=lambda: np.zeros(2 * MAX_TERMS, np.int64))
    slots: dict[Node, int] = field(default_factory=dict)  # of the established terms that stand
    stems: list[Node] = field(default_factory=list)  # conjunctions that stand, though the rule is better without them
    retractions: dict[Node, Retraction] = field(default_factory=dict)

    @classmethod
    def of(cls, terms: Ints, negated: bool) -> Draft:
        draft = cls(negated)
        draft.terms[: len(terms)] = terms
        return draft

    def copy(self) -> Draft:
        return Draft(
            self.negated, self.terms.copy(), self.fixed.copy(), {**self.slots}, [*self.stems], {**self.retractions}
        )

    def put(self, slot: int, term: Ints, node: Node | None = None) -> None:
        """With its node, the term is established."""
        self.terms[slot], self.fixed[slot] = term, 0 if node is None else MAX_TERM_LENGTH - term.tolist().count(NONE)
        if node is not None:
            self.slots[node] = slot


@dataclass
class Backtracker:
    lineage: Lineage
    rule: Node | None
    known: Mapping[Node, Ints]  # each term and stem behind the rule, as indices into the table
    table: LiteralTable
    goals: Sequence[Goal]  # for a rule as it is, and for one with NOT around it
    since: int

    def __post_init__(self) -> None:
        self._ordered: dict[Node, Ints] = {}
        lineage = self.lineage
        self._sponsors = {node: lineage.sponsors(node) for node in self.known if lineage.operator(node) == "AND"}

    def whole(self) -> Draft:
        """The rule as it is."""
        lineage = self.lineage
        rule = self.rule
        if rule is None:
            return Draft(False)
        draft = Draft(lineage.is_rule(rule) and lineage.operator(rule) == "NOT")
        for slot, node in enumerate(lineage.terms(rule)[:MAX_TERMS]):
            draft.put(slot, self._in_order(node), node)
        return draft

    def beside(self, standing: Draft, other: Draft) -> Draft:
        """Terms grown from another start, with the established ones that still stand beside them."""
        if other.negated != standing.negated or not standing.slots:
            return replace(other, retractions=standing.retractions)
        both = standing.copy()
        both.terms[both.fixed == 0] = NONE
        both.terms[MAX_TERMS:] = other.terms[:MAX_TERMS]
        self.backtrack(both)
        return both

    def backtrack(self, draft: Draft, *, thresholds: bool = False) -> bool:
        """Returns whether anything more was retracted. With `thresholds`, a misplaced one fails its term."""
        before = len(draft.retractions)

        def fails(node: Node) -> bool:
            if node in draft.slots:
                reason = self._judge_term(draft, node, thresholds)
            elif node in draft.retractions or node not in self.known:  # a rule is judged by its terms
                return True
            else:
                reason = self._judge_stem(draft, node)
            if reason:
                draft.retractions[node] = Retraction(reason, self.since)
            return reason is not None and node in self._sponsors

        if self.rule and draft.slots:
            self.lineage.walk_back(self.rule, fails)
        return len(draft.retractions) > before

    def _judge_term(self, draft: Draft, node: Node, thresholds: bool) -> str | None:
        """It fails if the rule does better with a sponsor in its place, or with nothing."""
        sponsors = [one for one in self._sponsors.get(node, ()) if one not in draft.slots]
        slot = draft.slots[node]
        term = draft.terms[slot]
        options = np.array([term, _BLANK, *map(self._in_order, sponsors), term])
        scores = scores_in_place(self.table, self.goals[draft.negated], draft.terms, slot, options, thresholds)
        scores[0] += LEAST_GAIN
        best = int(scores.argmax())
        if best == 0:
            return None
        del draft.slots[node]
        heir = [None, None, *sponsors, None][best]
        draft.put(slot, options[best], heir)
        if heir:
            return "the rule did better with one of its sponsors in its place"
        return "the rule did better without it" if best == 1 else "another threshold did better"

    def _judge_stem(self, draft: Draft, node: Node) -> str | None:
        """A conjunction is worth going on from if it says more than each of its sponsors, as when it was grown."""
        sponsors = self._sponsors.get(node)
        if not sponsors or node in draft.stems:
            return None
        options = np.array([self.known[one] for one in (node, *sponsors)])
        own, *theirs = promises(self.table, self.goals[draft.negated], draft.terms, options)
        if own > max(theirs):
            draft.stems.append(node)
            return None
        return "it said no more than a sponsor about the rows that the rest of the rule left"

    def _in_order(self, node: Node) -> Ints:
        """A term with its literals as they were added, so that a change to a late one keeps its stem."""
        term = self._ordered.get(node)
        if term is None:
            term = self.known[node]
            if stem := next((one for one in self._sponsors.get(node, ()) if one in self._sponsors), None):
                places = {literal: at for at, literal in enumerate(self._in_order(stem).tolist()) if literal != NONE}
                term = np.array(sorted(term.tolist(), key=lambda literal: places.get(literal, MAX_TERM_LENGTH)))
            self._ordered[node] = term
        return term


_BLANK = np.full(MAX_TERM_LENGTH, NONE, np.int64)
