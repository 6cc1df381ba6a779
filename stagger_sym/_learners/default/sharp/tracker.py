"""Following a sharp rule. An inquiry's finding changes what is held of the rule, and leads to proposals."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.blocks import blocks_of
from stagger_sym._changes.steps import NEEDED
from stagger_sym._changes.structure import errors_have_structure, labels_come_in_runs
from stagger_sym._changes.verdict import Standing
from stagger_sym._learners.default.frontier import SearchSoFar
from stagger_sym._learners.default.proposals import (
    Derivation,
    DriftUndone,
    EstablishRule,
    NoiseBegan,
    NoiseEnded,
    PredictWith,
    Proposal,
    Recount,
    RuleReplaced,
    SetAlarm,
    TryRivals,
    Unexplained,
)
from stagger_sym._learners.default.sharp.inquiry import PACE, SUSPICION, Finding, Inquiry
from stagger_sym._learners.default.sharp.recent import Recent
from stagger_sym._learners.default.sharp.rule import INFANCY, MAX_EARLIER, YOUTH, Rule, Trust, raise_trust
from stagger_sym._learners.default.sharp.searcher import Searcher
from stagger_sym._learners.default.view import View
from stagger_sym._logic.forms import to_form
from stagger_sym._results.change import Change
from stagger_sym._results.record import EarlierConcept

# A rule that is not trusted is held to this many conditions, since errors that come in runs would buy a long one.
UNTRUSTED_LITERALS = 10
# Two rules are one concept if they disagree on fewer recent rows than this share of the rarer verdict.
SAME_CONCEPT = 0.05
# A change that was told from this many rows before a drift's earliest onset on was a first sight of that drift.
MISDATED_ROWS = 2 * INFANCY
# This early in a stream, a rule that gives way has had no time to prove sharp, so the next is not held against it.
FIRST_ROWS = 2 * INFANCY
# After a drift that was no news, the scan looks into it for this many rows.
UNTOLD_DRIFT_ROWS = 2 * YOUTH
# Noise that was told is looked at again when it has lasted longer by this share.
NOISE_PACE = 1 / 4
# A rise that is still faint after a while is mostly chance, so it is looked at this many times as seldom.
FAINT_WAIT = 3

# How much better the rule alone predicted than the rest of the model, in nats, between two rows of the window.
Lead = Callable[[int, int], float]


@dataclass
class SharpTracker:
    rule: Rule = field(default_factory=Rule)

    def take_up(self, view: View, given: Boolean) -> list[Proposal]:
        """Start from the user's rule."""
        self.rule.given = given
        self.rule.adopt(given)
        recent = Recent(view.outcomes, view.translator)
        return [EstablishRule(Derivation(given, *to_form(given))), self._predictors(recent, {given: 1.0})]

    def judge(self, view: View, lead: Lead) -> Standing:
        """Note whether the rule is sharp, for the regime to go by."""
        rule = self.rule
        standing = self._standing(Recent(view.outcomes, view.translator), lead)
        rule.is_sharp = standing.is_sharp
        if not standing.is_watched and view.now >= YOUTH and not rule.drift_id:
            rule.follows_sharp = False
        return standing

    def inquire(self, view: View, so_far: SearchSoFar, trust: Trust, lead: Lead) -> list[Proposal]:
        """Ask why the rule errs. `trust` is each rule's share of the prediction."""
        rule = self.rule
        trust = dict(trust)
        recent = Recent(view.outcomes, view.translator)
        longest = view.max_literals if view.regime.trusts_rule else min(view.max_literals, UNTRUSTED_LITERALS)
        searcher = Searcher(recent, view.kinds, so_far.frontier, so_far.lineage, longest, so_far.seen)
        finding = Inquiry(rule, recent, searcher, trust).hold(lambda: self._standing(recent, lead))
        proposals: list[Proposal] = []
        if finding.expr is not None:
            proposals.append(EstablishRule(searcher.derivation(finding.expr)))
        if finding.verdict == "refinement":
            raise_trust(trust, finding.expr, finding.dated.evidence)
            proposals.append(self._refine(view, recent, finding.expr))
        elif finding.verdict == "drift":
            proposals += self._drift(view, recent, finding, lead)
        elif finding.verdict != "undecided":
            proposals += self._noise(view, recent, finding, lead)
        if finding.verdict != "undecided":
            rule.suspected = None
        rule.prune_rivals(trust)
        rivals = [rival.expr for rival in rule.rivals if to_form(rival.expr).size]
        proposals.append(TryRivals(tuple(map(searcher.derivation, rivals))))
        proposals.append(self._predictors(recent, trust))
        proposals.append(self._next_alarm(recent, finding, lead))
        return proposals

    def search_afresh(self) -> None:
        """A new era may have another rule."""
        self.rule.next_search = 0
        self.rule.failed_searches = 0

    def forget_noise(self) -> None:
        self.rule.noise_id = 0

    def note_long_calm(self) -> None:
        """The rule has needed no scan for so long that it counts as a sharp one, whatever it followed."""
        self.rule.follows_sharp = True

    def alarm(self, now: int, due: int, *, watchful: bool, reset: bool) -> SetAlarm:
        """Unless it is `watchful`, only the due row brings an inquiry."""
        hazard = self.rule.hazard(now)
        level = -SUSPICION - math.log(hazard) if watchful else math.inf
        return SetAlarm(level, due, hazard, reset)

    def _next_alarm(self, recent: Recent, finding: Finding, lead: Lead) -> SetAlarm:
        rule = self.rule
        now = recent.now
        if rule.suspected is not None:
            waited = now - rule.suspected
            watchful = finding.is_faint and waited > INFANCY
            due = now + int(waited * PACE * (FAINT_WAIT if watchful else 1))
        else:
            watchful = self._standing(recent, lead).is_watched
            due = rule.next_search
            if rule.is_noise_open(recent.start):
                due = now + int((now - max(rule.steady_since, recent.start)) * NOISE_PACE)
        return self.alarm(now, due, watchful=watchful, reset=finding.verdict != "undecided")

    def _predictors(self, recent: Recent, trust: Trust) -> PredictWith:
        rule = self.rule
        counts = recent.counts(rule.expr, max(rule.steady_since, recent.start), rule.suspected)
        return PredictWith(rule.predictors(recent, counts, trust), len(rule.earlier))

    def _standing(self, recent: Recent, lead: Lead) -> Standing:
        """On the rows of the window where the rule's errors were last steady."""
        rule = self.rule
        start = rule.steady_since
        stop = recent.now if rule.suspected is None else max(rule.suspected, recent.start)
        if rule.is_noise_open(recent.start):
            start = rule.since
            stop = rule.steady_since
        start = min(max(start, recent.start), stop)
        return Standing(recent.counts(rule.expr, start, stop), lead(start, stop))

    def _is_news(self, view: View, recent: Recent, lead: Lead, dated: Dated, until: int | None = None) -> bool:
        """Whether it is a change that the rule failed on these rows. Within a few shocks any rule may look sharp."""
        if not view.regime.trusts_rule:
            return False
        failing = recent.counts(self.rule.expr, dated.onset, until)
        standing = self._standing(recent, lead)
        if not standing.is_news(failing, follows_sharp=self.rule.follows_sharp):
            return False
        rows = view.outcomes.kept().between(recent.start)
        if not standing.is_proven and blocks_of(rows, has_dates=view.has_dates).unit == "day":
            return False
        onsets = [dated.onset, self.rule.since, *(change.onset for change in view.changes)]
        is_beyond_runs = standing.is_nearly_exact and dated.evidence > NEEDED
        return is_beyond_runs or not labels_come_in_runs(rows, onsets)

    def _refine(self, view: View, recent: Recent, better: Boolean) -> Proposal:
        """The concept is the same, and now better described. The drift that began it is dated and named again."""
        rule = self.rule
        rule.adopt(better)
        drift = view.change(rule.drift_id)
        if drift is None or rule.since < recent.start or drift.onset != max(rule.since, view.era_start):
            return Recount()
        if _is_same_concept(recent, drift.before.expr, better):
            rule.first_held = rule.earlier.pop().first_held if rule.earlier else rule.former_since
            rule.since = rule.former_since
            rule.steady_since = recent.now - 1
            rule.drift_id = 0
            return DriftUndone(drift)
        dated = self._dated_again(recent, drift)
        recurs_from = self._begin_era(recent, drift.before.expr, dated.onset)
        return RuleReplaced(dated, drift.before.expr, drift.detected, recurs_from, revises=drift.id)

    def _dated_again(self, recent: Recent, drift: Change) -> Dated:
        """It stays as it was told if the window holds too few of the rows before it."""
        rule = self.rule
        start = max(rule.former_since, recent.start)
        if drift.onset - start >= min(INFANCY, drift.onset - rule.former_since):
            again, _ = recent.drift(drift.before.expr, rule.expr, start)
            if start < again.onset <= drift.detected:
                return again._replace(evidence=drift.evidence)
        return Dated(drift.evidence, drift.onset, *drift.onset_range)

    def _drift(self, view: View, recent: Recent, finding: Finding, lead: Lead) -> list[Proposal]:
        """A rule that was not sharp is replaced by chance all the time, so then it is for the scan to tell."""
        rule = self.rule
        old = rule.expr
        since = max(rule.since, recent.start)
        onset = min(max(finding.dated.onset, since + 1), recent.now - 1)
        dated = finding.dated._replace(onset=onset)
        rule.suspected = onset
        # A young rule that gives way to none was most likely never true.
        was_never_true = not to_form(finding.expr).size and onset - since <= YOUTH
        is_news = not was_never_true and self._is_news(view, recent, lead, dated)
        mistaken = tuple(self._first_sights(view, dated))
        if to_form(old).size:
            rule.earlier.append(EarlierConcept(old, recent.counts(old, since, onset), rule.first_held))
        rule.former_since = rule.since if mistaken else rule.steady_since
        rule.replace(finding.expr, onset)
        rule.follows_sharp = is_news or recent.now < FIRST_ROWS
        proposals: list[Proposal] = [Unexplained(recent.now + UNTOLD_DRIFT_ROWS), Recount()]
        if is_news:
            recurs_from = self._begin_era(recent, old, onset)
            rule.drift_id = view.next_id
            proposals = [RuleReplaced(dated, old, recent.now - 1, recurs_from, mistaken=mistaken)]
        del rule.earlier[:-MAX_EARLIER]
        return proposals

    def _first_sights(self, view: View, drift: Dated) -> Iterator[Change]:
        """What was told from about the onset on was this drift, seen before its rule was found."""
        for change in view.changes[-MAX_EARLIER:]:
            is_open = change.id == self.rule.noise_id or change.id in view.provisional
            if is_open and change.onset >= drift.earliest - MISDATED_ROWS:
                yield change

    def _begin_era(self, recent: Recent, before: Boolean, onset: int) -> int | None:
        """Returns the row at which the concept first held, if that was in an earlier era."""
        rule = self.rule
        earlier = (old for old in reversed(rule.earlier) if old.expr != before)
        recalled = next((old for old in earlier if _is_same_concept(recent, old.expr, rule.expr)), None)
        if recalled:
            rule.earlier.remove(recalled)
            rule.first_held = recalled.first_held
        elif rule.first_held >= rule.since:
            rule.first_held = onset
        rule.since = onset
        rule.steady_since = onset
        return rule.first_held if rule.first_held < onset else None

    def _noise(self, view: View, recent: Recent, finding: Finding, lead: Lead) -> list[Proposal]:
        rule = self.rule
        onset = finding.dated.onset
        until = finding.until
        if rule.suspected is None:  # the inquiry was into noise that has been told
            return [] if until is None else [self._end_noise(until)]
        start = max(rule.steady_since, recent.start)
        is_clear = finding.is_clear and onset - start >= INFANCY
        is_news = is_clear and self._is_news(view, recent, lead, finding.dated, until)
        rule.noise_id = 0
        rule.steady_since = until or onset
        if not (is_news and finding.noise):
            return []
        rows = view.outcomes.kept().between(start, until)
        if errors_have_structure(rows, rule.expr, (finding.dated,), view.kinds, view.translator):
            return [Unexplained(recent.now + recent.window.size)]
        if not until:
            rule.noise_id = view.next_id
        return [NoiseBegan(finding.dated, rule.expr, finding.noise.kind, until)]

    def _end_noise(self, until: int) -> NoiseEnded:
        rule = self.rule
        rule.steady_since = max(until, rule.steady_since + 1)
        ended = NoiseEnded(rule.noise_id, rule.steady_since)
        rule.noise_id = 0
        return ended


def _is_same_concept(recent: Recent, first: Boolean, second: Boolean) -> bool:
    if first == second:
        return True
    if set(to_form(first).attributes).isdisjoint(to_form(second).attributes):
        return False
    one = recent.matches(first, recent.start)
    other = recent.matches(second, recent.start)
    matched = int(np.count_nonzero(one))
    return bool(np.count_nonzero(one != other) < SAME_CONCEPT * min(matched, len(one) - matched))
