"""A dated change in the stream."""

from __future__ import annotations

import typing
from dataclasses import dataclass, field
from datetime import datetime

from sympy import Xor, true
from sympy.logic.boolalg import Boolean

from stagger_sym._data.matching import matches
from stagger_sym._data.times import Time
from stagger_sym._evidence import Counts
from stagger_sym._logic.atoms import Value
from stagger_sym._logic.wording import in_words
from stagger_sym._results.concept import Concept
from stagger_sym._results.markup import Tabular, from_to

ChangeKind = typing.Literal["drift", "recurrence", "noise"]
NoiseKind = typing.Literal["systematic", "random"]
Pace = typing.Literal["abrupt", "gradual", "continual"]


@dataclass(frozen=True)
class Example:
    """A row since the onset, cut down to the attributes that either rule uses."""

    row: int
    values: dict[str, Value | None]
    positive: bool
    matched_before: bool
    matched_after: bool


@dataclass(frozen=True)
class Period:
    """The rows from `start` up to `stop`, counted by whether a change's `where` matches them, and by label."""

    start: int
    stop: int
    counts: Counts
    exact: bool  # False if the counts are estimated from a sample of the rows

    @property
    def rate(self) -> float | None:
        """The share of positives among the rows that match; None if there are none."""
        counts = self.counts
        return counts.confirming_positive / counts.matched if counts.matched else None

    @property
    def rate_elsewhere(self) -> float | None:
        others = self.counts.total - self.counts.matched
        return self.counts.infirming_positive / others if others else None


@dataclass(frozen=True, repr=False)
class Change(Tabular):
    """Rows count from 0 over the model's whole life."""

    kind: ChangeKind
    noise: NoiseKind | None
    onset: int
    onset_range: tuple[int, int]
    detected: int
    evidence: float  # natural log of the odds for this account against "nothing changed"
    before: Concept  # the old rule, counted on rows before the onset
    after: Concept  # the new rule (for noise, the same one), counted on rows since the onset
    old_rule_since: Counts  # the old rule on those same rows
    disagreements: int  # how many of those rows the two rules judge differently
    examples: tuple[Example, ...]  # a few of them; for noise, a few that the rule got wrong
    recurs_from: int | None = None  # for a recurrence, the row at which this concept first began
    id: int = field(default=0, compare=False)  # from 1 in the order of reporting; a revision keeps it
    # The rows whose rate moved. None where a sharp rule was replaced, or where its errors rose.
    moved: Boolean | None = None
    until: int | None = None  # the row at which it passed
    pace: Pace = "abrupt"
    period_before: Period | None = None  # None if the model kept none of those rows
    period_after: Period | None = None
    # How far the rate moved for like rows. It differs from the move of the plain rate when the inputs moved too.
    effect: float | None = None
    # The times of `onset`, `detected` and `until`. A model fills them in as it hands a change out.
    onset_time: Time | None = field(default=None, compare=False)
    detected_time: Time | None = field(default=None, compare=False)
    until_time: Time | None = field(default=None, compare=False)

    @property
    def where(self) -> Boolean:
        """The rows that changed: true for everyone. Where a rule was replaced, those that it judges differently."""
        if self.moved is not None:
            return self.moved
        return true if self.kind == "noise" else Xor(self.before.expr, self.after.expr)

    def affects(self, x: typing.Any) -> typing.Any:
        """Whether `where` holds: a boolean for a row, or a NumPy array of them for a frame."""
        if self.moved is not None or self.kind == "noise":
            return matches(self.where, x)
        return self.before.matches(x) != self.after.matches(x)

    @property
    def rate_before(self) -> float | None:
        """The share of positives among the rows that changed, before they did."""
        return self.period_before.rate if self.period_before else None

    @property
    def rate_after(self) -> float | None:
        return self.period_after.rate if self.period_after else None

    def __str__(self) -> str:
        onset = _dated(self.onset, self.onset_time)
        until = "" if self.until is None else f" until {_dated(self.until, self.until_time)}"
        if self.moved is not None:
            rows = "for everyone" if self.moved is true else f"where {in_words(self.moved)}"
            rates = f"from {from_to([self.rate_before, self.rate_after])}"
            if like := like_rows_move(self):
                return f"{self.kind} at {onset}{until}: among like rows the rate {like} {rows}; in all it went {rates}"
            return f"{self.kind} at {onset}{until}: the rate went {rates} {rows}"
        if self.kind == "noise":
            return f"{self.noise} noise from {onset}{until}; the rule stays: {self.after}"
        return f"{self.kind} at {onset}: from {self.before} to {self.after}"

    def __repr__(self) -> str:
        return f"<Change: {self}>"

    def _cells(self) -> dict[str, str]:
        rows = "" if self.moved is None else "everyone" if self.moved is true else in_words(self.moved)
        periods = [period for period in (self.period_before, self.period_after) if period and rows]
        about = "about " * (not all(period.exact for period in periods))
        elsewhere = [period.rate_elsewhere for period in periods if self.moved is not true]
        return {
            "change": ", ".join(filter(None, [self.kind, self.noise, self.pace * (self.pace != "abrupt")])),
            "from": _dated(self.onset, self.onset_time),
            "plausible onsets": "rows {:,} to {:,}".format(*self.onset_range) * (len(set(self.onset_range)) > 1),
            "until": "" if self.until is None else _dated(self.until, self.until_time),
            "where": rows,
            "rate": about + from_to([period.rate for period in periods]) if len(periods) == 2 else "",
            "rate elsewhere": about + from_to(elsewhere) if len(elsewhere) == 2 else "",
            "among like rows": like_rows_move(self),
            "rule before": "" if rows else str(self.before),
            "rule after": "" if rows else "the same" if self.kind == "noise" else str(self.after),
        }


def is_masked(effect: float, plain_move: float) -> bool:
    """Whether the inputs moved so much that the plain rates hide a change, or overstate it."""
    return abs(plain_move - effect) >= abs(effect) / 2


def like_rows_move(change: Change) -> str:
    """Empty where the plain rates tell it well enough."""
    effect, before, after = change.effect, change.rate_before, change.rate_after
    if effect is None or before is None or after is None or not is_masked(effect, after - before):
        return ""
    return f"{'rose' if effect > 0 else 'fell'} by an estimated {min(100 * abs(effect), 99):.2g} points"


def _dated(row: int, time: Time | None) -> str:
    if not isinstance(time, datetime):
        return f"row {row:,}" + ("" if time is None else f" (time {time:.15g})")
    clock = f" {time:%H:%M}" if time.time() != datetime.min.time() else ""
    return f"row {row:,} ({'about ' * bool(clock)}{time.date()}{clock})"
