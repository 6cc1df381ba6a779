"""Labels that come apart from their rows: reading their file, and making a label from the cells of both."""

from __future__ import annotations

import math
import warnings
from collections.abc import Collection, Iterator
from contextlib import closing

import numpy as np
import polars as pl

from stagger_sym._data.labels import Labels
from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.batch import CELL, times_in
from stagger_sym._files.cells import BadCell, EmptyFile, named_columns
from stagger_sym._files.columns import Column
from stagger_sym._files.label_condition import LabelCondition, columns_of, words_of
from stagger_sym._files.names import listing, match
from stagger_sym._files.table import Request, Spelling, Table
from stagger_sym._files.values import NumberFormat
from stagger_sym._jobs.checks import check_labels
from stagger_sym._jobs.options import Options
from stagger_sym._jobs.place import Place
from stagger_sym._models.late_labels import hashed_id
from stagger_sym._results.bookmark import Bookmark
from stagger_sym._results.source import Source
from stagger_sym._results.waiting import WHOLE_LABEL, LabelCells, News, Waiting


class LabelFile:
    """Its lines that no earlier run has read. Each is handed out once, when its row is at hand or at the end."""

    def __init__(self, table: Table, state: Waiting, options: Options) -> None:
        self.table = table
        kept = options.save is not None or options.resume is not None
        self._place = Place(table, state.bookmark, "auto", sort=False, kept=kept, have_ids=True)
        self._place.warn_of_unended_line()
        self._news: dict[int, list[tuple[int, News]]] = {}  # by id, with the numbers of their rows
        self._handed_out: list[int] = []
        with closing(self._place.batches()) as batches:
            for batch in batches:
                self._take_in(batch.about, state)
        check_labels(table, may_lack=True)

    @property
    def ids(self) -> list[int]:
        return list(self._news)

    def cells(self) -> Iterator[LabelCells]:
        return (news.cells for own in self._news.values() for _, news in own)

    def take(self, id: int | None) -> list[News]:
        own = [] if id is None else self._news.pop(id, [])
        self._handed_out += (row for row, _ in own)
        return [news for _, news in own]

    def bookmark(self) -> Bookmark:
        rows = pl.Series("row", self._handed_out, dtype=pl.Int64)
        self._place.advance(rows.to_frame().with_columns(done=pl.repeat(True, len(rows))))
        self._handed_out = []
        return self._place.bookmark(finished=not self._news)

    def _take_in(self, about: pl.DataFrame, state: Waiting) -> None:
        times = times_in(about)
        if times.scale and state.scale:
            state.scale.check_agrees(times.scale)
        all_cells = cells_in(about)
        for row, id, cells, seconds in zip(about["row"], about["id"], all_cells, times.seconds.tolist(), strict=True):
            if cells:
                news = News(cells, None if math.isnan(seconds) else seconds)
                self._news.setdefault(hashed_id(id), []).append((row, news))
        self._place.advance(about[np.flatnonzero([not cells for cells in all_cells])].with_columns(done=False))


def open_labels(options: Options, source: Source, labels: Labels) -> Table | None:
    """None on a night that has none."""
    path = options.labels
    if path is None:
        return None
    assert source.waiting is not None
    if not path.exists():
        warnings.warn(f"there is no {path}, so no labels are read", StaggerWarning, stacklevel=2)
        return None
    request = Request(
        target=None if source.target_is_condition else source.target,
        carried=tuple(words_of(source.target)) if source.target_is_condition else (),
        id=source.waiting.id_column,
        time=source.waiting.label_time_column,
        has_plain_times=source.waiting.wait_is_number,
        spelling=options.spelling,
        labels=labels,
        only_known=True,
        may_be_empty=True,
        holds_unended=options.skip == "auto",
    )
    try:
        return Table(path, request)
    except EmptyFile:
        return None


def cells_in(about: pl.DataFrame) -> list[LabelCells]:
    """For each row, its label or the cells that were carried to make one, without those that are missing."""
    columns = {name.removeprefix(CELL): about[name] for name in about.columns if name.startswith(CELL)}
    if "label" in about.columns:
        columns = {WHOLE_LABEL: about["label"]}
    rows: list[LabelCells] = [{} for _ in range(len(about))]
    for name, cells in columns.items():
        for row, cell in zip(rows, cells.to_list(), strict=True):
            if cell is not None:
                row[name] = cell
    return rows


class SplitCondition:
    """A --label of whose columns some are in the log, and the others, which are `apart`, in the file of labels."""

    def __init__(self, text: str, in_log: Collection[str], labels: Table | None, spelling: Spelling) -> None:
        """The columns are named as the condition names them."""
        self._decimal = spelling.decimal
        words = words_of(text)
        if labels:
            self.apart = [word for word in words if match(word, labels.sample.columns)]
            if not self.apart:
                found = listing(labels.sample.columns)
                raise StaggerError(f"{labels.name} has no column that --label names; it has {found}")
        else:
            # Until the file comes, a bare word is taken for its column only where no other can be.
            named = [name for name in columns_of(text) if name not in in_log]
            self.apart = named or [word for word in words if word not in in_log]
        self._condition = LabelCondition(
            text, [*in_log, *self.apart], "the input, with its labels,", spelling.date_order
        )

    def labels(self, rows: Collection[LabelCells]) -> list[str | None]:
        names = self._condition.columns.values()
        cells = pl.DataFrame({name: [row.get(name) for row in rows] for name in names}, dict.fromkeys(names, pl.String))
        typed = {}
        try:
            for name, column in named_columns(cells).items():
                if (read := self._column(name, column).read(column, None)) is not None:
                    typed[name] = read
            return self._condition.read(cells, typed).alias("").cast(pl.String).to_list()
        except BadCell as bad:
            raise StaggerError._of("--label cannot be worked out: ", bad.problem) from None

    def _column(self, name: str, cells: pl.Series) -> Column:
        """Text, unless it is measured, so that a label never depends on the other rows."""
        column = Column(
            "numeric" if name in self._condition.numeric else "nominal", numbers=NumberFormat(self._decimal)
        )
        if name in self._condition.ordered:
            column.settle(cells)
        return column
