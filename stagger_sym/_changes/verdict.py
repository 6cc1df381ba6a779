"""From evidence to what is told. These functions decide, and change nothing."""

from __future__ import annotations

import typing
from itertools import groupby
from typing import NamedTuple

import numpy as np
from sympy import Or, true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes import evidence
from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.findings import Episode, Findings, FollowedSlice
from stagger_sym._changes.rows import Rows
from stagger_sym._changes.scan import STEP
from stagger_sym._evidence import Counts
from stagger_sym._logic.canonical import canonical
from stagger_sym._logic.forms import to_form
from stagger_sym._results.change import Pace

# The nats by which an account must beat "nothing changed", and any other account, to be told.
OVER_STEADY, OVER_OTHERS = 6.0, 4.0
# Noise needs less, as telling it costs the rule nothing. But it waits for another rule to turn up: this many rows
# if its kind is clear by `OVER_OTHERS`, and at most this many.
NOISE_OVER_STEADY, NOISE_PATIENCE, KIND_PATIENCE = 2.5, 250, 1500
# A rule decides the label if it is right at least this often, both where it matches and where it does not.
DECIDES = 0.6
# A rule is clearly better or worse than the rest of the model by this many nats. One that is level with it is
# proven after this many rows. Until then, only a rise in its rate of errors by this much, or tenfold, is a change.
CLEAR_LEAD, PROVEN_ROWS, GROSS_RISE = 10.0, 800, 0.22
# A change names at most this many slices. With more, nearly everything has changed.
MAX_NAMED = 3

RuleVerdict = typing.Literal["drift", "refinement", "burst", "noise", "undecided"]


class Accounts(NamedTuple):
    """Why a sharp rule's errors rose: the log odds of each account against "nothing changed"."""

    drift: float  # another rule since the onset
    refinement: float  # one better rule all along
    noise: float  # the same rule, with more errors since the onset
    burst: float  # the same, but over by now


def judge_rule(accounts: Accounts, waited: int, kind_evidence: float) -> RuleVerdict:
    """`waited` is the rows since the errors rose, and `kind_evidence` tells random from systematic noise.

    >>> judge_rule(Accounts(drift=20, refinement=3, noise=9, burst=5), waited=60, kind_evidence=1)
    'drift'
    >>> judge_rule(Accounts(drift=11, refinement=3, noise=9, burst=5), waited=60, kind_evidence=1)
    'undecided'
    """
    drift, refinement, noise, burst = accounts
    if drift > OVER_STEADY and drift > max(refinement, noise, burst) + OVER_OTHERS:
        return "drift"
    if refinement > max(drift, noise) + 1:
        return "refinement"
    if burst > noise + OVER_OTHERS:
        return "burst"
    patience = NOISE_PATIENCE if kind_evidence > OVER_OTHERS else KIND_PATIENCE
    return "noise" if noise > max(drift, NOISE_OVER_STEADY) and waited > patience else "undecided"


class Standing(NamedTuple):
    """How a rule did while its errors were steady."""

    counts: Counts
    lead: float  # how much better it alone predicted than the rest of the model, in nats

    @property
    def decides(self) -> bool:
        counts, unmatched = self.counts, self.counts.total - self.counts.matched
        return (
            counts.confirming_positive > DECIDES * counts.matched and counts.confirming_negative > DECIDES * unmatched
        )

    @property
    def is_watched(self) -> bool:
        """The errors of a rule that is far behind say nothing of change."""
        return self.lead > -CLEAR_LEAD

    @property
    def is_sharp(self) -> bool:
        return self.decides and self.lead > -CLEAR_LEAD / 3

    @property
    def is_proven(self) -> bool:
        return self.is_sharp and (self.counts.total > PROVEN_ROWS or self.lead > CLEAR_LEAD)

    def is_news(self, since: Counts, *, follows_sharp: bool) -> bool:
        """Whether it is a change that the rule then did as badly as this.

        On few rows any rule looks sharp, and fails on the next by chance, or because the base rate moved.
        But then it does not fail grossly, and it still tells the labels apart. One that took over from a rule
        that was not sharp was fitted to a chance stretch of rows, so it has more to prove.
        """
        if not follows_sharp:
            return self.decides and self.counts.total > PROVEN_ROWS and self.lead > 0
        if self.is_proven:
            return True
        before, after = (self.counts.errors + 2) / (self.counts.total + 2), since.errors / max(since.total, 1)
        is_gross = after > min(before + GROSS_RISE, 10 * before)
        is_lost = _separation(since) < DECIDES * _separation(self.counts)
        return is_gross and is_lost and self.decides and self.is_watched


def _separation(counts: Counts) -> float:
    """The share of positives that match, less that of negatives."""
    return counts.confirming_positive / max(counts.positives, 1) - counts.infirming_negative / max(counts.negatives, 1)


class Shift(NamedTuple):
    """A lasting move of the rate among some rows."""

    where: Boolean
    began: Dated
    effect: float  # on the rate, for like rows
    pace: Pace = "abrupt"
    slices: int = 1  # how many moved then


def shifts_of(rows: Rows, found: Findings) -> list[Shift]:
    """Oldest first. Steps that make a slope are one shift, and so are slices that moved one way at one time."""
    steps = [shift for one in (found.everyone, *found.slices) for shift in _shifts_of_one(rows, found, one)]
    shifts: list[Shift] = []
    for shift in sorted(steps, key=lambda shift: -shift.began.evidence):
        peers = [
            at for at, other in enumerate(shifts) if other.where != shift.where and _coincide(other.began, shift.began)
        ]
        for at in peers:
            shifts[at] = shifts[at]._replace(slices=shifts[at].slices + 1)
        alike = next((at for at in peers if shifts[at].effect * shift.effect > 0), None)
        if alike is not None:
            shifts[alike] = shifts[alike]._replace(where=_joined(rows, shifts[alike].where, shift.where))
        elif peers and shift.pace == shifts[peers[0]].pace:
            shifts.append(shift._replace(began=shifts[peers[0]].began._replace(evidence=shift.began.evidence)))
        else:
            shifts.append(shift)
    return sorted(shifts, key=lambda shift: shift.began.onset)


def episodes_of(rows: Rows, found: Findings) -> list[Episode]:
    """Those that the plain rate bears out: it moved, and came back. The others show only that the odds were off."""

    def shows(episode: Episode) -> bool:
        onset, until = episode.span
        start = max([rows.start, *(earlier for earlier in found.everyone.onsets if earlier < onset)])
        (before, during, after), residuals, _ = rows.levels(episode.where, [start, onset, until, 3 * until - 2 * onset])
        effect = residuals[1] - residuals[0]
        return bool(2 * (during - before) * effect > effect**2 and (during - after) / (during - before) > 1 / 2)

    return list(filter(shows, found.episodes))


def _shifts_of_one(rows: Rows, found: Findings, one: FollowedSlice) -> list[Shift]:
    """A slice that differs from the rest only because the rest moved has no shift of its own."""
    if not one.steps:
        return []
    ends, shifts = [rows.start, *one.onsets, rows.stop], []
    _, residuals, variances = rows.levels(one.where, ends)
    effects, errors = np.diff(residuals).tolist(), np.sqrt(variances[1:] + variances[:-1])
    for _, run in groupby(range(len(one.steps)), key=lambda at: effects[at] > 0):
        places, span = list(run), None
        steps = [one.steps[at] for at in places]
        if len(steps) > 1:
            series = found.without(one).series_of(rows, one.where)
            shocks = evidence.shock_variance(series, evidence.stretches_of(series.numbers), one.onsets)
            around = series.between(ends[places[0]], ends[places[-1] + 2])
            span = evidence.ramp(around, [step.onset for step in steps], shocks)
        if span:
            began = Dated(sum(step.evidence for step in steps), span[0], *span)
            shifts.append(Shift(one.where, began, sum(effects[at] for at in places), "gradual"))
        else:
            moved = (at for at in places if one.where is true or abs(effects[at]) > evidence.UNUSUAL * errors[at])
            shifts += [Shift(one.where, one.steps[at], effects[at]) for at in moved]
    # The evidence that is told has paid its share of naming the slice.
    paid = max(1 - max(one.cost - STEP, 0) / sum(step.evidence for step in one.steps), 0.0)
    return [shift._replace(began=shift.began._replace(evidence=shift.began.evidence * paid)) for shift in shifts]


def _coincide(stronger: Dated, weaker: Dated) -> bool:
    """The weaker's range is widened by half, since a slice that is named roughly is dated too surely."""
    slack = (weaker.latest - weaker.earliest) // 2 + evidence.STRETCH_ROWS
    return weaker.earliest - slack <= stronger.onset <= weaker.latest + slack


def _joined(rows: Rows, stronger: Boolean, weaker: Boolean) -> Boolean:
    """Everyone is not joined to a slice: the rate elsewhere tells of that."""
    if true in (stronger, weaker) or len(to_form(stronger).terms) >= MAX_NAMED:
        return stronger
    adds = 2 * np.count_nonzero(rows.matches(weaker) & ~rows.matches(stronger)) > np.count_nonzero(rows.matches(weaker))
    return canonical(Or(stronger, weaker)) if adds else stronger


def is_return(earlier: tuple[float, float], now: tuple[float, float], steps: tuple[float, float], was: bool) -> bool:
    """Whether the rates of two changes' rows are back where they were before the first, given how far each moved.

    One that `was` told as a return stays one a little longer, lest the telling swing at every look.
    """
    return all(
        abs(new - old) < abs(step) / (2 if was else 3) for old, new, step in zip(earlier, now, steps, strict=True)
    )
