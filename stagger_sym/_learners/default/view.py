"""What a tracker may read at one decision."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from stagger_sym._data.arrays import Ints
from stagger_sym._data.outcomes import Outcomes
from stagger_sym._learners.default.regime import Regime
from stagger_sym._results.change import Change
from stagger_sym._search.translation import Translator


@dataclass(frozen=True)
class View:
    outcomes: Outcomes  # the store, as this label sees it
    translator: Translator
    kinds: Ints  # of the attributes, as the searches take them
    regime: Regime
    max_literals: int
    changes: Sequence[Change] = ()  # those that stand, by onset
    provisional: Collection[int] = ()  # the ids of those that a scan may still revise
    next_id: int = 1  # what the next change to be reported will get
    era_start: int = 0  # the onset of the last lasting change
    has_dates: bool = False  # the rows' times are dates, and not plain numbers

    @property
    def now(self) -> int:
        return self.outcomes.store.rows

    def change(self, number: int) -> Change | None:
        """The one with this id. No change has the id 0."""
        if not number:
            return None
        return next((change for change in reversed(self.changes) if change.id == number), None)
