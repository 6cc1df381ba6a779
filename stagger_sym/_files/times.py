"""The --time column: dates in their usual spellings, Unix times, or plain numbers that rise."""

from __future__ import annotations

import typing
from dataclasses import dataclass, field

import polars as pl

from stagger_sym._files.cells import BadCell, quoted, refuse_first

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


@dataclass
class Times:
    """Reads to Datetime, with offsets turned into UTC; or to Float64, if the first time is a plain number."""

    order: DateOrder | None = None
    first: str | None = None
    _formats_seen: list[str] = field(default_factory=list, compare=False)

    def settle_order(self, sample: pl.Series) -> None:
        """A day over 12 shows which comes first."""
        if self.order is None and sample.dtype == pl.String:
            leading, second = (sample.str.extract(_NEEDS_ORDER, group).cast(pl.Int64) > 12 for group in (1, 2))
            self.order = "dmy" if leading.any() else "mdy" if second.any() else None

    def read(self, cells: pl.Series) -> pl.Series:
        """From trimmed text in which missing cells are null."""
        first = self.first or next(iter(cells.drop_nulls()), None)
        if first is None:
            return cells.cast(pl.Datetime("us"))
        number = pl.Series([first]).cast(pl.Float64, strict=False).item()
        times = self._dates(cells) if number is None else _numbers(cells, number)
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
            read = _parsed(text, spelling)
            if read.null_count() < len(read):
                times = times.fill_null(read)
                self._formats_seen += [spelling] * (spelling not in self._formats_seen)
        return times


def _parsed(text: pl.Series, spelling: str) -> pl.Series:
    times = text.str.to_datetime(spelling, time_unit="us", strict=False, cache=False).dt.replace_time_zone(None)
    # %Y also takes a day or a two-digit year for a year of the first century.
    return times.set((times.dt.year() < 1000).fill_null(False), None)


def _numbers(cells: pl.Series, first: float) -> pl.Series:
    if 19000101 <= first <= 21001231 and _parsed(pl.Series([str(int(first))]), "%Y%m%d").item():
        return _parsed(cells, "%Y%m%d")
    numbers = cells.cast(pl.Float64, strict=False)
    numbers = numbers.set(~numbers.is_finite().fill_null(True), None)
    for low, high, microseconds in _UNIX_UNITS:
        if low <= first < high:
            numbers = numbers.set(~numbers.is_between(0, 2 * high).fill_null(True), None)
            return (numbers * microseconds).round().cast(pl.Int64, strict=False).cast(pl.Datetime("us"))
    return numbers
