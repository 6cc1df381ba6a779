"""Values as people write them: numbers come with either decimal mark, thousands separators, a currency or a percent."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import polars as pl

from stagger_sym._data.spelling import quoted
from stagger_sym._errors import StaggerWarning
from stagger_sym._files.cells import BadCell, refuse_first
from stagger_sym._logic.storage import MISSING, NOT_AVAILABLE

# Digits with a leading zero are a code, and so are more digits than any count or time has.
CODE = r"^(?:0[0-9]+|[0-9]{20,})$"
# From about 2**53 on, where floats cannot tell neighbouring whole numbers apart.
LONG_DIGITS = r"^-?(?:9[0-9]{15}|[0-9]{17,})$"
PLAIN = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?$"
# A plain number whose point cannot set off thousands.
EVIDENT_POINT = r"^-?(?:(?:0|[0-9]{4,})\.|[0-9]+\.(?:[0-9][0-9]?$|[0-9]{4}))"

# As a spreadsheet, Python and pandas write one: 26:30:00, "1 day, 2:30:00", "1 days 02:30:00".
DURATION = r"^(?:(-?[0-9]+) days?,? \+?)?(-?)([0-9]+):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?)$"

# A sign, alone or with its country's letters, as in R$. Other letters could be a product's code, so few are taken.
_CURRENCY_NAMES = "USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|INR|ZAR|[Kk]r|zł|Kč|Ft|lei|Rs|Rp"
_CURRENCY = rf"[A-Z]{{0,3}}\p{{Sc}}|\b(?:{_CURRENCY_NAMES})\b\.?"
_UNIT = rf"(?:%|{_CURRENCY})"
_SHOWN_AS_TEXT = pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Date, pl.Datetime, pl.Time, pl.Null
_MARK_NAMES = {".": "point", ",": "comma"}

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CLOCK = r"(?:[T ,]+\d\d?:\d\d.{0,20})?"
# What a column of dates looks like, whether or not each can be read.
DATE = (
    rf"(?i)^(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}){_CLOCK}$"
)


def _number_pattern(mark: str) -> str:
    other = "," if mark == "." else r"\."
    in_threes = rf"[1-9][0-9]{{0,2}}(?:[{other} '\u2019][0-9]{{3}})+"
    in_lakhs = rf"[1-9][0-9]?(?:{other}[0-9]{{2}})+{other}[0-9]{{3}}"
    whole = f"(?:[0-9]+|{in_threes}|{in_lakhs})"
    return rf"(?i)^[+-]?(?:(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)$"


_NUMBER_PATTERNS = {mark: _number_pattern(mark) for mark in _MARK_NAMES}


def has_text(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype in _SHOWN_AS_TEXT


def is_uuid(cells: pl.Series) -> bool:
    """Polars gives Parquet's UUIDs as their 16 bytes."""
    return cells.dtype == pl.Binary and bool((cells.bin.size() == 16).all())


def as_text(cells: pl.Series) -> pl.Series:
    """Trimmed, with accents and spaces stored one way, and null where missing."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif cells.dtype == pl.Binary and is_uuid(cells):
        cells = cells.bin.encode("hex").str.replace(r"(.{8})(.{4})(.{4})(.{4})", "${1}-${2}-${3}-${4}-")
    elif not has_text(cells.dtype):
        raise BadCell(0, f"its type is {cells.dtype}; expected text, numbers, booleans or dates")
    text = pl.first().cast(pl.String).str.strip_chars().str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)
    return cells.to_frame().select(text.replace(MISSING, None)).to_series()


def available_text(cells: pl.Series) -> pl.Series:
    """As `as_text`, with NA and the like missing too."""
    text = as_text(cells)
    return text.set(text.str.to_lowercase().is_in(NOT_AVAILABLE).fill_null(False), None)


def _bare(cells: pl.Series) -> pl.Series:
    """Without a unit, and with an accountant's or a typesetter's minus as the plain one.

    >>> _bare(pl.Series(["$5", "R$ 3,50", "12 %", "$  (3.5)", "7-", "$  -"])).to_list()
    ['5', '3,50', '12', '-3.5', '-7', '0']
    """
    plain = cells.str.normalize("NFKC").str.replace("\u2212", "-", literal=True)
    plain = plain.str.replace(rf"^(?:(?:{_CURRENCY}) *-|- *(?:{_CURRENCY}))$", "0").str.replace(rf" *{_UNIT} *", "")
    return plain.str.replace(r"^\(([0-9.,' ]+)\)$|^([0-9.,' ]+)-$", "-${1}${2}")


def is_number(cells: pl.Series) -> pl.Series:
    plain = _bare(cells)
    return plain.str.contains(_NUMBER_PATTERNS["."]) | plain.str.contains(_NUMBER_PATTERNS[","])


def evident_mark(cells: pl.Series) -> str | None:
    """The decimal mark of most cells that can be read in only one way."""
    if cells.is_empty():
        return None
    plain = _bare(cells)
    point, comma = (plain.str.contains(pattern) for pattern in _NUMBER_PATTERNS.values())
    points = int((point & ~comma).sum())
    commas = int((comma & ~point).sum())
    return None if not points + commas else "." if points >= commas else ","


@dataclass
class NumberFormat:
    """How a column writes numbers. Its first cell with a mark or a unit settles what the sample left open."""

    mark: str | None = None
    currency: str | None = None
    in_percent: bool | None = None
    is_duration: bool = False
    learned_mark: str | None = None  # that of the files which the model learned from
    learned_unit: str | None = None

    @property
    def unit(self) -> str | None:
        return "%" if self.in_percent else self.currency

    def read(self, cells: pl.Series, separator: str | None) -> pl.Series:
        if self.in_percent is None and not self.is_duration and _starts_with_duration(cells):
            self.is_duration = True
            warnings.warn(
                f"column {cells.name} holds durations or times, read as minutes", StaggerWarning, stacklevel=2
            )
        if self.is_duration:
            return _minutes(cells)
        numbers = self._numbers(cells, separator)
        # An amount may go without its currency.
        if self.learned_unit not in (None, self.unit) and (self.unit or self.learned_unit == "%") and numbers.count():
            message = f"column {cells.name} was learned in {self.learned_unit}, and is written otherwise here"
            warnings.warn(f"{message}; its numbers are read as they stand", StaggerWarning, stacklevel=2)
            self.learned_unit = None
        return numbers

    def _numbers(self, cells: pl.Series, separator: str | None) -> pl.Series:
        if cells.dtype.is_numeric():
            is_narrow = cells.dtype.is_float() and cells.dtype != pl.Float64
            return cells.cast(pl.Float32 if is_narrow else pl.Float64)
        cells = available_text(cells)
        read = self.plain(cells)
        if read.null_count() == cells.null_count() and not self.in_percent:
            self.in_percent = False if read.count() else self.in_percent
            return read
        advice = f"to read the column as categories, add --nominal {cells.name}"
        refuse_first(cells.str.contains(CODE), f"is a code, in a column of numbers; {advice}", cells)
        refuse_first(~is_number(cells), f"is not a number, in a column of numbers; mend it, or {advice}", cells)
        plain = _bare(cells)
        currency, in_percent = self._checked_units(cells)
        mark = self.mark or _first_mark(plain, separator, self.learned_mark)
        problem = (
            f"does not fit the column's decimal {_MARK_NAMES[mark or '.']}; mend it, or name the mark with --decimal"
        )
        refuse_first(~plain.str.contains(_NUMBER_PATTERNS[mark or "."]), problem, cells)
        self.mark = mark
        self.currency = currency
        self.in_percent = in_percent
        separators = "[. '\u2019]" if mark == "," else "[, '\u2019]"
        return plain.str.replace_all(separators, "").str.replace(",", ".", literal=True).cast(pl.Float64)

    def plain(self, cells: pl.Series) -> pl.Series:
        """Reads cells that are as a program writes them, and gives null for any other."""
        pointed = cells.str.replace(",", ".", literal=True) if self.mark == "," else cells
        numbers = pointed.cast(pl.Float64, strict=False)
        unusual = f"{CODE}|{LONG_DIGITS}"
        is_unusual = cells.str.contains(unusual if self.mark == "." else rf"{unusual}|\.")
        return numbers.set(is_unusual.fill_null(False), None) if is_unusual.any() else numbers

    def _checked_units(self, cells: pl.Series) -> tuple[str | None, bool | None]:
        """An amount may go without its currency, but 0.5 beside 50% could mean either."""
        text = cells.str.normalize("NFKC")
        percents = text.str.contains("%")
        currencies = text.str.extract(f"({_CURRENCY})")
        in_percent = next(iter(percents.drop_nulls()), None) if self.in_percent is None else self.in_percent
        currency = self.currency or next(iter(currencies.drop_nulls()), None)
        refuse_first(percents != bool(in_percent), "differs from earlier rows in its % sign", cells)
        refuse_first(currencies != (currency or ""), f"is in another currency than the {currency} before it", cells)
        return currency, in_percent


def _starts_with_duration(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype == pl.Duration
    return bool(available_text(cells).drop_nulls().head(1).str.contains(DURATION).any())


def _minutes(cells: pl.Series) -> pl.Series:
    """
    >>> _minutes(pl.Series(["1:30:00", "-0:00:30", "1 day, 0:01:00"])).to_list()
    [90.0, -0.5, 1441.0]
    """
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds() / 60e6
    cells = available_text(cells)
    refuse_first(~cells.str.contains(DURATION), "is not a duration such as 1:30:00, unlike the rows before", cells)
    days, sign, *clock = cells.str.extract_groups(DURATION).struct.unnest()
    seconds = sum((part.cast(pl.Float64) * unit for part, unit in zip(clock, (3600, 60, 1), strict=True)), 0.0)
    return (days.cast(pl.Float64).fill_null(0) * 86400 + (sign + "1").cast(pl.Float64) * seconds) / 60


def _first_mark(plain: pl.Series, separator: str | None, learned: str | None) -> str | None:
    marked = plain.str.contains("[.,]").arg_true()
    if marked.is_empty():
        return None
    cell = plain[marked[0]]
    # Those who write decimal commas separate with semicolons, and those who separate with commas write points.
    usual = "," if separator == ";" else "."
    if mark := evident_mark(pl.Series([cell])):
        return mark
    if learned and (learned in cell or usual not in cell):
        return learned
    # A learned mark that would make thousands of the usual one leaves a doubt, except in JSON and workbooks.
    if not (learned and separator) and (separator == "," or usual in cell):
        return usual
    raise BadCell(marked[0], f"{quoted(cell)} may hold a decimal mark or thousands; add --decimal . or --decimal ,")
