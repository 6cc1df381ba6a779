"""A dated change in the stream."""

from __future__ import annotations

import typing
from dataclasses import dataclass, field

from stagger_sym._evidence import Counts
from stagger_sym._logic.atoms import Value
from stagger_sym._results.concept import Concept

ChangeKind = typing.Literal["drift", "recurrence", "noise"]
NoiseKind = typing.Literal["systematic", "random"]


@dataclass(frozen=True)
class Example:
    """A row since the onset, cut down to the attributes that either rule uses."""

    row: int
    values: dict[str, Value | None]
    positive: bool
    matched_before: bool
    matched_after: bool


@dataclass(frozen=True)
class Change:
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

    def __str__(self) -> str:
        if self.kind == "noise":
            return f"{self.noise} noise from row {self.onset:,}; the rule stays: {self.after}"
        return f"{self.kind} at row {self.onset:,}: from {self.before} to {self.after}"
