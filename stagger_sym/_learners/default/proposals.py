"""All that a tracker can ask for. It changes nothing outside itself: the learner applies these, in their order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.findings import Episode
from stagger_sym._changes.shifts import Shift
from stagger_sym._data.arrays import Floats
from stagger_sym._logic.forms import Term
from stagger_sym._results.change import Change, NoiseKind
from stagger_sym._search.backtracking import Retraction
from stagger_sym._search.lineage import Node
from stagger_sym._weights.predictor import TrustedRule


class Derivation(NamedTuple):
    """How a search reached a rule."""

    expr: Boolean  # canonical
    terms: Sequence[Term]  # what it ORed together, each with its literals in the order in which they were ANDed
    negated: bool = False  # whether it put NOT around them
    retractions: Mapping[Node, Retraction] = {}  # of the backtracking that came first


@dataclass(frozen=True)
class EstablishRule:
    """Retract what backtracking found to fail, and make this the window's rule."""

    derivation: Derivation


@dataclass(frozen=True)
class TryRivals:
    """Have these rules on trial beside the window's rule, and no others."""

    derivations: tuple[Derivation, ...]


@dataclass(frozen=True)
class TrySummary:
    """Have this summary on trial, or none."""

    derivation: Derivation | None


@dataclass(frozen=True)
class AdoptSummary:
    """Retract the summary, for this reason and on the rows since this one. The one on trial, if any, takes over."""

    reason: str
    since: int | None = None
    retractions: tuple[tuple[Node, Retraction], ...] = ()  # of the backtracking that led to it; each has its own reason


@dataclass(frozen=True)
class PredictWith:
    """The window's rule, then its rivals, and last this many earlier concepts."""

    rules: tuple[TrustedRule, ...]
    earlier: int


@dataclass(frozen=True)
class SetAlarm:
    """Hold an inquiry at an error from row `due` on, or sooner if the errors have risen by `level` nats."""

    level: float
    due: int
    hazard: float
    reset: bool  # the errors so far have been explained


@dataclass(frozen=True)
class SetRateAlarm:
    """Look at the rate at row `due`, or from row `allowed` on if its log odds seem to be off by `rise`."""

    rise: float = 0.0
    allowed: int = 0
    due: int | None = None


@dataclass(frozen=True)
class Recount:
    """The concept is another, though nothing changed in the stream. The last change must end with it."""


@dataclass(frozen=True)
class RuleReplaced:
    """The window's rule took the place of the sharp rule `before`."""

    dated: Dated
    before: Boolean
    detected: int
    recurs_from: int | None
    revises: int = 0  # the id of the change, if it has been told already
    mistaken: tuple[Change, ...] = ()  # earlier tellings of it, from before its rule was found


@dataclass(frozen=True)
class DriftUndone:
    """Refining has led back to the rule before, so there was no drift."""

    drift: Change


@dataclass(frozen=True)
class NoiseBegan:
    """The rule stays, with more errors."""

    dated: Dated
    rule: Boolean
    kind: NoiseKind
    until: int | None


@dataclass(frozen=True)
class NoiseEnded:
    id: int
    until: int


@dataclass(frozen=True)
class NoiseHasStructure:
    """What was told as noise lies in a slice, which the scan will name."""

    noise: Change


@dataclass(frozen=True)
class Unexplained:
    """Something happened that no rule explains, so scan up to this row even while one is sharp."""

    until: int


@dataclass(frozen=True)
class ScanFound:
    """These take the place of the provisional changes."""

    shifts: tuple[Shift, ...]
    episodes: tuple[Episode, ...]
    expected: Floats  # the chances of the latest kept rows under odds that are blind to time


@dataclass(frozen=True)
class MakeFinal:
    """No scan will revise the changes that began by this row."""

    row: int


@dataclass(frozen=True)
class WeighConjunctions:
    """These are the conjunctions of the settled odds."""

    terms: tuple[Term, ...]


Move = EstablishRule | TryRivals | TrySummary | AdoptSummary | WeighConjunctions
RuleNews = RuleReplaced | DriftUndone | NoiseBegan | NoiseEnded | NoiseHasStructure
ScanNews = ScanFound | MakeFinal
Proposal = Move | RuleNews | ScanNews | PredictWith | SetAlarm | SetRateAlarm | Unexplained | Recount
