"""Expressions in plain words."""

from __future__ import annotations

import re
from itertools import groupby

from sympy.logic.boolalg import Boolean

from stagger_sym._logic.atoms import Literal, Value
from stagger_sym._logic.forms import Term, to_form

# Characters that can steer a terminal, or turn the text around them. Tabs and line breaks do neither.
CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")
# Text that would read as part of the rule's own grammar.
_NEEDS_QUOTES = re.compile(r'^$|^\s|\s$|[,()"]|(^|\s)(and|or|not|nor|neither|is)(\s|$)|^missing$')
# A set with more values than this is listed in brackets, lest "or" come too late to explain the commas.
_SHORT_SET = 4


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
    terms, negated = to_form(expr)
    if not terms or not terms[0]:
        return "always" if terms else "never"
    alternatives = _alternatives(terms, brief)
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


def _bracketed(text: str, siblings: list[str] | list[list[str]]) -> str:
    return f"({text})" if len(siblings) > 1 and (" or " in text or " and " in text) else text
