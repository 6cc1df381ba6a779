"""Where no sharp rule holds: fitting the settled odds to the kept rows, and scanning their residuals for changes."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.findings import Episode, Findings, Slice
from stagger_sym._changes.rows import Rows
from stagger_sym._changes.scan import MAX_SLICES, new_slice, scan, scan_everyone
from stagger_sym._changes.verdict import MAX_NAMED, Shift, episodes_of, shifts_of
from stagger_sym._data.arrays import Floats, Ints
from stagger_sym._learners.default.memory import DEFAULT_ROWS, thinning_of
from stagger_sym._learners.default.story import Story
from stagger_sym._learners.default.summary import Era
from stagger_sym._results.record import KeptRows, Record
from stagger_sym._search.bins import Bins, Codes
from stagger_sym._search.translation import Translator
from stagger_sym._weights.settled import Settled

# A scan comes when the rows in view have grown by this share, within these bounds. A change takes longer to show.
SCAN_GROWTH, SHORTEST_WAIT, LONGEST_WAIT = 1 / 48, 128, 4096
# Under shocks a step must outlast an episode before it is told, so scans come at this share. Slices are slower still.
GROWTH_UNDER_SHOCKS, SLICE_GROWTH = 1 / 24, 1 / 10
# The odds are fitted again when the rows have grown by this share, counting at most twice those that are kept.
REFIT_GROWTH = 0.2
# More lasting changes than this in view are told as one that goes on, until this many of its usual gaps pass quietly.
MOST_TOLD, QUIET_GAPS = 12, 4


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
    told: list[int] = field(default_factory=list)  # the ids of the changes that a scan may still revise
    needed_until: int = 0  # something happened that no sharp rule explains, so it scans even while one holds
    checked: int = 0  # the row count when a sharp rule's errors were last checked for structure
    usual_gap: int = 0  # between the steps of a change that goes on, if one does

    def __post_init__(self) -> None:
        self.forget_scores()

    @classmethod
    def from_record(cls, record: Record) -> Scanner:
        """Every change that has been told is final."""
        start = max((change.until or change.onset for change in record.changes), default=0)
        replaced = [change.onset for change in record.changes if change.moved is None and change.kind != "noise"]
        settled = Settled.from_record(record.settled, record.schema) if record.settled else Settled()
        fit_start = max(replaced, default=0)
        fitted_on = min(record.rows - fit_start, len(record.kept) or int(record.settings.get("memory") or DEFAULT_ROWS))
        return cls(start, fit_start, record.rows, 0, record.rows, fitted_on, settled)

    def forget_scores(self) -> None:
        """The kept rows were thinned, or their values changed."""
        self._scores: tuple[Codes, Floats] | None = None

    def is_due(self, now: int) -> bool:
        growth = GROWTH_UNDER_SHOCKS if self.found.shocks else SCAN_GROWTH
        wait = min(max((now - self.start) * growth, SHORTEST_WAIT), LONGEST_WAIT)
        return now - max(self.scanned, self.start) >= wait

    def advance(self, start: int, story: Story) -> None:
        """Make final what was found up to this row, and scan only later ones."""
        self.start, self.found = max(start, self.start), self.found.after(start)
        self.told = [change.id for change in story.with_ids(self.told) if change.onset > start]

    def review(self, kept: KeptRows, kinds: Ints, translator: Translator, story: Story) -> None:
        now = self.scanned = int(kept.numbers[-1]) + 1
        self._pass_old_changes(int(kept.numbers[0]), now, story)
        has_grown = now - self.fitted >= REFIT_GROWTH * min(now - self.fit_start, 2 * len(kept))
        # A model that was saved without its rows keeps its odds until it has a fair share of them again.
        if not self.settled.is_fitted or (has_grown and 3 * len(kept) > self.fitted_on):
            self.refit(kept, kinds, translator)
        rows = self._rows(kept, translator)
        if not self.found.shocks or now - self.sliced >= min(SLICE_GROWTH * (now - self.start), 3 * LONGEST_WAIT):
            self.found, self.sliced = scan(rows, self.found), now
        else:
            self.found = scan_everyone(rows, self.found)
        self.settled.set_moves(self.found.present_factors(rows))
        self._tell(shifts_of(rows, self.found), episodes_of(rows, self.found), now, story)

    def refit(self, kept: KeptRows, kinds: Ints, translator: Translator) -> None:
        """The factors of the changes found are held fixed, so that the rows on both sides teach the same odds."""
        fitting = kept.between(self.fit_start)
        _, offsets = thinning_of(fitting)
        if self.settled.is_fitted and not self.found.is_empty:
            rows = self._rows(kept, translator)
            offsets[len(fitting) - len(rows.numbers) :] = rows.fit(self.found.groupings(rows)) - rows.log_odds
        self.fitted, self.fitted_on = int(kept.numbers[-1]) + 1, len(fitting)
        self.settled.refit(fitting.values, fitting.labels == 1, offsets, kinds, translator, self.fitted)
        self.forget_scores()

    def era(self, kept: KeptRows, start: int, translator: Translator) -> Era:
        """The kept rows from `start` on, with the chances that they would have now."""
        rows, codes, log_odds = self._scored(kept, start, translator)
        log_odds = log_odds + self.settled.level
        for where, weight in self.settled.moves:
            log_odds += weight * translator.schema.matches(where, rows.values)
        return Era(start, rows, self.settled.bins, codes, 1 / (1 + np.exp(-log_odds)))

    def _rows(self, kept: KeptRows, translator: Translator) -> Rows:
        rows, codes, log_odds = self._scored(kept, self.start, translator)
        return rows_of(rows, log_odds, self.settled.bins, codes, translator)

    def _scored(self, kept: KeptRows, start: int, translator: Translator) -> tuple[KeptRows, Codes, Floats]:
        """Bins and timeless log odds are worked out only for the rows that are new since the last scan."""
        settled, fitting = self.settled, kept.between(self.fit_start)
        values = fitting.values[len(self._scores[1]) if self._scores else 0 :]
        codes, log_odds = settled.timeless(values, translator)
        if self._scores:
            codes, log_odds = np.hstack([self._scores[0], codes]), np.append(self._scores[1], log_odds)
        self._scores, view = (codes, log_odds), kept.between(start)
        first = len(fitting) - len(view)
        return view, np.ascontiguousarray(codes[:, first:]), log_odds[first:]

    def _pass_old_changes(self, oldest: int, now: int, story: Story) -> None:
        """A change is made final before the memory drops the rows that show it."""
        if oldest > self.start:
            onsets = [change.onset for change in story.with_ids(self.told)]
            self.advance(max([oldest, *(onset for onset in onsets if onset < oldest + (now - oldest) // 8)]), story)

    def _tell(self, shifts: list[Shift], episodes: list[Episode], now: int, story: Story) -> None:
        if self.usual_gap and shifts:
            self.advance(max(shift.began.onset for shift in shifts), story)
            return
        if self.usual_gap and now - self.start > QUIET_GAPS * self.usual_gap:
            self.usual_gap = 0
            story.end_continual(self.start)
        self.told = story.tell(shifts, episodes, self.told)
        wide = [shift.began.onset for shift in shifts if shift.slices > MAX_NAMED and shift.pace == "abrupt"]
        if wide and not self.found.shocks:  # one great shock looks the same, and must not make the past final
            self.advance(wide[-1], story)
            self.fit_start, self.fitted = wide[-1], 0
            self.forget_scores()
        elif len(shifts) > MOST_TOLD or len(self.found.slices) == MAX_SLICES:
            story.fold(self.told)
            self.usual_gap, self.told = (now - shifts[0].began.onset) // len(shifts), []
            self.advance(shifts[-1].began.onset, story)


def errors_have_risen(kept: KeptRows, rule: Boolean, translator: Translator) -> bool:
    """In the latest third of the rows, and by any amount: a change in a small slice hardly moves their total."""
    matched = translator.schema.matches(rule, kept.values)
    errors, first = (matched != kept.labels) * kept.weights, len(kept) * 2 // 3
    return bool(errors[first:].sum() * kept.weights.sum() > errors.sum() * kept.weights[first:].sum())


def errors_have_structure(
    kept: KeptRows, rule: Boolean, rises: tuple[Dated, ...], kinds: Ints, translator: Translator
) -> bool:
    """Whether a rule's errors moved in some slice, beyond what more noise from these rises on would explain."""
    bins, matched = Bins.fitted(kept.values, kinds, Bins()), translator.schema.matches(rule, kept.values)
    rows = rows_of(kept, np.where(matched, 2.0, -2.0), bins, bins.encode(kept.values), translator)
    return new_slice(rows, Findings(Slice(steps=rises))) is not None


def rows_of(kept: KeptRows, log_odds: Floats, bins: Bins, codes: Codes, translator: Translator) -> Rows:
    thinning, offsets = thinning_of(kept)
    return Rows(
        numbers=kept.numbers,
        positive=kept.labels == 1,
        weights=kept.weights,
        log_odds=log_odds,
        offsets=offsets,
        thinning=thinning,
        bins=bins,
        codes=codes,
        matches=cache(lambda expr: translator.schema.matches(expr, kept.values)),
        express=lambda tests: translator.conjunction(bins.conditions(tests)),
    )
