"""Column names: finding the header, and matching names however they were typed."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import polars as pl

from stagger_sym._data.spelling import folded, quoted
from stagger_sym._errors import StaggerError
from stagger_sym._files.cells import Origin, check_width

# The header is looked for in this many rows.
HEADER_ROWS = 50
LISTED_NAMES = 30

# Our name for a column without one, and those that pandas and Dask give to a frame's index.
_UNNAMED = re.compile(r"\(unnamed \d+\)|Unnamed: \d+(?:\.\d+)?|__index_level_\d+__|__null_dask_index__")


def tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


def match(name: str, names: Collection[str]) -> str | None:
    """The name itself, or else the only one that differs from it in case, spacing or stored accents."""
    if name in names:
        return name
    alike = [other for other in names if folded(other) == folded(name)]
    return alike[0] if len(alike) == 1 else None


def respelled(frame: pl.DataFrame, usual: Collection[str]) -> pl.DataFrame:
    """With the usual spelling of each name that differs from it in case, spacing or stored accents."""
    present = set(frame.columns)
    known = set(usual)
    absent = {folded(name): name for name in usual if name not in present}
    renamed = {name: absent.pop(folded(name)) for name in frame.columns if name not in known and folded(name) in absent}
    return frame.rename(renamed) if renamed else frame


def find_column(name: str, names: Collection[str], origin: str) -> str:
    found = match(name, names)
    if found is None:
        raise StaggerError(f"{origin} has no column {name!r}; {suggestion(name, names, 'its columns are')}")
    return found


def suggestion(name: str, names: Collection[str], lead: str) -> str:
    """The near matches, or else all the names."""
    wanted = folded(name)
    near = [other for other in names if difflib.SequenceMatcher(None, wanted, folded(other[:200])).ratio() >= 0.7]
    return f"did you mean {listing(near, ' or ')}?" if near else f"{lead} {listing(names)}"


def listing(names: Iterable[str], joint: str = ", ", most: int = LISTED_NAMES) -> str:
    names = list(names)
    return joint.join(map(quoted, names[:most])) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def holds_any(rows: Iterable[Sequence[str]], expected: Collection[str]) -> bool:
    """Whether a cell of these rows is one of the expected names."""
    return not {*map(folded, expected)}.isdisjoint(folded(cell) for row in rows for cell in row)


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int:
    """Its position among the first rows of a text or a sheet. Titles and notes above it fill fewer cells than it does.

    >>> find_header([["Sales", ""], ["shop", "sold"], ["north", "yes"]], expected=["sold"])
    1
    """
    filled = [len([*filter(str.strip, row)]) for row in rows]
    widest = max(filled)
    above = 0
    for position, row in enumerate(rows):
        if filled[position] > max(above, widest // 2) and holds_any([row], expected):
            return position
        above = max(above, filled[position])
    return next(position for position, count in enumerate(filled) if count >= min(widest, max(2, widest - 1)))


def column_names(header: Sequence[str], origin: Origin) -> list[str]:
    check_width(len(header), origin)
    names = [tidy(cell) or f"(unnamed {number})" for number, cell in enumerate(header, 1)]
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise StaggerError(
                f"{origin.name} has {count} columns named {quoted(name)}; its header must name each once"
            )
    return names


def is_unnamed(name: str) -> bool:
    return bool(_UNNAMED.fullmatch(name))


def fitted(row: list[str], names: Sequence[str], place: int, origin: Origin) -> list[str] | StaggerError:
    """The row at the header's width. Only empty cells at its end, or unnamed ones, may make the difference."""
    if any(map(str.strip, row[len(names) :])):
        problem = "a cell that holds the separator needs quotes"
    elif not all(map(is_unnamed, names[len(row) :])):
        problem = "an empty cell needs its separator too"
    else:
        return row[: len(names)] + [""] * (len(names) - len(row))
    return origin.error(place, f"the header has {len(names)} cells and this row has {len(row)}; {problem}")
