"""The learner of many classes. It runs each class's own over the same rows, and scales their chances to sum to 1."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import msgspec
import numpy as np
from sympy import false

from stagger_sym._data.arrays import NEGATIVE, NO_CLASS, POSITIVE, UNLABELLED, Floats, LabelCodes
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.labels import Labels
from stagger_sym._data.outcomes import Outcomes
from stagger_sym._data.schema import Schema
from stagger_sym._data.thinning import Thinning
from stagger_sym._evidence import Counts
from stagger_sym._learners.classes.one_class import ClassLearner
from stagger_sym._learners.classes.story import SharedStory
from stagger_sym._learners.learner import Learner
from stagger_sym._logic.atoms import Atom
from stagger_sym._results.concept import Characterization, Concept, Segment
from stagger_sym._results.history import Journal
from stagger_sym._results.record import Record, Weight, Weights
from stagger_sym._results.source import Source
from stagger_sym._search.lineage import Node


@dataclass
class MulticlassLearner(Learner):
    """Its own `outcomes` hold the code of the class that was predicted for each row, and it has no rule of its own.

    The last of `members` stands for any class that has not come yet. It learns every row as a negative, so that a
    copy of it is just what that class's own learner would have been.
    """

    name = "multiclass"
    pauses_per_doubling = ClassLearner.pauses_per_doubling
    takes_weights = True

    max_literals: int = 40
    thinning: Thinning = field(default_factory=Thinning)
    members: list[ClassLearner] = field(default_factory=list)  # by the codes of their classes
    story: SharedStory = field(default_factory=SharedStory)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.members:
            journal = Journal(source=self.journal.source)
            outcomes = Outcomes(self.store, code=NO_CLASS)
            self.members = [ClassLearner(self.schema, outcomes, journal=journal, max_literals=self.max_literals)]

    @property
    def classes(self) -> list[ClassLearner]:
        return self.members[:-1]

    def empty_predictions(self, rows: int) -> Floats:
        return np.zeros((rows, len(self.schema.labels.classes or ())))

    def test_then_train(self, rows: Floats, labels: LabelCodes) -> Floats:
        """By row and class. A class has no chance before its first row has been learned."""
        is_labelled = labels != UNLABELLED
        known = len(self.classes)
        for code in range(known, int(labels.max(initial=-1)) + 1):
            self.members.insert(code, self.members[-1].copy_for(code))
        chances = self.empty_predictions(len(rows))
        learned = int(np.count_nonzero(is_labelled))
        for code, member in enumerate(self.members if learned else self.classes):
            own = np.where(is_labelled, np.where(labels == member.outcomes.code, POSITIVE, NEGATIVE), UNLABELLED)
            member.outcomes.reserve(0, 0)
            predicted = member.test_then_train(rows, own.astype(np.int8))
            self.store.advance(-learned)  # the next class learns the same rows
            if member is not self.members[-1]:
                first = 0 if code < known else int((labels == code).argmax()) + 1
                chances[first:, code] = predicted[first:]
        self.outcomes.advance_by(chances.argmax(axis=1)[is_labelled] if chances.size else np.zeros(0))
        if learned:
            self.story.follow_events(self)
        return _normalized(chances)

    def predict_settled(self, rows: Floats) -> Floats:
        chances = self.empty_predictions(len(rows))
        for code, member in enumerate(self.classes):
            chances[:, code] = member.predict_settled(rows)
        return _normalized(chances)

    def review(self, gone: list[Atom]) -> None:
        for member in self.members:
            member.follow_schema(gone)
            member.decide(values_went=bool(gone))
        self.story.follow_events(self)
        self.story.follow_changes(self)
        if self.thinning.is_due(self.store):
            self._for_all(ClassLearner.update_changes)
            self.update_changes()
            self.thinning.thin(self.outcomes, *(member.outcomes for member in self.members))
            self._for_all(lambda member: member.risk.scanner.forget_scores())
        for member in self.members:
            if gone or member.worked == self.store.rows:
                member.follow_simple(values_went=bool(gone))

    def take_snapshot(self) -> None:
        for member in self.classes:
            if not member.journal.snapshots or member.worked > member.journal.snapshots[-1].row:
                member.take_snapshot()

    def update_changes(self) -> None:
        if not self.as_opened():
            self.story.recount(self)

    def update_timeline(self) -> None:
        self._for_all(ClassLearner.update_timeline)
        timeline = self.journal.timeline
        places = self.window.places(timeline.rows)
        weights = self.store.weights[places] if self.store.is_weighted else None
        timeline.record_classes(self._predicted_since(timeline.rows), self.store.labels[places], weights)

    def erase_column(self, column: int) -> None:
        super().erase_column(column)
        self._for_all(lambda member: member.erase_column(column))

    def follow_redaction(self) -> None:
        super().follow_redaction()
        self.opened = None
        for member in self.members:
            member.opened = None
            member.follow_redaction()

    def rule_attributes(self) -> set[str]:
        return {name for member in self.classes for name in member.rule_attributes()}

    def atoms_in_use(self) -> Iterable[Atom]:
        return {atom for member in self.members for atom in member.atoms_in_use()} | self.story.atoms(self)

    def concept(self) -> Concept:
        return Concept(false, Counts())

    def concept_node(self) -> Node | None:
        return None

    def characterizations(self, limit: int | None = None) -> list[Characterization]:
        return []

    def segments(self) -> tuple[Segment, ...]:
        return ()

    def own_record(self) -> dict[str, Any]:
        settings = {"max_literals": self.max_literals, "memory": self.thinning.size}
        return {"settings": settings, "since": 0, "first_held": 0, "steady_since": 0, "weights": Weights(Weight(0, 0))}

    def class_record(self, code: int, *, with_segments: bool = True) -> Record:
        """As that of a model of this class against the rest."""
        label = (self.schema.labels.classes or [])[code]
        labels = Labels(named=label, positive_seen=label, negatives_lumped=True)
        return replace(
            self.members[code].record(with_segments=with_segments), schema=replace(self.schema, labels=labels)
        )

    def record(self, *, with_segments: bool = True) -> Record:
        """Segments are slow to find, so those of a class are in its `class_record` alone."""
        classes = tuple(self.class_record(code, with_segments=False) for code in range(len(self.classes)))
        return replace(super().record(), classes=classes)

    def record_to_save(self, *, rows: bool) -> Record:
        """The classes' records lack what they share with this one."""
        record = replace(super().record(), classes=())
        own = (member.record(with_segments=False) for member in self.members)
        classes = tuple(_bare(one if rows else one.without_rows()) for one in own)
        return replace(record if rows else record.without_rows(), classes=classes, links=tuple(self.story.links))

    def checkpoint(self) -> dict[str, Any]:
        return {"thinning": self.thinning, "members": [member.checkpoint() for member in self.members]}

    @classmethod
    def checkpoint_types(cls) -> dict[str, Any]:
        return {"thinning": Thinning, "members": list[ClassLearner.checkpoint_struct()]}  # type: ignore[misc]

    @classmethod
    def opened_from(cls, record: Record, checkpoint: dict[str, Any] | None, outcomes: Outcomes | None = None) -> Self:
        shared = cls.shared_fields(record)
        store = shared["outcomes"].store
        saved = checkpoint["members"] if checkpoint else [None] * len(record.classes)
        members = []
        for at, (own, state) in enumerate(zip(record.classes, saved, strict=True)):
            code = at if at < len(record.classes) - 1 else NO_CLASS
            whole = _whole(own, record, code)
            fields = None if state is None else msgspec.structs.asdict(state)
            members.append(ClassLearner.opened_from(whole, fields, Outcomes.on(store, whole.kept, code=code)))
        settings: dict[str, Any] = record.settings
        learner = cls(
            **shared,
            max_literals=settings["max_literals"],
            thinning=checkpoint["thinning"] if checkpoint else Thinning(settings["memory"]),
            members=members,
            story=SharedStory(list(record.links), [member.journal.events_logged for member in members[:-1]]),
        )
        learner.opened = replace(record, kept=record.kept.last(0), classes=(), links=())
        return learner

    @classmethod
    def from_record(cls, record: Record, shared: dict[str, Any]) -> Self:
        return cls.opened_from(record, None)

    def _for_all(self, call: Callable[[ClassLearner], None]) -> None:
        for member in self.members:
            call(member)


def _normalized(chances: Floats) -> Floats:
    """Before any class has come, all are alike."""
    totals = chances.cumsum(axis=1)[:, -1:]  # in order, so that further columns of zeros change no digit
    return np.asarray(
        np.divide(chances, totals, out=np.full_like(chances, 1 / max(chances.shape[1], 1)), where=totals > 0)
    )


def _bare(record: Record) -> Record:
    kept = replace(
        KeptRows.consecutive(0, np.zeros((0, 0)), np.zeros(0), np.zeros(0)), probabilities=record.kept.probabilities
    )
    return replace(record, schema=Schema(), seen={}, kept=kept, journal=replace(record.journal, source=Source()))


def _whole(bare: Record, shared: Record, code: int) -> Record:
    labels = np.equal(shared.kept.label_codes, code).view(np.int8)
    kept = replace(shared.kept, labels=labels, probabilities=bare.kept.probabilities)
    bare.journal.source = shared.source
    return replace(bare, schema=shared.schema, seen=shared.seen, kept=kept)
