"""A label that is made by a condition on other columns."""

from __future__ import annotations

import operator
from collections.abc import Collection, Mapping

import polars as pl

from stagger_sym._data.frames import as_float64
from stagger_sym._data.matching import match_frame
from stagger_sym._errors import StaggerError
from stagger_sym._files.cells import BadCell, refuse_first
from stagger_sym._files.names import find_column, match
from stagger_sym._files.times import TimeFormat
from stagger_sym._files.values import available_text
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.parsing import ColumnPair, with_column_pairs
from stagger_sym._results.source import DateSpelling

_OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_TRUTHS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_TRUTH_WORDS = {word: str(truth) for word, truth in _TRUTHS.items()}


def columns_of(condition: str | None) -> list[str]:
    """Those that it surely names. A bare word after a sign is a column only if the table has one of that name."""
    if condition is None:
        return []
    expr, pairs = with_column_pairs(condition, lambda _: True)
    names = {atom.attribute for atom in expr.atoms(Atom)}
    return sorted({pairs[name].left if name in pairs else name for name in names})


def words_of(condition: str | None) -> list[str]:
    """All that may be columns."""
    pairs = with_column_pairs(condition, lambda _: True)[1] if condition else {}
    return sorted({*columns_of(condition), *(pair.right for pair in pairs.values())})


class LabelCondition:
    """It is true where the condition holds, and missing where a column that it needs is."""

    def __init__(self, text: str, names: Collection[str], origin: str, date_order: DateSpelling | None) -> None:
        self.text = text
        self._expr, self._pairs = with_column_pairs(text, lambda name: match(name, names) is not None)
        if not self._expr.atoms(Atom):
            raise StaggerError(f"--label {text!r} names no column, so every row would have the same label")
        atoms = [atom for atom in sorted(self._expr.atoms(Atom), key=str) if atom.attribute not in self._pairs]
        paired = [name for pair in self._pairs.values() for name in (pair.left, pair.right)]
        # By the name in the condition, that in the input.
        self.columns = {name: find_column(name, names, origin) for name in (*(a.attribute for a in atoms), *paired)}
        self.numeric = {self.columns[atom.attribute] for atom in atoms if atom.is_threshold}
        ordered = (pair for pair in self._pairs.values() if pair.sign not in ("==", "!="))
        self.ordered = {self.columns[name] for pair in ordered for name in (pair.left, pair.right)}
        # Text that no row has had so far, and that may be misspelt.
        self.unseen = {(atom.attribute, value) for atom in atoms for value in atom.values if isinstance(value, str)}
        self._truths = {atom.attribute for atom in atoms if any(isinstance(value, bool) for value in atom.values)}
        self._needed = set(paired) - {atom.attribute for atom in atoms if atom.relation == "missing"}
        self._times = {name: TimeFormat(date_order) for name in paired}

    def read(self, cells: pl.DataFrame, typed: Mapping[str, pl.Series]) -> pl.Series:
        """A column that has not been `typed`, such as one of dates, is taken as text."""
        columns: dict[str, pl.Series] = {}
        sides: dict[str, pl.Series] = {}
        for name, own in self.columns.items():
            try:
                column = typed[own] if own in typed else available_text(cells[own])
                columns[name] = _as_truths(column) if name in self._truths else column
                if name in self._times:
                    sides[name] = _comparable(column) if own in typed else self._as_times(name, column)
            except BadCell as bad:
                raise BadCell(bad.position, bad.problem, own) from None
        compared = {name: _compared(pair, sides[pair.left], sides[pair.right]) for name, pair in self._pairs.items()}
        frame = pl.DataFrame(columns | compared)
        matched, missing = match_frame(self._expr, frame)
        for name in self._needed:
            missing |= sides[name].is_null().to_numpy()
        self.unseen = {
            (name, value) for name, value in self.unseen if not match_frame(Atom(name, "=", value), frame).matched.any()
        }
        return pl.Series(self.text, matched).set(pl.Series(missing), None)

    def _as_times(self, name: str, column: pl.Series) -> pl.Series:
        return pl.Series(self._times[name].read(column).seconds, nan_to_null=True)


def _as_truths(column: pl.Series) -> pl.Series:
    """As --target would read it."""
    text = available_text(column)
    truths = text.str.to_lowercase().replace_strict(_TRUTHS, default=None, return_dtype=pl.Boolean)
    problem = "is neither yes nor no; in --label, compare the column with the value that is meant"
    refuse_first(truths.is_null() & text.is_not_null(), problem, text)
    return truths


def _holds_truths(column: pl.Series) -> bool:
    return bool(available_text(column).drop_nulls().is_in(list(_TRUTHS)).all())


def _comparable(column: pl.Series) -> pl.Series:
    """As for labels, the letter case does not count, and NA is missing."""
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return as_float64(column.alias("")).fill_nan(None)
    return available_text(column.alias("")).str.to_lowercase()


def _compared(pair: ColumnPair, left: pl.Series, right: pl.Series) -> pl.Series:
    """As with any comparison, only != holds where a value is missing."""
    is_known = left.is_not_null() & right.is_not_null()
    if not is_known.any():
        return pl.repeat(pair.sign == "!=", len(left), eager=True)
    if left.dtype == right.dtype == pl.String:
        left, right = (side.replace(_TRUTH_WORDS) for side in (left, right))
    elif left.dtype != right.dtype and all(map(_holds_truths, (left, right))):  # such as yes and no beside 1 and 0
        left = _as_truths(left)
        right = _as_truths(right)
    if left.dtype != right.dtype or (left.dtype == pl.String and pair.sign not in ("==", "!=")):
        problem = (
            f"--label cannot compare the columns {pair.left!r} and {pair.right!r} by {pair.sign}, as one holds text"
        )
        raise BadCell(
            is_known.arg_true()[0], f"{problem}; if {pair.right} is meant as a value, put it in single quotes"
        )
    compared: pl.Series = _OPERATORS[pair.sign](left, right)
    return compared.fill_null(pair.sign == "!=")
