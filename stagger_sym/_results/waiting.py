"""The rows that wait for their labels. These fields are part of the file format, as the record's are."""

from __future__ import annotations

from dataclasses import dataclass, field

import msgspec

from stagger_sym._data.attributes import Kind
from stagger_sym._data.labels import Labels
from stagger_sym._data.times import Scale
from stagger_sym._logic.atoms import Value
from stagger_sym._results.bookmark import Bookmark

# Where a label is made from several columns, these are its cells. A label that is given whole is under this name.
LabelCells = dict[str, Value]
WHOLE_LABEL = ""


class News(msgspec.Struct, array_like=True, frozen=True):
    """What has been heard of a row's label."""

    cells: LabelCells
    seconds: float | None = None  # when, if that is known


class WaitingRow(msgspec.Struct, array_like=True, order=True):
    """They sort by their times, and then as they came."""

    seconds: float
    number: int
    offset: float
    id: int | None  # a hash of the user's
    key: str
    values: dict[str, Value]
    probability: float  # the P(positive) that it got when it came, or the code of the likeliest class
    known: LabelCells  # those that came with the row, such as a model's prediction
    heard: LabelCells | None = None


@dataclass
class LateCounts:
    """What did not go as it should, over the model's life."""

    unlabelled: int = 0  # rows for which no label came in time
    late_rows: int = 0  # that came after later ones had been learned, and were left out
    repeated_rows: int = 0  # whose id had come before, and which were left out
    late_labels: int = 0  # that came after their row's wait was over
    unknown_ids: int = 0  # labels for which there was no row
    repeats: int = 0  # labels that had come before
    contradictions: int = 0  # labels that differ from an earlier one, which they replace if their row still waits


@dataclass
class Waiting:
    wait: float  # in seconds, or in the units of times that are plain numbers
    wait_is_number: bool
    unlabelled: Value | None = None
    scale: Scale | None = None  # of the times
    clock: float | None = None  # the latest time
    leap: float | None = None  # the last row's time, if it was too far ahead to be believed alone
    learned_through: float | None = None  # the time of the last row that was learned
    rows_added: int = 0
    rows: list[WaitingRow] = field(default_factory=list)  # a heap
    kinds: dict[str, Kind] = field(default_factory=dict)  # of their attributes, which the model may not have met yet
    labels: Labels = field(default_factory=Labels)
    # By id, oldest first: the rows that wait no more, each with a checksum of what was heard, or 0.
    gone: dict[int, int] = field(default_factory=dict)
    early: dict[int, list[News]] = field(default_factory=dict)  # and the labels whose rows have not come
    counts: LateCounts = field(default_factory=LateCounts)
    # What a job remembers of its file of labels.
    has_label_file: bool = False
    id_column: str | None = None
    label_time_column: str | None = None
    bookmark: Bookmark | None = None
