"""Setting up the default learner from a record alone, as after every upgrade."""

from __future__ import annotations

from dataclasses import replace

from stagger_sym._data.thinning import DEFAULT_ROWS
from stagger_sym._learners.default.frontier import Frontier
from stagger_sym._learners.default.risk.scanner import Scanner
from stagger_sym._learners.default.risk.summary import Fitted, Summary
from stagger_sym._learners.default.sharp.recent import Recent
from stagger_sym._learners.default.sharp.rule import YOUTH, Rival, Rule
from stagger_sym._learners.default.state import DefaultState
from stagger_sym._logic.forms import to_form
from stagger_sym._results.record import Record
from stagger_sym._results.subjects import replaces_rule
from stagger_sym._search.lineage import Node
from stagger_sym._weights.settled import Settled


def rebuild(learner: DefaultState, record: Record) -> None:
    """The learner has the record's rows, schema, lineage and journal, and nothing else yet."""
    of_window = _with_window_rule(record)
    learner.frontier = Frontier.from_record(of_window)
    learner.sharp.rule = _rule(of_window, learner.frontier.rivals)
    learner.risk.scanner = _scanner(record)
    _restore_predictor(learner, of_window)
    if not learner.sharp.rule.is_sharp and record.settled is None and len(record.kept) > YOUTH:
        learner.risk.scanner.refit(record.kept, learner.predictor.factors.kinds(), learner.translator)
    if record.window_rule:
        _restore_summary(learner, record)


def _with_window_rule(record: Record) -> Record:
    """The record as it would be if no summary stood in for the rule that has a say in the predictions."""
    rule = record.window_rule
    if rule is None:
        return record
    node = next((item.node for item in record.frontier if item.expr == rule.expr), None)
    return replace(record, concept=rule, concept_node=node)


def _rule(record: Record, rivals: list[Node]) -> Rule:
    """An open change is not revised any more, except that noise may still end."""
    rule = Rule(
        expr=record.concept.expr,
        since=record.since,
        first_held=record.first_held,
        steady_since=record.steady_since,
        is_sharp=record.weights.concept_share > 0.5,
        rivals=[Rival(node.expr, max(node.born, record.since)) for node in rivals],
        earlier=list(record.earlier),
        drifts=record.journal.changes_dropped + sum(change.kind != "noise" for change in record.changes),
        next_search=record.rows + min(record.rows - record.since, YOUTH),
    )
    latest = record.journal.latest
    if latest and latest.kind == "noise" and latest.until is None and latest.onset == record.steady_since:
        rule.noise_id = latest.id
    if record.given is not None and set(to_form(record.given).attributes) <= record.schema.index.keys():
        rule.given = record.given
    return rule


def _scanner(record: Record) -> Scanner:
    """Every change that has been told is final."""
    fit_start = max((change.onset for change in record.changes if replaces_rule(change)), default=0)
    most_kept = len(record.kept) or int(record.settings.get("memory") or DEFAULT_ROWS)
    return Scanner(
        start=max((change.until or change.onset for change in record.changes), default=0),
        fit_start=fit_start,
        scanned=record.rows,
        fitted=record.rows,
        fitted_on=min(record.rows - fit_start, most_kept),
        settled=Settled.from_record(record.settled, record.schema) if record.settled else Settled(),
    )


def _restore_predictor(learner: DefaultState, record: Record) -> None:
    rule = learner.sharp.rule
    predictor = learner.predictor
    recent = Recent(learner.outcomes, learner.translator)
    rules = rule.predictors(recent, record.concept.counts, {rule.expr: record.weights.concept_share})
    predictor.install(learner.translator, rules, len(rule.earlier), learner.frontier.term_exprs)
    start = max(rule.since, learner.window.start)
    log_odds = learner.settled.log_odds(learner.window.values(start), learner.translator)
    predictor.restore(record, learner.outcomes, start, log_odds, rule.hazard(record.rows))
    alarm = learner.sharp.alarm(record.rows, rule.next_search, watchful=True, reset=True)
    predictor.set_alarm(alarm.level, alarm.due, 0, alarm.hazard, alarm.reset)


def _restore_summary(learner: DefaultState, record: Record) -> None:
    frontier = learner.frontier
    node = record.concept_node
    counted = record.concept.counted
    standing = Fitted(record.concept.expr, counted.start if counted else record.rows)
    learner.risk.summary = Summary(standing, searched=record.rows)
    frontier.summary = list(dict.fromkeys([node, *learner.lineage.terms(node)])) if node else []
    frontier.rivals = [rival for rival in frontier.rivals if rival not in frontier.summary]
