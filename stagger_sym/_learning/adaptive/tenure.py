"""What is remembered of the present concept and of earlier ones."""

from __future__ import annotations

from dataclasses import dataclass

from sympy.logic.boolalg import Boolean

from stagger_sym._evidence import Counts
from stagger_sym._learning.adaptive.predictor import Odds

# Past this many earlier concepts, the one that held longest ago is dropped, and would be new if it came back.
MAX_ARCHIVED = 8
# Each of a rule's two rates of error is drawn toward their mean with the weight of this many rows.
POOLED_ROWS = 4.0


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
class Archived:
    expr: Boolean
    counts: Counts
    first_held: int


def error_rate(counts: Counts, expected: float = 0.25, weight: float = 1.5) -> float:
    return (counts.errors + weight * expected) / (counts.total + weight)


def odds_of(counts: Counts, errors: float | None = None) -> Odds:
    errors = error_rate(counts) if errors is None else errors
    unmatched = (counts.infirming_positive + POOLED_ROWS * errors) / (counts.total - counts.matched + POOLED_ROWS)
    return Odds(unmatched, 1 - (counts.infirming_negative + POOLED_ROWS * errors) / (counts.matched + POOLED_ROWS))
