"""The short rule that sums up a risk: an OR of conjunctions, grown for its Matthews correlation less charges."""

from __future__ import annotations

from typing import Any

import numpy as np

from stagger_sym._data.arrays import Bools, Floats, Ints, dot
from stagger_sym._search.beam import Tests
from stagger_sym._search.bins import Bins, Codes, holding
from stagger_sym._search.growing import Grower, Score

# A term is grown from this many first conditions, and this many of the results are polished.
STEMS = 3
FINALISTS = 2
MAX_TERM_LENGTH = 4
# Each condition must raise the correlation by this factor. A further value of a set counts as this share of one.
WORTH_OF_CONDITION, VALUE_LENGTH = 1.004, 0.15
# The share of its cost in nats that a condition pays. It is low, since fitted chances hold less noise than labels.
COST_SHARE = 0.3


def correlation(hits: Any, matched: Any, positives: Any, rows: float) -> Any:
    """Matthews', of a rule that matches this many rows, with this many positives among them. It takes arrays too."""
    spread = matched * (rows - matched) * (positives * (rows - positives))
    return (hits * rows - matched * positives) / np.sqrt(np.maximum(spread, 1e-9))


def covering(bins: Bins, codes: Codes, hits: Floats, weights: Floats, longest: int) -> list[Tests]:
    """The terms of a rule of at most `longest` conditions, in the order in which they were added."""
    grower = Grower(bins, codes, hits, weights, VALUE_LENGTH)
    cover = _Cover(grower)
    grower.focus(cover.everyone, cover.score(cover.everyone, []))
    while (room := longest - sum(map(len, cover.terms))) and cover.add_term(min(room, MAX_TERM_LENGTH)):
        cover.polish(longest)
    return cover.terms


class _Cover:
    def __init__(self, grower: Grower) -> None:
        self._grower, self.everyone = grower, np.arange(len(grower.weights))
        self.terms: list[Tests] = []
        self._best = 0.0

    def add_term(self, longest: int) -> bool:
        """A term is grown for the rows that are left as if they were all, since a broad stem only harms the rule."""
        grower, (left, score) = self._grower, self._beside(self.terms)
        grown = {frozenset(one.tests): one for one in grower.grown(left, self.score(left, []), longest, STEMS)}
        finalists = sorted((grower.scored(left, one.tests, score) for one in grown.values()), reverse=True)[:FINALISTS]
        best = max((grower.polished(left, one.tests, score, longest) for one in finalists), default=None)
        if best is None or best.score <= self._best + 1e-6:
            return False
        self.terms, self._best = [*self.terms, best.tests], best.score
        return True

    def polish(self, longest: int) -> None:
        """Each term but the newest is fitted again given the others, or dropped."""
        for term in self.terms[:-1]:
            others = [other for other in self.terms if other is not term]
            left, score = self._beside(others)
            best = self._grower.polished(left, term, score, min(longest - sum(map(len, others)), MAX_TERM_LENGTH))
            without = float(score(0.0, 0.0, 0.0, 0.0))
            polished = [best.tests if other is term else other for other in self.terms]
            self.terms, self._best = others if without >= best.score else polished, max(without, best.score)

    def score(self, rows: Ints, terms: list[Tests], covered: Bools | None = None) -> Score:
        """That of these terms and one more, on these rows: about the nats that the rule gains, less charges."""
        grower, tests = self._grower, sum(terms, ())
        positives, total = grower.hits.take(rows).sum(), grower.weights.take(rows).sum()
        hit, matched = (0.0, 0.0) if covered is None else (dot(grower.hits, covered), dot(grower.weights, covered))
        held_length, held_cost = grower.length_of(tests), grower.cost_of(tests)

        def score(hits: Any, weight: Any, length: Any, cost: Any) -> Any:
            worth = correlation(hit + hits, matched + weight, positives, total)
            worth = worth / WORTH_OF_CONDITION ** (held_length + length)
            return total * worth * np.abs(worth) / 2 - COST_SHARE * (held_cost + cost)

        return score

    def _beside(self, terms: list[Tests]) -> tuple[Ints, Score]:
        """The rows that these terms leave, and the score of adding a term."""
        covered = np.zeros(len(self.everyone), bool)
        for term in terms:
            covered |= holding(self._grower.codes, term)
        return np.flatnonzero(~covered), self.score(self.everyone, terms, covered)
