"""A rule as a Python function. Users' names and values appear only as literals."""

from __future__ import annotations

import math

from sympy.logic.boolalg import Boolean

from stagger_sym._logic.atoms import Literal, Value, spellings
from stagger_sym._logic.forms import to_form

_PYTHON = '''\
def matches(row):
    """Whether the rule holds for a mapping from attribute to value. None, NaN and an absent key are missing."""
    row = {{
        str(name): value
        for name, value in row.items()
        if value is not None and type(value).__name__ != "NAType" and value == value
    }}
    return {outer}(
        {terms}
    )
'''


def to_python(expr: Boolean) -> str:
    terms, negated = to_form(expr)
    conjunctions = [" and ".join(map(_condition, term)) or "True" for term in terms]
    lines = [f"({text})" if len(term) > 1 else text for term, text in zip(terms, conjunctions, strict=True)]
    return _PYTHON.format(outer="not " if negated else "bool", terms="\n        or ".join(lines) or "False")


def _condition(literal: Literal) -> str:
    atom, negated = literal
    name = repr(atom.attribute)
    if atom.relation == "missing":
        return f"{name} {'in' if negated else 'not in'} row"
    if atom.is_threshold:
        sign, cut = Literal(atom).comparison
        return f"{'not ' * negated}({name} in row and row[{name}] {sign} {_constant(cut)})"
    values = [_constant(other) for value in atom.values for other in spellings(value)]
    if len(values) == 1:
        return f"row.get({name}) {'!=' if negated else '=='} {values[0]}"
    return f"row.get({name}) {'not ' * negated}in ({', '.join(values)})"


def _constant(value: Value) -> str:
    return f"float('{value}')" if isinstance(value, float) and math.isinf(value) else repr(value)
