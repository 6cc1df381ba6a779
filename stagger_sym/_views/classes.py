"""A model of many classes in words: each class's rule, and who lost and who gained at each change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sympy import true

from stagger_sym._logic.wording import in_words, value_in_words
from stagger_sym._results.change import Change, moves_of_classes
from stagger_sym._results.record import Record
from stagger_sym._views.formatting import counted, listed, percent, rounded_percent
from stagger_sym._views.model_text import ModelText
from stagger_sym._views.rates import when_of

# A sentence names this many classes, and counts the rest.
NAMED_CLASSES = 4


@dataclass(frozen=True)
class ClassText:
    code: int
    record: Record  # against the rest
    share: float  # of all the rows so far

    @property
    def name(self) -> str:
        return value_in_words(self.record.schema.labels.positive)

    @property
    def cells(self) -> tuple[str, str, str, str, str]:
        """Its share of all rows, of those that its rule matches and of the others; its name; and the rule."""
        rule = self.record.concept
        is_counted = rule.found and rule.counts.matched
        there, elsewhere = (rounded_percent(one) if is_counted else "" for one in (rule.precision, rule.rate_elsewhere))
        return percent(self.share), there, elsewhere, self.name, str(rule)


def class_texts(record: Record) -> list[ClassText]:
    """The commonest first."""
    totals = [own.timeline.total for own in record.classes]
    texts = (
        ClassText(code, own, total.positives / (total.rows or 1))
        for code, (own, total) in enumerate(zip(record.classes, totals, strict=True))
    )
    return sorted(texts, key=lambda text: -text.share)


def largest(changes: Sequence[Change], most: int) -> list[Change]:
    """Those in which most rows went to another class, oldest first."""

    def rows_moved(change: Change) -> float:
        rows = change.period_after.counts.matched if change.period_after else 0
        return rows * sum(abs(after - before) for _, before, after in change.class_rates)

    return sorted(sorted(changes, key=rows_moved)[-most:], key=lambda change: change.onset)


def sentence_of(model: ModelText, change: Change) -> str:
    when = when_of(model, change)
    rows = "among all rows" if change.where is true else f"where {in_words(change.where)}"
    moves = moves_of_classes(change, rounded_percent, NAMED_CLASSES)
    ending = "."
    if change.kind == "noise":
        ending = "; it has not passed yet." if change.until is None else "; it passed."
    elif change.kind == "recurrence":
        ending = ". That was a return to an earlier state."
    if not moves:
        labels = model.record.schema.labels.classes or []
        names = listed(value_in_words(labels[code]) for code in change.classes)
        moves = f"the classes' shares held, but other kinds of rows were {names}"
    return f"{when[0].upper()}{when[1:]}, {rows}, {moves}{ending}"


def compared(model: ModelText, change: Change) -> str:
    """Which rows the shares are of, for a reader to count."""
    periods = [period for period in (change.period_before, change.period_after) if period]
    spans = " against ".join(model.dates.with_rows(period.start, period.stop) for period in periods)
    return spans + ", estimated from a sample" * (not all(period.exact for period in periods))


def tally(record: Record) -> str:
    episodes = sum(change.kind == "noise" for change in record.changes)
    counts = (len(record.changes) - episodes, "lasting change"), (episodes, "episode")
    return listed(counted(*count) for count in counts if count[0]) if record.changes else "none found"
