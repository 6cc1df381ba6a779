"""Fitting the settled odds to the kept rows, and scanning their residuals for changes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.blocks import BLOCK_ROWS, LASTING_BLOCKS, WANTED_BLOCKS, Blocks, blocks_of, with_closed_times
from stagger_sym._changes.episodes import UsualRange, Watch, usual_range
from stagger_sym._changes.evidence import Shocks
from stagger_sym._changes.findings import Findings
from stagger_sym._changes.remainder import Remainder
from stagger_sym._changes.rows import Fit, Groups, Rows, chances_of, rows_of
from stagger_sym._changes.scan import scan
from stagger_sym._changes.shifts import MAX_NAMED, Shift, keyed, shifts_of
from stagger_sym._changes.structure import explains_all
from stagger_sym._data.arrays import Floats, Ints
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.thinning import thinning_of
from stagger_sym._learners.default.proposals import MakeFinal, Proposal, ScanFound, SetRateAlarm
from stagger_sym._learners.default.risk.summary import EraRows
from stagger_sym._learners.default.view import View
from stagger_sym._search.bins import Codes
from stagger_sym._search.translation import Translator
from stagger_sym._weights.settled import Settled

# A scan comes when the rows in view have grown by this share, but within these numbers of shocks and of rows.
SCAN_GROWTH = 1 / 48
FEWEST_SHOCKS = 2
MOST_SHOCKS = 5
SHORTEST_WAIT = 128
LONGEST_WAIT = 8192
# No odds are fitted on fewer rows than this. Until then everyone's plain rate is scanned, at these shorter waits.
FEWEST_TO_FIT = 128
FIRST_WAIT = 48
# The rate is looked at no more than this many times in a shock, and with at least this many rows between.
LOOKS_IN_A_SHOCK = 8
SHORTEST_LOOK = 8
# An episode's rows are set against those of this many blocks before.
RECENT_BLOCKS = 8
# A step is young for this many shocks. Its tests do not wait for a scan, and episodes since are judged again then.
YOUNG_SHOCKS = 32
# The alarm watches for a move of this many times the usual range, and of at least these log odds. Half of it rings.
SURGE = 1.5
LEAST_SURGE = 1.5
# The odds are fitted again when the rows have grown by this share, counting at most this many times those kept.
REFIT_GROWTH = 0.2
REFIT_REACH = 2
# The shocks are then read from this many stretches of time.
STRETCHES = 32
# A model that was saved without its rows keeps its odds until it has this share of those rows again.
REFIT_SHARE = 1 / 3
# A change in the oldest part of the kept rows, of this share, is made final before they are dropped.
FINAL_SHARE = 1 / 8
# With more steps than this, the oldest is made final.
MOST_STEPS = 16


@dataclass
class Scanner:
    start: int = 0  # what was told of the rows before this one is final
    fit_start: int = 0  # the rows before this one follow other odds
    scanned: int = 0  # the row count at the last scan
    judged: int = 0  # the whole blocks up to this row have been watched for episodes
    scanned_blocks: int = 0  # and those up to this one have been scanned
    looked: int = 0  # the row count at the last look for episodes
    look_wait: int = 0
    fitted: int = 0  # the row count at the last fit
    fitted_on: int = 0  # how many kept rows that had
    shock_rows: int = BLOCK_ROWS  # for how many rows a shock lasts of late, which sets the pace of scans and looks
    settled: Settled = field(default_factory=Settled)
    found: Findings = field(default_factory=Findings)
    usual: UsualRange = field(default_factory=UsualRange)
    shifts: tuple[Shift, ...] = ()  # as the steps were last told

    def __post_init__(self) -> None:
        self.forget_scores()

    def forget_scores(self) -> None:
        """The kept rows were thinned, or their values changed."""
        self._scores: tuple[Codes, Floats] | None = None

    def drop_odds(self) -> None:
        """A sharp rule has done without them for long."""
        self.settled = Settled()
        self.usual = UsualRange()

    def is_due(self, now: int, *, is_weighted: bool) -> bool:
        """A few weighted rows may be many days, so only their blocks set the pace."""
        if now <= FEWEST_TO_FIT and not is_weighted:
            return now == FEWEST_TO_FIT or now - self.scanned >= FIRST_WAIT
        growth = (now - self.start) * SCAN_GROWTH
        wait = min(max(growth, FEWEST_SHOCKS * self.shock_rows), MOST_SHOCKS * self.shock_rows)
        # A long block must not keep the odds from being fitted.
        wait = min(wait, REFIT_GROWTH * (now - self.start), LONGEST_WAIT)
        return now - max(self.scanned, self.start) >= max(wait, 1 if is_weighted else SHORTEST_WAIT)

    def advance(self, start: int) -> MakeFinal:
        """Scan only the rows after this one."""
        self.start = max(start, self.start)
        self.shifts = tuple(shift for shift in self.shifts if shift.began.onset > start)
        # A change that is final takes all its steps with it.
        keys = {shift.key for shift in self.shifts}
        told = [step for step in self.found.steps if step.key and step.key not in keys]
        self.start = max([self.start, *(step.onset for step in told)])
        self.found = self.found.after(self.start)
        self.shifts = tuple(shift for shift in self.shifts if shift.began.onset > self.start)
        return MakeFinal(self.start)

    def review(self, view: View, rule: Boolean) -> list[Proposal]:
        """Search for steps, and then watch for episodes. There are none if the window's `rule` explains all."""
        kept = view.outcomes.kept()
        self.scanned = view.now
        proposals = self._pass_old_changes(view, oldest=int(kept.numbers[0]))
        if self._is_refit_due(view.now, kept):
            self.refit(kept, view.kinds, view.translator, has_dates=view.has_dates)
        if explains_all(kept.between(self.start), rule, view.translator):
            return proposals + self._drop_findings()
        before = self.found
        self._scan(view, searches=True)
        return proposals + self._watch(view, before, self._restated_since(before, view.now))

    def look(self, view: View) -> list[Proposal]:
        """Between two scans. A new block may show that an open episode has lasted, or name a young step better."""
        proposals = self._watch(view, self.found, view.now)
        is_doubtful = self.found.open_episode or self._next_test < self.judged
        if is_doubtful and self.judged > self.scanned_blocks + self.shock_rows // 2:
            before = self.found
            self._scan(view, searches=False)
            proposals += self._watch(view, before, self._restated_since(before, view.now))
        return proposals

    def refit(self, kept: KeptRows, kinds: Ints, translator: Translator, *, has_dates: bool) -> None:
        """The factors of the changes found are held fixed, so that the rows on both sides teach the same odds.

        So are the shocks. Or the odds would learn them from any column that tells the time, and hide a change.
        """
        now = int(kept.numbers[-1]) + 1
        closed = with_closed_times(kept)
        if 2 * len(closed.between(self.fit_start)) > len(kept.between(self.fit_start)):
            kept = closed
        fitting = kept.between(self.fit_start)
        _, offsets = thinning_of(fitting)
        if self.settled.is_fitted and len(kept.between(self.start)):
            rows = self._rows(kept, translator, has_dates=has_dates)
            groupings = [*self.found.groupings(rows, sloped=False), *_episode_groupings(rows, self.found)]
            fit = rows.fit([*groupings, *_stretches(rows, self.usual.shocks.size)])
            offsets[len(fitting) - len(rows.numbers) :] = fit.log_odds - rows.log_odds
        self.fitted = now
        self.fitted_on = len(fitting)
        self.settled.refit(fitting, offsets, kinds, translator, self.fitted)
        self.forget_scores()

    def measure_shocks(self, kept: KeptRows, translator: Translator, *, has_dates: bool) -> None:
        """For a rebuilt model, whose first scan must not take them for changes."""
        if self.settled.is_fitted and len(kept.between(self.start)):
            rows = self._rows(kept, translator, has_dates=has_dates)
            self._note_shocks(rows, Remainder(rows, self.found, Shocks()).shocks)

    def era(self, kept: KeptRows, start: int, translator: Translator) -> EraRows:
        """The kept rows from `start` on, with the chances that they would have now."""
        rows, codes, log_odds = self._scored(kept, start, translator)
        log_odds = log_odds + self.settled.level
        for where, weight in self.settled.moves:
            log_odds += weight * translator.schema.matches(where, rows.values)
        return EraRows(start, rows, self.settled.bins, codes, chances_of(log_odds))

    def _drop_findings(self) -> list[Proposal]:
        was_told = bool(self.found.steps or self.found.episodes)
        self.found = Findings(keys=self.found.keys)
        self.shifts = ()
        self.settled.set_moves([])
        return [ScanFound((), (), np.zeros(0)), SetRateAlarm()] if was_told else [SetRateAlarm()]

    def _scan(self, view: View, *, searches: bool) -> None:
        closed = with_closed_times(view.outcomes.kept())
        if not len(closed.between(self.start)):
            return
        rows = self._rows(closed, view.translator, has_dates=view.has_dates)
        self.scanned_blocks = int(rows.numbers[rows.blocks.edges[-2]])
        found, shocks = scan(rows, self.found, self.usual.shocks, searches=searches and self.settled.is_fitted)
        if found.steps != self.found.steps:
            found = keyed(rows, found, self.found)
            self.shifts = shifts_of(rows, found, self.found, self.shifts)
        elif not searches:
            return
        self.found = found
        self.settled.set_moves(found.present_factors(rows))
        self._note_shocks(rows, shocks)

    def _note_shocks(self, rows: Rows, shocks: Shocks) -> None:
        self.usual = usual_range(self._present(rows), shocks, max([0, *self.found.onsets(true)]))
        latest = np.diff(rows.numbers[rows.blocks.edges[:-1]], append=rows.stop)[-WANTED_BLOCKS:]
        self.shock_rows = max(int(np.median(latest) * rows.blocks.lasting / LASTING_BLOCKS), 1)

    def _watch(self, view: View, before: Findings, since: int) -> list[Proposal]:
        """Tell what differs from the findings `before`, and set the alarm. The rows `since` are judged again."""
        kept = view.outcomes.kept().between(self.start)
        if not len(kept):
            return [SetRateAlarm()]
        doubted = [episode for episode in self.found.episodes if (episode.until or view.now) > since]
        followed = [episode.onset for episode in (*doubted, self.found.open_episode) if episode]
        rows = self._recent_rows(view, min([self.judged, since, *followed]))
        closed = len(rows.numbers) - len(kept) + len(with_closed_times(kept))
        watch = Watch(self._present(rows), self.usual, closed)
        explained = list(filter(watch.is_explained, doubted))
        standing = tuple(episode for episode in self.found.episodes if episode not in explained)
        self.found, is_restless = watch.updated(replace(self.found, episodes=standing), self.judged)
        if since < self.judged:
            self.found = watch.in_hindsight(self.found, since)
        edges = rows.blocks.edges[:-1]
        self.judged = int(rows.numbers[edges[edges <= closed][-1]])
        proposals: list[Proposal] = []
        if self.found.steps != before.steps or _as_told(self.found) != _as_told(before):
            _, _, log_odds = self._scored(view.outcomes.kept(), self.start, view.translator)
            proposals += [ScanFound(self.shifts, self.found.episodes, chances_of(log_odds)), *self._restart()]
        return [*proposals, self._alarm(view.now, watch.edge, is_restless=is_restless)]

    def _alarm(self, now: int, edge: float, *, is_restless: bool) -> SetRateAlarm:
        """After a calm the first look comes at once. While looks follow one another, the wait doubles."""
        shortest = max(self.shock_rows // LOOKS_IN_A_SHOCK, SHORTEST_LOOK)
        is_calm = now - self.looked > self.shock_rows
        self.look_wait = shortest if is_calm else max(min(2 * self.look_wait, self.shock_rows // 2), shortest)
        self.looked = now
        allowed = now + self.look_wait
        due = allowed if is_restless else max(self._next_test, now) + self.shock_rows
        return SetRateAlarm(max(SURGE * edge, LEAST_SURGE), allowed, due)

    def _restated_since(self, before: Findings, now: int) -> int:
        """The row from which a scan has restated the usual level: a step came or went, or everyone's is young."""
        young = now - YOUNG_SHOCKS * self.shock_rows
        old_keys = {step.key for step in before.steps}
        keys = {step.key for step in self.found.steps}
        latest = max([young, *self.found.onsets(true)])
        restated = [step for step in self.found.steps if step.key not in old_keys or step.onset == latest]
        restated += [step for step in before.steps if step.key not in keys and step.onset > young]
        return min((step.began.earliest for step in restated), default=now)

    @property
    def _next_test(self) -> int:
        """The row at which a young step is due for one, or the slices that have moved before are."""
        young = [step for step in self.found.steps if step.tested - step.onset < YOUNG_SHOCKS * self.shock_rows]
        wait = MOST_SHOCKS * self.shock_rows if self.found.slices else 2 * LONGEST_WAIT
        return min([self.scanned_blocks + wait, *(step.next_test for step in young)])

    def _recent_rows(self, view: View, row: int) -> Rows:
        """From some blocks before this row on."""
        kept = view.outcomes.kept()
        in_view = kept.between(self.start)
        blocks = self._blocks(in_view, has_dates=view.has_dates)
        own = int(blocks.edges.searchsorted(in_view.numbers.searchsorted(row), side="right")) - 1
        first = max(min(own, len(blocks) - 1) - blocks.lasting - RECENT_BLOCKS, 0)
        rows, codes, log_odds = self._scored(kept, int(in_view.numbers[blocks.edges[first]]), view.translator)
        return rows_of(rows, log_odds, blocks.since(first), self.settled.bins, codes, view.translator)

    def _present(self, rows: Rows) -> Fit:
        """The odds as they are now, for rows of any time."""
        log_odds = rows.log_odds + rows.offsets + self.settled.level
        for where, weight in self.settled.moves:
            log_odds += weight * rows.matches(where)
        return Fit(rows, log_odds, [], 0.0)

    def _restart(self) -> list[Proposal]:
        """After nearly everything changed at once, the earlier rows teach other odds."""
        wide = [shift.began.onset for shift in self.shifts if shift.slices > MAX_NAMED]
        if wide:
            self.fit_start = wide[-1]
            self.fitted = 0
            self.forget_scores()
            return [self.advance(wide[-1])]
        if len(self.found.steps) > MOST_STEPS:
            return [self.advance(min(step.onset for step in self.found.steps))]
        return []

    def _is_refit_due(self, now: int, kept: KeptRows) -> bool:
        if not self.settled.is_fitted:
            return now >= FEWEST_TO_FIT or kept.is_weighted
        has_grown = now - self.fitted >= REFIT_GROWTH * min(now - self.fit_start, REFIT_REACH * len(kept))
        return has_grown and len(kept) > REFIT_SHARE * self.fitted_on

    def _rows(self, kept: KeptRows, translator: Translator, *, has_dates: bool) -> Rows:
        rows, codes, log_odds = self._scored(kept, self.start, translator)
        blocks = self._blocks(rows, has_dates=has_dates)
        return rows_of(rows, log_odds, blocks, self.settled.bins, codes, translator)

    def _blocks(self, kept: KeptRows, *, has_dates: bool) -> Blocks:
        excess = self.usual.shocks.excess
        return blocks_of(kept, has_dates=has_dates, excess=excess, longest_swing=self.found.longest_swing)

    def _scored(self, kept: KeptRows, start: int, translator: Translator) -> tuple[KeptRows, Codes, Floats]:
        """Bins and timeless log odds are worked out only for the rows that are new since the last scan."""
        fitting = kept.between(self.fit_start)
        if self._scores is None:
            self._scores = self.settled.timeless(fitting.values, translator)
        codes, log_odds = self._scores
        if len(log_odds) < len(fitting):
            new_codes, new_log_odds = self.settled.timeless(fitting.values[len(log_odds) :], translator)
            codes, log_odds = self._scores = np.hstack([codes, new_codes]), np.append(log_odds, new_log_odds)
        wanted = kept.between(start)
        places = slice(len(fitting) - len(wanted), len(fitting))
        return wanted, np.ascontiguousarray(codes[:, places]), log_odds[places]

    def _pass_old_changes(self, view: View, oldest: int) -> list[Proposal]:
        if oldest <= self.start:
            return []
        limit = oldest + int(FINAL_SHARE * (view.now - oldest))
        onsets = [step.onset for step in self.found.steps if step.onset < limit]
        return [self.advance(max([oldest, *onsets]))]


def _episode_groupings(rows: Rows, found: Findings) -> list[Groups]:
    """A factor for each episode that has passed."""
    passed = [episode for episode in found.episodes if episode.until]
    inside = [rows.inside(episode.where, span) for episode, span in zip(passed, found.passed, strict=True)]
    if not inside:
        return []
    return [Groups(np.concatenate(inside), np.arange(len(inside)).repeat([*map(len, inside)]), sloped=False)]


def _stretches(rows: Rows, size: float) -> list[Groups]:
    """A factor for each, if there are shocks. Those of blocks would keep the odds from learning what a weekday does."""
    stretch = (rows.numbers - rows.start) * STRETCHES // (rows.stop - rows.start)
    return [Groups(rows.everyone, stretch, sloped=False, variance=size**2)] if size else []


def _as_told(found: Findings) -> list[object]:
    return [(episode.key, episode.where, episode.until) for episode in found.episodes]
