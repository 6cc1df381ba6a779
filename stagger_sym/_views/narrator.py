"""What a model learned, in plain sentences and in the user's terms. The terminal and the report share them."""

from __future__ import annotations

import re
from functools import cache, cached_property
from itertools import groupby

from stagger_sym._learners.learner import Learner
from stagger_sym._logic.canonical import equivalent
from stagger_sym._logic.cells import Seen
from stagger_sym._logic.forms import Form, Term, to_expr, to_form
from stagger_sym._logic.wording import in_words, printable, value_in_words
from stagger_sym._results.concept import Concept
from stagger_sym._results.timeline import Stretch, Timeline
from stagger_sym._views.eras import Era, eras_of
from stagger_sym._views.phrases import counted, percent

# In the order of a Stretch's counts.
PREDICTORS = ("this model", "always the majority label", "repeat the last label")
# Below this share of positives, accuracy says little about a rule, so its lift is given too.
RARE_SHARE = 0.2

# Fractions of a second, and the end of an ISO 8601 time where it is all zeros.
_IDLE_DIGITS = re.compile(r"[T ]00:00:00$|(?<=\d\d:\d\d):00(?![\d.:])|(?<=:\d\d)\.\d+")


class Narrator:
    def __init__(self, learner: Learner) -> None:
        self.learner = learner
        self.rows = learner.window.rows
        self.concept = learner.concept()
        self.changes = learner.journal.changes
        self.source = learner.journal.source
        self.target = printable(self.source.target or "the label")
        self.seen = cache(self._seen)

    @cached_property
    def eras(self) -> list[Era]:
        return eras_of(self.learner.journal, self.concept, self.rows, self.seen)

    @cached_property
    def timeline(self) -> Timeline:
        return self.learner.history().timeline

    def label(self, positive: bool) -> str:
        labels = self.learner.schema.labels
        if not positive and (labels.negatives_lumped or labels.negative_seen is None):
            return f"not {self.label(True)}"
        return value_in_words(labels.positive if positive else labels.negative)

    @property
    def outcome(self) -> str:
        return f"{self.target} is {self.label(True)}"

    @property
    def headline(self) -> str:
        if not self.concept.found:
            return f"No rule found for when {self.outcome}"
        return f"{self.outcome} {clause(self.concept)}"

    def outline(self) -> tuple[str, list[str]]:
        """The headline as a lead-in and the rule's alternatives, one to a line."""
        if not self.concept.found:
            return self.headline, []
        terms, negated = to_form(self.concept.expr)
        groups = groupby(terms, key=lambda term: term[0].atom.attribute if _names_a_value(term) else term)
        alternatives = [in_words(to_expr(Form(tuple(group)))) for _, group in groups]
        return f"{self.outcome} {'unless' if negated else 'when'}", alternatives

    def date(self, row: int) -> str | None:
        time = self.source.time_of(row)
        return time and printable(re.sub(r"(?<=\d)T(?=\d)", " ", _IDLE_DIGITS.sub("", time)))

    def when(self, row: int) -> str:
        date = self.date(row)
        return f"{'about ' * (row not in self.source.times)}{date} (row {row:,})" if date else f"row {row:,}"

    def quality(self) -> list[str]:
        concept, counts = self.concept, self.concept.counts
        if not self.rows:
            return ["No rows have been learned yet."]
        base_rate = percent(counts.positives, counts.total)
        if not concept.found:
            return [
                "No condition on the attributes tells the labels apart well enough to call it a rule.",
                f"Of {counted(counts.total, 'recent row')}, {base_rate} were {self.label(True)}.",
            ]
        usual = max(counts.positives, counts.negatives)
        sentences = [
            f"Looking back, the rule is right on {percent(concept.accuracy)} of {counted(counts.total, 'recent row')}; "
            f"always saying {self.label(counts.positives > counts.negatives)} would be right on "
            f"{percent(usual, counts.total)}.",
            f"When it says {self.label(True)}, it is right {percent(concept.precision)} of the time (precision), "
            f"and it finds {percent(concept.recall)} of the rows that are {self.label(True)} (recall).",
        ]
        if 0 < counts.positives < RARE_SHARE * counts.total:
            sentences.append(
                f"Only {base_rate} of rows are {self.label(True)}, "
                f"so those it picks are {concept.lift:.1f} times as likely to be (lift)."
            )
        return sentences

    def tenure(self) -> list[str]:
        """Since when the rule has held, and what it replaced."""
        *earlier, era = self.eras
        if not earlier:
            since = self.when(era.start) if era.start else "the start" + f" ({self.date(0)})" * bool(self.date(0))
            refined = " The rule has only been refined as rows came in." * self.concept.found
            return [f"No drift has been found since {since}.{refined}"] if self.rows else []
        first_form = next(change.after for change in reversed(self.changes) if change.kind != "noise")
        is_refined = self.concept.found and not equivalent(first_form.expr, self.concept.expr, self.seen)
        refined = ", with refinements along the way" * is_refined
        subject = "It has held" if self.concept.found else "That has been so"
        sentences = [f"{subject} since {self.when(era.start)}, for {counted(era.rows, 'row')}{refined}."]
        first = self.eras[era.identity]
        if first is not era and first is not earlier[-1] and self.concept.found:
            sentences.append(f"It had held before, first from {self.when(first.start)}.")
        replaced = earlier[-1].concept
        former = f"It replaced the rule that {self.outcome} {clause(replaced)}."
        sentences.append(former if replaced.found else "Before that there was no rule.")
        if len(earlier) > 1:
            at_least = "at least " * bool(self.learner.journal.changes_dropped)
            times = "twice" if len(earlier) == 2 else f"{len(earlier):,} times"
            sentences.append(f"In all, the rule has changed {at_least}{times}.")
        return sentences

    def accuracies(self, score: Stretch | None = None) -> list[tuple[str, str]]:
        """The model's test-then-train accuracy, then each baseline's."""
        rows, _, *correct = score or self.timeline.total
        return [(name, percent(right, rows)) for name, right in zip(PREDICTORS, correct, strict=True)]

    def _seen(self, name: str) -> Seen | None:
        # Rules of long ago name values that the window no longer shows.
        schema, recent = self.learner.schema, self.learner.seen_values(name)
        attribute = schema.attributes[schema.index[name]]
        if recent is None or attribute.kind == "ignored":
            return None
        return list(dict.fromkeys([*attribute.codes, *recent]))


def clause(concept: Concept) -> str:
    """The rule as it follows its outcome: "when ..." or, with a NOT around the whole, "unless ..."."""
    terms, negated = to_form(concept.expr)
    return f"{'unless' if negated else 'when'} {in_words(to_expr(Form(terms)))}"


def _names_a_value(term: Term) -> bool:
    return len(term) == 1 and term[0].atom.relation == "=" and not term[0].negated
