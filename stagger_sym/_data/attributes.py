"""The types of column, for rows, frames and files alike; and an attribute, with the codes of its values."""

from __future__ import annotations

import datetime
import hashlib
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
from stagger_sym._data.spelling import folded
from stagger_sym._data.trend import Trend
from stagger_sym._errors import Argument, StaggerError
from stagger_sym._logic.atoms import Value, as_value, is_missing, number_in, spellings

# "categorical" is nominal beyond doubt, by declaration or by its repeats, and takes numbers as codes too.
# "codes" is nominal, and began with a whole number too long for a float. "ignored" holds ids or dates.
Kind = typing.Literal["numeric", "nominal", "categorical", "codes", "ignored"]

# From here on, floats cannot tell neighbouring whole numbers apart.
LONG_INTEGER = 2**53
# A 32-bit float with more decimals than this hardly ever equals a threshold.
MAX_DECIMALS = 4
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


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


def is_long_integer(value: Any) -> bool:
    """Or the digits of one, as a file gives them."""
    if isinstance(value, str):
        value = number_in(value)
    return isinstance(value, int | np.integer | Decimal) and not -LONG_INTEGER < value < LONG_INTEGER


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
    if kind not in (found, "ignored", "categorical", "codes"):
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
    decimals: int | None = None  # only for 32-bit floats: the most that its values have shown
    is_redacted: bool = False  # it is set aside, and the model holds none of its values
    stand_ins: dict[str, str] = field(default_factory=dict)  # what `values` has in place of an id, by the id's hash
    stand_ins_made: int = 0
    returned: dict[str, Value] = field(default_factory=dict)  # by stand-in: values seen since it was taken back

    def __post_init__(self) -> None:
        self.codes = {value: float(code) for code, value in enumerate(self.values) if value is not None}
        self._spellings: dict[str, str] | None = None  # of its text, by the folded form; made when first needed

    @property
    def is_nominal(self) -> bool:
        return self.kind in ("nominal", "categorical", "codes")

    @property
    def is_measurement(self) -> bool:
        return self.kind == "numeric" and not self.is_clock

    @property
    def needs_redacting(self) -> bool:
        """A number that has long been a measurement is no id, so it keeps its past while it moves one way."""
        if self.is_redacted or not self.warned:
            return False
        if self.kind == "numeric":
            return self.is_clock and self.trend is not None and self.trend.may_be_id
        return self.probe is not None

    @property
    def is_read(self) -> bool:
        return self.kind != "ignored" or (self.probe is not None and self.probe.is_open)

    @property
    def is_full(self) -> bool:
        return len(self.codes) >= MAX_VALUES

    def encode(self, value: Any, *, admit: bool) -> float:
        """Encode a value that is not missing and has passed `check_kind`."""
        if self.kind == "numeric":
            number = float(as_value(value))
            return number if self.decimals is None else _as_float32_shows(number)
        if not self.is_read or (self.kind == "ignored" and not is_category(value)):
            return math.nan
        value = _as_category(as_value(value))
        if value not in self.codes and not self.probe:
            value = self._known_spelling(value)
        if value not in self.codes and (self.stand_ins or self.probe):
            value = self._stand_in_for(value, admit=admit)
        if admit and value not in self.codes and not self.is_full:
            self._admit(value)
        return self.codes.get(value, UNKNOWN)

    def code_of(self, value: Value) -> float:
        """What encoded rows hold for a value that an atom names; NaN, which equals nothing, if it has no code."""
        if self.kind == "numeric" and not isinstance(value, str):  # text is a stand-in there
            return float(value)
        return self.codes.get(value, math.nan)

    def threshold(self, cut: float) -> float:
        """One that parts the values as this cut does. A 32-bit 0.4 is above 0.4 once it is widened, so none is on it.

        >>> tenths = Attribute("x", "numeric", decimals=1)
        >>> tenths.threshold(0.4), tenths.threshold(0.45), tenths.threshold(4)
        (0.45, 0.45, 4)
        """
        if (
            self.decimals is None
            or self.decimals > MAX_DECIMALS
            or round(cut, self.decimals) != cut
            or _is_float32(cut)
        ):
            return cut
        return round(cut + 10.0**-self.decimals / 2, self.decimals + 1)

    def other_spelling(self, text: str) -> str | None:
        """A value that differs from this one only in how it was typed."""
        if self._spellings is None:
            self._spellings = {folded(value): value for value in self.codes if isinstance(value, str)}
        other = self._spellings.get(folded(text))
        return other if other != text and other in self.codes else None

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
        self.kind = "categorical"
        self.probe = None
        self.is_redacted = False

    def new_stand_in(self) -> str:
        self.stand_ins_made += 1
        return f"<hidden {self.stand_ins_made}>"

    def hide_values(self) -> dict[Value, Value]:
        """Each keeps its code, and is known again by its hash. Returns the stand-in of each."""
        hidden: dict[Value, Value] = {stand_in: stand_in for stand_in in self.stand_ins.values()}
        for value in self.values:
            if value is not None and value not in hidden:
                hidden[value] = self.stand_ins[_hash(value)] = self.new_stand_in()
        self._rename(hidden)
        return hidden

    def restore_returned(self) -> dict[Value, Value]:
        """Returns the value that has taken the place of each stand-in."""
        returned: dict[Value, Value] = dict(self.returned.items())
        self.stand_ins = {key: stand_in for key, stand_in in self.stand_ins.items() if stand_in not in returned}
        self.returned = {}
        self._rename(returned)
        return returned

    def forget(self) -> None:
        self.release([int(code) for code in self.codes.values()])
        self.trend = None
        self.probe = None
        self.returned = {}
        self.is_clock = self.is_redacted = False

    def release(self, codes: list[int]) -> None:
        for code in codes:
            del self.codes[typing.cast(Value, self.values[code])]
            self.values[code] = None
        self.stand_ins = {key: stand_in for key, stand_in in self.stand_ins.items() if stand_in in self.codes}
        self._spellings = None

    def _rename(self, names: dict[Value, Value]) -> None:
        self.values = [None if value is None else names.get(value, value) for value in self.values]
        self.__post_init__()

    def _stand_in_for(self, value: Value, *, admit: bool) -> Value:
        """The value itself, if it has none and is to get none."""
        key = _hash(value)
        if admit and self.probe and key not in self.stand_ins and not self.is_full:
            self.stand_ins[key] = self.new_stand_in()
        elif admit and not self.probe and key in self.stand_ins:
            self.returned[self.stand_ins[key]] = value
        return self.stand_ins.get(key, value)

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
        if self._spellings is not None and isinstance(value, str):
            self._spellings.setdefault(folded(value), value)


def _hash(value: Value) -> str:
    return hashlib.blake2b(str(value).encode(), digest_size=5).hexdigest()


def _is_float32(number: float) -> bool:
    return abs(number) <= _LARGEST_FLOAT32 and float(np.float32(number)) == number


def _as_float32_shows(number: float) -> float:
    """A frame's dicts hold its 32-bit floats widened, so that 0.4 comes as 0.4000000059604645."""
    return float(as_value(np.float32(number))) if _is_float32(number) else number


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
