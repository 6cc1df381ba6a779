"""What a model learned, in plain sentences and in the user's terms. Every view takes its words from here."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from sympy.logic.boolalg import Boolean

from stagger_sym._logic.canonical import Seen, equivalent, shortened
from stagger_sym._logic.forms import Form, Term, to_expr, to_form
from stagger_sym._logic.wording import in_words, printable, value_in_words
from stagger_sym._results.change import Change
from stagger_sym._results.concept import Concept
from stagger_sym._results.record import Record
from stagger_sym._results.timeline import Stretch
from stagger_sym._search.lineage import Error, Node
from stagger_sym._views.dates import Dates
from stagger_sym._views.formatting import STATUS_WORDS, counted, percent

# In the order of a Stretch's counts.
PREDICTORS = ("this model", "always the majority label", "repeat the last label")
# Below this share of positives, accuracy says little about a rule, so its lift is given too.
RARE_SHARE = 0.2
# A derivation gives this many of the latest moves, and counts the rest.
MAX_MOVES = 30
# With such a positive label, the target's name alone says what happened: "late", for "late is yes".
AFFIRMATIVE = ("yes", "y", "true", "t", "1")

# Fractions of a second, and the end of an ISO 8601 time where it is all zeros.
_NEEDLESS_DIGITS = re.compile(r"[T ]00:00:00$|(?<=\d\d:\d\d):00(?![\d.:])|(?<=:\d\d)\.\d+")


@dataclass(frozen=True)
class Era:
    """The rows from one lasting change to the next."""

    start: int
    stop: int
    concept: Concept  # as it stood at the end of the era, refinements included
    identity: int  # the number of the first era with this concept

    @property
    def rows(self) -> int:
        return self.stop - self.start


class MoveText(NamedTuple):
    operator: str
    sponsors: list[str]
    result: str
    status: str


class ModelText:
    """Labels, dates, the rule and its past. Changes are worded in `changes.py` and `rates.py`."""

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
        # Where it was a rate that came back, the rule may be another.
        origins = [None, *(change.recurs_from if change.moved is None else None for change in ends)]
        eras: list[Era] = []
        identities: dict[Boolean, int] = {}
        for (start, stop), concept, origin in zip(pairwise(bounds), concepts, origins, strict=True):
            earlier = None if origin is None else era_at(eras, origin)
            # A recurrence may since have been refined, so it need not mean just what its first era did.
            inherited = earlier.identity if earlier and earlier.concept.found and concept.found else len(eras)
            identity = identities.setdefault(shortened(concept.expr, self.seen), inherited)
            eras.append(Era(start, stop, concept, identity))
        return eras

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
        is_plain = self.record.source.target and self.label(True).lower() in AFFIRMATIVE
        return self.target if is_plain else f"the share of {self.label(True)}"

    @property
    def headline(self) -> str:
        if not self.record.concept.found:
            return f"No rule found for when {self.outcome}"
        return f"{self.outcome} {clause(self.record.concept)}"

    def outline(self) -> tuple[str, list[str]]:
        """The headline as a lead-in and the rule's alternatives, one to a line."""
        if not self.record.concept.found:
            return self.headline, []
        terms, negated = to_form(self.record.concept.expr)
        groups = groupby(terms, key=lambda term: term[0].atom.attribute if _names_a_value(term) else term)
        alternatives = [in_words(to_expr(Form(tuple(group)))) for _, group in groups]
        return f"{self.outcome} {'unless' if negated else 'when'}", alternatives

    def date(self, row: int) -> str | None:
        time = self.record.source.time_of(row)
        return time and printable(re.sub(r"(?<=\d)T(?=\d)", " ", _NEEDLESS_DIGITS.sub("", time)))

    def when(self, row: int) -> str:
        date = self.date(row)
        return f"{'about ' * (row not in self.record.source.times)}{date} (row {row:,})" if date else f"row {row:,}"

    def began(self, row: int) -> str:
        """The date of a row, as precisely as the change that began there knows it."""
        bounds = (change.onset_range for change in self.lasting if change.onset == row)
        return self.dates.onset(row, next(bounds, (row, row)))

    def quality(self) -> list[str]:
        """How often the rule is right."""
        concept, counts = self.record.concept, self.record.concept.counts
        if not self.record.rows:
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

    def duration(self) -> list[str]:
        """Since when the rule has held, and what it replaced."""
        record, concept = self.record, self.record.concept
        *earlier, era = self.eras
        if not earlier:
            since = self.when(era.start) if era.start else "the start" + f" ({self.date(0)})" * bool(self.date(0))
            refined = " The rule has only been refined as rows came in." * concept.found
            return [f"No drift has been found since {since}.{refined}"] if record.rows else []
        latest = self.lasting[-1]
        if latest.moved is not None:
            # The rule before a rate moved may differ by chance, so it is not set beside this one.
            return [f"That is a summary of recent rows. The last lasting change dates from {self.began(era.start)}."]
        # A change's `after` may follow the rule as it is refined, so the rule's own age counts too.
        is_newer = record.concept_node is not None and record.concept_node.born > latest.detected
        is_refined = concept.found and (is_newer or not equivalent(latest.after.expr, concept.expr, self.seen))
        refined = ", with refinements along the way" * is_refined
        subject = "It has held" if concept.found else "That has been so"
        sentences = [f"{subject} since {self.when(era.start)}, for {counted(era.rows, 'row')}{refined}."]
        first = self.eras[era.identity]
        if first is not era and first is not earlier[-1] and concept.found:
            sentences.append(f"It had held before, first from {self.when(first.start)}.")
        replaced = earlier[-1].concept
        former = f"It replaced the rule that {self.outcome} {clause(replaced)}."
        sentences.append(former if replaced.found else "Before that there was no rule.")
        if (replacements := sum(change.moved is None for change in self.lasting)) > 1:
            at_least = "at least " * bool(record.journal.changes_dropped)
            times = "twice" if replacements == 2 else f"{replacements:,} times"
            sentences.append(f"In all, the rule has changed {at_least}{times}.")
        return sentences

    def derivation(self) -> list[tuple[str, list[MoveText]]]:
        """How the rule was built, from the sponsorship DAG: oldest first, each error with the moves that it led to."""
        lineage, concept = self.record.lineage, self.record.concept_node
        if concept is None:
            return [("There is no rule yet.", [])]
        nodes = [node for node in reversed(lineage.ancestry(concept)) if lineage.operator(node)]
        if not nodes:
            return [("The rule is a simple characterization, so it needed no sponsors.", [])]

        def move(node: Node) -> MoveText:
            facts, sponsors = lineage.graph.nodes[node], [in_words(each.expr) for each in lineage.sponsors(node)]
            return MoveText(facts["operator"], sponsors, in_words(node.expr), STATUS_WORDS[facts["status"]])

        earlier, latest = nodes[:-MAX_MOVES], nodes[-MAX_MOVES:]
        steps: list[tuple[str, list[MoveText]]] = []
        if earlier:
            steps.append((f"After {counted(len(earlier), 'earlier move')}:", []))
        for (row, error), made in groupby(latest, key=lambda node: (node.born, lineage.graph.nodes[node]["error"])):
            steps.append((f"At {self.when(row)}, {self.error(error)} led to:", list(map(move, made))))
        return steps

    def error(self, error: Error) -> str:
        return f"an error of {error} (wrongly expected {self.label(error == 'commission')})"

    def _seen(self, name: str) -> Seen | None:
        # Rules of long ago name values that recent rows no longer show.
        schema, recent = self.record.schema, self.record.seen_values(name)
        attribute = schema.attributes[schema.index[name]]
        if recent is None or attribute.kind == "ignored":
            return None
        return list(dict.fromkeys([*attribute.codes, *recent]))


def era_at(eras: Sequence[Era], row: int) -> Era | None:
    return next((era for era in eras if era.start <= row < era.stop), None)


def accuracies(score: Stretch) -> list[tuple[str, str]]:
    """The model's test-then-train accuracy, then each baseline's."""
    rows, _, *correct = score
    return [(name, percent(right, rows)) for name, right in zip(PREDICTORS, correct, strict=True)]


def clause(concept: Concept) -> str:
    """The rule as it follows its outcome: "when ..." or, with a NOT around the whole, "unless ..."."""
    terms, negated = to_form(concept.expr)
    return f"{'unless' if negated else 'when'} {in_words(to_expr(Form(terms)))}"


def _names_a_value(term: Term) -> bool:
    return len(term) == 1 and term[0].atom.relation == "=" and not term[0].negated
