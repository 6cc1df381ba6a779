"""The cells into which some atoms split one attribute's values, and the literals that select a choice of cells."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from itertools import groupby

from stagger_sym._logic.atoms import Atom, Literal, Value, just_below
from stagger_sym._logic.forms import Term


class NominalCells:
    """One cell for each value, and one for all the values yet to come unless `seen` closes the list."""

    def __init__(self, attribute: str, atoms: Iterable[Atom], seen: Collection[Value | None] | None) -> None:
        self.attribute = attribute
        values = [value for atom in atoms for value in atom.values or [None]] if seen is None else seen
        # The repr keeps 1 and True apart.
        self.values = list({repr(value): value for value in values}.values())
        self.bits = {repr(value): 1 << cell for cell, value in enumerate(self.values)}
        self.count = len(self.values) + (seen is None)

    def mask(self, atom: Atom) -> int:
        return sum(self.bits.get(repr(value), 0) for value in atom.values or [None])

    def alternatives(self, mask: int, sets: bool) -> list[Term]:
        """The fewest values that select these cells, as a disjunction of terms."""
        inside = [value for cell, value in enumerate(self.values) if mask >> cell & 1]
        outside = [value for cell, value in enumerate(self.values) if not mask >> cell & 1]
        takes_unseen = mask >> len(self.values)
        is_closed = self.count == len(self.values)
        if takes_unseen or (is_closed and len(outside) < len(inside)):
            return _none_of(self.attribute, outside, sets)
        return _any_of(self.attribute, inside, sets)


class NumericCells:
    """One cell for each interval between cuts, and a last one for missing. A single number is an interval too."""

    def __init__(self, attribute: str, atoms: Collection[Atom], seen: Collection[Value | None] | None) -> None:
        self.attribute = attribute
        points = {point for atom in atoms for point in _points(atom)}
        self.cuts = sorted({*(atom.value for atom in atoms if atom.is_threshold), *points, *map(just_below, points)})
        self.places = {cut: place for place, cut in enumerate(self.cuts)}
        self.intervals = len(self.cuts) + 1
        self.count = self.intervals + (seen is None or None in seen)

    def mask(self, atom: Atom) -> int:
        if atom.relation == "missing":
            return (self.count - self.intervals) << self.intervals
        if not atom.is_threshold:
            return sum({1 << self.places[point] for point in _points(atom)})
        below = (2 << self.places[atom.value]) - 1
        return below if atom.relation == "<=" else (1 << self.intervals) - 1 - below

    def alternatives(self, mask: int, sets: bool) -> list[Term]:
        """The fewest literals that select these cells, as a disjunction of terms."""
        takes_missing = bool(mask >> self.intervals)
        groups = [(bit, list(run)) for bit, run in groupby(range(self.intervals), key=lambda cell: mask >> cell & 1)]
        runs = [run for bit, run in groups if bit]
        gaps = [run for bit, run in groups if not bit]
        if all(map(self._is_point, gaps)):
            return _none_of(self.attribute, [*(self.cuts[gap[0]] for gap in gaps), *[None] * (not takes_missing)], sets)
        ranges = [run for run in runs if not self._is_point(run)]
        points = [self.cuts[run[0]] for run in runs if self._is_point(run)]
        return [
            *(self._between(run[0], run[-1], takes_missing and run is ranges[0]) for run in ranges),
            *_any_of(self.attribute, [*points, *[None] * (takes_missing and not ranges)], sets),
        ]

    def _is_point(self, run: list[int]) -> bool:
        return run[0] > 0 and run[-1] < len(self.cuts) and self.cuts[run[0] - 1] == just_below(self.cuts[run[-1]])

    def _between(self, first: int, last: int, or_missing: bool) -> Term:
        # A negated threshold holds on a missing value, so it covers that cell for free.
        bounds = []
        if first > 0:
            bounds.append(Atom(self.attribute, "<=" if or_missing else ">", self.cuts[first - 1]))
        if last < len(self.cuts):
            bounds.append(Atom(self.attribute, ">" if or_missing else "<=", self.cuts[last]))
        return tuple(Literal(atom, or_missing) for atom in bounds)


def _points(atom: Atom) -> list[float]:
    """Text stands in for a threshold that was redacted, and equals no number."""
    return [float(value) for value in atom.values if not isinstance(value, str)]


def cells_of(attribute: str, atoms: list[Atom], seen: Collection[Value | None] | None) -> NominalCells | NumericCells:
    if any(atom.is_threshold for atom in atoms):
        return NumericCells(attribute, atoms, seen)
    # The values of a numeric attribute are not listed: infinity stands for them, or there is only None.
    if seen is not None and set(seen) <= {None, math.inf} and any(atom.values for atom in atoms):
        seen = None
    only_asks_if_missing = all(atom.relation == "missing" for atom in atoms)
    if only_asks_if_missing and seen is not None and None in seen:
        seen = None
    return NominalCells(attribute, atoms, seen)


def _any_of(attribute: str, values: list[Value | None], sets: bool) -> list[Term]:
    return [(Literal(atom),) for atom in _atoms(attribute, values, sets)]


def _none_of(attribute: str, values: list[Value | None], sets: bool) -> list[Term]:
    return [tuple(Literal(atom, negated=True) for atom in _atoms(attribute, values, sets))]


def _atoms(attribute: str, values: list[Value | None], sets: bool) -> list[Atom]:
    named = [value for value in values if value is not None]
    atoms = [Atom(attribute, "in", named)] if sets and named else [Atom(attribute, "=", value) for value in named]
    return atoms + [Atom(attribute, "missing")] * (None in values)
