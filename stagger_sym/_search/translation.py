"""Between SymPy's expressions and the kernels' flat conditions."""

from __future__ import annotations

import math
import typing
from collections.abc import Iterable
from itertools import accumulate

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Ints
from stagger_sym._data.schema import Schema
from stagger_sym._logic.atoms import Atom, Literal, Relation
from stagger_sym._logic.canonical import canonical
from stagger_sym._logic.forms import Form, sorted_form, to_expr, to_form
from stagger_sym._search.conditions import CONDITION, Conditions

# In the order of the kernels' codes.
_RELATIONS: tuple[Relation, ...] = typing.get_args(Relation)
_MAX_REMEMBERED = 1024


class Translator:
    """Make a new one when the schema releases codes."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._remembered: dict[Boolean, bytes] = {}

    def flatten(self, exprs: Iterable[Boolean]) -> Conditions:
        """The terms of all the expressions, one after another. A NOT around a whole one is left out."""
        return np.frombuffer(bytearray().join(map(self._packed, exprs)), CONDITION)

    def flatten_apart(self, exprs: Iterable[Boolean]) -> tuple[Conditions, Ints]:
        """As `flatten`, with the edges between the expressions: from 0 to the number of conditions."""
        packed = list(map(self._packed, exprs))
        edges = np.array([0, *accumulate(map(len, packed))]) // CONDITION.itemsize
        return np.frombuffer(bytearray().join(packed), CONDITION), edges

    def form(self, conditions: Conditions, negated: bool) -> Form:
        terms: list[list[Literal]] = [[]]
        for column, relation, value, is_negated, ends_term in conditions.tolist():
            terms[-1].append(Literal(self.atom(column, relation, value), is_negated))
            if ends_term:
                terms.append([])
        return sorted_form(terms[:-1], negated)

    def conjunction(self, conditions: Conditions) -> Boolean:
        """Canonical, which it is as it stands if no attribute is named twice."""
        form = self.form(conditions, False)
        return to_expr(form) if len(form.attributes) == form.size else canonical(to_expr(form))

    def atom(self, column: int, relation: int, value: float) -> Atom:
        attribute, sign = self.schema.attributes[column], _RELATIONS[relation]
        return Atom(attribute.name, sign, None if sign == "missing" else attribute.decode(value))

    def _packed(self, expr: Boolean) -> bytes:
        packed = self._remembered.get(expr)
        if packed is None:
            if len(self._remembered) >= _MAX_REMEMBERED:
                self._remembered.clear()
            conditions = [
                (*self._test(literal.atom), literal.negated, literal is term[-1])
                for term in to_form(expr).spelled_out().terms
                for literal in term
            ]
            packed = np.array(conditions, CONDITION).tobytes()
            if not any(math.isnan(value) for _, _, value, _, _ in conditions):  # a released value may come back
                self._remembered[expr] = packed
        return packed

    def _test(self, atom: Atom) -> tuple[int, int, float]:
        column = self.schema.index[atom.attribute]
        value = self.schema.attributes[column].code_of(atom.value) if atom.relation == "=" else atom.value or 0.0
        return column, _RELATIONS.index(atom.relation), value


def is_negated(expr: Boolean) -> bool:
    """Whether the flattened terms say where the expression fails. True has no terms, so it counts as negated."""
    form = to_form(expr)
    return form.negated or form.terms == ((),)
