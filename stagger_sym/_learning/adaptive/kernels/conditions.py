"""Literals as flat arrays. A run of conditions up to `ends_term` is a conjunction; the runs are ORed."""

from __future__ import annotations

import numpy as np

from stagger_sym._learning.adaptive.kernels.compiler import Record, inlined, kernel
from stagger_sym._schema.arrays import Bools, Floats

EQUALS, AT_MOST, ABOVE, MISSING = range(4)

CONDITION = np.dtype([("column", "<i8"), ("relation", "<i8"), ("value", "<f8"), ("negated", "?"), ("ends_term", "?")])
Conditions = np.ndarray


@inlined
def holds(condition: Record, value: float) -> bool:
    if condition.relation == EQUALS:
        atom_holds = value == condition.value
    elif condition.relation == AT_MOST:
        atom_holds = value <= condition.value
    elif condition.relation == ABOVE:
        atom_holds = value > condition.value
    else:
        atom_holds = value != value
    return bool(atom_holds != condition.negated)


@inlined
def any_term_holds(conditions: Conditions, start: int, stop: int, rows: Floats, row: int) -> bool:
    matched, term_holds = False, True
    for at in range(start, stop):
        condition = conditions[at]
        term_holds &= holds(condition, rows[row, condition.column])
        matched |= term_holds & condition.ends_term
        term_holds |= condition.ends_term
    return matched


@kernel
def match_rows(conditions: Conditions, negated: bool, ring: Floats, start: int, stop: int) -> Bools:
    """Which of the window's rows in this range a rule holds for."""
    matched = np.empty(stop - start, dtype=np.bool_)
    slot = start % max(len(ring), 1)
    for at in range(stop - start):
        matched[at] = any_term_holds(conditions, 0, len(conditions), ring, slot) != negated
        slot = slot + 1 if slot + 1 < len(ring) else 0
    return matched
