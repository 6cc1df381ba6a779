"""The distributed concept description (section III.A): its elements, their bounds, and what they predict."""

from __future__ import annotations

import math
from abc import ABC
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from itertools import product
from typing import Any, Self

import numpy as np
from sympy import false, true
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import UNKNOWN, Floats
from stagger_sym._data.cuts import follow_cuts
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.outcomes import Outcomes, keep
from stagger_sym._errors import StaggerError
from stagger_sym._evidence import Counts, to_probability
from stagger_sym._learners.learner import Learner
from stagger_sym._learners.paper.element import COMPARED_ROWS, Element, effectiveness
from stagger_sym._logic.atoms import Atom, Instance, Relation, Value
from stagger_sym._logic.canonical import shortened
from stagger_sym._results.concept import Characterization, Concept
from stagger_sym._results.explanation import Explanation, Factor, multiply_out
from stagger_sym._results.record import Record, Tally, paper_weights
from stagger_sym._search.lineage import Node, Status

# Its own, so that its results stay the same whatever the default learner comes to keep.
WINDOW_ROWS = 2048
# Past this many simple characterizations, new ones wait until some that no longer match have been dropped.
MAX_SIMPLE = 4096
# A numeric attribute is cut near its eighths.
CUTS_PER_ATTRIBUTE = 7
_SIDES: tuple[Relation, ...] = "<=", ">"


@dataclass(frozen=True)
class Choices:
    """What the paper leaves open. These values are ours, and `PaperStagger` says what each one means."""

    initial_count: int = 1
    establish_threshold: float = 4.0
    asymptote: float = 0.04
    backtrack_tolerance: float = 0.005
    both_operators: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.initial_count, int) or self.initial_count < 1:
            raise StaggerError(f"initial_count must be a whole number from 1 up, not {self.initial_count!r}")
        for name in "establish_threshold", "asymptote", "backtrack_tolerance":
            value = getattr(self, name)
            if not isinstance(value, int | float) or not 0 < value < math.inf:
                raise StaggerError(f"{name} must be a number above 0, not {value!r}")


@dataclass
class Description(Learner, ABC):
    window_rows = WINDOW_ROWS

    outcomes: Outcomes = field(default_factory=lambda: Outcomes(window_rows=WINDOW_ROWS))
    choices: Choices = field(default_factory=Choices)
    positives: int = 0
    # The frontier, the pruned simple characterizations, which go on counting, and `held`.
    elements: list[Element] = field(default_factory=list)
    # The concept whose retraction would be a drift. It is watched even if a compound has since pruned it.
    held: Node | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for element in self.elements:
            self._recall_matches(element)
        self._sort_out()

    @property
    def prior_odds(self) -> float:
        unseen = 2 * self.choices.initial_count
        return (self.positives + unseen) / (self.window.rows - self.positives + unseen)

    def expectation(self, instance: Instance) -> float:
        """The prior odds, times LS of each matched element and LN of each unmatched one, as a probability."""
        weights = [element.ls if element.matches(instance) else element.ln for element in self.frontier]
        return to_probability(math.fsum(map(math.log, [self.prior_odds, *weights])))

    def explain(self, row: Floats) -> Explanation:
        instance = self.schema.decode(row)
        matches = [(element, element.matches(instance)) for element in self.frontier]
        factors = (Factor(e.node.expr, matched, e.ls if matched else e.ln) for e, matched in matches)
        return multiply_out(self.prior_odds, factors)

    def held_element(self) -> Element | None:
        return next((element for element in self.elements if element.node == self.held), None)

    def with_status(self, status: Status) -> list[Element]:
        return [element for element in self.elements if self.lineage.status(element.node) == status]

    def best(self) -> Element | None:
        """The strongest established element, unless it is no better than the luckiest of so many would be."""
        luck = self.choices.establish_threshold + math.log(max(len(self.frontier), 1))
        proven = (element for element in self.with_status("established") if effectiveness(element.counts) > luck)
        return max(proven, key=lambda element: element.strength, default=None)

    def concept_node(self) -> Node | None:
        best = self.best()
        return best.node if best else None

    def concept(self) -> Concept:
        best = self.best()
        expr = (
            shortened(best.node.expr, self.seen_values, sets=False) if best else true if self.prior_odds > 1 else false
        )
        counts = self.counts_since_drift(expr)
        return Concept(expr, counts, range(self.window.rows - counts.total, self.window.rows))

    def counts_since_drift(self, expr: Boolean) -> Counts:
        changes = self.journal.changes
        return self.counts_between(expr, changes[-1].onset if changes else 0)

    def characterizations(self, limit: int | None = None) -> list[Characterization]:
        best = self.best()
        ranked = sorted(self.frontier, key=lambda element: (element is not best, -element.strength))
        return [self.describe(element.node, element.counts) for element in ranked[:limit]]

    def own_record(self) -> dict[str, Any]:
        since = self.journal.changes[-1].onset if self.journal.changes else 0
        return {
            "settings": asdict(self.choices),
            "since": since,
            "first_held": since,
            "steady_since": since,
            "weights": paper_weights(self.prior_odds, [(e.node.expr, e.counts) for e in self.frontier]),
            "tallies": tuple(
                Tally(e.node, e.counts, e.since, e.weight_change, e.least_variation) for e in self.elements
            ),
            "watched": self.held,
        }

    @classmethod
    def from_record(cls, record: Record, shared: dict[str, Any]) -> Self:
        settings: dict[str, Any] = record.settings
        return cls(
            **shared,
            choices=Choices(**settings),
            positives=round(record.timeline.baselines.positives),
            elements=[Element(t.node, t.counts, t.since, t.weight_change, t.least_variation) for t in record.tallies],
            held=record.watched,
        )

    @classmethod
    def checkpoint_types(cls) -> dict[str, Any]:
        """None are needed: the record holds the whole state."""
        return {}

    def discover(self, row: Floats) -> None:
        """Make a simple characterization of each attribute-value pair that is new. Missing is a value too."""
        for attribute, code in zip(self.schema.attributes, row.tolist(), strict=True):
            if math.isnan(code) and attribute.kind != "ignored" and not attribute.is_redacted:
                self._add_simple(attribute.name, "missing", None)
            elif attribute.is_nominal and code != UNKNOWN:
                self._add_simple(attribute.name, "=", attribute.decode(code))

    def review(self, gone: list[Atom]) -> None:
        cuts = self._cuts()
        stale = {*gone, *self._unusable(cuts)}
        self.drop([element for element in self.elements if element.atom in stale])
        if gone:  # a column of ids has been wiped from the window
            for element in self.elements:
                self._recall_matches(element)
        # The search can reach a threshold before the cuts do, as when an AND of two simplifies to it.
        on_frontier = {element.atom for element in self.frontier}
        for name, values in cuts.items():
            for value, side in product(values, _SIDES):
                if Atom(name, side, value) not in on_frontier:
                    self._add_simple(name, side, value)
        self.lineage.trim(keep=[element.node for element in self.elements])
        if self.store.count > 2 * self.window.size:
            keep(np.arange(self.window.place(self.window.start), self.store.count), self.outcomes)

    def kept_rows(self) -> KeptRows:
        """The window alone. Older rows are dropped only now and then."""
        return super().kept_rows().between(self.window.start)

    def erase_column(self, column: int) -> None:
        super().erase_column(column)
        name = self.schema.attributes[column].name
        self.drop([element for element in self.elements if element.atom and element.atom.attribute == name])

    def follow_redaction(self) -> None:
        super().follow_redaction()
        for element in self.elements:
            self._recall_matches(element)
        self._sort_out()

    def add(self, node: Node, since: int) -> None:
        """Start counting for a node, with unbiased weights."""
        element = Element(node, Counts(*[self.choices.initial_count] * 4), since)
        self._recall_matches(element)
        self.elements.append(element)
        self._file(element)

    def drop(self, elements: Iterable[Element]) -> None:
        """Prune these elements and stop counting for them."""
        nodes = [element.node for element in elements]
        for node in filter(self.lineage.is_live, nodes):
            self.lineage.prune(node, self.window.rows - 1)
        self.elements = [element for element in self.elements if element.node not in nodes]
        self.follow_lineage()

    def follow_lineage(self) -> None:
        """Call after the lineage has taken nodes off the frontier or put them back."""
        lineage = self.lineage
        self.elements = [
            element
            for element in self.elements
            if lineage.is_live(element.node) or not lineage.operator(element.node) or element.node == self.held
        ]
        self._sort_out()

    def _sort_out(self) -> None:
        self.frontier: list[Element] = []
        self.trials: list[Element] = []
        self.nominees: list[Element] = []
        self._simple: dict[tuple[str, Relation, Value | None], Element] = {}
        for element in self.elements:
            self._file(element)

    def _file(self, element: Element) -> None:
        status = self.lineage.status(element.node)
        atom = None if self.lineage.operator(element.node) else element.atom
        if self.lineage.is_live(element.node):
            self.frontier.append(element)
        if status == "trial":
            self.trials.append(element)
        if status == "established" or atom is not None:
            self.nominees.append(element)
        if atom is not None:
            self._simple[atom.attribute, atom.relation, atom.value] = element

    def _add_simple(self, attribute: str, relation: Relation, value: Value | None) -> None:
        if (attribute, relation, value) not in self._simple and len(self._simple) < MAX_SIMPLE:
            self.add(self.lineage.add_simple(Atom(attribute, relation, value), self.window.rows), self.window.rows)

    def _cuts(self) -> dict[str, list[float]]:
        previous: dict[str, list[float]] = {}
        for name, relation, value in self._simple:
            if relation == "<=" and isinstance(value, float):
                previous.setdefault(name, []).append(value)
        cuts = {}
        for column, attribute in enumerate(self.schema.attributes):
            if attribute.is_measurement:
                held = sorted(previous.get(attribute.name, []))
                moved = follow_cuts(self.window.column(column), CUTS_PER_ATTRIBUTE, held)
                cuts[attribute.name] = list(map(attribute.threshold, moved))
        return cuts

    def _unusable(self, cuts: dict[str, list[float]]) -> Iterable[Atom | None]:
        """Thresholds that the cuts have left, atoms of ids, and at the cap those that have not matched lately."""
        is_full = len(self._simple) >= MAX_SIMPLE
        for (name, relation, value), element in self._simple.items():
            is_ignored = self.schema.attributes[self.schema.index[name]].kind == "ignored"
            has_moved = relation in _SIDES and value not in cuts.get(name, [])
            if is_ignored or has_moved or (is_full and not element.recent_matches):
                yield element.atom

    def _recall_matches(self, element: Element) -> None:
        rows = self.window.values(self.window.rows - COMPARED_ROWS)
        latest_first = self.schema.matches(element.node.expr, rows)[::-1]
        element.recent_matches = int.from_bytes(np.packbits(latest_first, bitorder="little").tobytes(), "little")
