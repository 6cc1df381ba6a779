"""The default learner."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from stagger_sym._data.arrays import Floats, LabelCodes
from stagger_sym._data.window import WINDOW_ROWS
from stagger_sym._learners.default.beliefs import Beliefs
from stagger_sym._learners.default.chronicle import Chronicle
from stagger_sym._learners.default.contest import Contest
from stagger_sym._learners.default.decision import Decision
from stagger_sym._learners.default.deliberation import deliberate
from stagger_sym._learners.default.frontier import Frontier, Mover
from stagger_sym._learners.default.recent import Recent
from stagger_sym._learners.default.schedule import Schedule
from stagger_sym._learners.default.searcher import Searcher
from stagger_sym._learners.learner import Learner
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.canonical import Seen
from stagger_sym._logic.forms import to_form
from stagger_sym._results.concept import Characterization, Concept
from stagger_sym._results.explanation import Explanation
from stagger_sym._results.record import Record
from stagger_sym._search.climb import strongest_literals
from stagger_sym._search.lineage import Error, Node
from stagger_sym._search.translation import Translator
from stagger_sym._weights import loop
from stagger_sym._weights.predictor import Predictor

# The frontier shows the strongest atom of each of this many attributes. Searches draw on all of them.
MAX_SIMPLE = 24
# They are chosen anew at each snapshot, and at least once in this many rows.
SIMPLE_ROWS = 8192
# A stream this short is searched at every pause, as its rule may be too long even while it makes no error.
SHORT_STREAM = 256


@dataclass
class DefaultLearner(Learner):
    name = "default"

    max_literals: int = 40
    beliefs: Beliefs = field(default_factory=Beliefs)
    frontier: Frontier = field(default_factory=Frontier)
    schedule: Schedule = field(default_factory=Schedule)
    predictor: Predictor = field(default_factory=Predictor)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.translator = Translator(self.schema)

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
                self._decide()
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
        if gone or rows >= self.predictor.states[0]["next_search"] or rows < SHORT_STREAM:
            self._decide()
        if rows % min(self.journal.snapshot_stride, SIMPLE_ROWS) == 0 or rows < 16 or gone:
            self._refresh_simple()

    def concept(self) -> Concept:
        return Concept(self.beliefs.rule, Recent(self.window, self.translator).counts(self.beliefs.rule, self._since))

    def concept_node(self) -> Node | None:
        return self.frontier.concept

    def characterizations(self, limit: int | None = None) -> list[Characterization]:
        described = self.describe_all(self.frontier.nodes())
        described.sort(key=lambda item: (item.node != self.frontier.concept, -abs(math.log(item.ls / item.ln))))
        return described[:limit]

    def describe_all(self, nodes: list[Node]) -> list[Characterization]:
        counts = Recent(self.window, self.translator).counts_of_all([node.expr for node in nodes], self._since)
        return list(map(self.describe, nodes, counts))

    def own_record(self) -> dict[str, Any]:
        tenure = self.beliefs.tenure
        return {
            "settings": {"max_literals": self.max_literals},
            "since": tenure.since,
            "first_held": tenure.first_held,
            "steady_since": tenure.calm_since,
            "earlier": tuple(self.beliefs.archive),
            "weights": self.predictor.recorded(self.schema),
        }

    @classmethod
    def from_record(cls, record: Record) -> Self:
        settings: dict[str, Any] = record.settings
        learner = cls(**cls.shared_fields(record), max_literals=settings["max_literals"])
        if record.rows:
            learner.frontier = Frontier.from_record(record)
            learner.beliefs = Beliefs.from_record(record, learner.frontier.rivals)
            learner.schedule = Schedule.from_record(record)
            learner._rebuild_predictor(record)
        return learner

    def _rebuild_predictor(self, record: Record) -> None:
        beliefs, predictor, schedule, now = self.beliefs, self.predictor, self.schedule, record.rows
        trust = {beliefs.rule: record.weights.concept_share}
        voices = Contest(beliefs, Recent(self.window, self.translator), self._mover(), trust).voices(
            record.concept.counts
        )
        predictor.install(self.translator, voices, len(beliefs.archive), [node.expr for node in self.frontier.terms])
        predictor.restore(record, self.window, self._since, schedule.hazard(now))
        level = (1 - math.log(schedule.hazard(now))) / predictor.independence()
        predictor.set_alarm(level, schedule.next_refinement, schedule.next_allowed, schedule.hazard(now), reset=True)

    def atoms_in_use(self) -> Iterable[Atom]:
        latest = self.journal.latest
        rules = [*self.predictor.rules, *([latest.before.expr] if latest else [])]
        return {*super().atoms_in_use(), *(atom for rule in rules for atom in to_form(rule).atoms)}

    @property
    def _since(self) -> int:
        return max(self.beliefs.tenure.since, self.window.start)

    def _decide(self) -> None:
        beliefs, predictor, schedule, now = self.beliefs, self.predictor, self.schedule, self.window.rows
        recent = Recent(self.window, self.translator, predictor.independence())
        contest = Contest(beliefs, recent, self._mover(), predictor.trust())
        stock = [node.expr for node in self.frontier.terms]
        searcher = Searcher(recent, predictor.factors.kinds(), stock, self.max_literals, self._seen_of_numbers)
        decision = Decision(beliefs, schedule, recent, searcher, contest, Chronicle(self, beliefs, recent))
        due = deliberate(decision)

        contest.prune_rivals()
        voices = contest.voices(recent.counts(beliefs.rule, decision.calm, decision.suspected))
        predictor.install(self.translator, voices, len(beliefs.archive), [node.expr for node in self.frontier.terms])
        schedule.spend_decision(now)
        level = (1 - decision.log_hazard) / recent.independence if decision.watchful else math.inf
        predictor.set_alarm(level, due, schedule.next_allowed, schedule.hazard(now), decision.settled)

    def _seen_of_numbers(self, name: str) -> Seen | None:
        return None if self.schema.attributes[self.schema.index[name]].is_nominal else self.seen_values(name)

    def _mover(self) -> Mover:
        row = self.window.rows - 1
        error: Error = "omission" if self.window.positive[row % WINDOW_ROWS] else "commission"
        return Mover(self.frontier, self.lineage, row, error)

    def _refresh_simple(self) -> None:
        window, kinds = self.window, self.predictor.factors.kinds()
        positive = window.slice_of(window.positive, self._since)
        conditions, strengths = strongest_literals(window.values, self._since, positive, kinds)
        atoms: dict[int, Atom] = {}
        for column, relation, value, _, _ in conditions[np.argsort(-strengths, kind="stable")].tolist():
            if column not in atoms and len(atoms) < MAX_SIMPLE:
                atoms[column] = self.translator.atom(column, relation, value)
        self._mover().set_simple(atoms.values())
