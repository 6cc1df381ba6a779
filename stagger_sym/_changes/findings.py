"""What a scan has found so far, and the residuals that are left once that is fitted."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.evidence import Series, sums_by
from stagger_sym._changes.rows import Groups, Rows


@dataclass(frozen=True)
class FollowedSlice:
    """Some rows, and the times at which their factor moved."""

    where: Boolean = field(default_factory=lambda: true)
    steps: tuple[Dated, ...] = ()
    cost: float = 0.0  # of naming it, in nats
    named: int = 0  # the row at which its conditions were last chosen

    @property
    def onsets(self) -> list[int]:
        return [step.onset for step in self.steps]


@dataclass(frozen=True)
class Episode:
    where: Boolean
    began: Dated
    until: int

    @property
    def span(self) -> tuple[int, int]:
        return self.began.onset, self.until


@dataclass(frozen=True)
class Findings:
    everyone: FollowedSlice = field(default_factory=FollowedSlice)
    slices: tuple[FollowedSlice, ...] = ()
    episodes: tuple[Episode, ...] = ()
    shocks: float = 0.0  # the variance of those that all rows share

    @property
    def is_empty(self) -> bool:
        return not (self.everyone.steps or self.slices or self.episodes)

    @property
    def wheres(self) -> list[Boolean]:
        return [one.where for one in self.slices] + [one.where for one in self.episodes]

    def without(self, gone: FollowedSlice) -> Findings:
        return replace(self, slices=tuple(one for one in self.slices if one.where != gone.where))

    def after(self, row: int) -> Findings:
        """What began later than this row."""
        everyone, *slices = (
            replace(one, steps=tuple(step for step in one.steps if step.onset > row))
            for one in (self.everyone, *self.slices)
        )
        episodes = (one for one in self.episodes if one.began.onset > row)
        return Findings(everyone, tuple(one for one in slices if one.steps), tuple(episodes), self.shocks)

    def present_factors(self, rows: Rows) -> list[tuple[Boolean, float]]:
        """The log factor of everyone and of each slice, since its last step."""
        _, factors = rows.fit_factors(self.groupings(rows, sloped=False))
        return [
            (one.where, float(own[-1, 0])) for one, own in zip((self.everyone, *self.slices), factors, strict=False)
        ]

    def groupings(self, rows: Rows, *, sloped: bool = True) -> list[Groups]:
        """A factor for each period of everyone and of each slice, and for each episode."""
        found = [
            rows.periods(rows.inside(one.where), one.onsets, sloped=sloped) for one in (self.everyone, *self.slices)
        ]
        spans = [(np.arange(*np.searchsorted(rows.numbers, one.span)), one.where) for one in self.episodes]
        inside = [span if where is true else span[rows.matches(where)[span]] for span, where in spans]
        if inside:
            found.append(
                Groups(np.concatenate(inside), np.arange(len(inside)).repeat([*map(len, inside)]), sloped=False)
            )
        return found

    def series_of(self, rows: Rows, where: Boolean) -> Series:
        """The residuals of everyone, or of a slice that is not among these, as if its own factor had never moved."""
        if where is true:
            return rows.series(rows.fit(replace(self, everyone=FollowedSlice()).groupings(rows)))
        inside = rows.inside(where)
        whole = rows.against_the_rest([*self.groupings(rows), rows.periods(inside, [])])
        stretch, own = rows.stretches.group, whole.at(inside)
        totals = sums_by(stretch, whole.variances)
        # Each stretch's residuals sum to zero, so a large slice has less room to differ from the rest.
        room = 1 - sums_by(stretch[inside], own.variances, len(totals)) / totals
        return own._replace(variances=own.variances * room.clip(1e-6)[stretch[inside]])
