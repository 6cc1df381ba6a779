"""Reading format version 1, which held the first release's learners field by field.

The structs and constants here describe those files, so they never follow the learners. The schema, the lineage and
the results had the form that they have in a record, and are read as such.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct
from sympy import false, true
from sympy.logic.boolalg import Boolean

from stagger_sym._data.kept import KeptRows
from stagger_sym._data.schema import Schema
from stagger_sym._evidence import Counts, tally
from stagger_sym._learners.paper.element import effectiveness
from stagger_sym._logic.atoms import Value
from stagger_sym._logic.canonical import shortened
from stagger_sym._logic.forms import to_form
from stagger_sym._results.change import Change
from stagger_sym._results.concept import Characterization, Concept
from stagger_sym._results.history import Journal, Snapshot
from stagger_sym._results.record import (
    AttributeWeights,
    EarlierConcept,
    Record,
    Slope,
    Tally,
    Weight,
    Weighted,
    Weights,
    paper_weights,
    seen_for_logic,
    seen_in,
)
from stagger_sym._results.snapshots import describe, take_snapshot
from stagger_sym._results.source import Source
from stagger_sym._results.timeline import Timeline
from stagger_sym._search.lineage import Lineage, Node

_RING_ROWS = 2048
_FIRST_TERM = 3  # after the weights of the prior, the last label and the rule
_MAX_SPREADS = 4.0


class _Window(Struct):
    rows: int
    values: np.ndarray
    positive: np.ndarray
    probabilities: np.ndarray

    def kept(self) -> KeptRows:
        slots = np.arange(max(0, self.rows - _RING_ROWS), self.rows) % _RING_ROWS
        return KeptRows.consecutive(self.rows, self.values[slots], self.positive[slots], self.probabilities[slots])


class _Journal(Struct):
    changes: list[Change]
    changes_dropped: int
    snapshots: list[Snapshot]
    snapshot_stride: int
    timeline: Timeline
    source: Source

    def with_events(self) -> Journal:
        """Revisions left no trace, so each change is logged as reported in its last form."""
        journal = Journal(
            changes_dropped=self.changes_dropped,
            changes_reported=self.changes_dropped,
            snapshots=self.snapshots,
            snapshot_stride=self.snapshot_stride,
            timeline=self.timeline,
            source=self.source,
        )
        for change in self.changes:
            journal.report(change, change.detected)
        return journal


class _State(Struct):
    schema: Schema
    window: _Window
    lineage: Lineage
    journal: _Journal

    def record(self) -> Record:
        raise NotImplementedError

    def _counts(self, kept: KeptRows, since: int, expr: Boolean) -> Counts:
        first = np.searchsorted(kept.numbers, since)
        return tally(self.schema.matches(expr, kept.values[first:]), kept.labels[first:] == 1)

    def _seen(self, kept: KeptRows) -> dict[str, list[Value | None] | None]:
        return {name: seen_in(self.schema, name, kept.values[:, at]) for name, at in self.schema.index.items()}

    def _record(
        self, node: Node | None, frontier: list[Characterization], counts: Callable[[Boolean], Counts], **own: Any
    ) -> Record:
        lineage = self.lineage
        journal = self.journal.with_events()
        rows = self.window.rows

        def describe_all(nodes: list[Node]) -> list[Characterization]:
            return [describe(lineage, other, counts(other.expr)) for other in nodes]

        return Record(
            schema=self.schema,
            rows=rows,
            concept_node=node,
            frontier=tuple(frontier),
            snapshot=take_snapshot(lineage, journal, rows, node, frontier, describe_all),
            lineage=lineage,
            journal=journal,
            **own,
        )


class _Tenure(Struct):
    since: int
    calm_since: int
    first_held: int


class _Beliefs(Struct):
    rule: Boolean
    tenure: _Tenure
    archive: list[EarlierConcept]


class _Frontier(Struct):
    concept: Node | None
    rivals: list[Node]
    terms: list[Node]
    simple: list[Node]


class _Factors(Struct):
    attributes: np.ndarray
    weights: np.ndarray
    terms: list[Boolean]


class _Predictor(Struct):
    """Four logistic models and the rules' own counts, mixed by the trust that each had earned."""

    factors: _Factors
    rules: list[Boolean]
    states: np.ndarray
    matchers: np.ndarray

    def weights(self, schema: Schema) -> Weights:
        state = self.states[0]
        factors = self.factors
        rule_trust = self.matchers["trust"][: len(self.rules)]
        shares = state["lane_trust"] / state["lane_trust"].sum()
        each = list(map(Weight, *((factors.weights[part] @ shares).tolist() for part in ("means", "variances"))))
        (prior, last_label, rule) = each[:_FIRST_TERM]
        has_rule = to_form(self.rules[0]).size > 0
        attributes = []
        for attribute, layout in zip(schema.attributes, factors.attributes, strict=False):
            missing, slope, *bins = each[layout["first"] : layout["first"] + layout["slots"]]
            if attribute.is_nominal:
                attributes.append(AttributeWeights(attribute.name, missing, tuple(bins[: len(attribute.values)])))
            elif attribute.kind == "numeric":
                cuts = tuple(filter(math.isfinite, layout["cuts"].tolist()))
                line = Slope(slope, float(layout["centre"]), float(layout["spread"]), _MAX_SPREADS)
                attributes.append(AttributeWeights(attribute.name, missing, tuple(bins[: len(cuts) + 1]), cuts, line))
        # The rule's feature was 1 or -1.
        return Weights(
            prior=Weight(prior.log_factor - rule.log_factor * has_rule, prior.variance),
            characterizations=tuple(map(Weighted, factors.terms, each[_FIRST_TERM:])),
            attributes=tuple(attributes),
            concept=Weight(2 * rule.log_factor, 4 * rule.variance) if has_rule else None,
            last_label=last_label,
            concept_share=float(state["heed"] * rule_trust[0] / (state["lane_trust"].sum() + rule_trust.sum())),
        )


class _Default(_State):
    max_literals: int
    beliefs: _Beliefs
    frontier: _Frontier
    predictor: _Predictor

    def record(self) -> Record:
        kept = self.window.kept()
        held = self.frontier
        tenure = self.beliefs.tenure
        counts = partial(self._counts, kept, tenure.since)
        nodes = dict.fromkeys(filter(None, [held.concept, *held.rivals, *held.terms, *held.simple]))
        frontier = [describe(self.lineage, node, counts(node.expr)) for node in nodes]
        frontier.sort(key=lambda item: (item.node != held.concept, -abs(math.log(item.ls / item.ln))))
        return self._record(
            held.concept,
            frontier,
            counts,
            learner="default",
            settings={"max_literals": self.max_literals},
            concept=Concept(self.beliefs.rule, counts(self.beliefs.rule)),
            since=tenure.since,
            first_held=tenure.first_held,
            steady_since=tenure.calm_since,
            seen=self._seen(kept),
            weights=self.predictor.weights(self.schema),
            kept=kept,
            earlier=tuple(self.beliefs.archive),
        )


class _Paper(_State):
    choices: dict[str, Any]
    positives: int
    elements: list[Tally]
    held: Node | None

    def record(self) -> Record:
        kept = self.window.kept()
        changes = self.journal.changes
        unseen = 2 * self.choices["initial_count"]
        seen = self._seen(kept)
        since = changes[-1].onset if changes else 0
        live = [describe(self.lineage, e.node, e.counts) for e in self.elements if self.lineage.is_live(e.node)]
        ranked = sorted(live, key=lambda item: -effectiveness(item.counts) / item.counts.total)
        luck = self.choices["establish_threshold"] + math.log(max(len(live), 1))
        proven = (item for item in ranked if item.status == "established" and effectiveness(item.counts) > luck)
        best = next(proven, None)
        prior_odds = (self.positives + unseen) / (self.window.rows - self.positives + unseen)
        if best:
            rule = shortened(best.expr, lambda name: seen_for_logic(self.schema, name, seen[name]), sets=False)
        else:
            rule = true if prior_odds > 1 else false
        return self._record(
            best.node if best else None,
            sorted(ranked, key=lambda item: item is not best),
            partial(self._counts, kept, 0),
            learner="paper",
            settings=self.choices,
            concept=Concept(rule, self._counts(kept, since, rule)),
            since=since,
            first_held=since,
            steady_since=since,
            seen=seen,
            weights=paper_weights(prior_odds, [(item.expr, item.counts) for item in live]),
            kept=kept,
            tallies=tuple(self.elements),
            watched=self.held,
        )


STATES: dict[str, type[_State]] = {"default": _Default, "paper": _Paper}
