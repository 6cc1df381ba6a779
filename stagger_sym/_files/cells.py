"""What every format is read into: cells that are not yet typed, and where in the file they stand."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from stagger_sym._data.arrays import Ints
from stagger_sym._data.spelling import quoted
from stagger_sym._errors import StaggerError

MAX_COLUMNS = 10_000
MAX_CELL_BYTES = 1_000_000
MAX_NESTING = 32
# A batch holds about this many cells, which bounds the memory that reading takes.
BATCH_CELLS = 1_000_000
# Each column of a batch has a fixed cost, so with ever fewer rows time would grow as the square of the width.
FEWEST_BATCH_ROWS = 500

Row = Sequence[str | None]


class BadCell(Exception):  # noqa: N818
    """A cell that cannot be read, by its position in the batch. The problem is worded to follow the cell's place."""

    def __init__(self, position: int, problem: str | StaggerError, column: str | None = None) -> None:
        super().__init__(position, problem, column)
        self.position = position
        self.problem = problem
        self.column = column


class BadRow(StaggerError):  # noqa: N818
    """A row that cannot be read, though those after it may be."""


class EmptyFile(StaggerError):  # noqa: N818
    """One without even a header, or a folder with no table. As a part of a folder it is passed over."""


@dataclass(frozen=True)
class Origin:
    """A file, and the word for a place in it."""

    name: str
    unit: str = "line"

    def error(self, place: int, problem: str | StaggerError, column: str | None = None) -> StaggerError:
        in_column = "" if column is None else f", column {column!r}"
        return StaggerError._of(f"{self.name}, {self.unit} {place}{in_column}: ", problem)


@dataclass(frozen=True)
class Cells:
    """Columns are text, unless the format declares their type. `places` are lines or rows, counted from 1."""

    frame: pl.DataFrame
    places: Ints
    origin: Origin
    separator: str | None = None
    progress: float | None = None  # the share of the input read so far, if its size is known
    # By place. Such a row stands in the frame as nulls, so that it is counted and can be skipped.
    malformed: Mapping[int, StaggerError] = field(default_factory=dict)
    is_unended: bool = False  # it is a last line with no line end, and has no row if that is plainly cut short
    is_typed: bool = False  # the format says how each column is stored
    paths: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of the columns that are nested in others

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, rows: slice | Ints) -> Cells:
        return replace(self, frame=self.frame[rows], places=self.places[rows])

    def up_to_malformed(self) -> tuple[Cells, StaggerError | None]:
        if not self.malformed:
            return self, None
        at = np.flatnonzero(np.isin(self.places, list(self.malformed)))
        return (self[: at[0]], self.malformed[self.places[at[0]]]) if len(at) else (self, None)

    def error(self, bad: BadCell) -> StaggerError:
        return self.origin.error(int(self.places[bad.position]), bad.problem, bad.column)


def cells_of_rows(names: Sequence[str], rows: Mapping[int, Row | StaggerError], origin: Origin) -> Cells:
    malformed = {place: row for place, row in rows.items() if isinstance(row, StaggerError)}
    filled = [[None] * len(names) if isinstance(row, StaggerError) else row for row in rows.values()]
    columns = zip(*filled, strict=True) if rows else [()] * len(names)
    frame = pl.DataFrame(dict(zip(names, columns, strict=True)), schema=dict.fromkeys(names, pl.String))
    return Cells(frame, np.array(list(rows), dtype=np.int64), origin, malformed=malformed)


def batch_rows(columns: int) -> int:
    return max(BATCH_CELLS // max(columns, 1), FEWEST_BATCH_ROWS)


def in_batches(names: Sequence[str], rows: Iterable[tuple[int, Row | StaggerError]], origin: Origin) -> Iterator[Cells]:
    """Gather numbered rows. If reading breaks off, those before the break are handed over ahead of the error."""
    batch: dict[int, Row | StaggerError] = {}
    try:
        for place, row in rows:
            batch[place] = row
            if len(batch) >= batch_rows(len(names)):
                yield cells_of_rows(names, batch, origin)
                batch = {}
    except StaggerError:
        yield cells_of_rows(names, batch, origin)
        raise
    yield cells_of_rows(names, batch, origin)


def named_columns(frame: pl.DataFrame) -> dict[str, pl.Series]:
    """Each series has its name in quotes, as messages show it. Polars would take a bare ^name$ for a pattern."""
    return {cells.name: cells.alias(quoted(cells.name)) for cells in frame}


def check_width(columns: int, origin: Origin) -> None:
    if columns > MAX_COLUMNS:
        raise StaggerError(f"{origin.name} has {columns:,} columns; the limit is {MAX_COLUMNS:,}")


def check_lengths(frame: pl.DataFrame) -> None:
    is_long = pl.col(pl.String).str.len_bytes() > MAX_CELL_BYTES
    # A column that is small as a whole needs no closer look.
    large = pl.DataFrame([cells for cells in frame if cells.estimated_size() > MAX_CELL_BYTES])
    for name, marked in named_columns(large.select(is_long)).items():
        if marked.any():
            raise BadCell(marked.arg_true()[0], f"the cell is over the limit of {MAX_CELL_BYTES:,} bytes", name)


def refuse_first(bad: pl.Series, problem: str, cells: pl.Series | None = None) -> None:
    """Raise for the first cell that is marked, quoting it if `cells` are given."""
    if bad.any():
        position = int(bad.arg_true()[0])
        raise BadCell(position, problem if cells is None else f"{quoted(cells[position])} {problem}")


def missing_extra(what: str, extra: str) -> StaggerError:
    return StaggerError(f"{what} needs an extra: pip install 'stagger-sym[{extra}]'")
