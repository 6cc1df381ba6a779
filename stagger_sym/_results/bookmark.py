"""What a job remembers for its next run. These fields are part of the file format, as the record's are."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple


@dataclass(frozen=True)
class Part:
    """A file that was read, as it is known again by its content. `_jobs/ledger.py` reads and writes these."""

    name: str
    rows: int
    digest: int | None  # of the rows that were learned; None for a pipe
    first: int | None = None  # the hash of its first row, if that was learned
    states: bytes = b""  # compressed: what became of each of its last rows. Those before were learned
    hashes: bytes = b""  # of its last rows
    unended: dict[str, str | None] | None = None  # the cells of a last line that had no line end, and was not read


class Written(NamedTuple):
    """How far a file of predictions was written."""

    lines: int
    checksum: int | None  # of the first, by which the file is known again. An earlier release kept none


@dataclass
class Bookmark:
    """`name`, `rows`, `finished` and `opening` are of the last input. `opening` has a checksum of each first row."""

    name: str
    rows: int  # that have been dealt with
    finished: bool
    opening: list[int]
    # Versions 1 and 2 had these two in place of `parts`: where each stretch of rows with no label starts and stops,
    # and, if the run stopped amid sorted rows, those between which it sorted.
    unlabelled: list[int] = field(default_factory=list)
    stages: list[int] = field(default_factory=list)
    first_row: int = 0  # the number that the file of predictions gives the input's first row
    untold: dict[str, list[int]] = field(default_factory=dict)  # by key: changes that an exit status may have to tell
    told: dict[str, list[int]] | None = None  # and those that one has told
    parts: tuple[Part, ...] | None = None  # of all inputs, the latest last
    columns: tuple[str, ...] = ()  # those of which a row's hash is made
    predictions: Written | None = None
    era_starts: dict[str, float] | None = None  # by key, as of the start of a run that has not finished

    def without_rows(self) -> Bookmark:
        """With no name, and no checksum of a single row."""
        parts = (Part("", part.rows, part.digest, states=part.states) for part in self.parts or () if part.digest)
        return replace(self, name="", opening=[], parts=tuple(part for part in parts if part.rows > 1))
