"""What a learner must do, and what both keep."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Floats, LabelCodes
from stagger_sym._data.schema import Schema
from stagger_sym._data.window import Window
from stagger_sym._evidence import Counts, tally
from stagger_sym._logic.atoms import Atom, Value
from stagger_sym._logic.canonical import Seen
from stagger_sym._logic.forms import to_form
from stagger_sym._results.change import Change, ChangeKind, Example, NoiseKind
from stagger_sym._results.concept import Characterization, Concept
from stagger_sym._results.explanation import Explanation
from stagger_sym._results.history import History, Journal, Snapshot
from stagger_sym._results.record import KeptRows, Record, seen_for_logic, seen_in
from stagger_sym._results.selection import worth_showing
from stagger_sym._search.lineage import Lineage, Node

EXAMPLES_PER_CHANGE = 4


@dataclass
class Learner(ABC):
    """The fields are the whole state: a model file holds them, and anything else is derived from them.

    A frame's values reach the schema up to a block ahead of the learner. For results not to depend on the size
    of batches, a learner takes what it knows of values from the rows and the window, never from the schema's lists.
    """

    name: ClassVar[str]  # in records

    schema: Schema = field(default_factory=Schema)
    window: Window = field(default_factory=Window)
    lineage: Lineage = field(default_factory=Lineage)
    journal: Journal = field(default_factory=Journal)

    @abstractmethod
    def test_then_train(self, rows: Floats, labels: LabelCodes) -> Floats:
        """Each row's P(positive) before it is learned and appended to the window. Unlabelled rows change nothing."""

    @abstractmethod
    def explain(self, row: Floats) -> Explanation: ...

    @abstractmethod
    def review(self, gone: list[Atom]) -> None:
        """Called at fixed row counts: time to move cut points, and to forget values that the schema let go."""

    @abstractmethod
    def concept(self) -> Concept: ...

    @abstractmethod
    def concept_node(self) -> Node | None: ...

    @abstractmethod
    def characterizations(self, limit: int | None = None) -> list[Characterization]:
        """The frontier, strongest first."""

    @abstractmethod
    def record(self) -> Record:
        """All that it knows. `_record` fills in what both learners keep alike."""

    def kept_rows(self) -> KeptRows:
        window = self.window
        return KeptRows.consecutive(window.rows, *window.between(0), window.slice_of(window.probabilities, 0))

    def _record(self, **own: Any) -> Record:
        self.update_timeline()
        frontier = self.characterizations()
        return Record(
            learner=self.name,
            schema=self.schema,
            rows=self.window.rows,
            concept=self.concept(),
            concept_node=self.concept_node(),
            frontier=tuple(frontier),
            snapshot=self._snapshot(frontier),
            seen={name: self._seen(name) for name in self.schema.index},
            lineage=self.lineage,
            journal=self.journal,
            kept=self.kept_rows(),
            **own,
        )

    def atoms_in_use(self) -> Iterable[Atom]:
        """The atoms whose values must keep their codes: those of every compound in the lineage."""
        compounds = (node for node in self.lineage.graph if self.lineage.operator(node))
        return {atom for node in compounds for atom in to_form(node.expr).atoms}

    def seen_values(self, name: str) -> Seen | None:
        """The values of an attribute in the window, with None for missing; for a number, just whether it was."""
        return seen_for_logic(self.schema, name, self._seen(name))

    def _seen(self, name: str) -> list[Value | None] | None:
        return seen_in(self.schema, name, self.window.column(self.schema.index[name]))

    def counts_between(self, expr: Boolean, start: int, stop: int | None = None) -> Counts:
        rows, positive = self.window.between(start, stop)
        return tally(self.schema.matches(expr, rows), positive)

    def describe(self, node: Node, counts: Counts) -> Characterization:
        lineage = self.lineage
        sponsors = tuple(lineage.sponsors(node))
        return Characterization(*node, lineage.status(node), counts, lineage.operator(node), sponsors)

    def describe_all(self, nodes: list[Node]) -> list[Characterization]:
        """Nodes off the frontier keep no counts, so they are counted on the window."""
        rows, positive = self.window.between(0)
        return [self.describe(node, tally(self.schema.matches(node.expr, rows), positive)) for node in nodes]

    def snapshot(self) -> Snapshot:
        return self._snapshot(self.characterizations())

    def _snapshot(self, strongest_first: list[Characterization]) -> Snapshot:
        concept, frontier = self.concept_node(), {item.node: item for item in strongest_first}
        shown = worth_showing(self.lineage, self.journal, concept, list(frontier))
        others = self.describe_all([node for node in shown if node not in frontier])
        described = frontier | {item.node: item for item in others}
        return Snapshot(self.window.rows, concept, tuple(described[node] for node in shown))

    def date_change(
        self,
        kind: ChangeKind,
        before: Concept,
        after: Boolean,
        *,
        onset: int,
        onset_range: tuple[int, int],
        detected: int,
        evidence: float,
        noise: NoiseKind | None = None,
        recurs_from: int | None = None,
    ) -> Change:
        """Describe a change by what the two rules make of the rows since its onset."""
        rows, positive = self.window.between(onset)
        old, new = self.schema.matches(before.expr, rows), self.schema.matches(after, rows)
        telling = np.flatnonzero(old != positive if kind == "noise" else old != new)
        names = sorted({*to_form(before.expr).attributes, *to_form(after).attributes})
        examples = []
        for part in np.array_split(telling, EXAMPLES_PER_CHANGE)[: len(telling)]:
            at = int(part[len(part) // 2])
            values = self.schema.decode(rows[at])
            row = self.window.rows - len(rows) + at
            shown = {name: values[name] for name in names}
            examples.append(Example(row, shown, bool(positive[at]), bool(old[at]), bool(new[at])))
        return Change(
            kind=kind,
            noise=noise,
            onset=onset,
            onset_range=onset_range,
            detected=detected,
            evidence=evidence,
            before=before,
            after=Concept(after, tally(new, positive)),
            old_rule_since=tally(old, positive),
            disagreements=int(np.count_nonzero(old != new)),
            examples=tuple(examples),
            recurs_from=recurs_from,
        )

    def update_timeline(self) -> None:
        window, timeline = self.window, self.journal.timeline
        probabilities = window.slice_of(window.probabilities, timeline.rows)
        timeline.record(probabilities, window.slice_of(window.positive, timeline.rows))

    def history(self) -> History:
        self.update_timeline()
        return self.journal.history(self.lineage)
