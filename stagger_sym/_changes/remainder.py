"""What is left to explain once some findings are fitted, and the weighing of steps in it."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property

from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.evidence import PLAIN_EXCESS, Shocks, shocks_of
from stagger_sym._changes.findings import Findings, Step
from stagger_sym._changes.rows import Fit, Rows
from stagger_sym._changes.slices import Named
from stagger_sym._changes.steps import NEEDED, Candidate, weighed

# A step of everyone's plain rate counts if like rows show this share of it.
OF_PLAIN_RISE = 1 / 3


class Remainder:
    def __init__(self, rows: Rows, found: Findings, shocks: Shocks) -> None:
        self.rows = rows.with_one_shock(found.passed)
        self.found = found
        self._all_blocks = rows.blocks
        self._size = shocks.size

    @cached_property
    def of_slices(self) -> Fit:
        """Each block's shared shock is taken out, so that a slice must differ from the rest."""
        return self.rows.fit(self.found.groupings(self.rows), self._size)

    @cached_property
    def of_everyone(self) -> Fit:
        """With the slices' factors of the other fit, and no shock taken out."""
        rows = self.rows
        fit = self.of_slices
        if not fit.shock_variance:
            return fit
        log_odds = fit.log_odds - fit.factors[-1][rows.blocks.of_rows, 0]
        return rows.fit([rows.periods(rows.everyone, self.found.onsets(true))], start=log_odds)

    @cached_property
    def _plain(self) -> Fit:
        rows = self.rows.plain
        return rows.fit([rows.periods(rows.everyone, self.found.onsets(true))])

    @property
    def known(self) -> list[Named]:
        """A slice that has moved before pays only for being picked from among those."""
        slices = self.found.slices
        return [Named(where, math.log(len(slices))) for where in slices]

    @property
    def shocks(self) -> Shocks:
        """Episodes are among them."""
        rows = replace(self.rows, blocks=self._all_blocks)
        return shocks_of(replace(self.of_everyone, rows=rows).sums(true))

    def fit(self, where: Boolean) -> Fit:
        return self.of_everyone if where is true else self.of_slices

    def span(self, where: Boolean, step: Step) -> range:
        return self.found.span(self.rows, where, step.onset)

    def near(self, where: Boolean, step: Step) -> Candidate:
        """This step, if it were of these rows."""
        return weighed(self.fit(where), where, self.span(where, step), step)

    def vouched(self, own: Candidate, old: Step | None = None) -> Candidate:
        """Everyone's step, or that of the plain rate if it is surer.

        Among shocks, the odds learn part of a move from the columns that tell the time.
        """
        if not 0 < own.evidence < NEEDED or own.excess < PLAIN_EXCESS:
            return own
        plain = weighed(self._plain, true, own.span, old)
        is_same = own.rise * plain.rise > OF_PLAIN_RISE * plain.rise**2
        return plain if is_same and plain.evidence > own.evidence else own
