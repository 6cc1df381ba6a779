"""How results display themselves in a notebook. Everything that is passed in is text, and is escaped."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from html import escape

# The classes stop a notebook from reading users' dollar signs as mathematics.
_BLOCK = '<div class="tex2jax_ignore mathjax_ignore">{}</div>'


class Tabular(ABC):
    """A result that is shown as a row of a table."""

    @abstractmethod
    def _cells(self) -> dict[str, str]:
        """By heading."""

    def _repr_html_(self) -> str:
        return block(table([self._cells()]))


def decimals_for(share: float) -> int:
    """Of a percentage: one, or more for a small one, which would read as zero."""
    return min(max(1, -math.floor(math.log10(abs(share))) - 2), 4) if share else 1


def percentage(share: float | None) -> str:
    """
    >>> percentage(0.25), percentage(0.0003), percentage(0.9998), percentage(None)
    ('25.0%', '0.03%', '99.98%', 'no rows')
    """
    return "no rows" if share is None else f"{share:.{decimals_for(min(share, 1 - share))}%}"


def from_to(shares: Iterable[float | None]) -> str:
    return " to ".join(map(percentage, shares))


def block(*parts: str) -> str:
    return _BLOCK.format("".join(parts))


def paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts)


def table(rows: Sequence[Mapping[str, str]]) -> str:
    """A column that is empty in every row is left out."""
    headings = [heading for heading in (rows[0] if rows else ()) if any(row[heading] for row in rows)]
    lines = "".join(_line("td", (row[heading] for heading in headings)) for row in rows)
    return f"<table><thead>{_line('th', headings)}</thead><tbody>{lines}</tbody></table>" if rows else ""


def _line(tag: str, cells: Iterable[str]) -> str:
    marked = (f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in cells)
    return f"<tr>{''.join(marked)}</tr>"
