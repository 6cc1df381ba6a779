"""A rule as SQL and as Python. Users' names and values appear only as quoted literals."""

from __future__ import annotations

import math
import sys

from sympy.logic.boolalg import Boolean

from stagger_sym._errors import StaggerError
from stagger_sym._logic.atoms import Literal, Value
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


def to_sql(expr: Boolean) -> str:
    """
    >>> from stagger_sym._logic.atoms import Atom
    >>> print(to_sql(Atom("size", "=", "small") & ~Atom("price", "<=", 3.5)))
    (("price" IS NULL OR "price" > 3.5) AND ("size" IS NOT NULL AND "size" = 'small'))
    """
    terms, negated = to_form(expr)
    if not terms or not terms[0]:
        return "(1 = 1)" if terms else "(1 = 0)"
    predicate = _joined(" OR ", [_joined(" AND ", list(map(_sql_condition, term))) for term in terms])
    return f"(NOT {predicate})" if negated else predicate


def to_python(expr: Boolean) -> str:
    terms, negated = to_form(expr)
    lines = [_joined(" and ", list(map(_python_condition, term))) if term else "True" for term in terms]
    return _PYTHON.format(outer="not " if negated else "bool", terms="\n        or ".join(lines) or "False")


def _joined(connective: str, parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else f"({connective.join(parts)})"


def _sql_condition(literal: Literal) -> str:
    atom, negated = literal
    column = _sql_quoted(atom.attribute, '"')
    if atom.relation == "missing":
        return f"({column} IS {'NOT ' * negated}NULL)"
    if atom.relation == "in":
        test = f"{column} {'NOT ' * negated}IN ({', '.join(map(_sql_value, atom.value))})"
    elif isinstance(atom.value, bool):
        # SQLite would read TRUE as a column, if the table had one of that name.
        test = column if atom.value != negated else f"NOT {column}"
    else:
        relation = {"=": "<>", "<=": ">", ">": "<="}[atom.relation] if negated else atom.relation
        test = f"{column} {relation} {_sql_value(atom.value)}"
    return f"({column} IS NULL OR {test})" if negated else f"({column} IS NOT NULL AND {test})"


def _sql_value(value: Value) -> str:
    if isinstance(value, str):
        return _sql_quoted(value, "'")
    if isinstance(value, int):
        return str(value)
    text = repr(value).replace("inf", "9e999").removesuffix(".0")
    # Without an exponent a number is read as a decimal, and a long one does not come back as the same float.
    return text if "e" in text or len(text) <= sys.float_info.dig else f"{text}e0"


def _sql_quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise StaggerError(f"{text!r} holds a NUL character, which SQL cannot spell")
    return quote + text.replace(quote, 2 * quote) + quote


def _python_condition(literal: Literal) -> str:
    atom, negated = literal
    name, value = repr(atom.attribute), atom.value
    if atom.relation == "missing":
        return f"{name} {'in' if negated else 'not in'} row"
    if atom.relation == "in":
        return f"row.get({name}) {'not ' * negated}in {value!r}"
    spelled = f"float('{value}')" if isinstance(value, float) and math.isinf(value) else repr(value)
    if atom.relation == "=":
        return f"row.get({name}) {'!=' if negated else '=='} {spelled}"
    return f"{'not ' * negated}({name} in row and row[{name}] {atom.relation} {spelled})"
