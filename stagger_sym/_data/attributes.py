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

import numpy as np

from stagger_sym._data.arrays import UNKNOWN
from stagger_sym._errors import Argument, StaggerError
from stagger_sym._logic.atoms import Value, spellings

# "categorical" is nominal by declaration, so it takes numbers as codes. "ignored" holds ids or dates.
Kind = typing.Literal["numeric", "nominal", "categorical", "ignored"]

# A value past this many counts as unknown, until values that are no longer seen give up their codes.
MAX_VALUES = 1024


def kind_of(name: str, value: Any) -> Kind:
    """The type that an attribute gets from this value, which is not missing."""
    if isinstance(value, str):
        check_text(name, value)
        return "nominal"
    if isinstance(value, bool | np.bool_):
        return "nominal"
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta | np.datetime64 | np.timedelta64):
        return "ignored"
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        raise StaggerError(f"attribute {name!r} holds a number that is too large")
    if isinstance(value, numbers.Real | Decimal):
        return "numeric"
    raise StaggerError(f"attribute {name!r} holds a {type(value).__name__}; expected text, a number or a boolean")


def check_text(name: str, text: str) -> None:
    """A lone surrogate would make the model impossible to save."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise StaggerError(f"attribute {name!r} has text that is not valid Unicode: {text!r}") from None


def check_kind(name: str, kind: Kind, value: Any) -> None:
    found = kind_of(name, value)
    if kind not in (found, "ignored") and (kind != "categorical" or found == "ignored"):
        raise StaggerError._of(
            f"attribute {name!r} is {kind} but got {value!r}; to read all its values as categories, "
            "start a new model with ",
            Argument("nominal", name),
        )


@dataclass
class Attribute:
    name: str
    kind: Kind
    values: list[Value | None] = field(default_factory=list)  # by code; None marks a free code
    # A number that only rises or only falls tells the time, and would explain any drift away.
    is_clock: bool = False
    warned: bool = False

    def __post_init__(self) -> None:
        self.codes = {value: float(code) for code, value in enumerate(self.values) if value is not None}

    @property
    def is_nominal(self) -> bool:
        return self.kind in ("nominal", "categorical")

    @property
    def is_measurement(self) -> bool:
        return self.kind == "numeric" and not self.is_clock

    @property
    def is_full(self) -> bool:
        return len(self.codes) >= MAX_VALUES

    def encode(self, value: Any, *, admit: bool) -> float:
        """Encode a value that is not missing and has passed `check_kind`."""
        if self.kind == "numeric":
            return float(value)
        if self.kind == "ignored":
            return math.nan
        value = _as_category(value)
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
        if math.isnan(code) or self.kind == "ignored":
            return None
        if self.kind == "numeric":
            return code
        if code != UNKNOWN:
            return self.values[int(code)]
        ellipsis = "…"
        while ellipsis in self.codes:  # it must equal no atom's value
            ellipsis += "…"
        return ellipsis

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
