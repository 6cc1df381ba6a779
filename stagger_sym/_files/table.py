"""An input as a stream of typed batches. Each column's role and type is settled on the first rows, and kept."""

from __future__ import annotations

import copy
import zlib
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from stagger_sym._data.arrays import Ints
from stagger_sym._data.labels import Labels
from stagger_sym._errors import StaggerError
from stagger_sym._files.batch import CELL, COUNTED_LABELS, Batch, time_columns, times_in
from stagger_sym._files.calendar import calendar, calendar_kinds, calendar_storage
from stagger_sym._files.cells import BadCell, BadRow, Cells, EmptyFile, check_lengths, named_columns, refuse_first
from stagger_sym._files.columns import (
    WHOLE_WITH_POINT,
    Column,
    CountColumn,
    Target,
    read_quickly,
    settle_plain_numbers,
    stored_type,
)
from stagger_sym._files.folders import warn_of_partition_order
from stagger_sym._files.formats import is_live, is_piped, name_of, read_cells
from stagger_sym._files.label_condition import LabelCondition, columns_of
from stagger_sym._files.names import find_column, is_unnamed, match, respelled
from stagger_sym._files.selection import EVERY_ROW, Selection
from stagger_sym._files.times import TimeFormat
from stagger_sym._files.values import NumberFormat, as_text, available_text, evident_mark
from stagger_sym._logic.storage import Stored
from stagger_sym._results.source import DateSpelling, Notation

# Columns are typed from this many rows; those of a live pipe, from the first.
TYPING_ROWS = 1000
# A pipe is recognized again by this many rows.
OPENING_ROWS = 20


@dataclass(frozen=True)
class Spelling:
    """What a file cannot say of itself."""

    encoding: str | None = None
    decimal: str | None = None
    date_order: DateSpelling | None = None


@dataclass(frozen=True)
class Request:
    """Columns as the user named them, and what a saved model already knows."""

    target: str | None = None
    time: str | None = None
    by: str | None = None
    ignore: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    spelling: Spelling = Spelling()
    labels: Labels = field(default_factory=Labels)
    known: Mapping[str, Column] = field(default_factory=dict)
    only_known: bool = False
    notation: Notation | None = None
    usual_time: str | None = None  # the time column, if the input has it and no other is named
    has_plain_times: bool = False  # the model's times are numbers, whatever they look like
    use: tuple[str, ...] = ()  # if any are named, no other column is an attribute
    usual_use: tuple[str, ...] = ()  # the same, but the input may lack them
    calendar: bool = False
    label: str | None = None  # a condition, in place of `target`
    sort: bool = False  # the caller puts the rows in time order
    id: str | None = None
    weight: str | None = None
    out_of: str | None = None  # with this, `target` counts the positives
    carried: tuple[str, ...] = ()  # if the input has them, they are handed on as text and are no attributes
    may_be_empty: bool = False
    holds_unended: bool = False  # a file's last line is not read until it has its line end

    @property
    def expected(self) -> list[str]:
        """Names by which the header is recognized."""
        return [
            name
            for name in (self.target, *columns_of(self.label), self.by, self.id, self.weight, self.out_of, *self.known)
            if name is not None
        ]


class Table:
    def __init__(self, path: Path, request: Request) -> None:
        self.path, self.name, self.live = path, name_of(path), is_live(path)
        self.is_piped = is_piped(path)
        self._request = request
        self._cells = self._whole_lines()
        self.rows_read = 0
        self._held: list[Cells] = []
        self._held_error: StaggerError | None = None
        self.sample = self._read_sample(1 if self.live else TYPING_ROWS)
        self.reading = Reading(request, self.sample, self.name)
        if not self.is_piped:
            self._look_ahead()
        if path.is_dir() and (request.target or request.label) and not request.sort:
            warn_of_partition_order(path, self.reading.roles.get("key"), self.reading.roles.get("time"))

    @property
    def opening(self) -> list[int]:
        """A checksum of each of the first rows."""
        return [zlib.crc32(repr(row).encode()) for row in self.sample.head(OPENING_ROWS).iter_rows()]

    def batches(self, wanted: Selection = EVERY_ROW) -> Generator[Batch]:
        """A file's next batch is read while this one is learned. A bad row ends them, after all rows before it."""
        batches = self._typed(wanted)
        try:
            if self.live:
                yield from batches
                return
            with ThreadPoolExecutor(1) as reader:
                coming = reader.submit(next, batches, None)
                while (batch := coming.result()) is not None:
                    coming = reader.submit(next, batches, None)
                    yield batch
        finally:
            self.close()

    def read_again(self) -> Generator[Cells]:
        """From the start, which a pipe cannot be."""
        request = self._request
        may_grow = request.holds_unended and not self.is_piped
        return read_cells(self.path, request.expected, request.spelling.encoding, may_grow=may_grow)

    def limit(self, rows: Mapping[str, int]) -> None:
        """Start again, and give only this many rows of each part."""
        self.close()
        self._held_error = None
        self._cells = self._limited(dict(rows))

    def cells_that_are_read(self, line: Cells) -> dict[str, str | None] | None:
        """Of one row, if there is one, without the columns that are left out."""
        reading = self.reading
        needed = {*reading.roles.values(), *reading.carried.values()}
        needed |= {name for name, column in reading.columns.items() if column.kind != "ignored"}
        frame = respelled(line.frame, needed)
        return {cells.name: cells[0] or None for cells in frame if cells.name in needed} if len(line) else None

    def close(self) -> None:
        self._held.clear()
        self._cells.close()

    def _whole_lines(self) -> Generator[Cells]:
        with closing(self.read_again()) as read:
            yield from (cells for cells in read if not cells.is_unended)

    def _limited(self, left: dict[str, int]) -> Generator[Cells]:
        with closing(self._whole_lines()) as read:
            for cells in read:
                name = cells.origin.name
                if left.get(name):
                    wanted = cells[: left[name]]
                    left[name] -= len(wanted)
                    yield wanted

    def _typed(self, wanted: Selection) -> Iterator[Batch]:
        for cells in self._all_cells():
            yield from self.reading.batches(cells, self.rows_read, wanted)
            self.rows_read += len(cells)

    def _all_cells(self) -> Iterator[Cells]:
        while self._held:
            yield self._held.pop(0)
        if self._held_error:
            raise self._held_error
        yield from self._cells

    def _look_ahead(self) -> None:
        """For what the first rows leave open, and later ones cannot be left to settle."""
        unsettled = self.reading.unsettled(self.sample)
        if not unsettled or len(self.sample) < TYPING_ROWS:
            return
        ahead = self._whole_lines()
        with closing(ahead), suppress(StaggerError, BadCell):  # a fault is told when its row is reached
            while unsettled and (cells := next(ahead, None)) is not None:
                columns = named_columns(respelled(cells.frame, unsettled))
                unsettled = [name for name in unsettled if not self.reading.settle_late(name, columns.get(name))]

    def _read_sample(self, rows: int) -> pl.DataFrame:
        try:
            while sum(map(len, self._held)) < rows and (cells := next(self._cells, None)) is not None:
                self._held.append(cells)
        except StaggerError as error:
            if not any(self._held):
                raise
            self._held_error = error
        if not any(self._held) and not (self._held and self._request.may_be_empty):
            raise EmptyFile(f"{self.name} has no rows" + " under its header" * bool(self._held))
        frames = []
        names = dict[str, None]()
        for cells in self._held:
            frames.append(respelled(cells.frame.head(rows), names))
            names |= dict.fromkeys(frames[-1].columns)
        try:
            return pl.concat(frames, how="diagonal_relaxed").head(rows)
        except pl.exceptions.PolarsError:
            raise StaggerError(f"the parts of {self.name} hold different types in one column") from None


class Reading:
    """How the cells of one input become batches. It holds no file, so that a copy can read a part elsewhere."""

    def __init__(self, request: Request, sample: pl.DataFrame, origin: str) -> None:
        self.request, self._learned = request, request.notation or Notation()
        time = request.time or (request.usual_time and match(request.usual_time, sample.columns))
        named = {"label": request.target, "time": time, "key": request.by, "id": request.id}
        named["weight"] = request.out_of or request.weight
        if request.out_of:
            named["hits"] = named.pop("label")
        self.roles = {
            role: find_column(name, sample.columns, origin) for role, name in named.items() if name is not None
        }
        self.label = (
            None
            if request.label is None
            else LabelCondition(request.label, sample.columns, origin, request.spelling.date_order)
        )
        self.label_columns = list(self.label.columns.values()) if self.label else []
        self.carried = {word: name for word in request.carried if (name := match(word, sample.columns))}
        self.calendar = calendar_kinds(self.roles["time"]) if request.calendar and "time" in self.roles else {}
        self.ignored = [find_column(name, [*sample.columns, *self.calendar], origin) for name in request.ignore]
        self.used = [find_column(name, [*sample.columns, *self.calendar], origin) for name in request.use]
        self.nominal = [find_column(name, sample.columns, origin) for name in request.nominal]
        self._check_roles(sample.columns, origin)
        self.target = Target(copy.deepcopy(request.labels))
        time_kind: Literal["numbers"] | None = "numbers" if request.has_plain_times else None
        self.times = TimeFormat(request.spelling.date_order, self._learned.date_order, time_kind)
        self.columns = {
            name: Column(kind if self._is_wanted(name) else "ignored") for name, kind in self.calendar.items()
        }
        self._stored = calendar_storage(self.roles["time"]) if self.calendar else {}
        columns = named_columns(self._respelled(sample))
        self._settle(columns)
        self._counts = {
            role: CountColumn(columns[self.roles[role]], request.spelling.decimal)
            for role in ("weight", "hits")
            if role in self.roles
        }
        if request.out_of:
            self.target.read(pl.Series(COUNTED_LABELS))
        if "label" in self.roles:
            self.target.check_sample(columns[self.roles["label"]], origin)

    @property
    def decisions(self) -> object:
        """All that bears on how later cells are read."""
        labels = self.target.labels
        return copy.deepcopy((self.columns, self.times, labels.positive_seen, labels.negative_seen))

    @property
    def notation(self) -> Notation:
        """That of earlier files, brought up to date."""
        learned = self._learned
        formats = {name: column.numbers for name, column in self.columns.copy().items()}  # reading may be under way
        marks = learned.marks | {name: numbers.mark for name, numbers in formats.items() if numbers.mark}
        units = {name: numbers.unit for name, numbers in formats.items() if numbers.unit} | learned.units
        stored = learned.stored | self._stored
        if self.calendar:
            time = self.roles["time"]
            stored[time] = replace(stored.get(time, Stored("other")), type=self.times.stored_type)
        return Notation(
            marks=dict(sorted(marks.items())),
            units=dict(sorted(units.items())),
            date_order=self.times.order or learned.date_order,
            stored=dict(sorted(stored.items())),
        )

    def unsettled(self, sample: pl.DataFrame) -> list[str]:
        """The times, if the day or the month may come first; and columns with only NA, which may be a category."""
        columns = named_columns(self._respelled(sample))
        names = [name for name, cells in columns.items() if self.columns[name].kind is None and as_text(cells).count()]
        time = self.roles.get("time")
        return [*names, time] if time and self.times.needs_order(columns[time]) else names

    def settle_late(self, name: str, cells: pl.Series | None) -> bool:
        """Whether these later cells of an unsettled column settle it."""
        if cells is None:
            return False
        if name == self.roles.get("time"):
            self.times.settle_order(cells)
            return self.times.order is not None
        self.columns[name].settle(cells.filter(available_text(cells).is_not_null()).head(1))
        return self.columns[name].kind is not None

    def catch_up(self, later: Reading) -> None:
        """Take over what a copy of this reading has settled."""
        self.columns, self.times, self.target = later.columns, later.times, self.target.followed_by(later.target)
        self._stored = later._stored | self._stored
        if self.label and later.label:
            self.label.unseen &= later.label.unseen

    def batches(self, cells: Cells, first_row: int, wanted: Selection = EVERY_ROW) -> Iterator[Batch]:
        """The wanted rows up to the first bad one, and then the error for it."""
        places = np.flatnonzero(wanted.holds(first_row + np.arange(len(cells))))
        cells, error = (cells if len(places) == len(cells) else cells[places]).up_to_malformed()
        while len(cells):
            try:
                batch = self._batch(cells, first_row + places[: len(cells)])
            except BadCell as bad:
                error = cells.error(bad)
                cells = cells[: bad.position]
            else:
                yield batch
                break
        if error:
            raise BadRow._of(error)

    def _batch(self, cells: Cells, rows: Ints) -> Batch:
        frame = self._respelled(cells.frame)
        for name in (*self.roles.values(), *self.label_columns, *self.carried.values()):
            find_column(name, frame.columns, cells.origin.name)
        about = {"row": pl.Series(rows)}
        check_lengths(frame)
        columns = {name: self._column(name) for name in frame.columns}
        self._note_storage(frame, cells)
        attributes: dict[str, pl.Series | None] = {**read_quickly(frame, columns)}
        for name, column in named_columns(frame).items():
            try:
                about |= self._read_role(name, column, cells.separator)
                if name not in attributes:
                    attributes[name] = columns[name].read(column, cells.separator)
            except BadCell as bad:
                raise BadCell(bad.position, bad.problem, name) from None
        typed = {name: read for name in columns if (read := attributes[name]) is not None}
        if self.label:
            about["label"], about["positive"] = self.target.read(self.label.read(frame, typed))
            typed = {name: read for name, read in typed.items() if name not in self.label_columns}
        if "hits" in about:
            refuse_first(
                about["hits"] > about["weight"], f"{self.roles['hits']!r} is more than {self.roles['weight']!r}"
            )
            about["label"], about["positive"] = self.target.read(pl.repeat(COUNTED_LABELS[0], len(cells), eager=True))
        if self.calendar:
            parts = calendar(self.roles["time"], times_in(pl.DataFrame(about)))
            typed |= {name: part for name, part in parts.items() if self.columns[name].kind != "ignored"}
        return Batch(
            pl.DataFrame([read.alias(name) for name, read in typed.items()] or None, height=len(cells)),
            pl.DataFrame(dict(sorted(about.items()))),
            cells.progress,
        )

    def _note_storage(self, frame: pl.DataFrame, cells: Cells) -> None:
        """`frame` is that of the cells, with its columns respelled."""
        for at, (name, written) in enumerate(zip(frame.columns, cells.frame.columns, strict=True)):
            if name not in self._stored:
                own_type = stored_type(frame.to_series(at), is_typed=cells.is_typed)
                self._stored[name] = Stored(own_type, cells.paths.get(written, ()))

    def _read_role(self, name: str, column: pl.Series, separator: str | None) -> dict[str, pl.Series]:
        if name == self.roles.get("label"):
            return dict(zip(("label", "positive"), self.target.read(column), strict=True))
        if name == self.roles.get("time"):
            return time_columns(self.times.read(column))
        if name == self.roles.get("key"):
            keys = as_text(column)
            refuse_first(keys.is_null(), "the key is missing, so the row belongs to no model")
            return {"key": keys}
        if name == self.roles.get("id"):
            ids = as_text(column).str.replace(WHOLE_WITH_POINT, "${1}")
            refuse_first(ids.is_null(), "the id is missing, so no label can be matched with its row")
            return {"id": ids}
        for role, counts in self._counts.items():
            if name == self.roles[role]:
                return {role: counts.read(column, separator)}
        words = [word for word, own in self.carried.items() if own == name]
        return {CELL + word: available_text(column).str.replace(WHOLE_WITH_POINT, "${1}") for word in words}

    def _column(self, name: str) -> Column:
        if name not in self.columns:
            learned = self._learned
            mark = self.request.spelling.decimal
            numbers = NumberFormat(mark, learned_mark=learned.marks.get(name), learned_unit=learned.units.get(name))
            self.columns[name] = replace(self._given(name), numbers=numbers)
        return self.columns[name]

    def _given(self, name: str) -> Column:
        if self.label and name in self.label_columns:
            return Column("numeric" if name in self.label.numeric else "nominal" if name in self.nominal else None)
        if name in self.roles.values() or name in self.carried.values() or not self._is_wanted(name):
            return Column("ignored")
        if name in self.request.known and not (name in self.nominal and self.request.known[name].kind == "ignored"):
            return self.request.known[name]
        if self.request.only_known or is_unnamed(name):
            return Column("ignored")
        return Column("nominal" if name in self.nominal else None)

    def _is_wanted(self, name: str) -> bool:
        """The calendar's columns need no naming, unless some of them are named."""
        used = [*self.used, *self.request.usual_use]
        rivals = self.calendar.keys() & used if name in self.calendar else used
        is_set_aside = name in self.ignored or self.request.known.get(name) == Column("ignored")
        return not is_set_aside and (not rivals or match(name, used) is not None)

    def _respelled(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A column that the model or an earlier part spelled in another case takes that spelling."""
        return respelled(frame, [*self.request.known, *self.columns, *self.roles.values()])

    def _settle(self, sample: Mapping[str, pl.Series]) -> None:
        marks = settle_plain_numbers(sample, {name: self._column(name) for name in sample})
        for name, cells in sample.items():
            column = self.columns[name]
            if column.kind is None:
                column.settle(cells)
            if column.kind == "numeric" and cells.dtype == pl.String and name not in marks:
                marks[name] = evident_mark(cells.filter(cells.str.contains_any([".", ","])).str.strip_chars())
        # A column that does not show its decimal mark has that of the others, if they agree on a new one.
        shown = {mark for name, mark in marks.items() if mark not in (None, self.columns[name].numbers.learned_mark)}
        for name, mark in marks.items():
            numbers = self.columns[name].numbers
            numbers.mark = numbers.mark or mark or (next(iter(shown)) if len(shown) == 1 else None)
        if "time" in self.roles:
            self.times.settle(sample[self.roles["time"]])

    def _check_roles(self, names: list[str], origin: str) -> None:
        flags = {"label": "--target", "time": "--time", "key": "--by", "id": "--id", "hits": "--target"}
        flags["weight"] = "--out-of" if self.request.out_of else "--weight"
        uses: dict[str, str] = {}
        named = [(name, flags[role]) for role, name in self.roles.items()] + [(name, "--use") for name in self.used]
        for name, flag in named:
            if uses.setdefault(name, flag) != flag:
                raise StaggerError(f"column {name!r} of {origin} cannot be both {uses[name]} and {flag}")
        for name in set(self.label_columns).intersection(self.used):
            raise StaggerError(f"column {name!r} of {origin} makes the label, so it cannot be used too")
        for name in self.ignored:
            if uses.get(name) in ("--target", "--use"):
                raise StaggerError(f"column {name!r} of {origin} cannot be both {uses[name]} and --ignore")
        for name in self.calendar.keys() & names:
            raise StaggerError(f"{origin} has a column {name!r} already, so --calendar cannot add one")
        for name in self.nominal:
            known = self.request.known.get(name)
            if known and not known.is_text and known.kind != "ignored":
                raise StaggerError(f"the model did not learn {name!r} as text, so --nominal needs a new model")
