"""Atoms: the tests on one attribute from which every characterization is built."""

from __future__ import annotations

import datetime
import math
import numbers
import re
import typing
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from sympy import Or, Symbol
from sympy.logic.boolalg import Boolean

from stagger_sym._errors import StaggerError

Value = str | bool | int | float
Relation = typing.Literal["=", "<=", ">", "missing", "in"]
Instance = Mapping[Any, Any]

_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|-?inf")


def is_missing(value: Any) -> bool:
    if value is None:
        return True
    differs = value != value
    # Neither an array nor pandas' NA answers a comparison with a boolean, so NA is known by name.
    return differs is True or differs is np.True_ or type(value).__name__ == "NAType"


def as_value(cell: Any) -> Any:
    """A cell as rules speak of it: a duration in minutes, and a UUID, an interval or a date as its text.

    >>> as_value(datetime.timedelta(hours=1)), as_value(np.float32(0.4)), as_value(datetime.date(2024, 1, 31))
    (60.0, 0.4, '2024-01-31')
    """
    if isinstance(cell, str | int | float):
        return cell
    if isinstance(cell, datetime.timedelta | np.timedelta64):
        return float(np.timedelta64(cell) / np.timedelta64(1, "m"))
    if isinstance(cell, np.float32):  # by way of its text, or its 0.4 would exceed 0.4
        return float(str(cell))
    return cell if isinstance(cell, numbers.Number | np.bool_) else str(cell)


def number_in(text: str) -> int | float | None:
    """The number that this text spells, if any."""
    if not _NUMBER.fullmatch(text):
        return None
    # A float would lose the last digits of a long code.
    return int(text) if text.lstrip("+-").isdigit() and math.isfinite(float(text)) else float(text)


def spellings(value: Value) -> tuple[Value, ...]:
    """What counts as this value in a row. A code or a truth value is text to one reader of a file and not to another.

    >>> spellings("02"), spellings(2), spellings("TRUE"), spellings("red")
    (('02', 2), (2, '2'), ('TRUE', True), ('red',))
    """
    if not isinstance(value, str):
        return value, str(value)
    other = {"true": True, "false": False}.get(value.lower(), number_in(value))
    return (value,) if other is None or math.isinf(other) else (value, other)


class Atom(Symbol):  # type: ignore[misc]
    """A SymPy symbol that tests one attribute. Every relation but "missing" is false on a missing value.

    >>> Atom("size", "=", "small") & ~Atom("price", "<=", 3.5)
    size='small' & ~price<=3.5

    A set's values are sorted, and a set of one is the plain equality.

    >>> Atom("dest", "in", ["ORD", "ATL"]), Atom("dest", "in", ["ORD"])
    (dest in ('ATL', 'ORD'), dest='ORD')
    """

    __slots__ = ("accepted", "attribute", "relation", "text", "value")
    attribute: str
    relation: Relation
    value: Any
    accepted: frozenset[Value]  # every spelling of the values that it names
    text: str  # the repr of the value, which is slow to make for a long set

    def __new__(cls, attribute: str, relation: Relation, value: Any = None) -> Atom:
        if relation in ("<=", ">"):
            value = float(value) + 0.0  # adding zero turns -0.0 into 0.0
        elif relation == "=":
            value = _plain(value)
        elif relation == "in":
            values = _sorted_set(value)
            if len(values) == 1:
                return _interned(attribute, "=", values[0])
            return _interned(attribute, relation, *values)
        return _interned(attribute, relation, value)

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.attribute, self.relation, self.value), {}

    def _hashable_content(self) -> tuple[str, ...]:
        # The repr keeps 1, True and "1" apart in SymPy's caches.
        return self.attribute, self.relation, self.text

    @property
    def is_threshold(self) -> bool:
        return self.relation in ("<=", ">")

    @property
    def values(self) -> tuple[Value, ...]:
        """The values that an equality or a set names. Other atoms name none."""
        return self.value if self.relation == "in" else (self.value,) if self.relation == "=" else ()

    @property
    def singles(self) -> list[Atom]:
        """For a set, the equality of each value; for another atom, itself."""
        return [Atom(self.attribute, "=", value) for value in self.value] if self.relation == "in" else [self]

    def matches(self, instance: Instance) -> bool:
        value = instance.get(self.attribute)
        if is_missing(value):
            return self.relation == "missing"
        value = as_value(value)
        if self.relation == "<=":
            return bool(value <= self.value)
        if self.relation == ">":
            return bool(value > self.value)
        return value in self.accepted


def _plain(value: Value) -> Value:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _sorted_set(values: Iterable[Value]) -> list[Value]:
    distinct = {repr(value): value for value in map(_plain, values)}
    if not distinct or "None" in distinct:
        raise ValueError("a set needs at least one value, and missing is not a value")
    return sorted(distinct.values(), key=lambda value: (isinstance(value, str), value, repr(value)))


@lru_cache(maxsize=8192, typed=True)
def _interned(attribute: str, relation: Relation, *values: Value | None) -> Atom:
    # A set's values are separate arguments, since the cache does not look at the types inside a tuple.
    value, sign = (values, " in ") if relation == "in" else (values[0], relation)
    name = f"missing({attribute})" if relation == "missing" else f"{attribute}{sign}{value!r}"
    atom: Atom = Symbol.__xnew__(Atom, name)
    atom.attribute, atom.relation, atom.value, atom.text = attribute, relation, value, repr(value)
    atom.accepted = frozenset(other for named in atom.values for other in spellings(named))
    return atom


def just_below(number: float) -> float:
    """The cut that turns `>= number` into `> cut`, and `< number` into `<= cut`, for every float."""
    return math.nextafter(number, -math.inf)


def one_of(attribute: str, values: list[Value | None]) -> Boolean:
    """The attribute has one of these values, among which None stands for missing."""
    named = [value for value in values if not is_missing(value)]
    atoms = [Atom(attribute, "in", named)] if named else []
    return Or(*atoms, *[Atom(attribute, "missing")] * (len(named) < len(values)))


def compared(attribute: str, sign: str, value: Value | None) -> Boolean:
    """Any of Python's six comparisons, exactly."""
    if sign in ("==", "!="):
        return one_of(attribute, [value]) if sign == "==" else ~one_of(attribute, [value])
    number = number_in(value) if isinstance(value, str) else value
    if number is None or is_missing(number):
        raise StaggerError(f"{attribute!r} {sign} must be followed by a number, not by {value!r}")
    return Atom(attribute, ">" if ">" in sign else "<=", just_below(number) if sign in (">=", "<") else number)


class Literal(NamedTuple):
    """An atom or its negation."""

    atom: Atom
    negated: bool = False

    @property
    def comparison(self) -> tuple[str, float]:
        """What a threshold says of a number that is there, by the shorter of its two exact spellings.

        >>> Literal(Atom("x", ">", just_below(15))).comparison, Literal(Atom("x", ">", 15), negated=True).comparison
        (('>=', 15.0), ('<=', 15.0))
        """
        cut = self.atom.value
        is_lower = (self.atom.relation == ">") != self.negated
        above = math.nextafter(cut, math.inf) + 0.0
        # The neighbours of a long number may be a digit or two shorter by chance.
        if len(repr(above)) + 2 < len(repr(cut)):
            return ">=" if is_lower else "<", above
        return ">" if is_lower else "<=", cut

    @property
    def order(self) -> tuple[str, bool, bool, str, str]:
        """Sorts by attribute, a lower bound ahead of an upper one, whatever the hash seed."""
        atom = self.atom
        is_upper_bound = atom.relation == (">" if self.negated else "<=")
        return atom.attribute, is_upper_bound, self.negated, atom.relation, atom.text
