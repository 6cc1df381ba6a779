"""An input as a stream of typed batches."""

from __future__ import annotations

import zlib
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from stagger_sym._errors import StaggerError
from stagger_sym._files.batch import Batch
from stagger_sym._files.cells import Cells
from stagger_sym._files.formats import is_live, name_of, read_cells
from stagger_sym._files.names import respellings
from stagger_sym._files.reading import Reading, Request

# Columns are typed from this many rows; those of a live pipe, from the first.
TYPING_ROWS = 1000
# A file is recognized again by this many rows.
OPENING_ROWS = 20


class Table:
    def __init__(self, path: Path, request: Request) -> None:
        self.path, self.name, self.live = path, name_of(path), is_live(path)
        self._cells = read_cells(path, request.expected, request.spelling.encoding)
        self.rows_read = 0
        self._held: list[Cells] = []
        self._held_error: StaggerError | None = None
        self.sample = self._read_sample(1 if self.live else TYPING_ROWS)
        self.reading = Reading(request, self.sample, self.name)

    @property
    def opening(self) -> list[int]:
        """A checksum of each of the first rows."""
        return [zlib.crc32(repr(row).encode()) for row in self.sample.head(OPENING_ROWS).iter_rows()]

    def batches(self, skip: int = 0) -> Generator[Batch]:
        """A file's next batch is read while this one is learned. A bad row ends them, after all rows before it."""
        batches = self._typed(skip)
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

    def close(self) -> None:
        self._held.clear()
        self._cells.close()

    def _typed(self, skip: int) -> Iterator[Batch]:
        for cells in self._all_cells():
            yield from self.reading.batches(cells, self.rows_read, skip)
            self.rows_read += len(cells)

    def _all_cells(self) -> Iterator[Cells]:
        while self._held:
            yield self._held.pop(0)
        if self._held_error:
            raise self._held_error
        yield from self._cells

    def _read_sample(self, rows: int) -> pl.DataFrame:
        try:
            while sum(map(len, self._held)) < rows and (cells := next(self._cells, None)) is not None:
                self._held.append(cells)
        except StaggerError as error:
            if not any(self._held):
                raise
            self._held_error = error
        if not any(self._held):
            raise StaggerError(f"{self.name} has no rows" + " under its header" * bool(self._held))
        frames, names = [], dict[str, None]()
        for cells in self._held:
            frames.append(cells.frame.head(rows).rename(respellings(cells.frame.columns, names)))
            names |= dict.fromkeys(frames[-1].columns)
        try:
            return pl.concat(frames, how="diagonal_relaxed").head(rows)
        except pl.exceptions.PolarsError:
            raise StaggerError(f"the parts of {self.name} hold different types in one column") from None
