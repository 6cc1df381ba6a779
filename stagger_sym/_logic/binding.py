"""Checking a user's condition against the columns and values that there are."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from sympy.logic.boolalg import Boolean

from stagger_sym._errors import StaggerError
from stagger_sym._logic.atoms import Atom, Value, number_in, spellings
from stagger_sym._logic.parsing import as_written, countable


class ColumnFacts(NamedTuple):
    numeric: bool | None  # None if it has shown no value yet
    values: Collection[Value] | None = None  # all those of a column that is not numeric; None to accept any


def bound(rule: Any, columns: Mapping[str, ColumnFacts]) -> Boolean:
    """A rule as `countable` gives it, with each value as its column spells it.

    >>> columns = {"store": ColumnFacts(False, ["7", "8"]), "open": ColumnFacts(False, ["true", "false"])}
    >>> bound("store = 7 and open", columns)
    open='true' & store='7'
    >>> bound("color is Red", {"color": ColumnFacts(False, ["red", "blue"])})
    Traceback (most recent call last):
    stagger_sym._errors.StaggerError: column 'color' has no value 'Red'; the nearest is 'red'
    """
    expr = as_written(rule)
    return countable(expr.xreplace({atom: _bound(atom, columns) for atom in sorted(expr.atoms(Atom), key=str)}))


def check_column(name: str, names: Collection[str]) -> None:
    if name not in names:
        raise StaggerError(f"there is no column {name!r}{nearest(name, names)}")


def _bound(atom: Atom, columns: Mapping[str, ColumnFacts]) -> Atom:
    name = atom.attribute
    check_column(name, columns)
    if atom.is_threshold and columns[name].numeric is False:
        raise StaggerError(f"column {name!r} holds categories, not numbers, so it cannot be compared with < or >")
    values = [spelled for value in atom.values for spelled in _as_in_column(value, name, columns[name])]
    return Atom(name, "in", values) if values else atom


def _as_in_column(value: Value, name: str, column: ColumnFacts) -> list[Value]:
    if column.numeric:
        number = number_in(value) if isinstance(value, str) else value + 0
        if number is None:
            raise StaggerError(f"column {name!r} holds numbers, so it has no value {value!r}")
        return [number]
    if column.values is None:
        return [value]
    # The comparison is made both ways, as only text tells which number or truth value it stands for.
    found = [known for known in column.values if known in spellings(value) or value in spellings(known)]
    if not found:
        raise StaggerError(f"column {name!r} has no value {value!r}{nearest(value, column.values)}")
    return found


def nearest(wanted: Value, known: Iterable[Value]) -> str:
    """The end of a message, which names the likeliest of those that are known."""
    by_text = {str(value).casefold(): value for value in sorted(known, key=str)}
    close = difflib.get_close_matches(str(wanted).casefold(), by_text, n=1, cutoff=0)
    return f"; the nearest is {by_text[close[0]]!r}" if close else ""
