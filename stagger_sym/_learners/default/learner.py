"""The default learner: it asks the two trackers as the regime has it, and applies what they propose."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self, assert_never

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.rows import chances_of
from stagger_sym._data.arrays import UNLABELLED, Floats, LabelCodes
from stagger_sym._data.thinning import Thinning
from stagger_sym._data.weights import evenly_drawn
from stagger_sym._learners.default import given, proposals, rebuilding
from stagger_sym._learners.default.frontier import Mover, SearchSoFar
from stagger_sym._learners.default.proposals import Proposal
from stagger_sym._learners.default.sharp.rule import YOUTH
from stagger_sym._learners.default.state import DefaultState
from stagger_sym._learners.running_counts import RunningCounts
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.canonical import Seen
from stagger_sym._logic.forms import to_form
from stagger_sym._results.explanation import Explanation
from stagger_sym._results.record import Record
from stagger_sym._search.climb import strongest_literals
from stagger_sym._search.lineage import Error
from stagger_sym._search.translation import Translator
from stagger_sym._weights import loop

# The frontier shows the strongest atom of each of this many attributes. Searches draw on all of them.
MAX_SIMPLE = 24
# The atoms are chosen anew when the rows counted have doubled or halved, and at least once in this many rows.
SIMPLE_ROWS = 4096
# The intervals of numbers follow the window when the row count has this many binary digits and then zeros.
CUT_DIGITS = 2
# In the long run there is one inquiry in this many rows at most, or a restless stream would eat the time.
# A rule that is not trusted gets fewer. Those that were not needed are saved up, for this many rows.
ROWS_PER_INQUIRY = 50
ROWS_PER_UNTRUSTED_INQUIRY = 1500
SAVED_ROWS = 150 * ROWS_PER_INQUIRY
# Up to this row every pause holds an inquiry: a young rule may be too long even while it makes no error.
EARLY_ROWS = YOUTH * 2 // 3
# The settled odds are dropped when a sharp rule has needed no scan for this many windows.
CALM_WINDOWS = 2
# With this many rows kept, a scan is long if it refits the odds or tests a step.
MANY_ROWS = 16_384
# Weighted rows are looked at no more often than this, in as many as are kept.
MOST_LOOKS = 256


@dataclass
class DefaultLearner(DefaultState):
    name = "default"
    pauses_per_doubling = 32
    takes_weights = True

    next_inquiry: int = -SAVED_ROWS  # no alarm brings one before this row
    next_look: int = 0  # for weighted rows, which have no alarm

    def test_then_train(self, rows: Floats, labels: LabelCodes) -> Floats:
        if self.store.is_weighted:
            return self._test_then_train_weighted(rows, labels)
        probabilities = np.empty(len(rows))
        done = 0
        settled = None
        while done < len(rows):
            if settled is not self.settled:
                settled = self.settled
                log_odds = settled.log_odds(rows, self.translator)
            done, reason = self.predictor.run(self.schema, self.outcomes, rows, log_odds, labels, probabilities, done)
            if reason == loop.INQUIRY_DUE:
                self._answer_alarm(self._latest_error())
            elif reason == loop.LOOK_DUE:
                steps = self.risk.scanner.found.steps
                self._look()
                if self.risk.scanner.found.steps != steps:
                    settled = None  # they have moved
        return probabilities

    def _test_then_train_weighted(self, rows: Floats, labels: LabelCodes) -> Floats:
        """The odds of the moment and the alarms take rows one by one. So the settled odds predict, and the rate is
        looked at when a new time begins.
        """
        probabilities = np.empty(len(rows))
        done = 0
        while done < len(rows):
            labelled = done + np.flatnonzero(labels[done:] != UNLABELLED)
            may_look = self.store.begin_a_time(len(labelled))
            may_look[: max(self.next_look - self.store.rows - 1, 0)] = False
            stop = int(labelled[may_look.argmax()]) + 1 if may_look.any() else len(rows)
            probabilities[done:stop] = chances_of(self.settled.log_odds(rows[done:stop], self.translator))
            self.outcomes.advance_by(probabilities[labelled[labelled < stop]])
            done = stop
            if may_look.any():
                self._look_at_weighted()
        return probabilities

    def _look_at_weighted(self) -> None:
        scanner = self.risk.scanner
        if scanner.is_due(self.store.rows, is_weighted=True):
            self._scan()
            self._apply(self.risk.conjunctions(self.store.rows))
        else:
            self._look()
        self.next_look = self.store.rows + max(scanner.shock_rows // 2, self.store.count // MOST_LOOKS)

    def review(self, gone: list[Atom]) -> None:
        self.follow_schema(gone)
        self.decide(values_went=bool(gone))
        if self.thinning.is_due(self.store):
            self.update_changes()  # while the rows since the last count are whole
            self.thinning.thin(self.outcomes)
            self.risk.scanner.forget_scores()
        self.follow_simple(values_went=bool(gone))

    def decide(self, *, values_went: bool) -> None:
        if not self.store.is_weighted:
            self._follow_rule(values_went=values_went)
        self._follow_risk()

    def follow_simple(self, *, values_went: bool) -> None:
        now = self.store.rows
        growth = (now - self._since) / self.frontier.simple_rows
        if now % SIMPLE_ROWS == 0 or values_went or not 1 / 2 < growth < 2:
            self._refresh_simple()

    def _answer_alarm(self, error: Error | None) -> None:
        self._inquire(error)

    def _follow_rule(self, *, values_went: bool) -> None:
        now = self.store.rows
        if values_went or now >= self.predictor.next_search or now < EARLY_ROWS:
            self._inquire()
        standing = self.sharp.judge(self._view(), self.predictor.lead)
        if standing.is_proven and self.regime.trusts_rule and (moves := self.risk.summary.give_way()):
            self._apply([*moves, proposals.Recount()])

    def _inquire(self, error: Error | None = None) -> None:
        """`error` is the wrong prediction that prompted it, if one did."""
        proposed = self.sharp.inquire(self._view(), self._so_far(), self.predictor.trust(), self.predictor.lead)
        price = ROWS_PER_INQUIRY if self.regime.trusts_rule else ROWS_PER_UNTRUSTED_INQUIRY
        self.next_inquiry = max(self.next_inquiry, self.store.rows - SAVED_ROWS) + price
        self._apply(proposed, error)

    def _follow_risk(self) -> None:
        rule = self.sharp.rule
        now = self.store.rows
        if self.regime.name == "sharp" and rule.suspected is None:
            self._apply(self.risk.check_errors(self._view(), rule.expr, rule.steady_since))
        if self._needs_scan:
            self.unexplained_until = max(self.unexplained_until, now)
            if self.risk.scanner.is_due(now, is_weighted=self.store.is_weighted):
                self._scan()
        elif self.settled.is_fitted and now - self.unexplained_until > CALM_WINDOWS * self.window.size:
            self.risk.scanner.drop_odds()
            self.sharp.note_long_calm()
        self._apply(self.risk.conjunctions(now))

    @property
    def _needs_scan(self) -> bool:
        """An open episode must be seen to its end, whatever the regime."""
        return self.regime.scans or self.risk.scanner.found.open_episode is not None

    def _scan(self) -> None:
        """So that no one row waits for all the work, the summary of an old era is left to a scan that was short."""
        scanner = self.risk.scanner
        since = self._since
        steps = scanner.found.steps
        self._apply(scanner.review(self._view(), self.sharp.rule.expr))
        is_new_era = self._since > since
        if is_new_era and not self.store.is_weighted:
            self.sharp.search_afresh()
            self._inquire()
        has_worked = scanner.fitted == self.store.rows or scanner.found.steps != steps
        if is_new_era or not has_worked or self.store.count < MANY_ROWS:
            self._apply(self.risk.sum_up(self._view(), self._so_far(), self.sharp.rule.expr, self.sharp.rule.given))

    def _look(self) -> None:
        """The rate's alarm has rung between two scans."""
        if self._needs_scan:
            self._apply(self.risk.scanner.look(self._view()))
        else:
            self._apply([proposals.SetRateAlarm()])

    def _apply(self, proposed: Iterable[Proposal], error: Error | None = None) -> None:
        for proposal in proposed:
            match proposal:
                case proposals.PredictWith(rules, earlier):
                    self.predictor.install(self.translator, rules, earlier, self.frontier.term_exprs)
                case proposals.SetAlarm(level, due, hazard, reset):
                    self.predictor.set_alarm(level, due, self.next_inquiry, hazard, reset)
                case proposals.SetRateAlarm(rise, allowed, due):
                    self.predictor.set_rate_alarm(rise, allowed, due)
                case proposals.Unexplained(until):
                    self.unexplained_until = until
                case proposals.Recount():
                    self.update_changes()
                case _ if isinstance(proposal, proposals.Move):
                    self._mover(error).make(proposal)
                case _ if isinstance(proposal, proposals.RuleNews):
                    self._tell_of_rule(proposal)
                case _:
                    self._story().tell_of_scan(proposal)
        self._keep_clause()

    def _keep_clause(self) -> None:
        frontier = self.frontier
        if frontier.clause is not None:
            shown = given.with_clause(frontier.clause, self._learned_rule)
            if [shown] != [node.expr for node in frontier.with_clause[:1]]:
                self._mover().show_with_clause(proposals.Derivation(shown, *to_form(shown)), self._learned_node)

    def _tell_of_rule(self, news: proposals.RuleNews) -> None:
        """What is told of a sharp rule is no longer for the scan to find, or for a summary to describe."""
        match news:
            case proposals.RuleReplaced():
                self._replace_rule(news)
            case proposals.DriftUndone(drift):
                self._story().withdraw(drift)
            case proposals.NoiseBegan():
                self._apply(self.risk.summary.give_way())
                self._story().tell_noise(news)
                self._apply([self.risk.scanner.advance(news.until or news.dated.onset)])
            case proposals.NoiseEnded(number, until):
                self._story().end_noise(number, until)
                self._apply([self.risk.scanner.advance(until)])
            case proposals.NoiseHasStructure(noise):
                self._story().withdraw(noise)
                self.sharp.forget_noise()
            case _:
                assert_never(news)

    def _replace_rule(self, replaced: proposals.RuleReplaced) -> None:
        self._apply(self.risk.summary.give_way())
        story = self._story()
        story.tell_replacement(replaced)
        if replaced.revises and self.provisional:
            return  # what the scan has told since then stands
        story.make_final(self.store.rows)
        self.risk.start_afresh(replaced.dated.onset, replaced.detected)
        self.unexplained_until = 0

    def predict_settled(self, rows: Floats) -> Floats:
        if self._rests_on_rule:
            with self.predictor.without_last_label():
                return self.test_then_train(rows, np.full(len(rows), UNLABELLED, dtype=np.int8))
        return chances_of(self.settled.log_odds(rows, self.translator))

    def explain(self, row: Floats) -> Explanation:
        if self.store.is_weighted:
            return self.explain_settled(row)
        return self.predictor.explain(self.schema, row, self.settled.parts(row, self.translator))

    def explain_settled(self, row: Floats) -> Explanation:
        if self._rests_on_rule:
            with self.predictor.without_last_label():
                return self.explain(row)
        return self.settled.parts(row, self.translator).explanation()

    @property
    def _rests_on_rule(self) -> bool:
        regime = self.regime
        is_unfitted = not self.settled.is_fitted and not self.store.is_weighted
        return (regime.name == "sharp" and regime.trusts_rule) or is_unfitted

    def check_first_rows(self, rows: Any) -> None:
        for rule in self._rules_to_check:
            given.check_first_rows(rule, rows)

    def take_up_given(self) -> bool:
        now = self.store.rows
        if now == given.FIRST_ROWS:
            for rule in self._rules_to_check:
                given.warn_of_unmet(rule, self.schema, self.window)
        has_clause = self._take_up_clause()
        if self.given is None or now > given.FIRST_ROWS or self.sharp.rule.given is not None:
            return has_clause
        expr = given.in_schema(self.given, self.schema)
        if expr is None:
            return has_clause
        self._apply(self.sharp.take_up(self._view(), expr))
        return True

    def _take_up_clause(self) -> bool:
        """However late its attributes come."""
        if self.keep is None or self.frontier.clause is not None:
            return False
        self.frontier.clause = given.in_schema(self.keep, self.schema)
        self._keep_clause()
        return self.frontier.clause is not None

    @property
    def _rules_to_check(self) -> list[Boolean]:
        """A job checks the user's rules against its whole input, of which this model may see only one key's rows."""
        is_fed_by_a_job = self.journal.source.target is not None
        return [rule for rule in (self.given, self.keep) if rule is not None and not is_fed_by_a_job]

    def erase_column(self, column: int) -> None:
        super().erase_column(column)
        self.predictor.factors.erase(self.schema, column)
        self.settled.erase(column)
        self.risk.scanner.forget_scores()

    def follow_redaction(self) -> None:
        super().follow_redaction()
        self.translator = Translator(self.schema)
        self._summary_counts = RunningCounts()
        self.predictor.flatten_again(self.translator)

    @classmethod
    def from_record(cls, record: Record, shared: dict[str, Any]) -> Self:
        settings: dict[str, Any] = record.settings
        learner = cls(
            **shared,
            max_literals=settings["max_literals"],
            given=record.given,
            keep=record.keep,
            thinning=Thinning(settings.get("memory")),
        )
        if record.rows:
            learner.next_inquiry = 0
            rebuilding.rebuild(learner, record)
            learner._take_up_clause()
        return learner

    def follow_schema(self, gone: list[Atom]) -> None:
        factors = self.predictor.factors
        now = self.store.rows
        factors.follow_kinds(self.schema)
        if gone:
            self.translator = Translator(self.schema)
            factors.forget_released_values(self.schema)
            self.store.forget_released_values(self.schema)
        cut_stride = 1 << max(now.bit_length() - CUT_DIGITS, 0)
        if now % min(cut_stride, self.window.size) == 0:
            factors.follow_cuts(self.window)

    def _seen_of_numbers(self, name: str) -> Seen | None:
        return None if self.schema.attributes[self.schema.index[name]].is_nominal else self.seen_values(name)

    def _so_far(self) -> SearchSoFar:
        return SearchSoFar(self.frontier, self.lineage, self._seen_of_numbers)

    def _mover(self, error: Error | None = None) -> Mover:
        return Mover(self.frontier, self.lineage, self.store.rows - 1, error)

    def _latest_error(self) -> Error | None:
        row = self.store.rows - 1
        (positive,) = self.outcomes.positive(row)
        (probability,) = self.outcomes.predicted(row)
        if (probability > 0.5) == positive:
            return None
        return "omission" if positive else "commission"

    def _refresh_simple(self) -> None:
        positive = self.outcomes.positive(self._since)
        place = self.window.place(self._since)
        columns = self.window.columns
        if self.store.is_weighted:
            drawn = place + evenly_drawn(self.store.weights[place : self.store.count], self.window.size)
            positive = positive[drawn - place]
            columns = np.ascontiguousarray(columns[:, drawn])
            place = 0
        conditions, strengths = strongest_literals(columns, place, positive, self.predictor.factors.kinds())
        ranked = conditions[np.argsort(-strengths, kind="stable")]
        _, firsts = np.unique(ranked["column"], return_index=True)
        best = ranked[np.sort(firsts)[:MAX_SIMPLE]]
        atoms = [self.translator.atom(column, relation, value) for column, relation, value, *_ in best.tolist()]
        self._mover().set_simple(atoms, self.store.rows - self._since)
