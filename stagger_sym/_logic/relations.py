"""Between atoms and SymPy's own relations over plain symbols. Only at the edge: their order follows the hash seed."""

from __future__ import annotations

import math
from typing import Any

from sympy import (
    And,
    Basic,
    Contains,
    Dummy,
    Eq,
    FiniteSet,
    Float,
    Integer,
    Interval,
    Not,
    Or,
    Rel,
    Symbol,
    false,
    nan,
    true,
)
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean, BooleanAtom, BooleanFunction

from stagger_sym._errors import StaggerError
from stagger_sym._logic.atoms import Atom, Literal, Value, compared, one_of, spellings
from stagger_sym._logic.forms import to_form


class Text(Str):  # type: ignore[misc]
    """A value of one column. SymPy's own Str neither differs from another value nor prints as code."""

    __slots__ = ("column",)
    column: str

    def __new__(cls, name: str, column: str) -> Text:
        text: Text = super().__new__(cls, name)
        text.column = column
        return text

    def __getnewargs__(self) -> tuple[str, str]:
        return self.name, self.column

    def _hashable_content(self) -> tuple[str, str]:
        return self.name, self.column

    def _eval_Eq(self, other: Basic) -> Boolean | None:  # noqa: N802
        if not _is_value(other, self.column):
            return None
        return true if _value(other) in spellings(self.name) else false

    def _sympystr(self, _printer: Any) -> str:
        return repr(self.name)

    _pythoncode = _numpycode = _mpmathcode = _lambdacode = _sympystr


class Missing(Boolean):  # type: ignore[misc]
    """True if a column's value is NaN or None."""

    def __new__(cls, value: Basic, column: Str) -> Any:
        if _is_value(value, column.name):
            return true if value is nan else false
        return super().__new__(cls, value, column)

    @property
    def binary_symbols(self) -> set[Symbol]:
        """SymPy would take the column for a Boolean, and then refuse to compare it with a number."""
        return set()

    def _sympystr(self, printer: Any) -> str:
        return f"missing({printer._print(self.args[0])})"

    def _pythoncode(self, printer: Any) -> str:
        value = printer._print(self.args[0])
        return f"(({value} != {value}) | ({value} == None))"

    _numpycode = _mpmathcode = _lambdacode = _pythoncode


def _is_value(operand: Basic, column: str) -> bool:
    """`subs` turns the text "red" into a symbol, so any symbol but the column's own is a value."""
    if isinstance(operand, Symbol):
        return not isinstance(operand, Dummy) and operand.name != column
    return isinstance(operand, Str | BooleanAtom) or bool(operand.is_Number)


def to_sympy(expr: Boolean) -> Boolean:
    """
    >>> rule = to_sympy(Atom("color", "=", "red") & Atom("x", ">", 4))
    >>> rule.subs({"color": "red"}), rule.subs({"color": "blue"})
    (x > 4, False)
    """
    terms, negated = to_form(expr)
    disjunction = Or(*(And(*map(_relation, term)) for term in terms))
    return Not(disjunction) if negated else disjunction


def _relation(literal: Literal) -> Boolean:
    atom, negated = literal
    column = Symbol(atom.attribute)
    missing = Missing(column, Str(atom.attribute))
    if atom.is_threshold:
        sign, cut = literal.comparison
        return Or(Rel(column, _constant(cut, atom), sign), missing if negated else false)
    tests = [Eq(column, _constant(value, atom)) for value in atom.values] or [missing]
    return And(*map(Not, tests)) if negated else Or(*tests)


def _constant(value: Value, atom: Atom) -> Basic:
    if isinstance(value, str):
        return Text(value, atom.attribute)
    if isinstance(value, bool):
        return true if value else false
    if math.isfinite(value) and value == int(value):
        return Integer(int(value))
    # lambdify writes as many digits as a Float has, and 15 do not always give the same float back.
    return Float(value, 15 if float(f"{value:.15g}") == value else 17)


def from_sympy(expr: Basic) -> Boolean:
    """The same over atoms, with AND, OR and NOT alone."""
    if isinstance(expr, Atom | BooleanAtom):
        return expr
    if isinstance(expr, Symbol):
        return Atom(expr.name, "=", True)
    if isinstance(expr, Contains) and isinstance(expr.args[1], FiniteSet):
        return one_of(_column(expr.args[0]), list(map(_value, expr.args[1].args)))
    if isinstance(expr, Contains) and isinstance(expr.args[1], Interval):
        return from_sympy(expr.args[1].as_relational(expr.args[0]))
    if isinstance(expr, BooleanFunction):  # in SymPy 1.12, Contains is one too
        inner = expr.func(*map(from_sympy, expr.args))
        return inner if isinstance(expr, And | Or | Not) or not inner.args else inner.to_nnf(simplify=False)
    if isinstance(expr, Rel):
        relation = expr if isinstance(expr.lhs, Symbol) else expr.reversed
        return compared(_column(relation.lhs), relation.rel_op, _value(relation.rhs))
    if isinstance(expr, Missing):
        return Atom(_column(expr.args[0]), "missing")
    raise StaggerError(f"{expr} is not a condition: it must compare symbols with values")


def _column(operand: Basic) -> str:
    if not isinstance(operand, Symbol):
        raise StaggerError(f"{operand} is not a column: a condition compares one plain symbol with a value")
    return str(operand.name)


def _value(operand: Basic) -> Value:
    if isinstance(operand, Symbol | Str):
        return str(operand.name)
    if isinstance(operand, BooleanAtom):
        return bool(operand)
    if operand is not nan and not (operand.is_number and operand.is_extended_real):
        raise StaggerError(f"{operand} is not a value: a condition compares one plain symbol with a number or a name")
    return int(operand) if operand.is_Integer else float(operand)
