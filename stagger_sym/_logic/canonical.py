"""The canonical form, and comparison by meaning.

SymPy does not know that one attribute's values exclude each other, or that thresholds are ordered. So the atoms on
an attribute split its values into cells, and a conjunction becomes a cube: a bit mask of the cells that it allows.

The prime implicants of an expression depend on its meaning alone, so a cover chosen from them in a fixed
order does too. The same is done for the negation, and the one with fewer literals is kept.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import chain, groupby, product

from sympy import And, Not, Or, false, true
from sympy.logic.boolalg import Boolean

from stagger_sym._logic.atoms import Atom, Literal, Value
from stagger_sym._logic.cubes import CubeAlgebra, TooComplexError
from stagger_sym._logic.forms import Form, Term, sorted_form, sorted_term, term_order, to_expr, to_form

# Caps the exponential work. Past it, both plain and negated, TooComplexError is raised.
MAX_TERMS = 1000

# The values that an attribute has shown, with None for missing.
Seen = Collection[Value | None]
# Gives those of the attribute with this name, or None if they are too many to list.
SeenValues = Callable[[str], Seen | None]


@lru_cache(maxsize=4096)
def canonical(expr: Boolean) -> Boolean:
    """The one way to write this expression, resting only on facts that no later row can overturn.

    >>> red, blue, small = Atom("color", "=", "red"), Atom("color", "=", "blue"), Atom("size", "=", "small")
    >>> canonical(red & blue), canonical(red | (red & small))
    (False, color='red')
    """
    return to_expr(_Space([expr]).shortest_form(expr))


def shortened(expr: Boolean, seen: SeenValues) -> Boolean:
    """A canonical expression that agrees with `expr` on the values seen, shorter where those allow."""
    exact = canonical(expr)
    with suppress(TooComplexError):
        short = canonical(to_expr(_Space([exact], seen).shortest_form(exact)))
        return min(exact, short, key=_plainness)
    return exact


def implies(specific: Boolean, general: Boolean, seen: SeenValues | None = None) -> bool:
    """Whether every row that matches `specific` matches `general`. Both must be canonical."""
    space = _Space([specific, general], seen)
    inner, outer = to_form(specific), to_form(general)
    inner_cubes, outer_cubes = space.cubes_of_terms(inner.terms), space.cubes_of_terms(outer.terms)
    algebra = space.algebra
    if inner.negated and outer.negated:
        return all(algebra.covers(inner_cubes, cube) for cube in outer_cubes)
    if inner.negated:
        return algebra.covers(inner_cubes + outer_cubes, algebra.everything)
    if outer.negated:
        return not any(algebra.is_satisfiable(a & b) for a in inner_cubes for b in outer_cubes)
    return all(algebra.covers(outer_cubes, cube) for cube in inner_cubes)


def equivalent(first: Boolean, second: Boolean, seen: SeenValues | None = None) -> bool:
    return bool(first == second) or (implies(first, second, seen) and implies(second, first, seen))


def _plainness(expr: Boolean) -> tuple[int, int]:
    form = to_form(expr)
    return form.size, form.negated + sum(literal.negated for term in form.terms for literal in term)


def _atoms_in(expr: Boolean) -> Iterable[Atom]:
    return [expr] if isinstance(expr, Atom) else chain.from_iterable(map(_atoms_in, expr.args))


class _Space:
    """The cells that some expressions tell apart, with translation between terms and cubes."""

    def __init__(self, exprs: Iterable[Boolean], seen: SeenValues | None = None) -> None:
        atoms: dict[str, list[Atom]] = {}
        for atom in dict.fromkeys(chain.from_iterable(map(_atoms_in, exprs))):
            atoms.setdefault(atom.attribute, []).append(atom)
        self.index = {name: index for index, name in enumerate(sorted(atoms))}
        self.cells = [_cells_of(name, atoms[name], seen(name) if seen else None) for name in self.index]
        self.algebra = CubeAlgebra([cells.count for cells in self.cells])

    def shortest_form(self, expr: Boolean) -> Form:
        as_written = isinstance(expr, Not)
        try:
            form = self._minimal(self._cubes(expr, as_written), as_written)
        except TooComplexError:
            form = self._minimal(self._cubes(expr, not as_written), not as_written)
        if not form.negated and form.size == len(form.attributes):  # each is named once, so nothing is shorter
            return form
        with suppress(TooComplexError):
            # A negation that needs this many terms on the way will not end up shorter.
            opposite = self.algebra.complement(self.cubes_of_terms(form.terms), 3 * form.size + 8)
            forms = form, self._minimal(opposite, not form.negated)
            return min(forms, key=lambda form: (form.size, form.negated))
        return form

    def cubes_of_terms(self, terms: Iterable[Term]) -> list[int]:
        return list(filter(self.algebra.is_satisfiable, map(self._cube, terms)))

    def _cube(self, term: Term) -> int:
        cube = self.algebra.everything
        for atom, negated in term:
            index = self.index[atom.attribute]
            inside = self.cells[index].mask(atom) << self.algebra.shifts[index]
            cube &= ~inside if negated else inside | ~self.algebra.fields[index]
        return cube

    def _cubes(self, expr: Boolean, negated: bool) -> list[int]:
        if isinstance(expr, Atom):
            return self.cubes_of_terms([(Literal(expr, negated),)])
        if isinstance(expr, Not):
            return self._cubes(expr.args[0], not negated)
        if expr is true or expr is false:
            return [self.algebra.everything] if (expr is true) != negated else []
        if not isinstance(expr, And | Or):
            raise TypeError(f"{expr} is not made of atoms, AND, OR and NOT")
        parts = [self._cubes(part, negated) for part in expr.args]
        if isinstance(expr, And) != negated:
            return self.algebra.intersection(parts, MAX_TERMS)
        return self.algebra.union(chain.from_iterable(parts), MAX_TERMS)

    def _minimal(self, cubes: list[int], negated: bool) -> Form:
        spelled = {prime: self._terms(prime) for prime in self.algebra.primes(cubes, MAX_TERMS)}
        cheapest_first = sorted(
            spelled, key=lambda prime: (sum(map(len, spelled[prime])), *map(term_order, spelled[prime]))
        )
        cover = [term for prime in self.algebra.irredundant(cheapest_first) for term in spelled[prime]]
        terms = {self._cube(term): term for term in sorted(cover, key=term_order)}
        return sorted_form((terms[cube] for cube in self.algebra.irredundant(terms)), negated)

    def _terms(self, cube: int) -> list[Term]:
        choices = [
            cells.alternatives((cube & field) >> shift)
            for cells, field, shift in zip(self.cells, self.algebra.fields, self.algebra.shifts, strict=True)
            if field & ~cube
        ]
        if math.prod(map(len, choices)) > MAX_TERMS:
            raise TooComplexError(f"more than {MAX_TERMS} terms")
        return sorted((sorted_term(chain.from_iterable(pick)) for pick in product(*choices)), key=term_order)


class _NominalCells:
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


class _NumericCells:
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


def _cells_of(attribute: str, atoms: list[Atom], seen: Seen | None) -> _NominalCells | _NumericCells:
    if any(atom.is_threshold for atom in atoms):
        return _NumericCells(attribute, atoms, seen)
    only_asks_if_missing = all(atom.relation == "missing" for atom in atoms)
    if only_asks_if_missing and seen is not None and None in seen:
        seen = None
    return _NominalCells(attribute, atoms, seen)
