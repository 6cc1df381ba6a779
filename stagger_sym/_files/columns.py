"""Typing a column from its first rows, and reading every later cell as that type; and the column of labels."""

from __future__ import annotations

import copy
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import polars as pl

from stagger_sym._data.arrays import MAX_VALUES
from stagger_sym._data.attributes import Attribute, Kind, is_long_integer
from stagger_sym._data.frames import as_float64
from stagger_sym._data.labels import Labels
from stagger_sym._data.spelling import folded, quoted, two_spellings
from stagger_sym._data.weights import MAX_WEIGHT
from stagger_sym._errors import MULTICLASS, Argument, StaggerError, StaggerWarning
from stagger_sym._files.cells import BadCell, refuse_first
from stagger_sym._files.names import listing, tidy
from stagger_sym._files.values import (
    CODE,
    DATE,
    DURATION,
    EVIDENT_POINT,
    LONG_DIGITS,
    PLAIN,
    NumberFormat,
    as_text,
    available_text,
    evident_mark,
    has_text,
    is_number,
    is_uuid,
)
from stagger_sym._logic.storage import MISSING, NOT_AVAILABLE, StoredType

# Text is stray, and refused, in a column where it is rarer than this or stands in fewer cells than this.
STRAY_SHARE = 0.2
STRAY_CELLS = 3
# A column of categories is remarked on when this many of its values, or most of its cells, look like amounts.
MANY_AMOUNTS = 10
_MAY_BE_NUMBER_OR_DATE = re.compile(r"^\W*(?:\d|inf)|^\W*\w{1,3}\W+\d|^[a-z]+ \d\d?,? \d{4}")
_AMOUNT = r"^[^\w\s]{0,2}[0-9][0-9.,' ]*(?: ?[^\d\s]{1,5})?$|^[^\d\s]{1,4} [0-9][0-9.,' ]*[.,][0-9]{2}$"

# A target with this many different numbers is no label with a typo.
MANY_COUNTS = 4

KEPT_SPELLINGS = 30
JOINED_COLUMNS = 200

WHOLE_WITH_POINT = r"^(-?[0-9]+)[.,]0+$"


def infer_kind(sample: pl.Series) -> Kind | None:
    """None while the column has shown no value."""
    dtype = sample.dtype
    if dtype == pl.Duration:
        return "numeric"
    if is_uuid(sample) and sample.count():
        return "nominal"
    if dtype.is_temporal() or not has_text(dtype):
        return "ignored"
    if dtype.is_numeric():
        return "numeric" if dtype.is_float() or not _are_long(sample.cast(pl.String).drop_nulls()) else "nominal"
    if dtype != pl.String:
        return None if dtype == pl.Null else "nominal"
    # The quick answer for most text, which matters when there are thousands of columns.
    if (words := _words(set(sample.drop_nulls().to_list()))) and not any(map(_MAY_BE_NUMBER_OR_DATE.search, words)):
        return "nominal"
    present = available_text(sample).drop_nulls()
    if present.is_empty():
        return None  # NA is an ordinary category, unless numbers follow it
    is_dated = (~present.str.contains(DATE)).sum() < STRAY_SHARE * len(present)
    return "ignored" if is_dated else _numbers_or_text(present)


def stored_type(cells: pl.Series, *, is_typed: bool) -> StoredType:
    dtype = cells.dtype
    if not is_typed:
        return "untyped"
    if dtype.is_numeric():
        return "number"
    if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Date, pl.Binary):  # all are cast to text alike
        return "text"
    return "boolean" if dtype == pl.Boolean else "other"


def _words(cells: Iterable[str]) -> set[str]:
    return {word.lower() for word in map(str.strip, cells) if word not in MISSING} - {*NOT_AVAILABLE}


def _holds_booleans(sample: pl.Series) -> bool:
    if sample.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return sample.dtype == pl.Boolean
    words = _words(set(sample.drop_nulls().to_list()))
    return bool(words) and words <= {"true", "false"}


def _are_long(present: pl.Series) -> bool:
    """Whether most are whole numbers too long to be told apart as floats, and so ids."""
    return 2 * present.str.contains(LONG_DIGITS).sum() > len(present)


def _numbers_or_text(present: pl.Series) -> Kind:
    if present.str.contains(CODE).any() or _are_long(present):
        return "nominal"
    words = present.filter(~is_number(present) & ~present.str.contains(DURATION))
    if len(words) < STRAY_SHARE * len(present) or len(words) < min(STRAY_CELLS, len(present) / 2):
        return "numeric"
    amounts = present.filter(present.str.contains(_AMOUNT))
    if amounts.n_unique() >= MANY_AMOUNTS or 2 * len(words) <= len(present):
        warnings.warn(
            f"column {present.name} is read as categories, not numbers, because of cells such as {quoted(words[0])}",
            StaggerWarning,
            stacklevel=2,
        )
    return "nominal"


@dataclass
class Column:
    """A column's type, and how its values are written. Two columns are equal when they would read any cell alike."""

    kind: Kind | None = None  # None until it shows a value
    is_boolean: bool = False  # nominal, with true and false for its values
    numbers: NumberFormat = field(default_factory=NumberFormat)
    categories: pl.Enum = field(default_factory=lambda: pl.Enum([]), compare=False)
    learned: tuple[str, ...] = field(default=(), compare=False)  # the categories that the model knows
    has_warned: bool = field(default=False, compare=False)
    gaps_before: str | None = field(default=None, compare=False)  # a word such as NA, met before it had a type

    @classmethod
    def like(cls, attribute: Attribute) -> Column:
        """One that gives values of the type that the attribute has learned."""
        types = {type(value) for value in attribute.codes}
        if not (attribute.is_nominal or attribute.probe):  # ids are read, as they may yet repeat
            return cls(attribute.kind)
        if types == {bool}:
            return cls("nominal", is_boolean=True)
        if types and str not in types and not any(map(is_long_integer, attribute.codes)):
            return cls("numeric")  # categories may be numbers
        return cls("nominal", learned=tuple(map(str, attribute.codes)))

    @property
    def is_text(self) -> bool:
        return self.kind == "nominal" and not self.is_boolean

    def settle(self, sample: pl.Series) -> None:
        """Take the type that these cells show."""
        self.kind = infer_kind(sample)
        self.is_boolean = self.kind == "nominal" and _holds_booleans(sample)

    def read(self, cells: pl.Series, separator: str | None) -> pl.Series | None:
        """None for a column that is set aside or has shown no value."""
        if self.kind is None:
            return self._read_first(cells, separator)
        if self.kind == "numeric":
            self._warn_of_long_integers(cells)
            return self.numbers.read(cells, separator)
        if self.kind == "ignored":
            return None
        return _booleans(cells) if self.is_boolean else self._text(cells)

    def _read_first(self, cells: pl.Series, separator: str | None) -> pl.Series | None:
        """A column that was empty in the sample is typed by its first value, wherever the batches end."""
        first = available_text(cells).is_not_null().arg_true().head(1) if has_text(cells.dtype) else None
        self.settle(cells if first is None else cells.gather(first))
        if first is not None and cells.dtype == pl.String:
            # Batches before this one had NA and the like as missing, so the rows before the first value have too.
            before = first[0] if len(first) else len(cells)
            self.gaps_before = self.gaps_before or next(iter(as_text(cells[:before]).drop_nulls()), None)
            cells = cells.clone().scatter(range(before), None)
        if self.is_text and self.gaps_before:
            message = f"column {cells.name} began with {quoted(self.gaps_before)} alone, which was read as missing"
            advice = f"if it is a category, as it is from now on, start again with --nominal {cells.name}"
            warnings.warn(f"{message}; {advice}", StaggerWarning, stacklevel=2)
        return None if self.kind is None else self.read(cells, separator)

    def _warn_of_long_integers(self, cells: pl.Series) -> None:
        """They came too late, or are too few, to make it a column of codes."""
        if self.has_warned or not (cells.dtype == pl.String or cells.dtype.is_integer() or cells.dtype.is_decimal()):
            return
        if cells.dtype == pl.String:
            self.has_warned = cells.str.contains(LONG_DIGITS).any()
        else:
            self.has_warned = is_long_integer(cells.min()) or is_long_integer(cells.max())
        if self.has_warned:
            message = f"column {cells.name} has whole numbers too long to tell from their neighbours"
            advice = f"if they are codes, start again with --nominal {cells.name}"
            warnings.warn(f"{message}; {advice}", StaggerWarning, stacklevel=2)

    def _text(self, cells: pl.Series) -> pl.Series:
        """As an Enum, which a model encodes fastest, unless there are very many values."""
        text = as_text(cells)
        if text.head(2 * MAX_VALUES).n_unique() > MAX_VALUES:
            return text
        values = pl.concat([self.categories.categories, text.drop_nulls().unique().rename("category")]).unique().sort()
        if len(values) > MAX_VALUES:
            return text
        self.categories = pl.Enum(values)
        self._warn_of_respellings(cells.name)
        return text.cast(self.categories)

    def _warn_of_respellings(self, column: str) -> None:
        """Those that the model has learned were told of then."""
        first_spellings = {folded(value): value for value in self.learned}
        for value in sorted({*self.categories.categories} - {*self.learned}):
            if (first := first_spellings.setdefault(folded(value), value)) != value and not self.has_warned:
                self.has_warned = True
                warnings.warn(two_spellings(column, first, value), StaggerWarning, stacklevel=2)


def settle_plain_numbers(sample: Mapping[str, pl.Series], columns: Mapping[str, Column]) -> dict[str, str | None]:
    """Type the columns of numbers as a program writes them, and give the decimal mark that each shows."""
    candidates = [
        cells.alias(name)
        for name, cells in sample.items()
        if columns[name].kind in (None, "numeric") and cells.dtype == pl.String and cells.null_count() < len(cells)
    ]
    marks: dict[str, str | None] = {}
    for names, cells in _end_to_end(candidates):
        plain = cells.str.contains(PLAIN).fill_null(True).to_numpy().reshape(len(names), -1)
        pointed = cells.str.contains(EVIDENT_POINT).fill_null(False).to_numpy().reshape(len(names), -1)
        marks |= {name: "." if pointed[at].any() else None for at, name in enumerate(names) if plain[at].all()}
    for column in (columns[name] for name in marks):
        column.kind = "numeric"
        column.numbers.in_percent = None if column.numbers.learned_unit else False
    return marks


def read_quickly(frame: pl.DataFrame, columns: Mapping[str, Column]) -> dict[str, pl.Series]:
    """The columns of text that hold nothing new or unusual."""
    alike: dict[str | pl.Enum | None, list[pl.Series]] = defaultdict(list)  # by decimal mark, or by categories
    for cells in frame:
        column = columns[cells.name]
        if cells.dtype == pl.String and column.kind == "numeric" and column.numbers.in_percent is False:
            alike[column.numbers.mark].append(cells)
        elif cells.dtype == pl.String and column.is_text:
            alike[column.categories].append(cells)
    typed = dict[str, pl.Series]()
    rows = len(frame)
    for way, group in alike.items():
        gaps = MISSING if isinstance(way, pl.Enum) else [*MISSING, "NA"]
        for names, cells in _end_to_end(group):
            read = cells.cast(way, strict=False) if isinstance(way, pl.Enum) else NumberFormat(way).plain(cells)
            read = read.rechunk()
            unusual = set[int]()
            if read.null_count() > cells.null_count():
                unread = (read.is_null() & cells.is_not_null()).arg_true()
                unusual = {*(unread.filter(~cells.gather(unread).is_in(gaps)) // rows).unique()}
            typed |= {name: read.slice(at * rows, rows) for at, name in enumerate(names) if at not in unusual}
    return typed


def _end_to_end(columns: list[pl.Series]) -> Iterator[tuple[list[str], pl.Series]]:
    """Many columns as one, with their names, since each operation costs 0.1 ms however short the column is."""
    for start in range(0, len(columns), JOINED_COLUMNS):
        group = columns[start : start + JOINED_COLUMNS]
        yield [cells.name for cells in group], pl.concat([cells.alias("") for cells in group])


def _booleans(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Boolean:
        return cells
    text = available_text(cells)
    words = text.str.to_lowercase()
    advice = f"to read the column as categories, add --nominal {cells.name}"
    refuse_first(~words.is_in(["true", "false"]), f"is neither true nor false, unlike the rows before; {advice}", text)
    return words == "true"


class CountColumn:
    """Of weights, of trials or of positives."""

    def __init__(self, sample: pl.Series, mark: str | None) -> None:
        shown = evident_mark(available_text(sample).drop_nulls()) if sample.dtype == pl.String else None
        self._numbers = NumberFormat(mark or shown)

    def read(self, cells: pl.Series, separator: str | None) -> pl.Series:
        counts = as_float64(self._numbers.read(cells, separator).alias("")).fill_nan(None)
        refuse_first(counts.is_null(), "the count is missing; write 0 for none")
        refuse_first(
            ~counts.is_between(0, MAX_WEIGHT), f"is no count; it must be from 0 to {MAX_WEIGHT:g}", as_text(cells)
        )
        return counts


def tidy_label(label: str) -> str:
    return re.sub(WHOLE_WITH_POINT, r"\1", tidy(label))


@dataclass
class Target:
    labels: Labels
    seen: list[str] = field(default_factory=list)  # the first few labels, in order of appearance
    has_na: bool = False  # which is taken for no label, but may be one, such as a region

    def read(self, cells: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The labels, and whether each is positive; both null for a row without one. A refusal changes nothing."""
        written = cells if cells.dtype == pl.String else as_text(cells)
        distinct = written.drop_nulls().unique(maintain_order=True)
        tidied = self._tidied(distinct)
        labels = copy.deepcopy(self.labels)
        sides: list[bool | None] = []
        for cell, label in zip(distinct, tidied, strict=True):
            try:
                if quoted(label) == cells.name and label and (self.seen or sides):
                    raise StaggerError("the header is repeated here")
                sides.append(None if label is None else labels.is_positive(label))
            except StaggerError as error:
                raise BadCell(written.index_of(cell) or 0, error) from None
        self.labels = labels
        self.has_na |= (distinct.filter(tidied.is_null()).str.strip_chars() == "NA").any()
        self.seen = list(dict.fromkeys([*self.seen, *tidied.drop_nulls().head(KEPT_SPELLINGS)]))[:KEPT_SPELLINGS]
        positions = written.cast(pl.Enum(distinct)).to_physical()
        spelled = tidied.cast(pl.Enum(tidied.drop_nulls().unique()))
        return spelled.gather(positions), pl.Series(sides, dtype=pl.Boolean).gather(positions)

    def check_sample(self, cells: pl.Series, origin: str) -> None:
        """Labels of which none is plainly positive are a slip in the command, not in a row."""
        is_open = self.labels.named is None and self.labels.positive_seen is None and self.labels.classes is None
        if is_open and not cells.dtype.is_nested():
            distinct = self._tidied(cells).drop_nulls().unique(maintain_order=True)
            if len(distinct) >= MANY_COUNTS and distinct.str.contains(r"^[0-9][0-9,.' ]*$").all():
                raise StaggerError(
                    f"column {cells.name} of {origin} holds numbers such as {listing(distinct.head(4))}; if they count "
                    "positives, name the column of trials with --out-of; if they are classes, add --multiclass"
                )
            if distinct.str.to_lowercase().n_unique() > 1 and not any(
                Labels().is_positive(label) for label in distinct
            ):
                raise StaggerError._of(
                    f"column {cells.name} of {origin} holds {listing(distinct, most=8)}: name the positive label with ",
                    Argument("positive"),
                    *((", or learn them all with ", MULTICLASS) if len(distinct) > 2 else ()),
                )

    def negatives(self) -> list[str]:
        return [label for label in self.seen if not Labels(self.labels.named).is_positive(label)]

    def followed_by(self, later: Target) -> Target:
        later.labels.negatives_lumped |= self.labels.negatives_lumped
        seen = list(dict.fromkeys([*self.seen, *later.seen]))[:KEPT_SPELLINGS]
        return Target(later.labels, seen, self.has_na or later.has_na)

    def _tidied(self, distinct: pl.Series) -> pl.Series:
        """NA and the like are no label, unless that is the positive one's name."""
        text = as_text(distinct)
        words = text.str.to_lowercase()
        is_gap = words.is_in(NOT_AVAILABLE) & (words != str(self.labels.named or "").lower())
        return text.set(is_gap.fill_null(False), None).str.replace(WHOLE_WITH_POINT, "${1}")
