"""Setting up the default learner from a record alone, as after every upgrade."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace

from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.findings import Episode, Findings, Step
from stagger_sym._changes.shifts import MAX_NAMED, Shift
from stagger_sym._changes.steps import GROSS
from stagger_sym._data.thinning import DEFAULT_ROWS
from stagger_sym._learners.default.frontier import Frontier
from stagger_sym._learners.default.risk.scanner import Scanner
from stagger_sym._learners.default.risk.summary import Fitted, Summary
from stagger_sym._learners.default.sharp.recent import Recent
from stagger_sym._learners.default.sharp.rule import YOUTH, Rival, Rule
from stagger_sym._learners.default.state import DefaultState
from stagger_sym._logic.forms import to_form
from stagger_sym._results.change import Change
from stagger_sym._results.record import Record
from stagger_sym._results.subjects import is_of_rate, replaces_rule
from stagger_sym._search.lineage import Node
from stagger_sym._weights.settled import Settled


def rebuild(learner: DefaultState, record: Record) -> None:
    """The learner has the record's rows, schema, lineage and journal, and nothing else yet."""
    of_window = _with_window_rule(record)
    learner.frontier = Frontier.from_record(of_window)
    learner.sharp.rule = _rule(of_window, learner.frontier.rivals)
    provisional = _provisional(record)
    learner.provisional = {change.id: change.id for change in provisional}
    learner.risk.scanner = _scanner(record, provisional)
    _restore_predictor(learner, of_window)
    scanner = learner.risk.scanner
    kept = learner.kept_rows()
    if not learner.sharp.rule.is_sharp and record.settled is None and len(kept) > YOUTH:
        scanner.refit(kept, learner.predictor.factors.kinds(), learner.translator, has_dates=learner.store.has_dates)
    scanner.measure_shocks(kept, learner.translator, has_dates=learner.store.has_dates)
    if record.window_rule:
        _restore_summary(learner, record)


def _with_window_rule(record: Record) -> Record:
    """The record as it would be if no summary stood in for the rule that has a say in the predictions."""
    rule = record.window_rule
    if rule is None:
        return record
    node = next((item.node for item in record.frontier if item.expr == rule.expr), None)
    since = rule.counted.start if rule.counted else record.since
    return replace(record, concept=rule, concept_node=node, since=since, first_held=since, steady_since=since)


def _rule(record: Record, rivals: list[Node]) -> Rule:
    age = record.rows - record.since
    is_sharp = record.weights.concept_share > 0.5
    rule = Rule(
        expr=record.concept.expr,
        since=record.since,
        first_held=record.first_held,
        steady_since=record.steady_since,
        is_sharp=is_sharp,
        follows_sharp=record.window_rule is None and (is_sharp or age < YOUTH),
        rivals=[Rival(node.expr, max(node.born, record.since)) for node in rivals],
        earlier=list(record.earlier),
        drifts=record.journal.changes_dropped + sum(change.kind != "noise" for change in record.changes),
        next_search=record.rows + min(age, YOUTH),
    )
    latest = record.journal.latest
    if latest and latest.kind == "noise" and latest.until is None and latest.onset == record.steady_since:
        rule.noise_id = latest.id
    # The drift that began the rule is named again as the rule is refined, and must not be told a second time.
    drift = next((change for change in reversed(record.changes) if change.kind != "noise"), None)
    if drift and replaces_rule(drift) and drift.onset == record.since and rule.follows_sharp:
        rule.drift_id = drift.id
        rule.former_since = max((other.onset for other in record.changes if other.onset < drift.onset), default=0)
    if record.given is not None and set(to_form(record.given).attributes) <= record.schema.index.keys():
        rule.given = record.given
    return rule


def _provisional(record: Record) -> list[Change]:
    """The changes that the scan takes up again: its latest, as far back as the kept rows show the time before them.

    Were they final, a slope that goes on would be told twice, and a rise that passes would never become an episode.
    Slices that were told together cannot be taken apart again, so they are final, and so is all before them.
    """
    if not len(record.kept) or record.settled is None:
        return []
    provisional: list[Change] = []
    start = int(record.kept.numbers[0])
    named = _slices_by_onset(record)
    for change in record.changes:
        is_one_slice = is_of_rate(change) and change.pace != "continual" and named[change.onset] <= 1
        if is_one_slice and change.onset_range[0] > start:
            provisional.append(change)
        else:
            start = max(start, *(_settled_by(one, record.rows) for one in (*provisional, change)))
            provisional = []
    return provisional


def _slices_by_onset(record: Record) -> Counter[int]:
    """How many the lasting changes of a rate name. Everyone counts as one."""
    named = Counter[int]()
    for change in record.changes:
        if is_of_rate(change) and change.kind != "noise":
            named[change.onset] += max(len(to_form(change.where).terms), 1)
    return named


def _fit_start(record: Record) -> int:
    """The rows before a replaced rule follow other odds, and so do those before a change of nearly everything."""
    onsets = [change.onset for change in record.changes if replaces_rule(change)]
    onsets += [onset for onset, slices in _slices_by_onset(record).items() if slices >= MAX_NAMED]
    return max(onsets, default=0)


def _findings(changes: list[Change], record: Record) -> Findings:
    """Each change's id is its key."""
    steps = []
    episodes = []
    for change in changes:
        began = Dated(change.evidence, change.onset, *change.onset_range)
        rise = change.effect or change.rise or 0.0
        if change.kind == "noise":
            through = change.until or change.detected
            episodes.append(Episode(change.where, began, math.copysign(GROSS, rise), change.id, through, change.until))
        else:
            age = change.detected - change.onset
            reach = range(min(began.earliest, change.onset - age), max(began.latest, change.detected) + 1)
            steps.append(Step(change.where, began, rise > 0, reach, tested=record.rows, key=change.id))
    return Findings(tuple(steps), tuple(episodes), record.journal.changes_reported)


def _scanner(record: Record, provisional: list[Change]) -> Scanner:
    final = record.changes[: len(record.changes) - len(provisional)]
    fit_start = _fit_start(record)
    most_kept = len(record.kept) or int(record.settings.get("memory") or DEFAULT_ROWS)
    found = _findings(provisional, record)
    paces = {change.id: change.pace for change in provisional}
    return Scanner(
        start=max((_settled_by(change, record.rows) for change in final), default=0),
        fit_start=fit_start,
        scanned=record.rows,
        judged=record.rows,
        fitted=record.rows,
        fitted_on=min(record.rows - fit_start, most_kept),
        settled=Settled.from_record(record.settled, record.schema) if record.settled else Settled(),
        found=found,
        shifts=tuple(Shift(step.key, step.where, step.began, paces[step.key]) for step in found.steps),
    )


def _settled_by(change: Change, now: int) -> int:
    """The row by which it had surely happened. A scan that began any earlier could find it again."""
    if change.pace == "continual":
        return change.until or now - 1
    if change.until and change.kind == "noise":
        return change.until
    return change.onset_range[1] if is_of_rate(change) else change.detected


def _restore_predictor(learner: DefaultState, record: Record) -> None:
    rule = learner.sharp.rule
    predictor = learner.predictor
    recent = Recent(learner.outcomes, learner.translator)
    rules = rule.predictors(recent, record.concept.counts, {rule.expr: record.weights.concept_share})
    predictor.install(learner.translator, rules, len(rule.earlier), learner.frontier.term_exprs)
    start = learner.window.start
    if rule.follows_sharp:
        start = max(rule.since, start)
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
