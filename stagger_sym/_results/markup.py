"""A list of results that displays itself in a notebook. Pickles name this module."""

from __future__ import annotations

from typing import TypeVar

from stagger_sym._logic.markup import Tabular, block, table

_Result = TypeVar("_Result", bound=Tabular)


class Listing(list[_Result]):
    """A list that a notebook shows as a table."""

    def _repr_html_(self) -> str | None:
        return block(table([item._cells() for item in self])) if self else None
