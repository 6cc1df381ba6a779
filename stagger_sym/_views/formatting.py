"""Numbers, lists and long text, as a person would write them."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Iterable

from stagger_sym._search.lineage import Status

STATUS_WORDS: dict[Status, str] = {
    "established": "established",
    "trial": "on trial",
    "pruned": "pruned",
    "retracted": "retracted",
}
WEIGHTS_NOTE = "Taken alone, a match multiplies the odds by LS, and a miss by LN."
# A share of fewer rows than this is given as a count, since a percentage would overstate it.
MIN_ROWS_FOR_PERCENT = 20

# Where to break a rule, the best first: around a bracket, between conditions, between a name and its short value.
_BREAKS = r"(?<=\)) (?=or |and )| (?=or \(|and \()", r" (?=or |and )", r" (?=(?:is|[<>]=?) .{1,14}$)"


def percent(part: float, whole: float = 1) -> str:
    """Says 0% or 100% only when that is exact.

    >>> percent(1, 3), percent(9999, 10000), percent(4, 4), percent(1, 5000)
    ('33.3%', '>99.9%', '100%', '<0.1%')
    """
    share = part / whole if whole else 0.0
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{share:.1%}".replace(".0%", "%")


def decimals(share: float) -> int:
    """Enough for a percentage to have two digits, and to read as 100% only when it is."""
    if not 0 < share < 1:
        return 0
    return max(0, -1 - math.floor(math.log10(share)), -2 - math.floor(math.log10(1 - share)))


def rounded_percent(share: float) -> str:
    """For a rate, whose further digits would be chance.

    >>> rounded_percent(0.4137), rounded_percent(0.00423), rounded_percent(0.9992)
    ('41%', '0.42%', '99.92%')
    """
    return f"{share:.{decimals(share)}%}"


def weight(number: float) -> str:
    """
    >>> weight(1234.5), weight(12.345), weight(0.012345), weight(0.0000123)
    ('1,234', '12.3', '0.012', '1.2e-05')
    """
    if 100 <= number < 1e7:
        return f"{number:,.0f}"
    return f"{number:.3g}" if number >= 0.1 else f"{number:.2g}"


def odds(log_odds: float) -> str:
    """
    >>> odds(3.0), odds(900.0)
    ('about 20 to 1', 'over a billion to 1')
    """
    for name, size in ("billion", 1e9), ("million", 1e6):
        if log_odds > math.log(size):
            return f"over a {name} to 1"
    return f"about {weight(float(f'{math.exp(log_odds):.2g}'))} to 1"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def wrapped(text: str, width: int, max_lines: int | None = None) -> list[str]:
    """A rule in short lines, broken where a reader would pause.

    >>> wrapped("color is red and shape is squarish", 28, 3)
    ['color is red', 'and shape is squarish']
    >>> wrapped("stalk-surface-below-ring is scaly or odor is foul", 24, 2)
    ['stalk-surface-below-ring', 'is scaly …']
    """
    lines = _broken(text, width, _BREAKS)
    if max_lines is None or len(lines) <= max_lines:
        return lines
    return [*lines[: max_lines - 1], f"{lines[max_lines - 1]} …"]


def _broken(text: str, width: int, breaks: tuple[str, ...]) -> list[str]:
    if not breaks:
        return textwrap.wrap(text, width)
    lines: list[str] = []
    # Nothing joins the end of a part that had to be broken, or it would read as belonging to that part.
    is_open = False
    for part in re.split(breaks[0], text):
        if is_open and len(lines[-1]) + len(part) < width:
            lines[-1] += f" {part}"
        else:
            lines += _broken(part, width, breaks[1:])
            is_open = 0 < len(part) <= width
    return lines
