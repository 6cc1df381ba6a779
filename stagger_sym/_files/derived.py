"""Columns that are made from others: the calendar from the time, and a label from a condition."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import polars as pl

from stagger_sym._data.attributes import Kind
from stagger_sym._data.matching import match_frame
from stagger_sym._data.times import Times
from stagger_sym._errors import StaggerError
from stagger_sym._files.batch import as_datetimes
from stagger_sym._files.cells import BadCell
from stagger_sym._files.names import find_column
from stagger_sym._files.values import available_text
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.parsing import as_written

_WEEKDAYS = pl.Enum(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"])
# Only parts that soon come round again. The month or its day would stand in for time itself, and hide the changes.
_CALENDAR: dict[str, tuple[Kind, pl.Expr]] = {
    "hour": ("numeric", pl.first().dt.hour().cast(pl.Float64)),
    "weekday": ("nominal", pl.first().dt.strftime("%A").cast(_WEEKDAYS)),
    "weekend": ("nominal", pl.first().dt.weekday() > 5),
}


def calendar_kinds(time_column: str) -> dict[str, Kind]:
    return {f"{time_column}_{part}": kind for part, (kind, _) in _CALENDAR.items()}


def calendar(time_column: str, times: Times) -> dict[str, pl.Series]:
    if times.scale and times.scale.is_number:
        raise BadCell(0, "--calendar needs dates, and these times are plain numbers", time_column)
    parts = {f"{time_column}_{part}": value for part, (_, value) in _CALENDAR.items()}
    return as_datetimes(times.local).to_frame().select(**parts).to_dict()


def columns_of(condition: str | None) -> list[str]:
    return [] if condition is None else sorted({atom.attribute for atom in as_written(condition).atoms(Atom)})


class LabelCondition:
    """A label that is true where a condition holds, and missing where a column that it needs is."""

    def __init__(self, text: str, names: Collection[str], origin: str) -> None:
        self.text = text
        atoms = sorted(as_written(text).atoms(Atom), key=str)
        if not atoms:
            raise StaggerError(f"--label {text!r} names no column, so every row would have the same label")
        # By the name in the condition, that in the input.
        self.columns = {atom.attribute: find_column(atom.attribute, names, origin) for atom in atoms}
        self.numeric = {self.columns[atom.attribute] for atom in atoms if atom.is_threshold}
        # Text that no row has had so far, and that may be misspelt.
        self.unseen = {(atom.attribute, value) for atom in atoms for value in atom.values if isinstance(value, str)}

    def read(self, cells: pl.DataFrame, typed: Mapping[str, pl.Series]) -> pl.Series:
        """A column that has not been `typed`, such as one of dates, is taken as text."""
        frame = pl.DataFrame(
            {name: typed[own] if own in typed else available_text(cells[own]) for name, own in self.columns.items()}
        )
        matched, missing = match_frame(self.text, frame)
        self.unseen = {
            (name, value) for name, value in self.unseen if not match_frame(Atom(name, "=", value), frame).matched.any()
        }
        return pl.Series(self.text, matched).set(pl.Series(missing), None)
