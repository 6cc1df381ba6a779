"""A change of rule in words, corrections to changes, and their JSON."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from sympy import Xor

from stagger_sym._logic.atoms import Atom, Literal, Value
from stagger_sym._logic.canonical import canonical, equivalent, shortened
from stagger_sym._logic.forms import to_form
from stagger_sym._logic.wording import in_words, printable, value_in_words
from stagger_sym._results.change import Change, Period
from stagger_sym._results.concept import Concept
from stagger_sym._results.difference import Bound, Difference, MovedThreshold, Scope, difference
from stagger_sym._results.history import Event
from stagger_sym._results.source import Source
from stagger_sym._results.subjects import is_noisy_rule, is_of_rate
from stagger_sym._views.dates import row_range
from stagger_sym._views.formatting import MIN_ROWS_FOR_PERCENT, clipped, counted, odds, percent
from stagger_sym._views.model_text import ModelText, era_at
from stagger_sym._views.rates import RatePair, RateText, comparisons_of, periods_of

# An example's long fractions are rounded to this many digits.
CELL_DIGITS = 7

_SCOPES: dict[Scope, str] = {
    "same": "On the values seen, the two rules mean the same.",
    "narrower": "The new rule is stricter: it matches only rows that the old one matched.",
    "wider": "The new rule is looser: it matches every row that the old one matched, and more.",
    "opposite": "The new rule is the exact opposite of the old.",
    "other": "",
}


def change_json(change: Change, source: Source, exact_from: int = 0) -> dict[str, Any]:
    """Rows before `exact_from` get the first time of their day, whose mark does not depend on when it is read."""
    fields = ("id", "kind", "noise", "onset", "onset_range", "until", "pace", "detected", "evidence", "effect")
    rows = {"onset_time": change.onset, "detected_time": change.detected, "until_time": change.until}
    times = {
        name: None if row is None else source.time_of(row) if row >= exact_from else source.day_of(row)
        for name, row in rows.items()
    }
    rates = {str(label): pair for label, pair in change.rates.items()}
    return {
        **{name: getattr(change, name) for name in fields},
        "where": _where_in_words(change),
        "rate_before": change.rate_before,
        "rate_after": change.rate_after,
        "rise": change.rise,
        "share": change.share,
        "period_before": _period_json(change.period_before),
        "period_after": _period_json(change.period_after),
        **({"rates": rates} if change.classes else {"before": str(change.before), "after": str(change.after)}),
        **(times if source.times else {}),
    }


def _where_in_words(change: Change) -> str:
    # Written out in full, the rows on which two long rules differ can take hundreds of terms.
    if isinstance(change.where, Xor):
        return f"either ({change.before}) or ({change.after}), but not both"
    return in_words(canonical(change.where))


def _period_json(period: Period | None) -> dict[str, Any] | None:
    if period is None:
        return None
    return {
        "start": period.start,
        "stop": period.stop,
        "matched": period.counts.matched,
        "rate_elsewhere": period.rate_elsewhere,
        "exact": period.exact,
    }


class ExampleTable(NamedTuple):
    """A column for each example row. Each line is a heading and its cells."""

    caption: str
    rows: list[int]
    values: list[tuple[str, list[str]]]
    labels: list[tuple[str, list[str]]]


@dataclass
class ChangeText:
    """A change of rule, or of its errors: what differs, and the evidence for its kind. The views only lay these out."""

    model: ModelText
    change: Change

    @property
    def is_noise(self) -> bool:
        return self.change.kind == "noise"

    @cached_property
    def difference(self) -> Difference:
        return difference(self.change.before.expr, self.change.after.expr, self.model.seen)

    @property
    def kind(self) -> str:
        return _kind(self.change)

    @property
    def onset(self) -> str:
        """What follows the kind in a title."""
        change = self.change
        when = self.model.when
        return f"at {when(change.onset)}" + ("" if change.until is None else f", until {when(change.until)}")

    @property
    def title(self) -> str:
        return f"{self.kind} {self.onset}"

    @property
    def outcome(self) -> str:
        change = self.change
        return f"the rule stays: {change.after}" if self.is_noise else f"{change.before}  →  {change.after}"

    @property
    def dating(self) -> str:
        change = self.change
        when = self.model.when
        first, last = change.onset_range
        began = f"Began between rows {first:,} and {last:,}" if first < last else f"Began at row {first:,}"
        again = "" if change.recurs_from is None else f" Much the same rule first held from {when(change.recurs_from)}."
        ended = ""
        if self.is_noise and change.until is None:
            stop = self.model.end_of(change)
            is_last = stop == self.model.record.rows
            ended = f" No end to it was found before {'the last row' if is_last else f'the change at {when(stop)}'}."
        return f"{began}, and was noticed at {when(change.detected)}.{again}{ended}"

    @property
    def refined(self) -> str:
        """What the new rule had become by the end of its era, if that is something else."""
        era = None if self.is_noise else era_at(self.model.eras, self.change.onset)
        is_other = era and not equivalent(era.concept.expr, self.change.after.expr, self.model.seen)
        return f"refined to {era.concept}" if era and is_other else ""

    @cached_property
    def edits(self) -> dict[str, list[str]]:
        """The thresholds that were "moved", and the conditions that were "added" and "dropped", where there are any."""
        found = self.difference
        edits = {"moved": list(map(_move_in_words, found.moved))} | {
            verb: [in_words(shortened(condition, self.model.seen)) for condition in conditions]
            for verb, conditions in (("added", found.added), ("dropped", found.dropped))
        }
        return {verb: subjects for verb, subjects in edits.items() if subjects}

    @property
    def brief(self) -> str:
        """What differs, in one line."""
        return "; ".join(f"{verb} {', '.join(subjects)}" for verb, subjects in self.edits.items()) or self.outcome

    @property
    def effect(self) -> str:
        change = self.change
        scope = self.difference.scope
        if self.is_noise:
            return ""
        regrouped = "The same conditions are combined in another way." * (scope == "other" and not self.edits)
        rows = change.after.counts.total
        differing = change.disagreements
        judged = f"Of {counted(rows, 'row')} since, {differing:,} ({percent(differing, rows)}) are judged differently."
        if period := change.period_after:
            share = "about " * (not period.exact) + percent(period.counts.matched, period.counts.total)
            judged = f"Of {row_range(period.start, period.stop)}, {share} are judged differently."
        both_found = change.before.found and change.after.found
        return f"{regrouped}{_SCOPES[scope] * both_found} {judged}".lstrip()

    @property
    def evidence(self) -> str:
        facts = self._noise_facts() if self.is_noise else self._drift_facts()
        return f"{facts} The odds that this was more than chance are {odds(self.change.evidence)}."

    @property
    def periods(self) -> list[Period]:
        return periods_of(self.change)

    @property
    def comparisons(self) -> list[RatePair]:
        return [] if self.is_noise else comparisons_of(self.change, "where the two rules differ")

    def examples(self) -> ExampleTable:
        change = self.change
        examples = self.change.examples
        names = sorted({*to_form(change.before.expr).attributes, *to_form(change.after.expr).attributes})
        old = [each.matched_before for each in examples]
        new = [each.matched_after for each in examples]
        labels = {"rule says": new} if self.is_noise else {"old rule says": old, "new rule says": new}
        labels["it was"] = [each.positive for each in examples]
        return ExampleTable(
            "Some rows that the rule got wrong" if self.is_noise else "Some rows that are judged differently",
            [each.row for each in examples],
            [(clipped(printable(name), 40), [_cell(each.values.get(name)) for each in examples]) for name in names],
            [(heading, list(map(self.model.label, sides))) for heading, sides in labels.items()],
        )

    def _drift_facts(self) -> str:
        change = self.change
        counts = change.before.counts, change.old_rule_since, change.after.counts
        earlier, since, new = (_share(each.errors, each.total) for each in counts)
        old = "The old rule" if change.before.found else "Guessing the usual label"
        successor = "the new rule" if change.after.found else "guessing the usual label"
        facts = f"{old} was wrong on {earlier} before this and on {since} after; {successor}, on {new}."
        if change.after.counts.errors < change.old_rule_since.errors or not change.after.found:
            return facts
        # A rule can tell more about a rare label without making fewer errors.
        was = Concept(change.before.expr, change.old_rule_since)
        now = change.after
        return (
            f"{facts} On those rows, precision went from {percent(was.precision)} to {percent(now.precision)} "
            f"and recall from {percent(was.recall)} to {percent(now.recall)}."
        )

    def _noise_facts(self) -> str:
        spans = (self.change.before.counts, self.change.old_rule_since)
        label = self.model.label
        false_alarms = [_share(counts.infirming_negative, counts.matched) for counts in spans]
        misses = [_share(counts.infirming_positive, counts.total - counts.matched) for counts in spans]
        rates = [
            f"When the rule said {label(said)}, it was wrong on {earlier} before this and on {since} after."
            for said, (earlier, since) in ((True, false_alarms), (False, misses))
        ]
        verdict = "Mainly one kind of error" if self.change.noise == "systematic" else "Both kinds of error"
        return f"{' '.join(rates)} {verdict} changed, and no other rule explained the rows better."


def text_of(model: ModelText, change: Change) -> ChangeText | RateText:
    return RateText(model, change) if is_of_rate(change) else ChangeText(model, change)


def correction(model: ModelText, event: Event) -> str | None:
    """A withdrawal, or what a revision alters. None for an onset that only moves within the range it was given."""
    new = event.change
    events = model.record.events
    earlier = [other.change for other in events if other.change.id == new.id and other.number < event.number]
    first, old = (earlier[0], earlier[-1]) if earlier else (new, new)
    subject = f"{event.kind} {_kind(first)} at row {first.onset:,}"
    if event.kind == "withdrawn" or not earlier:
        return subject
    earliest, latest = old.onset_range
    facts = {
        f"now {_kind(new)}": _kind(new) != _kind(old),
        f"onset: row {new.onset:,}": new.onset != old.onset and not earliest <= new.onset <= latest,
    }
    if is_of_rate(new):
        # A rate is of certain rows, so it is told again whole. Its rules are only summaries.
        is_other = any(facts.values()) or (new.moved, new.until, new.pace) != (old.moved, old.until, old.pace)
        has_gone_on = new.pace == "gradual" and new.onset_range[1] != latest
        facts[RateText(model, new).outcome] = is_other or has_gone_on
    else:
        facts[f"before: {new.before}"] = new.before.expr != old.before.expr or is_of_rate(old)
        facts[f"after: {new.after}"] = new.after.expr != old.after.expr or is_of_rate(old)
        facts["it goes on" if new.until is None else f"until row {new.until:,}"] = new.until != old.until
    altered = [fact for fact, is_new in facts.items() if is_new]
    return "; ".join([subject, *altered]) if altered else None


def bound_in_words(bound: Bound) -> str:
    return f"{printable(bound.attribute)} {'<=' if bound.is_upper else '>'}"


def comparison_of(bound: Bound, cut: float) -> tuple[str, float]:
    """As it reads in a rule, which may be with >= or <."""
    return Literal(Atom(bound.attribute, "<=" if bound.is_upper else ">", cut), False).comparison


def _move_in_words(moved: MovedThreshold) -> str:
    (sign, before), (new_sign, after) = (comparison_of(moved.bound, cut) for cut in (moved.before, moved.after))
    became = f"{new_sign} " * (new_sign != sign) + value_in_words(after)
    return f"{printable(moved.bound.attribute)} {sign} {value_in_words(before)} → {became}"


def _kind(change: Change) -> str:
    return f"{change.noise} noise" if is_noisy_rule(change) else change.kind


def _share(part: int, rows: int) -> str:
    return f"{percent(part, rows) if rows >= MIN_ROWS_FOR_PERCENT else part} of {counted(rows, 'row')}"


def _cell(value: Value | None) -> str:
    if isinstance(value, float) and abs(value) < 10**CELL_DIGITS:
        value = float(f"{value:.{CELL_DIGITS}g}")
    return "missing" if value is None else clipped(value_in_words(value), 40)
