"""Between SymPy's expressions and the kernels' flat conditions."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import accumulate

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Ints
from stagger_sym._data.schema import Schema
from stagger_sym._logic.atoms import Atom, Literal, Relation
from stagger_sym._logic.canonical import canonical
from stagger_sym._logic.forms import Term, sorted_form, to_expr, to_form
from stagger_sym._search.conditions import CONDITION, LISTED, Conditions

# In the order of the kernels' codes.
_RELATIONS: tuple[Relation, ...] = ("=", "<=", ">", "missing")
_MAX_REMEMBERED = 1024


class Translator:
    """Make a new one when the schema releases codes."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._remembered: dict[Boolean, bytes] = {}

    def flatten(self, exprs: Iterable[Boolean]) -> Conditions:
        """The terms of all the expressions, one after another. A NOT around a whole one is left out."""
        return np.frombuffer(bytearray().join(self._packed(exprs)), CONDITION)

    def flatten_apart(self, exprs: Iterable[Boolean]) -> tuple[Conditions, Ints]:
        """As `flatten`, with the edges between the expressions: from 0 to the number of conditions."""
        packed = self._packed(exprs)
        edges = np.array([0, *accumulate(map(len, packed))]) // CONDITION.itemsize
        return np.frombuffer(bytearray().join(packed), CONDITION), edges

    def terms(self, conditions: Conditions) -> Iterator[Term]:
        """Their literals stay in the order given."""
        term = list[Literal]()
        listed = list[float]()
        for column, relation, value, is_negated, ends_term in conditions.tolist():
            listed.append(value)
            if relation != LISTED:
                attribute = self.schema.attributes[column]
                if len(listed) > 1:
                    atom = Atom(attribute.name, "in", map(attribute.decode, listed))
                else:
                    atom = self.atom(column, relation, value)
                term = [*term, Literal(atom, is_negated)]
                listed = []
            if ends_term:
                yield tuple(term)
                term = []

    def expression(self, conditions: Conditions, *, negated: bool = False) -> Boolean:
        """Canonical, which terms are as they stand if no attribute is named twice."""
        form = sorted_form(self.terms(conditions), negated)
        is_canonical = not negated and len(form.attributes) == form.size
        return to_expr(form) if is_canonical else canonical(to_expr(form))

    def atom(self, column: int, relation: int, value: float) -> Atom:
        attribute = self.schema.attributes[column]
        sign = _RELATIONS[relation]
        if sign in ("<=", ">"):
            return Atom(attribute.name, sign, attribute.threshold(value))
        return Atom(attribute.name, sign, None if sign == "missing" else attribute.decode(value))

    def _packed(self, exprs: Iterable[Boolean]) -> list[bytes]:
        remembered = self._remembered.get
        return [remembered(expr) or self._pack(expr) for expr in exprs]

    def _pack(self, expr: Boolean) -> bytes:
        if len(self._remembered) >= _MAX_REMEMBERED:
            self._remembered.clear()
        conditions = [
            entry
            for term in to_form(expr).terms
            for literal in term
            for entry in self._entries(literal, literal is term[-1])
        ]
        packed = np.array(conditions, CONDITION).tobytes()
        if not any(math.isnan(value) for _, _, value, _, _ in conditions):  # a released value may come back
            self._remembered[expr] = packed
        return packed

    def _entries(self, literal: Literal, ends_term: bool) -> list[tuple[int, int, float, bool, bool]]:
        atom = literal.atom
        column = self.schema.index[literal.atom.attribute]
        *listed, last = [self.schema.attributes[column].code_of(value) for value in atom.values] or [atom.value or 0.0]
        relation = _RELATIONS.index("=" if listed else atom.relation)
        return [
            *((column, LISTED, code, False, False) for code in listed),
            (column, relation, last, literal.negated, ends_term),
        ]


def is_negated(expr: Boolean) -> bool:
    """Whether the flattened terms say where the expression fails. True has no terms, so it counts as negated."""
    form = to_form(expr)
    return form.negated or form.terms == ((),)
