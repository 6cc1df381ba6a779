"""The one search for a conjunction on binned rows. Boosting, slices, comparisons, segments and summaries differ only
in their score."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from stagger_sym._search.bins import Test

Tests = tuple[Test, ...]


class Grown(NamedTuple):
    """A conjunction. Its tests are in the order in which they were added."""

    score: float
    tests: Tests


# Scores a stem with one more test. It gives at most so many, the best of each attribute, and the best first.
Scorer = Callable[[Tests, int], list[Grown]]

EVERYONE = Grown(-math.inf, ())


def beam(scorer: Scorer, *, width: int, longest: int, stem: Grown = EVERYONE) -> list[Grown]:
    """The `width` best conjunctions of each length that AND moves lead to from the stem, with the best of all first.

    It stops at a length whose best is no better than a shorter one.
    """
    found: list[Grown] = []
    best = stem.score
    level = [stem]
    for _ in range(longest - len(stem.tests)):
        longer = {frozenset(one.tests): one for shorter in level for one in scorer(shorter.tests, width)}
        level = sorted(longer.values(), key=lambda one: -one.score)[:width]
        found += level
        if not level or level[0].score <= best:
            break
        best = level[0].score
    return sorted(found, key=lambda one: -one.score)
