"""When the next decision is due. Only rows are counted, never time, so that results repeat."""

from __future__ import annotations

from dataclasses import dataclass

from stagger_sym._data.window import WINDOW_ROWS
from stagger_sym._results.record import Record

# A question is looked at again when the rows that bear on it have grown by this share.
PACE = 0.1
# Each search that finds nothing lengthens the wait for the next by this factor, up to this many rows.
BACK_OFF, LONGEST_WAIT = 1.4, 8192
_MOST_FAILURES = 12
# In the long run there is one decision in this many rows at most, or a restless stream would eat the time.
# Decisions that were not needed are saved up, to this number.
ROWS_PER_DECISION, SAVED_DECISIONS = 50, 150
# The chance of a drift at any row is taken to be as it has been, starting from one in the first this many rows,
# and never less than one in this many.
FIRST_DRIFT_GAP, LONGEST_DRIFT_GAP = 30, 5000


@dataclass
class Schedule:
    next_refinement: int = 0
    failures: int = 0
    searches: int = 0
    drifts: int = 0
    next_allowed: int = -ROWS_PER_DECISION * SAVED_DECISIONS

    @classmethod
    def from_record(cls, record: Record) -> Schedule:
        drifts = record.journal.changes_dropped + sum(change.kind != "noise" for change in record.changes)
        # Searches that fail back off, so the wait is about as long as the rule has stood.
        stood = record.rows - record.concept_node.born if record.concept_node else int(PACE * record.rows)
        return cls(next_refinement=record.rows + min(stood, LONGEST_WAIT), drifts=drifts)

    def hazard(self, now: int) -> float:
        return max((self.drifts + 1) / (now + FIRST_DRIFT_GAP), 1 / LONGEST_DRIFT_GAP)

    def spend_decision(self, now: int) -> None:
        self.next_allowed = max(self.next_allowed, now - ROWS_PER_DECISION * SAVED_DECISIONS) + ROWS_PER_DECISION

    def take_turn(self) -> int:
        self.searches += 1
        return self.searches

    def note_refinement(self, now: int, age: int, succeeded: bool, has_rule: bool) -> None:
        self.failures = self.failures // 2 if succeeded else min(self.failures + 1, _MOST_FAILURES)
        # A hard concept shows nothing until there are enough rows, so the pace holds until the window is full.
        slowest = 1 if has_rule or age > WINDOW_ROWS else PACE
        self.next_refinement = now + min(int(age * min(PACE * BACK_OFF**self.failures, slowest)), LONGEST_WAIT)

    def note_drift(self) -> None:
        self.drifts, self.failures, self.next_refinement = self.drifts + 1, 0, 0
