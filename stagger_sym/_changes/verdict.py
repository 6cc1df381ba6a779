"""From evidence to what is told. These functions decide, and change nothing."""

from __future__ import annotations

import typing
from typing import NamedTuple

from stagger_sym._evidence import Counts

# The nats by which an account must beat "nothing changed", and any other account, to be told.
OVER_STEADY = 6.0
OVER_OTHERS = 4.0
# Noise needs less, as telling it costs the rule nothing. But it waits for another rule to turn up: this many rows
# if its kind is clear by `OVER_OTHERS`, and at most this many.
NOISE_OVER_STEADY = 2.5
NOISE_PATIENCE = 250
KIND_PATIENCE = 1500
# A rule decides the label if it is right at least this often, both where it matches and where it does not.
DECIDES = 0.6
# A rule is clearly better or worse than the rest of the model by this many nats. One that is level with it is
# proven after this many rows. Until then, only a rise in its rate of errors by this much, or tenfold, is a change.
CLEAR_LEAD = 10.0
PROVEN_ROWS = 800
GROSS_RISE = 0.22
# A rule is nearly exact if it errs on less than this share of at least this many rows.
FEW_ERRORS = 0.1
EXACT_ROWS = 400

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
        counts = self.counts
        unmatched = self.counts.total - self.counts.matched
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

    @property
    def is_nearly_exact(self) -> bool:
        counts = self.counts
        return counts.total >= EXACT_ROWS and counts.errors < FEW_ERRORS * counts.total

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
        before = (self.counts.errors + 2) / (self.counts.total + 2)
        after = since.errors / max(since.total, 1)
        is_gross = after > min(before + GROSS_RISE, 10 * before)
        is_lost = _separation(since) < DECIDES * _separation(self.counts)
        return is_gross and is_lost and self.decides and self.is_watched


def _separation(counts: Counts) -> float:
    """The share of positives that match, less that of negatives."""
    return counts.confirming_positive / max(counts.positives, 1) - counts.infirming_negative / max(counts.negatives, 1)


def is_return(earlier: tuple[float, float], now: tuple[float, float], steps: tuple[float, float], was: bool) -> bool:
    """Whether the rates of two changes' rows are back where they were before the first, given how far each moved.

    One that `was` told as a return stays one a little longer, lest the telling swing at every look.
    """
    return all(
        abs(new - old) < abs(step) / (2 if was else 3) for old, new, step in zip(earlier, now, steps, strict=True)
    )
