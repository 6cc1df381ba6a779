"""Looking back in a record: the row at a time, the rule and the search at a row, and the kept rows of a period."""

from __future__ import annotations

import math
import warnings
from numbers import Integral
from typing import Any

import numpy as np

from stagger_sym._data.arrays import Bools, Floats
from stagger_sym._data.periods import Span, extent_in_words, read_period
from stagger_sym._data.times import Scale
from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._results.concept import Concept
from stagger_sym._results.history import Snapshot
from stagger_sym._results.record import KeptRows, Record
from stagger_sym._results.source import is_in_order


def row_at(record: Record, row_or_time: Any) -> int:
    """A whole number is a row. A time, a day or a month stands for the last row learned by its end."""
    if isinstance(row_or_time, Integral):
        if not 0 <= int(row_or_time) <= record.rows:
            raise StaggerError(f"there is no row {int(row_or_time):,}: the model has learned {record.rows:,}, from 0")
        return int(row_or_time)
    if (scale := record.source.scale) is None:
        raise StaggerError(f"the model was given no times, so {row_or_time!r:.60} must be the number of a row")
    span = read_period(row_or_time, scale)
    if span.is_rows:
        return row_at(record, int(max(span.start, min(span.stop, record.rows) - 1)))
    marked, marks = record.source.marks()
    rows, places = np.unique(np.append(marked, record.kept.numbers), return_index=True)
    times = np.append(marks, kept_times(record))[places]
    if not is_in_order(marks):
        raise StaggerError(f"the times are out of order, so {span.name} is at no one row; give the number of a row")
    if span.stop <= np.nanmin(times) or span.start > np.nanmax(times):
        raise StaggerError(f"{span.name} is outside the model's times, which run {extent_in_words(times, scale)}")
    # Counting, unlike a search for the first later time, is not misled by one row that came early.
    return int(np.append(rows[~np.isnan(times)], record.rows)[np.count_nonzero(times < span.stop)]) - 1


def concept_at(record: Record, row: int) -> Concept:
    if record.journal.changes_dropped and row < record.changes[0].onset:
        raise StaggerError(f"the model no longer keeps the rules from before row {record.changes[0].onset:,}")
    ends = (change for change in record.changes if change.kind != "noise" and change.onset > row)
    return next((change.before for change in ends), record.concept)


def snapshot_at(record: Record, row: int) -> Snapshot:
    """The last that was taken by the time this row was learned."""
    snapshots = [*(past for past in record.journal.snapshots if past.row < record.rows), record.snapshot]
    if snapshots[0].row > row + 1:
        message = f"no search is kept from as early as row {row:,}; this is the one after {snapshots[0].row:,} rows"
        warnings.warn(message, StaggerWarning, stacklevel=3)
    return next((snapshot for snapshot in reversed(snapshots) if snapshot.row <= row + 1), snapshots[0])


def kept_times(record: Record) -> Floats:
    """The first release kept no time with a row, so its rows are dated by the marks."""
    kept, (marked, marks) = record.kept, record.source.marks()
    times = np.full(len(kept), math.nan) if kept.times is None else kept.times
    by_marks = np.append(math.nan, marks)[marked.searchsorted(kept.numbers, side="right")]
    return np.where(np.logical_and.accumulate(np.isnan(times)), by_marks, times)


def kept_in(record: Record, span: Span) -> Bools:
    """A period that is only partly kept is refused, since its figures would pass for those of the whole."""
    check_has_rows(record.kept, record.rows)
    kept, times, scale = record.kept, kept_times(record), record.source.scale or Scale()
    forgotten, (marked, marks) = record.rows - round(kept.weights.sum()), record.source.marks()
    if span.is_rows and span.start < forgotten:
        raise StaggerError(f"the model no longer keeps all of {span.name}; it keeps the rows from {forgotten:,} on")
    lost = marks[: marked.searchsorted(forgotten) + 1] if len(marked) and marked[0] < forgotten else marks[:0]
    lost = np.append(lost[:-1], np.fmin(lost[-1:], times[0]))
    if not span.is_rows and (lost < span.stop).any() and (lost >= span.start).any():
        rest = f"run {extent_in_words(times, scale)}" if np.isfinite(times).any() else "have no times"
        raise StaggerError(f"the model no longer keeps all of {span.name}; its kept rows {rest}")
    inside = span.holds(kept.numbers, times)
    if inside.any():
        return inside
    if span.holds(marked, marks).any() or (span.is_rows and span.start < record.rows):
        raise StaggerError(f"the model's old rows are thinned, and none is left of {span.name}; give a longer period")
    extent = f"has learned {record.rows:,} rows" if span.is_rows else f"has times {extent_in_words(marks, scale)}"
    raise StaggerError(f"the period {span.name} holds no rows; the model {extent}")


def check_has_rows(kept: KeptRows, learned: int) -> None:
    if not len(kept):
        cause = "was saved without its rows" if learned else "has learned no rows yet"
        raise StaggerError(f"the model {cause}, so there are none to count")
