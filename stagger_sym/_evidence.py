"""Table 1 of the paper: the four counts, and the weights that follow from them."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Added to all four counts when one is zero (Haldane's correction), so that LS and LN stay finite.
ZERO_CORRECTION = 0.5


class Counts(NamedTuple):
    """How often a characterization was confirmed and infirmed.

    >>> counts = Counts(confirming_positive=8, infirming_positive=2, infirming_negative=1, confirming_negative=9)
    >>> counts.ls, round(counts.ln, 3)
    (8.0, 0.222)
    """

    confirming_positive: int = 0  # matched a positive row
    infirming_positive: int = 0  # did not match a positive row
    infirming_negative: int = 0  # matched a negative row
    confirming_negative: int = 0  # did not match a negative row

    @property
    def positives(self) -> int:
        return self.confirming_positive + self.infirming_positive

    @property
    def negatives(self) -> int:
        return self.infirming_negative + self.confirming_negative

    @property
    def matched(self) -> int:
        return self.confirming_positive + self.infirming_negative

    @property
    def errors(self) -> int:
        return self.infirming_positive + self.infirming_negative

    @property
    def total(self) -> int:
        return self.positives + self.negatives

    @property
    def ls(self) -> float:
        """Logical sufficiency: p(matched | positive) / p(matched | negative)."""
        return self._ratio(self.confirming_positive, self.infirming_negative)

    @property
    def ln(self) -> float:
        """Logical necessity: p(unmatched | positive) / p(unmatched | negative)."""
        return self._ratio(self.infirming_positive, self.confirming_negative)

    def _ratio(self, of_positives: int, of_negatives: int) -> float:
        extra = 0 if all(self) else ZERO_CORRECTION
        return ((of_positives + extra) * (self.negatives + 2 * extra)) / (
            (of_negatives + extra) * (self.positives + 2 * extra)
        )


def tally(matched: NDArray[np.bool_], positive: NDArray[np.bool_]) -> Counts:
    count = np.count_nonzero
    return from_totals(int(count(matched & positive)), int(count(matched)), int(count(positive)), len(matched))


def from_totals(matched_positives: int, matched: int, positives: int, rows: int) -> Counts:
    infirming_positive = positives - matched_positives
    infirming_negative = matched - matched_positives
    return Counts(matched_positives, infirming_positive, infirming_negative, rows - positives - infirming_negative)


def to_probability(log_odds: float) -> float:
    """Never overflows."""
    odds = math.exp(-abs(log_odds))
    return (1 if log_odds >= 0 else odds) / (1 + odds)
