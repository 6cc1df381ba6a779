"""A model's life so far, within bounds: its changes, the log of what it told, and snapshots of its search."""

from __future__ import annotations

import typing
from bisect import insort
from dataclasses import dataclass, field, replace

from stagger_sym._results.change import Change
from stagger_sym._results.concept import Characterization
from stagger_sym._results.source import Source
from stagger_sym._results.subjects import replaces_rule
from stagger_sym._results.timeline import Timeline
from stagger_sym._search.lineage import Lineage, Move, Moves, Node

EventKind = typing.Literal["reported", "revised", "withdrawn"]

# Past this many changes or events, the oldest are dropped and counted.
MAX_CHANGES = 1000
MAX_EVENTS = 2000
# Snapshots are taken at a stride that doubles, dropping every other one, whenever there would be more.
MAX_SNAPSHOTS = 48
FIRST_SNAPSHOT_STRIDE = 16


@dataclass(frozen=True)
class Snapshot:
    """The concept's ancestry and the strongest other characterizations, after `row` rows."""

    row: int
    concept: Node | None
    characterizations: tuple[Characterization, ...]


@dataclass(frozen=True)
class Event:
    """What the model told while it learned `row`. Events are numbered from 0 over its whole life."""

    number: int
    kind: EventKind
    row: int
    change: Change  # as it stood then, but without its examples, which would be most of a long log


@dataclass(frozen=True)
class History:
    """The latest moves and changes, with a count of those dropped; thinned snapshots; accuracy over time."""

    moves: tuple[Move, ...]
    moves_dropped: int
    snapshots: tuple[Snapshot, ...]
    changes: tuple[Change, ...]
    changes_dropped: int
    timeline: Timeline
    events: tuple[Event, ...] = ()


@dataclass
class Journal:
    """The part of the history that a learner writes as it goes; the lineage keeps the moves.

    Changes are written only by `report`, `revise` and `withdraw`, which keep them sorted by onset, and log the events.
    """

    changes: list[Change] = field(default_factory=list)
    changes_dropped: int = 0
    changes_reported: int = 0
    events: list[Event] = field(default_factory=list)
    snapshots: list[Snapshot] = field(default_factory=list)
    snapshot_stride: int = FIRST_SNAPSHOT_STRIDE
    timeline: Timeline = field(default_factory=Timeline)
    source: Source = field(default_factory=Source)

    @property
    def latest(self) -> Change | None:
        """Of the changes that stand, the last to be reported."""
        return max(self.changes, key=lambda change: change.id, default=None)

    @property
    def events_logged(self) -> int:
        """Dropped ones included, so this is the number that the next event will get."""
        return self.events[-1].number + 1 if self.events else 0

    def events_since(self, number: int) -> list[Event]:
        """Those still held whose number is at least this."""
        return self.events[max(0, number - self.events[0].number) :] if self.events else []

    def report(self, change: Change, row: int) -> Change:
        """Returns the change with its id."""
        self.changes_reported += 1
        change = replace(change, id=self.changes_reported)
        insort(self.changes, change, key=_place)
        if len(self.changes) > MAX_CHANGES:
            del self.changes[0]
            self.changes_dropped += 1
        self._log("reported", row, change)
        return change

    def revise(self, old: Change, new: Change, row: int) -> Change:
        """`new` takes the place and the id of `old`. Fresher figures alone are no event."""
        held = self._remove(old)
        new = replace(new, id=old.id)
        insort(self.changes, new, key=_place)
        if _as_told(new) != _as_told(held):
            self._log("revised", row, new)
        return new

    def withdraw(self, change: Change, row: int) -> None:
        """It is logged as it was last told, without any fresher figures."""
        told = (event.change for event in reversed(self.events) if event.change.id == change.id)
        self._log("withdrawn", row, next(told, self._remove(change)))

    def add_snapshot(self, snapshot: Snapshot) -> None:
        self.snapshots.append(snapshot)
        if len(self.snapshots) > MAX_SNAPSHOTS:
            self.snapshot_stride *= 2
            self.snapshots = [kept for kept in self.snapshots if kept.row % self.snapshot_stride == 0]

    def history(self, lineage: Lineage) -> History:
        """A copy, which later learning leaves alone."""
        return History(
            moves=Moves(lineage.moves),
            moves_dropped=lineage.moves_dropped,
            snapshots=tuple(self.snapshots),
            changes=tuple(self.changes),
            changes_dropped=self.changes_dropped,
            timeline=self.timeline.copy(),
            events=tuple(self.events),
        )

    def _remove(self, change: Change) -> Change:
        return self.changes.pop([held.id for held in self.changes].index(change.id))

    def _log(self, kind: EventKind, row: int, change: Change) -> None:
        self.events.append(Event(self.events_logged, kind, row, replace(change, examples=())))
        del self.events[:-MAX_EVENTS]


def _place(change: Change) -> tuple[int, int]:
    return change.onset, change.id


def _as_told(change: Change) -> tuple[object, ...]:
    """The rules are part of it only where one replaced the other."""
    rules = (change.before.expr, change.after.expr) if replaces_rule(change) else None
    built_up = change.onset_range if change.pace == "gradual" else None
    return change.kind, change.noise, change.onset, change.until, built_up, change.pace, change.moved, rules
