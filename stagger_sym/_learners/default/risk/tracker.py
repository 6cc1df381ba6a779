"""Following a risk: the scan, the summary, and the check of whether a sharp rule's errors hide a risk."""

from __future__ import annotations

from dataclasses import dataclass, field

from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.structure import errors_have_risen, errors_have_structure
from stagger_sym._learners.default.frontier import SearchSoFar
from stagger_sym._learners.default.proposals import (
    NoiseHasStructure,
    Proposal,
    Recount,
    Unexplained,
    WeighConjunctions,
)
from stagger_sym._learners.default.risk.scanner import Scanner
from stagger_sym._learners.default.risk.summary import Summary
from stagger_sym._learners.default.view import View
from stagger_sym._results.change import Change

# A sharp rule's errors are checked for structure on at most this many rows, whenever this share of those are new.
CHECKED_ROWS = 12_000
CHECK_GROWTH = 1 / 3
# While noise goes on, they are checked whenever this share of the window is new.
NOISY_CHECK_GROWTH = 1 / 2


@dataclass
class RiskTracker:
    scanner: Scanner = field(default_factory=Scanner)
    summary: Summary = field(default_factory=Summary)
    checked: int = 0  # the row count when a sharp rule's errors were last checked for structure

    @property
    def has_shocks(self) -> bool:
        return self.scanner.usual.shocks.are_plain

    def start_afresh(self, onset: int, detected: int) -> None:
        """A sharp rule was replaced, so the odds and all that was found are of no more use."""
        self.scanner = Scanner(start=detected, fit_start=onset)
        self.checked = 0

    def sum_up(self, view: View, so_far: SearchSoFar, window_rule: Boolean, given: Boolean | None) -> list[Proposal]:
        """Review the summary, if there is one or the regime calls for one."""
        scanner = self.scanner
        summary = self.summary
        start = max(view.era_start, scanner.fit_start)
        is_wanted = view.regime.name == "risk" or summary.standing is not None
        if not is_wanted or not summary.is_due(view.now, start):
            return []
        proposals: list[Proposal] = []
        if given is not None and not summary.searched and not scanner.fit_start:
            proposals += summary.start_from(given)
        era = scanner.era(view.outcomes.kept(), start, view.translator)
        proposals += summary.review(era, window_rule, view.max_literals, view.translator, so_far)
        proposals.append(Recount())
        return proposals

    def conjunctions(self, now: int) -> list[Proposal]:
        """For the DAG, if the odds have just been fitted, or there are none."""
        settled = self.scanner.settled
        if self.scanner.fitted == now or not settled.is_fitted:
            return [WeighConjunctions(tuple(settled.terms()))]
        return []

    def check_errors(self, view: View, rule: Boolean, steady_since: int) -> list[Proposal]:
        """Look for a slice among a sharp rule's errors. Noise that goes on may yet prove to be one."""
        scanner = self.scanner
        now = view.now
        window_rows = view.outcomes.window.size
        start = max(steady_since, scanner.start)
        noise = _open_noise(view)
        rises: tuple[Dated, ...] = ()
        if noise and noise.period_before:
            start = max(noise.period_before.start, scanner.fit_start)
            rises = (Dated(noise.evidence, noise.onset, *noise.onset_range),)
        start = max(start, now - CHECKED_ROWS)
        wait = NOISY_CHECK_GROWTH * window_rows if rises else CHECK_GROWTH * (now - start)
        if now - start < window_rows or now - max(self.checked, scanner.scanned) < int(wait):
            return []
        self.checked = now
        rows = view.outcomes.kept().between(start)
        if not (rises or errors_have_risen(rows, rule, view.translator)):
            return []
        if not errors_have_structure(rows, rule, rises, view.kinds, view.translator):
            return []
        proposals: list[Proposal] = [Unexplained(now + window_rows)]
        if noise and rises:
            scanner.start = start
            proposals.append(NoiseHasStructure(noise))
        return proposals


def _open_noise(view: View) -> Change | None:
    """The last change, if it is noise that goes on, and the check reaches a window of rows before it."""
    if not view.changes:
        return None
    last = view.changes[-1]
    is_in_reach = view.now - last.onset < CHECKED_ROWS - view.outcomes.window.size
    return last if last.kind == "noise" and last.until is None and is_in_reach else None
