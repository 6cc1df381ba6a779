"""Looking over the recent rows for attributes that cannot be learned from, and values that are gone."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable

import numpy as np

from stagger_sym._data.arrays import Floats
from stagger_sym._data.attributes import MAX_VALUES, Attribute
from stagger_sym._data.schema import Schema
from stagger_sym._data.window import Window
from stagger_sym._errors import StaggerWarning
from stagger_sym._logic.atoms import Atom

# Text is taken for ids when at least this many recent values hardly ever repeat.
ROWS_TO_JUDGE = 128
ID_SHARE = 0.99
# A number is taken for a clock while a sample of recent rows has it move this often, nearly always one way.
CLOCK_SAMPLE = 128
CLOCK_MOVES = 7
CLOCK_SHARE = 0.97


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
        in_use = set(atoms_in_use())
        atoms = {code: atom for code, atom in atoms.items() if code not in recent and atom not in in_use}
    attribute.release(list(atoms))
    return [atoms[code] for code in sorted(atoms)]


def _warn(attribute: Attribute, problem: str) -> None:
    if not attribute.warned:
        attribute.warned = True
        warnings.warn(f"attribute {attribute.name!r} {problem}", StaggerWarning, stacklevel=2)
