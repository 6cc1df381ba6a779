"""What a learner must do, and what both keep."""

from __future__ import annotations

import threading
import typing
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cache, partial
from typing import Any, ClassVar, Self

import msgspec
import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import UNKNOWN, UNLABELLED, WINDOW_ROWS, Floats, LabelCodes
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.outcomes import Outcomes
from stagger_sym._data.schema import Schema
from stagger_sym._data.store import Store
from stagger_sym._evidence import Counts, tally
from stagger_sym._learners.running_counts import RunningCounts
from stagger_sym._learners.segments import segments_of
from stagger_sym._logic.atoms import Atom, Value
from stagger_sym._logic.canonical import Seen
from stagger_sym._logic.forms import to_form
from stagger_sym._results.change import Example
from stagger_sym._results.concept import Characterization, Concept, Segment
from stagger_sym._results.explanation import Explanation
from stagger_sym._results.history import History, Journal, Snapshot
from stagger_sym._results.record import Record, seen_for_logic, seen_in
from stagger_sym._results.snapshots import describe, take_snapshot
from stagger_sym._results.terms import rounded, term_sums
from stagger_sym._search.lineage import Lineage, Node

EXAMPLES_PER_CHANGE = 4


@dataclass
class Learner(ABC):
    """The fields are the whole state, and anything else is derived from them.

    A frame's values reach the schema up to a block ahead of the learner. For results not to depend on the size
    of batches, a learner takes what it knows of values from the rows and the window, never from the schema's lists.
    """

    name: ClassVar[str]  # in records
    takes_weights: ClassVar[bool] = False
    window_rows: ClassVar[int] = WINDOW_ROWS
    pauses_per_doubling: ClassVar[int] = 16  # of the rows learned

    schema: Schema = field(default_factory=Schema)
    outcomes: Outcomes = field(default_factory=Outcomes)
    lineage: Lineage = field(default_factory=Lineage)
    journal: Journal = field(default_factory=Journal)

    def __post_init__(self) -> None:
        self.lock = threading.RLock()  # held by whoever reads or changes the state
        self.opened: Record | None = None
        self.predicted_earlier: dict[int, float] = {}  # by row, until the timeline has them
        self.store = self.outcomes.store
        self.window = self.outcomes.window
        self._segments: tuple[int, tuple[Segment, ...]] = 0, ()  # with the row count at which they were found
        self._term_counts = RunningCounts()

    @abstractmethod
    def test_then_train(self, rows: Floats, labels: LabelCodes) -> Floats:
        """Each row's P(positive) before it is learned. Unlabelled rows change nothing.

        The others have been put in the store, which the learner advances as it goes.
        """

    def empty_predictions(self, rows: int) -> Floats:
        return np.empty(rows)

    def explain(self, row: Floats) -> Explanation:
        """With many classes, each explains its own chance."""
        raise NotImplementedError

    def predict_settled(self, rows: Floats) -> Floats:
        """P(positive) for rows whose labels are not coming, which must not lean on the latest ones."""
        return self.test_then_train(rows, np.full(len(rows), UNLABELLED, dtype=np.int8))

    def explain_settled(self, row: Floats) -> Explanation:
        return self.explain(row)

    def update_changes(self) -> None:  # noqa: B027
        """Bring the counts of the changes up to the last row, if the learner leaves that until they are read."""

    def check_first_rows(self, rows: Any) -> None:  # noqa: B027
        """Refuse a first frame or dict that the settings do not fit."""

    def take_up_given(self) -> bool:
        """Start from the user's rule, if there is one and its attributes have now come. Says whether it did."""
        return False

    @abstractmethod
    def review(self, gone: list[Atom]) -> None:
        """Called at fixed row counts: time to move cut points, and to forget values that the schema let go."""

    def erase_column(self, column: int) -> None:
        """Make an attribute missing from every row that is held, and forget what was measured on it."""
        self.store.erase(column)
        self.opened = self.opened and self.opened.without_measures_of(self.schema.attributes[column].name)

    def follow_redaction(self) -> None:
        """Work out anew what is derived from the fields, whose expressions have been rewritten."""
        self._segments = 0, ()
        self._term_counts = RunningCounts()

    @abstractmethod
    def concept(self) -> Concept: ...

    @abstractmethod
    def concept_node(self) -> Node | None: ...

    @abstractmethod
    def characterizations(self, limit: int | None = None) -> list[Characterization]:
        """The frontier, strongest first."""

    @abstractmethod
    def own_record(self) -> dict[str, Any]:
        """The fields of the record that `record` cannot fill in: the settings, the weights, and the like."""

    @classmethod
    @abstractmethod
    def from_record(cls, record: Record, shared: dict[str, Any]) -> Self:
        """Rebuild a learner from a record that any engine may have written, with or without rows."""

    @classmethod
    def checkpoint_types(cls) -> dict[str, Any]:
        """Of the fields that a model file holds beside the record, so that the same engine resumes exactly."""
        types = typing.get_type_hints(cls)
        return {part.name: types[part.name] for part in fields(cls)[len(fields(Learner)) :]}

    @classmethod
    @cache
    def checkpoint_struct(cls) -> type[msgspec.Struct]:
        return msgspec.defstruct("Checkpoint", cls.checkpoint_types().items())

    def checkpoint(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.checkpoint_struct().__struct_fields__}

    def record_to_save(self, *, rows: bool) -> Record:
        return self.record() if rows else self.record().without_rows()

    @classmethod
    def shared_fields(cls, record: Record, outcomes: Outcomes | None = None) -> dict[str, Any]:
        """The fields that are not in the checkpoint, since the record holds them."""
        outcomes = outcomes or Outcomes.on(Store.holding(record.kept, record.rows), record.kept, cls.window_rows)
        outcomes.reserve(0, len(record.schema.attributes))
        outcomes.store.has_dates = record.source.has_dates
        outcomes.store.is_weighted = record.source.is_weighted
        return {"schema": record.schema, "outcomes": outcomes, "lineage": record.lineage, "journal": record.journal}

    @classmethod
    def opened_from(cls, record: Record, checkpoint: dict[str, Any] | None, outcomes: Outcomes | None = None) -> Self:
        """`outcomes` are given where the store is shared."""
        shared = cls.shared_fields(record, outcomes)
        learner = cls(**shared, **checkpoint) if checkpoint else cls.from_record(record, shared)
        learner.opened = replace(record, kept=record.kept.last(0))
        return learner

    def as_opened(self) -> Record | None:
        """Until it learns a row, a model tells what its file told: it may lack the rows, or count them otherwise."""
        if self.opened and self.opened.rows != self.window.rows:
            self.opened = None
        return self.opened

    def record(self, *, with_segments: bool = True) -> Record:
        self.update_timeline()
        self.update_changes()
        segments = self.segments() if with_segments else ()
        if opened := self.as_opened():
            return replace(opened, kept=self.kept_rows(), segments=segments)
        frontier = self.characterizations()
        return Record(
            learner=self.name,
            schema=self.schema,
            rows=self.window.rows,
            concept=self.concept_with_terms(),
            concept_node=self.concept_node(),
            frontier=tuple(frontier),
            snapshot=self.snapshot(),
            seen={name: self._seen(name) for name in self.schema.index},
            lineage=self.lineage,
            journal=self.journal,
            kept=self.kept_rows(),
            segments=segments,
            **self.own_record(),
        )

    def segments(self) -> tuple[Segment, ...]:
        """They are worked out when read, and have no part in learning."""
        if (opened := self.as_opened()) and opened.segments:
            return opened.segments
        if self._segments[0] != self.window.rows:
            self._segments = self.window.rows, segments_of(self.kept_rows().between(self.era_start), self.schema)
        return self._segments[1]

    @property
    def era_start(self) -> int:
        """The onset of the last lasting change."""
        return next((change.onset for change in reversed(self.journal.changes) if change.kind != "noise"), 0)

    def kept_rows(self) -> KeptRows:
        return self.outcomes.kept()

    def concept_with_terms(self) -> Concept:
        concept = self.concept()

        def count(kept: KeptRows) -> Floats:
            holds = partial(self.schema.matches, rows=kept.values)
            return term_sums(concept.expr, holds, kept.labels == 1, kept.weights)

        sums = self._term_counts.of(concept.expr, concept.counted or range(0), self.outcomes, count)
        return replace(concept, term_counts=rounded(sums))

    def rule_attributes(self) -> set[str]:
        opened = self.as_opened()
        return set(to_form((opened.concept if opened else self.concept()).expr).attributes)

    def atoms_in_use(self) -> Iterable[Atom]:
        """The atoms whose values must keep their codes: those of every compound in the lineage."""
        compounds = (node for node in self.lineage.graph if self.lineage.operator(node))
        return {atom for node in compounds for atom in to_form(node.expr).atoms}

    def seen_values(self, name: str) -> Seen | None:
        """The values of an attribute in the window, with None for missing; for a number, just whether it was."""
        return seen_for_logic(self.schema, name, self._seen(name))

    def _seen(self, name: str) -> list[Value | None] | None:
        codes = self.window.column(self.schema.index[name])
        # A few rows would make most values look impossible, so anything is then taken to occur.
        return seen_in(self.schema, name, np.array([UNKNOWN, np.nan]) if self.window.is_refilling else codes)

    def counts_between(self, expr: Boolean, start: int, stop: int | None = None) -> Counts:
        matched = self.schema.matches(expr, self.window.values(start, stop))
        if self.store.is_weighted:
            return self.kept_rows().at(self.window.places(start, stop)).tally(matched)
        return tally(matched, self.outcomes.positive(start, stop))

    def describe(self, node: Node, counts: Counts) -> Characterization:
        return describe(self.lineage, node, counts)

    def describe_all(self, nodes: list[Node]) -> list[Characterization]:
        """Nodes off the frontier keep no counts, so they are counted on the window."""
        return [self.describe(node, self.counts_between(node.expr, 0)) for node in nodes]

    def showable(self) -> list[Characterization]:
        """The part of the frontier that a picture may draw on, strongest first."""
        return self.characterizations()

    def snapshot(self) -> Snapshot:
        rows = self.window.rows
        concept = self.concept_node()
        return take_snapshot(self.lineage, self.journal, rows, concept, self.showable(), self.describe_all)

    def next_snapshot(self) -> Snapshot:
        """One for the journal."""
        return self.snapshot()

    def take_snapshot(self) -> None:
        """If one is due."""
        if self.store.rows % self.journal.snapshot_stride == 0:
            self.journal.add_snapshot(self.next_snapshot())

    def update_timeline(self) -> None:
        timeline = self.journal.timeline
        weights = self.store.weights[self.window.places(timeline.rows)] if self.store.is_weighted else None
        timeline.record(self._predicted_since(timeline.rows), self.outcomes.positive(timeline.rows), weights)

    def _predicted_since(self, start: int) -> Floats:
        predicted = self.outcomes.predicted(start).copy()
        for row, probability in self.predicted_earlier.items():
            predicted[row - start] = probability
        self.predicted_earlier.clear()
        return predicted

    def history(self) -> History:
        self.update_timeline()
        self.update_changes()
        return self.journal.history(self.lineage)


def compare_rules(schema: Schema, rows: KeptRows, before: Boolean, after: Boolean, *, is_noise: bool) -> dict[str, Any]:
    """The fields of a change that say what its two rules make of these rows since its onset."""
    old = schema.matches(before, rows.values)
    new = schema.matches(after, rows.values)
    positive = rows.labels == 1
    telling = np.flatnonzero(old != positive if is_noise else old != new)
    names = sorted({*to_form(before).attributes, *to_form(after).attributes})
    examples = []
    for part in np.array_split(telling, EXAMPLES_PER_CHANGE)[: len(telling)]:
        at = int(part[len(part) // 2])
        shown = schema.decode(rows.values[at], names)
        examples.append(Example(int(rows.numbers[at]), shown, bool(positive[at]), bool(old[at]), bool(new[at])))
    return {
        "after": Concept(after, rows.tally(new)),
        "old_rule_since": rows.tally(old),
        "disagreements": rows.tally(old != new).matched,
        "examples": tuple(examples),
    }
