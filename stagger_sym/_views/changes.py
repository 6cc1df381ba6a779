"""One change in words: what differs, and the evidence for its kind."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from stagger_sym._logic.canonical import equivalent, shortened
from stagger_sym._logic.forms import to_form
from stagger_sym._logic.wording import in_words, printable, value_in_words
from stagger_sym._results.change import Change
from stagger_sym._results.concept import Concept
from stagger_sym._results.difference import Bound, Difference, Scope, difference
from stagger_sym._views.eras import era_at
from stagger_sym._views.narrator import Narrator
from stagger_sym._views.phrases import counted, odds, percent

# A share of fewer rows than this is given as a count, since a percentage would overstate it.
FEW_ROWS = 20

_SCOPES: dict[Scope, str] = {
    "same": "On the values seen, the two rules mean the same.",
    "narrower": "The new rule is stricter: it matches only rows that the old one matched.",
    "wider": "The new rule is looser: it matches every row that the old one matched, and more.",
    "opposite": "The new rule is the exact opposite of the old.",
    "other": "",
}


def bound_in_words(bound: Bound) -> str:
    return f"{printable(bound.attribute)} {'<=' if bound.is_upper else '>'}"


@dataclass
class ChangeAccount:
    narrator: Narrator
    change: Change

    @cached_property
    def difference(self) -> Difference:
        return difference(self.change.before.expr, self.change.after.expr, self.narrator.seen)

    @property
    def kind(self) -> str:
        return f"{self.change.noise} noise" if self.change.noise else self.change.kind

    @property
    def title(self) -> str:
        return f"{self.kind} at {self.narrator.when(self.change.onset)}"

    @property
    def outcome(self) -> str:
        change = self.change
        return f"the rule stays: {change.after}" if change.kind == "noise" else f"{change.before}  →  {change.after}"

    @property
    def dating(self) -> str:
        change, when = self.change, self.narrator.when
        first, last = change.onset_range
        began = f"Began between rows {first:,} and {last:,}" if first < last else f"Began at row {first:,}"
        again = "" if change.recurs_from is None else f" Much the same rule first held from {when(change.recurs_from)}."
        return f"{began}, and was noticed at {when(change.detected)}.{again}"

    @property
    def refined(self) -> str:
        """What the new rule had become by the end of its era, if that is something else."""
        era = None if self.change.kind == "noise" else era_at(self.narrator.eras, self.change.onset)
        is_other = era and not equivalent(era.concept.expr, self.change.after.expr, self.narrator.seen)
        return f"refined to {era.concept}" if era and is_other else ""

    @cached_property
    def edits(self) -> dict[str, list[str]]:
        """The thresholds that were "moved", and the conditions that were "added" and "dropped", where there are any."""
        found = self.difference
        moves = [
            f"{bound_in_words(bound)} {value_in_words(before)} → {value_in_words(after)}"
            for bound, before, after in found.moved
        ]
        edits = {"moved": moves} | {
            verb: [in_words(shortened(condition, self.narrator.seen)) for condition in conditions]
            for verb, conditions in (("added", found.added), ("dropped", found.dropped))
        }
        return {verb: subjects for verb, subjects in edits.items() if subjects}

    @property
    def gist(self) -> str:
        """What differs, in one line."""
        return "; ".join(f"{verb} {', '.join(subjects)}" for verb, subjects in self.edits.items()) or self.outcome

    @property
    def effect(self) -> str:
        change, scope = self.change, self.difference.scope
        if change.kind == "noise":
            return ""
        rows = change.after.counts.total
        regrouped = "The same conditions are combined in another way." * (scope == "other" and not self.edits)
        share = percent(change.disagreements, rows)
        judged = f"Of {counted(rows, 'row')} since, {change.disagreements:,} ({share}) are now judged differently."
        both_found = change.before.found and change.after.found
        return f"{regrouped}{_SCOPES[scope] * both_found} {judged}".lstrip()

    @property
    def evidence(self) -> str:
        change = self.change
        facts = self._noise_facts() if change.kind == "noise" else self._drift_facts()
        return f"{facts} The odds that this was more than chance are {odds(change.evidence)}."

    @property
    def attributes(self) -> list[str]:
        """The columns of the example rows."""
        return sorted({*to_form(self.change.before.expr).attributes, *to_form(self.change.after.expr).attributes})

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
        was, now = Concept(change.before.expr, change.old_rule_since), change.after
        return (
            f"{facts} On those rows, precision went from {percent(was.precision)} to {percent(now.precision)} "
            f"and recall from {percent(was.recall)} to {percent(now.recall)}."
        )

    def _noise_facts(self) -> str:
        spans, label = (self.change.before.counts, self.change.old_rule_since), self.narrator.label
        false_alarms = [_share(counts.infirming_negative, counts.matched) for counts in spans]
        misses = [_share(counts.infirming_positive, counts.total - counts.matched) for counts in spans]
        rates = [
            f"When the rule said {label(said)}, it was wrong on {earlier} before this and on {since} after."
            for said, (earlier, since) in ((True, false_alarms), (False, misses))
        ]
        verdict = "Mainly one kind of error" if self.change.noise == "systematic" else "Both kinds of error"
        return f"{' '.join(rates)} {verdict} changed, and no other rule explained the rows better."


def _share(part: int, rows: int) -> str:
    return f"{percent(part, rows)} of rows" if rows >= FEW_ROWS else f"{part} of {counted(rows, 'row')}"
