"""Text that differs only in how it was typed."""

from __future__ import annotations

import unicodedata

# Word processors put in curly apostrophes and long dashes.
_TYPED_AS = str.maketrans("_\u2018\u2019\u2013\u2014", " ''--")


def folded(name: str) -> str:
    """
    >>> folded(" Unit  Price") == folded("unit_price")
    True
    """
    return " ".join(unicodedata.normalize("NFKC", name).casefold().translate(_TYPED_AS).split())


def quoted(cell: object) -> str:
    text = str(cell)
    return repr(text if len(text) <= 60 else text[:59] + "…")


def two_spellings(quoted_column: str, *values: str) -> str:
    """They stay two values, as the codes a and A may be."""
    first, second = map(quoted, sorted(values))
    return f"in column {quoted_column}, {first} and {second} count as two values; if they are one, spell them alike"
