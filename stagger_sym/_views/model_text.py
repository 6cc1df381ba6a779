"""What a model learned, in plain sentences and in the user's terms. Every view takes its words from here."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, pairwise
from typing import Any

from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import WINDOW_ROWS
from stagger_sym._logic.canonical import Seen, equivalent, shortened
from stagger_sym._logic.wording import in_words, outline, printable, value_in_words
from stagger_sym._results.change import Change
from stagger_sym._results.concept import Concept
from stagger_sym._results.record import Record
from stagger_sym._results.source import Source
from stagger_sym._results.subjects import is_of_rate, replaces_rule
from stagger_sym._results.terms import Term
from stagger_sym._results.timeline import Stretch
from stagger_sym._views.dates import Dates, row_range
from stagger_sym._views.formatting import counted, percent, rounded_percent

# In the order of a Stretch's counts.
PREDICTORS = ("this model", "always the majority label", "repeat the last label")
# Below this share of positives, accuracy says little about a rule, so its lift is given too.
RARE_SHARE = 0.2
# With such a positive label, the target's name alone says what happened: "late", for "late is yes".
AFFIRMATIVE = ("yes", "y", "true", "t", "1")

# Fractions of a second, and the end of an ISO 8601 time where it is all zeros.
_OFFSET = re.compile(r"(?<=\d)[+-]\d\d:[\d:]+$")
_NEEDLESS_DIGITS = re.compile(r"[T ]00:00:00$|(?<=\d\d:\d\d):00(?![\d.:])|(?<=:\d\d)\.\d+")


@dataclass(frozen=True)
class Era:
    """The rows from one lasting change to the next."""

    start: int
    stop: int
    concept: Concept  # as it stood at the end of the era, refinements included
    identity: int  # the number of the first era whose rule means the same

    @property
    def rows(self) -> int:
        return self.stop - self.start


class ModelText:
    """Labels, dates, the rule and its past. Changes, segments and the search are worded in files of their own."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.target = printable(record.source.target or "the label")
        self.seen = cache(self._seen)

    @cached_property
    def dates(self) -> Dates:
        return Dates(self.record.source, self.record.rows)

    @cached_property
    def lasting(self) -> list[Change]:
        return [change for change in self.record.changes if change.kind != "noise"]

    @cached_property
    def eras(self) -> list[Era]:
        """Oldest first. Rows before the oldest change still held, if others were dropped, belong to no era."""
        record = self.record
        ends = self.lasting
        first = record.changes[0].onset if record.journal.changes_dropped else 0
        bounds = [*accumulate((change.onset for change in ends), max, initial=first), record.rows]
        concepts = [*(change.before for change in ends), record.concept]
        eras: list[Era] = []
        identities: dict[Boolean, int] = {}
        for (start, stop), concept in zip(pairwise(bounds), concepts, strict=True):
            eras.append(Era(start, stop, concept, identities.setdefault(shortened(concept.expr, self.seen), len(eras))))
        return eras

    @cached_property
    def first_kept(self) -> int:
        """The kept rows stand for all rows from about this one on."""
        return self.record.kept.oldest(self.record.rows)

    def label(self, positive: bool) -> str:
        labels = self.record.schema.labels
        if not positive and (labels.negatives_lumped or labels.negative_seen is None):
            return f"not {self.label(True)}"
        return value_in_words(labels.positive if positive else labels.negative)

    @property
    def outcome(self) -> str:
        return f"{self.target} is {self.label(True)}"

    @property
    def rate_name(self) -> str:
        """The subject of "went from 15% to 23%"."""
        if self.record.source.target_is_condition or self.record.source.out_of_column:
            return f"the rate of {self.target}"
        is_plain = self.record.source.target and self.label(True).lower() in AFFIRMATIVE
        return self.target if is_plain else f"the share of {self.label(True)}"

    @property
    def headline(self) -> str:
        if not self.record.concept.found:
            return f"No rule found for when {self.outcome}"
        return self.statement(self.record.concept)

    def statement(self, concept: Concept, verb: str = "is") -> str:
        """A rule that decides the label, as that. A risk, as the two rates."""
        lead_in, ending = self._around(concept, verb)
        return f"{lead_in} {outline(concept.expr).joined}" + f", {ending}" * bool(ending)

    def outline(self) -> tuple[str, list[str], str]:
        """The headline as a lead-in, the rule's alternatives, one to a line, and an ending."""
        concept = self.record.concept
        if not concept.found:
            return self.headline, [], ""
        lead_in, ending = self._around(concept, "is")
        return lead_in, outline(concept.expr).alternatives, ending

    @property
    def terms(self) -> list[Term]:
        """Of the rule, if it has several and they were counted."""
        concept = self.record.concept
        return concept.terms if len(concept.term_counts) > 1 else []

    def is_whole(self, rows: range) -> bool:
        """Whether figures for these rows are surely counts of them all. Older rows may have been thinned."""
        is_recent = rows.start >= self.record.rows - WINDOW_ROWS
        return is_recent or len(self.record.kept.between(rows.start, rows.stop)) == len(rows)

    def date(self, row: int) -> str | None:
        """On the local clock. Its offset is left out, as 22:00-04:00 would read as a range."""
        time = self.record.source.time_of(row)
        if time is None:
            return None
        local = _NEEDLESS_DIGITS.sub("", _OFFSET.sub("", time))
        return printable(re.sub(r"(?<=\d)T(?=\d)", " ", local))

    def when(self, row: int) -> str:
        date = self.date(row)
        if date and self.record.source.is_weighted:
            return date
        return f"{'about ' * (row not in self.record.source.times)}{date} (row {row:,})" if date else f"row {row:,}"

    def rows(self, start: int, stop: int) -> str:
        span = self.dates.span(start, stop)
        if span and self.record.source.is_weighted:
            return f"the rows of {span}"
        return row_range(start, stop) + f" ({span})" * bool(span)

    def began(self, row: int) -> str:
        """The date of a row, as precisely as the change that began there knows it."""
        bounds = (change.onset_range for change in self.lasting if change.onset == row)
        return self.dates.onset(row, next(bounds, (row, row)))

    def end_of(self, noise: Change) -> int:
        """The row at which it passed, or else at which the rule or its errors next changed."""
        later = (other.onset for other in self.record.changes if not is_of_rate(other) and other.onset > noise.onset)
        return noise.until or next(later, self.record.rows)

    def quality(self) -> list[str]:
        """How often the rule is right."""
        concept = self.record.concept
        counts = self.record.concept.counts
        if not self.record.rows:
            return ["No rows have been learned yet."]
        base_rate = percent(counts.positives, counts.total)
        if not concept.found:
            return [
                "No condition on the attributes tells the labels apart well enough to call it a rule.",
                f"Of {self._rows_of(concept)}, {base_rate} were {self.label(True)}.",
            ]
        positive = self.label(True)
        rows = self.counted_on(concept)
        if concept.is_risk:
            # A rule with a NOT around the whole is told by the rows that its conditions name.
            is_negated = outline(concept.expr).negated
            named = (counts.total - counts.matched, counts.infirming_positive)
            share, positives = named if is_negated else (counts.matched, counts.confirming_positive)
            is_exact = concept.counted is None or self.is_whole(concept.counted)
            return [
                f"Those rates are {'counted on' if is_exact else 'estimated from a sample of'} {rows}.",
                f"The condition holds for {percent(share, counts.total)} of those rows, "
                f"and for {percent(positives, counts.positives)} of the ones that are {positive}. "
                "It marks a risk, and does not decide the label.",
            ]
        usual = max(counts.positives, counts.negatives)
        sentences = [
            f"The rule is right on {percent(concept.accuracy)} of {rows}; "
            f"always saying {self.label(counts.positives > counts.negatives)} would be right on "
            f"{percent(usual, counts.total)}.",
            f"When it says {positive}, it is right {percent(concept.precision)} of the time (precision), "
            f"and it finds {percent(concept.recall)} of the rows that are {positive} (recall).",
        ]
        if 0 < counts.positives < RARE_SHARE * counts.total:
            sentences.append(
                f"Only {base_rate} of rows are {self.label(True)}, "
                f"so those it picks are {concept.lift:.1f} times as likely to be (lift)."
            )
        return sentences

    def keeping(self) -> list[str]:
        keep = self.record.keep
        return [] if keep is None else [f"“{in_words(keep)}” is kept as you gave it; only the rest is learned."]

    def duration(self) -> list[str]:
        """Since when the rule has held, and what it replaced."""
        record = self.record
        concept = self.record.concept
        *earlier, era = self.eras
        if not earlier:
            since = self.when(era.start) if era.start else "the start" + f" ({self.date(0)})" * bool(self.date(0))
            refined = " The rule has only been refined as rows came in." * concept.found
            return [f"No drift has been found since {since}.{refined}"] if record.rows else []
        latest = self.lasting[-1]
        if is_of_rate(latest):
            # The rule before a rate moved may differ by chance, so it is not set beside this one.
            if latest.pace == "gradual":
                return [f"The last lasting change built up {self.dates.between(*latest.onset_range)}."]
            return [f"The last lasting change dates from {self.began(era.start)}."]
        # A change's `after` may follow the rule as it is refined, so the rule's own age counts too.
        is_newer = record.concept_node is not None and record.concept_node.born > latest.detected
        is_refined = concept.found and (is_newer or not equivalent(latest.after.expr, concept.expr, self.seen))
        refined = ", with refinements along the way" * is_refined
        subject = "It has held" if concept.found else "That has been so"
        sentences = [f"{subject} since {self.when(era.start)}, for {counted(era.rows, 'row')}{refined}."]
        first = self.eras[era.identity]
        if first is not era and first is not earlier[-1] and concept.found:
            sentences.append(f"It had held before, first from {self.when(first.start)}.")
        elif latest.recurs_from is not None and concept.found:
            sentences.append(f"Much the same rule had held before, first from {self.when(latest.recurs_from)}.")
        replaced = earlier[-1].concept
        former = f"It replaced the rule that {self.statement(replaced)}."
        if replaced.is_risk:
            former = f"Just before that, {self.statement(replaced, 'was')}."
        sentences.append(former if replaced.found else "Before that there was no rule.")
        if (replacements := sum(map(replaces_rule, self.lasting))) > 1:
            at_least = "at least " * bool(record.journal.changes_dropped)
            times = "twice" if replacements == 2 else f"{replacements:,} times"
            sentences.append(f"In all, the rule has changed {at_least}{times}.")
        return sentences

    def _around(self, concept: Concept, verb: str) -> tuple[str, str]:
        """The words before and after a rule's conditions."""
        is_negated = outline(concept.expr).negated
        if not concept.is_risk:
            return f"{self.outcome} {'unless' if is_negated else 'when'}", ""
        rates = concept.precision, concept.rate_elsewhere
        there, elsewhere = map(rounded_percent, rates[::-1] if is_negated else rates)
        return f"{self.rate_name} {verb} {there} where", f"and {elsewhere} elsewhere"

    def _rows_of(self, concept: Concept) -> str:
        rows = concept.counted
        total = concept.counts.total
        if not rows:
            return counted(total, "recent row")
        if self.record.source.is_weighted:
            return f"{counted(total, 'row')} ({self.dates.with_rows(rows.start, rows.stop)})"
        is_part = self.is_whole(rows) and total < len(rows)
        return f"{total:,} of " * is_part + self.rows(rows.start, rows.stop)

    def counted_on(self, concept: Concept) -> str:
        return f"{self._rows_of(concept)}, {'which it was not fitted on' if concept.held_out else 'looking back'}"

    def _seen(self, name: str) -> Seen | None:
        # Rules of long ago name values that recent rows no longer show.
        schema = self.record.schema
        recent = self.record.seen_values(name)
        attribute = schema.attributes[schema.index[name]]
        if recent is None or attribute.kind == "ignored":
            return None
        return list(dict.fromkeys([*attribute.codes, *recent]))


def era_at(eras: Sequence[Era], row: int) -> Era | None:
    return next((era for era in eras if era.start <= row < era.stop), None)


def accuracies(score: Stretch, source: Source) -> list[tuple[str, str]]:
    """The model's test-then-train accuracy, then each baseline's. Weighted rows have no last label."""
    rows, _, *correct = score
    return [(name, percent(right, rows)) for name, right in zip(predictors(source), correct, strict=False)]


def predictors(source: Source) -> tuple[str, ...]:
    return PREDICTORS[:-1] if source.is_weighted else PREDICTORS


def rule_json(concept: Concept) -> dict[str, Any]:
    """The label's rate where the rule holds and elsewhere, and the rows that those were counted on."""
    rows = concept.counted
    return {
        "is_risk": concept.is_risk,
        "rate": concept.precision if concept.counts.matched else None,
        "rate_elsewhere": concept.rate_elsewhere if concept.counts.matched < concept.counts.total else None,
        "start": rows.start if rows else None,
        "stop": rows.stop if rows else None,
        "held_out": concept.held_out,
        "terms": [term._json() for term in concept.terms],
    }
