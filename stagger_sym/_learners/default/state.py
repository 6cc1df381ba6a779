"""What the default learner holds, and what can be read from it: the concept, the frontier, the story, the record."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from sympy.logic.boolalg import Boolean

from stagger_sym._changes.verdict import Standing
from stagger_sym._evidence import Counts
from stagger_sym._learners.default.frontier import Frontier
from stagger_sym._learners.default.memory import Memory
from stagger_sym._learners.default.recent import Recent
from stagger_sym._learners.default.rule import Rule
from stagger_sym._learners.default.scanner import Scanner
from stagger_sym._learners.default.story import Story
from stagger_sym._learners.default.summary import Summary
from stagger_sym._learners.learner import Learner
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.forms import to_form
from stagger_sym._results.concept import Characterization, Concept
from stagger_sym._results.history import Snapshot
from stagger_sym._results.record import KeptRows
from stagger_sym._search.covering import correlation
from stagger_sym._search.lineage import Node
from stagger_sym._search.translation import Translator
from stagger_sym._weights.predictor import Predictor

# Of the weighted conjunctions, pictures may show this many: those that have stood longest.
SHOWN_CONJUNCTIONS = 4
# Past this many earlier concepts, the one that held longest ago is dropped, and would be new if it came back.
MAX_EARLIER = 8


@dataclass
class DefaultState(Learner):
    max_literals: int = 40
    given: Boolean | None = None  # the user's rule to start from, as it was written
    memory: Memory = field(default_factory=Memory)
    rule: Rule = field(default_factory=Rule)
    frontier: Frontier = field(default_factory=Frontier)
    predictor: Predictor = field(default_factory=Predictor)
    scanner: Scanner = field(default_factory=Scanner)
    summary: Summary = field(default_factory=Summary)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.translator = Translator(self.schema)
        self._counted: Concept | None = None  # the summary as last read, so that only later rows need counting

    def concept(self) -> Concept:
        if self.summary.standing is None:
            return self._window_rule()
        expr, rows, last = self.summary.standing.expr, self._counted_rows(self.era_start), self._counted
        known = last.counted if last and last.expr == expr else None
        if last and known and known.start == rows.start and known.stop >= self.window.start:
            counts = Counts(*map(sum, zip(last.counts, self.counts_between(expr, known.stop), strict=True)))
        else:
            kept = self.kept_rows().between(rows.start)
            counts = kept.tally(self.schema.matches(expr, kept.values))
        self._counted = Concept(expr, counts, rows, held_out=True)
        return self._counted

    def concept_node(self) -> Node | None:
        return next(iter(self.frontier.summary), None) if self.summary.standing else self.frontier.concept

    def characterizations(self, limit: int | None = None) -> list[Characterization]:
        return self._strongest_first(self.frontier)[:limit]

    def showable(self) -> list[Characterization]:
        return self._strongest_first(replace(self.frontier, weighted=self.frontier.weighted[:SHOWN_CONJUNCTIONS]))

    def _strongest_first(self, frontier: Frontier) -> list[Characterization]:
        """By correlation with the label. By LS and LN, those that match a row or two would lead."""

        def rank(item: Characterization) -> tuple[bool, float]:
            own = item.counts
            fit = correlation(own.confirming_positive, own.matched, own.positives, own.total)
            return item.node != concept, -abs(fit)

        concept = self.concept_node()
        return sorted(self.describe_all(frontier.nodes()), key=rank)

    def describe_all(self, nodes: list[Node]) -> list[Characterization]:
        counts = Recent(self.window, self.translator).counts_of_all([node.expr for node in nodes], self._since)
        return list(map(self.describe, nodes, counts))

    def next_snapshot(self) -> Snapshot:
        """Choosing what to show is most of the cost, so it is done only after a move or a doubling of the rows."""
        rows, moves = self.window.rows, self.lineage.moves
        for last in self.journal.snapshots[-1:]:
            nodes = [item.node for item in last.characterizations]
            is_same = moves and moves[-1].row < last.row and last.concept == self.concept_node()
            if is_same and last.row.bit_length() == rows.bit_length() and all(map(self.lineage.graph.has_node, nodes)):
                return Snapshot(rows, last.concept, tuple(self.describe_all(nodes)))
        return self.snapshot()

    def update_changes(self) -> None:
        if self.journal.changes and not self.as_opened():
            self._story().write()

    def kept_rows(self) -> KeptRows:
        if not self.window.is_full:
            return super().kept_rows()
        self.memory.catch_up(self.window, self.times)
        return self.memory.rows(len(self.schema.attributes))

    def own_record(self) -> dict[str, Any]:
        rule, era_start = self.rule, self.era_start
        summed_up = {"window_rule": self._window_rule()} | dict.fromkeys(
            ("since", "first_held", "steady_since"), era_start
        )
        return {
            "settings": {"max_literals": self.max_literals, "memory": self.memory.size},
            "given": self.given if rule.given is None else rule.given,
            "since": rule.since,
            "first_held": rule.first_held,
            "steady_since": rule.steady_since,
            "earlier": tuple(rule.earlier),
            "weights": self.predictor.recorded(self.schema),
            "has_shocks": self.scanner.found.shocks > 0,
            "settled": self.scanner.settled.recorded(self.schema),
        } | (summed_up if self.summary.standing else {})

    def atoms_in_use(self) -> Iterable[Atom]:
        told = [expr for change in self.journal.changes[-MAX_EARLIER:] for expr in (change.before.expr, change.moved)]
        told.append(self.rule.given)
        exprs = [*self.predictor.rules, *self.scanner.found.wheres, *(expr for expr in told if expr is not None)]
        own = {atom for expr in exprs for atom in to_form(expr).atoms}
        return {*super().atoms_in_use(), *own, *self.scanner.settled.listed_values(self.translator)}

    def _window_rule(self) -> Concept:
        counts = Recent(self.window, self.translator).counts(self.rule.expr, self._since)
        return Concept(self.rule.expr, counts, range(self._since, self.window.rows))

    def _counted_rows(self, era_start: int) -> range:
        """Those that the concept is counted on. For a summary, they are whole and came after its fit."""
        standing, now = self.summary.standing, self.window.rows
        if standing is None:
            return range(max(self.rule.since, era_start, self.window.start), now)
        return range(max(standing.rows, era_start, self.memory.whole_from), now)

    @property
    def _since(self) -> int:
        """The first row that the window's rule is counted on."""
        return max(self.rule.since, self.era_start, self.window.start)

    def _story(self) -> Story:
        standing = self.summary.standing
        rule = Concept(standing.expr if standing else self.rule.expr, Counts(), self._counted_rows(0), bool(standing))
        return Story(self.journal, self.schema, self.kept_rows(), rule)

    def _standing(self, recent: Recent) -> Standing:
        """On the rows of the window where the rule's errors were last steady."""
        rule = self.rule
        start, stop = rule.steady_since, recent.now if rule.suspected is None else max(rule.suspected, recent.start)
        if rule.is_noise_open(recent.start):
            start, stop = rule.since, rule.steady_since
        start = min(max(start, recent.start), stop)
        return Standing(recent.counts(rule.expr, start, stop), self.predictor.lead(start, stop))

    @property
    def _may_be_sharp(self) -> bool:
        """Where rows share shocks, even a rule that has proved itself fails by chance."""
        return self.rule.follows_sharp or not self.scanner.found.shocks
