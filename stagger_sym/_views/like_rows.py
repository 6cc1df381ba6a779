"""Where the plain rate hides a change: the column by which a reader can see it, and count it for themselves."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._evidence import Counts
from stagger_sym._results.change import Change
from stagger_sym._results.record import Record
from stagger_sym._search.bins import MISSING_BIN, RARE_BIN, Bins, Test, holding
from stagger_sym._search.table import kind_of
from stagger_sym._search.translation import Translator

# A column is cut into at most this many groups, each with this many kept rows in both periods.
GROUPS = 4
FEWEST_ROWS = 30
# The groups must show this share of the change.
SHOWN = 1 / 3


class Group(NamedTuple):
    where: Boolean
    before: Counts
    after: Counts


class _Counted(NamedTuple):
    tests: tuple[Test, ...]
    before: Counts
    after: Counts

    @property
    def rows(self) -> int:
        return min(self.before.matched, self.after.matched)

    @property
    def rise(self) -> float:
        before, after = (counts.confirming_positive / counts.matched for counts in (self.before, self.after))
        return after - before


def like_groups(record: Record, change: Change) -> list[Group]:
    """Among the rows that changed, by the column within whose groups the rate moved most nearly by the effect."""
    before = change.period_before
    after = change.period_after
    effect = change.effect
    if not (before and after and effect):
        return []
    kept = record.kept.between(before.start, after.stop)
    kept = kept.at(np.flatnonzero(record.schema.matches(change.where, kept.values)))
    sides = kept.between(before.start, before.stop), kept.between(after.start, after.stop)
    if min(side.counts.sum() for side in sides) < FEWEST_ROWS:
        return []
    kinds = list(map(kind_of, record.schema.attributes))
    bins = Bins.fitted(kept.values, np.array(kinds), Bins())
    codes = [bins.encode(side.values) for side in sides]

    def counted(column: int) -> Iterator[_Counted]:
        for tests in _groups(bins, column, np.concatenate([own[column] for own in codes])):
            inside = [holding(own, tests) for own in codes]
            if min(side.counts[own].sum() for side, own in zip(sides, inside, strict=True)) >= FEWEST_ROWS:
                yield _Counted(tests, sides[0].tally(inside[0]), sides[1].tally(inside[1]))

    def shown(groups: list[_Counted]) -> float:
        return float(np.average([group.rise for group in groups], weights=[group.rows for group in groups])) / effect

    by_column = [groups for column in range(len(kinds)) if len(groups := list(counted(column))) > 1]
    best = min(by_column, key=lambda groups: abs(shown(groups) - 1), default=[])
    if not best or shown(best) < SHOWN:
        return []
    translator = Translator(record.schema)
    return [Group(translator.expression(bins.conditions(tests)), *counts) for tests, *counts in best]


def _groups(bins: Bins, column: int, codes: np.ndarray) -> list[tuple[Test, ...]]:
    """The most frequent values, or even ranges."""
    if not len(bins.of(column)):
        return []
    if bins.nominal[column]:
        counts = np.bincount(codes)
        frequent = [code for code in np.argsort(-counts, kind="stable").tolist() if code > RARE_BIN]
        return [(Test(column, code, code, False),) for code in frequent[:GROUPS]]
    known = np.sort(codes[codes != MISSING_BIN])
    last = len(bins.of(column)) - 1
    if not len(known):
        return []
    cuts = sorted({int(known[len(known) * part // GROUPS]) for part in range(1, GROUPS)} - {last})
    above = [(), *((Test(column, cut + 1, last, False),) for cut in cuts)]
    up_to = [*((Test(column, MISSING_BIN + 1, cut, False),) for cut in cuts), ()]
    return [low + high for low, high in zip(above, up_to, strict=True)]
