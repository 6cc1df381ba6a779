"""From the text of a condition to an expression over atoms, by way of sqlglot's syntax tree."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sqlglot
from sqlglot import exp
from sympy import And, Not, Or, false, true
from sympy.logic.boolalg import Boolean

from stagger_sym._errors import StaggerError
from stagger_sym._logic.atoms import Atom, Value, compared, number_in, one_of
from stagger_sym._logic.phrases import as_sql

_SIGNS = {exp.EQ: "==", exp.NEQ: "!=", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_MIRRORED = str.maketrans("<>", "><")
_FORM = "compare columns with values, and join them with and, or, not"


@lru_cache(maxsize=64)
def parsed(text: str) -> Boolean:
    return parsed_with_pairs(text, lambda _: False)[0]


def parsed_with_pairs(text: str, is_column: Callable[[str], bool]) -> tuple[Boolean, dict[str, tuple[str, str, str]]]:
    """Each comparison of two columns becomes an attribute that is true. Gives its names and its sign, by that name."""
    pairs = {}

    def as_attribute(node: Any) -> Any:
        is_comparison = type(node) in _SIGNS and type(node.parent) not in _SIGNS
        sides = (node.this, node.expression) if is_comparison else ()
        if not (sides and all(isinstance(side, exp.Column) for side in sides) and is_column(sides[1].name)):
            return node
        pair = sides[0].name, _SIGNS[type(node)], sides[1].name
        pairs[repr(pair)] = pair
        return exp.column(repr(pair), quoted=True).eq(True)

    if not text.strip():
        raise StaggerError("the condition is empty")
    try:
        tree = sqlglot.parse_one(as_sql(text), dialect="sqlite", into=exp.Condition)
        return _expr(tree.transform(as_attribute, copy=False)), pairs
    except (sqlglot.errors.SqlglotError, RecursionError):
        problem = _FORM
    except StaggerError as error:
        problem = str(error)
    raise StaggerError(f"cannot read the condition {text!r}: {problem}")


def _expr(node: Any) -> Boolean:
    node = node.unnest()
    match node:
        case exp.And() | exp.Or():
            return (And if isinstance(node, exp.And) else Or)(*map(_expr, node.flatten()))
        case exp.Not():
            return Not(_expr(node.this))
        case exp.In() if node.expressions:
            return one_of(_name(node.this), list(map(_value, node.expressions)))
        case exp.Is():
            return one_of(_name(node.this), [_value(node.expression)])
        case exp.Between():
            name = _name(node.this)
            return compared(name, ">=", _value(node.args["low"])) & compared(name, "<=", _value(node.args["high"]))
        case exp.Boolean():
            return true if node.this else false
        case exp.Column() if re.fullmatch(r"\w+", node.name):
            return {"always": true, "never": false}.get(node.name, Atom(node.name, "=", True))
        case _ if type(node) in _SIGNS:
            return _comparison(node.this, _SIGNS[type(node)], node.expression)
    raise StaggerError(_FORM)


def _comparison(left: Any, sign: str, right: Any) -> Boolean:
    if type(left) in _SIGNS and sign[0] in "<>":  # a chain, such as 3 < x <= 5
        name = _name(left.expression)
        first = compared(name, _SIGNS[type(left)].translate(_MIRRORED), _value(left.this))
        return first & compared(name, sign, _value(right))
    if isinstance(right, exp.Column) and not isinstance(left, exp.Column):
        return compared(right.name, sign.translate(_MIRRORED), _value(left))
    return compared(_name(left), sign, _value(right))


def _name(node: Any) -> str:
    node = node.unnest()
    if not isinstance(node, exp.Column | exp.Literal):
        raise StaggerError(_FORM)
    return str(node.name)


def _value(node: Any) -> Value | None:
    """A name where a value belongs is text, as in `color = red`."""
    if isinstance(node, exp.Null | exp.Boolean):
        return None if isinstance(node, exp.Null) else bool(node.this)
    return number_in(node.sql()) if node.is_number else _name(node)
