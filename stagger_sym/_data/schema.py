"""The attributes discovered so far: checking and encoding single rows."""

from __future__ import annotations

import math
import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Bools, Floats
from stagger_sym._data.attributes import Attribute, Kind, check_kind, check_text, is_long_integer, kind_of
from stagger_sym._data.labels import Labels
from stagger_sym._data.spelling import folded, quoted, two_spellings
from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._logic.atoms import Atom, Instance, Value, is_missing
from stagger_sym._logic.forms import to_form

MAX_ATTRIBUTES = 10_000
_NUMBERS = float, int, np.float64, np.int64


@dataclass
class Schema:
    labels: Labels = field(default_factory=Labels)
    declared_nominal: list[str] = field(default_factory=list)
    attributes: list[Attribute] = field(default_factory=list)
    reviewed: int = 0  # the row count when the attributes were last judged

    def __post_init__(self) -> None:
        self.index = {attribute.name: column for column, attribute in enumerate(self.attributes)}
        self.notices: dict[str, str] = {}  # by attribute: warnings that wait for the end of the call
        self.absences: set[str] = set()  # the keys whose absence from a row has been looked into since the last review
        self._respelled: set[str] = set()  # the attributes for which two spellings have been told of
        self.find_clocks()

    def find_clocks(self) -> None:
        """The columns of the numbers that are set aside."""
        self.clocks = [at for at, one in enumerate(self.attributes) if one.is_redacted and one.kind == "numeric"]

    def note_spellings(self, name: str, values: Iterable[Any]) -> None:
        """Tell of new text that differs only in how it was typed, from a known value or from other new text."""
        known = self.attributes[self.index[name]] if name in self.index else Attribute(name, "nominal")
        if name in self._respelled or not known.is_nominal:
            return
        new: dict[str, str] = {}
        for text in (value for value in values if isinstance(value, str) and value not in known.codes):
            other = known.other_spelling(text) or new.setdefault(folded(text), text)
            if other != text:
                self._respelled.add(name)
                self.notices.setdefault(name, two_spellings(quoted(name), other, text))
                return

    def give_notices(self) -> None:
        notices = self.notices
        self.notices = {}
        for notice in notices.values():
            warnings.warn(notice, StaggerWarning, stacklevel=4)

    def without_rows(self) -> Schema:
        """With no ids or their hashes, and no lumped labels, which may be any text."""
        attributes = [replace(one, values=[], stand_ins={}) if one.probe else one for one in self.attributes]
        return replace(self, labels=replace(self.labels, lumped=[]), attributes=attributes)

    def kind_for(self, name: str, value: Any, *, categorical: bool = False) -> Kind:
        """The attribute's type, or the one that it would get from this value. A conflict is an error."""
        if name in self.index:
            kind = self.attributes[self.index[name]].kind
        else:
            check_text(name, name)
            kind = kind_of(name, value)
            if name in self.declared_nominal or categorical:
                kind = "categorical"
            elif is_long_integer(value):
                kind = "codes"
        check_kind(name, kind, value)
        return kind

    def check_room(self, new_attributes: int) -> None:
        if len(self.attributes) + new_attributes > MAX_ATTRIBUTES:
            raise StaggerError(f"a model holds at most {MAX_ATTRIBUTES:,} attributes")

    def add(self, kinds: dict[str, Kind], float32: Collection[str] = ()) -> None:
        """Add the attributes that one row brought, by name, so that the order of columns does not matter."""
        for name in sorted(kinds):
            self.index[name] = len(self.attributes)
            self.attributes.append(Attribute(name, kinds[name], decimals=0 if name in float32 else None))

    def encode_familiar(self, x: Instance) -> list[float] | None:
        """The quick way for a row that brings nothing new; None for any other."""
        index = self.index
        attributes = self.attributes
        row = [math.nan] * len(self.attributes)
        try:
            for name, value in x.items():
                column = index[name]
                attribute = attributes[column]
                if attribute.kind == "nominal" and type(value) is str:
                    row[column] = attribute.codes[value]
                elif attribute.kind == "numeric" and type(value) in _NUMBERS and attribute.decimals is None:
                    row[column] = float(value)
                elif value is not None and attribute.is_read:
                    if type(value) not in (str, bool) and attribute.kind != "categorical":
                        return None
                    row[column] = attribute.codes[value]
        except (KeyError, TypeError, AttributeError, OverflowError):
            return None
        return row

    def check(self, x: Instance) -> dict[str, Kind]:
        """Refuse a row that cannot be encoded. Returns the attributes that it would add."""
        if not hasattr(x, "items"):
            raise StaggerError(f"a row must be a mapping from attribute to value, not a {type(x).__name__}")
        kinds = {name: self.kind_for(name, value) for name, value in _present(x)}
        new = {name: kind for name, kind in kinds.items() if name not in self.index}
        self.check_room(len(new))
        return new

    def encode(self, x: Instance, *, admit: bool) -> list[float]:
        """Encode a row that has passed `check`. Attributes that were not added are left out."""
        row = [math.nan] * len(self.attributes)
        for name, value in _present(x):
            if name in self.index:
                if isinstance(value, str):
                    self.note_spellings(name, [value])
                row[self.index[name]] = self.attributes[self.index[name]].encode(value, admit=admit)
        return row

    def decode(self, row: Floats, names: Iterable[str] | None = None) -> dict[str, Value | None]:
        columns = {name: self.index[name] for name in (self.index if names is None else names)}
        return {name: self.attributes[column].decode(float(row[column])) for name, column in columns.items()}

    def atom_matches(self, atom: Atom, rows: Floats) -> Bools:
        column = self.index[atom.attribute]
        values = rows[:, column]
        if atom.relation == "missing":
            return np.isnan(values)
        if not atom.is_threshold:
            codes = [self.attributes[column].code_of(value) for value in atom.values]
            return np.isin(values, codes) if len(codes) > 1 else np.asarray(values == codes[0])
        cut: float = atom.value
        return values <= cut if atom.relation == "<=" else values > cut

    def matches(self, expr: Boolean, rows: Floats) -> Bools:
        """Which encoded rows a canonical expression holds for."""
        return np.full(len(rows), to_form(expr).matches(rows, self.atom_matches))


def _present(x: Instance) -> list[tuple[str, Any]]:
    return [(str(name), value) for name, value in x.items() if not is_missing(value)]
