"""Typing an attribute's column from its first rows, and reading every later cell as that type."""

from __future__ import annotations

import re
import typing
import warnings
from dataclasses import dataclass, field

import polars as pl

from stagger_sym._errors import StaggerWarning
from stagger_sym._readers import numbers
from stagger_sym._readers.cells import BadCell, quoted, refuse_first
from stagger_sym._readers.times import DATE
from stagger_sym._schema.attributes import MAX_VALUES, Attribute

Kind = typing.Literal["number", "boolean", "text", "aside"]

# Text is stray, and refused, in a column where it is rarer than this or stands in fewer cells than this.
STRAY_SHARE = 0.2
STRAY_CELLS = 3
# A column of categories is remarked on when this many of its values, or most of its cells, look like amounts.
MANY_AMOUNTS = 10
_SIGN_OF_NUMBER = re.compile(r"\d|^[+-]?inf")
_AMOUNT = r"^[^\w\s]{0,2}[0-9][0-9.,' ]*(?: ?[^\d\s]{1,5})?$"


def as_text(cells: pl.Series) -> pl.Series:
    """Trimmed, with accents stored one way, and null where missing."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif not _has_text(cells.dtype):
        raise BadCell(0, f"its type is {cells.dtype}; expected text, numbers, booleans or dates")
    text = cells.cast(pl.String).str.strip_chars().str.normalize("NFC")
    return text.set(text.is_in(["", "?"]).fill_null(False), None)


def kind_in_model(attribute: Attribute) -> Kind:
    if not attribute.is_nominal:
        return "number" if attribute.kind == "numeric" else "aside"
    types = {type(value) for value in attribute.codes}
    return "text" if str in types or not types else "boolean" if types == {bool} else "number"


def kind_of(sample: pl.Series) -> Kind | None:
    """None while the column has shown no value."""
    dtype = sample.dtype
    if dtype.is_temporal() or not _has_text(dtype):
        return "aside"
    if dtype.is_numeric():
        return "number"
    if dtype == pl.String and (plain := _plain_kind(sample.drop_nulls())):
        return plain
    present = numbers.without_unavailable(as_text(sample)).drop_nulls()
    if present.is_empty():
        # NA is an ordinary category, unless numbers follow it.
        return None if dtype in (pl.String, pl.Null) else "boolean" if dtype == pl.Boolean else "text"
    if present.str.to_lowercase().is_in(["true", "false"]).all():
        return "boolean"
    if dtype != pl.String:
        return "text"
    return "aside" if (~present.str.contains(DATE)).sum() < STRAY_SHARE * len(present) else _numbers_or_text(present)


def _plain_kind(cells: pl.Series) -> Kind | None:
    """The quick answer for most columns, which matters when there are thousands."""
    if len(cells) and numbers.Numbers(".").read_plain(cells) is not None:
        return "number" if cells.cast(pl.Float64).is_not_nan().any() else None
    distinct = cells.unique().to_list()
    words = {cell.strip().lower() for cell in distinct} - {"", "?", "true", "false", *numbers.NOT_AVAILABLE}
    return "text" if words and not any(map(_SIGN_OF_NUMBER.search, words)) else None


def _numbers_or_text(present: pl.Series) -> Kind:
    if present.str.contains(numbers.CODE).any():
        return "text"
    words = present.filter(~numbers.is_number(present))
    if len(words) < STRAY_SHARE * len(present) or len(words) < min(STRAY_CELLS, len(present) / 2):
        return "number"
    amounts = present.filter(present.str.contains(_AMOUNT))
    if amounts.n_unique() >= MANY_AMOUNTS or 2 * len(words) <= len(present):
        warnings.warn(
            f"column {present.name!r} is read as categories, not numbers, because of cells such as {quoted(words[0])}",
            StaggerWarning,
            stacklevel=2,
        )
    return "text"


def _has_text(dtype: pl.DataType) -> bool:
    return not dtype.is_nested() and dtype not in (pl.Binary, pl.Object, pl.Duration)


@dataclass
class Column:
    """Two columns are equal when they would read any cell alike."""

    kind: Kind | None = None
    style: numbers.Numbers = field(default_factory=numbers.Numbers)
    _categories: pl.Enum = field(default_factory=lambda: pl.Enum([]), compare=False)

    def read(self, cells: pl.Series, separator: str | None) -> pl.Series | None:
        """None for a column that is set aside or has shown no value. A refusal changes nothing."""
        kind = self.kind or kind_of(_first_value(cells))
        read = None
        if kind == "number":
            read = self._numbers(cells, separator)
        elif kind == "boolean":
            read = _booleans(cells)
        elif kind == "text":
            read = self._text(cells if self.kind else _from_first_value(cells))
        self.kind = kind
        return read

    def _numbers(self, cells: pl.Series, separator: str | None) -> pl.Series:
        if cells.dtype.is_numeric():
            return cells.cast(pl.Float64)
        plain = self.style.read_plain(cells) if cells.dtype == pl.String else None
        return self.style.read(as_text(cells), separator) if plain is None else plain

    def _text(self, cells: pl.Series) -> pl.Series:
        """As an Enum, which a model encodes fastest, unless there are very many values."""
        if cells.dtype == pl.String:
            familiar = cells.cast(self._categories, strict=False)
            if familiar.null_count() == cells.null_count():
                return familiar
        text = as_text(cells)
        if text.head(2 * MAX_VALUES).n_unique() > MAX_VALUES:
            return text
        values = pl.concat([self._categories.categories, text.drop_nulls().unique().rename("category")]).unique()
        if len(values) > MAX_VALUES:
            return text
        self._categories = pl.Enum(values)
        return text.cast(self._categories)


def _values_at(cells: pl.Series) -> pl.Series:
    return numbers.without_unavailable(as_text(cells)).is_not_null().arg_true()


def _first_value(cells: pl.Series) -> pl.Series:
    return cells.gather(_values_at(cells).head(1)) if _has_text(cells.dtype) else cells


def _from_first_value(cells: pl.Series) -> pl.Series:
    """Batches before this one had NA and the like as missing, so the rows before the first value have too."""
    return cells.clone().scatter(range(next(iter(_values_at(cells)), 0)), None) if cells.dtype == pl.String else cells


def _booleans(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Boolean:
        return cells
    text = as_text(cells)
    words = numbers.without_unavailable(text).str.to_lowercase()
    advice = f"to read the column as categories, add --nominal {quoted(cells.name)}"
    refuse_first(~words.is_in(["true", "false"]), f"is neither true nor false, unlike the rows before; {advice}", text)
    return words == "true"
