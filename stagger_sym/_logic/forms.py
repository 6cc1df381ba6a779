"""The shape of a characterization, and its evaluation: an OR of ANDs, with an optional NOT around the whole."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from sympy import And, Not, Or, false, true
from sympy.logic.boolalg import Boolean

from stagger_sym._logic.atoms import Atom, Instance, Literal

Term = tuple[Literal, ...]
_ORDER = attrgetter("order")


class Form(NamedTuple):
    """An expression laid open. No terms is false; one empty term is true."""

    terms: tuple[Term, ...]
    negated: bool = False

    @property
    def size(self) -> int:
        """The number of literals. A set is one, however many values it has."""
        return sum(map(len, self.terms))

    @property
    def atoms(self) -> list[Atom]:
        return list(dict.fromkeys(literal.atom for term in self.terms for literal in term))

    @property
    def attributes(self) -> list[str]:
        return sorted({atom.attribute for term in self.terms for atom, _ in term})

    def matches(self, rows: Any, atom_matches: Callable[[Atom, Any], Any] = Atom.matches) -> Any:
        """Whether this holds for a mapping; or for many rows at once, given a test of an atom that returns an array.

        With no atom to test, the answer is a single boolean in either case.

        >>> form = to_form(Atom("size", "=", "small") & ~Atom("price", ">", 3))
        >>> form.matches({"size": "small"}), form.matches({"size": "small", "price": 4})
        (True, False)
        """
        # NumPy is slow to combine an array with a single boolean, so the first part is taken as it is.
        matched: Any = False
        for term in self.terms:
            holds: Any = True
            for atom, negated in term:
                own = _opposite(atom_matches(atom, rows)) if negated else atom_matches(atom, rows)
                holds = own if holds is True else holds & own
                if holds is False:  # never so for an array
                    break
            matched = holds if matched is False else matched | holds
            if matched is True:
                break
        return _opposite(matched) if self.negated else matched


def _opposite(verdicts: Any) -> Any:
    return not verdicts if isinstance(verdicts, bool) else ~verdicts


def sorted_term(literals: Iterable[Literal]) -> Term:
    return tuple(sorted(literals, key=_ORDER))


def term_order(term: Term) -> tuple[object, ...]:
    return len(term), *map(_ORDER, term)


def sorted_form(terms: Iterable[Iterable[Literal]], negated: bool = False) -> Form:
    return Form(tuple(sorted(map(sorted_term, terms), key=term_order)), negated)


@lru_cache(maxsize=4096)
def to_expr(form: Form) -> Boolean:
    disjunction = Or(*map(_conjunction, form.terms))
    return Not(disjunction) if form.negated else disjunction


@lru_cache(maxsize=4096)
def _conjunction(term: Term) -> Boolean:
    return And(*(Not(atom) if negated else atom for atom, negated in term))


@lru_cache(maxsize=4096)
def to_form(expr: Boolean) -> Form:
    """Lay open an expression that already has the shape, as every canonical one does."""
    if expr is true or expr is false:
        return Form(((),) if expr is true else ())
    negated = isinstance(expr, Not) and not isinstance(expr.args[0], Atom)
    disjunction = expr.args[0] if negated else expr
    return sorted_form((map(_literal, And.make_args(term)) for term in Or.make_args(disjunction)), negated)


def _literal(expr: Boolean) -> Literal:
    atom = expr.args[0] if isinstance(expr, Not) else expr
    if not isinstance(atom, Atom):
        raise TypeError(f"{expr} is not a literal: make the expression canonical first")
    return Literal(atom, atom is not expr)


def matches(expr: Boolean, instance: Instance) -> bool:
    """Whether a canonical expression holds for a row given as a mapping from attribute names."""
    return bool(to_form(expr).matches(instance))
