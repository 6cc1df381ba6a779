"""Where a model's rows came from, for reports to speak in the user's terms."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass, field


@dataclass
class Bookmark:
    """How far the last run got in its input. `opening` holds a checksum of each of the input's first rows."""

    name: str
    rows: int
    finished: bool
    opening: list[int]


@dataclass
class Source:
    """Empty for a model that was fed through the library."""

    target: str | None = None
    time_column: str | None = None
    # ISO 8601 times of a bounded set of rows: an even sample, each day's first, and recent ones where the time changed.
    times: dict[int, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    nominal: list[str] = field(default_factory=list)
    bookmark: Bookmark | None = None

    def time_of(self, row: int) -> str | None:
        """The time of this row, or else of the last row before it whose time was kept."""
        kept = sorted(self.times)
        return self.times[kept[max(bisect_right(kept, row) - 1, 0)]] if kept else None
