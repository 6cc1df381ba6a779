"""Fitting the settled odds to the kept rows, and scanning their residuals for changes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from stagger_sym._changes.findings import Findings
from stagger_sym._changes.rows import Rows, rows_of
from stagger_sym._changes.scan import LEAST_SHOCKS, MAX_SLICES, scan, scan_everyone
from stagger_sym._changes.verdict import MAX_NAMED, Shift, episodes_of, shifts_of
from stagger_sym._data.arrays import Floats, Ints
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.thinning import thinning_of
from stagger_sym._learners.default.proposals import ContinualBegan, ContinualEnded, MakeFinal, Proposal, ScanFound
from stagger_sym._learners.default.risk.summary import EraRows
from stagger_sym._learners.default.view import View
from stagger_sym._search.bins import Codes
from stagger_sym._search.translation import Translator
from stagger_sym._weights.settled import Settled

# A scan comes when the rows in view have grown by this share, within these bounds. A change takes longer to show.
SCAN_GROWTH = 1 / 48
SHORTEST_WAIT = 128
LONGEST_WAIT = 4096
# Under shocks a step must outlast an episode before it is told, so scans come at this share. Slices are slower still.
GROWTH_UNDER_SHOCKS = 1 / 24
SLICE_GROWTH = 1 / 10
LONGEST_SLICE_WAIT = 3 * LONGEST_WAIT
# The odds are fitted again when the rows have grown by this share, counting at most this many times those kept.
REFIT_GROWTH = 0.2
REFIT_REACH = 2
# A model that was saved without its rows keeps its odds until it has this share of those rows again.
REFIT_SHARE = 1 / 3
# A change in the oldest part of the kept rows, of this share, is made final before they are dropped.
FINAL_SHARE = 1 / 8
# More lasting changes than this in view are told as one that goes on, until this many of its usual gaps pass quietly.
MOST_TOLD = 12
QUIET_GAPS = 4


@dataclass
class Scanner:
    start: int = 0  # what was told of the rows before this one is final
    fit_start: int = 0  # the rows before this one follow other odds
    scanned: int = 0  # the row count at the last scan
    sliced: int = 0  # at the last one that looked at slices
    fitted: int = 0  # and at the last fit
    fitted_on: int = 0  # how many kept rows that had
    settled: Settled = field(default_factory=Settled)
    found: Findings = field(default_factory=Findings)
    usual_gap: int = 0  # between the steps of a change that goes on, if one does

    def __post_init__(self) -> None:
        self.forget_scores()

    def forget_scores(self) -> None:
        """The kept rows were thinned, or their values changed."""
        self._scores: tuple[Codes, Floats] | None = None

    def drop_odds(self) -> None:
        """A sharp rule has done without them for long."""
        self.settled = Settled()
        self.found = replace(self.found, shocks=0.0)

    def is_due(self, now: int) -> bool:
        growth = GROWTH_UNDER_SHOCKS if self.found.shocks else SCAN_GROWTH
        wait = min(max((now - self.start) * growth, SHORTEST_WAIT), LONGEST_WAIT)
        return now - max(self.scanned, self.start) >= wait

    def advance(self, start: int) -> MakeFinal:
        """Scan only the rows after this one."""
        self.start = max(start, self.start)
        self.found = self.found.after(start)
        return MakeFinal(start)

    def review(self, view: View) -> list[Proposal]:
        kept = view.outcomes.kept()
        now = view.now
        self.scanned = now
        proposals = self._pass_old_changes(view, oldest=int(kept.numbers[0]))
        if self._is_refit_due(now, len(kept)):
            self.refit(kept, view.kinds, view.translator)
        rows = self._rows(kept, view.translator)
        slice_wait = min(SLICE_GROWTH * (now - self.start), LONGEST_SLICE_WAIT)
        if not self.found.shocks or now - self.sliced >= slice_wait:
            self.found = scan(rows, self.found)
            self.sliced = now
        else:
            self.found = scan_everyone(rows, self.found)
        self.settled.set_moves(self.found.present_factors(rows))
        found = ScanFound(tuple(shifts_of(rows, self.found)), tuple(episodes_of(rows, self.found)))
        return proposals + self._telling(found, now)

    def refit(self, kept: KeptRows, kinds: Ints, translator: Translator) -> None:
        """The factors of the changes found are held fixed, so that the rows on both sides teach the same odds."""
        fitting = kept.between(self.fit_start)
        _, offsets = thinning_of(fitting)
        if self.settled.is_fitted and not self.found.is_empty:
            rows = self._rows(kept, translator)
            offsets[len(fitting) - len(rows.numbers) :] = rows.fit(self.found.groupings(rows)) - rows.log_odds
        self.fitted = int(kept.numbers[-1]) + 1
        self.fitted_on = len(fitting)
        self.settled.refit(fitting.values, fitting.labels == 1, offsets, kinds, translator, self.fitted)
        self.forget_scores()

    def recall_shocks(self, kept: KeptRows, translator: Translator, *, has_shocks: bool) -> None:
        """For a rebuilt model. The few rows after its last change would not show them."""
        shocks = LEAST_SHOCKS if has_shocks else 0.0
        if self.settled.is_fitted and len(kept.between(self.fit_start)) >= SHORTEST_WAIT:
            rows, codes, log_odds = self._scored(kept, self.fit_start, translator)
            found = scan_everyone(rows_of(rows, log_odds, self.settled.bins, codes, translator), self.found)
            shocks = max(shocks, found.shocks)
        self.found = replace(self.found, shocks=shocks)

    def era(self, kept: KeptRows, start: int, translator: Translator) -> EraRows:
        """The kept rows from `start` on, with the chances that they would have now."""
        rows, codes, log_odds = self._scored(kept, start, translator)
        log_odds = log_odds + self.settled.level
        for where, weight in self.settled.moves:
            log_odds += weight * translator.schema.matches(where, rows.values)
        return EraRows(start, rows, self.settled.bins, codes, 1 / (1 + np.exp(-log_odds)))

    def _is_refit_due(self, now: int, kept: int) -> bool:
        if not self.settled.is_fitted:
            return True
        has_grown = now - self.fitted >= REFIT_GROWTH * min(now - self.fit_start, REFIT_REACH * kept)
        return has_grown and kept > REFIT_SHARE * self.fitted_on

    def _rows(self, kept: KeptRows, translator: Translator) -> Rows:
        rows, codes, log_odds = self._scored(kept, self.start, translator)
        return rows_of(rows, log_odds, self.settled.bins, codes, translator)

    def _scored(self, kept: KeptRows, start: int, translator: Translator) -> tuple[KeptRows, Codes, Floats]:
        """Bins and timeless log odds are worked out only for the rows that are new since the last scan."""
        fitting = kept.between(self.fit_start)
        known = len(self._scores[1]) if self._scores else 0
        codes, log_odds = self.settled.timeless(fitting.values[known:], translator)
        if self._scores:
            codes = np.hstack([self._scores[0], codes])
            log_odds = np.append(self._scores[1], log_odds)
        self._scores = codes, log_odds
        wanted = kept.between(start)
        first = len(fitting) - len(wanted)
        return wanted, np.ascontiguousarray(codes[:, first:]), log_odds[first:]

    def _pass_old_changes(self, view: View, oldest: int) -> list[Proposal]:
        if oldest <= self.start:
            return []
        limit = oldest + int(FINAL_SHARE * (view.now - oldest))
        onsets = [change.onset for change in view.changes if change.id in view.provisional and change.onset < limit]
        return [self.advance(max([oldest, *onsets]))]

    def _telling(self, found: ScanFound, now: int) -> list[Proposal]:
        shifts = found.shifts
        if self.usual_gap and shifts:  # more steps of the change that goes on
            return [self.advance(max(shift.began.onset for shift in shifts))]
        proposals: list[Proposal] = []
        if self.usual_gap and now - self.start > QUIET_GAPS * self.usual_gap:
            self.usual_gap = 0
            proposals.append(ContinualEnded(self.start))
        proposals.append(found)
        wide = [shift.began.onset for shift in shifts if _is_wide(shift)]
        if wide and not self.found.shocks:  # one great shock looks the same, and must not make the past final
            proposals.append(self.advance(wide[-1]))
            self.fit_start = wide[-1]
            self.fitted = 0
            self.forget_scores()
        elif len(shifts) > MOST_TOLD or len(self.found.slices) == MAX_SLICES:
            self.usual_gap = (now - shifts[0].began.onset) // len(shifts)
            proposals += [ContinualBegan(), self.advance(shifts[-1].began.onset)]
        return proposals


def _is_wide(shift: Shift) -> bool:
    """Nearly everything changed at once, so the rows before it teach other odds."""
    return shift.slices > MAX_NAMED and shift.pace == "abrupt"
