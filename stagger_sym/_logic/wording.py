"""Expressions in plain words."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby

from sympy.logic.boolalg import Boolean

from stagger_sym._logic.atoms import Atom, Literal, Value
from stagger_sym._logic.forms import Term, to_form

# Text that would read as part of the rule's own grammar.
_NEEDS_QUOTES = re.compile(r'^$|^\s|\s$|[,()"]|(^|\s)(and|or|not|nor|neither|is)(\s|$)|^missing$')


def in_words(expr: Boolean) -> str:
    """
    >>> red, small = Atom("color", "=", "red"), Atom("size", "=", "small")
    >>> in_words((red & small) | ~Atom("price", "<=", 3))
    '(price > 3 or missing) or (color is red and size is small)'
    """
    terms, negated = to_form(expr)
    if not terms or not terms[0]:
        return "always" if terms else "never"
    alternatives = _alternatives(terms)
    text = " or ".join(_bracketed(" and ".join(_operands(parts)), alternatives) for parts in alternatives)
    return f"not ({text})" if negated else text


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot steer a terminal or break a line."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def value_in_words(value: Value) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    text = printable(str(value))
    return f'"{text}"' if _NEEDS_QUOTES.search(text) else text


def _alternatives(terms: tuple[Term, ...]) -> list[list[str]]:
    """Each term as its conditions. Terms that each name a value of one attribute are said together."""
    alternatives = []
    for key, group in groupby(terms, key=lambda term: term[0].atom.attribute if _names_value(term) else term):
        if isinstance(key, str):
            alternatives.append([f"{printable(key)} is {_any_of(term[0].atom for term in group)}"])
        else:
            by_attribute = groupby(key, key=lambda literal: literal.atom.attribute)
            alternatives.append([_condition(printable(name), list(part)) for name, part in by_attribute])
    return alternatives


def _names_value(term: Term) -> bool:
    return len(term) == 1 and not term[0].negated and not term[0].atom.is_threshold


def _condition(name: str, literals: list[Literal]) -> str:
    atom, negated = literals[0]
    if not atom.is_threshold:
        if len(literals) > 1:
            return f"{name} is neither {_any_of((literal.atom for literal in literals), 'nor')}"
        return f"{name} is {'not ' * negated}{_any_of([atom])}"
    cuts = [value_in_words(literal.atom.value) for literal in literals]
    if len(cuts) == 2:
        comparison = f"{cuts[0]} < {name} <= {cuts[1]}"
    else:
        comparison = f"{name} {'>' if (atom.relation == '>') != negated else '<='} {cuts[0]}"
    return comparison + " or missing" * negated


def _any_of(atoms: Iterable[Atom], conjunction: str = "or") -> str:
    *others, last = ("missing" if atom.value is None else value_in_words(atom.value) for atom in atoms)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def _operands(conditions: list[str]) -> list[str]:
    return [_bracketed(condition, conditions) for condition in conditions]


def _bracketed(text: str, siblings: list[str] | list[list[str]]) -> str:
    return f"({text})" if len(siblings) > 1 and (" or " in text or " and " in text) else text
