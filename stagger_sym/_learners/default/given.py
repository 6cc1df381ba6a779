"""The rules that a user gives, to start from or to keep: checking them, and spelling them as the schema does."""

from __future__ import annotations

import difflib
import warnings
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._data.attributes import kind_of
from stagger_sym._data.matching import bound_to_frame
from stagger_sym._data.schema import Schema
from stagger_sym._data.store import Window
from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._learners.default.sharp.searcher import fits
from stagger_sym._learners.slips import ALIKE
from stagger_sym._logic.atoms import Atom, is_missing
from stagger_sym._logic.binding import ColumnFacts, bound, check_column
from stagger_sym._logic.canonical import canonical, implies, multiplied_out
from stagger_sym._logic.forms import Form, sorted_form, to_expr, to_form
from stagger_sym._logic.parsing import condition
from stagger_sym._search.climb import MAX_TERMS
from stagger_sym._search.terms import MAX_TERM_LENGTH

# A column or value that this many first rows lack is taken for a slip.
FIRST_ROWS = 256


def as_given(rule: Any, max_literals: int) -> Boolean:
    expr = condition(rule)
    if not to_form(expr).size:
        raise StaggerError("your rule holds for every row or for none")
    if not fits(to_form(expr), max_literals):
        raise StaggerError(
            f"your rule is too long: it may have {max_literals} conditions (max_literals), "
            f"in at most {MAX_TERMS} alternatives of at most {MAX_TERM_LENGTH} each"
        )
    return expr


@lru_cache(maxsize=256)
def with_clause(clause: Boolean, learned: Boolean) -> Boolean:
    """Their OR. The clause stays as it is written, though a learned term may cover it."""
    own = to_form(clause)
    other = to_form(learned)
    if not other.size:
        return clause
    if own.negated or other.negated:
        return multiplied_out(clause | learned)
    added = (term for term in other.terms if not implies(to_expr(Form((term,))), clause))
    return to_expr(sorted_form([*own.terms, *added]))


def check_first_rows(rule: Boolean, rows: Any) -> None:
    """`rows` are a frame or a dict. A dict's keys come and go, so only a near miss is an error there."""
    if not isinstance(rows, Mapping):
        bound_to_frame(rule, rows, values=len(rows) >= FIRST_ROWS)
        return
    row = {str(name): value for name, value in rows.items()}
    columns = {}
    for name in to_form(rule).attributes:
        if difflib.get_close_matches(name, row.keys() - set(to_form(rule).attributes), cutoff=ALIKE):
            check_column(name, row)
        is_text = not is_missing(row.get(name)) and kind_of(name, row[name]) != "numeric"
        columns[name] = ColumnFacts(False if is_text else None)
    bound(rule, columns)


def in_schema(rule: Boolean, schema: Schema) -> Boolean | None:
    """Its values get their codes now, though no row may have had them. None while it does not fit the attributes."""
    attributes = {one.name: one for one in schema.attributes if one.kind != "ignored"}
    try:
        expr = bound(rule, {name: ColumnFacts(one.kind == "numeric") for name, one in attributes.items()})
    except StaggerError:
        return None
    spelled = {}
    for atom in to_form(expr).atoms:
        if atom.values and (attribute := attributes[atom.attribute]).is_nominal:
            values = (attribute.decode(attribute.encode(value, admit=True)) for value in atom.values)
            spelled[atom] = Atom(atom.attribute, "in", values)
    return canonical(expr.xreplace(spelled))


def warn_of_unmet(rule: Boolean, schema: Schema, window: Window) -> None:
    columns = {}
    for at, one in enumerate(schema.attributes):
        values = map(one.decode, np.unique(window.column(at)).tolist()) if one.is_nominal else ()
        columns[one.name] = ColumnFacts(one.kind == "numeric", [value for value in values if value is not None])
    try:
        bound(rule, columns)
    except StaggerError as error:
        message = f"your rule does not fit the first {window.rows} rows: {error}"
        warnings.warn(message, StaggerWarning, stacklevel=6)
