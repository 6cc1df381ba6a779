"""Numbers as people write them: with either decimal mark, thousands separators, a currency or a percent sign."""

from __future__ import annotations

import re
from dataclasses import dataclass

import polars as pl

from stagger_sym._files.cells import BadCell, quoted, refuse_first

NOT_AVAILABLE = ("na", "n/a", "nan", "null", "#n/a")
# Digits with a leading zero are a code, and so are more digits than any count or time has.
CODE = r"^(?:0[0-9]+|[0-9]{20,})$"
PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,18})(?:\.[0-9]+)?")

_UNIT = r"[%\p{Sc}]"
_MARK_NAMES = {".": "point", ",": "comma"}


def _pattern(mark: str) -> str:
    other = "," if mark == "." else r"\."
    in_threes = rf"[1-9][0-9]{{0,2}}(?:[{other} '\u2019][0-9]{{3}})+"
    in_lakhs = rf"[1-9][0-9]?(?:{other}[0-9]{{2}})+{other}[0-9]{{3}}"
    whole = f"(?:[0-9]+|{in_threes}|{in_lakhs})"
    return rf"(?i)^[+-]?(?:(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)$"


_PATTERNS = {mark: _pattern(mark) for mark in _MARK_NAMES}


def without_unavailable(cells: pl.Series) -> pl.Series:
    return cells.set(cells.str.to_lowercase().is_in(NOT_AVAILABLE).fill_null(False), None)


def bare(cells: pl.Series) -> pl.Series:
    """Without a unit, and with an accountant's or a typesetter's minus as the plain one.

    >>> bare(pl.Series(["$5", "12 %", "(3.5)", "7-"])).to_list()
    ['5', '12', '-3.5', '-7']
    """
    plain = cells.str.normalize("NFKC").str.replace("\u2212", "-", literal=True).str.replace(rf" ?{_UNIT} ?", "")
    return plain.str.replace(r"^\(([0-9.,' ]+)\)$|^([0-9.,' ]+)-$", "-${1}${2}")


def is_number(cells: pl.Series) -> pl.Series:
    plain = bare(cells)
    return plain.str.contains(_PATTERNS["."]) | plain.str.contains(_PATTERNS[","])


def evident_mark(cells: pl.Series) -> str | None:
    """The decimal mark of most cells that can be read in only one way."""
    if cells.is_empty():
        return None
    plain = bare(cells)
    point, comma = (plain.str.contains(pattern) for pattern in _PATTERNS.values())
    points, commas = int((point & ~comma).sum()), int((comma & ~point).sum())
    return None if not points + commas else "." if points >= commas else ","


@dataclass
class Numbers:
    """A numeric column. Its first cell with a mark or a unit settles what the sample left open."""

    mark: str | None = None
    currency: str | None = None
    in_percent: bool | None = None

    def read(self, cells: pl.Series, separator: str | None) -> pl.Series:
        """From trimmed text in which missing cells are null."""
        cells = without_unavailable(cells)
        read = cells.to_frame().select(self.plain(pl.first())).to_series()
        if read.null_count() == cells.null_count() and not self.in_percent:
            self.in_percent = False if read.count() else self.in_percent
            return read
        advice = f"to read the column as categories, add --nominal {cells.name}"
        refuse_first(cells.str.contains(CODE), f"is a code, in a column of numbers; {advice}", cells)
        refuse_first(~is_number(cells), f"is not a number, in a column of numbers; mend it, or {advice}", cells)
        plain = bare(cells)
        currency, in_percent = self._checked_units(cells)
        mark = self.mark or _first_mark(plain, separator)
        problem = (
            f"does not fit the column's decimal {_MARK_NAMES[mark or '.']}; mend it, or name the mark with --decimal"
        )
        refuse_first(~plain.str.contains(_PATTERNS[mark or "."]), problem, cells)
        self.mark, self.currency, self.in_percent = mark, currency, in_percent
        separators = "[. '\u2019]" if mark == "," else "[, '\u2019]"
        return plain.str.replace_all(separators, "").str.replace(",", ".", literal=True).cast(pl.Float64)

    def plain(self, cells: pl.Expr) -> pl.Expr:
        """Reads cells that are as a program writes them, and gives null for any other."""
        pointed = cells.str.replace(",", ".", literal=True) if self.mark == "," else cells
        is_unusual = cells.str.contains(CODE if self.mark == "." else rf"{CODE}|\.")
        return pl.when(~is_unusual).then(pointed.cast(pl.Float64, strict=False))

    def _checked_units(self, cells: pl.Series) -> tuple[str | None, bool | None]:
        """An amount may go without its currency, but 0.5 beside 50% could mean either."""
        text = cells.str.normalize("NFKC")
        percents, currencies = text.str.contains("%"), text.str.extract(r"(\p{Sc})")
        in_percent = next(iter(percents.drop_nulls()), None) if self.in_percent is None else self.in_percent
        currency = self.currency or next(iter(currencies.drop_nulls()), None)
        refuse_first(percents != bool(in_percent), "differs from earlier rows in its % sign", cells)
        refuse_first(currencies != (currency or ""), f"is in another currency than the {currency} before it", cells)
        return currency, in_percent


def _first_mark(plain: pl.Series, separator: str | None) -> str | None:
    marked = plain.str.contains("[.,]").arg_true()
    if marked.is_empty():
        return None
    cell = plain[marked[0]]
    # Those who write decimal commas separate with semicolons, and those who separate with commas write points.
    usual = "," if separator == ";" else "."
    if mark := evident_mark(pl.Series([cell])):
        return mark
    if separator == "," or re.search(f"[{usual}]", cell):
        return usual
    raise BadCell(marked[0], f"{quoted(cell)} may hold a decimal mark or thousands; add --decimal . or --decimal ,")
