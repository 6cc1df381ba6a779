"""A rule as a SQL predicate that is never NULL. Users' names and values appear only in quotes."""

from __future__ import annotations

import json
import math
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.dialects import DIALECT_MODULE_NAMES
from sympy.logic.boolalg import Boolean

from stagger_sym._errors import StaggerError
from stagger_sym._logic.atoms import Literal
from stagger_sym._logic.binding import nearest
from stagger_sym._logic.forms import to_form
from stagger_sym._logic.wording import CONTROL


def _joined_characters(text: str, function: str = "CHR") -> str:
    parts = filter(None, re.split(f"({CONTROL.pattern})", text))
    codes = (f"{function}({ord(part)})" if CONTROL.match(part) else exp.Literal.string(part).sql() for part in parts)
    return f"({' || '.join(codes)})"


def _through_json(text: str) -> str:
    """SQLite calls CHR by another name, but it reads JSON's escapes as DuckDB and PostgreSQL do."""
    return f"(JSON({exp.Literal.string(json.dumps([text])).sql()}) ->> 0)"


@dataclass(frozen=True)
class _Dialect:
    """What sqlglot does not know of a database. In each template, {0} is the column."""

    name: str = ""  # sqlglot's
    # Whether a number is NaN, which most databases hold to be above all others. Empty if they store none.
    is_nan: str = "CAST({0} AS VARCHAR(64)) IN ('NaN', 'nan', '-nan')"
    is_nan_of_any_type: str = is_nan
    as_text: str = "{0}"  # compared letter for letter, whatever the column's collation
    infinity: str = "9e999"
    needs_escapes: re.Pattern[str] = CONTROL
    escaped: Callable[[str], str] = _joined_characters


_STANDARD = _Dialect(escaped=_through_json)
_POSTGRES = _Dialect(
    "postgres",
    is_nan="{0} = CAST('NaN' AS FLOAT8)",
    is_nan_of_any_type="(PG_TYPEOF({0}) IN ('float4', 'float8', 'numeric') AND CAST({0} AS TEXT) = 'NaN')",
    as_text='CAST({0} AS TEXT) COLLATE "C"',
    infinity="CAST('Infinity' AS FLOAT8)",
)
_MYSQL = _Dialect(
    "mysql",
    is_nan="",
    is_nan_of_any_type="",
    as_text="CAST(CONVERT({0} USING utf8mb4) AS BINARY)",
    infinity=repr(sys.float_info.max),
    needs_escapes=re.compile(rf"{CONTROL.pattern}|\\"),  # what a backslash means depends on the server's sql_mode
    escaped=lambda text: f"X'{text.encode().hex()}'",
)
_TESTED = {
    "duckdb": _Dialect(
        "duckdb",
        is_nan="ISNAN({0})",
        is_nan_of_any_type="(TYPEOF({0}) IN ('FLOAT', 'DOUBLE') AND CAST({0} AS TEXT) LIKE '%nan')",
        as_text='CAST({0} AS TEXT) COLLATE "C"',
    ),
    "mariadb": _MYSQL,
    "mysql": _MYSQL,
    "postgres": _POSTGRES,
    "postgresql": _POSTGRES,
    "sqlite": _Dialect(
        "sqlite",
        is_nan="",
        is_nan_of_any_type="",
        as_text="{0} COLLATE BINARY",
        escaped=lambda text: _joined_characters(text, "CHAR"),
    ),
}


def to_sql(expr: Boolean, dialect: str | None = None) -> str:
    """
    >>> from stagger_sym import condition
    >>> print(to_sql(condition("size is small and price < 3.5")))
    (("price" IS NOT NULL AND "price" < 3.5) AND ("size" IS NOT NULL AND "size" = 'small'))
    >>> print(to_sql(condition("not price <= 3.5"), "mysql"))
    (`price` IS NULL OR `price` > 3.5)
    """
    if dialect is None:
        return _predicate(expr, _STANDARD)
    name = str(dialect).lower()
    if name in _TESTED:
        return _predicate(expr, _TESTED[name])
    if name not in DIALECT_MODULE_NAMES:
        raise StaggerError(f"there is no SQL dialect {dialect!r}{nearest(name, [*_TESTED, *DIALECT_MODULE_NAMES])}")
    return sqlglot.parse_one(_predicate(expr, _Dialect())).sql(name)


def _predicate(expr: Boolean, dialect: _Dialect) -> str:
    form = to_form(expr)
    if not form.size:
        return "(1 = 1)" if form.terms else "(1 = 0)"
    named = [(atom.attribute, value) for atom in form.atoms for value in atom.values]
    if unspellable := [text for text in (*form.attributes, *(str(value) for _, value in named)) if "\0" in text]:
        raise StaggerError(f"{unspellable[0]!r} holds a NUL character, which SQL cannot spell")
    texts = {attribute for attribute, value in named if isinstance(value, str)}
    terms = [[_condition(literal, dialect, literal.atom.attribute in texts) for literal in term] for term in form.terms]
    predicate = _joined("OR", *(_joined("AND", *term) for term in terms))
    return f"(NOT {predicate})" if form.negated else predicate


def _condition(literal: Literal, dialect: _Dialect, is_text: bool) -> str:
    atom, negated = literal
    column = exp.to_identifier(atom.attribute, quoted=True).sql(dialect.name)
    tests, is_nan = [], ""
    if atom.relation == "missing":
        is_nan = "" if is_text else dialect.is_nan_of_any_type.format(column)
    elif atom.is_threshold:
        sign, cut = literal.comparison
        tests = [f"{column} {sign} {_number(cut, dialect)}"]
        # NaN is above every number, so `<=` and its negation are right as they stand.
        is_nan = dialect.is_nan.format(column) if atom.relation == ">" else ""
    else:
        tests = [_joined("AND" if negated else "OR", *_equalities(column, literal, dialect))]
    if negated != (atom.relation == "missing"):  # it holds where the value is missing
        return f"({' OR '.join([f'{column} IS NULL', *tests, *[is_nan] * bool(is_nan)])})"
    return f"({' AND '.join([f'{column} IS NOT NULL', *tests, *[f'NOT {is_nan}'] * bool(is_nan)])})"


def _equalities(column: str, literal: Literal, dialect: _Dialect) -> list[str]:
    """One test for each type among the values."""
    atom, negated = literal
    # SQLite would read TRUE as a column, if the table had one of that name.
    tests = ["NOT " * (value == negated) + column for value in atom.values if isinstance(value, bool)]
    numbers = [_number(value, dialect) for value in atom.values if not isinstance(value, str | bool)]
    texts = [_text(value, dialect) for value in atom.values if isinstance(value, str)]
    for subject, values in (column, numbers), (dialect.as_text.format(column), texts):
        if len(values) == 1:
            tests.append(f"{subject} {'<>' if negated else '='} {values[0]}")
        elif values:
            tests.append(f"{subject} {'NOT ' * negated}IN ({', '.join(values)})")
    return tests


def _number(number: float, dialect: _Dialect) -> str:
    if math.isinf(number):
        return "-" * (number < 0) + dialect.infinity
    text = repr(number).removesuffix(".0")
    # Without an exponent a number is read as a decimal, and a long one does not come back as the same float.
    return text if isinstance(number, int) or "e" in text or len(text) <= sys.float_info.dig else f"{text}e0"


def _text(text: str, dialect: _Dialect) -> str:
    return dialect.escaped(text) if dialect.needs_escapes.search(text) else exp.Literal.string(text).sql(dialect.name)


def _joined(connective: str, *parts: str) -> str:
    return parts[0] if len(parts) == 1 else f"({f' {connective} '.join(parts)})"
