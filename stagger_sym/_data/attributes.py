"""The types of column, for rows, frames and files alike; and an attribute, with the codes of its values."""

from __future__ import annotations

import datetime
import math
import numbers
import sys
import typing
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from stagger_sym._data.arrays import MAX_VALUES, UNKNOWN
from stagger_sym._data.trend import Trend
from stagger_sym._errors import Argument, StaggerError
from stagger_sym._logic.atoms import Value, as_value, is_missing, spellings

# "categorical" is nominal beyond doubt, by declaration or by its repeats, and takes numbers as codes too.
# "ignored" holds ids or dates.
Kind = typing.Literal["numeric", "nominal", "categorical", "ignored"]


def kind_of(name: str, value: Any) -> Kind:
    """The type that an attribute gets from this value, which is not missing."""
    if isinstance(value, str):
        check_text(name, value)
        return "nominal"
    if isinstance(value, bool | np.bool_ | UUID) or type(value).__name__ == "Interval":  # as pandas' cut makes
        return "nominal"
    if isinstance(value, datetime.date | datetime.time | np.datetime64) or type(value).__name__ == "Period":
        return "ignored"
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        raise StaggerError(f"attribute {name!r} holds a number that is too large")
    if isinstance(value, numbers.Real | Decimal | datetime.timedelta):
        return "numeric"
    raise StaggerError(f"attribute {name!r} holds a {type(value).__name__}; expected text, a number or a boolean")


def is_category(value: Any) -> bool:
    """For the cells of an attribute that is set aside, which may hold anything."""
    try:
        kind_of("", value)
    except StaggerError:
        return False
    return not is_missing(value)


def check_text(name: str, text: str) -> None:
    """A lone surrogate would make the model impossible to save."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise StaggerError(f"attribute {name!r} has text that is not valid Unicode: {text!r}") from None


def check_kind(name: str, kind: Kind, value: Any) -> None:
    found = kind_of(name, value)
    if kind not in (found, "ignored", "categorical"):
        raise StaggerError._of(
            f"attribute {name!r} is {kind} but got {value!r}; to read all its values as categories, "
            "start a new model with ",
            Argument("nominal", name),
        )


@dataclass
class Probe:
    """A stretch of rows in which the values of an attribute that seems to hold ids get codes, to see if they repeat."""

    start: int
    is_open: bool = True


@dataclass
class Attribute:
    name: str
    kind: Kind
    values: list[Value | None] = field(default_factory=list)  # by code; None marks a free code
    # A number that only rises or only falls tells the time, and would explain any drift away.
    is_clock: bool = False
    warned: bool = False
    trend: Trend | None = None  # of a number
    probe: Probe | None = None  # the present or next one, while it is set aside as ids

    def __post_init__(self) -> None:
        self.codes = {value: float(code) for code, value in enumerate(self.values) if value is not None}

    @property
    def is_nominal(self) -> bool:
        return self.kind in ("nominal", "categorical")

    @property
    def is_measurement(self) -> bool:
        return self.kind == "numeric" and not self.is_clock

    @property
    def is_read(self) -> bool:
        return self.kind != "ignored" or (self.probe is not None and self.probe.is_open)

    @property
    def is_full(self) -> bool:
        return len(self.codes) >= MAX_VALUES

    def encode(self, value: Any, *, admit: bool) -> float:
        """Encode a value that is not missing and has passed `check_kind`."""
        if self.kind == "numeric":
            return float(as_value(value))
        if not self.is_read or (self.kind == "ignored" and not is_category(value)):
            return math.nan
        value = _as_category(as_value(value))
        if value not in self.codes:
            value = self._known_spelling(value)
        if admit and value not in self.codes and not self.is_full:
            self._admit(value)
        return self.codes.get(value, UNKNOWN)

    def code_of(self, value: Value) -> float:
        """What encoded rows hold for a value that an atom names; NaN, which equals nothing, if it has no code."""
        return float(value) if self.kind == "numeric" else self.codes.get(value, math.nan)

    def decode(self, code: float) -> Value | None:
        """None for a missing value. A value that was not taken in comes back as an ellipsis."""
        if math.isnan(code) or not self.is_read:
            return None
        if self.kind == "numeric":
            return code
        if code != UNKNOWN:
            return self.values[int(code)]
        ellipsis = "…"
        while ellipsis in self.codes:  # it must equal no atom's value
            ellipsis += "…"
        return ellipsis

    def take_back(self) -> None:
        self.kind, self.probe = "categorical", None

    def release(self, codes: list[int]) -> None:
        for code in codes:
            del self.codes[typing.cast(Value, self.values[code])]
            self.values[code] = None

    def _known_spelling(self, value: Value) -> Value:
        """A code may come as text from a file and as a number from a frame."""
        if isinstance(value, str):
            return next((other for other in spellings(value) if other in self.codes and str(other) == value), value)
        return next((known for known in self.values if isinstance(known, str) and value in spellings(known)), value)

    def _admit(self, value: Value) -> None:
        if len(self.codes) == len(self.values):
            self.values.append(None)
        code = self.values.index(None)
        self.values[code] = value
        self.codes[value] = float(code)


def _as_category(value: Any) -> Value:
    """One of the types that a model file holds."""
    if isinstance(value, str):
        return str.__str__(value)  # for a subclass, such as an enum's member, this is its plain text
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if not math.isfinite(value):
        return str(float(value))
    # A frame with gaps stores whole-number codes as floats.
    return int(value) if value == int(value) else float(value)
