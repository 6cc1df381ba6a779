"""How a column is stored in the user's table, which may not be how a model read it."""

from __future__ import annotations

import typing
import unicodedata
from dataclasses import dataclass
from typing import Any

MISSING = ["", "?", "\\N"]
# These are missing too, except among words.
NOT_AVAILABLE = ("na", "n/a", "nan", "null", "#n/a", "<na>", "nat", ".")

# The words of a column that a database may have taken for booleans.
TRUTH_PAIRS = [("true", "false"), ("t", "f"), ("yes", "no"), ("y", "n")]

# "untyped" came from a format that has only text. "other" has no spelling that databases share, as a duration has none.
# The last two are times that are stored as such or in ISO 8601, without an offset or with one.
StoredType = typing.Literal["untyped", "text", "number", "boolean", "other", "local time", "instant"]
CalendarPart = typing.Literal["hour", "weekday", "weekend"]
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


@dataclass(frozen=True)
class Stored:
    """What a file showed of one column."""

    type: StoredType
    path: tuple[str, ...] = ()  # if it is nested in others
    part: CalendarPart | None = None  # if it is in no table, but was worked out from the time


@dataclass(frozen=True)
class FileColumn:
    """An attribute that was learned from a file, with all that an export needs to find its values there."""

    name: str
    stored: Stored
    read_as: typing.Literal["text", "numbers", "truths"]
    time: FileColumn | None = None  # for a part of the calendar
    zone: str | None = None  # likewise, if it has a name

    @property
    def may_be_text(self) -> bool:
        return self.stored.type in ("untyped", "text")

    @property
    def gaps(self) -> list[str]:
        """In lower case, unless it is read as text."""
        return MISSING if self.read_as == "text" else [*map(str.lower, MISSING), *NOT_AVAILABLE]

    def cleaned(self, cell: Any) -> Any:
        """As the file's reader took a cell of text."""
        if not isinstance(cell, str):
            return cell
        text = unicodedata.normalize("NFC", cell.strip()).replace("\xa0", " ")
        return None if (text if self.read_as == "text" else text.lower()) in self.gaps else text


def stored_spellings(text: str) -> list[str]:
    """The likely ones among those that a file's reader takes for this text."""
    spaced = [text, text.replace(" ", "\xa0")]
    return list(dict.fromkeys(unicodedata.normalize(form, one) for one in spaced for form in ("NFC", "NFD")))


def truth_of(value: object) -> bool | None:
    """None for a value that is no truth word."""
    word = str(value).lower()
    return next((word == true for true, false in TRUTH_PAIRS if word in (true, false)), None)


def truth_words(truth: bool) -> list[str]:
    """In lower case, as files write them and as databases show their booleans."""
    return [*(true if truth else false for true, false in TRUTH_PAIRS), "1" if truth else "0"]
