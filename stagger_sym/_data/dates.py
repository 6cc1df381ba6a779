"""Dates as people write them. Files, the library and periods all read them here."""

from __future__ import annotations

import re
import typing
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

DateOrder = typing.Literal["dmy", "mdy"]

# A date whose first two numbers could each be the day.
NEEDS_ORDER = r"^(\d\d?)[-/](\d\d?)[-/]\d"

_DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d-%B-%Y", "%d-%B-%y", "%B %d %Y", "%d %B %y"]
_DOTTED_DAYS = ["%d.%m.%Y", "%d.%m.%y"]
_DAYS_BY_ORDER = {
    None: _DOTTED_DAYS,
    "dmy": ["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", *_DOTTED_DAYS],
    "mdy": ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m.%d.%Y"],
}
_MONTHS = ["%Y-%m", "%Y/%m", "%B %Y"]

_DAY_AND_CLOCK = re.compile(
    r"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ )?
    (?P<day>.{1,40}?)
    (?:(?:T|,?\ {1,3})(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:\.\d+)?)?)
       \s?(?P<half>[ap]m)?
       \ ?(?:(?P<offset>[+-]\d\d(?::?\d\d)?)|(?P<utc>Z|UTC|GMT))?
    )?""",
    re.VERBOSE | re.IGNORECASE,
)
# A day in digits alone, which may go on to the hour, the minute, the second and its thousandths.
_STAMP = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:(\d\d)(?:(\d\d)(?:(\d\d)(\d{3})?)?)?)?")
_BEFORE_STAMP_PARTS = "", "-", "-", "T", ":", ":", "."
_ISO_MONTH = re.compile(r"\d{4}-\d\d")


def parse_date(text: str, order: DateOrder | None = None) -> datetime | None:
    """None if it is no date. It keeps the offset that it is written with.

    >>> [str(parse_date(text)) for text in ("2024050212", "Thu, 2 May 2024 1:45 PM", "13/05/2024 09:00 +02")]
    ['2024-05-02 12:00:00', '2024-05-02 13:45:00', '2024-05-13 09:00:00+02:00']
    """
    try:
        if not text.isdigit():  # Python would take the ninth of those digits for a separator
            return datetime.fromisoformat(text)
    except ValueError:
        pass
    iso = in_iso(text, order)
    try:
        return datetime.fromisoformat(f"{iso}-01" if is_month(iso) else iso)
    except ValueError:
        return None


def in_iso(text: str, order: DateOrder | None = None) -> str:
    """The same in ISO 8601, and no more precise than it was. Empty if it has none of the known forms.

    >>> in_iso("July 2013"), in_iso("4 Jul 2013"), in_iso("2013070413")
    ('2013-07', '2013-07-04', '2013-07-04T13')
    """
    if text.isdigit():
        stamp = _STAMP.fullmatch(text)
        parts = zip(_BEFORE_STAMP_PARTS, stamp.groups() if stamp else (), strict=False)
        return "".join(before + digits for before, digits in parts if digits)
    parts_of = _DAY_AND_CLOCK.fullmatch(text)
    day = parts_of and _day_in_iso(parts_of["day"], order)
    if parts_of is None or not day:
        return ""
    if parts_of["hour"] is None:
        return day
    hour = int(parts_of["hour"])
    if parts_of["half"] and hour <= 12:
        hour = hour % 12 + (12 if parts_of["half"].lower() == "pm" else 0)
    offset = "Z" if parts_of["utc"] else parts_of["offset"] or ""
    return f"{day}T{hour:02}{parts_of['rest']}{offset}"


def is_month(iso: str) -> bool:
    return _ISO_MONTH.fullmatch(iso) is not None


def evident_order(texts: Iterable[str]) -> DateOrder | None:
    """The first day over 12 shows which comes first."""
    for numbers in filter(None, map(re.compile(NEEDS_ORDER).match, texts)):
        if int(numbers[1]) > 12:
            return "dmy"
        if int(numbers[2]) > 12:
            return "mdy"
    return None


@lru_cache(maxsize=4096)  # the rows of one day come together, and `strptime` is slow
def _day_in_iso(text: str, order: DateOrder | None) -> str:
    text = text.replace(", ", " ")
    days = [*_DAYS, *_DAYS_BY_ORDER[order or evident_order([text])]]
    for spelling in *days, *_MONTHS:
        for variant in {spelling, spelling.replace("%B", "%b")}:
            with suppress(ValueError):
                iso = datetime.strptime(text, variant).date().isoformat()
                return iso if spelling in days else iso.removesuffix("-01")
    return ""
