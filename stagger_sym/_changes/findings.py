"""What a scan has found so far."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.rows import Groups, Levels, Rows

# A step is tested again whenever its age has grown by half. Once it is this many times as old as when it was found,
# its age must double.
SETTLED_AGE = 6
# A step that is undone within this share of the stream so far was a swing of the rate, as an episode is.
BRIEF = 1 / 8


@dataclass(frozen=True)
class Step:
    """The factor of some rows moved. Everyone is the slice with no conditions."""

    where: Boolean
    began: Dated
    rises: bool
    reach: range = range(0)  # it may be dated anew among these rows. Elsewhere it would be another step
    cost: float = 0.0  # of naming its rows, in nats
    tested: int = 0  # the row count when it was last tested
    key: int = 0  # steps that are told as one change share it, and one that is not told has none

    @property
    def onset(self) -> int:
        return self.began.onset

    @property
    def next_test(self) -> int:
        age = self.tested - self.onset
        is_settled = age > SETTLED_AGE * (self.reach.stop - self.onset)
        return self.tested + (age if is_settled else age // 2)


@dataclass(frozen=True)
class Episode:
    """The rate left its usual range."""

    where: Boolean
    began: Dated
    rise: float  # in log odds
    key: int
    through: int  # it had not passed before this row
    until: int | None = None
    is_sure: bool = True  # not while it rests on some of the rows of one time

    @property
    def onset(self) -> int:
        return self.began.onset


@dataclass(frozen=True)
class Findings:
    steps: tuple[Step, ...] = ()  # in the order in which they were found
    episodes: tuple[Episode, ...] = ()  # by onset
    keys: int = 0  # how many have been given out

    @property
    def slices(self) -> list[Boolean]:
        """Those that have moved."""
        return list(dict.fromkeys(step.where for step in self.steps if step.where is not true))

    @property
    def wheres(self) -> list[Boolean]:
        return self.slices + [episode.where for episode in self.episodes]

    @property
    def open_episode(self) -> Episode | None:
        return next((episode for episode in self.episodes[-1:] if episode.until is None), None)

    @property
    def passed(self) -> list[range]:
        """The rows of each episode that is over."""
        return [range(episode.onset, episode.until) for episode in self.episodes if episode.until]

    @property
    def longest_swing(self) -> int:
        """In rows, of those that have passed."""
        steps = sorted((step for step in self.steps if step.where is true), key=lambda step: step.onset)
        undone = [range(step.onset, back.onset) for step, back in pairwise(steps) if step.rises != back.rises]
        brief = [span for span in undone if len(span) < BRIEF * span.stop]
        return max(map(len, [*self.passed, *brief]), default=0)

    def onsets(self, where: Boolean) -> list[int]:
        return sorted(step.onset for step in self.steps if step.where == where)

    def span(self, rows: Rows, where: Boolean, row: int) -> range:
        """The rows around this one, up to the nearest steps of this slice."""
        onsets = self.onsets(where)
        start = max((onset for onset in onsets if onset < row), default=rows.start)
        stop = min((onset for onset in onsets if onset > row), default=rows.stop)
        return range(start, stop)

    def shared_span(self, rows: Rows, step: Step, where: Boolean) -> range:
        """The rows around a step in which neither its own rows nor these moved again."""
        own = self.span(rows, step.where, step.onset)
        other = self.span(rows, where, step.onset)
        return range(max(own.start, other.start), min(own.stop, other.stop))

    def levels(self, rows: Rows, step: Step) -> Levels:
        """Of its rows, before it and since."""
        span = self.span(rows, step.where, step.onset)
        return rows.levels(step.where, [span.start, step.onset, span.stop])

    def is_undone(self, step: Step) -> bool:
        """Whether the next step of the same rows went the other way."""
        later = [other for other in self.steps if other.where == step.where and other.onset > step.onset]
        return bool(later) and min(later, key=lambda other: other.onset).rises != step.rises

    def adding(self, step: Step) -> Findings:
        return replace(self, steps=(*self.steps, step))

    def without(self, *gone: Step) -> Findings:
        return replace(self, steps=tuple(step for step in self.steps if step not in gone))

    def replacing(self, old: Step, new: Step) -> Findings:
        return replace(self, steps=tuple(new if step == old else step for step in self.steps))

    def with_last_episode(self, episode: Episode) -> Findings:
        return replace(self, episodes=(*self.episodes[:-1], episode))

    def after(self, row: int) -> Findings:
        """What began later than this row."""
        steps = tuple(step for step in self.steps if step.onset > row)
        episodes = tuple(episode for episode in self.episodes if episode.onset > row)
        return replace(self, steps=steps, episodes=episodes)

    def groupings(self, rows: Rows, *, sloped: bool = True) -> list[Groups]:
        """A factor for everyone and for each slice, between each two of its steps."""
        own = [rows.periods(rows.inside(where), self.onsets(where), sloped=sloped) for where in (true, *self.slices)]
        return [*own, rows.one_slope] if sloped else own

    def present_factors(self, rows: Rows) -> list[tuple[Boolean, float]]:
        """The log factor of everyone and of each slice, since its last step."""
        factors = rows.fit(self.groupings(rows, sloped=False)).factors
        return [(where, float(own[-1, 0])) for where, own in zip((true, *self.slices), factors, strict=True)]
