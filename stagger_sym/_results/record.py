"""All that a model knows, in terms that outlive the learner. Views read this, and a model file holds it.

These fields, and those of the classes that they name, are the file format. A field keeps its name and meaning for
good, and a new one needs a default.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import UNKNOWN
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.schema import Schema
from stagger_sym._evidence import Counts
from stagger_sym._logic.atoms import Value
from stagger_sym._logic.canonical import Seen
from stagger_sym._results.change import Change, Link
from stagger_sym._results.concept import Characterization, Concept, Segment
from stagger_sym._results.history import Event, History, Journal, Snapshot
from stagger_sym._results.source import Source
from stagger_sym._results.timeline import Timeline
from stagger_sym._search.lineage import Lineage, Node


class Weight(NamedTuple):
    """The natural log of a factor on the odds, and the variance of that estimate."""

    log_factor: float
    variance: float


@dataclass(frozen=True)
class Weighted:
    """A characterization whose factor applies to the rows that it matches."""

    expr: Boolean
    weight: Weight


@dataclass(frozen=True)
class Slope:
    """The factor applies once for each spread that a number lies above the centre, up to `limit` either way."""

    weight: Weight
    centre: float
    spread: float
    limit: float


@dataclass(frozen=True)
class AttributeWeights:
    """The simple characterizations of one attribute, as a table. A row matches one of them at most."""

    name: str
    missing: Weight
    # One for each code of a nominal attribute, or for each interval of a number. An interval includes its upper cut.
    bins: tuple[Weight, ...]
    cuts: tuple[float, ...] = ()
    slope: Slope | None = None


@dataclass(frozen=True)
class Weights:
    """A row's odds are the prior odds times every factor that applies to it.

    With V the sum of those weights' variances, the log odds are divided by sqrt(1 + V * pi / 8) to allow for doubt.
    """

    prior: Weight
    characterizations: tuple[Weighted, ...] = ()
    attributes: tuple[AttributeWeights, ...] = ()
    concept: Weight | None = None  # for rows that the concept matches, beside any factor that it has above
    last_label: Weight | None = None  # multiplies the odds after a positive row, and divides them after a negative
    concept_share: float = 0.0  # of a prediction, the share that comes from the concept's counts in place of the odds
    settled: Weight | None = None  # the power to which the record's settled odds are raised, as one more factor


@dataclass(frozen=True)
class EarlierConcept:
    """One that would be a recurrence if it came back."""

    expr: Boolean
    counts: Counts
    first_held: int


@dataclass(frozen=True)
class Tally:
    """The running counts of a characterization that is counted row by row, as in the paper."""

    node: Node
    counts: Counts
    since: int  # the first row counted
    weight_change: float  # the recent average change of log LS and log LN, for each row
    least_variation: float | None  # the lowest share of the rarer infirming evidence since it was established


@dataclass(frozen=True)
class Record:
    """It shares the learner's schema, lineage, journal and arrays, so it is good until the next row is learned."""

    learner: str
    settings: dict[str, Value | None]  # the arguments of the public class, but for those that the schema holds
    schema: Schema
    rows: int  # learned over the model's whole life
    concept: Concept
    concept_node: Node | None
    since: int  # the row from which the concept has held
    first_held: int  # earlier than `since` if it has recurred
    steady_since: int  # the row from which its rate of errors has held
    frontier: tuple[Characterization, ...]  # strongest first, after the concept
    snapshot: Snapshot  # the search as it stands, with counts for the nodes off the frontier that are worth showing
    # By attribute: its values in recent rows, with None for missing. A number lists only None, if it was missing.
    # None in place of the list means that there were too many to keep.
    seen: dict[str, list[Value | None] | None]
    weights: Weights
    lineage: Lineage
    journal: Journal  # changes, events, earlier snapshots, accuracy over time, and the source
    kept: KeptRows
    earlier: tuple[EarlierConcept, ...] = ()  # the one that held longest ago first
    tallies: tuple[Tally, ...] = ()  # oldest first
    watched: Node | None = None  # the tallied characterization whose retraction would be a drift
    settled: Weights | None = None  # the odds for rows whose labels are not coming, unless the concept is sharp
    has_shocks: bool = False  # the rate swings from one stretch of rows to the next by more than chance
    given: Boolean | None = None  # the rule that the user gave to start from
    keep: Boolean | None = None  # and the clause that the concept always holds
    segments: tuple[Segment, ...] = ()  # of the rows since the last lasting change, the most useful first
    # Where the concept sums up a risk: the rule of the latest rows, which is then the one that `weights` call so.
    window_rule: Concept | None = None
    # A model of many classes has no rule or weights of its own, and its kept `probabilities` are the predicted codes.
    classes: tuple[Record, ...] = ()  # by code. A file's lack the schema and rows, and end with one for a class to come
    links: tuple[Link, ...] = ()

    @property
    def has_classes(self) -> bool:
        return self.schema.labels.classes is not None

    @property
    def changes(self) -> list[Change]:
        return self.journal.changes

    @property
    def events(self) -> list[Event]:
        return self.journal.events

    @property
    def source(self) -> Source:
        return self.journal.source

    @property
    def timeline(self) -> Timeline:
        return self.journal.timeline

    @property
    def snapshots(self) -> list[Snapshot]:
        """The earlier ones, and then the search as it stands."""
        return [*(past for past in self.journal.snapshots if past.row < self.rows), self.snapshot]

    @property
    def history(self) -> History:
        return self.journal.history(self.lineage)

    def seen_values(self, name: str) -> Seen | None:
        """What `_logic` needs to know of an attribute, to shorten and compare rules."""
        return seen_for_logic(self.schema, name, self.seen[name])

    def without_measures_of(self, name: str) -> Record:
        """With none of an attribute's recent values, cut points or weights."""

        def others(weights: Weights) -> Weights:
            return replace(weights, attributes=tuple(table for table in weights.attributes if table.name != name))

        settled = self.settled and others(self.settled)
        return replace(self, seen=self.seen | {name: [None]}, weights=others(self.weights), settled=settled)

    def without_rows(self) -> Record:
        """With nothing that quotes a row: no kept or waiting rows, examples or ids, and no checksum of a row."""
        journal = copy.copy(self.journal)
        journal.changes = [replace(change, examples=()) for change in journal.changes]
        journal.source = journal.source.without_rows()
        return replace(
            self,
            schema=self.schema.without_rows(),
            journal=journal,
            kept=replace(self.kept.last(0), times=None, utc_offsets=None),
        )


def paper_weights(prior_odds: float, frontier: Sequence[tuple[Boolean, Counts]]) -> Weights:
    """LN applies to every row, and LS / LN on top of it to those that match. The paper allows for no doubt."""
    prior = math.fsum([math.log(prior_odds), *(math.log(counts.ln) for _, counts in frontier)])
    weighted = (Weighted(expr, Weight(math.log(counts.ls / counts.ln), 0.0)) for expr, counts in frontier)
    return Weights(Weight(prior, 0.0), tuple(weighted))


def seen_in(schema: Schema, name: str, codes: np.ndarray) -> list[Value | None] | None:
    """An entry of `Record.seen`, from the attribute's column in some encoded rows."""
    attribute = schema.attributes[schema.index[name]]
    if not attribute.is_nominal:
        return [None] if np.isnan(codes).any() else []
    return None if UNKNOWN in codes else [attribute.decode(code) for code in np.unique(codes).tolist()]


def seen_for_logic(schema: Schema, name: str, seen: list[Value | None] | None) -> Seen | None:
    """There, infinity stands for any number. JSON cannot hold it."""
    return seen if seen or schema.attributes[schema.index[name]].is_nominal else [math.inf]
