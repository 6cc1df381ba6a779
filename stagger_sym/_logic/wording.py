"""Expressions in plain words."""

from __future__ import annotations

import re
from itertools import groupby
from typing import NamedTuple

from sympy.logic.boolalg import Boolean

from stagger_sym._logic.atoms import Literal, Value
from stagger_sym._logic.canonical import canonical
from stagger_sym._logic.forms import Form, Term, sorted_form, to_expr, to_form

# Characters that can steer a terminal, or turn the text around them. Tabs and line breaks do neither.
CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")
# Text that would read as part of the rule's own grammar.
_NEEDS_QUOTES = re.compile(r'^$|^\s|\s$|[,()"]|(^|\s)(and|or|not|nor|neither|is)(\s|$)|^missing$')
# A set with more values than this is listed in brackets, lest "or" come too late to explain the commas.
_SHORT_SET = 4


class Outline(NamedTuple):
    """An expression as it is told: alternatives, and whether it holds where none of them does."""

    alternatives: list[str]
    negated: bool

    @property
    def joined(self) -> str:
        """The alternatives, without the NOT."""
        return " or ".join(_operands(self.alternatives))

    def __str__(self) -> str:
        return f"not ({self.joined})" if self.negated else self.joined


def in_words(expr: Boolean, *, brief: bool = False) -> str:
    """With `brief`, for a label, a long set is counted and only its first values are named.

    >>> from stagger_sym._logic.atoms import Atom
    >>> red, small = Atom("color", "=", "red"), Atom("size", "=", "small")
    >>> in_words((red & small) | ~Atom("price", "<=", 3))
    '(price > 3 or missing) or (color is red and size is small)'
    >>> hubs = Atom("dest", "in", ["ATL", "BOS", "DEN", "LAX", "ORD", "SFO", "SEA"])
    >>> in_words(hubs), in_words(~hubs, brief=True)
    ('dest is one of (ATL, BOS, DEN, LAX, ORD, SEA, SFO)', 'dest is none of 7 values (ATL, BOS, DEN, …)')
    """
    return str(outline(expr, brief=brief))


def outline(expr: Boolean, *, brief: bool = False) -> Outline:
    """A NOT around conditions that are mostly negated themselves is cancelled, by De Morgan's law.

    >>> from stagger_sym import condition
    >>> outline(condition("(hour > 14 and month > 5) or (hour > 14 and origin is EWR)"))
    Outline(alternatives=['hour > 14 and (month > 5 or origin is EWR)'], negated=False)
    """
    form = to_form(expr)
    if not form.size:
        return Outline(["always" if form.terms else "never"], False)
    if form.negated and 2 * sum(literal.negated for term in form.terms for literal in term) > form.size:
        return Outline([" and ".join(_operands(_requirements(form, brief)))], False)
    return _as_it_stands(form, brief)


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot steer a terminal or break a line."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def value_in_words(value: Value) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    text = printable(str(value))
    return f'"{text}"' if _NEEDS_QUOTES.search(text) else text


def _requirements(form: Form, brief: bool) -> list[str]:
    """What must hold for every term to fail. Those on one attribute alone come first, each said as one."""
    alone: dict[str, list[Term]] = {}
    clauses = []
    for term in form.terms:
        if len(attributes := Form((term,)).attributes) == 1:
            alone.setdefault(attributes[0], []).append(term)
        else:
            clauses.append(sorted_form([Literal(atom, not negated)] for atom, negated in term))
    sets = any(atom.relation == "in" for atom in form.atoms)
    shared = [to_form(canonical(~to_expr(Form(tuple(alone[name]))), sets=sets)) for name in sorted(alone)]
    return [str(_as_it_stands(part, brief)) for part in shared + clauses]


def _as_it_stands(form: Form, brief: bool) -> Outline:
    return Outline([" and ".join(_operands(parts)) for parts in _alternatives(form.terms, brief)], form.negated)


def _alternatives(terms: tuple[Term, ...], brief: bool) -> list[list[str]]:
    """Each term as its conditions. Terms that each name a value of one attribute are said together."""
    alternatives = []
    for key, group in groupby(terms, key=lambda term: term[0].atom.attribute if _names_value(term) else term):
        if isinstance(key, str):
            alternatives.append([f"{printable(key)} is {_values([term[0] for term in group], brief)}"])
        else:
            by_attribute = groupby(key, key=lambda literal: literal.atom.attribute)
            alternatives.append([_condition(printable(name), list(part), brief) for name, part in by_attribute])
    return alternatives


def _names_value(term: Term) -> bool:
    return len(term) == 1 and not term[0].negated and not term[0].atom.is_threshold


def _condition(name: str, literals: list[Literal], brief: bool) -> str:
    if not literals[0].atom.is_threshold:
        return f"{name} is {_values(literals, brief)}"
    (sign, cut), *upper = (literal.comparison for literal in literals)
    comparison = f"{name} {sign} {value_in_words(cut)}"
    if upper:
        comparison = (
            f"{value_in_words(cut)} {sign.replace('>', '<')} {name} {upper[0][0]} {value_in_words(upper[0][1])}"
        )
    return comparison + " or missing" * literals[0].negated


def _values(literals: list[Literal], brief: bool) -> str:
    """What follows "is", for alternatives or for negations."""
    negated = literals[0].negated
    names = [name for atom, _ in literals for name in list(map(value_in_words, atom.values)) or ["missing"]]
    if any(len(atom.values) > _SHORT_SET for atom, _ in literals):
        listed = f"({', '.join(names)})"
        if brief and len(names) > _SHORT_SET + 1:
            listed = f"{len(names):,} values ({', '.join(names[: _SHORT_SET - 1])}, …)"
        return f"{'none' if negated else 'one'} of {listed}"
    *others, last = names
    if not others:
        return "not " * negated + last
    return f"neither {', '.join(others)} nor {last}" if negated else f"{', '.join(others)} or {last}"


def _operands(conditions: list[str]) -> list[str]:
    return [_bracketed(condition, conditions) for condition in conditions]


def _bracketed(text: str, siblings: list[str]) -> str:
    return f"({text})" if len(siblings) > 1 and (" or " in text or " and " in text) else text
