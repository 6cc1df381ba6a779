"""Breaking a rule into short lines where a reader would pause."""

from __future__ import annotations

import re
import textwrap

# The best first: around a bracket, between conditions, between a name and its short value.
_PAUSES = r"(?<=\)) (?=or |and )| (?=or \(|and \()", r" (?=or |and )", r" (?=(?:is|[<>]=?) .{1,14}$)"


def wrapped(text: str, width: int, max_lines: int) -> list[str]:
    """
    >>> wrapped("color is red and shape is squarish", 28, 3)
    ['color is red', 'and shape is squarish']
    >>> wrapped("stalk-surface-below-ring is scaly or odor is foul", 24, 2)
    ['stalk-surface-below-ring', 'is scaly or odor is foul']
    """
    lines = _broken(text, width, _PAUSES)
    return lines if len(lines) <= max_lines else [*lines[: max_lines - 1], f"{lines[max_lines - 1]} …"]


def _broken(text: str, width: int, pauses: tuple[str, ...]) -> list[str]:
    if not pauses:
        return textwrap.wrap(text, width)
    lines: list[str] = []
    for part in re.split(pauses[0], text):
        if lines and len(lines[-1]) + len(part) < width:
            lines[-1] += f" {part}"
        else:
            lines += _broken(part, width, pauses[1:])
    return lines
