"""What the default learner holds, and what can be read from it: the concept, the frontier, the story, the record."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Ints
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.thinning import Thinning
from stagger_sym._evidence import Counts
from stagger_sym._learners.default.frontier import Frontier
from stagger_sym._learners.default.regime import WEIGHTED, Regime, regime_of
from stagger_sym._learners.default.risk.tracker import RiskTracker
from stagger_sym._learners.default.sharp.recent import Recent
from stagger_sym._learners.default.sharp.rule import MAX_EARLIER
from stagger_sym._learners.default.sharp.tracker import SharpTracker
from stagger_sym._learners.default.story import Story
from stagger_sym._learners.default.view import View
from stagger_sym._learners.learner import Learner
from stagger_sym._learners.running_counts import RunningCounts
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.forms import to_form
from stagger_sym._results.concept import Characterization, Concept
from stagger_sym._results.history import Snapshot
from stagger_sym._results.snapshots import recounted
from stagger_sym._search.covering import correlation
from stagger_sym._search.lineage import Node
from stagger_sym._search.translation import Translator
from stagger_sym._weights.predictor import Predictor
from stagger_sym._weights.settled import Settled

# Of the weighted conjunctions, pictures may show this many: those that have stood longest.
SHOWN_CONJUNCTIONS = 4


@dataclass
class DefaultState(Learner):
    max_literals: int = 40
    given: Boolean | None = None  # the user's rule to start from, as it was written
    keep: Boolean | None = None  # likewise, the clause that the concept must always hold
    thinning: Thinning = field(default_factory=Thinning)
    frontier: Frontier = field(default_factory=Frontier)
    predictor: Predictor = field(default_factory=Predictor)
    sharp: SharpTracker = field(default_factory=SharpTracker)
    risk: RiskTracker = field(default_factory=RiskTracker)
    provisional: dict[int, int] = field(default_factory=dict)  # by the scan's key, the ids that it may still revise
    unexplained_until: int = 0  # up to this row the scan is needed, even while a sharp rule holds

    def __post_init__(self) -> None:
        super().__post_init__()
        self.translator = Translator(self.schema)
        self._summary_counts = RunningCounts()

    @property
    def regime(self) -> Regime:
        if self.store.is_weighted:
            return WEIGHTED
        return regime_of(
            self.sharp.rule, self.store.rows, has_shocks=self.risk.has_shocks, unexplained_until=self.unexplained_until
        )

    @property
    def settled(self) -> Settled:
        return self.risk.scanner.settled

    def concept(self) -> Concept:
        is_summary = self.risk.summary.standing is not None
        expr = next((node.expr for node in self.frontier.with_clause), self._learned_rule)
        if not is_summary:
            return self._on_window(expr)

        def count(kept: KeptRows) -> Ints:
            return np.array(kept.tally(self.schema.matches(expr, kept.values)))

        rows = self._counted_rows(self.era_start)
        counts = self._summary_counts.of(expr, rows, self.outcomes, count)
        return Concept(expr, Counts(*counts.tolist()), rows, held_out=True)

    def concept_node(self) -> Node | None:
        return next(iter(self.frontier.with_clause), self._learned_node)

    @property
    def _learned_rule(self) -> Boolean:
        """The concept, but for any clause that the user keeps."""
        summary = self.risk.summary.standing
        return summary.expr if summary else self.sharp.rule.expr

    @property
    def _learned_node(self) -> Node | None:
        return next(iter(self.frontier.summary), None) if self.risk.summary.standing else self.frontier.concept

    def characterizations(self, limit: int | None = None) -> list[Characterization]:
        return self._strongest_first(self.frontier)[:limit]

    def showable(self) -> list[Characterization]:
        return self._strongest_first(replace(self.frontier, weighted=self.frontier.weighted[:SHOWN_CONJUNCTIONS]))

    def _strongest_first(self, frontier: Frontier) -> list[Characterization]:
        """By correlation with the label. By LS and LN, those that match a row or two would lead."""
        items = self.describe_all(frontier.nodes())
        hits, omitted, committed, rest = np.array([item.counts for item in items], float).reshape(-1, 4).T
        fits = correlation(hits, hits + committed, hits + omitted, hits + omitted + committed + rest)
        concept = self.concept_node()
        order = np.lexsort((-abs(fits), [item.node != concept for item in items]))
        return [items[at] for at in order.tolist()]

    def describe_all(self, nodes: list[Node]) -> list[Characterization]:
        return list(map(self.describe, nodes, self._recent_counts([node.expr for node in nodes])))

    def _recent_counts(self, exprs: list[Boolean]) -> list[Counts]:
        if self.store.is_weighted:
            return [self.counts_between(expr, self._since) for expr in exprs]
        return list(Recent(self.outcomes, self.translator).counts_of_all(exprs, self._since))

    def next_snapshot(self) -> Snapshot:
        """Choosing what to show is most of the cost, so it is done only after a move or a doubling of the rows."""
        last = self.journal.snapshots[-1] if self.journal.snapshots else None
        if last is None or not self._still_shows_the_search(last):
            return self.snapshot()
        counts = self._recent_counts([item.expr for item in last.characterizations])
        return recounted(last, self.window.rows, counts)

    def _still_shows_the_search(self, snapshot: Snapshot) -> bool:
        moves = self.lineage.moves
        if not moves or moves[-1].row >= snapshot.row or snapshot.concept != self.concept_node():
            return False
        if snapshot.row.bit_length() != self.window.rows.bit_length():
            return False
        return all(item.node in self.lineage.graph for item in snapshot.characterizations)

    def update_changes(self) -> None:
        if self.journal.changes and not self.as_opened():
            self._story().recount()

    def own_record(self) -> dict[str, Any]:
        rule = self.sharp.rule
        own: dict[str, Any] = {
            "settings": {"max_literals": self.max_literals, "memory": self.thinning.size},
            "given": self.given if rule.given is None else rule.given,
            "keep": self.keep if self.frontier.clause is None else self.frontier.clause,
            "since": rule.since,
            "first_held": rule.first_held,
            "steady_since": rule.steady_since,
            "earlier": tuple(rule.earlier),
            "weights": self.predictor.recorded(self.schema),
            "has_shocks": self.risk.has_shocks,
            "settled": self.settled.recorded(self.schema),
        }
        if self.risk.summary.standing:
            own["window_rule"] = self._on_window(rule.expr)
            own |= dict.fromkeys(("since", "first_held", "steady_since"), self.era_start)
        return own

    def atoms_in_use(self) -> Iterable[Atom]:
        exprs = [*self.predictor.rules, *self.risk.scanner.found.wheres, self.sharp.rule.given, self.frontier.clause]
        for change in self.journal.changes[-MAX_EARLIER:]:
            exprs += [change.before.expr, change.moved]
        own = {atom for expr in exprs if expr is not None for atom in to_form(expr).atoms}
        return {*super().atoms_in_use(), *own, *self.settled.listed_values(self.translator)}

    def _on_window(self, expr: Boolean) -> Concept:
        (counts,) = self._recent_counts([expr])
        return Concept(expr, counts, range(self._since, self.window.rows))

    def _counted_rows(self, era_start: int) -> range:
        """Those that the concept is counted on. For a summary, they are whole and came after its fit."""
        summary = self.risk.summary.standing
        now = self.store.rows
        if summary is None:
            return range(max(self.sharp.rule.since, era_start, self.window.start), now)
        return range(max(summary.rows, era_start, self.thinning.whole_from), now)

    @property
    def _since(self) -> int:
        """The first row that the window's rule is counted on."""
        return max(self.sharp.rule.since, self.era_start, self.window.start)

    def _story(self) -> Story:
        summary = self.risk.summary.standing
        concept = Concept(self._learned_rule, Counts(), self._counted_rows(0), held_out=summary is not None)
        return Story(self.journal, self.provisional, self.schema, self.kept_rows(), concept)

    def _view(self) -> View:
        return View(
            outcomes=self.outcomes,
            translator=self.translator,
            kinds=self.predictor.factors.kinds(),
            regime=self.regime,
            max_literals=self.max_literals,
            changes=tuple(self.journal.changes),
            provisional=tuple(self.provisional.values()),
            next_id=self.journal.changes_reported + 1,
            era_start=self.era_start,
            has_dates=self.store.has_dates,
        )
