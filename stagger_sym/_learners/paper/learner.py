"""The learning mechanisms (section III.B): adjust the weights, search on an error, test, and backtrack."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from sympy import And, Not, Or

from stagger_sym._data.arrays import POSITIVE, UNLABELLED, Bools, Floats, LabelCodes
from stagger_sym._learners.learner import compare_rules
from stagger_sym._learners.paper.description import Description
from stagger_sym._learners.paper.element import COMPARED_ROWS, Element, effectiveness
from stagger_sym._learners.paper.heuristics import ballot, elect, nominate, operators_after
from stagger_sym._learners.paper.onset import Onset, find_onset
from stagger_sym._logic.canonical import canonical, shortened
from stagger_sym._logic.cubes import TooComplexError
from stagger_sym._logic.forms import to_form
from stagger_sym._results.change import Change
from stagger_sym._results.concept import Concept
from stagger_sym._search.lineage import Error, Node, Nominee, Operator

# Nothing is proposed while this many are on trial.
MAX_TRIALS = 24
# Past this many established compounds, the weakest is pruned.
MAX_ESTABLISHED = 40
# Longer characterizations are not proposed: nobody could read them.
MAX_LITERALS = 12
# Trials and established compounds are judged once in this many rows.
JUDGING_STRIDE = 8
# The log likelihood by which a rise in errors must beat a steady rate. Chance seldom gives as much.
CLEAR_RISE = 6.0

_FUNCTIONS = {"AND": And, "OR": Or, "NOT": Not}
_NO_BETTER = "it did no better than chance, or than a sponsor alone"


@dataclass
class PaperLearner(Description):
    name = "paper"

    def test_then_train(self, rows: Floats, labels: LabelCodes) -> Floats:
        probabilities = np.empty(len(rows))
        for at, (row, label) in enumerate(zip(rows, labels.tolist(), strict=True)):
            if label == UNLABELLED:
                probabilities[at] = self.expectation(self.schema.decode(row))
            else:
                probabilities[at] = self.learn_one(row, label == POSITIVE)
        return probabilities

    def learn_one(self, row: Floats, positive: bool) -> float:
        instance = self.schema.decode(row)
        expectation = self.expectation(instance)

        self.discover(row)
        for element in self.elements:
            element.count(element.matches(instance), positive)
        self.positives += positive
        self.outcomes.advance(expectation)

        if self.window.rows % JUDGING_STRIDE == 0:
            self.backtrack_where_worse()
            self.judge_trials()
            self.follow_concept()
        if (expectation > 0.5) != positive:
            self.search("omission" if positive else "commission")
        return expectation

    @property
    def row(self) -> int:
        """The row being learned."""
        return self.window.rows - 1

    def search(self, error: Error) -> None:
        """Each operator proposes one new characterization, from the best arguments that give one."""
        for operator in operators_after(error, self.choices.both_operators):
            if len(self.trials) >= MAX_TRIALS:
                return
            everything = (1 << min(self.window.rows, COMPARED_ROWS)) - 1
            known = {0, everything, *(element.recent_matches for element in self.frontier)}
            groups = nominate(self.nominees, error, operator)
            for sponsors in elect(groups, operator):
                first = sponsors[0].recent_matches
                last = sponsors[-1].recent_matches
                matches = {"AND": first & last, "OR": first | last, "NOT": everything ^ first}[operator]
                if matches not in known and self.propose(operator, sponsors, error, ballot(groups, operator)):
                    break

    def propose(
        self, operator: Operator, sponsors: tuple[Element, ...], error: Error, nominees: tuple[Nominee, ...]
    ) -> bool:
        with suppress(TooComplexError):
            expr = canonical(_FUNCTIONS[operator](*(sponsor.node.expr for sponsor in sponsors)), sets=False)
            if to_form(expr).size <= MAX_LITERALS and Node(expr, self.row) not in self.lineage.graph:
                node = self.lineage.propose(
                    expr, self.row, operator, [sponsor.node for sponsor in sponsors], error, nominees
                )
                self.add(node, since=self.row + 1)
                return True
        return False

    def judge_trials(self) -> None:
        """Establish what surpasses the threshold. Prune what has reached an asymptote below it."""
        for element in self.trials:
            if self.lineage.status(element.node) != "trial":
                continue
            if self.advantage(element.node, element.since) > self.choices.establish_threshold:
                self.establish(element)
            elif element.weight_change < self.choices.asymptote:
                self.drop([element])

    def advantage(self, node: Node, since: int) -> float:
        """How much more effective it has been than the better of its sponsors, on the same rows."""
        # (a and b) or a is a: so a pruned sponsor can return when the concept widens. It is not its own rival.
        rivals = [sponsor.expr for sponsor in self.lineage.sponsors(node) if sponsor.expr != node.expr]
        own, *others = (effectiveness(self.counts_between(expr, since)) for expr in (node.expr, *rivals))
        return own - max([0.0, *others])

    def establish(self, element: Element) -> None:
        self.lineage.establish(element.node, self.row)
        element.note_variation()
        for sponsor in filter(self.lineage.is_live, self.lineage.sponsors(element.node)):
            self.lineage.prune(sponsor, self.row)
        self.follow_lineage()
        compounds = [rival for rival in self.with_status("established") if self.lineage.operator(rival.node)]
        self.drop(sorted(compounds, key=lambda rival: -rival.strength)[MAX_ESTABLISHED:])

    def backtrack_where_worse(self) -> None:
        """Newest first, retract each established move that performs worse than it did."""
        for element in self.elements[::-1]:
            if element.has_worsened(self.choices.backtrack_tolerance):
                if element in self.elements:
                    self.backtrack(element)
            elif element.least_variation is not None:
                element.note_variation()

    def backtrack(self, failing: Element) -> None:
        """Retract a move and the failing moves behind it. Their pruned sponsors compete again."""
        start = max(failing.since, self.window.start)
        errors = self.schema.matches(failing.node.expr, self.window.values(start)) != self.outcomes.positive(start)
        onset = find_onset(errors, start)
        standing = self.lineage.backtrack(
            failing.node,
            self.row,
            fails=lambda node: self.advantage(node, onset.row) <= 0,
            why=lambda node: (_worsened(errors, onset.row - start) if node == failing.node else _NO_BETTER, onset.row),
        )
        held = self.held_element()
        if held and self.lineage.status(held.node) != "retracted":
            held = None
        if held or self.held in standing:
            self.held = None
        self.reactivate(standing)
        if held:
            self.record_drift(held, onset)

    def reactivate(self, nodes: list[Node]) -> None:
        """Count for these nodes again. Where the search has remade one meanwhile, only one of the two stays."""
        on_frontier = {element.node.expr: element.node for element in self.frontier}
        self.follow_lineage()
        for node in nodes:
            twin = on_frontier.get(node.expr, node)
            if twin != node and self.lineage.is_live(twin) and self.lineage.is_live(node):
                self.lineage.prune(twin if self.lineage.status(twin) == "trial" else node, self.row)
            if self.lineage.is_live(node):
                on_frontier[node.expr] = node
        counted = {element.node: element for element in self.elements}
        for node in filter(self.lineage.is_live, nodes):
            if node not in counted:
                self.add(node, since=self.row + 1)
        self.follow_lineage()

    def record_drift(self, retracted: Element, onset: Onset) -> None:
        changes = self.journal.changes
        # A stopgap taken up after a drift fails without its errors having risen. That is still the same drift.
        if changes and (onset.row <= changes[-1].detected or onset.evidence < CLEAR_RISE):
            return
        if changes and self.window.start <= (last := changes[-1]).onset:
            # Its figures end where its era does.
            rows = self.kept_rows().between(last.onset, onset.row)
            figures = compare_rules(self.schema, rows, last.before.expr, last.after.expr, is_noise=False)
            self.journal.revise(last, replace(last, **figures), self.row)
        expr = shortened(retracted.node.expr, self.seen_values, sets=False)
        before = Concept(expr, self.counts_between(expr, retracted.since, onset.row))
        self.journal.report(self._drift(before, onset, self.row), self.row)

    def follow_concept(self) -> None:
        """Hold the best characterization, unless the one held looks about to be retracted."""
        best = self.best()
        held = self.held_element()
        if best is None or best is held:
            return
        if held is None or not held.has_worsened(tolerance=0, standard_errors=0) or self._outdoes(best, held):
            self.held = best.node
            self.follow_lineage()
            self._revise_drift()

    def _outdoes(self, first: Element, second: Element) -> bool:
        return self.counts_since_drift(first.node.expr).errors < self.counts_since_drift(second.node.expr).errors

    def _revise_drift(self) -> None:
        """A drift is recorded before its new concept is found, so a better one takes the place of `after`."""
        if self.journal.changes and (last := self.journal.changes[-1]).onset >= self.window.start:
            revised = self._drift(last.before, Onset(last.onset, *last.onset_range, last.evidence), last.detected)
            if revised.after.counts.errors < self.counts_since_drift(last.after.expr).errors:
                self.journal.revise(last, revised, self.row)

    def _drift(self, before: Concept, onset: Onset, detected: int) -> Change:
        rows = self.kept_rows().between(onset.row)
        return Change(
            kind="drift",
            noise=None,
            onset=onset.row,
            onset_range=(onset.earliest, onset.latest),
            detected=detected,
            evidence=onset.evidence,
            before=before,
            **compare_rules(self.schema, rows, before.expr, self.concept().expr, is_noise=False),
        )


def _worsened(errors: Bools, onset: int) -> str:
    """Why the move that set off backtracking is retracted."""
    before, since = (f"{np.count_nonzero(part):,} of {len(part):,}" for part in np.split(errors, [onset]))
    earlier = f", against {before} before" if onset else ""
    return f"its rarer kind of error grew, and it was wrong on {since} rows{earlier}"
