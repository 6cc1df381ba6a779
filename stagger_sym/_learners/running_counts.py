"""Counts of a rule that are carried forward, so that reading them often costs little."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._data.kept import KeptRows
from stagger_sym._data.outcomes import Outcomes


class RunningCounts:
    def __init__(self) -> None:
        self._last: tuple[Boolean, range, np.ndarray] | None = None

    def of(self, rule: Boolean, rows: range, outcomes: Outcomes, count: Callable[[KeptRows], np.ndarray]) -> np.ndarray:
        """The rows must reach to the last. Only those since the last call are counted, if they are in the window."""
        start = rows.start
        known: np.ndarray | int = 0
        # Weighted counts are rounded, so a sum of them would depend on when they were read.
        if self._last and not outcomes.store.is_weighted:
            last_rule, last_rows, last_counts = self._last
            if (last_rule, last_rows.start) == (rule, rows.start) and last_rows.stop >= outcomes.window.start:
                start = last_rows.stop
                known = last_counts
        counts: np.ndarray = known + count(outcomes.kept().between(start))
        self._last = rule, rows, counts
        return counts
