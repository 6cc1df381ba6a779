"""Values as people write them.

Numbers come with either decimal mark, thousands separators, a currency or a percent sign. Times are dates in their
usual spellings, Unix times, or plain numbers.
"""

from __future__ import annotations

import typing
import warnings
from dataclasses import dataclass, field

import polars as pl

from stagger_sym._errors import StaggerWarning
from stagger_sym._files.cells import BadCell, quoted, refuse_first

MISSING = ["", "?", "\\N"]
# These are missing too, except among words.
NOT_AVAILABLE = ("na", "n/a", "nan", "null", "#n/a", "<na>", "nat", ".")
# Digits with a leading zero are a code, and so are more digits than any count or time has.
CODE = r"^(?:0[0-9]+|[0-9]{20,})$"
PLAIN = r"^-?(?:0|[1-9][0-9]{0,18})(?:\.[0-9]+)?$"
# A plain number whose point cannot set off thousands.
EVIDENT_POINT = r"^-?(?:(?:0|[0-9]{4,})\.|[0-9]+\.(?:[0-9][0-9]?$|[0-9]{4}))"

# As a spreadsheet, Python and pandas write one: 26:30:00, "1 day, 2:30:00", "1 days 02:30:00".
DURATION = r"^(?:(-?[0-9]+) days?,? \+?)?(-?)([0-9]+):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?)$"

_UNIT = r"[%\p{Sc}]"
_SHOWN_AS_TEXT = pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Date, pl.Datetime, pl.Time, pl.Null
_MARK_NAMES = {".": "point", ",": "comma"}

DateOrder = typing.Literal["dmy", "mdy"]

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CLOCK = r"(?:[T ,]+\d\d?:\d\d.{0,20})?"
# What a column of dates looks like, whether or not each can be read.
DATE = (
    rf"(?i)^(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}){_CLOCK}$"
)

_PLAIN_DATES = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d-%B-%Y", "%d-%B-%y", "%B %d %Y", "%d %B %y"]
_DOTTED = ["%d.%m.%Y", "%d.%m.%y"]
_ORDERED_DATES = {
    "dmy": ["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"],
    "mdy": ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m.%d.%Y"],
}
_CLOCKS = ["", " %H:%M:%S%.f", " %H:%M", " %H:%M:%S%.f%#z", " %H:%M%#z", " %I:%M:%S %p", " %I:%M %p"]
_NEEDS_ORDER = r"^(\d\d?)[-/](\d\d?)[-/]\d"
# Unix times from 1973 to 2286, in seconds and in finer units, each with its microseconds.
_UNIX_UNITS = [(1e8, 1e10, 1e6), (1e11, 1e13, 1e3), (1e14, 1e16, 1.0), (1e17, 1e19, 1e-3)]


def _number_pattern(mark: str) -> str:
    other = "," if mark == "." else r"\."
    in_threes = rf"[1-9][0-9]{{0,2}}(?:[{other} '\u2019][0-9]{{3}})+"
    in_lakhs = rf"[1-9][0-9]?(?:{other}[0-9]{{2}})+{other}[0-9]{{3}}"
    whole = f"(?:[0-9]+|{in_threes}|{in_lakhs})"
    return rf"(?i)^[+-]?(?:(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)$"


_NUMBER_PATTERNS = {mark: _number_pattern(mark) for mark in _MARK_NAMES}


def has_text(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype in _SHOWN_AS_TEXT


def as_text(cells: pl.Series) -> pl.Series:
    """Trimmed, with accents and spaces stored one way, and null where missing."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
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

    >>> _bare(pl.Series(["$5", "12 %", "$  (3.5)", "7-", "$  -"])).to_list()
    ['5', '12', '-3.5', '-7', '0']
    """
    plain = cells.str.normalize("NFKC").str.replace("\u2212", "-", literal=True)
    plain = plain.str.replace(r"^(?:\p{Sc} *-|- *\p{Sc})$", "0").str.replace(rf" *{_UNIT} *", "")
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
    points, commas = int((point & ~comma).sum()), int((comma & ~point).sum())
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
            # A narrow float stands for its shortest decimal: widened as it is, 0.4 would lie above 0.4.
            is_narrow = cells.dtype.is_float() and cells.dtype != pl.Float64
            return (cells.cast(pl.Float32).cast(pl.String) if is_narrow else cells).cast(pl.Float64)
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
        self.mark, self.currency, self.in_percent = mark, currency, in_percent
        separators = "[. '\u2019]" if mark == "," else "[, '\u2019]"
        return plain.str.replace_all(separators, "").str.replace(",", ".", literal=True).cast(pl.Float64)

    def plain(self, cells: pl.Series) -> pl.Series:
        """Reads cells that are as a program writes them, and gives null for any other."""
        pointed = cells.str.replace(",", ".", literal=True) if self.mark == "," else cells
        numbers = pointed.cast(pl.Float64, strict=False)
        is_unusual = cells.str.contains(CODE if self.mark == "." else rf"{CODE}|\.")
        return numbers.set(is_unusual.fill_null(False), None) if is_unusual.any() else numbers

    def _checked_units(self, cells: pl.Series) -> tuple[str | None, bool | None]:
        """An amount may go without its currency, but 0.5 beside 50% could mean either."""
        text = cells.str.normalize("NFKC")
        percents, currencies = text.str.contains("%"), text.str.extract(r"(\p{Sc})")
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


@dataclass
class TimeFormat:
    """Reads to Datetime, with offsets turned into UTC; or to Float64, if the first time is a plain number."""

    order: DateOrder | None = None
    first: str | None = None
    learned_order: DateOrder | None = None  # that of the files which the model learned from
    _formats_seen: list[str] = field(default_factory=list, compare=False)

    def settle_order(self, sample: pl.Series) -> None:
        """A day over 12 shows which comes first."""
        if self.order is None and sample.dtype == pl.String:
            text = as_text(sample.alias(""))
            leading, second = (text.str.extract(_NEEDS_ORDER, group).cast(pl.Int64) > 12 for group in (1, 2))
            self.order = "dmy" if leading.any() else "mdy" if second.any() else None

    def needs_order(self, sample: pl.Series) -> bool:
        is_open = self.order is None and sample.dtype == pl.String
        return is_open and as_text(sample.alias("")).str.contains(_NEEDS_ORDER).any()

    def read(self, cells: pl.Series) -> pl.Series:
        cells = available_text(cells)
        first = self.first or next(iter(cells.drop_nulls()), None)
        if first is None:
            return cells.cast(pl.Datetime("us"))
        number = pl.Series([first]).cast(pl.Float64, strict=False).item()
        times = self._dates(cells) if number is None else _numbered_times(cells, number)
        problem = "is not a date or time like those before it" if cells[0] != first or self.first else "is not a date"
        refuse_first(
            times.is_null() & cells.is_not_null(), f"{problem}; one way to write it is 2024-01-31 13:45", cells
        )
        self.first = first
        return times

    def _dates(self, cells: pl.Series) -> pl.Series:
        unordered = cells.str.contains(_NEEDS_ORDER).arg_true()
        if self.order is None and len(unordered):
            self.settle_order(cells.slice(unordered[0], 1))
            self.order = self.order or self.learned_order
            if self.order is None:
                problem = "may have the day or the month first; add --date-order dmy or --date-order mdy"
                raise BadCell(unordered[0], f"{quoted(cells[unordered[0]])} {problem}")
        text = cells.str.replace(r"(\d)T(\d)", "${1} ${2}").str.replace(r" ?(Z|UTC|GMT)$", "+00:00")
        text = text.str.replace(r"^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "").str.replace_all(", ", " ")
        dates = [*_PLAIN_DATES, *_ORDERED_DATES.get(self.order or "", []), *_DOTTED * (self.order != "mdy")]
        times = pl.repeat(None, len(cells), dtype=pl.Datetime("us"), eager=True)
        for spelling in [*self._formats_seen, *(date + clock for date in dates for clock in _CLOCKS), "%Y-%m"]:
            if times.null_count() == cells.null_count():
                break
            read = _parsed_times(text, spelling)
            if read.null_count() < len(read):
                times = times.fill_null(read)
                self._formats_seen += [spelling] * (spelling not in self._formats_seen)
        return times


def _parsed_times(text: pl.Series, spelling: str) -> pl.Series:
    times = text.str.to_datetime(spelling, time_unit="us", strict=False, cache=False).dt.replace_time_zone(None)
    # %Y also takes a day or a two-digit year for a year of the first century.
    return times.set((times.dt.year() < 1000).fill_null(False), None)


def _numbered_times(cells: pl.Series, first: float) -> pl.Series:
    if 19000101 <= first <= 21001231 and _parsed_times(pl.Series([str(int(first))]), "%Y%m%d").item():
        return _parsed_times(cells, "%Y%m%d")
    numbers = cells.cast(pl.Float64, strict=False)
    numbers = numbers.set(~numbers.is_finite().fill_null(True), None)
    for low, high, microseconds in _UNIX_UNITS:
        if low <= first < high:
            numbers = numbers.set(~numbers.is_between(0, 2 * high).fill_null(True), None)
            return (numbers * microseconds).round().cast(pl.Int64, strict=False).cast(pl.Datetime("us"))
    return numbers
