"""Looking back in a record: the row at a time, the rule and the search at a row, and the kept rows of a period."""

from __future__ import annotations

import math
import warnings
from numbers import Integral
from typing import Any

import numpy as np

from stagger_sym._data.arrays import Bools
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.periods import Span, extent_in_words, read_period
from stagger_sym._data.times import WITHOUT_ZONE, Times, is_in_order
from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._results.concept import Concept
from stagger_sym._results.history import Snapshot
from stagger_sym._results.record import Record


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
    times = marks.followed_by(kept_times(record))[places]
    if not is_in_order(marks.seconds):
        raise StaggerError(f"the times are out of order, so {span.name} is at no one row; give the number of a row")
    if not (span.ends_after(times).any() and span.has_begun_by(times).any()):
        raise StaggerError(f"{span.name} is outside the model's times, which run {extent_in_words(times, scale)}")
    # Counting, unlike a search for the first later time, is not misled by one row that came early.
    dated = np.append(rows[~np.isnan(times.seconds)], record.rows)
    return int(dated[np.count_nonzero(span.ends_after(times))]) - 1


def concept_at(record: Record, row: int) -> Concept:
    if record.journal.changes_dropped and row < record.changes[0].onset:
        raise StaggerError(f"the model no longer keeps the rules from before row {record.changes[0].onset:,}")
    ends = (change for change in record.changes if change.kind != "noise" and change.onset > row)
    return next((change.before for change in ends), record.concept)


def snapshot_at(record: Record, row: int) -> Snapshot:
    """The last that was taken by the time this row was learned."""
    snapshots = record.snapshots
    if snapshots[0].row > row + 1:
        message = f"no search is kept from as early as row {row:,}; this is the one after {snapshots[0].row:,} rows"
        warnings.warn(message, StaggerWarning, stacklevel=3)
    return next((snapshot for snapshot in reversed(snapshots) if snapshot.row <= row + 1), snapshots[0])


def kept_times(record: Record) -> Times:
    """The first release kept no time with a row, so its rows are dated by the marks."""
    kept = record.kept
    (marked, marks) = record.source.marks()
    times = Times.of([(math.nan, 0.0)], None).followed_by(marks)[marked.searchsorted(kept.numbers, side="right")]
    if kept.times is not None and kept.utc_offsets is not None:
        has_own = np.logical_or.accumulate(~np.isnan(kept.times))
        times = times[~has_own].followed_by(Times(kept.times, kept.utc_offsets, None)[has_own])
    return Times(times.seconds, times.offsets, None).told_on(marks.scale or WITHOUT_ZONE)


def kept_in(record: Record, span: Span) -> Bools:
    """A period that is only partly kept is refused, since its figures would pass for those of the whole."""
    check_has_rows(record.kept, record.rows)
    kept = record.kept
    times = kept_times(record)
    scale = record.source.scale or WITHOUT_ZONE
    forgotten = kept.oldest(record.rows)
    (marked, marks) = record.source.marks()
    if span.is_rows and span.start < forgotten:
        raise StaggerError(f"the model no longer keeps all of {span.name}; it keeps the rows from {forgotten:,} on")
    has_lost_times = not span.is_rows and len(marked) and marked[0] < forgotten
    if has_lost_times and _overlaps(span, marks[: marked.searchsorted(forgotten) + 1], times[:1]):
        rest = f"run {extent_in_words(times, scale)}" if len(times.known) else "have no times"
        raise StaggerError(f"the model no longer keeps all of {span.name}; its kept rows {rest}")
    inside = span.holds(kept.numbers, times)
    if inside.any():
        return inside
    if span.holds(marked, marks).any() or (span.is_rows and span.start < record.rows):
        raise StaggerError(f"the model's old rows are thinned, and none is left of {span.name}; give a longer period")
    extent = f"has learned {record.rows:,} rows" if span.is_rows else f"has times {extent_in_words(marks, scale)}"
    raise StaggerError(f"the period {span.name} holds no rows; the model {extent}")


def _overlaps(span: Span, marks: Times, first_kept: Times) -> bool:
    """Whether rows were forgotten in this span. They end by the last of these marks, or by the first kept row."""
    end = first_kept if not marks.seconds[-1] <= first_kept.seconds[0] and len(first_kept.known) else marks[-1:]
    lost = marks[:-1].followed_by(end)
    return bool(span.ends_after(lost).any() and span.has_begun_by(lost).any())


def check_has_rows(kept: KeptRows, learned: int) -> None:
    if not len(kept):
        cause = "was saved without its rows" if learned else "has learned no rows yet"
        raise StaggerError(f"the model {cause}, so there are none to count")
