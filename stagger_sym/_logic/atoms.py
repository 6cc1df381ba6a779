"""Atoms: the tests on one attribute from which every characterization is built."""

from __future__ import annotations

import typing
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from sympy import Symbol

Value = str | bool | int | float
Relation = typing.Literal["=", "<=", ">", "missing"]
Instance = Mapping[Any, Any]


def is_missing(value: Any) -> bool:
    if value is None:
        return True
    differs = value != value
    # Neither an array nor pandas' NA answers a comparison with a boolean, so NA is known by name.
    return differs is True or differs is np.True_ or type(value).__name__ == "NAType"


class Atom(Symbol):  # type: ignore[misc]
    """A SymPy symbol that tests one attribute. Every relation but "missing" is false on a missing value.

    >>> Atom("size", "=", "small") & ~Atom("price", "<=", 3.5)
    size='small' & ~price<=3.5
    """

    __slots__ = ("attribute", "relation", "value")
    attribute: str
    relation: Relation
    value: Any

    def __new__(cls, attribute: str, relation: Relation, value: Value | None = None) -> Atom:
        if relation in ("<=", ">"):
            value = float(typing.cast(float, value)) + 0.0  # adding zero turns -0.0 into 0.0
        return _interned(attribute, relation, value)

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.attribute, self.relation, self.value), {}

    def _hashable_content(self) -> tuple[str, ...]:
        # The repr keeps 1, True and "1" apart in SymPy's caches.
        return self.attribute, self.relation, repr(self.value)

    @property
    def is_threshold(self) -> bool:
        return self.relation in ("<=", ">")

    def matches(self, instance: Instance) -> bool:
        value = instance.get(self.attribute)
        if is_missing(value):
            return self.relation == "missing"
        if self.relation == "<=":
            return bool(value <= self.value)
        if self.relation == ">":
            return bool(value > self.value)
        return self.relation == "=" and bool(value == self.value)


@lru_cache(maxsize=8192, typed=True)
def _interned(attribute: str, relation: Relation, value: Value | None) -> Atom:
    name = f"missing({attribute})" if relation == "missing" else f"{attribute}{relation}{value!r}"
    atom: Atom = Symbol.__xnew__(Atom, name)
    atom.attribute, atom.relation, atom.value = attribute, relation, value
    return atom


class Literal(NamedTuple):
    """An atom or its negation."""

    atom: Atom
    negated: bool = False

    @property
    def order(self) -> tuple[str, bool, bool, str, str]:
        """Sorts by attribute, a lower bound ahead of an upper one, whatever the hash seed."""
        atom = self.atom
        is_upper_bound = atom.relation == (">" if self.negated else "<=")
        return atom.attribute, is_upper_bound, self.negated, atom.relation, repr(atom.value)
