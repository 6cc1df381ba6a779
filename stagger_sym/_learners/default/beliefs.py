"""What the default learner holds to be true: the concept, since when, its rivals, and the concepts before it."""

from __future__ import annotations

from dataclasses import dataclass, field

from sympy import false
from sympy.logic.boolalg import Boolean

from stagger_sym._results.record import EarlierConcept, Record
from stagger_sym._search.lineage import Node


@dataclass
class Tenure:
    """The time for which a concept has held."""

    since: int = 0
    calm_since: int = 0  # when its rates of error last changed
    former_since: int = 0  # the `calm_since` of the concept before, which dating this one's onset looks back to
    first_held: int = 0  # earlier than `since` for a recurrence
    noisy: bool = False  # the latest change is noise that has not ended

    @property
    def recalled(self) -> bool:
        return self.first_held < self.since


@dataclass(frozen=True)
class Rival:
    """A rule on trial, which would have taken over at `onset`."""

    expr: Boolean
    onset: int


@dataclass
class Beliefs:
    rule: Boolean = field(default_factory=lambda: false)
    tenure: Tenure = field(default_factory=Tenure)
    rivals: list[Rival] = field(default_factory=list)
    leader: Rival | None = None  # the rival that explains the recent errors best, and seeds the next search
    archive: list[EarlierConcept] = field(default_factory=list)

    @classmethod
    def from_record(cls, record: Record, rivals: list[Node]) -> Beliefs:
        latest, since = record.journal.latest, record.since
        noisy = latest is not None and latest.kind == "noise" and latest.onset == record.steady_since
        onsets = [0, *(change.onset for change in record.changes)]
        former_since = max((onset for onset in onsets if onset < since), default=0) if since in onsets else since
        tenure = Tenure(since, record.steady_since, former_since, record.first_held, noisy)
        on_trial = [Rival(node.expr, max(node.born, since)) for node in rivals]
        return cls(record.concept.expr, tenure, on_trial, archive=list(record.earlier))
