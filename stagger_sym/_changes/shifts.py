"""From steps to the lasting changes that are told. Steps that make a slope, or that coincide, are one change."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sympy import Or, true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.blocks import BLOCK_ROWS
from stagger_sym._changes.evidence import WeighedSlope, weigh_slope
from stagger_sym._changes.findings import Findings, Step
from stagger_sym._changes.rows import Rows
from stagger_sym._changes.steps import GROSS, NEEDED, PRICE
from stagger_sym._logic.canonical import canonical
from stagger_sym._results.change import Pace

# A change names at most this many slices. With more, nearly everything has changed.
MAX_NAMED = 3
# Slices surely moved at once if each is dated to within this share of the rows in view.
AT_ONCE = 1 / 32
# Slices are told in place of everyone if they hold this share of the move, and at most this share of the rows.
HOLDS = 3 / 4
MOST_ROWS = 3 / 5
# Beside the largest, a slice with under this share of its move is not named.
MINOR = 1 / 3
# One that holds less is a change of its own if it moved this many times as far as everyone.
APART = 3.0
# Slices that moved apart are one change if they cover this share of the rows, since each is the other's rest.
COVERED = 1 / 2
# A slope must lead by this many nats to replace one step. A further step was picked for looking like one, so it
# joins unless that loses twice as many, and leaves on losing three times as many.
CLEAR_LEAD = 3.0
# A slope takes at least this many blocks. A step that showed sooner is abrupt.
SLOPE_BLOCKS = 16


class Shift(NamedTuple):
    """A lasting move of the rate among some rows."""

    key: int
    where: Boolean
    began: Dated
    pace: Pace = "abrupt"
    slices: int = 1  # how many surely moved at once


class _Move(NamedTuple):
    """Of a step's rows, against the odds."""

    effect: float
    share: float

    @property
    def size(self) -> float:
        return abs(self.effect) * self.share


def keyed(rows: Rows, found: Findings, before: Findings) -> Findings:
    """Each step joins a change or begins one. One that was tested again may now belong to another.

    A change that went one way `before` is never led by a step that goes the other.
    """
    rose = {step.key: step.rises for step in reversed(before.steps)}
    for step in found.steps:
        leads = step == next(other for other in found.steps if other.key == step.key)
        would_turn = leads and rose.get(step.key, step.rises) != step.rises
        if step.key and (would_turn or _has_left(rows, found, step)):
            found = found.replacing(step, replace(step, key=0))
        elif step.tested == rows.stop and (key := _key_of_twin(found, step)):
            found = found.replacing(step, replace(step, key=key))
    moves = {step: _move(rows, found, step) for step in found.steps if not step.key}
    for step in sorted(moves, key=lambda step: -moves[step].size):
        key = _key_of_peer(rows, found, step) or _key_of_slope(rows, found, step)
        if not key:
            key = found.keys + 1
            found = replace(found, keys=key)
        # It goes last, so that the step which began a change stays the first of it.
        found = found.without(step).adding(replace(step, key=key))
    return found


def shifts_of(rows: Rows, found: Findings, before: Findings, told: tuple[Shift, ...]) -> tuple[Shift, ...]:
    """Oldest first. A change whose steps are as they were `before` stays as it was `told`."""
    shifts = {shift.key: shift for shift in told}
    keys = dict.fromkeys(step.key for step in found.steps if step.key)
    for key in keys:
        steps = [step for step in found.steps if step.key == key]
        if steps != [step for step in before.steps if step.key == key]:
            shifts[key] = _shift(rows, found, steps)
    ordered = sorted((shifts[key] for key in keys), key=lambda shift: shift.began.onset)
    return tuple(_ending_before(ordered[at + 1 :], shift) for at, shift in enumerate(ordered))


def _ending_before(later: list[Shift], shift: Shift) -> Shift:
    """Two slopes of the same rows are fitted apart, and may overlap."""
    latest = min([shift.began.latest, *(other.began.onset for other in later if other.where == shift.where)])
    return shift._replace(began=shift.began._replace(latest=latest))


def _shift(rows: Rows, found: Findings, steps: list[Step]) -> Shift:
    """It goes the way that its first step went."""
    alike = [step for step in steps if step.rises == steps[0].rises]
    named = _holding(rows, found, alike)
    lead = named[0]
    own = [step for step in alike if step.where == lead.where]
    evidence = sum(_net_evidence(step) for step in own)
    if slope := _gradual(rows, found, own, lead):
        return Shift(lead.key, lead.where, Dated(evidence, slope.start, slope.start, slope.stop), "gradual")
    slices = len({step.where for step in steps if _doubt(step.began) < AT_ONCE * (rows.stop - rows.start)})
    return Shift(lead.key, _joined(rows, named), lead.began._replace(evidence=evidence), slices=slices)


def _gradual(rows: Rows, found: Findings, steps: list[Step], lead: Step) -> WeighedSlope | None:
    """The slope that these steps of one slice are told as, if any. Several have joined one already."""
    if len(steps) > 1:
        return _slope(rows, found, steps)
    if not _is_mild(rows, lead):
        return None
    slope = _slope(rows, found, steps)
    needed = CLEAR_LEAD if lead.where is true else 2 * CLEAR_LEAD  # a slice's blocks have few rows
    return slope if slope.lead > needed and _is_long(rows, lead.where, range(slope.start, slope.stop)) else None


def _holding(rows: Rows, found: Findings, steps: list[Step]) -> list[Step]:
    """The slices, largest first, if they hold the move. Otherwise everyone."""
    if len(steps) == 1:
        return steps
    moves = {step: _move(rows, found, step) for step in steps}
    sizes = {step: move.size for step, move in moves.items()}
    of_everyone = [step for step in steps if step.where is true]
    of_slices = sorted((step for step in steps if step.where is not true), key=lambda step: -sizes[step])
    held = max((sizes[step] for step in of_slices if moves[step].share < MOST_ROWS), default=0)
    if of_everyone and held <= HOLDS * sum(sizes[step] for step in of_everyone):
        return of_everyone
    return [step for step in of_slices if sizes[step] >= MINOR * sizes[of_slices[0]]]


def _joined(rows: Rows, steps: list[Step]) -> Boolean:
    where = steps[0].where
    for step in steps[1:MAX_NAMED]:
        own = rows.matches(step.where)
        if 2 * rows.count(own & ~rows.matches(where)) > rows.count(own):
            where = canonical(Or(where, step.where))
    return where


def _net_evidence(step: Step) -> float:
    """What is told has paid for naming the slice, as far as the test did not."""
    return max(step.began.evidence - PRICE * step.cost, min(step.began.evidence, NEEDED) / 2)


def _move(rows: Rows, found: Findings, step: Step) -> _Move:
    levels = found.levels(rows, step)
    return _Move(levels.residuals[1] - levels.residuals[0], levels.shares[1])


def _key_of_peer(rows: Rows, found: Findings, step: Step) -> int:
    """Of a change to other rows at the same time: one that goes the same way, or that holds all the other rows."""
    of_same_rows = {other.key for other in found.steps if other.where == step.where}
    for peer in sorted(found.steps, key=lambda peer: abs(peer.onset - step.onset)):
        if not peer.key or peer.key in of_same_rows or not _coincide(peer.began, step.began):
            continue
        if peer.where is true and _stands_apart(_move(rows, found, step), _move(rows, found, peer)):
            continue
        if peer.rises == step.rises or rows.share(rows.matches(peer.where) | rows.matches(step.where)) > COVERED:
            return peer.key
    return 0


def _key_of_twin(found: Findings, step: Step) -> int:
    """Of everyone's change or a slice's that was told earlier, if this step has turned out to be the same move."""
    if sum(other.key == step.key for other in found.steps) > 1:
        return 0
    for twin in found.steps:
        is_alike = twin.rises == step.rises and (twin.where is true) != (step.where is true)
        if is_alike and 0 < twin.key < step.key and _holds(twin.began, step.onset) and _holds(step.began, twin.onset):
            return twin.key
    return 0


def _holds(began: Dated, row: int) -> bool:
    return began.earliest <= row <= began.latest


def _stands_apart(own: _Move, everyone: _Move) -> bool:
    return abs(own.effect) > APART * abs(everyone.effect) and own.size < HOLDS * everyone.size


def _coincide(first: Dated, second: Dated) -> bool:
    """The wider range is widened by half, since a slice that is named roughly is dated too surely."""
    sure, rough = sorted((first, second), key=_doubt)
    slack = _doubt(rough) // 2 + BLOCK_ROWS
    return rough.earliest - slack <= sure.onset <= rough.latest + slack


def _doubt(began: Dated) -> int:
    return began.latest - began.earliest


def _key_of_slope(rows: Rows, found: Findings, step: Step) -> int:
    """Of the change to the same rows just before or after it, if one slope fits both as well."""
    if not _is_mild(rows, step):
        return 0
    span = found.span(rows, step.where, step.onset)
    for near in found.steps:
        if near.key and near.where == step.where and near.rises == step.rises and near.onset in (span.start, span.stop):
            steps = [other for other in found.steps if other.key == near.key and other.where == step.where]
            if _lead_of_joining(rows, found, steps, step) > -2 * CLEAR_LEAD:
                return near.key
    return 0


def _has_left(rows: Rows, found: Findings, step: Step) -> bool:
    """Whether it no longer belongs with the steps that it joined, now that they are named or dated anew."""
    earlier = [other for other in found.steps[: found.steps.index(step)] if other.key == step.key]
    alike = [other for other in earlier if other.where == step.where]
    if not alike:
        return bool(earlier) and not any(other.onset in step.reach for other in earlier)
    unbroken = found.without(*alike, step).span(rows, step.where, alike[0].onset)
    if step.rises != alike[0].rises or step.onset not in unbroken:
        return True
    return step.tested == rows.stop and _lead_of_joining(rows, found, alike, step) < -3 * CLEAR_LEAD


def _lead_of_joining(rows: Rows, found: Findings, steps: list[Step], step: Step) -> float:
    """Of one slope for them all, over the best account of the `steps` with this one apart.

    A gross step joins no slope, and one that showed at once begins none.
    """
    is_jump = not _is_mild(rows, steps[0]) and _is_gross(rows, found, steps[0])
    if is_jump or _is_gross(rows, found, step):
        return -math.inf
    return _slope(rows, found, [*steps, step]).lead - max(_slope(rows, found, steps).lead, 0)


def _is_mild(rows: Rows, step: Step) -> bool:
    """Whether it took long to show."""
    return _is_long(rows, step.where, range(step.onset, step.reach.stop))


def _is_gross(rows: Rows, found: Findings, step: Step) -> bool:
    before, after = found.levels(rows, step).rates.clip(1e-6, 1 - 1e-6)
    return abs(math.log(after / (1 - after) * (1 - before) / before)) > GROSS


def _is_long(rows: Rows, where: Boolean, span: range) -> bool:
    """By the blocks that hold such rows."""
    blocks = rows.blocks.of_rows[rows.inside(where, span)]
    return bool(np.count_nonzero(np.diff(blocks)) >= SLOPE_BLOCKS)


def _slope(rows: Rows, found: Findings, steps: list[Step]) -> WeighedSlope:
    """In place of these steps of one slice. It is of the plain rate, as a chart shows it, and its ends are rows."""
    where = steps[0].where
    others = found.without(*steps)
    span = others.span(rows, where, steps[0].onset)
    mild_slices = [step for step in others.steps if step.where not in (true, where) and _is_mild(rows, step)]
    plain = rows.plain
    sums = plain.fit(others.without(*mild_slices).groupings(plain, sloped=False)).sums(where, span)
    blocks = np.flatnonzero(sums.rows)
    if len(blocks) < 2:
        return WeighedSlope(steps[0].onset, steps[0].onset, -math.inf)
    edges = np.append(rows.numbers[rows.blocks.edges[blocks]], span.stop).clip(span.start)
    return weigh_slope(sums.at(blocks), edges, sorted(step.onset for step in steps), rises=steps[0].rises)
