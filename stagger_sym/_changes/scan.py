"""The test for change: whose factor moved, and when. First everyone, then slices that differ from the rest."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise

import numpy as np
from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes import evidence
from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.evidence import Series
from stagger_sym._changes.rows import Groups, Rows
from stagger_sym._data.arrays import Floats, Ints
from stagger_sym._search.bins import Test, holding, passing
from stagger_sym._search.narrowing import Residuals, cost_of, narrowings

P = dict(th=7.0, ths=4.0, sl=3.0, keep=4.0, share=0.05, beam=5, ep=9.0)
P.update(kp=0.5, stay=0.7)
DEPTH = 3
MAX_SLICES = 8
PASSING_ROWS, PASSING_SHARE = 1500, 1 / 32
SCAN_STRETCHES = 24


@dataclass(frozen=True)
class Slice:
    """Some rows, and the times at which their factor moved."""

    where: Boolean = field(default_factory=lambda: true)
    steps: tuple[Dated, ...] = ()
    cost: float = 0.0  # of naming it, in nats
    named: int = 0  # the row at which its conditions were last chosen

    @property
    def onsets(self) -> list[int]:
        return [step.onset for step in self.steps]


@dataclass(frozen=True)
class Episode:
    where: Boolean
    began: Dated
    until: int

    @property
    def span(self) -> tuple[int, int]:
        return self.began.onset, self.until


@dataclass(frozen=True)
class Findings:
    everyone: Slice = field(default_factory=Slice)
    slices: tuple[Slice, ...] = ()
    episodes: tuple[Episode, ...] = ()
    shocks: float = 0.0  # the variance of those that all rows share

    @property
    def is_empty(self) -> bool:
        return not (self.everyone.steps or self.slices or self.episodes)

    @property
    def wheres(self) -> list[Boolean]:
        return [one.where for one in (*self.slices, *self.episodes)]

    def without(self, gone: Slice) -> Findings:
        return replace(self, slices=tuple(one for one in self.slices if one.where != gone.where))

    def after(self, row: int) -> Findings:
        """What began later than this row."""
        everyone, *slices = (
            replace(one, steps=tuple(step for step in one.steps if step.onset > row))
            for one in (self.everyone, *self.slices)
        )
        episodes = (one for one in self.episodes if one.began.onset > row)
        return Findings(everyone, tuple(one for one in slices if one.steps), tuple(episodes), self.shocks)

    def present_factors(self, rows: Rows) -> list[tuple[Boolean, float]]:
        """The log factor of everyone and of each slice, since its last step."""
        _, factors = rows.fit_factors(self.groupings(rows, sloped=False))
        return [
            (one.where, float(own[-1, 0])) for one, own in zip((self.everyone, *self.slices), factors, strict=False)
        ]

    def groupings(self, rows: Rows, *, sloped: bool = True) -> list[Groups]:
        """A factor for each period of everyone and of each slice, and for each episode."""
        found = [
            rows.periods(_inside(rows, one.where), one.onsets, sloped=sloped) for one in (self.everyone, *self.slices)
        ]
        spans = [(np.arange(*np.searchsorted(rows.numbers, one.span)), one.where) for one in self.episodes]
        inside = [span if where is true else span[rows.matches(where)[span]] for span, where in spans]
        if inside:
            found.append(
                Groups(np.concatenate(inside), np.arange(len(inside)).repeat([*map(len, inside)]), sloped=False)
            )
        return found


def scan(rows: Rows, found: Findings) -> Findings:
    """Test and date again what was found before, and look for more."""
    had_slices = bool(found.slices)
    if not had_slices:
        found = _with_everyone(rows, found)
    for one in found.slices:
        found = _with_slice(rows, found.without(one), _renamed(rows, found, one))
    while len(found.slices) < MAX_SLICES and (new := new_slice(rows, found)):
        longer = _with_slice(rows, found, new)
        if len(longer.slices) == len(found.slices):
            break
        found = longer
    return _with_episodes(rows, _with_everyone(rows, found) if had_slices or found.slices else found)


def series_of(rows: Rows, others: Findings, where: Boolean, inside: Ints | None = None) -> Series:
    """The residuals of everyone or of a slice, as if its own factor had never moved."""
    if where is true:
        return rows.series(rows.fit(replace(others, everyone=Slice()).groupings(rows)))
    inside = _inside(rows, where) if inside is None else inside
    whole, totals = _against_the_rest(rows, [*others.groupings(rows), rows.periods(inside, [])])
    stretch, variances = rows.stretches.group[inside], whole.variances[inside]
    room = (1 - np.bincount(stretch, variances, len(totals)) / totals).clip(1e-6)
    return Series(whole.numbers[inside], whole.residuals[inside], variances * room[stretch], whole.thinning[inside])


def _against_the_rest(rows: Rows, groupings: list[Groups]) -> tuple[Series, Floats]:
    """Residuals that sum to zero in each stretch, and each stretch's sum of variances."""
    series, stretch = rows.series(rows.fit([*groupings, rows.stretches])), rows.stretches.group
    totals = np.bincount(stretch, series.variances) + 1e-9
    left = (np.bincount(stretch, series.residuals) / totals)[stretch] * series.variances
    return series._replace(residuals=series.residuals - left), totals


def _inside(rows: Rows, where: Boolean) -> Ints:
    return rows.everyone if where is true else np.flatnonzero(rows.matches(where))


def _with_everyone(rows: Rows, found: Findings) -> Findings:
    """Where rows share shocks, episodes are the greatest of those, and stay in the series."""
    stretch, onsets = evidence.stretches_of(rows.numbers), found.everyone.onsets
    series = series_of(rows, found, true)
    shocks = evidence.shock_variance(series, stretch, onsets)
    if shocks and found.episodes:
        series = series_of(rows, replace(found, episodes=()), true)
        shocks = evidence.shock_variance(series, stretch, onsets)
    steps, passed = _passing(rows, true, segment(series, found.everyone, shocks, has_shocks=shocks > 0))
    return replace(found, everyone=Slice(true, steps), episodes=(*found.episodes, *passed), shocks=shocks)


def _with_slice(rows: Rows, others: Findings, one: Slice) -> Findings:
    steps = _steps_of(rows, others, one)
    steps, passed = _passing(rows, one.where, steps)
    kept = (replace(one, steps=steps),) if steps else ()
    return replace(others, slices=(*others.slices, *kept), episodes=(*others.episodes, *passed))


def _steps_of(rows: Rows, others: Findings, one: Slice) -> tuple[Dated, ...]:
    series = series_of(rows, others, one.where)
    if len(series.numbers) < 2:
        return ()
    # Thinning hides a slice's shocks, so they are also read from stretches of kept rows, most of which are recent.
    by_time, by_count = (evidence.stretches_of(places) for places in (series.numbers, np.arange(len(series.numbers))))
    shocks = max(evidence.shock_variance(series, stretch, one.onsets) for stretch in (by_time, by_count))
    has_shocks = shocks + others.shocks > 0
    return segment(evidence.clipped(series, shocks) if others.shocks else series, one, shocks, has_shocks=has_shocks)


def _with_episodes(rows: Rows, found: Findings) -> Findings:
    """Everyone's episodes, among the rows that are whole. One that turns out to be a usual shock is dropped."""
    series = rows.series(rows.fit(replace(found, episodes=()).groupings(rows)))
    start = int(rows.numbers[np.count_nonzero(rows.thinning > 1)])
    windows = evidence.Windows(series.between(start, rows.stop), found.shocks)
    episodes = [
        one
        for one in found.episodes
        if one.where is not true or one.began.onset < start or windows.weigh(*one.span) > P["ep"] - P["keep"]
    ]
    new = windows.strongest(_longest_episode(rows, rows.stop), [one.span for one in episodes])
    if (
        new
        and windows.weigh(*new[1:]) > P["ep"]
        and not any(one.began.onset < new.stop and new.start < one.until for one in episodes)
    ):
        episodes.append(Episode(true, Dated(new.evidence, new.start, new.start, new.start), new.stop))
    return replace(found, episodes=tuple(episodes))


def _longest_episode(rows: Rows, onset: int) -> int:
    return int(max(min(PASSING_ROWS, (onset - rows.start) / 4), PASSING_SHARE * (rows.stop - rows.start)))


def _passing(rows: Rows, where: Boolean, steps: tuple[Dated, ...]) -> tuple[tuple[Dated, ...], list[Episode]]:
    """Two steps close together, the second undoing the first, are one episode."""
    for at in range(len(steps) - 1):
        began, until = steps[at], steps[at + 1].onset
        if until - began.onset < _longest_episode(rows, began.onset):
            ends = [rows.start, *(step.onset for step in steps), rows.stop]
            before, during, since = rows.levels(where, ends).residuals[at : at + 3]
            if abs(since - before) < abs(during - before) / 2:
                return steps[:at] + steps[at + 2 :], [Episode(where, began, until)]
    return steps, []


def segment(series: Series, known: Slice, shocks: float, *, has_shocks: bool) -> tuple[Dated, ...]:
    """The steps of one slice's factor: the known ones that still stand, dated again, and any new ones."""
    start, stop = int(series.numbers[0]), int(series.numbers[-1]) + 1
    shortest, needed = (int((stop - start) * PASSING_SHARE), P["ths"]) if has_shocks else (0, P["th"])
    needed = P["th"] if known.cost else needed
    whole_from = series.numbers[series.thinning > 1].max(initial=-1)

    def best_step(first: int, last: int, old: Dated | None = None) -> Dated:
        if old and old.onset < whole_from and not has_shocks:
            return old  # it stood while its rows were whole, and nothing about them has been learned since
        part = series.between(first, last)
        if len(part.numbers) < 2:
            return Dated(-math.inf, first, first, first)
        gains, onsets = evidence.split_gains(part, shocks), part.numbers[1:]
        gains[(onsets < first + shortest) | (onsets > last - shortest)] = 0
        dated = evidence.date(part.numbers, gains)
        stays = (
            old
            and first < old.onset < last
            and gains[min(onsets.searchsorted(old.onset), len(gains) - 1)] > gains.max() - P["stay"]
        )
        if not (old and stays):
            return dated
        return Dated(dated.evidence, old.onset, min(dated.earliest, old.onset), max(dated.latest, old.onset))

    steps: list[tuple[int, Dated | None]] = [(step.onset, step) for step in known.steps]
    proposed = evidence.partition(series, shocks, needed + 2, shortest) if has_shocks else []
    steps += [(onset, None) for onset in proposed if all(abs(onset - other) > shortest for other in known.onsets)]
    for _ in range(3):
        steps.sort(key=lambda step: step[0])
        dated: list[Dated] = []
        for at, (_, old) in enumerate(steps):
            step = best_step(
                dated[-1].onset if dated else start, steps[at + 1][0] if at + 1 < len(steps) else stop, old
            )
            dated += [step] if step.evidence > (needed * P["kp"] if old else needed) else []
        new = max(best_step(*ends) for ends in pairwise([start, *(step.onset for step in dated), stop]))
        if new.evidence <= needed:
            break
        steps = [(step.onset, step) for step in (*dated, new)]
    cost = known.cost * (not known.steps or known.steps[0].onset > whole_from)
    is_paid = sum(step.evidence for step in dated) > cost + P["sl"] - (P["keep"] if known.steps else 0)
    return tuple(dated) if is_paid or not known.cost else ()


def _scan_stretches(rows: Rows) -> Ints:
    """Even ones, with the latest halved again and again, since a new change is there."""
    count = len(rows.numbers)
    width = max(count // SCAN_STRETCHES, evidence.STRETCH_ROWS)
    ages = [
        *range(width, count - width // 2, width),
        *(age for age in (width // 8, width // 4, width // 2, width * 3 // 2) if evidence.STRETCH_ROWS <= age < count),
    ]
    return np.searchsorted(count - np.unique(ages)[::-1], rows.everyone, side="right")


def _beam(rows: Rows, residuals: Residuals, among: Ints) -> dict[tuple[Test, ...], float]:
    """Conjunctions by their gain less their cost, the best first."""
    scores: dict[tuple[Test, ...], float] = {}
    beam: list[tuple[tuple[Test, ...], Ints]] = [((), among)]
    for _ in range(DEPTH):
        level = {}
        for tests, inside in beam:
            for gain, test in narrowings(rows.bins, rows.codes, residuals, inside, P["beam"]):
                longer = tuple(sorted((*tests, test)))
                level[longer] = gain - cost_of(rows.bins, longer), test, inside
        best = sorted(level, key=lambda tests: -level[tests][0])[: P["beam"]]
        scores |= {tests: level[tests][0] for tests in best}
        beam = [(tests, passing(rows.codes, *level[tests][1:])) for tests in best]
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def new_slice(rows: Rows, found: Findings) -> Slice | None:
    series, _ = _against_the_rest(rows, found.groupings(rows))
    stretch = _scan_stretches(rows)
    residuals = Residuals(series.residuals, series.variances, stretch, np.bincount(stretch, series.variances) + 1e-9)
    if len(residuals.totals) < 2:
        return None
    for tests, score in list(_beam(rows, residuals, rows.everyone).items())[:2]:
        if score < P["sl"]:
            break
        where, cost = rows.express(tests), cost_of(rows.bins, tests)
        if any(one.where == where for one in found.slices):
            continue
        steps = _steps_of(rows, found, Slice(where, (), cost))
        if steps:
            return _named(rows, found, Slice(where, steps, cost))
    return None


def _renamed(rows: Rows, found: Findings, one: Slice) -> Slice:
    onset = one.steps[0].onset
    is_due = rows.stop - onset > 1.5 * (one.named - onset) and rows.thinning[np.searchsorted(rows.numbers, onset)] == 1
    return _named(rows, found.without(one), one) if is_due else one


def _named(rows: Rows, others: Findings, one: Slice) -> Slice:
    """The conditions that best tell which rows moved at these onsets."""
    onsets = one.onsets
    rest = replace(others, everyone=Slice()).groupings(rows)[1:]
    rest.insert(0, rows.periods(rows.everyone, sorted({*others.everyone.onsets, *onsets})))
    fitted = rows.fit(rest)
    series, held = rows.series(fitted), rows.matches(one.where)
    side = rows.periods(rows.everyone, onsets).group % 2
    choices: dict[Boolean, float] = {}
    for variances in series.variances, np.full(len(side), series.variances.mean()):
        residuals = Residuals(series.residuals, variances, side, np.bincount(side, variances, 2) + 1e-9)
        for tests in list(_beam(rows, residuals, rows.everyone))[:2]:
            for variant in _variants(rows, residuals, tests):
                inside = holding(rows.codes, variant)
                shared = np.count_nonzero(inside & held)
                if 2 * shared > min(np.count_nonzero(inside), np.count_nonzero(held)):
                    choices[rows.express(variant)] = cost_of(rows.bins, variant)
    choices[one.where] = one.cost
    taken = {other.where for other in others.slices}

    def gain(where: Boolean) -> float:
        inside = _inside(rows, where)
        steady, moved = (rows.log_likelihood(rows.fit([*rest, rows.periods(inside, at)])) for at in ([], onsets))
        return moved - steady

    gains = {where: gain(where) for where in choices if where not in taken}
    dearer = max(1.0, P["share"] * max(gains.values()) / 7)
    best = max(gains, key=lambda where: gains[where] - dearer * choices[where] + (where == one.where))
    return replace(one, where=best, cost=choices[best], named=rows.stop)


def _variants(rows: Rows, residuals: Residuals, tests: tuple[Test, ...]) -> Iterator[tuple[Test, ...]]:
    """The conjunction and those with a test less, each test chosen again given the others."""
    for size in range(len(tests), max(len(tests) - 2, 0), -1):
        for kept in combinations(tests, size):
            for _ in range(size):
                found = narrowings(rows.bins, rows.codes, residuals, np.flatnonzero(holding(rows.codes, kept[1:])), 1)
                kept = (*kept[1:], found[0].test if found else kept[0])
            yield kept
