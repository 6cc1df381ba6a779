"""The test for a lasting change: finding a step, and testing it again as it ages."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from sympy import true

from stagger_sym._changes import slices
from stagger_sym._changes.evidence import Shocks
from stagger_sym._changes.findings import Findings, Step
from stagger_sym._changes.naming import EVERYONE, named
from stagger_sym._changes.remainder import Remainder
from stagger_sym._changes.rows import Levels, Rows
from stagger_sym._changes.slices import Named
from stagger_sym._changes.steps import LEAST_EFFECT, LIKELY, NEEDED, PRICE, Candidate, dated, step_of, weighed

# An episode dates its onset to within about this many blocks.
EPISODE_DOUBT = 3
# A slice that has moved is likely to move back, by about this many nats.
RETURN_CREDIT = 2.0
# A step that was undone stands while it is this many times the error of sampling.
PLAIN = 5.0
# One scan adds at most this many steps, and tests again this many, the last found. The next goes on from there.
MOST_NEW = 4
MOST_TESTS = 2


class _Passing(NamedTuple):
    net_evidence: float
    candidate: Candidate
    cost: float


def scan(rows: Rows, found: Findings, shocks: Shocks, *, searches: bool) -> tuple[Findings, Shocks]:
    """Test again what is due, and look for more. Unless it `searches`, only everyone and the known slices can move.

    `shocks` are those that the last scan gave.
    """
    known = found.steps
    due = [step for step in known if rows.stop > step.next_test]
    for old in due[-MOST_TESTS:]:
        found = _after_testing(rows, found, old, shocks)
    left = Remainder(rows, found, shocks)
    for _ in range(MOST_NEW):
        step = _new_step(left, searches=searches)
        if step is None:
            break
        found = found.adding(step)
        left = Remainder(rows, found, shocks)
    return found, left.shocks if searches or found.steps != known else shocks


def has_new_slice(rows: Rows, found: Findings) -> bool:
    """Among rows that share no shocks."""
    left = Remainder(rows, found, Shocks())
    return any(_passing(left, _new_slices(left)))


def _new_step(left: Remainder, *, searches: bool) -> Step | None:
    """Everyone and all slices compete on their evidence, less the cost of naming them."""
    names = [EVERYONE, *left.known]
    if searches:
        names += _new_slices(left)
    passing = _passing(left, names, looks_back=searches)
    for _, candidate, cost in sorted(passing, key=lambda one: -one.net_evidence):
        step = step_of(left.fit(candidate.where), candidate, cost)
        if _has_moved(left, step):
            return _tested(left, step)
    return None


def _new_slices(left: Remainder) -> list[Named]:
    return [name for name in slices.candidates(left.of_slices) if name.where not in left.found.slices]


def _passing(left: Remainder, names: list[Named], *, looks_back: bool = False) -> Iterator[_Passing]:
    """Each name is tried since its last step. If it `looks_back`, everyone is also tried before that."""
    for where, cost in names:
        ends = [left.rows.start, *left.found.onsets(where), left.rows.stop]
        for start, stop in pairwise(ends[-3:] if looks_back and where is true else ends[-2:]):
            candidate = weighed(left.fit(where), where, range(start, stop))
            if where is true and 0 < candidate.evidence < NEEDED:
                candidate = max(left.vouched(candidate), _unmasked(left, candidate), key=lambda one: one.evidence)
            net = candidate.evidence - PRICE * cost + _credit(left, candidate)
            if where is not true and any(_is_undone_by(step, candidate) for step in left.found.steps):
                net += RETURN_CREDIT
            if candidate.has_lasted and net > NEEDED:
                yield _Passing(net, candidate, cost)


def _is_undone_by(step: Step, candidate: Candidate) -> bool:
    return step.where == candidate.where and step.onset == candidate.span.start and step.rises != candidate.rises


def _unmasked(left: Remainder, candidate: Candidate) -> Candidate:
    """An earlier step that was never sure counts as shocks, and hides this one. So start from there."""
    span = candidate.span
    earlier = weighed(left.of_everyone, true, range(span.start, candidate.onset))
    if earlier.evidence <= LIKELY:
        return candidate
    return weighed(left.of_everyone, true, range(earlier.onset, span.stop))


def _credit(left: Remainder, candidate: Candidate) -> float:
    """An open episode has singled out its onset, so a step there need not pay for being picked from all."""
    episode = left.found.open_episode
    if episode is None or episode.where != candidate.where:
        return 0.0
    if episode.onset not in candidate.onsets or (episode.rise > 0) != candidate.rises:
        return 0.0
    return max(math.log(len(left.rows.blocks) / EPISODE_DOUBT), 0.0)


def _has_moved(left: Remainder, step: Step) -> bool:
    """A slice may differ from the rest only because the rest moved. So its own rate must show a step too,
    and the more of the rows it holds, the more surely.
    """
    if step.where is true:
        return True
    own = weighed(left.of_everyone, step.where, left.span(step.where, step), step)
    return bool(own.evidence > NEEDED * left.rows.share(left.rows.matches(step.where)))


def _tested(left: Remainder, step: Step) -> Step | None:
    """With its rows and its date open. None if the rows do not bear it out."""
    if not len(left.rows.inside(step.where, left.span(step.where, step))):
        return None
    name, candidate = named(left, step)
    is_news = candidate.has_lasted and candidate.evidence > NEEDED / 2
    if candidate.evidence <= 0 or not (step.tested or is_news):
        return None
    began = dated(left.fit(name.where), candidate, step if step.tested else None)
    tested = replace(step, where=name.where, cost=name.cost, began=began, tested=left.rows.stop)
    return tested if step.tested or not _is_from_inputs(left.found.levels(left.rows, tested)) else None


def _after_testing(rows: Rows, found: Findings, old: Step, shocks: Shocks) -> Findings:
    """A step that the later rows do not bear out may have been undone since. Then it stands, with its return."""
    if new := _tested(Remainder(rows, found.without(old), shocks), old):
        return found.replacing(old, new)
    if found.is_undone(old) and _is_plain(found.levels(rows, old), old):
        return found.replacing(old, replace(old, tested=rows.stop))
    if undoing := _undoing(Remainder(rows, found, shocks), old):
        with_return = found.adding(undoing)
        if new := _tested(Remainder(rows, with_return.without(old), shocks), old):
            return with_return.replacing(old, new)
    return found.without(old)


def _is_from_inputs(levels: Levels) -> bool:
    """Whether the odds account for nearly all of the move."""
    return bool(abs(levels.residuals[1] - levels.residuals[0]) < LEAST_EFFECT * abs(levels.rates[1] - levels.rates[0]))


def _is_plain(levels: Levels, step: Step) -> bool:
    """Whether its rows surely moved, be it only by a long shock."""
    rise = levels.residuals[1] - levels.residuals[0]
    return bool((rise > 0) == step.rises and abs(rise) > PLAIN * math.sqrt(levels.variances.sum()))


def _undoing(left: Remainder, old: Step) -> Step | None:
    """A later step of the same rows, the other way."""
    fit = left.fit(old.where)
    candidate = weighed(fit, old.where, range(old.onset, left.span(old.where, old).stop))
    if not candidate.has_lasted or candidate.evidence < LIKELY or candidate.rises == old.rises:
        return None
    return replace(step_of(fit, candidate, cost=0.0), tested=left.rows.stop)
