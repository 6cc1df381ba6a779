"""Entering changes in the log: dating them, recognising an earlier concept, and correcting the latest entry."""

from __future__ import annotations

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._learners.default.beliefs import Beliefs, Tenure
from stagger_sym._learners.default.recent import Noise, Recent
from stagger_sym._learners.learner import Learner
from stagger_sym._logic.forms import to_form
from stagger_sym._results.change import Change
from stagger_sym._results.concept import Concept
from stagger_sym._results.record import EarlierConcept

# Past this many earlier concepts, the one that held longest ago is dropped, and would be new if it came back.
MAX_ARCHIVED = 8
# Two rules are one concept if they disagree on fewer recent rows than this share of the rarer verdict.
SAME_CONCEPT = 0.05
# Noise dated at most this many rows before a drift was that drift, seen before its rule was found.
NOISE_BEFORE_DRIFT = 100
# A drift is dated again only while the window holds this many rows from before it.
ROWS_TO_REDATE = 100


class Chronicle:
    def __init__(self, learner: Learner, beliefs: Beliefs, recent: Recent) -> None:
        self._learner, self._beliefs, self._recent = learner, beliefs, recent
        self._journal, self._row = learner.journal, recent.now - 1

    def add_drift(self, old_rule: Boolean, dated: Dated) -> None:
        """The concept has just replaced `old_rule`."""
        beliefs, tenure, recent = self._beliefs, self._beliefs.tenure, self._recent
        former_since, latest = tenure.calm_since, self._journal.latest
        if tenure.noisy and latest and latest.onset >= dated.earliest - NOISE_BEFORE_DRIFT:
            self._journal.withdraw(latest, self._row)
            former_since = tenure.since
        before = Concept(old_rule, recent.counts(old_rule, max(tenure.since, recent.start), dated.onset))
        if before.found:
            beliefs.archive.append(EarlierConcept(old_rule, before.counts, tenure.first_held))
        beliefs.tenure = Tenure(dated.onset, dated.onset, former_since, dated.onset)
        self._journal.report(self._begin_tenure(before, dated, self._row), self._row)
        del beliefs.archive[:-MAX_ARCHIVED]

    def pass_over_drift(self, onset: int) -> None:
        """Learn from the rows since the onset alone, as after a drift, but enter none."""
        self._beliefs.tenure = Tenure(onset, onset, onset, onset)

    def revise_latest_drift(self) -> None:
        """As its new rule is refined, a drift is dated and named again; if that leads back to the old, withdrawn."""
        beliefs, tenure, recent = self._beliefs, self._beliefs.tenure, self._recent
        latest = self._journal.latest
        if not latest or latest.kind == "noise" or tenure.since < recent.start:
            return
        if latest.onset < tenure.since == tenure.former_since:  # the drift that began it was passed over
            return
        start = max(tenure.former_since, recent.start)
        if self.is_same_concept(latest.before.expr, beliefs.rule):
            self._withdraw(latest)
            return
        dated = Dated(latest.evidence, latest.onset, *latest.onset_range)
        if latest.onset - start >= min(ROWS_TO_REDATE, latest.onset - tenure.former_since):
            redated, _ = recent.drift(latest.before.expr, recent.matches(beliefs.rule, start), start)
            if start < redated.onset <= latest.detected:
                dated = redated._replace(evidence=latest.evidence)
        self._journal.revise(latest, self._begin_tenure(latest.before, dated, latest.detected), self._row)

    def add_noise(self, noise: Noise, before: Concept, evidence: float) -> None:
        change = self._learner.date_change(
            "noise",
            before,
            before.expr,
            onset=noise.dated.onset,
            onset_range=(noise.dated.earliest, noise.dated.latest),
            detected=self._recent.now - 1,
            evidence=evidence,
            noise=noise.kind,
        )
        self._journal.report(change, self._row)

    def is_same_concept(self, first: Boolean, second: Boolean) -> bool:
        if first == second:
            return True
        if not set(to_form(first).attributes) & set(to_form(second).attributes):
            return False
        one, other = (self._recent.matches(rule, self._recent.start) for rule in (first, second))
        matched = int(np.count_nonzero(one))
        return bool(np.count_nonzero(one != other) < SAME_CONCEPT * min(matched, len(one) - matched))

    def _withdraw(self, drift: Change) -> None:
        beliefs, since = self._beliefs, self._beliefs.tenure.former_since
        self._journal.withdraw(drift, self._row)
        first_held = beliefs.archive.pop().first_held if drift.before.found and beliefs.archive else since
        beliefs.tenure = Tenure(since, self._recent.now - 1, since, first_held)

    def _begin_tenure(self, before: Concept, dated: Dated, detected: int) -> Change:
        beliefs, tenure = self._beliefs, self._beliefs.tenure
        earlier = (old for old in reversed(beliefs.archive) if old.expr != before.expr)
        recalled = next((old for old in earlier if self.is_same_concept(old.expr, beliefs.rule)), None)
        if recalled:
            beliefs.archive.remove(recalled)
            tenure.first_held = recalled.first_held
        elif not tenure.recalled:
            tenure.first_held = dated.onset
        tenure.since = tenure.calm_since = dated.onset
        return self._learner.date_change(
            "recurrence" if tenure.recalled else "drift",
            before,
            beliefs.rule,
            onset=dated.onset,
            onset_range=(min(dated.earliest, dated.onset), max(dated.onset, min(dated.latest, detected))),
            detected=detected,
            evidence=dated.evidence,
            recurs_from=tenure.first_held if tenure.recalled else None,
        )
