"""The codes of the user's labels, and which is the positive one."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stagger_sym._data.arrays import MAX_CLASSES, NEGATIVE, OTHER_LABEL, POSITIVE
from stagger_sym._errors import MULTICLASS, Argument, StaggerError
from stagger_sym._logic.atoms import Value, is_missing

# A message shows this many characters of a label.
MAX_SHOWN = 60

_FIRST_LUMPED = POSITIVE + 1
_POSITIVE_UNNAMED = ("1", "yes")
_AS_NUMBER = {"true": "1", "false": "0"}


def plain(value: Any) -> Value:
    """The value as one of the types that a model file holds."""
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, str | int | float):
        raise StaggerError(f"{value!r} is a {type(value).__name__}; expected text, a number or a boolean")
    if isinstance(value, float) and not math.isfinite(value):
        raise StaggerError(f"{value!r} cannot be a label")
    return value


def _spelling(label: Value) -> str:
    """Labels that differ only in letter case, or as 1, 1.0, "1", "true" and True do, are the same label."""
    if isinstance(label, str):
        text = label.strip().casefold()
        return _AS_NUMBER.get(text, text)
    return str(int(label) if isinstance(label, int) or label.is_integer() else label)


@dataclass
class Labels:
    named: Value | None = None  # the positive label, if the user named it
    positive_seen: Value | None = None
    negative_seen: Value | None = None
    negatives_lumped: bool = False
    lumped: list[Value] = field(default_factory=list)  # the further negative labels that have codes, in that order
    classes: list[Value] | None = None  # by code, for a model of more than two. The fields above are then unused

    def __post_init__(self) -> None:
        self._known: dict[Any, int] = {}
        self._lumped_codes = {_spelling(label): code for code, label in enumerate(self.lumped, _FIRST_LUMPED)}

    @property
    def positive(self) -> Value:
        return next(label for label in (self.positive_seen, self.named, True) if label is not None)

    @property
    def negative(self) -> Value:
        if self.negative_seen is None or self.negatives_lumped:
            return self.positive == 0
        return self.negative_seen

    def is_positive(self, label: Any) -> bool:
        """Take in a label and say which side it is on."""
        return self.code_of(label) == POSITIVE

    def code_of(self, label: Any) -> int:
        """Take in a label and give its code."""
        try:
            return self._known[label]
        except (KeyError, TypeError):
            if is_missing(label):
                raise StaggerError("the label is missing, so the row cannot be learned") from None
        label = plain(label)
        code = self._take_in(label)
        if code != OTHER_LABEL:
            self._known[label] = code
        return code

    def _take_in(self, label: Value) -> int:
        spelling = _spelling(label)
        if self.classes is not None:
            return self._class_code(self.classes, label)
        positives = _POSITIVE_UNNAMED if self.named is None else (_spelling(self.named),)
        if spelling in positives:
            if self.positive_seen is None:
                self.positive_seen = label
            return POSITIVE
        if self.negative_seen is None:
            self.negative_seen = label
        if spelling == _spelling(self.negative_seen):
            return NEGATIVE
        if self.named is None:
            raise self._one_too_many(label)
        self.negatives_lumped = True
        if spelling not in self._lumped_codes and _FIRST_LUMPED + len(self.lumped) < OTHER_LABEL:
            self._lumped_codes[spelling] = _FIRST_LUMPED + len(self.lumped)
            self.lumped.append(label)
        return self._lumped_codes.get(spelling, OTHER_LABEL)

    def known_class(self, label: Any) -> int | None:
        spelling = _spelling(plain(label))
        return next((code for code, known in enumerate(self.classes or ()) if _spelling(known) == spelling), None)

    @property
    def seen(self) -> list[Value]:
        return self.classes or [label for label in (self.positive_seen, self.negative_seen) if label is not None]

    def _class_code(self, classes: list[Value], label: Value) -> int:
        if (code := self.known_class(label)) is not None:
            return code
        if len(classes) == MAX_CLASSES:
            raise StaggerError(
                f"{_shown(label)} would be one class more than the limit of {MAX_CLASSES}; join the rarest into one"
            )
        classes.append(label)
        return len(classes) - 1

    def _one_too_many(self, label: Value) -> StaggerError:
        new, positive, negative = map(_shown, (label, self.positive_seen, self.negative_seen))
        if self.positive_seen is None:
            problem = f"cannot tell whether {negative} or {new} is positive"
            return StaggerError._of(
                f"{problem}: name it with ", Argument("positive"), ", or learn all the classes with ", MULTICLASS
            )
        problem = f"{new} is a third label beside {positive} and {negative}"
        return StaggerError._of(
            f"{problem}: name one with ",
            Argument("positive"),
            " to learn it against the rest, or learn all with ",
            MULTICLASS,
        )


def _shown(label: Value | None) -> str:
    is_long = isinstance(label, str) and len(label) > MAX_SHOWN
    return repr(f"{label!s:.{MAX_SHOWN - 1}}…" if is_long else label)
