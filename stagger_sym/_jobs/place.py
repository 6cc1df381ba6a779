"""A run's place in its input: which rows are still to be learned, and the bookmark that tells the next run."""

from __future__ import annotations

import warnings
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from stagger_sym._data.arrays import Bools, Ints
from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.batch import Batch
from stagger_sym._files.cells import Origin, cells_of_rows
from stagger_sym._files.selection import Selection
from stagger_sym._files.sorting import in_time_order
from stagger_sym._files.survey import Survey, short_name, survey
from stagger_sym._files.table import OPENING_ROWS, Table
from stagger_sym._jobs.ledger import DONE, UNLABELLED, UNREAD, Known, Ledger, States, as_part, bounded, states_of
from stagger_sym._results.bookmark import Bookmark, Part

Skip = int | Literal["auto"] | None


class Place:
    """A file's rows are known by their content. A pipe cannot be read ahead, so it is known by its first rows.

    Unless the place is `kept` for a next run, the input is not surveyed. Where rows `have_ids`, one that is read twice
    does no harm, so any that are in doubt are read.
    """

    def __init__(
        self, table: Table, last: Bookmark | None, skip: Skip, *, sort: bool, kept: bool, have_ids: bool = False
    ) -> None:
        self._table = table
        self._last = last
        self.is_sorted = sort
        self.read = 0  # rows that no earlier run has dealt with
        self.unlabelled = 0  # of those
        self.late = 0  # rows that an earlier run read, and whose labels have come since
        self._columns = (last.columns if last else ()) or tuple(sorted(table.sample.columns))
        self._survey = survey(table, self._columns) if kept and not table.is_piped else None
        self._known = self._recognized(self._survey) if self._survey else {}
        self._states = self._states_so_far()
        self.known = int(np.count_nonzero(self._states))
        self._follow(skip, have_ids=have_ids)
        self.skipped = int(np.count_nonzero(self._states))
        self._at_start = Selection.of(self._states == UNREAD, and_the_rest=True)
        self._carried = self._lines_that_have_waited() if skip in (None, "auto") else []

    @property
    def learned(self) -> int:
        return self.read - self.unlabelled + self.late

    @property
    def dealt_with(self) -> int:
        return self.skipped + self.read

    @property
    def carried(self) -> int:
        return len(self._carried)

    @property
    def next_row(self) -> int:
        """The first that has not been dealt with."""
        return int(np.append(self._states, UNREAD).argmin())

    @property
    def wanted(self) -> Selection:
        return Selection.of(self._states != DONE, and_the_rest=True)

    @property
    def is_plain(self) -> bool:
        """Whether it is enough to pass over the first rows, and to read all others as they are."""
        is_whole = not self._carried and not (self._survey and self._survey.unended is not None)
        return is_whole and not self.is_sorted and self.wanted.edges == [self.skipped]

    def batches(self) -> Generator[Batch]:
        """The rows that are new, and those that had no label and now have one."""
        read = self._unlearned()
        ordered = in_time_order(read) if self.is_sorted else read
        with closing(read), closing(ordered):
            yield from ordered

    def are_new(self, rows: Ints) -> Bools:
        """Whether no earlier run has dealt with them."""
        return self._at_start.holds(rows) | (rows < 0)

    def advance(self, about: pl.DataFrame) -> Ints:
        """Take note of these rows. Returns the places among them of those that no earlier run has dealt with.

        A row that has no label is read again when it has one, unless it is marked as `done`.
        """
        rows = about["row"].to_numpy()
        is_done = (about["done"] if "done" in about.columns else about["label"].is_not_null()).to_numpy()
        is_new = self.are_new(rows)
        self.read += int(is_new.sum())
        self.unlabelled += int((is_new & ~is_done).sum())
        self.late += int((~is_new).sum())
        for row in rows[rows < 0].tolist():
            self._carried[-1 - row] = replace(self._carried[-1 - row], unended=None)
        self._set(rows[rows >= 0], np.where(is_done, DONE, UNLABELLED)[rows >= 0])
        return np.flatnonzero(is_new)

    def known_after(self, rows: Ints) -> Ints:
        """For each row, how many an earlier run has read of the parts after its own."""
        parts = self._survey.parts if self._survey else {}
        starts = np.array([own.start for own in parts.values()], np.int64)
        counts = [int(np.count_nonzero(self._known[name].states)) if self.skipped else 0 for name in parts]
        later = np.append(np.cumsum(counts[::-1], dtype=np.int64)[::-1], 0)
        return later[starts.searchsorted(rows, side="right")]

    def bookmark(self, *, finished: bool) -> Bookmark:
        table = self._table
        present = [part for part in self._present_parts() if part.rows]
        parts = bounded(self._earlier_parts(present), present)
        opening = [] if self._survey or not present else table.opening[: present[0].rows]
        return Bookmark(table.path.name, self.dealt_with, finished, opening, parts=parts, columns=self._columns)

    def warn_of_unended_line(self) -> None:
        if self._survey and (line := self._survey.unended) is not None:
            _warn(f"the last line of {line.origin.name} has no line end, so it waits for one, or for a later file")

    def _recognized(self, found: Survey) -> dict[str, Known]:
        parts = self._last.parts if self._last else None
        ledger = Ledger(parts or (), is_dated="time" in self._table.reading.roles)
        return {name: ledger.known(short_name(name), found.hashes[rows]) for name, rows in found.parts.items()}

    def _states_so_far(self) -> States:
        last = self._last
        states = np.concatenate([np.zeros(0, np.int8), *(known.states for known in self._known.values())])
        if last is None:
            return states
        counted = _by_count(last, self._table)
        if self._survey and len(counted) > len(states):
            return states
        return np.append(counted, states[len(counted) :])

    def _follow(self, skip: Skip, *, have_ids: bool) -> None:
        """What --skip says."""
        table = self._table
        if isinstance(skip, int):
            if skip != self.known or not skip:
                self._skip(skip)
        elif table.live and skip is None and self.known:
            advice = f"to pass over them, add --skip {self.known} or --skip auto"
            _warn(f"the model has read {self.known:,} rows of {table.name} before; {advice}")
            self._skip(0)
        else:
            if not have_ids:
                self._refuse_what_is_in_doubt()
            if skip is None and self.known:
                passed = f"going on after the {self.known:,} rows of {table.name} that the model has read"
                _warn(f"{passed}, as --skip {self.known} would; --skip 0 learns them again")

    def _skip(self, rows: int) -> None:
        earlier = self._states[:rows]
        self._states = np.full(rows, DONE, np.int8)
        self._states[: len(earlier)][earlier == UNLABELLED] = UNLABELLED

    def _refuse_what_is_in_doubt(self) -> None:
        for name, known in self._known.items():
            if known.doubted is not None:
                raise StaggerError(
                    f"{name} holds rows that the model has read, but others have been changed or taken out, so from "
                    f"row {known.doubted:,} (from 0) the new ones cannot be told apart; say with --skip how many rows "
                    f"of {self._table.name} to pass over, or --skip 0 if all are new"
                )

    def _lines_that_have_waited(self) -> list[Part]:
        """The parts that ended in a line with no line end, and that this input has followed."""
        present = [part for known in self._known.values() for part in known.earlier]
        parts = (self._last.parts or ()) if self._last and self._survey else ()
        return [part for part in parts if part.unended and part not in present]

    def _unlearned(self) -> Generator[Batch]:
        for place, part in enumerate(self._carried):
            yield from self._carried_line(place, part)
        with closing(self._table.batches(self.wanted)) as batches:
            for batch in batches:
                is_wanted = self._at_start.holds(batch.about["row"].to_numpy())
                if not is_wanted.all() and "label" in batch.about.columns:
                    batch = batch[np.flatnonzero(is_wanted | batch.about["label"].is_not_null().to_numpy())]
                if len(batch):
                    yield batch

    def _carried_line(self, place: int, part: Part) -> list[Batch]:
        """It is no row of this input, so its number is below 0."""
        line = part.unended or {}
        cells = cells_of_rows(list(line), {part.rows + 1: list(line.values())}, Origin(part.name, "row"))
        try:
            batches = list(self._table.reading.batches(cells, 0))
        except StaggerError as error:
            _warn(f"a last line that never got its line end is left out: {error}")
            self._carried[place] = replace(part, unended=None)
            return []
        return [replace(one, about=one.about.with_columns(row=pl.lit(-1 - place, pl.Int64))) for one in batches]

    def _set(self, rows: Ints, states: Ints) -> None:
        needed = int(rows.max(initial=-1)) + 1
        if needed > len(self._states):
            self._states = np.pad(self._states, (0, needed - len(self._states) // 2))
        self._states[rows] = states

    def _present_parts(self) -> list[Part]:
        found = self._survey
        if found is None:
            return [as_part(self._table.path.name, self._states, None)]
        parts = []
        for name, rows in found.parts.items():
            part = as_part(short_name(name), self._states[rows], found.hashes[rows])
            known = self._known[name]
            # A file that is given once more must not bring back a line that has been learned since.
            is_unread = not known.states.all() or any(earlier.unended for earlier in known.earlier)
            if found.unended is not None and found.unended.origin.name == name and is_unread:
                part = replace(part, unended=self._table.cells_that_are_read(found.unended))
            parts.append(part)
        return parts

    def _earlier_parts(self, present: list[Part]) -> list[Part]:
        """Without those that a present part begins with, and any pipe."""
        met = {id(part) for known in self._known.values() for part in known.earlier}
        lengths = {(part.name, part.first): part.rows for part in present}
        carried = {(part.name, part.digest): part for part in self._carried}
        parts = []
        for part in (self._last.parts or ()) if self._last else ():
            is_replaced = id(part) in met and lengths.get((part.name, part.first), 0) >= part.rows
            if part.digest is not None and not is_replaced:
                own = carried.get((part.name, part.digest), part)
                parts.append(replace(own, unended=None) if id(part) in met else own)
        return parts


def _by_count(last: Bookmark, table: Table) -> States:
    """For a pipe, and for the bookmark of an earlier release: the input is known by its name and its first rows."""
    if last.parts:
        states = states_of(last.parts[-1])
    else:
        states = np.where(Selection(last.unlabelled).holds(np.arange(last.rows)), UNLABELLED, DONE).astype(np.int8)
    opening = table.opening[: len(last.opening)]
    if table.path.name != last.name or len(opening) < (1 if table.live else len(last.opening)):
        return states[:0]
    is_same = np.equal(opening, last.opening[: len(opening)])
    may_differ = np.pad(states[:OPENING_ROWS] != DONE, (0, OPENING_ROWS))[: len(opening)]
    if not (is_same.any() and (is_same | may_differ).all()):
        return states[:0]
    return _amid_a_sort(last, table) if last.stages else states


def _amid_a_sort(last: Bookmark, table: Table) -> States:
    """An earlier release counted the rows in the order of learning, and sorted those of each stage by themselves."""
    if table.is_piped:
        raise StaggerError("an earlier release stopped amid these sorted rows; to go on, give them as a file")
    with closing(Table(table.path, table.reading.request).batches(Selection([0, max(last.stages)]))) as batches:
        times = pl.concat(batch.about["time"].to_physical().cast(pl.Float64) for batch in batches)
    rows = np.arange(len(times))
    stages = np.searchsorted(sorted(last.stages), rows, side="right")
    order = np.lexsort([rows, times.fill_null(strategy="forward").fill_null(-np.inf).to_numpy(), stages])
    dealt_with = order[: last.rows]
    states = np.zeros(len(rows), np.int8)
    states[dealt_with] = np.where(Selection(last.unlabelled).holds(dealt_with), UNLABELLED, DONE)
    return states


def _warn(message: str) -> None:
    warnings.warn(message, StaggerWarning, stacklevel=3)
