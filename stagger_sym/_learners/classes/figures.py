"""The figures of a change of many classes: the rows that show it best, and each class's share of those."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Floats
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.schema import Schema
from stagger_sym._learners.default.figures import END_OF_SLOPE
from stagger_sym._logic.canonical import Seen, shortened
from stagger_sym._logic.cubes import TooComplexError
from stagger_sym._logic.forms import to_form
from stagger_sym._results.change import Change, ClassRates, Period
from stagger_sym._results.record import seen_for_logic, seen_in

# A class has moved if it did by this many standard errors, and by this share of the greatest move.
ERRORS = 3.0
OF_GREATEST = 0.2
MOST_CLASSES = 8
# Each condition must raise by this factor the nats by which some rows show a change. The present name gets as much.
WORTH_OF_CONDITION = 1.2


class ClassFigures:
    """As of the last kept row."""

    def __init__(self, schema: Schema, kept: KeptRows) -> None:
        self._schema = schema
        self._kept = kept
        self._labels = schema.labels.classes or []
        self._matches = cache(lambda expr: schema.matches(expr, kept.values))
        self.now = int(kept.numbers[-1]) + 1 if len(kept) else 0

    def named(self, change: Change, own: Sequence[Change], old: Change | None, story: Sequence[Change]) -> Change:
        """With the rows, of those that the classes' `own` changes name, in which the shares moved most."""
        spans = self._spans(change, story)
        names = [true, *(name for one in own for name in self._names(one)), *([old.where] if old else [])]

        def score(where: Boolean) -> float:
            before, after = (self._by_class(where, span) for span in spans)
            conditions = max(to_form(where).size - (old is not None and where == old.where), 0)
            return (_fit(before) + _fit(after) - _fit(before + after)) / WORTH_OF_CONDITION**conditions

        return replace(change, moved=max(dict.fromkeys(names), key=score))

    def counted(self, change: Change, story: Sequence[Change]) -> Change:
        """Between the lasting changes on either side. Rows that are gone leave the figures as they were."""
        spans = self._spans(change, story)
        before, after = (self._by_class(change.where, span) for span in spans)
        if not before.any() or not after.any():
            return change
        shares = before / before.sum(), after / after.sum()
        moves = shares[1] - shares[0]
        pooled = (before + after) / (before + after).sum()
        is_sure = moves**2 > ERRORS**2 * pooled * (1 - pooled) * (1 / before.sum() + 1 / after.sum())
        has_moved = is_sure & (abs(moves) >= OF_GREATEST * abs(moves).max())
        gainer = int(moves.argmax())
        has_moved[[gainer, int(moves.argmin())]] |= has_moved.any()
        codes = [code for code in np.argsort(-abs(moves), kind="stable").tolist() if has_moved[code]][:MOST_CLASSES]
        rates = (ClassRates(self._labels[code], float(shares[0][code]), float(shares[1][code])) for code in codes)
        earlier, later = (self._period(change.where, span, gainer) for span in spans)
        return replace(change, class_rates=tuple(rates), period_before=earlier, period_after=later)

    def _names(self, change: Change) -> list[Boolean]:
        """Where a class's rule was replaced, its rows before and since, those that it lost and those that it gained."""
        if change.moved is not None:
            return [change.moved]
        before = change.before.expr
        after = change.after.expr
        names = [before, after]
        for differing in before & ~after, after & ~before:
            with suppress(TooComplexError):
                names.append(shortened(differing, self._seen))
        return names

    def _seen(self, name: str) -> Seen | None:
        codes = self._kept.values[:, self._schema.index[name]]
        return seen_for_logic(self._schema, name, seen_in(self._schema, name, codes))

    def _spans(self, change: Change, story: Sequence[Change]) -> tuple[range, range]:
        others = [other for other in story if other.kind != "noise" and other.onset != change.onset]
        start = max((other.onset for other in others if other.onset < change.onset), default=0)
        stop = min((other.onset for other in others if other.onset > change.onset), default=self.now)
        start = max(start, self._kept.oldest(self.now))
        if change.kind == "noise":
            return range(start, change.onset), range(change.onset, change.until or stop)
        settled = change.onset
        if change.pace == "gradual":
            settled = min(change.onset_range[1], stop - int(END_OF_SLOPE * (stop - change.onset)))
        return range(start, change.onset), range(settled, stop)

    def _places(self, span: range) -> slice:
        return slice(*self._kept.numbers.searchsorted([span.start, span.stop]))

    def _by_class(self, where: Boolean, span: range) -> Floats:
        places = self._places(span)
        weights = self._kept.weights[places] * self._matches(where)[places]
        # As long as the rows so far need, since a frame's later classes are known ahead of them.
        classes = int(self._kept.label_codes.max()) + 1
        return np.bincount(self._kept.label_codes[places], weights, classes).astype(float)

    def _period(self, where: Boolean, span: range, code: int) -> Period:
        places = self._places(span)
        rows = self._kept.at(places)
        counts = replace(rows, labels=rows.label_codes == code).tally(self._matches(where)[places])
        return Period(span.start, span.stop, counts, exact=len(rows) == len(span))


def _fit(rows: Floats) -> float:
    """The log likelihood of so many rows of each class, at their own shares."""
    present = rows[rows > 0]
    return float(present @ np.log(present / present.sum())) if len(present) else 0.0
