"""The stream cut at each drift and recurrence, with the eras of one concept known as one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sympy.logic.boolalg import Boolean

from stagger_sym._logic.canonical import SeenValues, shortened
from stagger_sym._results.concept import Concept
from stagger_sym._results.history import Journal


@dataclass(frozen=True)
class Era:
    start: int
    stop: int
    concept: Concept  # as it stood at the end of the era, refinements included
    identity: int  # the number of the first era with this concept

    @property
    def rows(self) -> int:
        return self.stop - self.start


def eras_of(journal: Journal, now: Concept, rows: int, seen: SeenValues) -> list[Era]:
    """Oldest first. Rows before the oldest change still held, if others were dropped, belong to no era."""
    shifts = [change for change in journal.changes if change.kind != "noise"]
    starts = [journal.changes[0].onset if journal.changes_dropped else 0]
    for shift in shifts:
        starts.append(max(shift.onset, starts[-1]))
    concepts = [*(shift.before for shift in shifts), now]
    origins = [None, *(shift.recurs_from for shift in shifts)]
    eras: list[Era] = []
    identities: dict[Boolean, int] = {}
    for start, stop, concept, origin in zip(starts, [*starts[1:], rows], concepts, origins, strict=True):
        earlier = None if origin is None else era_at(eras, origin)
        # A recurrence may since have been refined, so it need not mean just what its first era did.
        inherited = earlier.identity if earlier and earlier.concept.found and concept.found else len(eras)
        eras.append(Era(start, stop, concept, identities.setdefault(shortened(concept.expr, seen), inherited)))
    return eras


def era_at(eras: Sequence[Era], row: int) -> Era | None:
    return next((era for era in eras if era.start <= row < era.stop), None)
