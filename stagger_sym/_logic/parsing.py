"""A user's own condition, from text or from SymPy. It is only ever read, never run."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from sympy import Basic
from sympy.logic.boolalg import Boolean

from stagger_sym._errors import StaggerError
from stagger_sym._logic import canonical
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.cubes import TooComplexError
from stagger_sym._logic.relations import from_sympy


class ColumnPair(NamedTuple):
    left: str
    sign: str  # one of Python's six
    right: str


def condition(rule: Any) -> Boolean:
    """The canonical expression of a condition: text, a SymPy expression, or a result that has one, such as a concept.

    A comparison is false where the value is missing, and so its negation (`not`, `!=`, `not in`) is true there.

    >>> condition("hour > 14 and origin in ('EWR', 'JFK')")
    hour>14.0 & origin in ('EWR', 'JFK')
    >>> from sympy import Symbol
    >>> condition("not (hour <= 14 or missing)") == condition(Symbol("hour") > 14)
    True
    """
    expr = as_written(rule)
    _check_types(expr)
    try:
        return canonical.canonical(expr)
    except TooComplexError as error:
        raise StaggerError(f"the condition is too complex: it has {error}") from None


@lru_cache(maxsize=64)
def countable(expr: Boolean) -> Boolean:
    """The canonical expression. If that is out of reach, the terms as written, which are enough to match rows."""
    _check_types(expr)
    try:
        with suppress(TooComplexError):
            return canonical.canonical(expr)
        return canonical.multiplied_out(expr)
    except TooComplexError as error:
        raise StaggerError(f"the condition is too complex: it has {error}") from None


def with_column_pairs(text: str, is_column: Callable[[str], bool]) -> tuple[Boolean, dict[str, ColumnPair]]:
    """As `as_written`, where two columns may be compared. Each such pair stands as an attribute, under its key."""
    from stagger_sym._logic.syntax import parsed_with_pairs

    expr, pairs = parsed_with_pairs(text, is_column)
    return expr, {key: ColumnPair(*pair) for key, pair in pairs.items()}


def implies(specific: Any, general: Any) -> bool:
    """Whether every row that meets the first condition meets the second. Each is as `condition` takes it.

    >>> implies("x > 5", "x > 4"), implies("color is red", "color is not blue"), implies("x >= 5", "x > 5")
    (True, True, False)
    """
    first = condition(specific)
    second = condition(general)
    _check_types(first, second)
    return canonical.implies(first, second)


def as_written(rule: Any) -> Boolean:
    """An expression over atoms that is not yet canonical, so it still shows every test that the user wrote."""
    if isinstance(rule, str):
        from stagger_sym._logic.syntax import parsed  # sqlglot is slow to import, and most runs read no condition

        return parsed(rule)
    if isinstance(rule, bool):
        raise StaggerError(f"the condition is just {rule}: in SymPy, == does not build a relation; use Eq, or text")
    expr = rule if isinstance(rule, Basic) else getattr(rule, "expr", None)
    if not isinstance(expr, Basic):
        raise StaggerError(f"a condition is text or a SymPy expression, not a {type(rule).__name__}")
    return from_sympy(expr)


def _check_types(*exprs: Boolean) -> None:
    atoms = sorted((atom for expr in exprs for atom in expr.atoms(Atom)), key=str)
    numeric = {atom.attribute for atom in atoms if atom.is_threshold}
    for atom in atoms:
        if atom.attribute in numeric and (texts := [value for value in atom.values if isinstance(value, str)]):
            raise StaggerError(f"{atom.attribute!r} is compared both with a number and with the text {texts[0]!r}")
