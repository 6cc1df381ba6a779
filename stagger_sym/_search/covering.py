"""The short rule that sums up a risk: an OR of conjunctions, grown for its Matthews correlation less charges."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Bools, Ints, dot
from stagger_sym._logic.forms import to_form
from stagger_sym._search.beam import Tests
from stagger_sym._search.bins import holding
from stagger_sym._search.growing import Grower, Score
from stagger_sym._search.lineage import Lineage, Node

# A term is grown from this many first conditions, and this many of the results are polished.
STEMS = 3
FINALISTS = 2
MAX_TERM_LENGTH = 4
# Each condition must raise the correlation by this factor. A further value of a set counts as this share of one.
WORTH_OF_CONDITION = 1.004
VALUE_LENGTH = 0.15
# The share of its cost in nats that a condition pays. It is low, since fitted chances hold less noise than labels.
COST_SHARE = 0.3


def correlation(hits: Any, matched: Any, positives: Any, rows: Any) -> Any:
    """Matthews', of a rule that matches this many rows, with this many positives among them. It takes arrays too."""
    spread = matched * (rows - matched) * (positives * (rows - positives))
    return (hits * rows - matched * positives) / np.sqrt(np.maximum(spread, 1e-9))


class DraftTerm(NamedTuple):
    """A term: a node of the DAG that stands, if any, and the tests that are ANDed to it."""

    stem: Node | None
    tests: Tests = ()

    @property
    def size(self) -> int:
        return len(self.tests) + (to_form(self.stem.expr).size if self.stem else 0)


class Cover:
    """A rule of at most `longest` conditions, beside rows that are `covered` whatever it says."""

    def __init__(self, grower: Grower, longest: int, matches: Callable[[Boolean], Bools], covered: Bools) -> None:
        self._grower = grower
        self._longest = longest
        self._matches = matches
        self._covered = covered
        self._everyone = np.arange(len(grower.weights))
        self._best = -math.inf
        self.parts: list[DraftTerm] = []  # in the order in which they were added
        grower.focus(self._everyone, self._score(self._everyone))

    def backtrack(self, lineage: Lineage, rule: Node) -> dict[Node, str]:
        """Take up a rule's terms, and judge its moves newest first. Returns those that fail, with the reasons."""
        self.parts = [DraftTerm(node) for node in lineage.terms(rule)]
        failed: dict[Node, str] = {}

        def fails(node: Node) -> bool:
            sponsors = lineage.sponsors(node) if lineage.operator(node) == "AND" else []
            if DraftTerm(node) in self.parts and (reason := self._judge(node, sponsors)):
                failed[node] = reason
            return lineage.is_rule(node) or node in failed

        lineage.walk_back(rule, fails)
        return failed

    def grow(self) -> list[DraftTerm]:
        """Go on from the terms that it has."""
        for part in list(self.parts):
            self._polish(part)
        if not self.parts:
            self._best = float(self._beside([])[1](0.0, 0.0, 0.0, 0.0))
        while self._add_term():
            for part in self.parts[:-1]:
                self._polish(part)
        return self.parts

    def _judge(self, node: Node, sponsors: list[Node]) -> str | None:
        """It fails if the rule does better with nothing in its place, or with a sponsor and what grows from that."""
        others = [part for part in self.parts if part != DraftTerm(node)]
        left, score = self._beside(others)
        options = [self._refitted(DraftTerm(one), others, left, score) for one in (node, *sponsors)]
        best, heir = max(options, key=lambda option: option[0])
        bare = self._grower.scored(left, heir.tests, score).score if heir.tests else -math.inf
        if max(score(0.0, 0.0, 0.0, 0.0), bare) >= best:  # a stem may owe all to the tests that were added
            self.parts = others
            return "the rule did better without it"
        if heir.stem == node:
            return None
        self.parts = [heir if part == DraftTerm(node) else part for part in self.parts]
        return "the rule did better with one of its sponsors" + ", narrowed in another way" * bool(heir.tests)

    def _add_term(self) -> bool:
        """A term is grown for the rows that are left as if they were all, since a broad stem only harms the rule."""
        grower = self._grower
        longest = min(self._longest - sum(part.size for part in self.parts), MAX_TERM_LENGTH)
        if longest <= 0:
            return False
        left, score = self._beside(self.parts)
        grown = {frozenset(one.tests): one for one in grower.grown(left, self._score(left), longest, STEMS)}
        finalists = sorted((grower.scored(left, one.tests, score) for one in grown.values()), reverse=True)[:FINALISTS]
        best = max((grower.polished(left, one.tests, score, longest) for one in finalists), default=None)
        if best is None or best.score <= self._best + 1e-6:
            return False
        self.parts = [*self.parts, DraftTerm(None, best.tests)]
        self._best = best.score
        return True

    def _polish(self, part: DraftTerm) -> None:
        """Its new tests are fitted again given the other terms. One that is wholly new may be dropped."""
        others = [other for other in self.parts if other is not part]
        left, score = self._beside(others)
        self._best, better = self._refitted(part, others, left, score)
        without = float(score(0.0, 0.0, 0.0, 0.0))
        self.parts = [better if other is part else other for other in self.parts]
        if part.stem is None and without >= self._best:
            self.parts = others
            self._best = without

    def _refitted(self, part: DraftTerm, others: list[DraftTerm], left: Ints, score: Score) -> tuple[float, DraftTerm]:
        stem = DraftTerm(part.stem)
        room = min(self._longest - sum(other.size for other in others), MAX_TERM_LENGTH) - stem.size
        rows = left[self._matches(part.stem.expr)[left]] if part.stem else left
        held = self._length(stem)

        def with_stem(hits: Any, weight: Any, length: Any, cost: Any) -> Any:
            return score(hits, weight, held + length, cost)

        best = self._grower.polished(rows, part.tests, with_stem, room)
        return best.score, DraftTerm(part.stem, best.tests)

    def _length(self, part: DraftTerm) -> float:
        atoms = to_form(part.stem.expr).atoms if part.stem else ()
        held = sum(1 + VALUE_LENGTH * max(len(atom.values) - 1, 0) for atom in atoms)
        return held + self._grower.length_of(part.tests)

    def _score(self, rows: Ints, parts: Sequence[DraftTerm] = (), covered: Bools | None = None) -> Score:
        """That of these terms and one more, on these rows: about the nats that the rule gains, less charges.

        What stands has paid its cost already, which keeps it from being swapped for a near copy.
        """
        grower = self._grower
        positives = grower.hits.take(rows).sum()
        total = grower.weights.take(rows).sum()
        hit, matched = (0.0, 0.0) if covered is None else (dot(grower.hits, covered), dot(grower.weights, covered))
        held_length = sum(map(self._length, parts))
        held_cost = sum(grower.cost_of(part.tests) for part in parts)

        def score(hits: Any, weight: Any, length: Any, cost: Any) -> Any:
            worth = correlation(hit + hits, matched + weight, positives, total)
            worth = worth / WORTH_OF_CONDITION ** (held_length + length)
            return total * worth * np.abs(worth) / 2 - COST_SHARE * (held_cost + cost)

        return score

    def _beside(self, parts: list[DraftTerm]) -> tuple[Ints, Score]:
        """The rows that these terms leave, and the score of adding a term."""
        covered = self._covered.copy()
        for stem, tests in parts:
            holds = holding(self._grower.codes, tests)
            covered |= holds & self._matches(stem.expr) if stem else holds
        return np.flatnonzero(~covered), self._score(self._everyone, parts, covered)
