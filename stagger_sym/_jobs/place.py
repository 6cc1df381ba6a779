"""A run's place in its input: which rows are still to be learned, and the bookmark that tells the next run."""

from __future__ import annotations

import warnings
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Literal

import numpy as np
import polars as pl

from stagger_sym._errors import StaggerWarning
from stagger_sym._files.batch import Batch
from stagger_sym._files.selection import Selection
from stagger_sym._files.sorting import in_time_order
from stagger_sym._files.table import OPENING_ROWS, Table
from stagger_sym._results.source import Bookmark

Skip = int | Literal["auto"] | None

# A bookmark holds this many stretches of rows that had no label.
MAX_STRETCHES = 100_000


class Place:
    """Rows are counted in the order in which they are learned. That is the input's own, unless it is sorted.

    A sorted input may have grown since the last run, so it is sorted in stages: first the rows that it had then.
    """

    def __init__(self, table: Table, last: Bookmark | None, skip: Skip, *, sort: bool) -> None:
        self._table = table
        self.skip = _rows_to_skip(table, last, skip)
        self.position = self.skip  # the rows that have been dealt with
        self.unlabelled = 0  # of those after `skip`
        self.late = 0  # rows before `skip` that have been learned, since their labels have come
        self._late_read = 0
        if last is not None and not (self.skip and (self.skip == last.rows or _is_same_input(table, last))):
            last = None
        self.goes_on = last is not None
        self.waiting = Selection(last.unlabelled if last else [])
        self.is_sorted = sort or bool(last and last.stages)
        self._stages = last.stages if last and last.stages else [0 if sort and not last else self.skip]
        # The input's own rows up to here are all among those that are skipped.
        self._passed = max((end for end in self._stages if end <= self.skip), default=0)

    @property
    def learned(self) -> int:
        return self.position - self.skip - self.unlabelled + self.late

    def batches(self) -> Generator[Batch]:
        """The rows that were waiting for a label and now have one, and then all after `skip`."""
        read = self._table.batches(self.waiting.with_all_from(self._passed))
        ordered = in_time_order(map(self._noted, read), self._stages) if self.is_sorted else read
        with closing(read), closing(ordered):
            yield from self._unlearned(ordered)

    def advance(self, about: pl.DataFrame) -> pl.DataFrame:
        """Take note of rows that have been learned. Returns those that no earlier run has dealt with."""
        rows, has_no_label = about["row"].to_numpy(), about["label"].is_null().to_numpy()
        if len(turned := rows[self.waiting.holds(rows) != has_no_label]):
            self.waiting = _bounded(self.waiting.toggled(turned))
        late = min(len(about), self._late_read - self.late)
        self.late += late
        self.position += len(about) - late
        self.unlabelled += int(has_no_label.sum())
        return about[late:]

    def bookmark(self, *, finished: bool) -> Bookmark:
        table, rows = self._table, self.position
        is_within_a_sort = self.is_sorted and rows < table.rows_read
        stages = sorted(end for end in {*self._stages, table.rows_read} if end >= self._passed and is_within_a_sort)
        return Bookmark(table.path.name, rows, finished, table.opening[:rows], self.waiting.edges, stages)

    def _noted(self, batch: Batch) -> Batch:
        """A sorted input is known again by first rows that may not have had their turn, and may yet be filled in."""
        rows = batch.about["row"].filter(batch.about["label"].is_null()).to_numpy()
        self.waiting = self.waiting.toggled(rows[(rows < OPENING_ROWS) & ~self.waiting.holds(rows)])
        return batch

    def _unlearned(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        reached, waiting = self._passed, self.waiting
        for batch in batches:
            rows = batch.about["row"].to_numpy()
            counts = reached + np.cumsum(rows >= self._passed)
            reached, is_new = counts[-1], counts > self.skip
            if not is_new.all():
                is_late = ~is_new & waiting.holds(rows) & batch.about["label"].is_not_null().to_numpy()
                self._late_read += int(is_late.sum())
                batch = batch[np.flatnonzero(is_new | is_late)]
            if len(batch):
                yield batch


def _rows_to_skip(table: Table, last: Bookmark | None, skip: Skip) -> int:
    """Unless --skip says otherwise, a run that was cut short in a file goes on where it stopped."""
    if isinstance(skip, int):
        return skip
    if last is None or not _is_same_input(table, last):
        if last and skip == "auto" and last.name == table.path.name:
            _warn(f"{table.name} does not begin as it did before, so all its rows are taken for new ones")
        return 0
    if skip == "auto":
        return last.rows
    rows = f"{last.rows:,} rows of {table.name}"
    if not last.finished and not table.live:
        _warn(f"going on after the {rows} that the model has read; --skip 0 starts over")
        return last.rows
    late = ". Those whose labels have come since are then learned too" * bool(last.unlabelled)
    _warn(f"the model has read {rows} before; to pass over them, add --skip {last.rows} or --skip auto{late}")
    return 0


def _is_same_input(table: Table, last: Bookmark) -> bool:
    """By its name and its first rows. One that had no label may have been filled in."""
    opening = table.opening[: len(last.opening)]
    if table.path.name != last.name or len(opening) < (1 if table.live else len(last.opening)):
        return False
    is_same = np.equal(opening, last.opening[: len(opening)])
    return bool(is_same.any() and (is_same | Selection(last.unlabelled).holds(np.arange(len(opening)))).all())


def _bounded(waiting: Selection) -> Selection:
    if len(waiting.edges) > 2 * MAX_STRETCHES:
        _warn(f"of the rows with no label, only the last {MAX_STRETCHES:,} stretches are looked at again by --resume")
    return Selection(waiting.edges[-2 * MAX_STRETCHES :])


def _warn(message: str) -> None:
    warnings.warn(message, StaggerWarning, stacklevel=3)
