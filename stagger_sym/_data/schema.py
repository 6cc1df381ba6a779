"""The attributes discovered so far: encoding single rows, and setting aside what cannot be learned from."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Bools, Floats
from stagger_sym._data.attributes import MAX_VALUES, Attribute, Kind, check_kind, check_text, kind_of
from stagger_sym._data.labels import Labels
from stagger_sym._data.window import Window
from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._logic.atoms import Atom, Instance, Value, is_missing
from stagger_sym._logic.forms import to_form

MAX_ATTRIBUTES = 10_000
_NUMBERS = float, int, np.float64, np.int64

# Text is taken for ids when at least this many recent values hardly ever repeat.
ROWS_TO_JUDGE = 128
ID_SHARE = 0.99
# A number is taken for a clock while a sample of recent rows has it move this often, nearly always one way.
CLOCK_SAMPLE = 128
CLOCK_MOVES = 7
CLOCK_SHARE = 0.97


@dataclass
class Schema:
    labels: Labels = field(default_factory=Labels)
    declared_nominal: list[str] = field(default_factory=list)
    attributes: list[Attribute] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.index = {attribute.name: column for column, attribute in enumerate(self.attributes)}

    def kind_for(self, name: str, value: Any, *, categorical: bool = False) -> Kind:
        """The attribute's type, or the one that it would get from this value. A conflict is an error."""
        if name in self.index:
            kind = self.attributes[self.index[name]].kind
        else:
            check_text(name, name)
            kind = kind_of(name, value)
            if kind != "ignored" and (categorical or name in self.declared_nominal):
                kind = "categorical"
        check_kind(name, kind, value)
        return kind

    def check_room(self, new_attributes: int) -> None:
        if len(self.attributes) + new_attributes > MAX_ATTRIBUTES:
            raise StaggerError(f"a model holds at most {MAX_ATTRIBUTES:,} attributes")

    def add(self, kinds: dict[str, Kind]) -> None:
        """Add the attributes that one row brought, by name, so that the order of columns does not matter."""
        for name in sorted(kinds):
            self.index[name] = len(self.attributes)
            self.attributes.append(Attribute(name, kinds[name]))

    def encode_familiar(self, x: Instance) -> list[float] | None:
        """The quick way for a row that brings nothing new; None for any other."""
        row = [math.nan] * len(self.attributes)
        try:
            for name, value in x.items():
                column = self.index[name]
                attribute = self.attributes[column]
                if attribute.kind == "numeric" and type(value) in _NUMBERS:
                    row[column] = float(value)
                elif type(value) in (str, bool) or attribute.kind == "categorical":
                    row[column] = math.nan if attribute.kind == "ignored" else attribute.codes[value]
                elif value is not None and attribute.kind != "ignored":
                    return None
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
                row[self.index[name]] = self.attributes[self.index[name]].encode(value, admit=admit)
        return row

    def decode(self, row: Floats) -> dict[str, Value | None]:
        codes = zip(self.attributes, row.tolist(), strict=True)
        return {attribute.name: attribute.decode(code) for attribute, code in codes}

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


def review_schema(schema: Schema, window: Window, atoms_in_use: Callable[[], Iterable[Atom]]) -> list[Atom]:
    """Set aside ids and clocks, and free the codes of a full attribute. Returns the atoms that are gone."""
    gone: list[Atom] = []
    clocks = _clocks(schema, window)
    for column, attribute in enumerate(schema.attributes):
        attribute.is_clock = column in clocks
        if attribute.is_clock and window.rows >= ROWS_TO_JUDGE:
            _warn(attribute, "only rises or only falls, like an id or a time; it is set aside while it does")
        elif attribute.is_nominal and len(attribute.codes) >= ID_SHARE * ROWS_TO_JUDGE:
            gone += _review_values(attribute, window.column(column), atoms_in_use)
        if attribute.kind == "ignored":
            _warn(attribute, "holds ids or times, so it is set aside")
    return gone


def _clocks(schema: Schema, window: Window) -> set[int]:
    numeric = [column for column, attribute in enumerate(schema.attributes) if attribute.kind == "numeric"]
    if not numeric:
        return set()
    stride = max(1, (window.rows - window.start) // CLOCK_SAMPLE)
    sample = window.values[np.arange(window.start, window.rows, stride) % len(window.values)][:, numeric]
    rises, falls = (sample[1:] > sample[:-1]).sum(axis=0), (sample[1:] < sample[:-1]).sum(axis=0)
    one_way = np.maximum(rises, falls) >= np.maximum(CLOCK_MOVES, CLOCK_SHARE * (rises + falls))
    return {column for column, is_clock in zip(numeric, one_way, strict=True) if is_clock}


def _review_values(attribute: Attribute, codes: Floats, atoms_in_use: Callable[[], Iterable[Atom]]) -> list[Atom]:
    known = codes[codes >= 0]
    recent = set(known.tolist())
    holds_ids = len(known) >= ROWS_TO_JUDGE and len(recent) >= ID_SHARE * len(known)
    if not holds_ids and not attribute.is_full:
        return []
    atoms = {int(code): Atom(attribute.name, "=", value) for value, code in attribute.codes.items()}
    if holds_ids:
        attribute.kind = "ignored"
        codes[:] = math.nan
    else:
        _warn(attribute, f"has over {MAX_VALUES:,} values; those not seen lately make room for new ones")
        in_use = {single for atom in atoms_in_use() for single in atom.singles}
        atoms = {code: atom for code, atom in atoms.items() if code not in recent and atom not in in_use}
    attribute.release(list(atoms))
    return [atoms[code] for code in sorted(atoms)]


def _warn(attribute: Attribute, problem: str) -> None:
    if not attribute.warned:
        attribute.warned = True
        warnings.warn(f"attribute {attribute.name!r} {problem}", StaggerWarning, stacklevel=2)
