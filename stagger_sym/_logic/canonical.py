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
from itertools import chain, product

from sympy import And, Not, Or, false, true
from sympy.logic.boolalg import Boolean

from stagger_sym._logic.atoms import Atom, Literal, Value
from stagger_sym._logic.cells import cells_of
from stagger_sym._logic.cubes import CubeAlgebra, TooComplexError
from stagger_sym._logic.forms import Form, Term, sorted_form, sorted_term, term_order, to_expr, to_form

# Caps the exponential work. Past it, both plain and negated, TooComplexError is raised.
MAX_TERMS = 1000

# The values that an attribute has shown, with None for missing.
Seen = Collection[Value | None]
# Gives those of the attribute with this name, or None if they are too many to list.
SeenValues = Callable[[str], Seen | None]


@lru_cache(maxsize=4096)
def canonical(expr: Boolean, *, sets: bool = True) -> Boolean:
    """The one way to write this expression, resting only on facts that no later row can overturn.

    >>> red, blue, small = Atom("color", "=", "red"), Atom("color", "=", "blue"), Atom("size", "=", "small")
    >>> canonical(red & blue), canonical(red | (red & small))
    (False, color='red')

    Several values of one attribute become a set. Without `sets` each stays an atom of its own, as in the paper.

    >>> canonical(red | blue), canonical(red | blue, sets=False)
    (color in ('blue', 'red'), color='blue' | color='red')
    """
    return to_expr(_Space([expr], sets=sets).shortest_form(expr))


def multiplied_out(expr: Boolean) -> Boolean:
    """With the shape of a canonical expression, but not the shortest form."""
    space = _Space([expr])
    with suppress(TooComplexError):
        return to_expr(space.plain_form(expr, negated=False))
    return to_expr(space.plain_form(expr, negated=True))


def shortened(expr: Boolean, seen: SeenValues, *, sets: bool = True) -> Boolean:
    """A canonical expression that agrees with `expr` on the values seen, shorter where those allow."""
    exact = canonical(expr, sets=sets)
    with suppress(TooComplexError):
        short = canonical(to_expr(_Space([exact], seen, sets).shortest_form(exact)), sets=sets)
        return min(exact, short, key=_plainness)
    return exact


def implies(specific: Boolean, general: Boolean, seen: SeenValues | None = None) -> bool:
    """Whether every row that matches `specific` matches `general`. Both must be canonical."""
    space = _Space([specific, general], seen)
    inner = to_form(specific)
    outer = to_form(general)
    inner_cubes = space.cubes_of_terms(inner.terms)
    outer_cubes = space.cubes_of_terms(outer.terms)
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


def _plainness(expr: Boolean) -> tuple[int, int, int]:
    form = to_form(expr)
    literals = list(chain.from_iterable(form.terms))
    named = sum(len(literal.atom.values) or 1 for literal in literals)
    return form.size, named, form.negated + sum(literal.negated for literal in literals)


def _atoms_in(expr: Boolean) -> Iterable[Atom]:
    return [expr] if isinstance(expr, Atom) else chain.from_iterable(map(_atoms_in, expr.args))


class _Space:
    """The cells that some expressions tell apart, with translation between terms and cubes."""

    def __init__(self, exprs: Iterable[Boolean], seen: SeenValues | None = None, sets: bool = True) -> None:
        self.sets = sets
        atoms: dict[str, list[Atom]] = {}
        for atom in dict.fromkeys(chain.from_iterable(map(_atoms_in, exprs))):
            atoms.setdefault(atom.attribute, []).append(atom)
        self.index = {name: index for index, name in enumerate(sorted(atoms))}
        self.cells = [cells_of(name, atoms[name], seen(name) if seen else None) for name in self.index]
        self.algebra = CubeAlgebra([cells.count for cells in self.cells])

    def shortest_form(self, expr: Boolean) -> Form:
        as_written = isinstance(expr, Not)
        try:
            form = self._minimal(self._primes(expr, as_written), as_written)
        except TooComplexError:
            form = self._minimal(self._primes(expr, not as_written), not as_written)
        if not form.negated and form.size == len(form.attributes):  # each is named once, so nothing is shorter
            return form
        with suppress(TooComplexError):
            # A negation that needs this many terms on the way will not end up shorter.
            opposite = self.algebra.complement(self.cubes_of_terms(form.terms), 3 * form.size + 8)
            primes = self.algebra.primes(opposite, MAX_TERMS)
            if not self.algebra.needs_more_than(primes, form.size):
                return min(form, self._minimal(primes, not form.negated), key=lambda form: (form.size, form.negated))
        return form

    def plain_form(self, expr: Boolean, *, negated: bool) -> Form:
        return sorted_form((term for cube in self._cubes(expr, negated) for term in self._terms(cube)), negated)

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
        return self.algebra.union(self.algebra.merged(chain.from_iterable(parts)), MAX_TERMS)

    def _primes(self, expr: Boolean, negated: bool) -> list[int]:
        return self.algebra.primes(self._cubes(expr, negated), MAX_TERMS)

    def _minimal(self, primes: list[int], negated: bool) -> Form:
        spelled = {prime: self._terms(prime) for prime in primes}
        cheapest_first = sorted(
            spelled, key=lambda prime: (sum(map(len, spelled[prime])), *map(term_order, spelled[prime]))
        )
        cover = [term for prime in self.algebra.irredundant(cheapest_first) for term in spelled[prime]]
        terms = {self._cube(term): term for term in sorted(cover, key=term_order)}
        return sorted_form(self._trimmed([terms[cube] for cube in self.algebra.irredundant(terms)]), negated)

    def _trimmed(self, terms: list[Term]) -> list[Term]:
        """Take out of each set the values for which the other terms hold anyway."""
        for at in reversed(range(len(terms))):
            for place, (atom, negated) in enumerate(terms[at]):
                if atom.relation == "in" and not negated and len(terms) > 1:
                    term = terms[at]
                    others = self.cubes_of_terms(terms[:at] + terms[at + 1 :])
                    cube = self._cube(term)
                    needed = [
                        single.value
                        for single in atom.singles
                        if not self.algebra.covers(others, cube & self._cube((Literal(single),)))
                    ]
                    terms[at] = (*term[:place], Literal(Atom(atom.attribute, "in", needed)), *term[place + 1 :])
        return terms

    def _terms(self, cube: int) -> list[Term]:
        choices = [
            cells.alternatives((cube & field) >> shift, self.sets)
            for cells, field, shift in zip(self.cells, self.algebra.fields, self.algebra.shifts, strict=True)
            if field & ~cube
        ]
        if math.prod(map(len, choices)) > MAX_TERMS:
            raise TooComplexError(f"more than {MAX_TERMS} terms")
        return sorted((sorted_term(chain.from_iterable(pick)) for pick in product(*choices)), key=term_order)
