"""How one input is read: each column's role and type, settled on its first rows and kept to the end."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import polars as pl

from stagger_sym._data.labels import Labels
from stagger_sym._errors import StaggerError
from stagger_sym._files import numbers
from stagger_sym._files.batch import Batch
from stagger_sym._files.cells import BadCell, BadRow, Cells, check_lengths, named_columns, refuse_first
from stagger_sym._files.columns import Column, Kind, as_text, kind_of, read_quickly
from stagger_sym._files.labels import Target
from stagger_sym._files.names import find_column, is_unnamed, match, respellings
from stagger_sym._files.times import DateOrder, Times


@dataclass(frozen=True)
class Spelling:
    """What a file cannot say of itself."""

    encoding: str | None = None
    decimal: str | None = None
    date_order: DateOrder | None = None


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
    known: Mapping[str, Kind] = field(default_factory=dict)
    only_known: bool = False
    usual_time: str | None = None  # the time column, if the input has it and no other is named

    @property
    def expected(self) -> list[str]:
        """Names by which the header is recognized."""
        return [name for name in (self.target, self.by, *self.known) if name is not None]


class Reading:
    def __init__(self, request: Request, sample: pl.DataFrame, origin: str) -> None:
        self.request = request
        time = request.time or (request.usual_time and match(request.usual_time, sample.columns))
        named = {"label": request.target, "time": time, "key": request.by}
        self.roles = {
            role: find_column(name, sample.columns, origin) for role, name in named.items() if name is not None
        }
        self.ignored = [find_column(name, sample.columns, origin) for name in request.ignore]
        self.nominal = [find_column(name, sample.columns, origin) for name in request.nominal]
        self._check_roles(origin)
        self.target = Target(copy.deepcopy(request.labels))
        self.times = Times(request.spelling.date_order)
        self.columns: dict[str, Column] = {}
        columns = named_columns(self._respelled(sample))
        self._settle(columns)
        if "label" in self.roles:
            self.target.check_sample(columns[self.roles["label"]], origin)

    @property
    def decisions(self) -> object:
        """All that bears on how later cells are read."""
        labels = self.target.labels
        return copy.deepcopy((self.columns, self.times, labels.positive_seen, labels.negative_seen))

    def catch_up(self, later: Reading) -> None:
        """Take over what a copy of this reading has settled."""
        self.columns, self.times, self.target = later.columns, later.times, self.target.followed_by(later.target)

    def batches(self, cells: Cells, first_row: int, skip: int = 0) -> Iterator[Batch]:
        """The rows from `skip` up to the first bad one, and then the error for it."""
        passed = max(0, skip - first_row)
        cells, error = cells[passed:].up_to_malformed()
        while len(cells):
            try:
                batch = self._batch(cells, first_row + passed)
            except BadCell as bad:
                error, cells = cells.error(bad), cells[: bad.position]
            else:
                yield batch
                break
        if error:
            raise BadRow._of(error)

    def _batch(self, cells: Cells, first_row: int) -> Batch:
        frame = self._respelled(cells.frame)
        for name in self.roles.values():
            find_column(name, frame.columns, cells.origin.name)
        about = {"row": pl.int_range(first_row, first_row + len(cells), eager=True)}
        check_lengths(frame)
        columns = {name: self._column(name) for name in frame.columns}
        attributes: dict[str, pl.Series | None] = {**read_quickly(frame, columns)}
        for name, column in named_columns(frame).items():
            try:
                about |= self._read_role(name, column)
                if name not in attributes:
                    attributes[name] = columns[name].read(column, cells.separator)
            except BadCell as bad:
                raise BadCell(bad.position, bad.problem, name) from None
        typed = {name: read for name in columns if (read := attributes[name]) is not None}
        return Batch(
            pl.DataFrame(typed or None, height=len(cells)), pl.DataFrame(dict(sorted(about.items()))), cells.progress
        )

    def _read_role(self, name: str, column: pl.Series) -> dict[str, pl.Series]:
        if name == self.roles.get("label"):
            return dict(zip(("label", "positive"), self.target.read(column), strict=True))
        if name == self.roles.get("time"):
            return {"time": self.times.read(numbers.without_unavailable(as_text(column)))}
        if name == self.roles.get("key"):
            keys = as_text(column)
            refuse_first(keys.is_null(), "the key is missing, so the row belongs to no model")
            return {"key": keys}
        return {}

    def _column(self, name: str) -> Column:
        if name not in self.columns:
            self.columns[name] = Column(self._given_kind(name), numbers.Numbers(self.request.spelling.decimal))
        return self.columns[name]

    def _given_kind(self, name: str) -> Kind | None:
        if name in self.roles.values() or name in self.ignored or is_unnamed(name):
            return "aside"
        if name in self.request.known:
            return self.request.known[name]
        return "aside" if self.request.only_known else "text" if name in self.nominal else None

    def _respelled(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A column that the model or an earlier part spelled in another case takes that spelling."""
        return frame.rename(respellings(frame.columns, [*self.request.known, *self.columns, *self.roles.values()]))

    def _settle(self, sample: Mapping[str, pl.Series]) -> None:
        marks = {}
        for name, cells in sample.items():
            column = self._column(name)
            column.kind = column.kind or kind_of(cells)
            if column.kind == "number" and cells.dtype == pl.String:
                marks[name] = numbers.evident_mark(cells.filter(cells.str.contains_any([".", ","])).str.strip_chars())
        # A column that does not show its decimal mark has that of the others, if they agree.
        shown = set(marks.values()) - {None}
        for name, mark in marks.items():
            style = self.columns[name].style
            style.mark = style.mark or mark or (next(iter(shown)) if len(shown) == 1 else None)
        if "time" in self.roles and sample[self.roles["time"]].dtype == pl.String:
            self.times.settle_order(as_text(sample[self.roles["time"]]))

    def _check_roles(self, origin: str) -> None:
        flags = {"label": "--target", "time": "--time", "key": "--by"}
        uses: dict[str, str] = {}
        for name, flag in ((name, flags[role]) for role, name in self.roles.items()):
            if uses.setdefault(name, flag) != flag:
                raise StaggerError(f"column {name!r} of {origin} cannot be both {uses[name]} and {flag}")
        if self.roles.get("label") in self.ignored:
            raise StaggerError(f"column {self.roles['label']!r} of {origin} cannot be both --target and --ignore")
        for name in self.nominal:
            if self.request.known.get(name, "text") not in ("text", "aside"):
                raise StaggerError(f"the model did not learn {name!r} as text, so --nominal needs a new model")
