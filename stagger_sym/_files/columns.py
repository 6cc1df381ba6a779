"""Typing an attribute's column from its first rows, and reading every later cell as that type."""

from __future__ import annotations

import re
import typing
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl
from polars.selectors import by_name

from stagger_sym._data.attributes import MAX_VALUES, Attribute
from stagger_sym._errors import StaggerWarning
from stagger_sym._files import numbers
from stagger_sym._files.cells import BadCell, quoted, refuse_first
from stagger_sym._files.times import DATE

Kind = typing.Literal["number", "boolean", "text", "aside"]

MISSING = ["", "?"]
# Text is stray, and refused, in a column where it is rarer than this or stands in fewer cells than this.
STRAY_SHARE = 0.2
STRAY_CELLS = 3
# A column of categories is remarked on when this many of its values, or most of its cells, look like amounts.
MANY_AMOUNTS = 10
_MAY_BE_NUMBER_OR_DATE = re.compile(r"^\W*(?:\d|inf)|^[a-z]+ \d\d?,? \d{4}")
_AMOUNT = r"^[^\w\s]{0,2}[0-9][0-9.,' ]*(?: ?[^\d\s]{1,5})?$"


def as_text(cells: pl.Series) -> pl.Series:
    """Trimmed, with accents and spaces stored one way, and null where missing."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif not _has_text(cells.dtype):
        raise BadCell(0, f"its type is {cells.dtype}; expected text, numbers, booleans or dates")
    text = pl.first().cast(pl.String).str.strip_chars().str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)
    return cells.to_frame().select(text.replace(MISSING, None)).to_series()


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
    distinct = set(cells.to_list())
    if distinct and all(map(numbers.PLAIN.fullmatch, distinct)):
        return "number"
    words = {cell.strip().lower() for cell in distinct} - {*MISSING, "true", "false", *numbers.NOT_AVAILABLE}
    return "text" if words and not any(map(_MAY_BE_NUMBER_OR_DATE.search, words)) else None


def _numbers_or_text(present: pl.Series) -> Kind:
    if present.str.contains(numbers.CODE).any():
        return "text"
    words = present.filter(~numbers.is_number(present))
    if len(words) < STRAY_SHARE * len(present) or len(words) < min(STRAY_CELLS, len(present) / 2):
        return "number"
    amounts = present.filter(present.str.contains(_AMOUNT))
    if amounts.n_unique() >= MANY_AMOUNTS or 2 * len(words) <= len(present):
        warnings.warn(
            f"column {present.name} is read as categories, not numbers, because of cells such as {quoted(words[0])}",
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

    def quick_reading(self, cells: pl.Expr) -> pl.Expr | None:
        """Reads text that is just like what came before, and gives null for any other."""
        if self.kind == "number" and self.style.in_percent is False:
            return self.style.plain(cells)
        if self.kind == "text" and len(self._categories.categories):
            return cells.cast(self._categories, strict=False)
        return None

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
        return cells.cast(pl.Float64) if cells.dtype.is_numeric() else self.style.read(as_text(cells), separator)

    def _text(self, cells: pl.Series) -> pl.Series:
        """As an Enum, which a model encodes fastest, unless there are very many values."""
        text = as_text(cells)
        if text.head(2 * MAX_VALUES).n_unique() > MAX_VALUES:
            return text
        values = pl.concat([self._categories.categories, text.drop_nulls().unique().rename("category")]).unique()
        if len(values) > MAX_VALUES:
            return text
        self._categories = pl.Enum(values)
        return text.cast(self._categories)


def read_quickly(frame: pl.DataFrame, columns: Mapping[str, Column]) -> dict[str, pl.Series]:
    """The columns that hold nothing new or unusual. One query reads them all, since each costs a thread's wake-up."""
    names = [name for name, dtype in frame.schema.items() if dtype == pl.String]
    readings = {name: columns[name].quick_reading(by_name(name).as_expr()) for name in names}
    read = frame.select(reading.alias(name) for name, reading in readings.items() if reading is not None)
    gaps = {cells.name: cells.null_count() for cells in read if cells.null_count() > frame[cells.name].null_count()}
    if gaps:
        marked = frame.select(by_name(*gaps).as_expr().is_in(MISSING).fill_null(True).sum()).row(0, named=True)
        read = read.drop(by_name([name for name in gaps if gaps[name] != marked[name]]))
    return read.to_dict()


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
    advice = f"to read the column as categories, add --nominal {cells.name}"
    refuse_first(~words.is_in(["true", "false"]), f"is neither true nor false, unlike the rows before; {advice}", text)
    return words == "true"
