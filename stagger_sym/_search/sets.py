"""Sets of values in the window's search, which grows single values but takes a set that it is given as one literal."""

from __future__ import annotations

import numpy as np

from stagger_sym._data.arrays import Bools, Floats
from stagger_sym._search.conditions import LISTED, WORD, Conditions, match_rows
from stagger_sym._search.table import LiteralTable


class Sets:
    """In the table a set is one LISTED condition, whose value is its number here."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}
        self._entries: list[Conditions] = []

    def folded(self, conditions: Conditions) -> Conditions:
        is_listed = conditions["relation"] == LISTED
        if not np.count_nonzero(is_listed):
            return conditions
        lasts = np.flatnonzero(~is_listed)
        folded = conditions[lasts]
        for at, entries in enumerate(np.split(conditions, lasts[:-1] + 1)):
            if len(entries) > 1:
                entries = entries.copy()
                entries["ends_term"][-1] = True
                number = self._numbers.setdefault(entries.tobytes(), len(self._entries))
                if number == len(self._entries):
                    self._entries.append(entries)
                folded["relation"][at] = LISTED
                folded["value"][at] = number
        return folded

    def fill_in(self, table: LiteralTable, columns: Floats, start: int, positive: Bools) -> None:
        """Give each set its rows, and the cost of naming its values."""
        if not self._entries:
            return
        conditions = table.conditions[: 2 * table.totals["columns"][0] : 2]
        for at in np.flatnonzero(conditions["relation"] == LISTED):
            entries = self._entries[int(conditions["value"][at])]
            matched = match_rows(entries, False, columns, start, start + len(positive))
            placed = np.concatenate([matched[positive], matched[~positive], np.zeros(-len(positive) % WORD, bool)])
            table.bits[:, at] = np.packbits(placed, bitorder="little").view("<i8")
            table.costs[2 * at] *= len(entries)

    def unfolded(self, conditions: Conditions) -> Conditions:
        if not self._entries or not len(conditions):
            return conditions
        parts = []
        for at, (_, relation, value, _, ends_term) in enumerate(conditions.tolist()):
            parts.append(self._entries[int(value)].copy() if relation == LISTED else conditions[at : at + 1])
            parts[-1]["ends_term"][-1] = ends_term
        return np.concatenate(parts)
