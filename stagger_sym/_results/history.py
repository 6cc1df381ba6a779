"""The bounded record of a model's life."""

from __future__ import annotations

from dataclasses import dataclass, field

from stagger_sym._results.change import Change
from stagger_sym._results.concept import Characterization
from stagger_sym._results.source import Source
from stagger_sym._results.timeline import Timeline
from stagger_sym._search.lineage import Move, Node

# Past this many changes, the oldest are dropped and counted.
MAX_CHANGES = 1000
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
class History:
    """The latest moves and changes, with a count of those dropped; thinned snapshots; accuracy over time."""

    moves: tuple[Move, ...]
    moves_dropped: int
    snapshots: tuple[Snapshot, ...]
    changes: tuple[Change, ...]
    changes_dropped: int
    timeline: Timeline


@dataclass
class Journal:
    """The part of the history that a learner writes as it goes; the lineage keeps the moves."""

    changes: list[Change] = field(default_factory=list)
    changes_dropped: int = 0
    snapshots: list[Snapshot] = field(default_factory=list)
    snapshot_stride: int = FIRST_SNAPSHOT_STRIDE
    timeline: Timeline = field(default_factory=Timeline)
    source: Source = field(default_factory=Source)

    def add_change(self, change: Change) -> None:
        self.changes.append(change)
        if len(self.changes) > MAX_CHANGES:
            del self.changes[0]
            self.changes_dropped += 1

    def add_snapshot(self, snapshot: Snapshot) -> None:
        self.snapshots.append(snapshot)
        if len(self.snapshots) > MAX_SNAPSHOTS:
            self.snapshot_stride *= 2
            self.snapshots = [kept for kept in self.snapshots if kept.row % self.snapshot_stride == 0]
