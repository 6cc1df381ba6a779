"""The default learner, for one class against the rest. A class that seldom comes is seldom worked on."""

from __future__ import annotations

import copy
from dataclasses import dataclass, fields

from stagger_sym._learners.default import proposals
from stagger_sym._learners.default.learner import DefaultLearner
from stagger_sym._search.lineage import Error

# A class is rare while it has had under this share of the rows since it was last worked on.
RARE_SHARE = 0.04
# Its rule and its odds are then left alone until it has had this many times its earlier rows, within these bounds.
GROWTH = 1.5
FEWEST_ROWS = 24
MOST_ROWS = 128


@dataclass
class ClassLearner(DefaultLearner):
    """Its rows are counted together with those that were predicted, so that one which stops coming is noticed too."""

    worked: int = 0  # the row count at the last pause at which it was worked on
    counted: int = 0  # and at the last of any
    rows_since: float = 0.0  # its own, between those two
    rows_before: float = 0.0

    def copy_for(self, code: int) -> ClassLearner:
        """It shares the rows, the schema and the source."""
        shared = {id(part): part for part in (self.store, self.schema, self.journal.source)}
        other = ClassLearner(**{part.name: copy.deepcopy(getattr(self, part.name), shared) for part in fields(self)})
        other.outcomes.code = code
        return other

    def decide(self, *, values_went: bool) -> None:
        is_due = values_went or self._is_due
        if is_due:
            super().decide(values_went=values_went)
        self.rows_since = self._rows_since
        self.counted = self.store.rows
        if is_due:
            self.rows_before += self.rows_since
            self.rows_since = 0.0
            self.worked = self.store.rows

    def _answer_alarm(self, error: Error | None) -> None:
        if self._is_due:
            super()._answer_alarm(error)

    def _look(self) -> None:
        if self._is_due:
            super()._look()
        else:
            self._apply([proposals.SetRateAlarm()])

    @property
    def _is_due(self) -> bool:
        rows = self._rows_since
        is_common = self.rows_before + rows >= FEWEST_ROWS and rows >= RARE_SHARE * (self.store.rows - self.worked)
        return is_common or rows >= min(max(FEWEST_ROWS, GROWTH * self.rows_before), MOST_ROWS)

    @property
    def _rows_since(self) -> float:
        positive = self.outcomes.positive(self.counted)
        return self.rows_since + float(positive.sum() + self.outcomes.predicted(self.counted).sum()) / 2
