"""A set of an input's rows."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from stagger_sym._data.arrays import Bools, Ints


@dataclass(frozen=True)
class Selection:
    """It starts at the first of `edges`, stops at the second, and so on. After an odd number it runs to the end.

    >>> Selection([2, 4]).toggled(np.array([3, 4, 7])).edges
    [2, 3, 4, 5, 7, 8]
    """

    edges: list[int] = field(default_factory=list)

    def holds(self, rows: Ints) -> Bools:
        held: Bools = np.searchsorted(self.edges, rows, side="right") % 2 == 1
        return held

    def toggled(self, rows: Ints) -> Selection:
        """Without those of these rows that it holds, and with the others."""
        edges = np.setxor1d(np.array(self.edges, np.int64), np.setxor1d(rows, rows + 1))
        return Selection(edges.tolist())

    def with_all_from(self, row: int) -> Selection:
        earlier = [edge for edge in self.edges if edge < row]
        return Selection(earlier if len(earlier) % 2 else [*earlier, row])


EVERY_ROW = Selection([0])
