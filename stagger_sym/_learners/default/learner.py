"""The default learner. It is the only place where a verdict changes what is held."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._data.arrays import UNLABELLED, Floats, LabelCodes
from stagger_sym._learners.default import given
from stagger_sym._learners.default.frontier import Derivation, Frontier, Mover
from stagger_sym._learners.default.inquiry import SUSPICION, Finding, Inquiry
from stagger_sym._learners.default.memory import Memory
from stagger_sym._learners.default.recent import Recent
from stagger_sym._learners.default.rule import INFANCY, YOUTH, Rule, raise_trust
from stagger_sym._learners.default.scanner import Scanner, errors_have_risen, errors_have_structure
from stagger_sym._learners.default.searcher import Searcher
from stagger_sym._learners.default.state import MAX_EARLIER, DefaultState
from stagger_sym._learners.default.story import new_change
from stagger_sym._learners.default.summary import Fitted, Summary
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.canonical import Seen
from stagger_sym._logic.forms import to_form
from stagger_sym._results.change import Change
from stagger_sym._results.explanation import Explanation
from stagger_sym._results.record import EarlierConcept, Record
from stagger_sym._search.climb import strongest_literals
from stagger_sym._search.lineage import Error
from stagger_sym._search.translation import Translator
from stagger_sym._weights.settled import Settled

# The frontier shows the strongest atom of each of this many attributes. Searches draw on all of them.
MAX_SIMPLE = 24
# The atoms are chosen anew when the rows counted have doubled or halved, and at least once in this many rows.
SIMPLE_ROWS = 4096
# The intervals of numbers follow the window when the row count has this many binary digits and then zeros.
CUT_DIGITS = 2
# In the long run there is one inquiry in this many rows at most, or a restless stream would eat the time.
# A rule that is only a summary gets fewer. Those that were not needed are saved up, to this number.
ROWS_PER_INQUIRY, ROWS_PER_SUMMARY, SAVED_INQUIRIES = 50, 1000, 150
# Under shocks errors come in runs, which would buy a long rule, so it is held to this many conditions.
SUMMARY_LITERALS = 10
# A sharp rule's errors are checked for structure on at most this many rows, whenever a third of those are new.
CHECKED_ROWS = 12_000
# Two rules are one concept if they disagree on fewer recent rows than this share of the rarer verdict.
SAME_CONCEPT = 0.05


@dataclass
class DefaultLearner(DefaultState):
    name = "default"
    pauses_per_doubling = 32

    rule: Rule = field(default_factory=lambda: Rule(next_allowed=-ROWS_PER_INQUIRY * SAVED_INQUIRIES))

    def test_then_train(self, rows: Floats, labels: LabelCodes) -> Floats:
        probabilities, done, settled = np.empty(len(rows)), 0, None
        while done < len(rows):
            if settled is not self.scanner.settled:
                settled = self.scanner.settled
                log_odds = settled.log_odds(rows, self.translator)
            done, is_due = self.predictor.run(self.schema, self.window, rows, log_odds, labels, probabilities, done)
            if is_due:
                self._inquire(self._latest_error())
        return probabilities

    def predict_settled(self, rows: Floats) -> Floats:
        if self._rests_on_rule:
            with self.predictor.without_last_label():
                return self.test_then_train(rows, np.full(len(rows), UNLABELLED, dtype=np.int8))
        return np.asarray(1 / (1 + np.exp(-self.scanner.settled.log_odds(rows, self.translator))))

    def explain(self, row: Floats) -> Explanation:
        return self.predictor.explain(self.schema, row, self.scanner.settled.parts(row, self.translator))

    def explain_settled(self, row: Floats) -> Explanation:
        if self._rests_on_rule:
            with self.predictor.without_last_label():
                return self.explain(row)
        return self.scanner.settled.parts(row, self.translator).explanation()

    @property
    def _is_fed_by_a_job(self) -> bool:
        """A job checks the user's rule against its whole input, of which this model may see only one key's rows."""
        return self.journal.source.target is not None

    def check_first_rows(self, rows: Any) -> None:
        if self.given is not None and not self._is_fed_by_a_job:
            given.check_first_rows(self.given, rows)

    def take_up_given(self) -> bool:
        rule, now = self.rule, self.window.rows
        if self.given is None or now > given.FIRST_ROWS:
            return False
        if now == given.FIRST_ROWS and not self._is_fed_by_a_job:
            given.warn_of_unmet(self.given, self.schema, self.window)
        if rule.given is not None or (expr := given.in_schema(self.given, self.schema)) is None:
            return False
        rule.given = expr
        rule.adopt(expr)
        self._mover().establish(Derivation(expr, *to_form(expr)))
        self._install(Recent(self.window, self.translator), {expr: 1.0})
        return True

    def review(self, gone: list[Atom]) -> None:
        factors, rows = self.predictor.factors, self.window.rows
        if self.memory.is_behind(self.window):
            self.memory.catch_up(self.window, self.times)
        factors.follow_kinds(self.schema)
        if gone:
            self.translator = Translator(self.schema)
            factors.forget_released_values(self.schema)
            self.memory.catch_up(self.window, self.times)
            self.memory.forget_released_values(self.schema)
        if rows % min(1 << max(rows.bit_length() - CUT_DIGITS, 0), self.window.size) == 0:
            factors.follow_cuts(self.window)
        # A young rule may be too long even while it makes no error.
        if gone or rows >= self.predictor.states[0]["next_search"] or rows < YOUTH * 2 // 3:
            self._inquire()
        standing = self._standing(Recent(self.window, self.translator))
        self.rule.is_sharp = standing.is_sharp
        self.rule.follows_sharp &= standing.is_watched or rows < YOUTH or self.rule.drift_id > 0
        if standing.is_proven and self._may_be_sharp and (self.summary.standing or self.summary.challenger):
            self.summary.give_way(self._mover())
            self.update_changes()
        self._scan()
        if self.memory.is_due(self.window):
            self.update_changes()  # while the rows since the last count are whole
            self.memory.catch_up(self.window, self.times)
            self.memory.thin()
            self.scanner.forget_scores()
        if rows % SIMPLE_ROWS == 0 or gone or not 1 / 2 < (rows - self._since) / self.frontier.simple_rows < 2:
            self._refresh_simple()

    def erase_column(self, column: int) -> None:
        super().erase_column(column)
        self.memory.rows(len(self.schema.attributes)).values[:, column] = math.nan
        self.predictor.factors.erase(self.schema, column)
        self.scanner.settled.erase(column)
        self.scanner.forget_scores()

    def follow_redaction(self) -> None:
        super().follow_redaction()
        self.translator = Translator(self.schema)
        self._counted = None
        self.predictor.flatten_again(self.translator)

    @classmethod
    def opened_from(cls, record: Record, checkpoint: dict[str, Any] | None) -> Self:
        learner = super().opened_from(record, checkpoint)
        if learner.window.is_full:
            learner.memory.hold(record.kept)
        return learner

    @classmethod
    def from_record(cls, record: Record) -> Self:
        settings: dict[str, Any] = record.settings
        memory = Memory(settings.get("memory"))
        learner = cls(
            **cls.shared_fields(record), max_literals=settings["max_literals"], given=record.given, memory=memory
        )
        if record.rows:
            learner._rebuild(_with_window_rule(record))
        if record.window_rule:
            learner._restore_summary(record)
        return learner

    def _rebuild(self, record: Record) -> None:
        now, recent, share = record.rows, Recent(self.window, self.translator), record.weights.concept_share
        self.frontier = Frontier.from_record(record)
        self.rule = rule = Rule.from_record(record, self.frontier.rivals)
        self.scanner = Scanner.from_record(record)
        rule.next_search = now + min(now - rule.since, YOUTH)
        predictors = rule.predictors(recent, record.concept.counts, {rule.expr: share})
        self.predictor.install(self.translator, predictors, len(rule.earlier), self.frontier.term_exprs)
        start = max(rule.since, self.window.start)
        log_odds = self.scanner.settled.log_odds(self.window.between(start)[0], self.translator)
        self.predictor.restore(record, self.window, start, log_odds, rule.hazard(now))
        self._set_alarm(rule.next_search, watchful=True, reset=True)
        if not rule.is_sharp and record.settled is None and len(record.kept) > YOUTH:
            self.scanner.refit(record.kept, self.predictor.factors.kinds(), self.translator)

    def _restore_summary(self, record: Record) -> None:
        frontier, node, counted = self.frontier, record.concept_node, record.concept.counted
        self.summary = Summary(
            Fitted(record.concept.expr, counted.start if counted else record.rows), None, record.rows
        )
        frontier.summary = list(dict.fromkeys([node, *self.lineage.terms(node)])) if node else []
        frontier.rivals = [rival for rival in frontier.rivals if rival not in frontier.summary]

    @property
    def _rests_on_rule(self) -> bool:
        return (self.rule.is_sharp and self._may_be_sharp) or not self.scanner.settled.is_fitted

    def _is_news(self, recent: Recent, onset: int, until: int | None = None) -> bool:
        since = recent.counts(self.rule.expr, onset, until)
        return self._may_be_sharp and self._standing(recent).is_news(since, follows_sharp=self.rule.follows_sharp)

    def _scan(self) -> None:
        scanner, now = self.scanner, self.window.rows
        if self.rule.is_sharp and self.rule.suspected is None:
            self._check_errors()
        if not self.rule.is_sharp or now < scanner.needed_until:
            scanner.needed_until = max(scanner.needed_until, now)
            if scanner.is_due(now):
                since = self._since
                scanner.review(self.kept_rows(), self.predictor.factors.kinds(), self.translator, self._story())
                if self._since > since:  # the new era may have another rule
                    self.rule.next_search = self.rule.failed_searches = 0
                    self._inquire()
                self._sum_up()
        elif scanner.settled.is_fitted and now - scanner.needed_until > 2 * self.window.size:
            scanner.settled, scanner.found = Settled(), replace(scanner.found, shocks=0.0)
            self.rule.follows_sharp = True
        if scanner.fitted == now or not scanner.settled.is_fitted:
            self._mover().set_weighted(scanner.settled.terms())

    def _sum_up(self) -> None:
        """A rule that follows a sharp one gets time to become sharp too, so streams of those pay for no summary."""
        rule, scanner, summary, now = self.rule, self.scanner, self.summary, self.window.rows
        is_risk = not rule.is_sharp and not (rule.follows_sharp and now - rule.since < YOUTH)
        start = max(self.era_start, scanner.fit_start)
        if (is_risk or summary.standing) and summary.is_due(now, start):
            if rule.given is not None and not summary.searched and not scanner.fit_start:
                summary.start_from(rule.given, self._mover())
            era = scanner.era(self.kept_rows(), start, self.translator)
            summary.review(era, rule.expr, self.max_literals, self.translator, self._mover())
            self.update_changes()
            if summary.standing and scanner.found.shocks:
                self._story().withdraw_false_start()

    def _check_errors(self) -> None:
        """Look for a slice among a sharp rule's errors. Noise that goes on may yet prove to be one."""
        rule, scanner, now = self.rule, self.scanner, self.window.rows
        noise, start = next(reversed(self.journal.changes), None), max(rule.steady_since, scanner.start)
        rises: tuple[Dated, ...] = ()
        is_open = noise and noise.kind == "noise" and noise.until is None
        if is_open and noise and noise.period_before and now - noise.onset < CHECKED_ROWS - self.window.size:
            start = max(noise.period_before.start, scanner.fit_start)
            rises = (Dated(noise.evidence, noise.onset, *noise.onset_range),)
        start = max(start, now - CHECKED_ROWS)
        wait = self.window.size // 2 if rises else (now - start) // 3
        if now - start < self.window.size or now - max(scanner.checked, scanner.scanned) < wait:
            return
        scanner.checked, kept, kinds = now, self.kept_rows().between(start), self.predictor.factors.kinds()
        if not (rises or errors_have_risen(kept, rule.expr, self.translator)):
            return
        if errors_have_structure(kept, rule.expr, rises, kinds, self.translator):
            scanner.needed_until = now + self.window.size
            if noise and rises:
                self._story().write(withdrawn=[noise])
                rule.noise_id, scanner.start = 0, start

    def _inquire(self, error: Error | None = None) -> None:
        """`error` is the wrong prediction that prompted it, if one did."""
        rule, predictor, now = self.rule, self.predictor, self.window.rows
        recent, trust = Recent(self.window, self.translator), predictor.trust()
        longest = self.max_literals if self._may_be_sharp else min(self.max_literals, SUMMARY_LITERALS)
        kinds, mover = predictor.factors.kinds(), self._mover(error)
        searcher = Searcher(recent, kinds, self.frontier, self.lineage, longest, self._seen_of_numbers)
        inquiry = Inquiry(rule, recent, searcher, trust, lambda: self._standing(recent), self.kept_rows)
        finding = inquiry.hold()
        if finding.expr is not None:
            mover.establish(searcher.derivation(finding.expr))
        if finding.verdict == "refinement":
            self._refine(finding, recent, trust)
        elif finding.verdict == "drift":
            self._drift(finding, recent)
        elif finding.verdict != "undecided":
            self._note_noise(finding, recent)
        is_settled = finding.verdict != "undecided"
        rule.suspected = None if is_settled else rule.suspected
        rule.prune_rivals(trust)
        mover.set_rivals([rival.expr for rival in rule.rivals if to_form(rival.expr).size], searcher.derivation)
        self._install(recent, trust)
        price = ROWS_PER_INQUIRY if self._may_be_sharp else ROWS_PER_SUMMARY
        rule.next_allowed = max(rule.next_allowed, now - ROWS_PER_INQUIRY * SAVED_INQUIRIES) + price
        due, watchful = inquiry.next_look()
        self._set_alarm(due, watchful=watchful, reset=is_settled)

    def _install(self, recent: Recent, trust: dict[Boolean, float]) -> None:
        rule, terms = self.rule, self.frontier.term_exprs
        counts = recent.counts(rule.expr, max(rule.steady_since, recent.start), rule.suspected)
        self.predictor.install(self.translator, rule.predictors(recent, counts, trust), len(rule.earlier), terms)

    def _set_alarm(self, due: int, *, watchful: bool, reset: bool) -> None:
        hazard = self.rule.hazard(self.window.rows)
        level = -SUSPICION - math.log(hazard) if watchful else math.inf
        self.predictor.set_alarm(level, due, self.rule.next_allowed, hazard, reset)

    def _refine(self, finding: Finding, recent: Recent, trust: dict[Boolean, float]) -> None:
        """The concept is the same, and now better described. The drift that began it is dated and named again."""
        rule = self.rule
        raise_trust(trust, finding.expr, finding.dated.evidence)
        rule.adopt(finding.expr)
        drift = self.journal.with_id(rule.drift_id)
        if drift is None or rule.since < recent.start or drift.onset != self._since:
            self.update_changes()
        elif _is_same_concept(recent, drift.before.expr, rule.expr):
            rule.first_held = rule.earlier.pop().first_held if rule.earlier else rule.former_since
            rule.since, rule.steady_since, rule.drift_id = rule.former_since, recent.now - 1, 0
            self._story().write(withdrawn=[drift])
        else:
            start, dated = max(rule.former_since, recent.start), Dated(drift.evidence, drift.onset, *drift.onset_range)
            if drift.onset - start >= min(INFANCY, drift.onset - rule.former_since):
                again, _ = recent.drift(drift.before.expr, rule.expr, start)
                dated = again._replace(evidence=drift.evidence) if start < again.onset <= drift.detected else dated
            self._tell_drift(
                replace(new_change("drift", dated, drift.before.expr, drift.detected), id=drift.id), recent, []
            )

    def _drift(self, finding: Finding, recent: Recent) -> None:
        """A rule that was not sharp is replaced by chance all the time, so then it is for the scan to tell."""
        rule, old, since = self.rule, self.rule.expr, max(self.rule.since, recent.start)
        dated = finding.dated._replace(onset=min(max(finding.dated.onset, since + 1), recent.now - 1))
        rule.suspected = dated.onset
        # A young rule that gives way to none was most likely never true.
        is_news = self._is_news(recent, dated.onset) and (to_form(finding.expr).size > 0 or dated.onset - since > YOUTH)
        rule.adopt(finding.expr)
        # What was told from about the onset on was this drift, seen before its rule was found.
        mistaken = [
            one
            for one in self.journal.changes[-MAX_EARLIER:]
            if one.id in (rule.noise_id, *self.scanner.told) and one.onset >= dated.earliest - 2 * INFANCY
        ]
        if to_form(old).size:
            rule.earlier.append(EarlierConcept(old, recent.counts(old, since, dated.onset), rule.first_held))
        rule.former_since = rule.since if mistaken else rule.steady_since
        rule.since = rule.steady_since = rule.first_held = dated.onset
        rule.drifts, rule.drift_id, rule.noise_id, rule.failed_searches, rule.next_search = rule.drifts + 1, 0, 0, 0, 0
        rule.follows_sharp = is_news or recent.now < 2 * INFANCY
        if is_news:
            self._tell_drift(new_change("drift", dated, old, recent.now - 1), recent, mistaken)
        else:
            self.scanner.needed_until = recent.now + 2 * YOUTH
            self.update_changes()
        del rule.earlier[:-MAX_EARLIER]

    def _tell_drift(self, change: Change, recent: Recent, withdrawn: list[Change]) -> None:
        rule = self.rule
        self.summary.give_way(self._mover())
        earlier = (old for old in reversed(rule.earlier) if old.expr != change.before.expr)
        recalled = next((old for old in earlier if _is_same_concept(recent, old.expr, rule.expr)), None)
        if recalled:
            rule.earlier.remove(recalled)
        rule.first_held = (
            recalled.first_held if recalled else rule.first_held if rule.first_held < rule.since else change.onset
        )
        rule.since = rule.steady_since = change.onset
        if rule.first_held < rule.since:
            change = replace(change, kind="recurrence", recurs_from=rule.first_held)
        self._story().write([change], withdrawn)
        rule.drift_id = change.id or self.journal.changes_reported
        if not (change.id and self.scanner.told):  # a revision leaves alone what the scan has told since
            self.scanner = Scanner(start=change.detected, fit_start=change.onset)

    def _note_noise(self, finding: Finding, recent: Recent) -> None:
        rule, onset, until = self.rule, finding.dated.onset, finding.until
        start, told = max(rule.steady_since, recent.start), self.journal.with_id(rule.noise_id)
        if rule.suspected is None:  # the inquiry was into noise that has been told
            if until is not None:
                rule.noise_id, rule.steady_since = 0, max(until, rule.steady_since + 1)
                self._story().write([replace(told, until=rule.steady_since)] if told else [])
                self.scanner.advance(rule.steady_since, self._story())
            return
        is_news = finding.is_clear and onset - start >= INFANCY and self._is_news(recent, onset, until)
        rule.noise_id, rule.steady_since = 0, until or onset
        if not (is_news and finding.noise):
            return
        kinds, kept = self.predictor.factors.kinds(), self.kept_rows().between(start, until)
        if errors_have_structure(kept, rule.expr, (finding.dated,), kinds, self.translator):
            self.scanner.needed_until = recent.now + self.window.size
            return
        self.summary.give_way(self._mover())
        change = new_change("noise", finding.dated, rule.expr, recent.now - 1)
        self._story().write([replace(change, noise=finding.noise.kind, until=until)])
        rule.noise_id = 0 if until else self.journal.changes_reported
        self.scanner.advance(rule.steady_since, self._story())

    def _seen_of_numbers(self, name: str) -> Seen | None:
        return None if self.schema.attributes[self.schema.index[name]].is_nominal else self.seen_values(name)

    def _mover(self, error: Error | None = None) -> Mover:
        return Mover(self.frontier, self.lineage, self.window.rows - 1, error)

    def _latest_error(self) -> Error | None:
        slot = (self.window.rows - 1) % self.window.size
        positive = self.window.positive[slot]
        return None if (self.window.probabilities[slot] > 0.5) == positive else "omission" if positive else "commission"

    def _refresh_simple(self) -> None:
        window, kinds = self.window, self.predictor.factors.kinds()
        positive = window.slice_of(window.positive, self._since)
        conditions, strengths = strongest_literals(window.ring, self._since, positive, kinds)
        ranked = conditions[np.argsort(-strengths, kind="stable")]
        best = ranked[np.sort(np.unique(ranked["column"], return_index=True)[1])[:MAX_SIMPLE]]
        self._mover().set_simple(self.translator.atom(*condition[:3]) for condition in best.tolist())
        self.frontier.simple_rows = max(len(positive), 1)


def _with_window_rule(record: Record) -> Record:
    """The record as it would be if no summary stood in for the rule that has a say in the predictions."""
    rule = record.window_rule
    if rule is None:
        return record
    node = next((item.node for item in record.frontier if item.expr == rule.expr), None)
    return replace(record, concept=rule, concept_node=node)


def _is_same_concept(recent: Recent, first: Boolean, second: Boolean) -> bool:
    if first == second:
        return True
    if set(to_form(first).attributes).isdisjoint(to_form(second).attributes):
        return False
    one, other = (recent.matches(rule, recent.start) for rule in (first, second))
    matched = int(np.count_nonzero(one))
    return bool(np.count_nonzero(one != other) < SAME_CONCEPT * min(matched, len(one) - matched))
