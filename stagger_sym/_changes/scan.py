"""The test for change: whose factor moved, and when. First everyone, then slices that differ from the rest."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes import evidence, slices
from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.evidence import Series
from stagger_sym._changes.findings import Episode, Findings, FollowedSlice
from stagger_sym._changes.rows import Rows

# The nats that a step needs, which shuffled tables seldom reach. Under shared shocks there
# are far fewer chances of a fluke, so everyone's step needs less. An episode needs more, as it has two ends.
STEP, STEP_UNDER_SHOCKS, EPISODE = 7.0, 4.0, 9.0
# A slice's steps must also pay for naming it, less this: neighbouring cuts are near copies, so the cost is too high.
COST_SLACK = 4.5
# Under shocks they pay this much more instead. Flights whose days are shuffled seldom reach it.
COST_UNDER_SHOCKS = 5.0
# The search scores a slice at its best onset, which is about this many nats more than the sum over all onsets.
SEARCH_OPTIMISM = 2.0
# What was found stands until its evidence falls to this share of what it needed, or it would come and go.
STANDS = 0.6
# An episode is over, so it gains no evidence while the shocks of a wilder season are reckoned against it.
EPISODE_STANDS = 2.5
# An onset is moved only to one that is better by this many nats.
REDATE = 0.7
# A slice is named again when the rows since its onset have grown by this factor.
RENAME_GROWTH = 1.5
MAX_SLICES = 8
# A calm spell does not show that shocks are over, so each look keeps this share of their variance, down to the least.
SHOCKS_KEPT, LEAST_SHOCKS = 0.75, 2.0
# Each round dates the steps again and may add one. The next scan goes on from there.
SEGMENT_ROUNDS = 3
# A change is an episode if it is undone within this many rows, or within this share of the rows in view.
PASSING_ROWS, PASSING_SHARE = 1500, 1 / 32


def scan(rows: Rows, found: Findings) -> Findings:
    """Test and date again what was found before, and look for more. A slice that moved must not pass for everyone."""
    had_slices = bool(found.slices)
    if not had_slices:
        found = _with_everyone(rows, found)
    for one in found.slices:
        others, onset = found.without(one), one.steps[0].onset
        is_due = rows.stop - onset > RENAME_GROWTH * (one.named - onset) and onset >= rows.whole_from
        found = _with_slice(rows, others, one, rename=is_due)
    while len(found.slices) < MAX_SLICES and (new := new_slice(rows, found)):
        count, found = len(found.slices), _with_slice(rows, found, new, rename=True)
        if len(found.slices) == count:
            break
    return _with_episodes(rows, _with_everyone(rows, found) if had_slices or found.slices else found)


def scan_everyone(rows: Rows, found: Findings) -> Findings:
    """The same, with the slices left as they were."""
    return _with_episodes(rows, _with_everyone(rows, found))


def new_slice(rows: Rows, found: Findings) -> FollowedSlice | None:
    for one, score in slices.candidates(rows, found):
        may_pass = score > max(SEARCH_OPTIMISM - _slack(found), STEP - one.cost)
        is_new = all(other.where != one.where for other in found.slices)
        if may_pass and is_new and (steps := _steps_of(rows, found, one)):
            return replace(one, steps=steps)
    return None


def segment(series: Series, known: tuple[Dated, ...], shocks: float, needed: float, shortest: int) -> tuple[Dated, ...]:
    """The steps of a series, at least `shortest` apart: the known ones that still stand, dated again, and new ones."""
    start, stop = int(series.numbers[0]), int(series.numbers[-1]) + 1
    whole_from = series.numbers[series.thinning > 1].max(initial=-1)

    def best_step(first: int, last: int, old: Dated | None = None) -> Dated:
        if old and old.onset < whole_from and not shortest:
            return old  # it stood while its rows were whole, and there are no shocks to judge it by anew
        return _best_step(series.between(first, last), shocks, range(first + shortest, last - shortest), old)

    onsets: dict[int, Dated | None] = {step.onset: step for step in known}
    # One step at a time misses a rise and a fall that show only together, which is usual under shocks.
    for onset in evidence.partition(series, shocks, needed + 2, shortest) if shortest else ():
        onsets |= {onset: None} if all(abs(onset - step.onset) > shortest for step in known) else {}
    steps: list[Dated] = []
    for _ in range(SEGMENT_ROUNDS):
        steps = []
        for onset, following in pairwise([*sorted(onsets), stop]):
            step = best_step(steps[-1].onset if steps else start, following, onsets[onset])
            steps += [step] if step.evidence > needed * (STANDS if onsets[onset] else 1) else []
        new = max(best_step(*ends) for ends in pairwise([start, *(step.onset for step in steps), stop]))
        if new.evidence <= needed:
            break
        onsets = {step.onset: step for step in (*steps, new)}
    return tuple(steps)


def _best_step(series: Series, shocks: float, allowed: range, old: Dated | None) -> Dated:
    if len(series.numbers) < 2:
        return Dated(-math.inf, 0, 0, 0)
    gains, onsets = evidence.split_gains(series, shocks), series.numbers[1:]
    gains[(onsets < allowed.start) | (onsets > allowed.stop)] = 0
    dated = evidence.date(series.numbers, gains)
    if (
        old
        and series.numbers[0] < old.onset <= onsets[-1]
        and gains[onsets.searchsorted(old.onset)] > gains.max() - REDATE
    ):
        return Dated(dated.evidence, old.onset, min(dated.earliest, old.onset), max(dated.latest, old.onset))
    return dated


def _with_everyone(rows: Rows, found: Findings) -> Findings:
    """Where rows share shocks, episodes are the greatest of those, and stay in the series."""
    stretch, onsets = evidence.stretches_of(rows.numbers), found.everyone.onsets
    series = found.series_of(rows, true)
    shocks = evidence.shock_variance(series, stretch, onsets)
    if shocks and found.episodes:
        series = replace(found, episodes=()).series_of(rows, true)
        # Great episodes among faint shocks must not make every step look usual.
        shocks = min(evidence.shock_variance(series, stretch, onsets), 4 * shocks)
    shocks = max(shocks, SHOCKS_KEPT * found.shocks if found.shocks > LEAST_SHOCKS else 0.0)
    needed = STEP_UNDER_SHOCKS if shocks else STEP
    steps, passed = _passing(rows, true, segment(series, found.everyone.steps, shocks, needed, _shortest(rows, shocks)))
    return replace(found, everyone=FollowedSlice(true, steps), episodes=_added(found.episodes, passed), shocks=shocks)


def _with_slice(rows: Rows, others: Findings, one: FollowedSlice, *, rename: bool) -> Findings:
    """A new name is taken only if its rows pass the test too."""
    named = slices.named(rows, others, one) if rename else one
    steps = _steps_of(rows, others, named)
    if steps or named.where == one.where:
        one = named
    else:
        one, steps = replace(one, named=rows.stop), _steps_of(rows, others, one)
    steps, passed = _passing(rows, one.where, steps)
    kept = (replace(one, steps=steps),) if steps else ()
    return replace(others, slices=(*others.slices, *kept), episodes=_added(others.episodes, passed))


def _steps_of(rows: Rows, others: Findings, one: FollowedSlice) -> tuple[Dated, ...]:
    series = others.series_of(rows, one.where)
    if len(series.numbers) < 2:
        return ()
    # Thinning hides a slice's shocks, so they are also read from stretches of kept rows, most of which are recent.
    by_time, by_count = (evidence.stretches_of(places) for places in (series.numbers, np.arange(len(series.numbers))))
    shocks = max(evidence.shock_variance(series, stretch, one.onsets) for stretch in (by_time, by_count))
    series = evidence.clipped(series, shocks) if others.shocks else series
    steps = segment(series, one.steps, shocks, STEP, _shortest(rows, shocks + others.shocks))
    needed = (one.cost - _slack(others)) * (STANDS if one.steps else 1)
    is_paid = one.steps and one.steps[0].onset < rows.whole_from and not others.shocks
    return steps if is_paid or sum(step.evidence for step in steps) > needed else ()


def _with_episodes(rows: Rows, found: Findings) -> Findings:
    """Everyone's episodes, among the rows that are whole. One that turns out to be a usual shock is dropped."""
    series = rows.series(rows.fit(replace(found, episodes=()).groupings(rows)))
    windows = evidence.Windows(series.between(rows.whole_from, rows.stop), found.shocks)
    episodes = [
        one
        for one in found.episodes
        if one.where is not true or one.began.onset < rows.whole_from or windows.weigh(*one.span) > EPISODE_STANDS
    ]
    new = windows.strongest(_longest_episode(rows, rows.stop), [one.span for one in episodes])
    if new and new.evidence > EPISODE:
        episodes.append(Episode(true, Dated(new.evidence, new.start, new.start, new.start), new.stop))
    return replace(found, episodes=tuple(episodes))


def _slack(found: Findings) -> float:
    """Shocks are known only roughly, so under them a slice pays more."""
    return -COST_UNDER_SHOCKS if found.shocks else COST_SLACK


def _added(episodes: tuple[Episode, ...], passed: list[Episode]) -> tuple[Episode, ...]:
    """An episode that is found a second time, as two steps, is kept once."""
    new = (
        one for one in passed if all(one.until <= old.began.onset or old.until <= one.began.onset for old in episodes)
    )
    return *episodes, *new


def _shortest(rows: Rows, shocks: float) -> int:
    """Under shocks, what has not outlasted an episode is no step yet."""
    return int((rows.stop - rows.start) * PASSING_SHARE) if shocks else 0


def _longest_episode(rows: Rows, onset: int) -> int:
    """Early in a stream, it must also be short beside what came before."""
    return int(max(min(PASSING_ROWS, (onset - rows.start) / 4), PASSING_SHARE * (rows.stop - rows.start)))


def _passing(rows: Rows, where: Boolean, steps: tuple[Dated, ...]) -> tuple[tuple[Dated, ...], list[Episode]]:
    """Two steps close together, the second undoing the first, are one episode."""
    for at, (began, ended) in enumerate(pairwise(steps)):
        if ended.onset - began.onset < _longest_episode(rows, began.onset):
            ends = [rows.start, *(step.onset for step in steps), rows.stop]
            before, during, since = rows.levels(where, ends).residuals[at : at + 3]
            if abs(since - before) < abs(during - before) / 2:
                return steps[:at] + steps[at + 2 :], [Episode(where, began, ended.onset)]
    return steps, []
