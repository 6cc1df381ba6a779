"""What SymPy does not know: one attribute's values exclude each other, and thresholds are ordered.

The atoms on an attribute split its values into cells. A set of cells is a bit mask, and this module
translates between literals and such masks.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import groupby

from stagger_sym._logic.atoms import Atom, Literal, Value
from stagger_sym._logic.forms import Term

# The values that an attribute has shown, with None for missing.
Seen = Collection[Value | None]


class NominalCells:
    """One cell for each value, and one for all the values yet to come unless `seen` closes the list."""

    def __init__(self, attribute: str, atoms: Iterable[Atom], seen: Seen | None) -> None:
        values = [atom.value for atom in atoms] if seen is None else seen
        self.atoms = [Atom(attribute, "missing" if value is None else "=", value) for value in values]
        self.count = len(self.atoms) + (seen is None)

    def mask(self, atom: Atom) -> int:
        return 1 << self.atoms.index(atom) if atom in self.atoms else 0

    def alternatives(self, mask: int) -> list[Term]:
        """The fewest literals that select these cells, as a disjunction of terms."""
        inside = [atom for cell, atom in enumerate(self.atoms) if mask >> cell & 1]
        outside = [atom for cell, atom in enumerate(self.atoms) if not mask >> cell & 1]
        takes_unseen = mask >> len(self.atoms)
        is_closed = self.count == len(self.atoms)
        if takes_unseen or (is_closed and len(outside) < len(inside)):
            return [tuple(Literal(atom, negated=True) for atom in outside)]
        return [(Literal(atom),) for atom in inside]


class NumericCells:
    """One cell for each interval between thresholds, and a last one for missing."""

    def __init__(self, attribute: str, atoms: Iterable[Atom], seen: Seen | None) -> None:
        self.attribute = attribute
        self.cuts = sorted({atom.value for atom in atoms if atom.is_threshold})
        self.intervals = len(self.cuts) + 1
        self.count = self.intervals + (seen is None or None in seen)

    def mask(self, atom: Atom) -> int:
        if atom.relation == "missing":
            return (self.count - self.intervals) << self.intervals
        below = (2 << self.cuts.index(atom.value)) - 1
        return below if atom.relation == "<=" else (1 << self.intervals) - 1 - below

    def alternatives(self, mask: int) -> list[Term]:
        """The fewest literals that select these cells, as a disjunction of terms."""
        takes_missing = bool(mask >> self.intervals)
        missing = Atom(self.attribute, "missing")
        groups = groupby(range(self.intervals), key=lambda cell: mask >> cell & 1)
        runs = [list(cells) for is_inside, cells in groups if is_inside]
        if not runs or len(runs[0]) == self.intervals:
            return [(Literal(missing, negated=not takes_missing),)]
        return [self._between(run[0], run[-1], takes_missing and run is runs[0]) for run in runs]

    def _between(self, first: int, last: int, or_missing: bool) -> Term:
        # A negated threshold holds on a missing value, so it covers that cell for free.
        bounds = []
        if first > 0:
            bounds.append(Atom(self.attribute, "<=" if or_missing else ">", self.cuts[first - 1]))
        if last < len(self.cuts):
            bounds.append(Atom(self.attribute, ">" if or_missing else "<=", self.cuts[last]))
        return tuple(Literal(atom, or_missing) for atom in bounds)


def cells_of(attribute: str, atoms: list[Atom], seen: Seen | None) -> NominalCells | NumericCells:
    if any(atom.is_threshold for atom in atoms):
        return NumericCells(attribute, atoms, seen)
    only_asks_if_missing = all(atom.relation == "missing" for atom in atoms)
    if only_asks_if_missing and seen is not None and None in seen:
        seen = None
    return NominalCells(attribute, atoms, seen)
