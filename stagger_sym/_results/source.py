"""Where a model's rows came from, for reports to speak in the user's terms."""

from __future__ import annotations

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
    # ISO 8601 times of a bounded sample of rows, which includes each change's onset and detection.
    times: dict[int, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    nominal: list[str] = field(default_factory=list)
    bookmark: Bookmark | None = None

    def time_of(self, row: int) -> str | None:
        """The time of this row, or of the nearest row whose time was kept."""
        nearest = row if row in self.times else min(self.times, key=lambda kept: abs(kept - row), default=row)
        return self.times.get(nearest)
