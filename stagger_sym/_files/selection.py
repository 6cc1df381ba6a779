"""A set of an input's rows."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from stagger_sym._data.arrays import Bools, Ints


@dataclass(frozen=True)
class Selection:
    """It starts at the first of `edges`, stops at the second, and so on. After an odd number it runs to the end.

    >>> Selection.of(np.array([False, True, True, False]), and_the_rest=True).edges
    [1, 3, 4]
    """

    edges: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, marked: Bools, *, and_the_rest: bool) -> Selection:
        return cls(np.flatnonzero(np.diff(marked, prepend=False, append=and_the_rest)).tolist())

    def holds(self, rows: Ints) -> Bools:
        held: Bools = np.searchsorted(self.edges, rows, side="right") % 2 == 1
        return held


EVERY_ROW = Selection([0])
