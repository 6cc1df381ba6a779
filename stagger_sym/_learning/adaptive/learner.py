"""The default learner."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from sympy import false
from sympy.logic.boolalg import Boolean

from stagger_sym._learning.adaptive.deliberation import Deliberation
from stagger_sym._learning.adaptive.frontier import Frontier, Mover
from stagger_sym._learning.adaptive.kernels import loop
from stagger_sym._learning.adaptive.kernels.search import strongest_literals
from stagger_sym._learning.adaptive.predictor import Predictor
from stagger_sym._learning.adaptive.recent import Recent
from stagger_sym._learning.adaptive.tenure import Archived, Tenure
from stagger_sym._learning.adaptive.translation import Translator
from stagger_sym._learning.learner import Learner
from stagger_sym._lineage import Node
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.forms import to_form
from stagger_sym._results.concept import Characterization, Concept
from stagger_sym._results.explanation import Explanation
from stagger_sym._schema.arrays import Floats, LabelCodes

MAX_SIMPLE = 24


@dataclass
class Schedule:
    next_refinement: int = 0
    failures: int = 0
    searches: int = 0
    drifts: int = 0
    leads: list[Boolean] = field(default_factory=list)
    lead_onset: int = 0
    rivals: list[tuple[Boolean, int]] = field(default_factory=list)

    @property
    def lead(self):
        return self.leads[0] if self.leads else None

    @lead.setter
    def lead(self, expr):
        self.leads = [] if expr is None else [expr]


@dataclass
class AdaptiveLearner(Learner):
    max_literals: int = 40
    rule: Boolean = field(default_factory=lambda: false)
    tenure: Tenure = field(default_factory=Tenure)
    archive: list[Archived] = field(default_factory=list)
    frontier: Frontier = field(default_factory=Frontier)
    schedule: Schedule = field(default_factory=Schedule)
    predictor: Predictor = field(default_factory=Predictor)

    def __post_init__(self) -> None:
        self.translator = Translator(self.schema)

    @property
    def hazard(self) -> float:
        return max((self.schedule.drifts + 1) / (self.window.rows + 30), 1 / 5000)

    def test_then_train(self, rows: Floats, labels: LabelCodes) -> Floats:
        predictor, factors, window = self.predictor, self.predictor.factors, self.window
        probabilities, done = np.empty(len(rows)), 0
        if len(factors.attributes) < rows.shape[1]:
            factors.make_room(self.schema)
        while done < len(rows):
            done, reason, window.rows = loop.run(
                rows,
                labels,
                probabilities,
                done,
                predictor.states,
                factors.attributes,
                factors.weights,
                predictor.matchers,
                predictor.conditions,
                window.values,
                window.positive,
                window.probabilities,
            )
            if reason == loop.DECISION_DUE:
                Deliberation(self).run()
            elif reason == loop.NEEDS_ROOM:
                factors.make_room(self.schema)
        return probabilities

    def explain(self, row: Floats) -> Explanation:
        return self.predictor.explain(self.schema, row)

    def review(self, gone: list[Atom]) -> None:
        factors, rows = self.predictor.factors, self.window.rows
        factors.follow_kinds(self.schema)
        if gone:
            self.translator = Translator(self.schema)
            factors.forget_released_values(self.schema)
        factors.follow_cuts(self.window)
        if gone or rows >= self.predictor.states[0]["next_search"] or rows < 256:
            Deliberation(self).run()
        if rows % min(self.journal.snapshot_stride, 8192) == 0 or rows < 16 or gone:
            self._refresh_simple()

    def concept(self) -> Concept:
        return Concept(self.rule, Recent(self.window, self.translator).counts(self.rule, self._since))

    def concept_node(self) -> Node | None:
        return self.frontier.concept

    def characterizations(self, limit: int | None = None) -> list[Characterization]:
        described = self.describe_all(self.frontier.nodes())
        described.sort(key=lambda item: (item.node != self.frontier.concept, -abs(math.log(item.ls / item.ln))))
        return described[:limit]

    def describe_all(self, nodes: list[Node]) -> list[Characterization]:
        recent = Recent(self.window, self.translator)
        return [self.describe(node, recent.counts(node.expr, self._since)) for node in nodes]

    def atoms_in_use(self) -> Iterable[Atom]:
        rules = [*self.predictor.rules, *(change.before.expr for change in self.journal.changes[-1:])]
        return {*super().atoms_in_use(), *(atom for rule in rules for atom in to_form(rule).atoms)}

    @property
    def _since(self) -> int:
        return max(self.tenure.since, self.window.start)

    def _refresh_simple(self) -> None:
        window, kinds = self.window, self.predictor.factors.attributes["kind"].copy()
        positive = window.slice_of(window.positive, self._since)
        conditions, strengths = strongest_literals(window.values, self._since, positive, kinds)
        atoms: dict[int, Atom] = {}
        for column, relation, value, _, _ in conditions[np.argsort(-strengths, kind="stable")].tolist():
            if column not in atoms and len(atoms) < MAX_SIMPLE:
                atoms[column] = self.translator.atom(column, relation, value)
        Mover(self.frontier, self.lineage, window.rows - 1, "omission").set_simple(atoms.values())
