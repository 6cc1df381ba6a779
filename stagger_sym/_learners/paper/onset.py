"""Dating a change, which the paper does not do: the row from which a characterization's errors rose."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from stagger_sym._data.arrays import Bools, Floats

# The range holds every row whose log likelihood as the onset is within this of the best one's.
PLAUSIBLE = 3.0


class Onset(NamedTuple):
    row: int
    earliest: int
    latest: int
    evidence: float


def find_onset(errors: Bools, first_row: int) -> Onset:
    """The split into a lower and then a higher error rate that fits best.

    >>> find_onset(np.arange(100) >= 60, first_row=1000)[:3]
    (1060, 1060, 1060)
    """
    rows_before = np.arange(len(errors), dtype=float)
    errors_before = np.cumsum(errors, dtype=float) - errors
    rows_since = len(errors) - rows_before
    errors_since = errors.sum() - errors_before
    fit = _fit(errors_before, rows_before) + _fit(errors_since, rows_since)
    rose = errors_since * rows_before > errors_before * rows_since
    evidence = np.where(rose, fit - fit[0], 0.0)
    plausible = first_row + np.flatnonzero(evidence >= evidence.max() - PLAUSIBLE)
    return Onset(first_row + int(evidence.argmax()), int(plausible[0]), int(plausible[-1]), float(evidence.max()))


def _fit(errors: Floats, rows: Floats) -> Floats:
    outcomes = np.array([errors, rows - errors])
    return np.asarray((outcomes * np.log(outcomes.clip(1) / rows.clip(1))).sum(axis=0))
