"""A dated change in the stream."""

from __future__ import annotations

import typing
from dataclasses import dataclass, field
from datetime import datetime

from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._data.matching import matches
from stagger_sym._data.times import Time
from stagger_sym._evidence import Counts
from stagger_sym._logic.atoms import Value
from stagger_sym._logic.markup import Tabular, from_to, percentage
from stagger_sym._logic.wording import in_words, value_in_words
from stagger_sym._results.concept import Concept
from stagger_sym._results.subjects import MovedRate, NoisyRule, subject_of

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


class ClassRates(typing.NamedTuple):
    """A class's share of the rows that changed."""

    label: Value
    before: float
    after: float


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
    # Only in a model of many classes: the codes of those whose own learners found it, and the shares that moved.
    classes: tuple[int, ...] = ()
    class_rates: tuple[ClassRates, ...] = ()

    @property
    def rates(self) -> dict[Value, tuple[float, float]]:
        """For each class that moved, the greatest move first: its share of the rows that changed, before and after."""
        return {label: (before, after) for label, before, after in self.class_rates}

    @property
    def where(self) -> Boolean:
        """The rows that changed: true for everyone. Where a rule was replaced, those that it judges differently."""
        return subject_of(self).where

    def affects(self, x: typing.Any) -> typing.Any:
        """Whether `where` holds: a boolean for a row, or a NumPy array of them for a frame."""
        columns = {rule.expr: rule.file_columns for rule in (self.before, self.after)}
        return subject_of(self).affects(lambda expr: matches(expr, x, columns.get(expr, ())))

    @property
    def rate_before(self) -> float | None:
        """The share of positives among the rows that changed, before they did."""
        return self.period_before.rate if self.period_before else None

    @property
    def rate_after(self) -> float | None:
        return self.period_after.rate if self.period_after else None

    @property
    def rise(self) -> float | None:
        """`rate_after` less `rate_before`, so a fall is negative."""
        before = self.rate_before
        after = self.rate_after
        return None if before is None or after is None else after - before

    @property
    def share(self) -> float | None:
        """The rows that changed, as a share of all rows in the period after it."""
        if self.period_after is None or not self.period_after.counts.total:
            return None
        return self.period_after.counts.matched / self.period_after.counts.total

    def __str__(self) -> str:
        onset = _dated(self.onset, self.onset_time)
        until = "" if self.until is None else f" until {_dated(self.until, self.until_time)}"
        match subject_of(self):
            case MovedRate(where):
                return f"{self.kind} at {onset}{until}: {self._move_in_words(where)}"
            case NoisyRule():
                return f"{self.noise} noise from {onset}{until}; the rule stays: {self.after}"
            case _:
                return f"{self.kind} at {onset}: from {self.before} to {self.after}"

    def _move_in_words(self, where: Boolean) -> str:
        rows = "for everyone" if where is true else f"where {in_words(where)}"
        if self.classes:
            return f"{rows}, {moves_of_classes(self, percentage) or 'the shares held, among other kinds of rows'}"
        rates = f"from {from_to([self.rate_before, self.rate_after])}"
        if like := like_rows_move(self):
            return f"among like rows the rate {like} {rows}; in all it went {rates}"
        return f"the rate went {rates} {rows}"

    def __repr__(self) -> str:
        return f"<Change: {self}>"

    def _cells(self) -> dict[str, str]:
        pace = None if self.pace == "abrupt" else self.pace
        first, last = self.onset_range
        cells = {
            "change": ", ".join(filter(None, [self.kind, self.noise, pace])),
            "from": _dated(self.onset, self.onset_time),
            "plausible onsets": "" if first == last else f"rows {first:,} to {last:,}",
            "until": "" if self.until is None else _dated(self.until, self.until_time),
            "where": "",
            "rate": "",
            "rate elsewhere": "",
            "among like rows": like_rows_move(self),
            "rule before": "",
            "rule after": "",
        }
        match subject_of(self):
            case MovedRate(where):
                return cells | self._cells_of_rate(where)
            case NoisyRule():
                return cells | {"rule before": str(self.before), "rule after": "the same"}
            case _:
                return cells | {"rule before": str(self.before), "rule after": str(self.after)}

    def _cells_of_rate(self, where: Boolean) -> dict[str, str]:
        cells = {"where": "everyone" if where is true else in_words(where)}
        before = self.period_before
        after = self.period_after
        if before and after:
            about = "" if before.exact and after.exact else "about "
            cells["rate"] = about + from_to([before.rate, after.rate])
            if self.classes:
                cells["rate"] = moves_of_classes(self, percentage)
            elif where is not true:
                cells["rate elsewhere"] = about + from_to([before.rate_elsewhere, after.rate_elsewhere])
        return cells


@dataclass(frozen=True)
class Link:
    """A class's own change, and the id of the model's change that tells of it, or 0."""

    code: int
    change: Change
    told_as: int = 0


def moves_of_classes(change: Change, percent: typing.Callable[[float], str], most: int | None = None) -> str:
    """Those that lost come first."""
    moves = [
        f"{_class_in_words(label)} {'rose' if after > before else 'fell'} from {percent(before)} to {percent(after)}"
        for label, before, after in sorted(change.class_rates[:most], key=lambda one: one.after > one.before)
    ]
    if more := len(change.class_rates) - len(moves):
        moves.append(f"{more} more moved")
    return ", and ".join(filter(None, [", ".join(moves[:-1]), *moves[-1:]]))


def _class_in_words(label: Value) -> str:
    """A bare number would read as a count."""
    words = value_in_words(label)
    return f"class {words}" if words.lstrip("-")[:1].isdigit() else words


def is_masked(effect: float, plain_move: float) -> bool:
    """Whether the inputs moved so much that the plain rates hide a change, or overstate it."""
    return abs(plain_move - effect) >= abs(effect) / 2


def like_rows_move(change: Change) -> str:
    """Empty where the plain rates tell it well enough."""
    effect = change.effect
    if effect is None or change.rise is None or not is_masked(effect, change.rise):
        return ""
    return f"{'rose' if effect > 0 else 'fell'} by an estimated {min(100 * abs(effect), 99):.2g} points"


def _dated(row: int, time: Time | None) -> str:
    if not isinstance(time, datetime):
        return f"row {row:,}" + ("" if time is None else f" (time {time:.15g})")
    clock = f" {time:%H:%M}" if time.time() != datetime.min.time() else ""
    return f"row {row:,} ({'about ' * bool(clock)}{time.date()}{clock})"
