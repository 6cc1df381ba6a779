"""Conditions on frames: checking one against a frame or a schema, and finding the rows that it holds for."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Bools
from stagger_sym._data.attributes import LONG_INTEGER
from stagger_sym._data.frames import Categories, Numbers, as_frame, series_by_name, to_categories, to_numbers
from stagger_sym._data.schema import Schema
from stagger_sym._errors import StaggerError
from stagger_sym._logic.atoms import Atom, as_value
from stagger_sym._logic.binding import ColumnFacts, bound, check_column
from stagger_sym._logic.forms import to_form
from stagger_sym._logic.parsing import as_written
from stagger_sym._logic.storage import FileColumn

_Columns = Mapping[str, Numbers | Categories]


class Matched(NamedTuple):
    matched: Bools
    missing: Bools  # the rows that lack a value of a column, unless the rule itself asks whether that one is missing


def bound_to_schema(rule: Any, schema: Schema) -> Boolean:
    """A user's rule, checked against a model's attributes and spelled as they are."""
    columns = {
        attribute.name: ColumnFacts(attribute.kind == "numeric", None if attribute.is_full else attribute.codes)
        for attribute in schema.attributes
    }
    ignored = {attribute.name for attribute in schema.attributes if attribute.kind == "ignored"}
    if named := sorted(ignored & {atom.attribute for atom in as_written(rule).atoms(Atom)}):
        raise StaggerError(f"column {named[0]!r} holds ids or times, so the model has set it aside")
    return bound(rule, columns)


def bound_to_frame(rule: Any, table: Any, *, values: bool = True) -> Boolean:
    """A user's rule, checked against a frame. Leave its `values` unchecked if the frame is only a part of the table."""
    columns = _read(as_written(rule), table)
    return bound(rule, {name: _described(column, values) for name, column in columns.items()})


def match_frame(rule: Any, table: Any) -> Matched:
    """Evaluate a user's rule. Give it as typed: "x > 3 or missing" and "not x <= 3" differ in what they need.

    >>> import polars as pl
    >>> match_frame("delay >= 15", pl.DataFrame({"delay": [15.0, 14.5, None]}))
    Matched(matched=array([ True, False, False]), missing=array([False, False,  True]))
    """
    written = as_written(rule)
    columns = _read(written, table)
    rows = len(as_frame(table))
    expr = bound(written, {name: _described(column, False) for name, column in columns.items()})
    missing = np.zeros(rows, dtype=bool)
    for name in columns.keys() - {atom.attribute for atom in written.atoms(Atom) if atom.relation == "missing"}:
        missing |= ~columns[name].present()
    return Matched(np.full(rows, to_form(expr).matches(columns, _atom_matches)), missing)


def matches(expr: Boolean, x: Any, file_columns: Iterable[FileColumn] = ()) -> Any:
    """Whether a canonical expression holds: a boolean for a row, or an array of them for a frame.

    In a column that was learned from a file, text counts as it did there.
    """
    cleaners = {column.name: column.cleaned for column in file_columns if column.may_be_text}
    if not hasattr(type(x), "columns"):
        row = {str(name): value for name, value in x.items()}
        row |= {name: cleaned(row.get(name)) for name, cleaned in cleaners.items()}
        return bool(to_form(expr).matches(row, _row_matches))
    columns = dict(_read(expr, x))
    for name, column in columns.items():
        if name in cleaners and isinstance(column, Categories):
            columns[name] = Categories(column.positions, list(map(cleaners[name], column.distinct)))
    return np.full(len(as_frame(x)), to_form(expr).matches(columns, _atom_matches))


def _read(expr: Boolean, table: Any) -> _Columns:
    series = series_by_name(as_frame(table))
    columns: dict[str, Numbers | Categories] = {}
    for name in sorted({atom.attribute for atom in expr.atoms(Atom)}):
        check_column(name, series)
        # A float cannot tell long whole numbers apart, so codes are read as they are.
        is_measured = any(atom.attribute == name and atom.is_threshold for atom in expr.atoms(Atom))
        numbers = to_numbers(series[name])
        is_exact = numbers is not None and (is_measured or not (np.abs(numbers.values) >= LONG_INTEGER).any())
        columns[name] = numbers if numbers and is_exact else to_categories(f"column {name!r}", series[name])
    return columns


def _described(column: Numbers | Categories, values: bool) -> ColumnFacts:
    if not column.present().any():
        return ColumnFacts(None)
    if isinstance(column, Numbers) or not any(isinstance(_plain(value), str | bool) for value in column.distinct):
        return ColumnFacts(True)
    return ColumnFacts(False, [_plain(value) for value in column.distinct] if values else None)


def _plain(value: Any) -> Any:
    value = as_value(value)
    return value.item() if isinstance(value, np.generic) else value


def _atom_matches(atom: Atom, columns: _Columns) -> Bools:
    column = columns[atom.attribute]
    if isinstance(column, Categories):
        cells = [*column.distinct, math.nan]
        return np.take([_row_matches(atom, {atom.attribute: cell}) for cell in cells], column.positions)
    if atom.is_threshold:
        return np.asarray(column.values <= atom.value if atom.relation == "<=" else column.values > atom.value)
    if atom.relation == "missing":
        return ~column.present()
    return np.isin(column.values, [value for value in atom.accepted if not isinstance(value, str)])


def _row_matches(atom: Atom, row: Mapping[str, Any]) -> bool:
    try:
        return atom.matches(row)
    except TypeError:
        value = row[atom.attribute]
        raise StaggerError(f"the rule cannot compare {atom.attribute!r} with its value {value!r}") from None
